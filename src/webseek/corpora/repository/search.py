"""One direct search of a repository: the docs in its archive, and of a large one also a few files chosen by name."""

import asyncio
import posixpath
from contextlib import suppress
from functools import lru_cache, partial
from weakref import WeakValueDictionary

from msgspec import Struct

from webseek.core import urls
from webseek.core.domains import DomainFilter
from webseek.core.errors import ReadError
from webseek.core.limits import MAX_INDEXED_PAGES
from webseek.core.masking import Masker
from webseek.corpora.repository.client import GitHubClient, at_its_ref
from webseek.corpora.repository.files import Files, Repository, listed, unpack
from webseek.corpora.search import Matches
from webseek.corpora.site import catalog, pages
from webseek.corpora.site.base import ListedPage, SiteIndex
from webseek.corpora.site.catalog import Catalog, Entry
from webseek.corpora.site.pages import IndexedPage
from webseek.extract.document import mask_document
from webseek.extract.parsing import get_ready, isolated, off_the_loop
from webseek.fetch.direct import Response, TooLarge
from webseek.fetch.freshness import Freshness
from webseek.fetch.polite import RateLimited
from webseek.fetch.site_cache import SiteCache
from webseek.retrieval.hits import SectionHit
from webseek.retrieval.question import parse_question

_SEARCHED_FILES = 16  # of an archive, chosen by their text
_FETCHED_FILES = 6  # of a listing
_RECALLED_FILES = 4  # by the text of those that were read before
_MAX_REMEMBERED_FILES = 100
_PATH_CHARS = 100
_EXPANSION = 4  # characters of text in a compressed byte
_USUAL_FILES = ("README.md", "README.rst", "CHANGELOG.md", "docs/index.md")

_downloading: WeakValueDictionary[tuple[object, ...], asyncio.Lock] = WeakValueDictionary()


class _Contents(Struct):
    """A repository's docs."""

    repository: Repository  # with its ref settled
    unpacked: Catalog  # with their text
    listed: Catalog  # the others, of which only the names are known
    overview: list[str]  # the URLs of its README and changelog, if they are among the others
    gaps: list[str]
    is_guess: bool = False  # the others could not be listed


class RepositorySearch:
    """Searches one repository. `matches` ranks whatever `gather` has read so far."""

    def __init__(
        self,
        question: str,
        count: int,
        repository: Repository,
        client: GitHubClient,
        cache: SiteCache,
        masker: Masker,
        *,
        without_readme: bool = False,
    ) -> None:
        self._question, self._count = question, count
        self._repository, self._client, self._cache, self._masker = repository, client, cache, masker
        self._without_readme = without_readme
        self._contents: _Contents | None = None
        self._entries: list[Entry] = []  # from an archive
        self._pages: list[IndexedPage] = []  # from raw files
        self._refusal = ""
        self._is_done = False

    async def gather(self) -> None:
        """Get the files to search. Raises ReadError if the repository cannot be searched."""
        self._client.require_access(self._repository)
        name = self._repository.home.url
        key = (asyncio.get_running_loop(), self._cache.namespace, name)
        async with _downloading.setdefault(key, asyncio.Lock()):  # an agent often asks several questions at once
            contents = await self._cache.get("repository", name, _Contents)
            self._contents = contents = contents or await at_its_ref(self._repository, self._download)
        read = await self._cache.get("files read", name, dict[str, Entry]) or {}
        self._entries = (await self._choose(contents.unpacked, []))[0][:_SEARCHED_FILES]
        named, recalled = await self._choose(contents.listed, list(read.values()))
        is_history = parse_question(self._question).is_about_history
        first = [url for url in contents.overview if (is_history or _is_readme(url)) and self._is_wanted(url)]
        best = list(dict.fromkeys([*first, *(entry.url for entry in named)]))[:_FETCHED_FILES]
        summaries = await asyncio.gather(*map(self._read, dict.fromkeys([*best, *recalled[:_RECALLED_FILES]])))
        if new := {each.url: each for each in summaries if each}:
            await self._cache.put("files read", name, dict(list((read | new).items())[-_MAX_REMEMBERED_FILES:]))
        self._is_done = True

    async def matches(self) -> Matches:
        size = sum(len(each.document) for each in self._entries) + sum(len(each.rows) for each in self._pages)
        read = sorted(self._pages, key=lambda page: page.url)  # so that ties do not depend on timing
        work = partial(_search, self._question, self._entries, read, self._count)
        hits = await off_the_loop(work, _EXPANSION * size) if size else []
        has_text = bool(self._contents and self._contents.unpacked.size and self._is_done)
        return Matches(hits, self._notes(), self._is_done, searched=has_text or bool(size))

    async def _download(self, repository: Repository) -> _Contents:
        get_ready(__name__, heavy=True)
        files, responses, problem = Files({}, [], is_whole=False), [], ""
        try:
            try:
                archive, is_cut = await self._client.get(repository.archive, wants_start=True), False
            except TooLarge as error:
                if error.start is None:
                    raise
                archive, is_cut = error.start, True
            responses.append(archive)
            files, unpacked = await isolated(_from_archive, repository, archive.body, is_cut, self._masker)
        except ReadError as error:
            if error.kind == "not_found" or isinstance(error, RateLimited):
                raise
            unpacked = Catalog()
        others = files
        if not files.is_whole:
            try:
                responses.append(await self._client.get(repository.tree))
                others = await isolated(listed, repository, responses[-1].body)
            except ReadError as error:
                if error.kind == "not_found":
                    raise
                others, problem = _usual_files(repository), error.cause
        contents = await off_the_loop(
            partial(_contents, repository, unpacked, set(files.contents), others, problem, self._masker),
            _PATH_CHARS * len(others.contents),
        )
        if all(map(_is_storable, responses)) and (unpacked.size or not problem):
            await self._cache.put("repository", self._repository.home.url, contents)
        return contents

    async def _choose(self, files: Catalog, read: list[Entry]) -> tuple[list[Entry], list[str]]:
        """The best of `files`, and the URLs of the best of those that were `read` before."""
        choose = partial(catalog.choose, self._question, [files], read, DomainFilter())
        choice = await off_the_loop(choose, _EXPANSION * len(files.entries))
        return [each for each in choice.listed if self._is_wanted(each.url)], [*filter(self._is_wanted, choice.read)]

    def _is_wanted(self, url: str) -> bool:
        assert self._contents
        repository, address = self._contents.repository, urls.parse(url)
        if self._without_readme and _is_readme(url) and repository.is_overview(repository.path_of(url)):
            return False
        is_refused = address is None or self._client.policy.refusal(address)
        return not is_refused and repository.is_admitted(repository.path_of(url), self._client.domains)

    async def _read(self, url: str) -> Entry | None:
        """Take in one file. Returns its summary, if it has just been fetched and may be kept."""
        assert self._contents
        if page := await self._cache.get("file", url, IndexedPage):
            self._pages.append(page)
            return None
        repository = self._contents.repository
        try:
            response = await self._client.get(repository.raw(repository.path_of(url)))
            page, summary = await isolated(_study, repository, url, response.body, self._masker)
        except ReadError as error:
            if isinstance(error, RateLimited) or error.kind == "refused":
                self._refusal = str(error)
            return None
        self._pages.append(page)
        if not _is_storable(response):
            return None
        await self._cache.put("file", url, page)
        return summary

    def _notes(self) -> list[str]:
        """What the reader must know about the part of the repository that was not searched."""
        name, contents, count = self._repository.name, self._contents, len(self._pages)
        if contents is None or not self._is_done:
            return [f"GitHub was slow, so only {count} files of {name} were searched. Search again for more."]
        unpacked, total = contents.unpacked.size, contents.unpacked.size + contents.listed.size
        if contents.is_guess:
            note = f"The files of {name} could not be listed, so only {unpacked + count:,} were searched."
        elif not total:
            note = f"{name} has no README, docs or changelog{' under that path' if self._repository.path else ''}."
        elif unpacked + count >= total:
            note = f"Not all of {name} was searched." if contents.gaps else ""
        else:
            note = (
                f"Only {unpacked + count:,} of the {total:,} docs files of {name} were searched. "
                "The others are chosen by name, so try words that a file's name would have."
            )
        return [" ".join(filter(None, [note, *contents.gaps, self._refusal]))] if note else []


def _is_readme(url: str) -> bool:
    return posixpath.basename(url).lower().startswith("readme")


def _is_storable(response: Response) -> bool:
    return Freshness.of(response.status, response.headers, 0, 0).storable


def _from_archive(repository: Repository, archive: bytes, is_cut: bool, masker: Masker) -> tuple[Files, Catalog]:
    """The files in the archive, without their content, and a catalog that has it."""
    files, found = unpack(repository, archive, is_cut), []
    for path, body in list(files.contents.items())[:MAX_INDEXED_PAGES]:
        with suppress(ReadError):  # it is empty, or is no text
            found.append(ListedPage(repository.page(path), document=repository.document(path, body)))
    return files._replace(contents=dict.fromkeys(files.contents, b"")), catalog.catalog_of(SiteIndex(found), masker)


def _usual_files(repository: Repository) -> Files:
    """The usual places of a README and a changelog, for when there is no listing."""
    is_file = posixpath.splitext(repository.path)[1][1:].isalpha()
    paths = [repository.path] if is_file else [posixpath.join(repository.path, name) for name in _USUAL_FILES]
    return Files(dict.fromkeys(paths, b""), [])


def _contents(
    repository: Repository, unpacked: Catalog, taken: set[str], files: Files, problem: str, masker: Masker
) -> _Contents:
    """`taken` are the paths that were in the archive."""
    paths = [path for path in files.contents if path not in taken][:MAX_INDEXED_PAGES]
    names = catalog.catalog_of(SiteIndex([ListedPage(repository.page(path), path) for path in paths]), masker)
    overview = [repository.page(path) for path in paths if repository.is_overview(path)]
    gaps = [problem] if problem else files.gaps(MAX_INDEXED_PAGES)
    return _Contents(repository, unpacked, names, overview, [*map(masker.known, gaps)], is_guess=bool(problem))


def _study(repository: Repository, url: str, body: bytes, masker: Masker) -> tuple[IndexedPage, Entry]:
    document = mask_document(repository.document(repository.path_of(url), body), masker.known)
    return pages.index_page(url, document), catalog.summary(url, document)


def _search(question: str, entries: list[Entry], read: list[IndexedPage], count: int) -> list[SectionHit]:
    unpacked = [_indexed(entry.url, entry.document) for entry in entries]
    return pages.search(question, [*unpacked, *read], count)


@lru_cache(maxsize=2 * _SEARCHED_FILES)  # the next question is likely to choose many of the same files
def _indexed(url: str, document: bytes) -> IndexedPage:
    return pages.index_page(url, catalog.document_of(document))

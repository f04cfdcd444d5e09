"""One direct search of a repository: all the docs of a small one, or a few files of a large one, chosen by name."""

import asyncio
import posixpath
from contextlib import suppress
from functools import partial
from urllib.parse import unquote
from weakref import WeakValueDictionary

from msgspec import Struct

from webseek.core import urls
from webseek.core.domains import DomainFilter
from webseek.core.errors import ReadError
from webseek.core.masking import Masker
from webseek.corpora.remote.status import MAX_INDEXED_PAGES
from webseek.corpora.repository.client import GitHubClient, at_its_ref
from webseek.corpora.repository.files import Files, Repository, listed, unpack
from webseek.corpora.search import Matches
from webseek.corpora.site import catalog, pages
from webseek.corpora.site.base import ListedPage, SiteIndex
from webseek.corpora.site.catalog import Catalog, Entry
from webseek.corpora.site.pages import IndexedPage
from webseek.extract.document import mask_document
from webseek.extract.parsing import isolated, off_the_loop
from webseek.fetch.direct import Response
from webseek.fetch.freshness import Freshness
from webseek.fetch.polite import RateLimited
from webseek.fetch.site_cache import SiteCache
from webseek.retrieval.hits import SectionHit
from webseek.retrieval.question import parse_question

_SEARCHED_FILES = 16  # of an archive, chosen by their text
_FETCHED_FILES = 6  # of a listing
_RECALLED_FILES = 4  # by the text of those that were read before
_MAX_REMEMBERED_FILES = 100
_EXPANSION = 4  # characters of text in a compressed byte
_USUAL_FILES = ("README.md", "README.rst", "CHANGELOG.md", "docs/index.md")

_downloading: WeakValueDictionary[tuple[object, ...], asyncio.Lock] = WeakValueDictionary()


class _Contents(Struct):
    """A repository's docs. The catalog has their text if it came from an archive."""

    repository: Repository  # with its ref settled
    catalog: Catalog
    overview: list[str]  # the URLs of its README and changelog
    gaps: list[str]
    is_guess: bool = False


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
        choose = partial(catalog.choose, self._question, [contents.catalog], list(read.values()), DomainFilter())
        choice = await off_the_loop(choose, _EXPANSION * len(contents.catalog.entries))
        chosen = [entry for entry in choice.listed if self._is_wanted(entry.url)]
        if contents.catalog.has_documents:
            self._entries = chosen[:_SEARCHED_FILES]
        else:
            is_history = parse_question(self._question).is_about_history
            first = [url for url in contents.overview if (is_history or _is_readme(url)) and self._is_wanted(url)]
            best = list(dict.fromkeys([*first, *(entry.url for entry in chosen)]))[:_FETCHED_FILES]
            recalled = [url for url in choice.read if self._is_wanted(url)][:_RECALLED_FILES]
            summaries = await asyncio.gather(*map(self._read, dict.fromkeys([*best, *recalled])))
            if new := {each.url: each for each in summaries if each}:
                await self._cache.put("files read", name, dict(list((read | new).items())[-_MAX_REMEMBERED_FILES:]))
        self._is_done = True

    async def matches(self) -> Matches:
        size = sum(len(each.document) for each in self._entries) + sum(len(each.rows) for each in self._pages)
        read = sorted(self._pages, key=lambda page: page.url)  # so that ties do not depend on timing
        work = partial(_search, self._question, self._entries, read, self._count)
        hits = await off_the_loop(work, _EXPANSION * size) if size else []
        has_text = bool(self._contents and self._contents.catalog.has_documents and self._is_done)
        return Matches(hits, self._notes(), self._is_done, searched=has_text or bool(size))

    async def _download(self, repository: Repository) -> _Contents:
        try:
            response = await self._client.get(repository.archive)
            contents = await isolated(_from_archive, repository, response.body, self._masker)
        except ReadError as error:
            if error.kind == "not_found" or isinstance(error, RateLimited):
                raise
            try:
                response = await self._client.get(repository.tree)
                contents = await isolated(_from_listing, repository, response.body, self._masker)
            except ReadError as failure:
                if failure.kind == "not_found":
                    raise
                return _guessed(repository, str(failure).removesuffix(" Try another source."), self._masker)
        if _is_storable(response):
            await self._cache.put("repository", self._repository.home.url, contents)
        return contents

    def _is_wanted(self, url: str) -> bool:
        assert self._contents
        repository, address = self._contents.repository, urls.parse(url)
        if self._without_readme and url in self._contents.overview and _is_readme(url):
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
        if contents.is_guess:
            note = f"The files of {name} could not be listed, so only {count} with usual names were searched."
        elif not contents.catalog.size:
            note = f"{name} has no README, docs or changelog{' under that path' if self._repository.path else ''}."
        elif contents.catalog.has_documents or count >= contents.catalog.size:
            note = f"Not all of {name} was searched." if contents.gaps else ""
        else:
            note = (
                f"Only {count} of the {contents.catalog.size:,} docs files of {name} were searched, chosen by name. "
                "Use words that a file's name would have."
            )
        return [" ".join(filter(None, [note, *contents.gaps, self._refusal]))] if note else []


def _is_readme(url: str) -> bool:
    return posixpath.basename(url).lower().startswith("readme")


def _is_storable(response: Response) -> bool:
    return Freshness.of(response.status, response.headers, 0, 0).storable


def _from_archive(repository: Repository, archive: bytes, masker: Masker) -> _Contents:
    files, found = unpack(repository, archive), []
    for path, body in list(files.contents.items())[:MAX_INDEXED_PAGES]:
        with suppress(ReadError):  # it is empty, or is no text
            found.append(ListedPage(repository.page(path), document=repository.document(path, body)))
    return _contents(repository, files, found, masker)


def _from_listing(repository: Repository, reply: bytes, masker: Masker) -> _Contents:
    return _by_name(repository, listed(repository, reply), masker)


def _guessed(repository: Repository, cause: str, masker: Masker) -> _Contents:
    """The usual places of a README and a changelog, for when there is neither an archive nor a listing."""
    is_file = bool(posixpath.splitext(repository.path)[1][1:].isalpha())
    paths = [repository.path] if is_file else [posixpath.join(repository.path, name) for name in _USUAL_FILES]
    contents = _by_name(repository, Files(dict.fromkeys(paths, b""), []), masker)
    contents.gaps, contents.is_guess = [cause], True
    return contents


def _by_name(repository: Repository, files: Files, masker: Masker) -> _Contents:
    paths = list(files.contents)[:MAX_INDEXED_PAGES]
    return _contents(repository, files, [ListedPage(repository.page(path), unquote(path)) for path in paths], masker)


def _contents(repository: Repository, files: Files, found: list[ListedPage], masker: Masker) -> _Contents:
    overview = [repository.page(path) for path in files.contents if repository.is_overview(path)]
    gaps = [*map(masker.known, files.gaps(MAX_INDEXED_PAGES))]
    return _Contents(repository, catalog.catalog_of(SiteIndex(found), masker), overview, gaps)


def _study(repository: Repository, url: str, body: bytes, masker: Masker) -> tuple[IndexedPage, Entry]:
    document = mask_document(repository.document(repository.path_of(url), body), masker.known)
    return pages.index_page(url, document), catalog.summary(url, document)


def _search(question: str, entries: list[Entry], read: list[IndexedPage], count: int) -> list[SectionHit]:
    unpacked = [pages.index_page(entry.url, catalog.document_of(entry)) for entry in entries]
    return pages.search(question, [*unpacked, *read], count)

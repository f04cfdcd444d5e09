"""Finding release notes: in the package, else on its changelog page, else in its repository's changelog or releases."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from webseek.core import urls
from webseek.core.data import dig
from webseek.core.errors import ReadError, WebseekError
from webseek.core.limits import MAX_NOTES_PAGES, MAX_PAGE_BYTES
from webseek.corpora.packages.address import PackageAddress
from webseek.corpora.packages.base import Package
from webseek.corpora.packages.changes.release_notes import (
    GUIDE,
    Note,
    Span,
    concerns,
    guide_notes,
    notes_in,
    releases_in,
)
from webseek.corpora.packages.corpus import ECOSYSTEMS
from webseek.corpora.packages.node.resolution import manifest_of
from webseek.corpora.packages.python.metadata import metadata_of
from webseek.corpora.packages.registry import versions
from webseek.extract.document import Document
from webseek.extract.markdown import section_span, split_sections
from webseek.extract.marks import with_releases
from webseek.extract.parsing import off_the_loop, parse
from webseek.retrieval.index.corpus import address_of

ReadPage = Callable[[str], Awaitable[Document]]  # under the caller's rules. Raises WebseekError

_CHANGELOG = re.compile(r"(?i)(?:change[-_ ]?(?:s|log)|history|news|release[-_ ]?notes|releases|what.?s[-_ ]?new)")
_CHANGELOG_FILE = re.compile(rf"{_CHANGELOG.pattern}(?:[-_.][\w.-]+)?")
_OWN_NOTES = re.compile(r"(?i)release (?:information|notes)")  # a README's section on this very version
_GITHUB = re.compile(
    r"(?i)(?:github\.com[/:]|^github:|^(?=[\w-]+/[\w.-]+$))(?!sponsors/)([\w-]+/[\w.-]+?)(?:\.git)?(?:[/#?]|$)"
)
_LINKED_VERSION = re.compile(r"(?<![\d.])\d+(?:\.\d+){1,2}(?![\w-]|\.\d)")
_MAX_SHIPPED_FILES = 30
_MAX_RELEASE_LISTS = 3  # of 100 releases
_PAGES_AT_ONCE = 4


class ReleaseNotes(NamedTuple):
    notes: list[Note]  # the newest version's first, then the guides'
    missing: list[str]  # the versions for which none were found
    sources: list[str]  # addresses
    guides: list[str]
    failure: str  # why the first page that could not be read was not
    may_lack_unlisted: bool = False  # only the last version's own were found, and the registry may omit earlier ones


async def find_notes(
    package: Package, span: Span, between: list[str], read: ReadPage | None, seconds: float
) -> ReleaseNotes:
    """The notes of the versions in `span`. Without `read`, only `package` itself is looked in."""
    finder = _Finder(package, span, between)
    await finder.in_package()
    if read and finder.missing:
        try:
            async with asyncio.timeout(seconds):
                await finder.on_the_web(read)
        except TimeoutError:
            finder.failure = "Fetching them timed out. Search again for more."
    return finder.result()


class _Finder:
    def __init__(self, package: Package, span: Span, between: list[str]) -> None:
        self._package, self._span, self._between = package, span, between
        self._found: dict[object, list[Note]] = {}  # by the version's key
        self._guide_notes: list[Note] = []
        self._own_notes: list[Note] = []
        self._sources: dict[str, None] = {}
        self._guides: dict[str, None] = {}
        self._asked: set[str] = set()
        self._slots = asyncio.Semaphore(_PAGES_AT_ONCE)
        self.failure = ""

    @property
    def missing(self) -> list[str]:
        return [each for each in self._between if self._span.key(each) not in self._found]

    def result(self) -> ReleaseNotes:
        span = self._span
        may_lack = bool(self._own_notes) and not (self._found or versions.is_next(span.old, span.new, span.ecosystem))
        if self._own_notes:
            self._add({self._span.new: self._own_notes}, self._address("README"))
        ordered = sorted(self._found.items(), key=lambda item: item[0], reverse=True)  # type: ignore[arg-type,return-value]
        notes = {note.text: note for note in (*(each for _, notes in ordered for each in notes), *self._guide_notes)}
        return ReleaseNotes([*notes.values()], self.missing, [*self._sources], [*self._guides], self.failure, may_lack)

    async def in_package(self) -> None:
        for path, body in await asyncio.to_thread(_shipped, self._package):
            with suppress(ReadError):
                name = path if "." in Path(path).name else f"{path}.rst"
                await self._take_file(name, await parse(body, f"file:///{address_of(name)}"))

    async def _take_file(self, path: str, document: Document) -> None:
        is_guide, text = bool(GUIDE.search(path.replace("_", " "))), document.text
        if not (is_guide or _CHANGELOG_FILE.fullmatch(Path(path).name)):  # a README, which may end in a changelog
            for at, section in enumerate(sections := split_sections(text)):
                part = text[section.body : section_span(sections, at)[1]]
                if _OWN_NOTES.fullmatch(section.heading):
                    self._own_notes = notes_in(part, self._span.new)
                if _CHANGELOG.fullmatch(section.heading):
                    await self._take(
                        Document("", part, marks=with_releases({}, part, "changelog")), self._address(path)
                    )
        if not is_guide:
            await self._take(document, self._address(path))
        if is_guide and not concerns([Path(path).stem], self._span, default=True):
            return
        if (is_guide or "readme" in path.lower()) and (notes := guide_notes(text, self._span, is_guide)):
            self._guide_notes += notes
            self._guides[self._address(path)] = None

    async def on_the_web(self, read: ReadPage) -> None:
        get = partial(self._get, read)
        page, repository, folder = _declared_places(self._package)
        if page and not re.search(r"github\.com/[^/]+/[^/]+/releases/?$", page) and (document := await get(page)):
            await self._take(document, page)
            await self._follow(document, page, get)
        home = f"https://github.com/{repository}"
        for inside in dict.fromkeys([folder, ""]) if repository else ():
            if self.missing and (listing := await get(f"{home}/tree/HEAD/{inside}" if inside else home)):
                names = re.search(r"(?m)^Files, under \S+ : (.*)", listing.text)
                name = next(filter(_CHANGELOG_FILE.fullmatch, names[1].split(", ") if names else ()), "")
                address = "/".join(filter(None, [home, "blob/HEAD", inside, name]))
                if name and (document := await get(address)):
                    await self._take(document, address)
                    break
        for number in range(1, _MAX_RELEASE_LISTS + 1) if repository else ():
            if not (self.missing and (document := await get(f"{home}/releases?per_page=100&page={number}"))):
                break
            await self._take(self._own_releases(document), f"{home}/releases")
            if len(document.marks) < 100:
                break

    def _own_releases(self, document: Document) -> Document:
        """A monorepo's releases, without the versions of those whose tags name another package."""
        marks, own = (
            dict(document.marks),
            {"", self._package.name.lower(), self._package.name.lower().rpartition("/")[2]},
        )
        for section in split_sections(document.text):
            if (mark := marks.get(section.anchor)) and mark.version:
                tag = section.heading.partition(" ")[0].lower()
                if re.sub(r"[-_@/]?(?:v|rel_|release-)?$", "", tag.removesuffix(mark.version.lower())) not in own:
                    marks[section.anchor] = type(mark)("release")
        return Document(document.title, document.text, marks=marks)

    async def _follow(self, index: Document, address: str, get: Callable[[str], Awaitable[Document | None]]) -> None:
        """Read the pages of a changelog that has one for each version, the feature releases' first."""
        wanted, site, pages = set(map(self._span.key, self.missing)), _site(address), dict[str, str]()
        for link in index.links:
            named = _LINKED_VERSION.search(link.text)
            if named and self._span.key(named[0]) in wanted and _site(link.url) == site and named[0] in link.url:
                pages.setdefault(named[0], link.url.partition("#")[0])

        async def take(version: str) -> None:
            if "/compare/" not in pages[version] and (document := await get(pages[version])):
                notes = await off_the_loop(partial(notes_in, document.text, version), len(document.text))
                self._add({version: notes}, address)

        await asyncio.gather(*map(take, sorted(pages, key=lambda each: each.removesuffix(".0").count("."))))

    async def _get(self, read: ReadPage, address: str) -> Document | None:
        if address in self._asked:
            return None
        if len(self._asked) >= MAX_NOTES_PAGES:
            self.failure = f"At most {MAX_NOTES_PAGES} pages are fetched. Ask for a shorter range."
            return None
        self._asked.add(address)
        try:
            async with self._slots:
                return await read(address)
        except WebseekError as error:
            self.failure = self.failure or f"{address} was not read. {error}"
            return None

    async def _take(self, document: Document, address: str) -> None:
        if self._add(await off_the_loop(partial(releases_in, document, self._span), len(document.text)), address):
            for link in document.links:
                if GUIDE.search(link.text) and concerns(
                    [link.url.partition("//")[2], link.text], self._span, default=False
                ):
                    self._guides[link.url] = None

    def _add(self, releases: dict[str, list[Note]], address: str) -> bool:
        """Keep the notes of the versions that have none yet. Returns whether there were any."""
        new = {key: notes for version, notes in releases.items() if (key := self._span.key(version)) not in self._found}
        self._found |= new
        self._sources |= {address: None} if new else {}
        return bool(new)

    def _address(self, path: str) -> str:
        return str(
            PackageAddress(self._package.spec or self._package.name, "" if path == "README" else address_of(path))
        )


def _shipped(package: Package) -> list[tuple[str, bytes]]:
    """Its changelogs, then its migration guides and its README, as far as they fit in the size of one page."""
    found: list[tuple[int, int, str, bytes]] = []
    for path, body in ECOSYSTEMS[package.ecosystem].documents(package):
        kinds = [
            _CHANGELOG_FILE.fullmatch(Path(path).name),
            GUIDE.search(path.replace("_", " ")),
            path.lower().startswith("readme"),
        ]
        found += [(rank, path.count("/"), path, body) for rank, fits in enumerate(kinds) if fits][:1]
        found.sort()
        while len(found) > _MAX_SHIPPED_FILES or sum(len(each[-1]) for each in found) > MAX_PAGE_BYTES:
            found.pop()
    return [(path, body) for _, _, path, body in found]


def _declared_places(package: Package) -> tuple[str, str, str]:
    """The address of its changelog page, its repository on GitHub as OWNER/NAME, and its folder there."""
    if package.ecosystem == "python":
        metadata = metadata_of(package)
        links = [
            [part.strip() for part in str(each).partition(",")[::2]] for each in metadata.get_all("Project-URL", [])
        ]
        page = next((url for label, url in links if _CHANGELOG.search(label) and urls.parse(url)), "")
        links.sort(key=lambda link: not re.search(r"(?i)source|repo|code|github", link[0]))
        return page, _repository([*(url for _, url in links), metadata["Home-page"]]), ""
    manifest = manifest_of(Path(package.place))
    places = [manifest.get("repository"), dig(manifest, "repository", "url"), manifest.get("homepage")]
    page, folder = str(manifest.get("changelog", "")), str(dig(manifest, "repository", "directory") or "").strip("./")
    return page if urls.parse(page) else "", _repository(places), folder if re.fullmatch(r"[\w@/-]+", folder) else ""


def _repository(places: Iterable[object]) -> str:
    return next((found[1] for each in places if isinstance(each, str) and (found := _GITHUB.search(each))), "")


def _site(url: str) -> str:
    return address.site if (address := urls.parse(url)) else ""

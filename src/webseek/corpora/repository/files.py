"""Which files of a repository are its docs, and the cheapest way to get them.

A small repository comes as one archive, which costs no API quota. Of a large one, only the start of the
archive is taken. The API lists its other files in one request, and each is read by its raw address.
"""

import io
import posixpath
import re
import tarfile
import zlib
from collections.abc import Iterator
from typing import NamedTuple, Self
from urllib.parse import quote, unquote

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from webseek.core import urls
from webseek.core.domains import DomainFilter
from webseek.core.errors import ReadError
from webseek.core.limits import MAX_REPOSITORY_FILE_BYTES, MAX_UNPACKED_ARCHIVE_BYTES
from webseek.core.text import quoted
from webseek.core.urls import Address
from webseek.extract.document import Document, Link
from webseek.extract.formats import extract
from webseek.providers.readers.github.api import API, REPOSITORY, shown
from webseek.providers.readers.github.code import RAW

ARCHIVES = "https://codeload.github.com"

_ROUTE = re.compile(rf"github\.com{REPOSITORY}(?:/(?:tree|blob)/(?P<ref>[^/]+)(?:/(?P<path>.+))?)?")
_MAX_REF_SEGMENTS = 3  # as in `release/2.x/next`
_MARKUP = re.compile(r"(?i).+\.(?:md|markdown|mdx|rst|adoc)")
_OVERVIEW = re.compile(r"(?i)(?:readme|change(?:s|log)|history|news|release[-_]?notes)(?:\.(?:mdx?|rst|adoc|txt))?")
_DOCS_FOLDER = re.compile(r"(?i)(?:^|/)(?:docs?|documentation)/")
# Other people's docs, test data, and copies of the docs for earlier versions or in translation.
_SKIPPED_FOLDER = re.compile(r"(?i)\..*|node_modules|vendor|third[-_]party|versioned_docs|i18n")
_TEST_FOLDER = re.compile(r"(?i)_*(?:tests?|testdata|fixtures|snapshots)_*")
_SYMBOLIC_LINK = "120000"


class Repository(NamedTuple):
    """A repository at a branch, tag or commit, narrowed to a folder or file if there is a `path`."""

    name: str  # OWNER/REPO
    ref: str = "HEAD"
    path: str = ""

    @classmethod
    def at(cls, address: Address) -> Self | None:
        """The repository that `address` names. Its issues, wiki and other pages name none."""
        found = None if address.port else _ROUTE.fullmatch(address.site + urls.plain_path(address.path))
        return cls(found["repo"], found["ref"] or "HEAD", found["path"] or "") if found else None

    def readings(self) -> Iterator[Self]:
        """This, and then with more of `path` as part of `ref`: an address does not show where a ref ends."""
        reading = self
        for _ in range(_MAX_REF_SEGMENTS):
            yield reading
            if not reading.path or reading.ref == "HEAD":
                return
            segment, _, path = reading.path.partition("/")
            reading = reading._replace(ref=f"{reading.ref}/{segment}", path=path)

    @property
    def home(self) -> Address:
        place = "" if self[1:] == ("HEAD", "") else quote(f"/tree/{self.ref}/{self.path}".rstrip("/"))
        return _address(f"https://github.com/{self.name}{place}")

    @property
    def archive(self) -> Address:
        return _address(f"{ARCHIVES}/{self.name}/tar.gz/{quote(self.ref)}")

    @property
    def tree(self) -> Address:
        return _address(f"{API}/repos/{self.name}/git/trees/{quote(self.ref)}?recursive=1")

    def raw(self, path: str) -> Address:
        return _address(f"{RAW}/{self.name}/{quote(f'{self.ref}/{path}')}")

    def page(self, path: str) -> str:
        """The URL at which GitHub shows a file."""
        return f"https://github.com/{self.name}/blob/{quote(f'{self.ref}/{path}', errors='replace')}"

    def is_document(self, path: str) -> bool:
        """Whether the file at `path` is among the docs. A folder that is usually skipped is not, if it was named."""
        if not f"{path}/".startswith(f"{self.path}/".lstrip("/")) or urls.parse(self.page(path)) is None:
            return False
        if not {"", ".", ".."}.isdisjoint(path.split("/")):
            return False
        *folders, _ = path.removeprefix(self.path).lstrip("/").split("/")
        name, in_docs = posixpath.basename(path), bool(_DOCS_FOLDER.search(path))
        if any(_SKIPPED_FOLDER.fullmatch(each) or (_TEST_FOLDER.fullmatch(each) and not in_docs) for each in folders):
            return path.lower() == ".github/readme.md"
        is_text = in_docs and name.endswith(".txt") and not name.startswith(("requirements", "CMakeLists"))
        return bool(_MARKUP.fullmatch(name) or _OVERVIEW.fullmatch(name) or is_text or path == self.path)

    def is_overview(self, path: str) -> bool:
        """Whether `path` is the top README or changelog."""
        folder, name = posixpath.split(path)
        return folder == self.path and bool(_OVERVIEW.fullmatch(name))

    def by_importance(self, path: str) -> tuple[bool, bool, int, str]:
        """A sort key: the README and changelog, then the docs folders, and in each the least nested first."""
        return not self.is_overview(path), not _DOCS_FOLDER.search(path), path.count("/"), path

    def document(self, path: str, body: bytes) -> Document:
        """A file as GitHub shows it. Raises ReadError."""
        document = extract(body, self.raw(path).url, "text/plain")
        raw, page = self.raw("").url, self.page("")
        return replace(
            document,
            title=document.title or path,
            text=document.text if document.verbatim else shown(document.text),
            targets={},
            links=[Link(link.url.replace(raw, page, 1), link.text) for link in document.links],
        )

    def is_admitted(self, path: str, domains: DomainFilter) -> bool:
        """Whether the domain rules let a file through. A rule for a folder says `tree` where a file has `blob`."""
        page = _address(self.page(path))
        spellings = [page, page._replace(path=page.path.replace(f"{self.name}/blob/", f"{self.name}/tree/", 1))]
        is_blocked = any(rule.covers(each) for rule in domains.blocked for each in spellings)
        return not is_blocked and any(map(domains.admits, spellings))

    def path_of(self, page: str) -> str:
        return unquote(page.removeprefix(self.page("")))


class Files(NamedTuple):
    """The docs in an archive or a listing, by path and most important first."""

    contents: dict[str, bytes]  # from an archive the file itself, and from a listing its hash
    too_large: list[str]
    is_whole: bool = True  # False for the start of an archive, and for a listing that GitHub has cut

    def gaps(self, most: int) -> list[str]:
        """Sentences on the docs that are missing when `most` files are taken."""
        gaps = [] if self.is_whole else ["GitHub listed only part of its files."]
        if len(self.contents) > most:
            gaps.append(f"Only {most:,} of its {len(self.contents):,} files were taken. Name a folder inside it.")
        if self.too_large:
            more = f" and {len(self.too_large) - 1:,} more" if self.too_large[1:] else ""
            gaps.append(f"Files that are too large were left out: {quoted(self.too_large[0])}{more}.")
        return gaps


def unpack(repository: Repository, archive: bytes, is_cut: bool = False) -> Files:
    """The docs in a .tar.gz, or in the start of one that `is_cut`. Raises ReadError.

    Nothing is written to disk, and no link is followed.
    """
    contents, too_large = {}, []
    try:
        decompressor = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
        tar = decompressor.decompress(archive, MAX_UNPACKED_ARCHIVE_BYTES)
        is_cut = is_cut or len(tar) == MAX_UNPACKED_ARCHIVE_BYTES
        if not (decompressor.eof or is_cut):
            raise EOFError
        with tarfile.open(fileobj=io.BytesIO(tar), mode="r:", errors="replace") as members:
            for member in members:
                path = member.name.partition("/")[2]  # all are in one folder, named after the commit
                if not (member.isreg() and repository.is_document(path)):
                    continue
                if member.size > MAX_REPOSITORY_FILE_BYTES or member.issparse():
                    too_large.append(path)
                elif (end := member.offset_data + member.size) <= len(tar):
                    contents[path] = tar[member.offset_data : end]
    except (zlib.error, tarfile.TarError, EOFError, ValueError):
        if not is_cut:
            raise ReadError("The repository's archive is damaged.") from None
    return Files(_sorted(repository, contents), too_large, not is_cut)


class _Node(Struct):
    path: str
    type: str
    mode: str = ""
    sha: str = ""
    size: int = 0


class _Tree(Struct):
    tree: list[_Node]
    truncated: bool = False


def listed(repository: Repository, reply: bytes) -> Files:
    """The docs in the API's listing of a tree. Raises ReadError."""
    try:
        found = msgspec.json.decode(reply, type=_Tree)
    except (ValueError, RecursionError):
        raise ReadError("GitHub's list of the repository's files was not as expected.") from None
    nodes = [n for n in found.tree if n.type == "blob" and n.mode != _SYMBOLIC_LINK and repository.is_document(n.path)]
    hashes = {node.path: node.sha.encode() for node in nodes if node.size <= MAX_REPOSITORY_FILE_BYTES}
    too_large = [node.path for node in nodes if node.path not in hashes]
    return Files(_sorted(repository, hashes), too_large, not found.truncated)


def _sorted(repository: Repository, contents: dict[str, bytes]) -> dict[str, bytes]:
    return {path: contents[path] for path in sorted(contents, key=repository.by_importance)}


def _address(url: str) -> Address:
    if address := urls.parse(url):
        return address
    raise ReadError("The address is too long to be read.", "too_large")

"""An installed package as a corpus: the prose that it ships, and docs generated from its API."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

from webseek.core.errors import ReadError
from webseek.core.limits import MAX_PAGE_BYTES, MIB
from webseek.core.text import one_line, shorten
from webseek.core.version import __version__
from webseek.corpora.packages.address import PackageAddress
from webseek.corpora.packages.base import Ecosystem, Package
from webseek.corpora.packages.keys import index_key, record_dependencies
from webseek.corpora.packages.node import environment as node
from webseek.corpora.packages.python import environment as python
from webseek.retrieval.index.corpus import RawDocument, Refresh, address_of
from webseek.retrieval.index.storage import Storage

if TYPE_CHECKING:
    from webseek.extract.document import Document

ECOSYSTEMS: dict[str, Ecosystem] = {"python": python, "node": node}

_LEFT_OUT = "left out"  # the stamp of a file that `load` will not have
_LARGE_BYTES = 2 * MIB  # of the files that its docs are generated from, which then takes over two seconds
_LABEL_SIZE = 70


def label_of(package: Package) -> str:
    """Its name and version, as they are shown."""
    return shorten(one_line(str(package)), _LABEL_SIZE)


def import_name(package: Package) -> str:
    """The name that it is most likely imported by, which its addresses do not repeat."""
    if package.ecosystem == "python":
        return package.name.lower().replace("-", "_")
    return package.name.removeprefix("@types/")


def is_large(package: Package) -> bool:
    sizes = accumulate(map(_size, ECOSYSTEMS[package.ecosystem].files(package).values()))
    return any(total > _LARGE_BYTES for total in sizes)


class PackageDocs:
    """A package's docs."""

    revision = __version__  # the content is in the key, but another version may generate other docs from it

    def __init__(self, package: Package, storage: Storage, query: str = "") -> None:
        self.package = package
        self._query = query  # the modules that match it are indexed first
        self.key = index_key(package, ECOSYSTEMS[package.ecosystem], storage)
        self._pending: dict[str, Document | RawDocument] = {}

    def is_quick(self, known: Mapping[str, str]) -> bool:
        return False  # untrusted source is parsed only in the job, whose memory is capped

    def stamps(self, refresh: Refresh) -> Iterator[tuple[str, str]]:
        """Write each document where `web_read` can open it. The prose is indexed while the API is being parsed."""
        from webseek.corpora.packages.generated import api_pages
        from webseek.corpora.packages.prose import without_badges

        ecosystem = ECOSYSTEMS[self.package.ecosystem]
        taken: set[str] = set()
        recorded: set[str] = set()  # the dependencies that the docs may quote

        def saved(path: str, body: bytes, document: Document | None = None) -> tuple[str, str]:
            taken.add(path.lower())
            body = refresh.masker.known(body.decode(errors="surrogateescape")).encode(errors="surrogateescape")
            file, address = refresh.folder / path, address_of(path)
            with suppress(OSError):  # as for a name that this file system refuses; `load` then leaves it out
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(body)
                self._pending[address] = document or RawDocument(body, file.as_uri())
            return address, f"{self.revision} {hashlib.sha256(body).hexdigest()[:16]}"

        for name, body in ecosystem.documents(self.package):
            if (path := name if "." in Path(name).name else f"{name}.rst").lower() not in taken:
                yield saved(path, without_badges(body))
        for path, file in ecosystem.files(self.package).items():
            if _size(file) > MAX_PAGE_BYTES:
                yield address_of(path), _LEFT_OUT
        for number, (module, symbols) in enumerate(ecosystem.api(self.package, refresh.progress, self._query)):
            if symbols is None:
                yield address_of(module), _LEFT_OUT
                continue
            sources = (label.rpartition(" ")[0] for symbol in symbols for label in symbol.consulted)
            if new := [name for name in sources if name not in recorded]:
                record_dependencies(refresh.folder, self.package, ecosystem, new)
                recorded.update(new)
            stem = re.sub(r"[^\w.-]+", ".", module).strip(".")[:100]
            for part, page in enumerate(api_pages(f"{module} ({self.package})", symbols, ecosystem.LANGUAGE), 1):
                path = f"api/{stem}.md"
                if path.lower() in taken:  # by an earlier part, or by a name in another letter case
                    path = f"api/{stem}-{number}-{part}.md"
                yield saved(path, page.text.encode(), page)

    def load(self, address: str) -> Document | RawDocument:
        if address not in self._pending:
            raise ReadError(f"{address} is too large, or could not be parsed.")
        return self._pending.pop(address)

    def base(self, _folder: Path) -> str:
        return f"{PackageAddress(self.package.spec or self.package.name)}/"


def _size(file: Path) -> int:
    try:
        return file.lstat().st_size
    except (OSError, ValueError):
        return 0

"""An installed package as a corpus: the prose that it ships, and docs generated from its API."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from webseek.core.errors import ReadError
from webseek.core.limits import MAX_PAGE_BYTES, MIB
from webseek.core.version import __version__
from webseek.corpora.packages.base import Ecosystem, Package, read_plain
from webseek.corpora.packages.node import environment as node
from webseek.corpora.packages.python import environment as python
from webseek.retrieval.index.corpus import RawDocument, Refresh, address_of, folder_url
from webseek.retrieval.index.storage import Storage, digest

if TYPE_CHECKING:
    from webseek.extract.document import Document

ECOSYSTEMS: dict[str, Ecosystem] = {"python": python, "node": node}

_LEFT_OUT = "left out"  # the stamp of a file that `load` will not have
_MAX_HASHED_BYTES = 256 * MIB  # a larger package gets an index for each installation


class PackageDocs:
    """A package's docs. Its key comes from its content, so that identical installations share one index."""

    revision = __version__  # the content is in the key, but another version may generate other docs from it

    def __init__(self, package: Package, storage: Storage) -> None:
        self.package = package
        place, stamp = f"{package.place} {package.name}", f"{package.version} {package.stamp}"
        key = storage.aliased(place, stamp)
        if not (key and storage.files(key).database.exists()):  # others will trust what is indexed under the key
            label = re.sub(r"[^\w.]+", "-", str(package), flags=re.ASCII).strip("-.")[:40]
            key = f"{label or 'package'}-{_content_digest(package) or digest(place + stamp)}"
            storage.set_alias(place, stamp, key)
        self.key = key
        self._pending: dict[str, Document | RawDocument] = {}

    def is_quick(self, known: Mapping[str, str]) -> bool:
        return False  # untrusted source is parsed only in the job, whose memory is capped

    def stamps(self, refresh: Refresh) -> Iterator[tuple[str, str]]:
        """Write each document where `web_read` can open it. The prose is indexed while the API is being parsed."""
        from webseek.corpora.packages.generated import api_pages

        ecosystem = ECOSYSTEMS[self.package.ecosystem]
        taken: set[str] = set()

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
                yield saved(path, body)
        for path, file in ecosystem.files(self.package).items():
            if _size(file) > MAX_PAGE_BYTES:
                yield address_of(path), _LEFT_OUT
        for number, (module, symbols) in enumerate(ecosystem.api(self.package, refresh.progress)):
            if symbols is None:
                yield address_of(module), _LEFT_OUT
                continue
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

    def base(self, folder: Path) -> str:
        return folder_url(folder)


def _content_digest(package: Package) -> str | None:
    """A digest of the files themselves. The installer's hashes would let one project forge another's docs."""
    files = ECOSYSTEMS[package.ecosystem].files(package)
    content, total = hashlib.sha256(ascii((package.ecosystem, package.name, package.version)).encode()), 0
    for path, file in sorted(files.items()):
        body = read_plain(file)
        content.update(ascii((path, len(body))).encode() + body)
        if (total := total + len(body)) > _MAX_HASHED_BYTES:
            return None
    return content.hexdigest()[:16]


def _size(file: Path) -> int:
    try:
        return file.lstat().st_size
    except (OSError, ValueError):
        return 0

"""The key of a package's index. It comes from content, so that identical installations share one index.

Generated docs also quote dependencies, and only the indexing job learns which. It records them beside the index, and an
installation whose dependencies differ gets a key of its own.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from webseek.core.limits import MIB
from webseek.corpora.packages.base import Ecosystem, Package, read_plain
from webseek.retrieval.index.storage import Storage, digest

_MAX_HASHED_BYTES = 256 * MIB  # a larger package gets an index for each installation
_RECORD = ".dependencies"  # lines of a name and a content key
_MISSING = "-"


def index_key(package: Package, ecosystem: Ecosystem, storage: Storage) -> str:
    key = _aliased_key(package, ecosystem, storage, needs_index=True)
    while recorded := _recorded(storage.files(key).folder):
        found = _resolved(package, ecosystem, (name for name, _ in recorded))
        ours = [(name, _aliased_key(each, ecosystem, storage) if each else _MISSING) for name, each in found]
        if ours == recorded:
            break
        key = f"{key.rpartition('-')[0]}-{digest(ascii((key, ours)))}"
    return key


def record_dependencies(folder: Path, package: Package, ecosystem: Ecosystem, names: Iterable[str]) -> None:
    """Note that the index in `folder` quotes these dependencies of `package`. Call it before their text is stored."""
    known = [name for name, _ in _recorded(folder)]
    found = list(_resolved(package, ecosystem, [*known, *names]))[len(known) :]
    with (folder / _RECORD).open("a", encoding="utf-8", errors="replace") as file:
        file.writelines(f"{name} {_content_key(each, ecosystem) if each else _MISSING}\n" for name, each in found)


def _recorded(folder: Path) -> list[tuple[str, str]]:
    with suppress(OSError):
        return re.findall(r"(.+) (\S+)\n", (folder / _RECORD).read_text("utf-8", "replace"))
    return []


def _resolved(package: Package, ecosystem: Ecosystem, names: Iterable[str]) -> Iterator[tuple[str, Package | None]]:
    """Each name with its package. Under pnpm, some can be reached only from another dependency."""
    importers = [package]
    for name in names:
        found = next(filter(None, (ecosystem.dependency(each, name) for each in importers)), None)
        importers += [found] if found else []
        yield name, found


def _aliased_key(package: Package, ecosystem: Ecosystem, storage: Storage, *, needs_index: bool = False) -> str:
    """The content key, without reading the files again while their stamp stands."""
    place, stamp = _installation(package)
    key = storage.aliased(place, stamp)
    if not key or (needs_index and not storage.files(key).database.exists()):  # others will trust what is indexed
        storage.set_alias(place, stamp, key := _content_key(package, ecosystem))
    return key


def _installation(package: Package) -> tuple[str, str]:
    return f"{package.place} {package.name}", f"{package.version} {package.stamp}"


def _content_key(package: Package, ecosystem: Ecosystem) -> str:
    label = re.sub(r"[^\w.]+", "-", str(package), flags=re.ASCII).strip("-.")[:40]
    content = _content_digest(package, ecosystem.files(package))
    return f"{label or 'package'}-{content or digest(''.join(_installation(package)))}"


def _content_digest(package: Package, files: Mapping[str, Path]) -> str | None:
    """A digest of the files themselves. The installer's hashes would let one project forge another's docs."""
    identity = package.ecosystem, package.name, package.version, package.is_checkout  # a checkout's docs lack values
    content, total = hashlib.sha256(ascii(identity).encode()), 0
    for path, file in sorted(files.items()):
        body = read_plain(file)
        content.update(ascii((path, len(body))).encode() + body)
        if (total := total + len(body)) > _MAX_HASHED_BYTES:
            return None
    return content.hexdigest()[:16]

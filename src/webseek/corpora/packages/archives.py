"""Paths that lead into a zip archive, as Yarn's Plug'n'Play writes them: `x.zip/node_modules/x/index.d.ts`."""

import os
import re
import zlib
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from webseek.core.limits import MAX_DOCS_FILES, MAX_PAGE_BYTES

if TYPE_CHECKING:
    from zipfile import ZipFile

_INSIDE = re.compile(r"(.+?\.zip)[/\\](node_modules[/\\].*)")


class Member(NamedTuple):
    """A file or folder in an archive."""

    archive: Path
    name: str

    def paths(self) -> list[str]:
        """The relative paths of the files below it."""
        opened, prefix = self._opened(), f"{self.name}/"
        names = opened.namelist()[:MAX_DOCS_FILES] if opened else []
        paths = (name.removeprefix(prefix) for name in names if name.startswith(prefix) and name[-1] != "/")
        return sorted(path for path in paths if not re.search(r"^/|[:\\]|(?:^|/)(?:\.|node_modules/)", path))

    def exists(self) -> bool:
        return bool((opened := self._opened()) and self.name in opened.NameToInfo)

    def read(self) -> bytes:
        """Its bytes. A damaged file and one past the limit have none."""
        from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile

        opened = self._opened()
        info = opened.NameToInfo.get(self.name) if opened else None
        if (
            not (opened and info)
            or info.file_size > MAX_PAGE_BYTES
            or info.compress_type not in (ZIP_STORED, ZIP_DEFLATED)
        ):
            return b""
        try:
            with opened.open(info) as file:
                return file.read(MAX_PAGE_BYTES)
        except (OSError, EOFError, ValueError, RuntimeError, BadZipFile, zlib.error):
            return b""

    def _opened(self) -> "ZipFile | None":
        try:
            return _open(self.archive, self.archive.stat().st_ctime_ns)
        except OSError:
            return None


def member(path: Path) -> Member | None:
    """Where `path` is in an archive, if it is in one."""
    found = _INSIDE.fullmatch(os.path.normpath(path)) if ".zip" in str(path) else None
    return Member(Path(found[1]), found[2].replace("\\", "/")) if found and os.path.isfile(found[1]) else None  # noqa: PTH113


@lru_cache(maxsize=4)
def _open(archive: Path, _changed: int) -> "ZipFile | None":
    from zipfile import BadZipFile, ZipFile

    try:
        return ZipFile(archive)
    except (BadZipFile, ValueError, NotImplementedError):
        return None

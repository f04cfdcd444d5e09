"""Unpacking untrusted wheels and tarballs: regular files only, inside one folder, within limits."""

import errno
import gzip
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from webseek.core.limits import MAX_DOWNLOAD_BYTES, MAX_DOWNLOAD_FILES, MIB
from webseek.corpora.packages.registry.request import DownloadError

# A drive, a stream, a backslash, or a name that Windows reads as a device or trims to `..`.
_UNSAFE_PART = re.compile(r"(?i)[. ]*|.*[:\\\x00-\x1f].*|(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?", re.DOTALL)
# Installers write these to point outside the environment, and readers of an environment follow them.
_POINTER = re.compile(r"(?i).*\.(?:pth|egg-link)|direct_url\.json|__editable__.*")
_MAX_DEPTH = 50
_HEADER_BYTES = 4_096  # for each member of a tar, on average, with its long name and padding
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, tarfile.TarError, zlib.error, EOFError, RuntimeError, ValueError)

Members = Iterator[tuple[str, IO[bytes] | int]]  # each path, with its content, or its size if it is no regular file


def too_large() -> DownloadError:
    return DownloadError(f"It is over the limit of {MAX_DOWNLOAD_BYTES // MIB} MiB or {MAX_DOWNLOAD_FILES:,} files.")


class Unpacker:
    """Unpacks a package and its dependencies under one limit. No file replaces an earlier one, or is executable."""

    def __init__(self) -> None:
        self._bytes = self._files = 0

    def unpack(self, source: Path, folder: Path) -> None:
        """Copy the files of a wheel, an npm tarball or a folder into `folder`."""
        members = _folder if source.is_dir() else _wheel if source.suffix == ".whl" else _tarball
        try:
            for path, content in members(source):
                self._count(files=1, size=content if isinstance(content, int) else 0)
                if not isinstance(content, int):
                    self._write(content, path, folder)
        except _DAMAGE:
            raise DownloadError("Its archive is damaged.") from None
        except MemoryError:  # `zipfile` lists all members before one can be counted
            raise too_large() from None

    def _write(self, content: IO[bytes], path: str, folder: Path) -> None:
        parts = [part for part in path.split("/") if part != "."]
        is_safe = 0 < len(parts) <= _MAX_DEPTH and not any(map(_UNSAFE_PART.fullmatch, parts))
        file = _created(folder.joinpath(*parts)) if is_safe and not _POINTER.fullmatch(parts[-1]) else None
        with file or open(os.devnull, "wb") as out:  # noqa: PTH123
            while chunk := content.read(MIB):  # the declared size may be false
                self._count(files=0, size=len(chunk))
                out.write(chunk)

    def _count(self, files: int, size: int) -> None:
        self._files += files
        self._bytes += size
        if self._files > MAX_DOWNLOAD_FILES or self._bytes > MAX_DOWNLOAD_BYTES:
            raise too_large()


def _created(file: Path) -> IO[bytes] | None:
    """A new file, or None if its name is taken or is one that this file system refuses."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        return file.open("xb")
    except (OSError, ValueError) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EROFS):
            raise
        return None


def _wheel(file: Path) -> Members:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                with archive.open(member) as content:
                    yield re.sub(r"^[^/]+\.data/(?:pure|plat)lib/", "", member.filename), content


class _TarStream(gzip.GzipFile):
    """A tar that may be read only as far as its members account for. `tarfile` holds a header of any size in memory."""

    allowance = 16 * _HEADER_BYTES

    def read(self, size: int | None = -1) -> bytes:
        self.allowance -= len(data := super().read(size))
        if self.allowance < 0:
            raise tarfile.ReadError
        return data


def _tarball(file: Path) -> Members:
    with _TarStream(file) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            stream.allowance += member.size + _HEADER_BYTES
            content = archive.extractfile(member) if member.isreg() else None
            # npm drops the first folder, whatever it is called.
            yield member.name.removeprefix("./").partition("/")[2], content or member.size
        stream.allowance += MIB
        stream.read(MIB)  # `tarfile` takes a cut between two members for the end, and `gzip` checks the real one


def _folder(root: Path) -> Members:
    for folder, _, names in os.walk(root):
        for file in (Path(folder, name) for name in names):
            if file.is_file() and not file.is_symlink():
                with file.open("rb") as content:
                    yield file.relative_to(root).as_posix(), content

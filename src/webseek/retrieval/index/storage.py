"""Where indexes are kept, and how they share one cap on disk.

An index is `NAME.sqlite`, with the files that its corpus generated in `NAME/`. Whoever writes or deletes either holds
`NAME.lock`. The name includes the format's version, so that two versions of webseek never open each other's indexes.
"""

import atexit
import functools
import hashlib
import os
import re
import time
from collections.abc import Collection
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

from webseek.core.limits import MAX_INDEX_BYTES
from webseek.retrieval.index.schema import VERSION
from webseek.system import lock, paths

_INDEX = re.compile(r"(.+-[0-9a-f]{16}\.v\d+)(?:\.sqlite(?:-wal|-shm)?|\.lock)?")
_UNUSED_SECONDS = 90 * 24 * 60 * 60
_EXPIRED_DATE = 1_000_000_000  # in 2001: some file systems have no dates before 1980
_ALIAS = ".alias"
_OLD_FILES = {"docs": r"docs-[0-9a-f]{16}\.sqlite.*", "packages": r".+-[0-9a-f]{6}-[0-9a-f]{6}(\.\w+)?"}  # before 0.3


def digest(text: str) -> str:
    """The 16 hex digits that end a corpus's key."""
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


def default_root() -> Path:
    return paths.home() / "indexes"


class IndexFiles(NamedTuple):
    """The files of one index."""

    folder: Path

    @property
    def database(self) -> Path:
        return Path(f"{self.folder}.sqlite")

    def locked(self, seconds: float = 0) -> AbstractContextManager[bool]:
        """Take the writer's lock, and say whether that succeeded."""
        return lock.holding(Path(f"{self.folder}.lock"), seconds)

    def touch(self) -> None:
        """Record a use. It dates the folder, since writers and checkpoints change the database's date."""
        with suppress(OSError):
            os.utime(self.folder)

    def expire(self) -> None:
        """Have the next eviction delete it, unless it is used before then."""
        with suppress(OSError):
            os.utime(self.folder, (_EXPIRED_DATE, _EXPIRED_DATE))

    def last_used(self) -> float:
        try:
            return self.folder.stat().st_mtime
        except OSError:
            return 0

    def size(self) -> int:
        generated = (Path(folder, name) for folder, _, names in os.walk(self.folder) for name in names)
        total = 0
        for file in (*self._database_files(), *generated):
            with suppress(OSError):
                total += file.lstat().st_size
        return total

    def delete(self) -> None:
        """Call it with the lock held. On Windows it raises, and deletes nothing, while a search has the index open."""
        for file in self._database_files():
            file.unlink(missing_ok=True)
        _remove(self.folder)

    def delete_if_idle(self) -> bool:
        with suppress(OSError), self.locked() as is_ours:
            if is_ours:
                self.delete()
                return True
        return False

    def _database_files(self) -> list[Path]:
        return [Path(f"{self.database}{suffix}") for suffix in ("", "-wal", "-shm")]


class Storage(NamedTuple):
    """The folder of all indexes. Those whose keys are `pinned` are never evicted or cleared, nor counted."""

    root: Path
    pinned: Collection[str] = ()
    max_bytes: int = MAX_INDEX_BYTES

    def writable(self) -> "Storage":
        """This storage, or else a temporary one that lasts as long as the process."""
        with suppress(OSError):
            self.root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.root.mkdir(mode=0o700, exist_ok=True)
            if os.access(self.root, os.W_OK):
                return self
        return self._replace(root=_temporary_root())

    def files(self, key: str) -> IndexFiles:
        return IndexFiles(self.root.absolute() / f"{key}.v{VERSION}")

    def stored(self, prefix: str = "") -> list[IndexFiles]:
        """The indexes on disk whose keys start with `prefix`, in any format's version."""
        names = {name[1] for name in _matching(self.root, _INDEX.pattern) if name[1].startswith(prefix)}
        return [IndexFiles(self.root.absolute() / name) for name in sorted(names)]

    def evict(self, keep: IndexFiles) -> None:
        """Delete the least recently used indexes but `keep`, until the rest fit the cap and none has expired."""
        sizes = {index: index.size() for index in self._unpinned()}
        excess = sum(sizes.values()) - self.max_bytes
        for index in sorted(sizes, key=IndexFiles.last_used):
            is_expired = time.time() - index.last_used() > _UNUSED_SECONDS
            if (excess > 0 or is_expired) and index != keep and index.delete_if_idle():
                excess -= sizes[index]
        self._remove_old_formats()

    def clear(self) -> tuple[int, int]:
        """Delete the indexes. Returns how many went, and how many stayed because they are in use."""
        deleted = [index.delete_if_idle() for index in self._unpinned()]
        for alias in self.root.glob(f"*{_ALIAS}"):
            _remove(alias)
        self._remove_old_formats()
        return deleted.count(True), deleted.count(False)

    def aliased(self, place: str, stamp: str) -> str | None:
        """The key that `set_alias` recorded for `place`, unless its stamp has changed since."""
        stored, key = _read_alias(self._alias_file(place))
        return key if key and stored == digest(stamp) else None

    def set_alias(self, place: str, stamp: str, key: str) -> None:
        """Record the key of the content at `place`. The index that it had before goes, unless another place has it."""
        file = self._alias_file(place)
        _, before = _read_alias(file)
        with suppress(OSError):
            file.write_text(f"{digest(stamp)} {key}\n", "utf-8")
        if before and all(_read_alias(other)[1] != before for other in self.root.glob(f"*{_ALIAS}")):
            replaced = self.files(before)
            if not replaced.delete_if_idle():  # its job is still ending, or on Windows a search has it open
                replaced.expire()

    def _alias_file(self, place: str) -> Path:
        return self.root / f"{digest(place)}{_ALIAS}"

    def _unpinned(self) -> list[IndexFiles]:
        return sorted(set(self.stored()) - set(map(self.files, self.pinned)))

    def _remove_old_formats(self) -> None:
        """Only by exact names, since WEBSEEK_HOME may be a project that has folders called the same."""
        for name, pattern in _OLD_FILES.items():
            folder = self.root.parent / name
            for old in _matching(folder, pattern):
                _remove(folder / old[0])
                with suppress(OSError):
                    folder.rmdir()


def _read_alias(file: Path) -> tuple[str, str]:
    """The stamp's digest and the key. Both are empty for a file that is missing or half written."""
    with suppress(OSError, ValueError):
        if found := re.fullmatch(r"(\w+) ([\w.-]+)\n", file.read_text("utf-8")):
            return found[1], found[2]
    return "", ""


def _matching(folder: Path, pattern: str) -> list[re.Match[str]]:
    try:
        return [found for path in folder.iterdir() if (found := re.fullmatch(pattern, path.name))]
    except OSError:
        return []


def _remove(path: Path) -> None:
    import shutil

    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


@functools.cache
def _temporary_root() -> Path:
    import tempfile

    folder = Path(tempfile.mkdtemp(prefix="webseek-"))
    atexit.register(_remove, folder)
    (folder / "indexes").mkdir()
    return folder / "indexes"

"""Whether git tracks a file, read from the repository's index. Running git would obey the repository's config."""

import os
import re
import struct
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from unicodedata import normalize

from webseek.core.limits import MAX_GIT_INDEX_BYTES
from webseek.corpora.packages.base import listed, stamp_of, text_of

_STAT_BYTES = 40
_EXTENDED_FLAG = 0x4000


def repository_root(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None)


def is_tracked(file: Path) -> bool:
    """Whether git tracks `file`, which may be a link. If the index cannot be read, the answer is yes."""
    folder = Path(os.path.realpath(file.parent))
    if not (root := repository_root(folder)):
        return False
    git = _git_folder(root)
    indexes = [git / name for name in listed(git) if name == "index" or name.startswith("sharedindex.")]
    path = _comparable((folder / file.name).relative_to(root).as_posix())
    try:
        return any(path in _paths(index, stamp_of(index)) for index in indexes)
    except (OSError, ValueError):
        return True


def index_paths(index: bytes, hash_bytes: int) -> Iterator[bytes]:
    """The paths in an index of version 2, 3 or 4 (gitformat-index). Raises ValueError for anything else."""
    try:
        signature, version, count = struct.unpack_from(">4sII", index)
        if signature != b"DIRC" or version not in (2, 3, 4):
            raise ValueError("not a git index")
        at, path = 12, b""
        for _ in range(count):
            start = at
            (flags,) = struct.unpack_from(">H", index, at + _STAT_BYTES + hash_bytes)
            at += _STAT_BYTES + hash_bytes + (4 if flags & _EXTENDED_FLAG else 2)
            kept = b""
            if version == 4:  # a varint says how much of the path before to drop
                dropped = index[at] & 0x7F
                while index[at] & 0x80 and dropped <= len(path):
                    at += 1
                    dropped = (dropped + 1) << 7 | index[at] & 0x7F
                kept, at = path[: len(path) - dropped], at + 1
            end = index.index(b"\0", at)
            yield (path := kept + index[at:end])
            at = end + 1 if version == 4 else start + (end - start + 8) // 8 * 8
    except (struct.error, IndexError):
        raise ValueError("the git index is cut short") from None


def _git_folder(root: Path) -> Path:
    """`.git`, or the folder that it names in a worktree or a submodule."""
    named = re.match(r"gitdir: ([^\0\n]+)", text_of(root / ".git"))
    return Path(os.path.realpath(root / (named[1].strip() if named else ".git")))


@lru_cache(maxsize=4)
def _paths(index: Path, _stamp: str) -> frozenset[str]:
    if not index.is_file() or index.stat().st_size > MAX_GIT_INDEX_BYTES:
        raise ValueError("the git index cannot be read")
    common = index.parents[2] if index.parent.parent.name == "worktrees" else index.parent
    is_sha256 = re.search(r"(?i)objectformat\s*=\s*sha256", text_of(common / "config"))
    paths = index_paths(index.read_bytes(), 32 if is_sha256 else 20)
    return frozenset(_comparable(path.decode(errors="replace")) for path in paths)


def _comparable(path: str) -> str:
    """Some file systems ignore letter case and Unicode form, so a clone could track a file under another spelling."""
    return normalize("NFC", path).casefold()

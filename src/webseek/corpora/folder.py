"""Which files of a docs folder are its documents: the only ones that are indexed, or read for a caller."""

import os
import re
import stat
from pathlib import Path

from webseek.core.errors import UsageError
from webseek.core.limits import MAX_DOCS_FILES
from webseek.core.text import quoted

_DOCUMENT = re.compile(r".+\.(?:x?html?|md|markdown|mdx|rst|txt|pdf)|readme", re.IGNORECASE)
_GENERATED = re.compile(r"(?:genindex(?:-.+)?|\w+-modindex|404)\.html")
_GENERATED_BESIDE_SEARCH = frozenset(["search.html", "contents.html", "print.html", "toc.html"])
_SKIPPED_FOLDERS = frozenset(
    [
        "__pycache__",
        "_build",
        "_downloads",
        "_images",
        "_modules",
        "_sources",
        "_static",
        "node_modules",
        "site-packages",
    ]
)
_MAX_ENTRIES = 10 * MAX_DOCS_FILES  # of any kind, so that a whole disk is refused quickly


def is_indexed(root: Path, file: Path) -> bool:
    """Whether the index of `root` takes `file`, or the file that it is a link to. `root` has been resolved."""
    real = Path(os.path.realpath(file))
    if real == root or not real.is_relative_to(root):
        return False
    *folders, name = real.relative_to(root).parts
    return all(map(_is_open_folder, folders)) and _is_document(real.parent, name) and _stamp(real) is not None


def list_files(root: Path, most: int = MAX_DOCS_FILES) -> dict[str, str]:
    """The path under `root` of each document, with a stamp that changes when the file does.

    `root` has been resolved. Links are not followed: what they lead to is listed under its own name, or is not for us.
    """
    files: dict[str, str] = {}
    pending, seen = [""], 0
    while pending:
        prefix = pending.pop()
        folder = root / prefix
        entries = _entries(folder)
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                # A Windows junction passes for a plain folder.
                if _is_open_folder(entry.name) and Path(entry).resolve() == Path(entry):
                    pending.append(f"{prefix}{entry.name}/")
            elif _is_document(folder, entry.name) and (stamp := _stamp(entry)):
                files[prefix + entry.name] = stamp
        seen += len(entries)
        if len(files) > most or seen > _MAX_ENTRIES:
            raise UsageError(
                f"The docs folder {quoted(root)} has over {most:,} files. Name a smaller folder inside it."
            )
    return files


def _is_open_folder(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in _SKIPPED_FOLDERS


def _is_document(folder: Path, name: str) -> bool:
    if name.startswith(".") or not _DOCUMENT.fullmatch(name) or _GENERATED.fullmatch(name):
        return False
    return name not in _GENERATED_BESIDE_SEARCH or not os.path.lexists(folder / "searchindex.js")


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def _stamp(file: os.DirEntry[str] | Path) -> str | None:
    """None for a file that is gone, and for a link or a device."""
    try:
        status = file.stat(follow_symlinks=False)
    except OSError:
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"

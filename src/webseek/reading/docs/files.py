"""Which files of a docs folder are worth indexing."""

import os
import re
from pathlib import Path

from webseek.core.errors import UsageError
from webseek.core.limits import MAX_DOCS_FILES, MAX_PAGE_BYTES
from webseek.core.text import quoted

_DOCUMENT = re.compile(r".+\.(?:x?html?|md|markdown|mdx|rst|txt)|readme", re.IGNORECASE)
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


def list_files(root: Path, most: int = MAX_DOCS_FILES) -> dict[str, str]:
    """The path under `root` of each document, with a stamp that changes when the file does.

    `root` has been resolved. Nothing outside it is listed, wherever its links lead.
    """
    files: dict[str, str] = {}
    links: dict[str, Path] = {}
    pending, seen = [""], 0
    while pending:
        prefix = pending.pop()
        entries = _entries(root / prefix)
        has_search = any(entry.name == "searchindex.js" for entry in entries)
        for entry in entries:
            name = entry.name
            if name.startswith(".") or name in _SKIPPED_FOLDERS or _GENERATED.fullmatch(name):
                continue
            if entry.is_dir(follow_symlinks=False):
                if Path(entry).resolve().is_relative_to(root):  # a Windows junction passes for a plain folder
                    pending.append(f"{prefix}{name}/")
            elif _DOCUMENT.fullmatch(name) and not (has_search and name in _GENERATED_BESIDE_SEARCH):
                if entry.is_symlink():
                    links[prefix + name] = Path(os.path.realpath(entry))
                elif entry.is_file() and (stamp := _stamp(entry)):
                    files[prefix + name] = stamp
        seen += len(entries)
        if len(files) + len(links) > most or seen > _MAX_ENTRIES:
            raise UsageError(
                f"The docs folder {quoted(root)} has over {most:,} files. Name a smaller folder inside it."
            )
    for path, target in links.items():
        is_new = target.is_relative_to(root) and target.relative_to(root).as_posix() not in files
        if is_new and (stamp := _stamp(target)) and target.is_file():
            files[path] = stamp
    return files


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def _stamp(file: os.DirEntry[str] | Path) -> str | None:
    """None for a file that is gone or too large."""
    try:
        status = file.stat()
    except OSError:
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}" if status.st_size <= MAX_PAGE_BYTES else None

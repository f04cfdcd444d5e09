"""A docs folder as a corpus, and which of its files are documents: only those are indexed, or read for a caller."""

import os
import re
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import unquote_to_bytes

from webseek.core.errors import ReadError, UsageError
from webseek.core.limits import MAX_DOCS_FILES, MAX_PAGE_BYTES, MIB
from webseek.core.text import quoted
from webseek.retrieval.index.corpus import RawDocument, Refresh, address_of, folder_url
from webseek.retrieval.index.storage import digest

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
_QUICK_BYTES, _QUICK_FILES = MIB, 200


class Folder:
    """The documents that are under `root` now. Raises UsageError if there are too many."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.key = key_of(self.root)
        self._files = dict(sorted(list_files(self.root).items()))
        self.revision = digest(ascii(self._files))

    def is_quick(self, known: Mapping[str, str]) -> bool:
        stamps = self._stamps()
        changed = {address: stamp for address, stamp in stamps.items() if known.get(address) != stamp}
        return (
            len(changed) + len(known.keys() - stamps.keys()) <= _QUICK_FILES
            and sum(int(stamp.partition(" ")[0]) for stamp in changed.values()) <= _QUICK_BYTES
            and not any(address.lower().endswith(".pdf") for address in changed)  # slow whatever their size
        )

    def stamps(self, _refresh: Refresh) -> Iterable[tuple[str, str]]:
        return self._stamps().items()

    def load(self, address: str) -> RawDocument:
        file = self.root / os.fsdecode(unquote_to_bytes(address))
        if not is_indexed(self.root, file) or file.stat().st_size > MAX_PAGE_BYTES:  # it may have become a link
            raise ReadError(f"{quoted(address)} is too large, or is gone.")
        with file.open("rb") as stream:
            return RawDocument(stream.read(MAX_PAGE_BYTES), file.as_uri())

    def base(self, _folder: Path) -> str:
        return folder_url(self.root)

    def _stamps(self) -> dict[str, str]:
        return {address_of(path): stamp for path, stamp in self._files.items()}


def key_of(root: Path) -> str:
    return f"docs-{digest(str(root))}"


def is_indexed(root: Path, file: Path) -> bool:
    """Whether the index of `root` takes `file`, or the file that it is a link to. `root` has been resolved."""
    real = Path(os.path.realpath(file))
    if real == root or not real.is_relative_to(root):
        return False
    *folders, name = real.relative_to(root).parts
    return all(map(is_open_folder, folders)) and _is_document(real.parent, name) and _stamp(real) is not None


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
                if is_open_folder(entry.name) and Path(entry).resolve() == Path(entry):
                    pending.append(f"{prefix}{entry.name}/")
            elif _is_document(folder, entry.name) and (stamp := _stamp(entry)):
                files[prefix + entry.name] = stamp
        seen += len(entries)
        if len(files) > most or seen > _MAX_ENTRIES:
            raise UsageError(
                f"The docs folder {quoted(root)} has over {most:,} files. Name a smaller folder inside it."
            )
    return files


def is_open_folder(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in _SKIPPED_FOLDERS


def is_generated(name: str) -> bool:
    """Whether a file is a generator's index or error page, which would match every question."""
    return bool(_GENERATED.fullmatch(name))


def _is_document(folder: Path, name: str) -> bool:
    if name.startswith(".") or not _DOCUMENT.fullmatch(name) or is_generated(name):
        return False
    return name not in _GENERATED_BESIDE_SEARCH or not os.path.lexists(folder / "searchindex.js")


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def _stamp(file: os.DirEntry[str] | Path) -> str | None:
    """The size and the dates. None for a file that is gone, and for a link or a device."""
    try:
        status = file.stat(follow_symlinks=False)
    except OSError:
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"

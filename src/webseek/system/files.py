"""Reads and rewrites files that users also edit by hand."""

import os
import re
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from webseek.core.errors import ConfigError
from webseek.core.limits import MAX_SETTINGS_BYTES, MIB
from webseek.system import lock

DRAFT_SUFFIX = ".webseek-draft"
_BOM = "\ufeff".encode()
_SHARING_SECONDS = 1  # for another program on Windows, such as a virus scanner, to let go of a file


def read_text(path: Path, max_bytes: int = MAX_SETTINGS_BYTES) -> str | None:
    """The file's text without a BOM and with its own line endings, or None if there is no such file."""
    try:
        with path.open("rb") as file:
            raw = file.read(max_bytes + 1)
        if len(raw) > max_bytes:
            raise ConfigError(f"{path} is over {max_bytes // MIB} MiB, too large for a settings file. Shorten it.")
        if raw.endswith(b"\r\0\n\0"):
            raise ConfigError(f"{path} has lines in UTF-16, as PowerShell's > and >> write. Save it again as UTF-8.")
        return raw.decode("utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from None


def paste_hint(text: str) -> str:
    """A hint naming the first curly quote or invisible space outside strings and comments, or "" if there is none."""
    odd = "\xa0\u2000-\u200b\u202f\u3000\ufeff\u2018\u2019\u201c\u201d"
    if not (found := re.search(rf"""(?m)^(?:"[^"\n]*+"|'[^'\n]*+'|[^"'#/\n{odd}])*+([{odd}])""", text)):
        return ""
    what = "a curly quote" if found[1] in "\u2018\u2019\u201c\u201d" else "an invisible character in place of a space"
    line = text.count("\n", 0, found.end()) + 1
    return f"Line {line} has {what}, as pasted text can. Type that line again."


def require_writable(path: Path) -> None:
    """Refuse a read-only file, although root or a rename could get past that."""
    with suppress(OSError):
        if not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
            raise ConfigError(f"{path} is read-only, so it is left as it is. Make it writable, then try again.")


def write_text(path: Path, text: str, mode: int | None = None) -> None:
    """Replace the file's text, keeping its BOM, links, owner, attributes and, unless `mode` is given, permissions."""
    target, content = Path(os.path.realpath(path)), text.encode()
    require_writable(path)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if lock.is_held():
            remove_drafts(target)
        if not target.exists():
            _replace(target, content, mode, None)
            return
        if target.read_bytes().startswith(_BOM):
            content = _BOM + content
        # A new file would lose hard links and, where Python cannot copy them, access lists and attributes.
        if sys.platform == "linux" and (old := target.stat()).st_nlink == 1:
            with suppress(OSError):  # a folder or an owner that is not ours, or a file that is a mount point
                _replace(target, content, mode, old)
                return
        _overwrite(target, content, mode)
    except OSError as error:
        in_use = sys.platform == "win32" and isinstance(error, PermissionError)
        fix = "Close the program that has it open" if in_use else "Check its folder and the disk"
        raise ConfigError(f"{path} cannot be written: {error.strerror}. {fix}.") from None


def drafts_of(path: Path) -> list[Path]:
    """The file's drafts, which are the temporary files of saves in progress and of interrupted ones."""
    target = Path(os.path.realpath(path))
    draft = re.compile(rf"\.{re.escape(target.name)}\.[0-9a-f]{{8}}{re.escape(DRAFT_SUFFIX)}")
    try:
        return [each for each in target.parent.iterdir() if draft.fullmatch(each.name)]
    except OSError:
        return []


def remove_drafts(path: Path) -> None:
    """Delete the file's drafts. Call it inside `lock.editing()`, where no other save of the file is in progress."""
    for draft in drafts_of(path):
        with suppress(OSError):
            draft.unlink()


def _replace(target: Path, content: bytes, mode: int | None, old: os.stat_result | None) -> None:
    """Write a temporary file, and rename it into place atomically."""
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}{DRAFT_SUFFIX}")
    if old and mode is None:
        mode = stat.S_IMODE(old.st_mode)
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        with os.fdopen(os.open(draft, flags, 0o666 if mode is None else 0o600), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if old and sys.platform == "linux":
            os.chown(draft, old.st_uid, old.st_gid)
            for name in os.listxattr(target):  # access lists are among them
                os.setxattr(draft, name, os.getxattr(target, name))
        if mode is not None:
            draft.chmod(mode)
        draft.replace(target)
    finally:
        if os.path.lexists(draft):
            draft.unlink()


def _overwrite(target: Path, content: bytes, mode: int | None) -> None:
    """Write in place. Blank lines pad the shorter text, so that a reader never finds it empty or cut."""
    with _open_for_update(target) as file:
        if mode is not None and mode != stat.S_IMODE(target.stat().st_mode):
            target.chmod(mode)
        size = file.seek(0, os.SEEK_END)
        padding = b"\n" * (len(content) - size)
        if file.write(padding) < len(padding):
            file.truncate(size)
            raise OSError(0, "the disk is full")
        file.seek(0)
        file.write(content.ljust(size, b"\n"))
        file.truncate(len(content))
        os.fsync(file.fileno())


def _open_for_update(target: Path) -> BinaryIO:
    deadline = time.monotonic() + _SHARING_SECONDS
    while sys.platform == "win32" and time.monotonic() < deadline:
        with suppress(PermissionError):
            return target.open("r+b", buffering=0)
        time.sleep(0.05)
    return target.open("r+b", buffering=0)

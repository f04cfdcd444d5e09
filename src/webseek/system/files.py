"""Reading and rewriting files that people also edit by hand."""

import os
from pathlib import Path

from webseek.core.errors import ConfigError
from webseek.core.limits import MAX_SETTINGS_BYTES, MIB

BOM = "\ufeff"


def read_text(path: Path, most: int = MAX_SETTINGS_BYTES) -> str | None:
    """The file's text without a BOM and with its own line endings, or None if there is no such file."""
    try:
        with path.open("rb") as file:
            raw = file.read(most + 1)
        if len(raw) > most:
            raise ConfigError(f"{path} is over {most // MIB} MiB, too large for a settings file. Shorten it.")
        return raw.decode("utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from None


def write_text(path: Path, text: str, mode: int | None = None) -> None:
    """Replace the file atomically. Its symlink, BOM and owner stay, and its permissions unless `mode` is given."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        old = target.stat() if target.exists() else None
        if old and target.read_bytes().startswith(BOM.encode()):
            text = BOM + text
        if old and mode is None:
            mode = old.st_mode & 0o7777
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with os.fdopen(os.open(draft, flags, 0o666 if mode is None else 0o600), "wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        if old and hasattr(os, "chown") and draft.stat().st_uid != old.st_uid:
            os.chown(draft, old.st_uid, old.st_gid)
        if mode is not None:
            draft.chmod(mode)
        draft.replace(target)
    except OSError as error:
        raise ConfigError(f"{path} cannot be written: {error.strerror}. Check its folder and the disk.") from None
    finally:
        if os.path.lexists(draft):
            draft.unlink()

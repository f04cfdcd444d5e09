"""Reading settings files while an editor may be saving them. A part of the settings could send queries to anyone.

The rule: a file that has lost all its settings is refused, and one that has lost some counts as half-saved until it
stops changing. A new process learns what the files held from the `.seen` files, and waits. A running one compares
snapshots, and keeps its settings meanwhile.
"""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from webseek.core.errors import ConfigError
from webseek.core.limits import MAX_SETTINGS_BYTES
from webseek.system import files, paths

SEEN_NAME = "config.seen"
CCS_SEEN_NAME = "ccs.seen"
KEYS_SEEN_NAME = "keys.seen"
SAVE_SECONDS = 2.0  # the longest that an editor is expected to take
_MOST_SAVES = 5  # in a row, that a new process waits for. A running one always allows for as many
_WHO_IS_ASKED = ("enabled", "chain", "prefer", "fallback", "keyless", "proxy", "providers.")


class Snapshot(Struct, frozen=True):
    """A settings file at one moment. One that is missing has no content."""

    content: bytes = b""
    inode: int = 0
    modified: float = 0


def snapshots(watched: list[Path]) -> dict[Path, Snapshot]:
    found = dict.fromkeys(watched, Snapshot())
    for path in watched:
        with suppress(OSError), path.open("rb") as file:
            content, status = file.read(MAX_SETTINGS_BYTES), os.fstat(file.fileno())
            found[path] = Snapshot(content, status.st_ino, status.st_mtime)
    return found


def unfinished_save(before: dict[Path, Snapshot], after: dict[Path, Snapshot]) -> str:
    """Why a running process must not load the files as they are now, or ""."""
    for path, new in after.items():
        old = before.get(path, Snapshot())
        if old.content.strip() and not new.content.strip():
            return f"{path} is empty or missing; if that is meant, restart webseek."
        truncated = new.inode == old.inode and old.content.startswith(new.content) and old.content != new.content
        if truncated and abs(time.time() - new.modified) < _MOST_SAVES * SAVE_SECONDS:
            return f"{path} was cut short just now, as if it were being saved."
    return ""


def read_settled() -> tuple[str, dict[str, Any]]:
    """The file's text and values. While it looks half-saved, this waits for the rest."""
    path, began = paths.config_file(), time.monotonic()
    seen = (files.read_text(paths.home() / SEEN_NAME) or "").splitlines()
    last, since = _modified(path), began
    while True:
        text = files.read_text(path)
        if (modified := _modified(path)) != last:
            last, since = modified, time.monotonic()
        values = parse_toml(text, path) if text else {}
        emptied = bool(seen) and text is not None and not values
        lost = set(seen).difference(_names(values))
        suspect = emptied or text == "" or any(name.startswith(_WHO_IS_ASKED) for name in lost)
        # A missing file has no age to tell by, nor has one from a clock that is ahead.
        age = max(time.monotonic() - since, time.time() - modified if modified is not None else 0)
        if not suspect or (age >= SAVE_SECONDS and files.read_text(path) == text):
            break
        if time.monotonic() - began > _MOST_SAVES * SAVE_SECONDS:
            raise ConfigError(f"{path} keeps changing, so no provider is asked. Stop the program that is saving it.")
        time.sleep(0.02)
    if text is None and os.path.islink(path):  # noqa: PTH114 - Path.is_symlink raises on a folder that is not ours
        raise ConfigError(f"{path} links to a file that is missing. Restore that, or delete the link for the defaults.")
    if emptied:
        raise _emptied_error(path)
    return text or "", values


def _emptied_error(path: Path) -> ConfigError:
    return ConfigError(
        f"{path} has lost all its settings, as in a save that did not finish, so no provider is asked. "
        "Restore it, or delete it to use the defaults."
    )


def watch(path: Path, marker_name: str, has_settings: bool) -> None:
    """Refuse CCS's file or `.env` if it has been emptied. The marker records only that it held settings."""
    marker = paths.home() / marker_name
    with suppress(OSError):
        if has_settings and not marker.exists():
            paths.make_home()
            marker.touch()
        elif marker.exists() and not has_settings:
            if (text := files.read_text(path)) is not None and not text.strip():
                raise _emptied_error(path)
            marker.unlink()


def remember(values: Mapping[str, Any]) -> None:
    """Record the names of the settings in a valid `config.toml`."""
    record, lines = paths.home() / SEEN_NAME, "".join(f"{line}\n" for line in _names(values))
    with suppress(ConfigError, OSError):  # a read-only home
        if lines != (files.read_text(record) or ""):
            files.write_text(record, lines, 0o600) if lines else record.unlink()


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = "Text needs \"quotes\", a Windows path 'single quotes', and true and false are lower case."
        raise ConfigError(f"{path} is not valid TOML: {error}. {files.paste_hint(text) or hint}") from None
    except (RecursionError, ValueError):
        raise ConfigError(f"{path} holds a value too deep or too long to be a setting. Remove it.") from None


def flatten(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as one table of dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat


def _names(values: Mapping[str, Any]) -> list[str]:
    return [key.lower() for key in flatten(values)]


def _modified(path: Path) -> float | None:
    try:
        return path.stat().st_mtime
    except OSError:
        return None

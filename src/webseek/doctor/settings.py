"""Reports each non-default setting with its source, and warnings about the settings."""

import os
from collections.abc import Iterator

import msgspec

from webseek.config.file import flatten
from webseek.config.load import Config
from webseek.doctor.report import Check, origin
from webseek.system import paths

_ADDRESSES = ("url", "proxy", "store")
_MAY_HOLD_KEYS = ("args", "arguments", "command")


def check_settings(config: Config) -> Iterator[Check]:
    values = flatten(msgspec.to_builtins(config.settings))
    if not config.sources:
        yield Check("settings", "defaults", "note", f"all settings; {paths.config_file()} changes them")
    for key, source in config.sources.items():
        if key != "version":
            yield Check("settings", key, "note", f"{_shown(key, values.get(key))}, from {source}")
    for note in config.notes:
        yield Check("settings", "note", "warn", note)
    if os.name == "posix" and paths.env_file().is_file() and paths.env_file().stat().st_mode & 0o077:
        yield Check("settings", "keys", "warn", f"Other users can read them. Run `chmod 600 {paths.env_file()}`.")


def _shown(key: str, value: object) -> str:
    if any(part in _MAY_HOLD_KEYS for part in key.split(".")[2:]):
        return "(not shown)"
    if key.rpartition(".")[2] in _ADDRESSES and value:
        return origin(str(value))
    return ", ".join(map(str, value)) if isinstance(value, list) and value else msgspec.json.encode(value).decode()

"""Changing `config.toml` and nothing else in it: comments, order and spelling stay."""

from collections.abc import Callable, Mapping, MutableMapping
from typing import Any

import tomlkit
from tomlkit.exceptions import ConvertError
from tomlkit.items import InlineTable

from webseek.config.check import checked, spelling
from webseek.config.file import parse_toml
from webseek.config.settings import FORMAT_VERSION
from webseek.core.errors import ConfigError
from webseek.system import files, paths

Check = Callable[[dict[str, Any]], None]  # raises ConfigError for settings that must not be saved


def split_key(dotted: str) -> list[str]:
    """The parts of `providers.my.server.url`: only the name in the middle can hold dots."""
    parts = [part.strip() for part in dotted.lower().split(".")]
    if len(parts) > 3:
        parts[1:-1] = [".".join(parts[1:-1])]
    named = parts[0] in ("providers", "users")
    return [part if named and at == 1 else spelling(part) for at, part in enumerate(parts)]


def edited(text: str, changes: Mapping[str, object], check: Check | None = None) -> str:
    """`text` with each dotted key set to its checked value, or removed where that is None."""
    path = paths.config_file()
    parse_toml(text, path)  # for its message
    crlf = "\r\n" in text
    result = text.replace("\r\n", "\n") or f"version = {FORMAT_VERSION}"
    result = result.removesuffix("\n") + "\n"  # or a new key would join a last comment
    for dotted, value in changes.items():
        parts = split_key(dotted)
        result = _with(result, parts, None if value is None else _checked_value(parts, value))
    if check and any(key in ("chain", "prefer") and value for key, value in changes.items()):
        check(checked(parse_toml(result, path), str(path)))
    return result.replace("\n", "\r\n") if crlf else result


def save(changes: Mapping[str, object], check: Check | None = None) -> None:
    path = paths.config_file()
    text = edited(files.read_text(path) or "", changes, check)
    paths.make_home()
    files.write_text(path, text)


def _checked_value(parts: list[str], value: object) -> object:
    tidy: Any = checked(_nested(parts, value), "Not saved")
    try:
        tomlkit.dumps(tidy).encode()
    except (ConvertError, UnicodeError):
        raise ConfigError(f"Not saved: {parts[-1]} holds a null, or text that is not Unicode. Retype it.") from None
    for part in parts:
        tidy = tidy[part]
    return int(tidy) if isinstance(tidy, float) and tidy.is_integer() else tidy


def _with(text: str, parts: list[str], value: object) -> str:
    document = tomlkit.parse(text)
    table: MutableMapping[str, Any] = document
    parts, inline = list(parts), False
    for depth, part in enumerate(parts):
        parts[depth] = part = next((typed for typed in table if spelling(typed) == spelling(part)), part)
        if depth == len(parts) - 1 or not isinstance(table.get(part), MutableMapping):
            break
        table = table[part]
        inline = inline or isinstance(table, InlineTable)
    if value is None:
        if depth == len(parts) - 1 and part in table:
            del table[part]
    elif inline or part in table or not (isinstance(value, Mapping) or parts[depth + 1 :]):
        table[part] = _nested(parts[depth + 1 :], value)
    else:  # tomlkit would put a new table's header among dotted keys, where it captures the keys below
        return f"{text.rstrip()}\n\n{tomlkit.dumps(_nested(parts, value))}"
    return tomlkit.dumps(document)


def _nested(parts: list[str], value: Any) -> Any:
    for part in reversed(parts):
        value = {part: value}
    return value

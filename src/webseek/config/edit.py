"""Changing `config.toml` and nothing else in it: comments, order and spelling stay."""

from collections.abc import Mapping, MutableMapping
from typing import Any

import tomlkit

from webseek import files
from webseek.config import paths
from webseek.config.check import checked, spelling
from webseek.config.load import parse_toml
from webseek.config.settings import FORMAT_VERSION, ProviderSettings
from webseek.errors import ConfigError
from webseek.providers import registry


def split_key(dotted: str) -> list[str]:
    """The parts of `providers.my.server.url`: only the name in the middle can hold dots."""
    parts = [part.strip() for part in dotted.lower().split(".")]
    if len(parts) > 3:
        parts[1:-1] = [".".join(parts[1:-1])]
    named = parts[0] in ("providers", "users")
    return [part if named and at == 1 else spelling(part) for at, part in enumerate(parts)]


def edited(text: str, changes: Mapping[str, object]) -> str:
    """`text` with each dotted key set to its checked value, or removed where that is None."""
    path = paths.config_file()
    parse_toml(text, path)  # for its message
    crlf = "\r\n" in text
    document = tomlkit.parse(text.replace("\r\n", "\n") or f"version = {FORMAT_VERSION}\n")
    for dotted, value in changes.items():
        *tables, key = split_key(dotted)
        if value is not None:
            value = _checked_value([*tables, key], value)
        _assign(document, tables, key, value)
    result = tomlkit.dumps(document)
    if any(key in ("chain", "prefer") and value for key, value in changes.items()):
        _check_provider_names(checked(parse_toml(result, path), str(path)))
    return result.replace("\n", "\r\n") if crlf else result


def save(changes: Mapping[str, object]) -> None:
    path = paths.config_file()
    text = edited(files.read_text(path) or "", changes)
    paths.make_home()
    files.write_text(path, text)


def _checked_value(parts: list[str], value: Any) -> object:
    for part in reversed(parts):
        value = {part: value}
    value = checked(value, "Not saved")
    for part in parts:
        value = value[part]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _assign(table: MutableMapping[str, Any], tables: list[str], key: str, value: object) -> None:
    wanted = tables[0] if tables else key
    spelt = next((typed for typed in table if spelling(typed) == spelling(wanted)), wanted)
    if not tables:
        if value is not None:
            table[spelt] = value
        elif spelt in table:
            del table[spelt]
    elif isinstance(table.get(spelt), MutableMapping):
        _assign(table[spelt], tables[1:], key, value)
    elif value is not None:
        for part in reversed([*tables[1:], key]):
            value = {part: value}
        table[spelt] = value


def _check_provider_names(values: dict[str, Any]) -> None:
    tables = values.get("providers", {})
    for name in (*values.get("chain", ()), *values.get("prefer", ())):
        try:
            if name != registry.DOCS:
                registry.row(ProviderSettings(**tables.get(name, {})).type or name, known=tables)
        except LookupError as error:
            raise ConfigError(f"Not saved: {error}") from None

"""Edits `config.toml` in place, preserving its comments, order and spelling."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import msgspec

from webseek.config import file
from webseek.config.check import checked, is_list, spelling, type_at
from webseek.config.load import Config
from webseek.config.settings import FORMAT_VERSION, Settings
from webseek.core.data import dig
from webseek.core.errors import ConfigError
from webseek.core.limits import MAX_SETTING_NUMBER
from webseek.core.text import quoted
from webseek.formats.document import Document
from webseek.system import files, lock, paths

Check = Callable[[dict[str, Any]], None]  # raises ConfigError for settings that must not be saved
_NOT_SAVED = "Not saved"
_IMPLIED = {"read.readers": ["browser"]}  # the effective value of a list that is unset


def split_key(dotted: str) -> list[str]:
    """A dotted key split into parts. Only a table's name may contain dots, as in `providers.my.server.url`."""
    parts = [part.strip() for part in dotted.lower().split(".")]
    if len(parts) > 3:
        parts[1:-1] = [".".join(parts[1:-1])]
    named = parts[0] in ("providers", "users")
    return [part if named and at == 1 else spelling(part) for at, part in enumerate(parts)]


def save(changes: Mapping[str, object], check: Check | None = None) -> None:
    """Save `changes` atomically. To base them on the file's contents, read it inside `lock.editing()`."""
    path = paths.config_file()
    with lock.editing():
        before, _ = file.read_settled()
        if (after := edited(before, changes, check)) != before:
            if ["ca_file"] in map(split_key, changes):
                _check_ca_file(file.parse_toml(after, path).get("ca_file", ""))
            write(after)


def write(text: str) -> None:
    """Replace the file's text. The caller holds `lock.editing()`."""
    path = paths.config_file()
    values = file.parse_toml(text, path)
    files.write_text(path, text)
    file.remember(values)


def _check_ca_file(typed: str) -> None:
    """Refuse a `ca_file` that does not exist, which would make every HTTPS request fail."""
    if typed and not os.path.isfile(paths.expand(typed, paths.home())):  # noqa: PTH113 - it never raises
        raise ConfigError(f"{_NOT_SAVED}: ca_file {quoted(typed)} is not a file. Name a file of PEM certificates.")


def add(dotted: str, items: object, check: Check | None = None) -> None:
    """Append to a list setting the items that it does not have yet."""
    with lock.editing():
        current, new = _list_and_items(dotted, items, strict=True)
        repeats = split_key(dotted)[-1] == "args"
        save({dotted: current + new if repeats else list(dict.fromkeys(current + new))}, check)


def remove(dotted: str, items: object, check: Check | None = None) -> None:
    with lock.editing():
        current, unwanted = _list_and_items(dotted, items, strict=False)
        for item in unwanted:
            if item not in current:
                raise ConfigError(
                    f"{_NOT_SAVED}: {quoted(item)} is not in {dotted}. See `webseek config get {dotted}`."
                )
        kept = [item for item in current if item not in unwanted]
        if not kept and split_key(dotted) == ["chain"]:
            raise ConfigError(
                f"{_NOT_SAVED}: an empty chain is the automatic one, which asks other providers. "
                "If you want that, run `webseek config unset chain`."
            )
        save({dotted: kept}, check)


def edited(text: str, changes: Mapping[str, object], check: Check | None = None) -> str:
    """`text` with each dotted key set to its checked value, or removed where that is None."""
    path = paths.config_file()
    file.parse_toml(text, path)  # raises a clear error if the file is broken
    document = Document(path, text or f"version = {FORMAT_VERSION}\n")
    for dotted, value in changes.items():
        parts = split_key(dotted)
        if value is None:
            _unset(document, parts)
        else:
            _set(document, parts, _checked_value(parts, value))
    if not document.data:  # an empty file would look like an interrupted save
        document.put(("version",), FORMAT_VERSION)
    if check and (error := first_error(document.text, check)):
        # Allow an error that these changes did not cause, so that several errors can be fixed one at a time.
        known = first_error(text, check)
        if not known or error not in (known, first_error(edited(document.text, dict.fromkeys(changes)), check)):
            raise ConfigError(error)
    return document.text


def first_error(text: str, check: Check) -> str | None:
    """The first error that `text` would cause as `config.toml`, or None."""
    try:
        check(Config(text=text).saved)
    except ConfigError as error:
        return str(error)
    return None


def _list_and_items(dotted: str, items: object, strict: bool) -> tuple[list[str], list[str]]:
    """A list setting's saved value, ignoring environment variables, and `items` normalized for that list."""
    parts = split_key(dotted)
    if not is_list(type_at(parts)):
        raise ConfigError(f"{_NOT_SAVED}: {dotted} is not a list. Use `webseek config set` or `unset`.")
    saved = msgspec.to_builtins(msgspec.convert(Config().saved, Settings))
    current = dig(saved, *parts)
    return _IMPLIED.get(".".join(parts), []) if current is None else current, _checked_value(parts, items, strict)


def _checked_value(parts: list[str], value: object, strict: bool = True) -> Any:
    values = checked(_nested(parts, value), _NOT_SAVED, strict)
    for key, each in file.flatten(values).items():
        if isinstance(each, int) and each > MAX_SETTING_NUMBER and ".arguments." not in key:
            raise ConfigError(f"{_NOT_SAVED}: {key} must be no more than {MAX_SETTING_NUMBER}.")
    normalized = dig(values, *parts)
    return int(normalized) if isinstance(normalized, float) and normalized.is_integer() else normalized


def _set(document: Document, parts: list[str], value: Any) -> None:
    keys = _as_written(document, parts)
    now = document.get(*keys)
    if isinstance(now, dict) and isinstance(value, dict):
        for key in now.keys() - {_as_written(document, [*parts, key])[-1] for key in value}:
            document.restore((*keys, key), None)
        for key, item in value.items():
            _set(document, [*keys, key], item)
        return
    if isinstance(now, list) and isinstance(value, list):
        spellings = {}
        for item in now:
            with suppress(ConfigError, TypeError):
                spellings[_checked_value(split_key(".".join(parts)), [item], strict=False)[0]] = item
        value = [spellings.get(item, item) for item in value]
    depth = next((n for n in range(1, len(keys)) if not isinstance(document.get(*keys[:n]), dict)), len(keys))
    try:
        document.put(keys[:depth], _nested(list(keys[depth:]), value))
        document.text.encode()
    except (TypeError, UnicodeError):
        raise ConfigError(f"{_NOT_SAVED}: {parts[-1]} holds a null, or text that is not Unicode. Retype it.") from None


def _unset(document: Document, parts: list[str]) -> None:
    """Remove a key, and the tables that this empties: an empty one would still put its provider in the chain."""
    keys = _as_written(document, parts)
    if document.get(*keys) is None:
        type_at(parts)  # a misspelt key is an error
        return
    document.restore(keys, None)
    while (keys := keys[:-1]) and document.get(*keys) == {}:
        document.restore(keys, None)


def _as_written(document: Document, parts: list[str]) -> tuple[str, ...]:
    """The keys in the file's own spelling."""
    keys: tuple[str, ...] = ()
    for depth, part in enumerate(parts):
        is_name = depth == 1 and spelling(parts[0]) in ("providers", "users")
        same: Callable[[str], str] = str if depth > 2 else str.lower if is_name else spelling
        keys += (next((typed for typed in document.table(*keys) if same(typed) == same(part)), part),)
    return keys


def _nested(parts: list[str], value: Any) -> Any:
    for part in reversed(parts):
        value = {part: value}
    return value

"""Changing `config.toml` and nothing else in it: comments, order and spelling stay."""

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
_IMPLIED = {"read.readers": ["browser"]}  # what a list holds while it is unset


def split_key(dotted: str) -> list[str]:
    """The parts of `providers.my.server.url`: only the name in the middle can hold dots."""
    parts = [part.strip() for part in dotted.lower().split(".")]
    if len(parts) > 3:
        parts[1:-1] = [".".join(parts[1:-1])]
    named = parts[0] in ("providers", "users")
    return [part if named and at == 1 else spelling(part) for at, part in enumerate(parts)]


def save(changes: Mapping[str, object], check: Check | None = None) -> None:
    """Make all of `changes` or none. To base them on what the file holds, read it inside `lock.editing()`."""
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
    """Without it, every HTTPS request would fail."""
    if typed and not os.path.isfile(paths.expand(typed, paths.home())):  # noqa: PTH113 - it never raises
        raise ConfigError(f"{_NOT_SAVED}: ca_file {quoted(typed)} is not a file. Name a file of PEM certificates.")


def add(dotted: str, items: object, check: Check | None = None) -> None:
    """Append to a list what it does not hold yet."""
    with lock.editing():
        held, new = _list_and_items(dotted, items, strict=True)
        repeats = split_key(dotted)[-1] == "args"
        save({dotted: held + new if repeats else list(dict.fromkeys(held + new))}, check)


def remove(dotted: str, items: object, check: Check | None = None) -> None:
    with lock.editing():
        held, unwanted = _list_and_items(dotted, items, strict=False)
        for item in unwanted:
            if item not in held:
                raise ConfigError(
                    f"{_NOT_SAVED}: {quoted(item)} is not in {dotted}. See `webseek config get {dotted}`."
                )
        kept = [item for item in held if item not in unwanted]
        if not kept and split_key(dotted) == ["chain"]:
            raise ConfigError(
                f"{_NOT_SAVED}: an empty chain is the automatic one, which asks other providers. "
                "If you want that, run `webseek config unset chain`."
            )
        save({dotted: kept}, check)


def edited(text: str, changes: Mapping[str, object], check: Check | None = None) -> str:
    """`text` with each dotted key set to its checked value, or removed where that is None."""
    path = paths.config_file()
    file.parse_toml(text, path)  # for its message
    document = Document(path, text or f"version = {FORMAT_VERSION}\n")
    for dotted, value in changes.items():
        parts = split_key(dotted)
        if value is None:
            _unset(document, parts)
        else:
            _set(document, parts, _checked_value(parts, value))
    if not document.data:  # which would look like a save that did not finish
        document.put(("version",), FORMAT_VERSION)
    if check and (fault := first_fault(document.text, check)):
        # Several faults can be corrected one at a time: one that is there without these keys is not theirs.
        known = first_fault(text, check)
        if not known or fault not in (known, first_fault(edited(document.text, dict.fromkeys(changes)), check)):
            raise ConfigError(fault)
    return document.text


def first_fault(text: str, check: Check) -> str | None:
    """Why `text` cannot serve as the file, if it cannot."""
    try:
        check(Config(text=text).saved)
    except ConfigError as error:
        return str(error)
    return None


def _list_and_items(dotted: str, items: object, strict: bool) -> tuple[list[str], list[str]]:
    """What the files give a list, whatever a variable says now, and `items` as that list would hold them."""
    parts = split_key(dotted)
    if not is_list(type_at(parts)):
        raise ConfigError(f"{_NOT_SAVED}: {dotted} is not a list. Use `webseek config set` or `unset`.")
    saved = msgspec.to_builtins(msgspec.convert(Config().saved, Settings))
    held = dig(saved, *parts)
    return _IMPLIED.get(".".join(parts), []) if held is None else held, _checked_value(parts, items, strict)


def _checked_value(parts: list[str], value: object, strict: bool = True) -> Any:
    values = checked(_nested(parts, value), _NOT_SAVED, strict)
    for key, each in file.flatten(values).items():
        if isinstance(each, int) and each > MAX_SETTING_NUMBER and ".arguments." not in key:
            raise ConfigError(f"{_NOT_SAVED}: {key} must be no more than {MAX_SETTING_NUMBER}.")
    tidy = dig(values, *parts)
    return int(tidy) if isinstance(tidy, float) and tidy.is_integer() else tidy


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

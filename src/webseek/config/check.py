"""Validates and normalizes settings, with errors that say how to fix them.

No message repeats a value that might be a key pasted in the wrong place.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from typing import Any, get_args, get_origin
from urllib.parse import urlsplit

import msgspec

from webseek.config import docs
from webseek.config.settings import FORMAT_VERSION, READERS, Settings
from webseek.core import urls
from webseek.core.domains import Rule, parse_allowance
from webseek.core.errors import ConfigError, UsageError
from webseek.core.text import quoted

VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]{0,63}|[a-z]+(_[a-z]+)+")
_DECIMAL = re.compile(r"\+?\.?[0-9][0-9.]*")
# Country codes, and the generic top-level domains that people block or allow whole.
_COMMON_TLD = re.compile(r"[a-z]{2}|xn--.+|com|org|net|edu|gov|mil|int|info|biz|xyz|top|app|dev")
SWITCH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def spelling(key: str) -> str:
    """A setting's key in its canonical form: lower case, with underscores."""
    return key.strip().lower().replace("-", "_")


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A "Did you mean" sentence for a misspelt name, or the list of valid names."""
    from difflib import get_close_matches

    names = sorted(known)
    close = get_close_matches(typed.lower(), names, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(names)}."


def checked(raw: Mapping[str, Any], source: str, strict: bool = False) -> dict[str, Any]:
    """`raw` with canonical keys and with every value converted to its setting's type. Raises ConfigError.

    `strict` is for values that were just typed: it also refuses likely mistakes that a saved file may hold.
    """
    try:
        return _table(raw, Settings, "", strict)
    except ValueError as error:
        raise ConfigError(f"{source}: {error}") from None


def bare_domain_warnings(key: str, raw: Mapping[str, Any]) -> list[str]:
    """A warning for each rule in the domain list `key` that is a bare word, such as `pinterest`.

    `raw` has passed `checked`, which reads such a word as a top-level domain so that a saved file still loads.
    """
    value: Any = next((each for name, each in raw.items() if spelling(str(name)) == key), [])
    entries = (entry.strip() for entry in (value.split(",") if isinstance(value, str) else value))
    rules = [Rule.parse(entry, strict=False) for entry in entries if entry and "." not in entry]
    return [
        f"{key} has {quoted(rule.host)}, which matches only sites that end in {rule}. Write the whole domain, "
        f"such as {rule.host}.com, or {rule} for the ending."
        for rule in rules
        if rule.is_ending and not _COMMON_TLD.fullmatch(rule.host)
    ]


def type_at(parts: list[str]) -> Any:
    """The type of the setting or table with these keys."""
    kind: Any = Settings
    for depth, part in enumerate(parts):
        known = _fields(kind)
        if get_origin(kind) is dict:
            kind = get_args(kind)[1]
        elif part in known:
            kind = known[part]
        elif kind is not Any:
            prefix = "".join(f"{each}." for each in parts[:depth])
            raise ConfigError(_unknown(prefix, part, known or Settings.__struct_fields__))
    return kind


def is_list(kind: Any) -> bool:
    return list[str] in (kind, *get_args(kind))


@cache
def _fields(shape: Any) -> dict[str, Any]:
    is_table = hasattr(shape, "__struct_fields__")
    return {field.name: field.type for field in msgspec.structs.fields(shape)} if is_table else {}


def _table(raw: object, shape: Any, prefix: str, strict: bool) -> dict[str, Any]:
    """A validated table. `shape` is a Struct of settings, or a dict of such Structs under user-chosen names."""
    if not isinstance(raw, Mapping):
        raise ValueError(f"{prefix[:-1]} must be a table. Write it as [{prefix[:-1]}].")
    named = get_origin(shape) is dict
    kinds = _fields(shape)
    table: dict[str, Any] = {}
    for typed, value in raw.items():
        key = str(typed).strip().lower() if named else spelling(str(typed))
        if key in table:
            raise ValueError(f"{prefix}{key} is set twice, in different spellings. Remove one.")
        if named and not re.fullmatch(r"[\w@.-]{1,64}", key):
            raise ValueError(f"{quoted(typed)} cannot be a name in [{prefix[:-1]}]. Use letters, digits and dashes.")
        if not named and key not in kinds:
            raise ValueError(_unknown(prefix, key, kinds))
        kind = get_args(shape)[1] if named else kinds[key]
        inner = get_args(kind)[1] if get_origin(kind) is dict else kind
        if _fields(inner):
            table[key] = _table(value, kind, f"{prefix}{key}.", strict)
        else:
            table[key] = _value(prefix, key, value, kind, strict)
    return table


def _unknown(prefix: str, key: str, known: Iterable[str]) -> str:
    if key == "token" and not prefix:
        return (
            "token is not a setting. Did you mean tokens, the size of a reply? "
            "A server's API token goes in `webseek keys set WEBSEEK_TOKEN`."
        )
    if key in ("key", "api_key", "apikey", "token"):
        return f"keys do not belong in settings. Remove {prefix}{key} and run `webseek keys set NAME`."
    if prefix and key in Settings.__struct_fields__:
        return f"{key} is not a setting of [{prefix[:-1]}]. Move it above the first table."
    return f"{quoted(prefix + key)} is not a setting. {suggestion(key, known)}"


def _value(prefix: str, key: str, value: object, kind: Any, strict: bool) -> object:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, list | tuple):
        value = [os.fspath(item) if isinstance(item, os.PathLike) else item for item in value]
    elif isinstance(value, str):
        value = value.strip()
        if is_list(kind):
            value = [item for item in value.split(",") if item.strip()]
        elif bool in (kind, *get_args(kind)):
            value = SWITCH.get(value.lower(), value)
        elif key in ("claude_hook", "downloads"):
            value = value.lower()
    try:
        if isinstance(value, str) and _DECIMAL.fullmatch(value) and _is_number(kind):
            value = _number(value, kind, strict)
        value = msgspec.convert(value, kind, strict=False)
        normalize = partial(_domain, strict=strict) if key.endswith("_domains") else _NORMALIZERS.get(key)
        if normalize and value:
            return [normalize(item.strip()) for item in value] if isinstance(value, list) else normalize(value)
    except msgspec.ValidationError:
        raise ValueError(f"{prefix}{key} must be {_expected(kind)}.") from None
    except (ValueError, UsageError) as error:
        raise ValueError(f"{prefix}{key}: {error}") from None
    return value


def _number(typed: str, kind: Any, strict: bool) -> str:
    """A number such as `.5`, `5.`, `+5` or `05` in JSON syntax, which msgspec requires."""
    grouped = re.fullmatch(r"\+?[1-9][0-9]{0,2}(\.[0-9]{3}){1,6}", typed)
    if strict and grouped and _fits(whole := int(typed.replace(".", "")), kind):
        raise ValueError(f"{typed} could mean {whole}, or the dot could be a decimal point. Write it without grouping.")
    digits = typed.lstrip("+0").removesuffix(".")
    return digits if digits[:1].isdigit() else f"0{digits}"


def _is_number(kind: Any) -> bool:
    return kind in (int, float) or any(map(_is_number, get_args(kind)[:1]))


def _fits(number: int, kind: Any) -> bool:
    try:
        msgspec.convert(number, kind)
    except msgspec.ValidationError:
        return False
    return True


def _expected(kind: Any) -> str:
    """A setting's type and bounds in plain words."""
    from msgspec import inspect

    info = inspect.type_info(kind)
    if isinstance(info, inspect.UnionType):
        info = info.types[0]
    if isinstance(info, inspect.LiteralType):
        return f"one of {', '.join(map(str, get_args(kind)))}"
    if isinstance(info, inspect.IntType | inspect.FloatType):
        number = "a whole number" if isinstance(info, inspect.IntType) else "a number"
        limits = {"above": info.gt, "no less than": info.ge, "no more than": info.le}
        bounds = " and ".join(f"{words} {limit:.15g}" for words, limit in limits.items() if limit is not None)
        return f"{number} {bounds}".strip()
    plain = {inspect.BoolType: "true or false", inspect.StrType: "text", inspect.ListType: "a list of text"}
    return plain.get(type(info), "a table")


def _version(number: int) -> int:
    if number > FORMAT_VERSION:
        raise ValueError(f"format {number} comes from a newer webseek. Upgrade webseek.")
    return number


def _variable(name: str) -> str:
    if not VARIABLE_NAME.fullmatch(name := name.removeprefix("$").strip("{}")):
        raise ValueError("give the name of a variable, such as BRAVE_API_KEY, never the key itself.")
    return name


def _country(code: str) -> str:
    if not re.fullmatch("[a-zA-Z]{2}", code):
        raise ValueError('give a two-letter code, such as "de".')
    return {"uk": "gb"}.get(code.lower(), code.lower())


def _language(code: str) -> str:
    if not re.fullmatch("[a-zA-Z]{2,3}([-_][a-zA-Z]{2,4})?", code):
        raise ValueError('give a language code, such as "de" or "pt-br".')
    return code.lower().replace("_", "-")


def _url_of(*schemes: str) -> Callable[[str], str]:
    def check(url: str) -> str:
        scheme, found, rest = url.partition("://")
        if not found or scheme.lower() not in schemes or urls.parse(f"http://{rest}") is None:
            raise ValueError(f"give a full URL that starts with {' or '.join(f'{s}://' for s in schemes)}.")
        return urlsplit(url).geturl()

    return check


def _private_host(entry: str) -> str:
    return str(parse_allowance(entry)).removeprefix(".")


def _domain(typed: str, strict: bool) -> str:
    return str(Rule.parse(typed, strict))


def _reader(name: str) -> str:
    if name.lower() not in READERS:
        raise ValueError(f"{quoted(name)} is not a reader. {suggestion(name, READERS)}")
    return name.lower()


_NORMALIZERS: dict[str, Callable[[Any], object]] = {
    "version": _version,
    "chain": str.lower,
    "prefer": str.lower,
    "type": str.lower,
    "docs": docs.normalized,
    "readers": _reader,
    "country": _country,
    "language": _language,
    "key_env": _variable,
    "pass_env": _variable,
    "allow_hosts": _private_host,
    "url": _url_of("http", "https"),
    "proxy": _url_of("http", "https", "socks5", "socks5h"),
    "store": _url_of("redis", "rediss", "valkey", "valkeys"),
}

"""Lenient JSON decoding, so that one malformed result does not discard the others.

Results are made from web pages, so a title can be a number, and a snippet can be cut in the middle of an emoji.
"""

import re
from contextlib import suppress
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, cast, get_args, get_origin

import msgspec
from msgspec import Struct, ValidationError

T = TypeVar("T")

MAX_REPAIRED_ITEMS = 1_000  # in a list with a malformed item; no deadline can interrupt the repair
# An escaped backslash and a whole surrogate pair are matched only to step over them.
_ESCAPE = r"\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(\\u[dD][89a-fA-F]\w\w)"
_fields = cache(msgspec.structs.fields)


def decode(data: str | bytes, shape: type[T]) -> T:
    """JSON as `shape`, as `convert` reads it. Broken text becomes U+FFFD. Raises `msgspec.DecodeError`."""
    import json  # unlike msgspec, it takes NaN and raw control characters

    text = data if isinstance(data, str) else data.decode("utf-8-sig", "replace")
    if "\\ud" in text or "\\uD" in text:
        text = re.sub(_ESCAPE, lambda escape: "\ufffd" if escape[1] else escape[0], text)
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        raise msgspec.DecodeError("not JSON") from None
    return convert(value, shape)


def convert(value: object, shape: type[T]) -> T:
    """Already parsed JSON, converted to `shape`.

    Within a list, a number counts as text, an invalid field takes its default, and an item that is still invalid is
    skipped. Everything outside lists must be valid, and so must one item of each list, or this raises.
    """
    return cast(T, _coerce(value, shape, in_list=False))


def _coerce(value: object, shape: Any, in_list: bool) -> object:
    with suppress(ValidationError):
        return msgspec.convert(value, shape)
    origin, arguments = get_origin(shape), get_args(shape)
    if origin is Annotated:
        return msgspec.convert(_coerce(value, arguments[0], in_list), shape)
    if origin in (Union, UnionType):
        for option in arguments:
            with suppress(ValidationError):
                return _coerce(value, option, in_list)
        if in_list and NoneType in arguments:
            return None
    elif origin is list and isinstance(value, list):
        return _members(value, arguments[0])
    elif isinstance(value, dict) and origin is None and issubclass(shape, Struct):
        return _struct(value, shape, in_list)
    elif in_list and shape is str and type(value) in (int, float):
        return str(value)
    elif in_list and shape == list[str] and isinstance(value, str):
        return [value]
    raise ValidationError("not the expected shape")


def _members(values: list[object], shape: Any) -> list[object]:
    members = []
    for value in values[:MAX_REPAIRED_ITEMS]:
        with suppress(ValidationError):
            members.append(_coerce(value, shape, in_list=True))
    if not members:
        raise ValidationError("no member has the expected shape")
    return members


def _struct(values: dict[str, object], shape: Any, in_list: bool) -> object:
    members = {}
    for field in _fields(shape):
        value = values.get(field.encode_name)
        if value is None and not field.required:
            continue
        try:
            members[field.name] = _coerce(value, field.type, in_list)
        except ValidationError:
            if field.required or not in_list:
                raise
    return shape(**members)

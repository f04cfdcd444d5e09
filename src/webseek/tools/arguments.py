"""Converting a tool call's arguments to a Query or a ReadRequest. Models' loose spellings are accepted."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, cast

import msgspec

from webseek.config.check import SWITCH
from webseek.core import limits
from webseek.core.domains import Rule, parse_rules
from webseek.core.errors import UsageError
from webseek.core.model import Caller, Query, ReadRequest, Since
from webseek.core.text import quoted

# Each argument, and its other names without case or punctuation.
_SEARCH = {
    "query": ("q", "searchquery"),
    "allowed_domains": ("domains", "includedomains", "allowdomains", "allow"),
    "blocked_domains": ("excludedomains", "excludeddomains", "blockdomains", "block"),
    "count": ("maxresults", "numresults", "limit", "n"),
    "since": ("recency", "freshness", "timerange"),
    "read": (),
    "package": ("packages", "library"),
    "tokens": ("maxtokens",),
}
_READ = {
    "url": ("urls", "uri", "link", "links", "path"),
    "about": ("question", "query", "prompt"),
    "find": ("findtext", "pattern"),
    "tokens": ("maxtokens",),
    "offset": (),
}
_PERIODS = {
    "day": ("d", "pd", "1d", "24h", "today", "daily"),
    "week": ("w", "pw", "1w", "7d", "weekly"),
    "month": ("m", "pm", "1m", "30d", "monthly"),
    "year": ("y", "py", "1y", "365d", "yearly"),
}
# White space alone separates nothing: file names and fragments can hold spaces.
_BEFORE_SCHEME = re.compile(r"""(?<![\s,;])[,;]?\s[\s,;]*+(?=[<("'`]?(?:https?://|file:/|pkg:))""", re.IGNORECASE)
_COMMA_BEFORE_SCHEME = re.compile(r",(?=https?://)", re.IGNORECASE)
_QUOTED = r"\"[^\"]*+\"|'[^']*+'"
_LIST_AS_TEXT = re.compile(rf"\[(?:\s*+(?:{_QUOTED})\s*+,?)++\s*\]")


def to_query(arguments: Mapping[str, Any], caller: Caller) -> Query:
    given = _named(arguments, _SEARCH)
    query = Query(
        _text(given.get("query"), "query"),
        allowed=to_rules(given.get("allowed_domains", ())),
        blocked=to_rules(given.get("blocked_domains", ())),
        count=_number(given, "count", 1, limits.MAX_COUNT) or Query("").count,
        since=to_period(given.get("since")),
        read=to_switch(given.get("read", False), "read"),
        packages=to_packages(given.get("package", ())),
        tokens=_number(given, "tokens", limits.MIN_TOKENS),
        caller=caller,
    )
    if query.packages and not caller.project:
        raise UsageError("A server cannot see your installed packages. Leave out `package`, or run webseek locally.")
    return query


def to_read_request(arguments: Mapping[str, Any], caller: Caller) -> ReadRequest:
    given = _named(arguments, _READ)
    return ReadRequest(
        _text(given.get("url"), "url"),
        about=_text(given.get("about", ""), "about"),
        find=_text(given.get("find", ""), "find"),
        tokens=_number(given, "tokens", limits.MIN_TOKENS),
        offset=_number(given, "offset", 0) or 0,
        caller=caller,
    )


def to_read_requests(arguments: Mapping[str, Any], caller: Caller) -> list[ReadRequest]:
    """A request for each address in `url`."""
    given = _named(arguments, _READ)
    urls = to_addresses(given.get("url"))
    request = to_read_request(given | {"url": urls[0]}, caller)
    if request.offset and len(urls) > 1:
        raise UsageError("An offset belongs to one page. Give that address alone.")
    return [msgspec.structs.replace(request, url=url) for url in urls]


def to_addresses(value: object) -> list[str]:
    """The distinct addresses in a list, in a list that was sent as JSON text, or in text that has several."""
    texts = [_text(item, "url").strip() for item in (value if isinstance(value, list | tuple) else [value])]
    items = (item for text in texts for item in _list_items(text))
    words = (word.strip() for item in items for word in _BEFORE_SCHEME.split(item))
    # In a query string, a comma before a scheme belongs to the address.
    urls = (url for word in words for url in ([word] if "?" in word else _COMMA_BEFORE_SCHEME.split(word)))
    distinct = list(dict.fromkeys(filter(None, urls)))
    if len(distinct) > limits.MAX_COUNT:
        raise UsageError(f"Give at most {limits.MAX_COUNT} pages at a time.")
    return distinct or [""]


def _list_items(text: str) -> list[str]:
    return [each[1:-1] for each in re.findall(_QUOTED, text)] if _LIST_AS_TEXT.fullmatch(text) else [text]


def to_rules(value: object) -> tuple[Rule, ...]:
    typed = _items(value, 'Domains must be a list of text, such as ["example.com"].')
    if len(typed) > limits.MAX_DOMAINS:
        raise UsageError(f"There are over {limits.MAX_DOMAINS} domains in one list. Give fewer.")
    return parse_rules(typed)


def to_packages(value: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_items(value, "package must be a name, such as httpx.")))


def to_period(value: object) -> Since | None:
    word = re.sub(r"^(past|last|this|one)[ _-]?", "", str(value).strip().lower())
    if value is None or word in ("any", "all", "none"):
        return None
    period = next((name for name, others in _PERIODS.items() if word in (name, *others)), None)
    if period is None:
        raise UsageError(f"since must be one of {', '.join(_PERIODS)}.")
    return cast(Since, period)


def _items(value: object, complaint: str) -> list[str]:
    """The items of a list, of one string with commas, or of a list that was sent as JSON text."""
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, Sequence | set | frozenset) or not all(isinstance(item, str) for item in items):
        raise UsageError(complaint)
    parts = (part.strip(" \t\n\"'") for item in items for part in _unbracketed(item.strip()).split(","))
    return [part for part in parts if part]


def _unbracketed(item: str) -> str:
    is_list = re.fullmatch(r"\[\s*([\"'].*)?\]", item, re.DOTALL)  # unlike the address [::1]
    return item[1:-1] if is_list else item


def _named(arguments: Mapping[str, Any], known: Mapping[str, tuple[str, ...]]) -> dict[str, Any]:
    """The arguments under their canonical names, without the empty ones."""
    names = {other: name for name, others in known.items() for other in (name.replace("_", ""), *others)}
    given: dict[str, Any] = {}
    for typed, value in arguments.items():
        if value is None or value in ("", []):
            continue
        if (name := names.get(re.sub(r"[\W_]", "", typed.lower()))) is None:
            raise UsageError(f"{quoted(typed)} is not an argument. Use: {', '.join(known)}.")
        if given.setdefault(name, value) != value:
            raise UsageError(f"{name} is given twice, under different names. Give it once.")
    return given


def _text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise UsageError(f"{name} is required." if value is None else f"{name} must be text.")
    return value


def _number(given: Mapping[str, Any], name: str, least: int, most: int | None = None) -> int | None:
    if (value := given.get(name)) is None:
        return None
    try:
        number = msgspec.convert(value.strip() if isinstance(value, str) else value, int, strict=False)
        if least <= number <= (most or number):
            return number
    except (msgspec.ValidationError, UnicodeError):
        pass
    raise UsageError(
        f"{name} must be a whole number" + (f" from {least} to {most}." if most else f", {least} or more.")
    )


def to_switch(value: object, name: str) -> bool:
    if (meant := SWITCH.get(str(value).strip().lower())) is None:
        raise UsageError(f"{name} must be true or false.")
    return meant

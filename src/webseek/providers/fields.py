"""Helpers for request and reply fields that many vendors share."""

import re
import time
from collections.abc import Iterator, Mapping

from webseek.core.domains import Rule
from webseek.core.model import Query

_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
_HIGHLIGHT = r"(?i)</?(?:strong|b|em|i|mark|span|br|p)(?: [^<>]{0,200})?/?>"


def domain_fields(
    query: Query, allow: str, block: str, most: int = 100, paths: bool = False, ending: str = ""
) -> dict[str, list[str]]:
    """The domain rules as one request field, since most vendors refuse two. The engine enforces what is omitted.

    `paths` says that the vendor takes `host/path`. `ending` is what it writes before an ending such as `ru`, if it
    takes endings at all.
    """

    def formatted(rule: Rule) -> str:
        if "." in rule.host:
            return str(rule) if paths else rule.host
        return ending + rule.host if ending and not rule.path and ":" not in rule.host else ""

    allowed = list(dict.fromkeys(map(formatted, query.allowed)))
    if 0 < len(allowed) <= most and all(allowed):  # part of an allow list would hide the rest
        return {allow: allowed}
    blocked = [formatted(rule) for rule in query.blocked if formatted(rule) and (paths or not rule.path)]
    return {block: blocked[:most]} if block and blocked else {}


def start_time(query: Query) -> int | None:
    """The first moment that `since` covers, in seconds since the epoch."""
    return int(time.time()) - 86_400 * _DAYS[query.since] if query.since else None


def start_date(query: Query) -> str | None:
    return day_of(start_time(query))


def day_of(moment: int | None) -> str | None:
    """Seconds since the epoch as YYYY-MM-DD."""
    if moment is None or not 0 < moment < 2**33:
        return None
    return time.strftime("%Y-%m-%d", time.gmtime(moment))


def spellings(codes: str, own: Mapping[str, str] | None = None, *, upper: bool = False) -> dict[str, str]:
    """A map for `Supports.countries` or `languages`: the codes that a vendor knows, and its `own` names for others."""
    known = {code: code for code in codes.split()} | dict(own or {})
    return {code: name.upper() if upper else name for code, name in known.items()}


def google_recency(query: Query) -> str | None:
    """`since` as Google's `tbs` parameter."""
    return query.since and f"qdr:{query.since[0]}"


def without_markup(text: str | None) -> str:
    """A title or snippet without its highlighting tags and entities. `Vec<T>` is not markup, and stays."""
    if not text or ("<" not in text and "&" not in text):
        return text or ""
    from html import unescape

    plain = re.sub(_HIGHLIGHT, "", text)
    return unescape(re.sub(r"&(?=#\d{20})", "&amp;", plain))  # a long enough number makes `unescape` raise


def web_links(markdown: str) -> Iterator[re.Match[str]]:
    """The links to web pages, with the groups `text` and `target`. Images are left out."""
    from webseek.extract.markdown import LINK

    for link in LINK.finditer(markdown):
        is_image = markdown.endswith("!", 0, link.start())
        if not is_image and link["target"].startswith(("http://", "https://")):
            yield link


COMMON_LANGUAGES = (
    "ar bg bn ca cs da de el en es et eu fa fi fr gl he hi hr hu id is it ja ko lt lv ms nl no pl pt ro ru sk sl sr sv "
    "ta te th tr uk vi"
)
GOOGLE_LANGUAGES = spellings(
    f"{COMMON_LANGUAGES} pt-br pt-pt zh-tw", {"he": "iw", "nb": "no", "zh": "zh-cn", "zh-hant": "zh-tw"}
)

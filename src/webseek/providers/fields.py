"""Pieces of requests and replies that many vendors share."""

import re
import time

from webseek.model import Query

_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
_HIGHLIGHT = r"(?i)</?(?:strong|b|em|i|mark|span|br|p)(?: [^<>]{0,200})?/?>"


def domain_fields(query: Query, allow: str, block: str, most: int = 100) -> dict[str, list[str]]:
    """The rules as one list of hosts, since most vendors refuse two. What is left out, the engine enforces."""
    if query.allowed:
        hosts = list(dict.fromkeys(rule.host for rule in query.allowed))
        return {allow: hosts} if len(hosts) <= most else {}
    hosts = [rule.host for rule in query.blocked if not rule.path][:most]
    return {block: hosts} if hosts else {}


def start_date(query: Query) -> str | None:
    """The first day that `since` covers, as YYYY-MM-DD."""
    return query.since and time.strftime("%Y-%m-%d", time.gmtime(time.time() - 86_400 * _DAYS[query.since]))


def google_recency(query: Query) -> str | None:
    """`since` as Google's `tbs` parameter."""
    return query.since and f"qdr:{query.since[0]}"


def without_markup(text: str | None) -> str:
    """A title or snippet without its highlighting tags and entities. `Vec<T>` is not markup, and stays."""
    if not text or ("<" not in text and "&" not in text):
        return text or ""
    from html import unescape

    return unescape(re.sub(_HIGHLIGHT, "", text))

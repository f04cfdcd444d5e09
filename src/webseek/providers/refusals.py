"""Classifies errors that arrive only as text, as from an MCP tool or an agent's CLI."""

import json
import re
from urllib.parse import quote, quote_plus

from webseek.core.model import FailureKind
from webseek.providers.base import Failure

_MAX_CHARS = 4_000
# One list of codes serves all of z.ai's APIs, mostly under a 429 or a 200 (its docs, "Error codes").
_ZAI_CODES: dict[str, tuple[FailureKind, str]] = {
    **dict.fromkeys(("1000", "1001", "1002", "1003", "1004"), ("auth", "")),
    **dict.fromkeys(("1112", "1121"), ("auth", "its account is locked; ask z.ai's support")),
    **dict.fromkeys(("1113", "1304", "1308", "1310"), ("quota", "")),
    **dict.fromkeys(("1302", "1303", "1305"), ("rate_limited", "")),
    "1301": ("bad_request", "its content filter refused this query"),
    "1309": ("quota", "its Coding Plan has expired; renew it"),
    "1313": ("quota", "its account is restricted under z.ai's fair use policy"),
}
# Tried in order. Vendors' own codes come first, since their rate and quota messages each mention the other.
_PATTERNS: tuple[tuple[FailureKind, str], ...] = (
    ("quota", r"\bQUOTA_LIMITED\b|insufficient_quota"),
    ("rate_limited", r"\bRATE_LIMITED\b"),
    ("auth", r"TOKEN_INVALID"),
    ("quota", r"quota|usage limit|hit your (\w+ )?limit|limit exhausted|(out of|insufficient|enough) credits"),
    ("quota", r"credit balance|pay.?as.?you.?go limit|payment required|(?<![\w.:/])(402|432|433)\b"),
    ("rate_limited", r"rate.?limit|too many requests|excessive requests|(?<![\w.:/])429\b"),
    ("auth", r"unauthori[sz]ed|unauthenticated|authentication|not logged in|/login\b|(?<![\w.:/])40[13]\b"),
    (
        "auth",
        r"(invalid|incorrect|missing|expired)\W(\w+\W){0,2}(key|token)|api.?key\W(\w+\W){0,2}(not|invalid|required)",
    ),
    ("auth", r"does not have permission|refresh token"),
)


def zai_failure(code: object, retry_after: float | None = None) -> Failure | None:
    """The failure for one of z.ai's error codes, or None."""
    known = _ZAI_CODES.get(str(code))
    return Failure(*known, retry_after) if known else None


def failure_in(message: str, query: str = "") -> Failure | None:
    """The failure that an error's text states, or None."""
    code = re.search(r"code\W{1,6}(1\d{3})\b", strip_query(query, message))
    if code and (failure := zai_failure(code[1])):
        return failure
    kind = kind_of(message, query)
    return Failure(kind) if kind else None


def kind_of(message: str, query: str = "") -> FailureKind | None:
    """The kind of failure that an error message describes, or None if it is not recognized."""
    message = strip_query(query, message)
    return next((kind for kind, pattern in _PATTERNS if re.search(pattern, message, re.IGNORECASE)), None)


def strip_query(query: str, message: str) -> str:
    """The start of `message` without the query. Errors often echo it, and its words must not be classified."""
    if query:
        forms = {re.escape(each) for each in (query, json.dumps(query)[1:-1], quote_plus(query), quote(query))}
        message = re.sub(rf"(?<![^\W_])({'|'.join(sorted(forms))})(?![^\W_])", " ", message[: 4 * _MAX_CHARS])
    return message[:_MAX_CHARS]

"""The kind of failure behind an error that arrives only as prose, as from an MCP tool or an agent's command."""

import json
import re
from urllib.parse import quote, quote_plus

from webseek.core.model import FailureKind
from webseek.providers.base import Failure

_LONGEST = 4_000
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
# In order. Vendors' own codes come first: their messages about a rate also name the quota, and the other way round.
_SIGNS: tuple[tuple[FailureKind, str], ...] = (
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
    """What one of z.ai's error codes means."""
    known = _ZAI_CODES.get(str(code))
    return Failure(*known, retry_after) if known else None


def failure_in(said: str, query: str = "") -> Failure | None:
    """The failure that an error's text states, or None."""
    code = re.search(r"code\W{1,6}(1\d{3})\b", without(query, said))
    if code and (failure := zai_failure(code[1])):
        return failure
    kind = kind_of(said, query)
    return Failure(kind) if kind else None


def kind_of(said: str, query: str = "") -> FailureKind | None:
    """None where nothing tells."""
    said = without(query, said)
    return next((kind for kind, sign in _SIGNS if re.search(sign, said, re.IGNORECASE)), None)


def without(query: str, said: str) -> str:
    """The start of `said`. Errors often repeat the query, also encoded, and its own words must not count."""
    if query:
        forms = {re.escape(each) for each in (query, json.dumps(query)[1:-1], quote_plus(query), quote(query))}
        said = re.sub(rf"(?<![^\W_])({'|'.join(sorted(forms))})(?![^\W_])", " ", said[: 4 * _LONGEST])
    return said[:_LONGEST]

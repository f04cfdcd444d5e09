"""The kind of failure behind an error that arrives only as prose, as from an MCP tool or an agent's command."""

import json
import re
from urllib.parse import quote, quote_plus

from webseek.core.model import FailureKind

_LONGEST = 4_000
# In order. Vendors' own codes come first: their messages about a rate also name the quota, and the other way round.
_SIGNS: tuple[tuple[FailureKind, str], ...] = (
    ("quota", r"\bQUOTA_LIMITED\b|insufficient_quota|code\W{1,6}(1113|1310)\b"),
    ("rate_limited", r"\bRATE_LIMITED\b|code\W{1,6}1302\b"),
    ("auth", r"TOKEN_INVALID|code\W{1,6}100[01]\b"),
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

"""`site:` and `-site:` inside a query's text, which are domain rules whoever is asked."""

import re

from webseek.core.domains import Rule
from webseek.core.errors import UsageError
from webseek.core.limits import MAX_DOMAINS, MIN_QUERY_CHARS

# A quoted phrase is matched only to be passed over.
_TERM = re.compile(r'(?<!\S)"[^"]*"|(?<![^\s(])(-?)site:"?([^\s()"]+)"?[,;]?', re.IGNORECASE)
_GAP = "\0"  # where a term was; the text has no control characters of its own
_JOINED_GAPS = re.compile(r"(?:(?:OR|AND|\|) )?\0(?: (?:OR|AND|\|)(?= ))?")
_LOCALHOST = re.compile(r"(?i)(?:https?://)?(?:localhost|\[[\da-f:]+\])(?:[:/]|$)")
_ENDINGS = ("com", "org", "net", "edu", "gov", "io", "dev")


def take_site_rules(text: str) -> tuple[str, tuple[Rule, ...], tuple[Rule, ...]]:
    """The text without its site terms, then the sites that it allows and those that it blocks."""
    allowed: dict[Rule, None] = {}
    blocked: dict[Rule, None] = {}

    def take(term: re.Match[str]) -> str:
        if not (rule := term[2] and _rule(term[2].rstrip(",;"))):
            return term[0]
        (blocked if term[1] else allowed)[rule] = None
        return _GAP

    rest = _TERM.sub(take, text)
    if not (allowed or blocked):
        return text, (), ()
    if max(len(allowed), len(blocked)) > MAX_DOMAINS:
        raise UsageError(f"The query has over {MAX_DOMAINS} site: terms. Give fewer.")
    rest = re.sub(r"\([ \0]*\0 ?\)", " ", _JOINED_GAPS.sub(_GAP, rest)).replace(_GAP, " ")
    words = " ".join(rest.split())
    if len(words) < MIN_QUERY_CHARS:
        words = " ".join([*map(str, allowed), words]).strip() or text
    return words, tuple(allowed), tuple(blocked)


def _rule(typed: str) -> Rule | None:
    """The domain rule in a `site:` term, or None if it names no site, as in Maven's goal `site:deploy`."""
    try:
        is_site = "." in typed or typed.lower() in _ENDINGS or _LOCALHOST.match(typed)
        return Rule.parse(typed, strict=False) if is_site else None
    except UsageError:
        return None

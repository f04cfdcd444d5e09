"""Our own words for what went wrong. A provider's words never reach the model."""

from collections.abc import Sequence

from webseek.core.model import Attempt
from webseek.engine.health import SLOW, Health
from webseek.engine.hits import Admitted
from webseek.providers.registry import KEYLESS
from webseek.reading.source import Source

_CAUSES = {
    "auth": "its key was refused",
    "quota": "its allowance is used up",
    "rate_limited": "it asks for fewer requests",
    "timeout": "it did not answer in time",
    "unavailable": "it is unavailable",
    "blocked": "it refuses requests from here",
    "bad_reply": "its reply was not search results",
    "bad_request": "it refused this request",
    "no_search": "the model answered without searching",
    SLOW: "it kept answering too slowly",
}


def cause(provider: Source, kind: str, detail: str = "") -> str:
    """Why a provider failed, and the fix where the user has one."""
    if detail:
        return detail
    if kind == "auth" and provider.variables:
        variable = provider.keys.name(*provider.variables) or provider.variables[0]
        return f"{_CAUSES[kind]}; run `webseek keys set {variable}`"
    vendor = provider.settings.type or provider.name
    takes_a_key = vendor in KEYLESS or provider.variables
    if provider.keyless and takes_a_key and kind in ("quota", "rate_limited", "blocked"):
        return f"{_CAUSES[kind]}; a key lifts the limit (`webseek keys set {vendor}`)"
    return _CAUSES.get(kind, kind)


def cooldown(provider: Source, health: Health) -> str:
    return f"resting for {duration(health.cooldown)}: {cause(provider, health.cause, health.detail)}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 5_400 else f"{round(seconds / 3_600)} h"


def causes(attempts: Sequence[Attempt]) -> str:
    """Each failure on one line, with providers that failed alike named together."""
    names: dict[str, list[str]] = {}
    for attempt in attempts:
        if attempt.detail and attempt.status not in ("ok", "empty", "cancelled"):
            names.setdefault(attempt.detail, []).append(attempt.provider)
    return " ".join(f"{', '.join(providers)}: {detail}." for detail, providers in names.items())


def failure(attempts: Sequence[Attempt], offline: bool) -> str:
    if offline:
        return f"The web is unreachable from this machine. {causes(attempts)} Check the network or the proxy."
    return f"No provider answered. {causes(attempts)} Try again, or have the user run `webseek doctor`."


def left_out(replies: Sequence[Admitted]) -> list[str]:
    """Why replies that had results gave none."""
    notes = []
    if ruled_out := sum(each.ruled_out for each in replies):
        notes.append(f"Domain rules removed all {ruled_out} results.")
    if too_old := sum(each.too_old for each in replies):
        notes.append(f"Results dated before the period in `since` were left out: {too_old}.")
    if secret := sum(each.secret for each in replies):
        notes.append(f"Results whose address holds one of this machine's credentials were left out: {secret}.")
    return notes

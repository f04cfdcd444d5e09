"""Messages for provider failures. They are our own, since a provider's text must never reach the model."""

from collections.abc import Sequence

from webseek.core.model import Attempt
from webseek.engine.state.health import SLOW, Health
from webseek.providers.registry import KEYLESS, TEAM
from webseek.providers.source import Source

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
    SLOW: "it was still silent when another provider answered",
}
_FIXES = {
    "auth": "Check its key or its login.",
    "quota": "Raise the allowance with its vendor, or wait until that renews.",
    "rate_limited": "If that goes on, set a lower `{table}.rate`.",
    "timeout": "Check that it is running well, or raise `{table}.timeout`.",
    "unavailable": "Check the network and the proxy, or wait until it is back.",
    "blocked": "Have it admit this machine, or take it out of the chain.",
    "bad_reply": "If that goes on, upgrade webseek or take it out of the chain.",
    "bad_request": "If other queries fail too, check the settings in `[{table}]`.",
    "no_search": "Set `{table}.model` to one that can search.",
    "empty": "Check it, or take it out of the chain.",
    SLOW: "Check that it is running well, or move it down the chain.",
}
_FIXES_AT_OWN_ADDRESS = {
    "unavailable": "Check that it is running, and that `{table}.url` is right.",
    "bad_reply": "Check that `{table}.url` is the address of its API.",
}
_FIX_FOR_TEAM = "Have its admin run `webseek doctor` there. If it cannot be reached, also check `{table}.url`."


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


def fix(provider: Source, kind: str, past_deadline: bool = False) -> str:
    """What the owner of the settings can do about a failed search. It is not for the model, which cannot."""
    if kind == "timeout" and past_deadline:
        return "Check that it is running well, or raise the whole search's `timeout`, in the settings or the call."
    if kind == "unavailable" and (provider.settings.type or provider.name) == TEAM:
        return _FIX_FOR_TEAM.format(table=f"providers.{provider.name}")
    fixes = _FIXES | _FIXES_AT_OWN_ADDRESS if provider.settings.url else _FIXES
    return fixes.get(kind, "").format(table=f"providers.{provider.name}")


def cooldown(provider: Source, health: Health) -> str:
    """The reason for skipping a provider that is in a cooldown."""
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
    """The error of a search in which no provider answered."""
    if offline:
        return f"The web is unreachable from this machine. {causes(attempts)} Check the network or the proxy."
    return f"No provider answered. {causes(attempts)} Try again, or have the user run `webseek doctor`."

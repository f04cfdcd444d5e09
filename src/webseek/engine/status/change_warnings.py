"""The questions to ask before a change of settings, and the warnings to give after it."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from webseek.config.check import SWITCH
from webseek.config.compat import ccs
from webseek.config.load import Config
from webseek.core.domains import parse_rules
from webseek.core.urls import Address
from webseek.engine.search.chain import Chain
from webseek.engine.status.reports import ProviderReport, outage
from webseek.engine.status.validation import warning

Reports = Callable[[Config], list[ProviderReport]]  # the providers' health and usage under the given settings


class Restriction(NamedTuple):
    """A switch that is on in webseek's settings, but partly off through CCS's setting of the same name."""

    source: str
    effect: str
    override: dict[str, Any]  # the settings that lift it


def restrictions(config: Config) -> dict[str, Restriction]:
    settings, source, found = config.settings, str(ccs.config_file()), {}
    if config.sources.get("claude_hook") == source:
        found["enabled"] = Restriction(source, "turns off Claude Code's hook", {"claude_hook": "auto"})
    if config.sources.get("chain") == source:
        override = {"chain": [], "prefer": list(dict.fromkeys([*settings.chain, *settings.prefer]))}
        found["fallback"] = Restriction(source, "allows only its own providers", override)
    elif config.sources.get("keyless") == source:
        found["fallback"] = Restriction(source, "keeps keyless services out", {"keyless": True})
    return found


def with_overrides(changes: Mapping[str, Any], config: Config) -> dict[str, Any]:
    """`changes`, and what else it takes for a switch that they turn on to be wholly on."""
    lifted = [each for key, each in restrictions(config).items() if SWITCH.get(str(changes.get(key)).strip().lower())]
    return {key: value for each in lifted for key, value in each.override.items()} | dict(changes)


def stoppage(config: Config, reports: Reports) -> str | None:
    """Why web search would fail under these settings: for want of setup, or through limits and cooldowns."""
    return warning(config) or outage(reports(config))


def questions(before: Config, after: Config, has_tokens: bool, reports: Reports) -> list[str]:
    """What to ask before a change that shows queries to someone new, or that stops all search."""
    known = {provider.name for provider in Chain(before).asked}
    asks = []
    if new := [provider.recipient for provider in Chain(after).asked if provider.name not in known]:
        asks.append(f"Queries could then also be sent to: {', '.join(new)}.")
    if has_tokens and after.settings.history and not before.settings.history:
        asks.append("The admin would then see what each member of the team searches for.")
    if (cause := stoppage(after, reports)) and not stoppage(before, reports):
        asks.append(f"Web search would stop. {cause}")
    return asks


def effects(config: Config, keys: Collection[str]) -> list[str]:
    """What the next search does with the saved `keys`, where their values alone do not tell."""
    settings, found = config.settings, []
    if {"chain", "prefer", "fallback", "keyless"} & {*keys}:
        names = ", then ".join(provider.name for provider in Chain(config).asked)
        if not warning(config):
            found.append(f"Queries go to {names or 'local docs'}, and to nobody else.")
    if "claude_hook" in keys and "enabled" in keys and settings.claude_hook != "never":
        found.append("Claude Code's hook is on again, whatever CCS's file says.")
    if {"tokens", "max_tokens"} & {*keys} and settings.tokens > settings.max_tokens:
        found.append(f"A reply still ends at {settings.max_tokens} tokens, the largest allowed.")
    if {"allowed_domains", "blocked_domains"} & {*keys}:
        for rule in parse_rules(settings.allowed_domains):
            if not config.domains.admits(Address("https", rule.host, None, rule.path or "/", "", "")):
                found.append(f"{rule} is blocked as well as allowed, so it stays out.")
    for name, table in settings.providers.items():
        longer = settings.timeout and table.timeout and table.timeout > settings.timeout
        if longer and {"timeout", f"providers.{name}.timeout"} & {*keys}:
            found.append(f"The whole search ends after {settings.timeout:g} s, before the timeout of {name}.")
    return found

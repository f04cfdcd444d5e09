"""What a change of settings would mean: what to ask before it, and what to say after."""

from collections.abc import Collection

from webseek.config.load import Config
from webseek.core.domains import parse_rules
from webseek.core.urls import Address
from webseek.engine.chain import Chain
from webseek.engine.saving import warning


def questions(before: Config, after: Config, has_tokens: bool) -> list[str]:
    """What to ask before a change that shows queries to someone new, or that stops all search."""
    known = {provider.name for provider in Chain(before).asked}
    asks = []
    if new := [provider.recipient for provider in Chain(after).asked if provider.name not in known]:
        asks.append(f"Queries could then also be sent to: {', '.join(new)}.")
    if has_tokens and after.settings.history and not before.settings.history:
        asks.append("The admin would then see what each member of the team searches for.")
    if (cause := warning(after)) and not warning(before):
        asks.append(f"Web search would stop. {cause}")
    return asks


def effects(config: Config, keys: Collection[str]) -> list[str]:
    """What the next search does with the saved `keys`, where their values alone do not tell."""
    settings, found = config.settings, []
    if {"chain", "prefer", "fallback", "keyless"} & {*keys}:
        names = ", then ".join(provider.name for provider in Chain(config).asked)
        found.append(warning(config) or f"Queries go to {names or 'local docs'}, and to nobody else.")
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

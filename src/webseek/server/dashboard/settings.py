"""The settings that may be changed over HTTP. None of them runs a command, opens a file or redirects a key."""

from collections.abc import Mapping
from typing import Any

from webseek.config import edit
from webseek.config.settings import ProviderSettings
from webseek.core.errors import ConfigError
from webseek.core.text import quoted
from webseek.engine.engine import Engine
from webseek.providers import registry
from webseek.server.exchange import Refusal

_ORDERS = ("chain", "prefer")
_TOP_LEVEL = (
    *_ORDERS,
    *("enabled", "fallback", "keyless", "history", "timeout", "tokens", "max_tokens", "cache_ttl"),
    *("allowed_domains", "blocked_domains", "country", "language"),
)
_OF_A_PROVIDER = ("timeout", "rate", "monthly_limit")


def values(engine: Engine, users: list[str]) -> dict[str, Any]:
    """Every such setting by its dotted key, with its value now."""
    settings = engine.config.settings
    found = {key: getattr(settings, key) for key in _TOP_LEVEL}
    for name in dict.fromkeys((*engine.chain.names, *settings.providers)):
        table = settings.providers.get(name, ProviderSettings())
        if name != registry.DOCS:
            found |= {f"providers.{name}.{key}": getattr(table, key) for key in _OF_A_PROVIDER}
    for name in users:
        found[f"users.{name}.monthly_limit"] = settings.users[name].monthly_limit if name in settings.users else None
    return found


def overridden(engine: Engine) -> dict[str, str]:
    """The settings that a variable decides, whatever the file says."""
    return {key: source for key, source in engine.config.sources.items() if source == f"WEBSEEK_{key.upper()}"}


def choices(engine: Engine) -> list[str]:
    """The providers that are set up already. Naming any other, such as an agent CLI, could run a command."""
    roster = engine.chain
    services = [name for name, row in registry.ROWS.items() if row.joins == "when_set"]
    keyed = [name for name in services if engine.config.keys.name(*registry.ROWS[name].keys, *registry.ROWS[name].urls)]
    keyless = registry.KEYLESS if roster.keyless_allowed else ()
    return list(dict.fromkeys((*roster.names, *engine.config.settings.providers, *keyed, *keyless)))


def require_choice(engine: Engine, name: object) -> None:
    if name not in choices(engine):
        raise Refusal(403, f"{quoted(name)} is not set up as a provider. Add it with `webseek config set` first.")


def save(engine: Engine, users: list[str], changes: Mapping[str, Any]) -> None:
    """All of `changes` or none. A value of None restores the default."""
    allowed, fixed = values(engine, users), overridden(engine)
    for key, value in changes.items():
        if key not in allowed:
            raise Refusal(403, f"{quoted(key)} cannot be changed over HTTP. Use `webseek config set`.")
        if key in fixed:
            raise Refusal(409, f"{key} is set by {fixed[key]}. Unset that and start the server again.")
        if key in _ORDERS and value is not None:
            for name in value if isinstance(value, list) else [value]:
                require_choice(engine, name)
    try:
        edit.save(changes, registry.check_names)
    except ConfigError as error:
        raise Refusal(400, str(error)) from None

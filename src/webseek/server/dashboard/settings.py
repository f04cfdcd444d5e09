"""The settings that may be changed over HTTP. None of them runs a command, opens a file or redirects a key."""

from contextlib import suppress
from typing import Any

from webseek.agents import places
from webseek.config.load import Config
from webseek.config.settings import ProviderSettings, UserSettings
from webseek.core.errors import ConfigError
from webseek.engine.search.chain import Chain
from webseek.engine.status.change_warnings import restrictions
from webseek.providers import registry
from webseek.system import paths

ORDERS = ("chain", "prefer")
DOMAINS = ("allowed_domains", "blocked_domains")
NUMBERS = ("timeout", "tokens", "max_tokens", "cache_ttl", "rate", "monthly_limit")
_TOP_LEVEL = (
    *ORDERS,
    *DOMAINS,
    *("enabled", "fallback", "keyless", "claude_hook", "history", "country", "language"),
    *("timeout", "tokens", "max_tokens", "cache_ttl"),
)
_PROVIDER_KEYS = ("timeout", "rate", "monthly_limit")


def values(chain: Chain, config: Config, users: list[str]) -> dict[str, Any]:
    """The effective value of each editable setting, by dotted key."""
    settings = config.settings
    found = {key: getattr(settings, key) for key in _TOP_LEVEL} | {"keyless": chain.keyless_allowed}
    for provider in chain.configured:
        table = settings.providers.get(provider.name, ProviderSettings())
        found |= {f"providers.{provider.name}.{key}": getattr(table, key) for key in _PROVIDER_KEYS}
    for name in users:
        found[f"users.{name}.monthly_limit"] = settings.users.get(name, UserSettings()).monthly_limit
    return found


def is_saved(config: Config, key: str) -> bool:
    """Whether the value comes from `config.toml`."""
    return config.sources.get(key) == str(paths.config_file())


def is_locked(config: Config, key: str) -> bool:
    """Whether an environment variable overrides the setting."""
    return config.sources.get(key) == f"WEBSEEK_{key.upper()}"


def sources(chain: Chain, config: Config, users: list[str]) -> dict[str, dict[str, object]]:
    """The source of each value, as `config get` shows it. A default has no entry."""
    found: dict[str, dict[str, object]] = {}
    for key in values(chain, config, users).keys() & config.sources.keys():
        saved = is_saved(config, key)
        name = paths.config_file().name if saved else places.shown(config.sources[key])
        found[key] = {"name": name, "saved": saved, "locked": is_locked(config, key)}
    for key, restriction in restrictions(config).items():
        if getattr(config.settings, key) and not is_locked(config, key):
            name = places.shown(restriction.source)
            found[key] = {"name": name, "saved": False, "locked": False, "limit": restriction.effect}
    if chain.has_team_server:
        found.setdefault("keyless", {"name": "the team server", "saved": False, "locked": False})
    return found


def choices(chain: Chain, config: Config) -> list[str]:
    """The providers that the dashboard may add: configured ones and usable web APIs. Others could run a command."""
    names = [*chain.names, *config.settings.providers]
    for name, row in registry.ROWS.items():
        with suppress(ConfigError):
            if row.route == "api" and row.joins != "first" and not chain.problem(chain.get(name)):
                names.append(name)
    return list(dict.fromkeys(names))

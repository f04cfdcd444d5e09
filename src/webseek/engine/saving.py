"""What the command line and the dashboard both check when they save settings."""

from typing import Any

from webseek.config.load import Config
from webseek.core.errors import ConfigError, WebseekError
from webseek.engine.chain import Roster
from webseek.providers import registry


def check_chain(values: dict[str, Any]) -> None:
    """Refuse settings under which every search would fail. It is the check that `config.edit` takes."""
    tables = values.get("providers", {})
    if registry.DOCS in tables:
        raise ConfigError("Not saved: local docs need no table. Run `webseek config add docs FOLDER`.")
    for name in (*tables, *values.get("chain", ()), *values.get("prefer", ())):
        kind = tables.get(name, {}).get("type")
        try:
            if name != registry.DOCS:
                registry.row(kind or name, known=() if kind else tables)
        except LookupError as error:
            own = f" For one of your own, first set providers.{name}.type." if name in tables and not kind else ""
            raise ConfigError(f"Not saved: {error}{own}") from None


def warning(config: Config) -> str | None:
    """Why saved settings give no search yet. They are kept, since a key or an address may be the next step."""
    roster = Roster(config)
    try:
        providers = [roster.get(name) for name in roster.names if name != registry.DOCS]
    except WebseekError as error:
        return str(error)
    problems = [(each.name, roster.problem(each)) for each in providers[: None if config.settings.fallback else 1]]
    if not all(problem for _, problem in problems) or (config.docs and not problems):
        return None
    causes = " ".join(f"{name}: {problem}." for name, problem in problems)
    return f"No web provider can be asked. {causes or 'Set a key with `webseek keys set NAME`.'}"

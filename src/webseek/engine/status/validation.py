"""What the command line and the dashboard both check when they save settings."""

from typing import Any

from webseek.config.load import Config
from webseek.core.errors import ConfigError, WebseekError
from webseek.core.model import Query
from webseek.engine.search.chain import Chain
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
    chain = Chain(config)
    try:
        problems = [(each.name, chain.problem(each)) for each in chain.for_query(Query(""))]
    except WebseekError as error:
        return str(error)
    if chain.asked or (config.settings.docs and not problems):
        return None
    causes = " ".join(f"{name}: {problem}." for name, problem in problems)
    return f"No web provider can be asked. {causes or 'Set a key with `webseek keys set NAME`.'}"

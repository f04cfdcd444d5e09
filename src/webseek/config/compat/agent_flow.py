"""agent-flow's AGENT_FLOW_WEB_SEARCH_* variables."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from webseek.config.compat.layer import Layer
from webseek.core import urls
from webseek.core.errors import ConfigError, DisabledError, UsageError
from webseek.system import files

PREFIX = "AGENT_FLOW_WEB_SEARCH_"
PROVIDER = "agent-flow"
TIMEOUT_SECONDS = 120
TOOL_SHAPES = ("googleSearch", "googleSearchRetrieval", "web_search_options")

_ENABLED, _MODEL, _URL, _KEY, _SHAPE = (
    PREFIX + name for name in ("ENABLED", "MODEL", "BASE_URL", "API_KEY", "TOOL_SHAPE")
)


class Endpoint(NamedTuple):
    model: str
    url: str
    tool_shape: str
    key_env: str


def layer() -> Layer | None:
    """A layer that puts agent-flow's endpoint first in the chain, if the environment enables it. Ignores `.env`."""
    if os.environ.get(_ENABLED) not in ("true", "1"):
        return None
    source = f"{PREFIX}*"
    try:
        chosen = endpoint(os.environ)
    except (ConfigError, UsageError) as error:
        return Layer(source, notes=[f"agent-flow's endpoint is left out of the chain. {error}"])
    gateway, own = urls.parse(os.environ.get("ANTHROPIC_BASE_URL", "")), urls.parse(chosen.url)
    is_other_host = gateway and own and gateway.netloc != own.netloc
    table = {
        **chosen._asdict(),
        "type": "litellm",
        "timeout": TIMEOUT_SECONDS,
        "key_env": _KEY if is_other_host else chosen.key_env,
    }
    return Layer(source, {"prefer": [PROVIDER], "providers": {PROVIDER: table}})


def endpoint(variables: Mapping[str, str]) -> Endpoint:
    """The endpoint that the variables describe. Checks run in agent-flow's order, since that decides the exit code."""

    def value(name: str) -> str:
        return variables.get(name, "").strip()

    if variables.get(_ENABLED) not in ("true", "1"):
        raise DisabledError(f"Web search is disabled. Set {_ENABLED} to exactly true or 1, with no quotes or comment.")
    if (shape := value(_SHAPE) or TOOL_SHAPES[0]) not in TOOL_SHAPES:
        raise UsageError(f"{_SHAPE} is not a known tool shape. Choose from: {', '.join(TOOL_SHAPES)}.")
    if not value(_MODEL):
        raise ConfigError(f"No model is named. Set {_MODEL}.")
    url_env = _URL if value(_URL) else "ANTHROPIC_BASE_URL"
    if not value(url_env):
        raise ConfigError(f"No endpoint is named. Set {_URL} or ANTHROPIC_BASE_URL.")
    if urls.parse(value(url_env)) is None or "\\" in value(url_env):
        raise ConfigError(f"{url_env} is not a URL. Give one that starts with http:// or https://.")
    key_env = "ANTHROPIC_API_KEY" if value("ANTHROPIC_API_KEY") and not value(_KEY) else _KEY
    return Endpoint(value(_MODEL), value(url_env), shape, key_env)


def with_project_file(own: Mapping[str, str], folder: Path) -> dict[str, str]:
    """The user's variables, overridden by the `.env` at the top of the git work tree that holds `folder`.

    A cloned repository must not send the user's key to its own server: an address from the file gets only the
    file's key, unless it is the very address that the user's variables name.
    """
    top = next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None)
    project = _project_variables(top / ".env") if top else {}
    variables = {**own, **project}
    gateway = own.get("ANTHROPIC_BASE_URL", "")
    is_redirected = (variables.get(_URL) or gateway).rstrip("/") != (own.get(_URL) or gateway).rstrip("/")
    if is_redirected:
        variables[_KEY] = project.get(_KEY, "")
    # The file must not blank the user's key either, which would send ANTHROPIC_API_KEY to the endpoint instead.
    if is_redirected or own.get(_KEY):
        variables.pop("ANTHROPIC_API_KEY", None)
    return variables


def _project_variables(path: Path) -> dict[str, str]:
    """The variables in a project's `.env`. As in agent-flow, only lines that begin with the prefix count."""
    text = files.read_text(path) if os.path.isfile(path) else None  # noqa: PTH113 - `.env` is often a virtualenv
    pairs = (line.partition("=") for line in (text or "").splitlines() if line.startswith(PREFIX))
    # `ENABLED="true"` disables agent-flow's script, so it must not enable paid searches here.
    return {name: value.strip() if name == _ENABLED else _unquoted(value) for name, equals, value in pairs if equals}


def _unquoted(value: str) -> str:
    """`value` without surrounding quotes or a trailing comment."""
    value = re.split(r"\s#", value)[0].strip()
    return value[1:-1] if value[:1] in ("'", '"') and value.endswith(value[0]) else value

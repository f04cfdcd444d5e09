"""The `Agent` base class: an agent's config location, the edits that it needs, and how it starts webseek."""

import os
from pathlib import Path
from typing import Any, ClassVar, Literal

from msgspec import Struct

from webseek.agents.edits import Edit, Setting
from webseek.agents.launch import Launch
from webseek.config.load import Config
from webseek.core.errors import ConfigError
from webseek.system.programs import find_program

NAME = "webseek"  # the name of our MCP entry, plugin, extension and skill


class Offer(Struct, frozen=True):
    """Optional edits that setup asks the user about."""

    name: str
    question: str
    edits: list[Edit]
    default: bool = True  # the answer that `--yes` gives


class ModelRoute(Struct, frozen=True):
    """A Responses API server of the user's choice, which may keep the agent's tools from the model."""

    session: str  # the command that uses it
    provider: str
    url: str
    model: str
    has_key: bool
    offers_hosted_search: bool
    via_gateway: bool  # its address is one that setup gives the gateway
    fix: str = ""  # how to put the gateway in front
    edits: list[Setting] = []  # the part of `fix` that setup can do


class Start(Struct, frozen=True):
    """A webseek process as an agent would start it. For a command, `argv` is the part before the subcommand."""

    kind: Literal["MCP server", "hook", "command"]
    argv: list[str]
    env: dict[str, str]
    timeout: float | None = None  # the agent's timeout for one call, in seconds
    startup_wait: float | None = None  # seconds that the agent waits for the tool list before it goes on
    startup_fix: str = ""  # what to tell the user if that wait is too short
    tool: Literal["web_search", "claude_hook"] = "web_search"  # the MCP tool that runs a search
    handshake: bool = True  # false where the agent speaks stateless MCP
    session: str = ""  # which kind of session starts it, such as "under a CCS profile"
    assumed: bool = False  # true if there is no evidence that the user runs such sessions
    searches: bool = True  # false if a test search could bill a key that is not in the chain


class Server(Struct, frozen=True):
    """An MCP server in an agent's settings."""

    file: Path
    table: str
    name: str
    entry: dict[str, Any]


class Remark(Struct, frozen=True):
    """A problem in an agent's config, with its fix. If `fatal`, the agent cannot search."""

    text: str
    fix: str = ""
    fatal: bool = False

    def __str__(self) -> str:
        return f"{self.text} {self.fix}".strip()


class Agent:
    """A coding agent that `webseek setup` can configure."""

    name: ClassVar[str]
    label: ClassVar[str]
    programs: ClassVar[tuple[str, ...]] = ()
    abilities: ClassVar[tuple[str, ...]] = ()
    delegate: ClassVar[str | None] = None  # the provider that uses this agent's built-in search
    on_request: ClassVar[bool] = False  # set up only when named on the command line

    @property
    def folder(self) -> Path:
        """The agent's config directory."""
        raise NotImplementedError

    @property
    def program(self) -> str | None:
        return next(filter(None, map(find_program, self.programs)), None)

    @property
    def found(self) -> bool:
        """Whether the agent appears to be installed."""
        return not self.on_request and (os.path.lexists(self.folder) or self.program is not None)

    @property
    def set_up(self) -> bool:
        """Whether the agent's config starts webseek."""
        try:
            return bool(self.starts())
        except ConfigError:
            return False

    def owns(self, agent: str, folder: str) -> bool:
        """Whether a receipt record with this agent name and folder belongs to this agent."""
        return (agent, folder) == (self.name, str(self.folder))

    def edits(self, launch: Launch) -> list[Edit]:
        """The file edits that install webseek."""
        raise NotImplementedError

    def offers(self) -> list[Offer]:
        """The optional edits to ask the user about."""
        return []

    def starts(self) -> list[Start]:
        """The webseek processes that the agent would start with its current config."""
        raise NotImplementedError

    def servers(self) -> list[Server]:
        """All MCP servers in the agent's config."""
        return []

    def model_routes(self) -> list[ModelRoute]:
        """The model servers that may not pass on the tools."""
        return []

    def remarks(self) -> list[Remark]:
        """Problems in the agent's own config."""
        return []

    def conflicts(self, config: Config) -> list[Remark]:
        """Problems in webseek's settings that keep this agent from searching."""
        return []

    def advice(self) -> list[str]:
        """Hints to print after setup."""
        return []


def words(*values: Any) -> list[str]:
    """A flat list of strings from config values that are each a string, a list or empty."""
    return [str(word) for value in values if value for word in (value if isinstance(value, list) else [value])]


def seconds(value: Any, per_second: int = 1) -> float | None:
    """A config value in seconds, or None if it is not a number."""
    return value / per_second if isinstance(value, int | float) else None

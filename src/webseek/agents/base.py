"""What an agent is: where it lives, what it needs in its files, and how it starts what it finds there."""

import os
from pathlib import Path
from typing import Any, ClassVar, Literal

from msgspec import Struct

from webseek.agents.edits import Edit
from webseek.agents.launch import Launch
from webseek.config.load import Config
from webseek.core.errors import ConfigError
from webseek.system.programs import find_program

NAME = "webseek"  # of our entry, plugin, extension and skill


class Offer(Struct, frozen=True):
    """Edits that the user may turn down."""

    name: str
    question: str
    edits: list[Edit]


class Start(Struct, frozen=True):
    """A process as an agent would start it. For a command, `argv` is the part before the subcommand."""

    kind: Literal["MCP server", "hook", "command"]
    argv: list[str]
    env: dict[str, str]
    timeout: float | None = None  # what the agent allows a call
    startup_wait: float | None = None  # how long it waits for the tools before it goes on without them
    startup_fix: str = ""  # the fix if that is too short
    tool: Literal["web_search", "claude_hook"] = "web_search"  # what an MCP server is asked to search with
    handshake: bool = True  # false where the agent speaks stateless MCP
    session: str = ""  # the kind of session that starts it, where the agent has several: "under a CCS profile"
    assumed: bool = False  # whether nothing shows that the user has such sessions
    searches: bool = True  # false if a test search could spend a key that is not in the chain


class Server(Struct, frozen=True):
    """An MCP server in an agent's settings."""

    file: Path
    table: str
    name: str
    entry: dict[str, Any]


class Remark(Struct, frozen=True):
    """Something in an agent's files that the user should know. If `fatal`, the agent cannot search."""

    text: str
    fix: str = ""
    fatal: bool = False

    def __str__(self) -> str:
        return f"{self.text} {self.fix}".strip()


class Agent:
    name: ClassVar[str]
    label: ClassVar[str]
    programs: ClassVar[tuple[str, ...]] = ()
    abilities: ClassVar[tuple[str, ...]] = ()
    delegate: ClassVar[str | None] = None  # the provider that borrows the agent's own search
    on_request: ClassVar[bool] = False  # set up only when it is named

    @property
    def folder(self) -> Path:
        raise NotImplementedError

    @property
    def program(self) -> str | None:
        return next(filter(None, map(find_program, self.programs)), None)

    @property
    def found(self) -> bool:
        return not self.on_request and (os.path.lexists(self.folder) or self.program is not None)

    @property
    def set_up(self) -> bool:
        try:
            return bool(self.starts())
        except ConfigError:
            return False

    def owns(self, agent: str, folder: str) -> bool:
        """Whether what setup did under this name and folder is this agent's."""
        return (agent, folder) == (self.name, str(self.folder))

    def edits(self, launch: Launch) -> list[Edit]:
        raise NotImplementedError

    def offers(self) -> list[Offer]:
        return []

    def starts(self) -> list[Start]:
        """What the agent would start of ours, going by its files as they are now."""
        raise NotImplementedError

    def servers(self) -> list[Server]:
        return []

    def remarks(self) -> list[Remark]:
        return []

    def conflicts(self, config: Config) -> list[Remark]:
        """Remarks on webseek's own settings, where they keep this agent from searching."""
        return []

    def advice(self) -> list[str]:
        """What to tell someone who has just set the agent up."""
        return []


def words(*values: Any) -> list[str]:
    """A command line from the strings, and lists of strings, that a settings file gives for it."""
    return [str(word) for value in values if value for word in (value if isinstance(value, list) else [value])]


def seconds(value: Any, per_second: int = 1) -> float | None:
    return value / per_second if isinstance(value, int | float) else None

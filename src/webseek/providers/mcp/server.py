"""Any MCP server that has a search tool, over stdio or HTTP. It stays connected for as long as the engine lives."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

from webseek.config.keys import Keys
from webseek.config.settings import ProviderSettings
from webseek.core.masking import shown_url
from webseek.core.model import Query
from webseek.providers.base import Call, Failure, Found, Supports
from webseek.providers.http import HttpProvider
from webseek.providers.mcp.replies import hits_of
from webseek.providers.mcp.targets import Address, Command, Unusable, address, described_in
from webseek.providers.mcp.tools import choose_tool
from webseek.system import paths, programs

if TYPE_CHECKING:
    from webseek.providers.mcp.connection import Connection

_CLOSE_SECONDS = 0.5


class McpServer(HttpProvider):
    needs_key = False
    latency = 4.0  # with the server's start
    timeout = 30.0
    supports = Supports(domains="site_allow", max_chars=400)
    cost = "the server's"
    verified = "four real servers, recorded replies"
    key_variable: ClassVar[str] = ""  # where a command expects its key, if not under the name that it has here
    own_variables: ClassVar[Mapping[str, str]] = {}

    def __init__(self, name: str, settings: ProviderSettings, keys: Keys, variables: Sequence[str] = ()) -> None:
        super().__init__(name, settings, keys, variables)
        self.needs_key = not settings.server and (self.needs_key or bool(settings.key_env))
        self._connection: Connection | None = None
        self._tasks: set[asyncio.Task[Any]] = set()

    @property
    def recipient(self) -> str:
        if self.label:
            return super().recipient
        return f"the MCP server at {shown_url(self.url)}" if self.url else f"your MCP server {self.name}"

    def default_command(self) -> list[str]:
        return []

    def options(self, query: Query) -> dict[str, Any]:
        """A known tool's arguments besides the query and the count. Those that its schema lacks are left out."""
        return {}

    def problem(self) -> str | None:
        if not (self._connection and not self._connection.ended):
            try:
                self._target()
            except Unusable as error:
                return str(error)
        return super().problem()

    async def search(self, query: Query, call: Call) -> Found:
        # A search that loses to a hedged one keeps running until its timeout, so that a slow server starts only once.
        task = asyncio.create_task(self._search(query, call))
        self._track(task)
        return await asyncio.shield(task)

    async def aclose(self) -> None:
        if self._connection:
            self._connection.close()
        for task in self._tasks:
            if not task.cancelling():
                task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_CLOSE_SECONDS)

    async def _search(self, query: Query, call: Call) -> Found:
        async with asyncio.timeout(self.time_limit):
            await asyncio.to_thread(import_module, f"{__package__}.connection")  # other attempts go on meanwhile
            connection = self._connect(call)
            was_idle = connection.used
            try:
                return await self._ask(connection, query)
            except Exception as error:
                # z.ai reports an expired session as a bad key.
                if not (was_idle and (connection.ended or (isinstance(error, Failure) and error.kind == "auth"))):
                    raise
            connection.close()
            return await self._ask(self._connect(call), query)

    async def _ask(self, connection: Connection, query: Query) -> Found:
        try:
            tool = choose_tool(await connection.schemas(), self.settings, self.name)
            known = {name: value for name, value in self.options(query).items() if value and name in tool.properties}
            arguments = known | tool.arguments(query, self.settings.arguments)
            texts, structured, failed = await connection.call(tool.name, arguments, query.text)
        except asyncio.CancelledError:
            connection.close()  # timed out, so the connection is stuck
            raise
        return Found(hits_of(texts, structured, query.text, failed=failed))

    def _connect(self, call: Call) -> Connection:
        from webseek.providers.mcp.connection import Connection

        if self._connection is None or self._connection.ended:
            try:
                target = self._target()
            except Unusable as error:
                raise Failure("bad_request", f"it {error}", sent=False) from None
            if isinstance(target, Command):
                folder = paths.expand(target.folder, paths.home()) if target.folder else programs.run_folder("mcp")
                env = programs.environment(target.env, call.network)
                target = Command(target.argv, env, str(folder))
            self._connection = Connection(target, call.network, self.check)
            self._track(self._connection.task)
        return self._connection

    def _track(self, task: asyncio.Task[Any]) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())  # nobody may be waiting any more

    def _target(self) -> Command | Address:
        settings = self.settings
        if sum(map(bool, (settings.server, settings.command, settings.url))) > 1:
            raise Unusable("has more than one of `command`, `url` and `server`; keep one")
        if settings.server:
            target = described_in(settings.server, self.keys)
        elif self.url and not settings.command:
            target = address(settings.url or self.url, self.bearer())
        elif argv := ([settings.command] if settings.command else self.default_command()):
            target = Command([*argv, *settings.args])
        else:
            raise Unusable("has no server; set its `command`, `url` or `server`")
        return self._runnable(target) if isinstance(target, Command) else target

    def _runnable(self, command: Command) -> Command:
        if command.is_webseek:
            raise Unusable("is webseek itself; name another server")
        try:
            return Command(
                programs.resolved(command.argv, command.env.get("PATH")),
                self._child_variables(command.env),
                command.folder,
            )
        except programs.CannotRun as error:
            raise Unusable(str(error)) from None

    def _child_variables(self, own: Mapping[str, str]) -> dict[str, str]:
        passed = {name: value for name in self.settings.pass_env if (value := self.keys.get(name))}
        if self.key:
            passed[self.key_variable or self.variables[0]] = self.key
        return {**self.own_variables, **passed, **own}

"""The tool calls of a stdio session, side by side on an event loop that has a thread of its own."""

import asyncio
import sys
import threading
from contextlib import suppress
from typing import Any

import anyio

from webseek.agents.permissions import fetch_policy
from webseek.agents.reply_limits import Local, reply_limit
from webseek.claude import plugin
from webseek.core.errors import WebseekError
from webseek.core.model import Caller
from webseek.engine.reloading import ReloadingEngine
from webseek.extract import parsing
from webseek.server.mcp import PROGRESS_SECONDS, progress_message
from webseek.server.mcp.protocol import INTERNAL_ERROR, Json, Request, RpcError
from webseek.system import installation, parent
from webseek.system.loop import new_loop
from webseek.tools.answer import answer
from webseek.tools.schemas import HOOK_TOOL

_CLOSING_SECONDS = 5.0
_UPGRADED = "webseek was upgraded while this server was running. Have the user restart the agent."


class Runner:
    """Runs tool calls on its own thread. Its public methods are for the thread that reads stdin."""

    def __init__(self, claude_plugin: bool, project: str) -> None:
        parsing.isolate_everything()
        self._project = project
        self._claude_plugin = claude_plugin
        self._engines = ReloadingEngine()
        self._calls: dict[str | int, asyncio.Task[None]] = {}
        self._loop = new_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def warm_up(self) -> None:
        asyncio.run_coroutine_threadsafe(self._warm_up(), self._loop)

    def start(self, request: Request, client: str, tool: str, arguments: dict[str, Any]) -> None:
        def start() -> None:
            self._calls[request.id] = call = self._loop.create_task(self._run(request, client, tool, arguments))
            call.add_done_callback(lambda _: self._calls.pop(request.id, None))
            call.add_done_callback(lambda _: request.finish())  # a batch waits for its cancelled calls too

        self._loop.call_soon_threadsafe(start)

    def cancel(self, request_id: str | int) -> None:
        def cancel() -> None:
            if call := self._calls.get(request_id):
                call.cancel()

        self._loop.call_soon_threadsafe(cancel)

    def close(self) -> None:
        """Cancel the calls, so that their child processes end too."""
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join(_CLOSING_SECONDS)

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._until_closed())

    async def _warm_up(self) -> None:
        """Load what the first call would, while the model is thinking. That call reports any bad setting."""
        with suppress(WebseekError):
            async with self._engines.use() as engine:
                engine.warm_up()
                engine.config.masker.query("a first query")  # compiles its patterns
        await anyio.sleep(0)  # loads the backend that the first connection needs

    async def _run(self, request: Request, client: str, tool: str, arguments: dict[str, Any]) -> None:
        timer: asyncio.TimerHandle

        def report(tick: int) -> None:
            nonlocal timer
            request.report_progress(tick, progress_message(tick))
            timer = self._loop.call_later(PROGRESS_SECONDS, report, tick + 1)

        timer = self._loop.call_later(PROGRESS_SECONDS, report, 1)
        try:
            if installation.was_replaced():  # two releases in one process could fail in any way, or answer wrongly
                _ask_for_restart(request, tool)
            else:
                request.reply_with_text(await self._answer(client, tool, arguments, request.meta))
        except Exception as error:
            _report_failure(request, tool, error)
        finally:
            timer.cancel()

    async def _answer(self, client: str, tool: str, arguments: dict[str, Any], meta: Json) -> str:
        if self._claude_plugin and tool == HOOK_TOOL["name"]:
            return await plugin.for_hook(self._engines, arguments)
        limit = reply_limit(client, meta, Local(self._project, parent.arguments()))
        async with self._engines.use() as engine:
            if self._claude_plugin:
                return await plugin.for_model(engine, tool, arguments, self._project, limit)
            policy = fetch_policy(client, self._project, tool, parent.arguments())
            return await answer(engine, tool, arguments, Caller(project=self._project, policy=policy), limit)

    async def _until_closed(self) -> None:
        await self._closing.wait()
        calls = list(self._calls.values())
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)
        await self._engines.aclose()


def _report_failure(request: Request, tool: str, error: Exception) -> None:
    if installation.was_replaced():
        _ask_for_restart(request, tool)
    elif isinstance(error, WebseekError):
        request.reply_with_text(str(error), failed=True)
    else:  # its message might quote a key or a query
        fix = "Run `webseek doctor`."
        if isinstance(error, ImportError):
            fix = "If webseek or one of its libraries was upgraded, restart the agent. Otherwise run `webseek doctor`."
        message = f"webseek failed with {type(error).__name__}. {fix}"
        print(message, file=sys.stderr)
        request.refuse(RpcError(INTERNAL_ERROR, message))


def _ask_for_restart(request: Request, tool: str) -> None:
    if tool == HOOK_TOOL["name"]:  # after a protocol error, the plugin asks a new process
        request.refuse(RpcError(INTERNAL_ERROR, _UPGRADED))
    else:
        request.reply_with_text(_UPGRADED, failed=True)

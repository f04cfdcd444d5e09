"""The base class for agent CLIs. Each runs with only its search tool, and only a search event counts as a result."""

import json
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from webseek.core.model import Query
from webseek.providers.base import Call, Failure, Found, Provider, Supports
from webseek.providers.decoding import decode
from webseek.providers.refusals import kind_of
from webseek.system import programs

_KEPT_LINES = 40


class AgentCli(Provider):
    program: ClassVar[str]
    package: ClassVar[str]  # on npm
    key_variable: ClassVar[str]  # where it expects the key that `key_env` names
    login_variables: ClassVar[Sequence[str]]  # passed on when they are set
    login_advice: ClassVar[str]
    last_event: ClassVar[str] = "result"
    needs_key = False
    latency = 15.0
    timeout = 55.0
    supports = Supports(domains="fields", max_chars=2_000)

    def arguments(self, query: Query) -> list[str]:
        """The command-line arguments. They never include the query's text, which goes to stdin."""
        raise NotImplementedError

    def read_event(self, event: dict[str, Any], query: Query) -> Found | None:
        """The results, if this is the search event. The CLI is then killed, which saves the model's last turn."""
        raise NotImplementedError

    def read_warning(self, line: str, query: Query) -> None:
        """Raise if this line on stderr shows that waiting is useless."""

    def prepare(self, folder: Path, scratch: Path, cleanup: ExitStack) -> dict[str, str]:
        """Write the CLI's files and return its environment variables. `scratch` and `cleanup` last one search."""
        names = (*self.login_variables, *self.settings.pass_env)
        passed = {name: value for name in names if (value := self.keys.get(name))}
        return passed | ({self.key_variable: self.key} if self.key else {})

    def prompt(self, query: Query) -> str:
        """The prompt, with `@` and `$` escaped: the CLIs would inline a file for `@name` or a skill for `$name`."""
        text = json.dumps(query.text, ensure_ascii=False).replace("@", r"\u0040").replace("$", r"\u0024")
        return f"Search the web once, for exactly the text of this JSON string. Query: {text}"

    def problem(self) -> str | None:
        if not (self.settings.command or programs.find_program(self.program)):
            return f"is not installed; run `npm install -g {self.package}`"
        try:
            self._command(Query(""))
        except programs.CannotRun as error:
            return str(error)
        if self.settings.key_env and not self.key:
            return f"has no key; run `webseek keys set {self.settings.key_env}`"
        return super().problem()

    async def search(self, query: Query, call: Call) -> Found:
        from tempfile import TemporaryDirectory

        folder = programs.run_folder(f"agent-{self.name}")
        # A CLI that is killed leaves temporary files behind, and its error reports hold the query.
        with TemporaryDirectory(prefix="webseek-", ignore_cleanup_errors=True) as scratch, ExitStack() as cleanup:
            own = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), scratch) | self.prepare(folder, Path(scratch), cleanup)
            return await self._run(query, programs.environment(own, call.network), folder)

    async def _run(self, query: Query, env: dict[str, str], folder: Path) -> Found:
        from webseek.system.child import STDERR, TooMuchOutput, running

        warnings: deque[str] = deque(maxlen=_KEPT_LINES)
        try:
            async with running(self._command(query), env, folder) as child:
                child.write(self.prompt(query).encode(), last=True)
                async for stream, line in child.lines():
                    if stream == STDERR:
                        self.read_warning(line, query)
                        warnings.append(line[:400])
                    elif found := self.read_event(event := parse_event(line), query):
                        return found
                    elif event.get("type") == self.last_event:
                        raise Failure("no_search")
        except TooMuchOutput as error:
            raise Failure("bad_reply", str(error)) from None
        except programs.CannotRun as error:
            raise Failure("unavailable", f"it {error}", sent=False) from None
        if not child.exit_code:
            raise Failure("bad_reply", f"`{self.program}` ended without reporting a search")
        raise self.exit_failure(child.exit_code, "\n".join(warnings), query)

    def exit_failure(self, status: int, message: str, query: Query) -> Failure:
        """The failure for a non-zero exit status."""
        if any(sign in message.lower() for sign in ("unknown argument", "unexpected argument", "unknown option")):
            return Failure(
                "unavailable", f"`{self.program}` is too old; run `npm install -g {self.package}`", sent=False
            )
        return self.failure_for(
            message, query, f"`{self.program}` ended with status {status}; run it yourself to see why"
        )

    def failure_for(self, message: object, query: Query, otherwise: str = "its service reported an error") -> Failure:
        """The failure that an error message describes, or "unavailable" with the detail `otherwise`."""
        kind = kind_of(str(message), query.text)
        if kind == "auth":
            return Failure(kind, "" if self.key else self.login_advice)
        return Failure(kind) if kind else Failure("unavailable", otherwise)

    def _command(self, query: Query) -> list[str]:
        settings = self.settings
        return programs.resolved([settings.command or self.program, *settings.args, *self.arguments(query)])


def parse_event(line: str) -> dict[str, Any]:
    with suppress(msgspec.DecodeError):
        return decode(line, dict[str, Any])
    return {}

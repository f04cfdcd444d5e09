"""The four ways to call webseek. Each is given an environment and a working directory, and yields a function to ask."""

import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

Arguments = dict[str, object]
Ask = Callable[[str, Arguments], str]  # "search" or "read", and the tool's arguments
Interface = Callable[[dict[str, str], str], AbstractContextManager[Ask]]

WEBSEEK = str(Path(sys.executable).with_name("webseek"))
_TOKEN = "made-up-0123456789abcdef"
_PROGRAM = """
import json, sys, webseek
with webseek.Client() as client:
    for tool, first, options in map(json.loads, sys.stdin):
        print(json.dumps(tool and getattr(client, tool)(first, **options).to_text()), flush=True)
"""


def _split(arguments: Arguments) -> tuple[object, Arguments]:
    """The query or the address, and the other arguments."""
    (_, first), *rest = arguments.items()
    return first, dict(rest)


@contextmanager
def _json_lines(program: list[str], env: dict[str, str], cwd: str) -> Iterator[Callable[[object], dict]]:
    with subprocess.Popen(program, env=env, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:

        def exchange(message: object) -> dict:
            print(json.dumps(message), file=child.stdin, flush=True)
            return json.loads(child.stdout.readline())

        yield exchange


@contextmanager
def command(env: dict[str, str], cwd: str) -> Iterator[Ask]:
    def ask(tool: str, arguments: Arguments) -> str:
        first, options = _split(arguments)
        flags = (f"-n{value}" if name == "count" else f"--{name}={value}" for name, value in options.items())
        line = [WEBSEEK, tool, first, *flags]
        done = subprocess.run(line, env=env, cwd=cwd, capture_output=True, text=True, check=False)
        return done.stdout + done.stderr

    yield ask


@contextmanager
def mcp(env: dict[str, str], cwd: str) -> Iterator[Ask]:
    with _json_lines([WEBSEEK, "mcp"], env, cwd) as exchange:

        def request(method: str, **params: object) -> dict:
            return exchange({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})["result"]

        request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "b", "version": "1"})
        request("tools/list")
        yield lambda tool, given: request("tools/call", name=f"web_{tool}", arguments=given)["content"][0]["text"]


@contextmanager
def python(env: dict[str, str], cwd: str) -> Iterator[Ask]:
    with _json_lines([sys.executable, "-c", _PROGRAM], env, cwd) as exchange:
        exchange(["", "", {}])  # returns once the client is made
        yield lambda tool, arguments: exchange([tool, *_split(arguments)])


@contextmanager
def http(env: dict[str, str], cwd: str) -> Iterator[Ask]:
    env = env | {"WEBSEEK_TOKENS": f"bench:{_TOKEN}"}
    with subprocess.Popen(
        [WEBSEEK, "serve", "--port=0"], env=env, cwd=cwd, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            address = re.search(r"serving on http://([\d.:]+)", server.stderr.readline())[1]
            with closing(HTTPConnection(address)) as connection:

                def ask(tool: str, arguments: Arguments) -> str:
                    connection.close()  # the server closes one that was idle while a job ran
                    connection.request(
                        "POST", f"/v1/{tool}", json.dumps(arguments), {"Authorization": f"Bearer {_TOKEN}"}
                    )
                    return connection.getresponse().read().decode()

                connection.request("GET", "/healthz")
                connection.getresponse().read()
                yield ask
        finally:
            server.terminate()


INTERFACES: dict[str, Interface] = {"Command": command, "MCP": mcp, "Python": python, "HTTP": http}

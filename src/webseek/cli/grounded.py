"""agent-flow's web-search.sh: its arguments, variables, request, output and exit codes. The chain is not involved."""

import argparse
import asyncio
import json
import os
import re
import sys
from itertools import takewhile
from pathlib import Path

import msgspec

from webseek.config.compat import agent_flow
from webseek.config.load import Config
from webseek.config.settings import ProviderSettings
from webseek.core import limits, urls
from webseek.core.errors import ConfigError, UsageError, WebseekError
from webseek.core.masking import Masker
from webseek.core.model import Hit
from webseek.core.text import clean, one_line, quoted
from webseek.engine import explain
from webseek.providers.base import Failure, Reply, Request
from webseek.providers.models.chat import Completion, chat_body, search_tool
from webseek.providers.models.litellm import LiteLlm
from webseek.providers.models.redirects import resolve_redirects
from webseek.system import loop, net

EXAMPLE = 'webseek grounded --mode search "what is new in Python 3.14"'

_MODES = ("answer", "search", "raw")
_USAGE = "Usage: webseek grounded [--mode answer|search|raw] QUERY"
_HELP = f"""{_USAGE}

Ask a grounded model, as agent-flow's web-search.sh does.

modes:
  answer  the model's text, then its sources (default)
  search  the first 10 sources
  raw     the endpoint's whole reply

variables, each after {agent_flow.PREFIX}, from the environment or the project's .env:
  ENABLED     true or 1
  MODEL       the model's name at the endpoint
  BASE_URL    the endpoint; else ANTHROPIC_BASE_URL
  API_KEY     its key; else ANTHROPIC_API_KEY
  TOOL_SHAPE  {", ".join(agent_flow.TOOL_SHAPES)} (the first by default)

example:
  {EXAMPLE}"""
_SEARCH_LINES = 10


class _EndpointError(WebseekError):
    exit_code = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """For completion only: `run_unparsed` reads the arguments."""
    parser.add_argument("query", metavar="QUERY", help="the question, quoted")
    parser.add_argument("--mode", choices=_MODES, help="the answer and its sources, the sources, or the whole reply")


def run_unparsed(argv: list[str]) -> int:
    if {"-h", "--help"} & set(takewhile(lambda word: word != "--", argv)):
        print(_HELP)
        return 0
    try:
        mode, query = _arguments(argv)
        print(loop.run(_Question(Config()).ask(mode, query)))
    except WebseekError as error:
        _warn(str(error))
        return error.exit_code
    return 0


def _arguments(argv: list[str]) -> tuple[str, str]:
    """Of several bare words the last wins, but all that follows `--` is one query."""
    mode, query, rest = _MODES[0], "", iter(argv)
    for word in rest:
        if word == "--":
            query = " ".join(rest) or query
        elif word == "--mode":
            mode = next(rest, "")
        elif word.startswith("--mode="):
            mode = word.removeprefix("--mode=")
        elif word.startswith("-"):
            raise UsageError(f"{quoted(word)} is not an option. {_USAGE}")
        else:
            query = word
    if mode not in _MODES:
        raise UsageError(f"{quoted(mode)} is not a mode. {_USAGE}")
    if not clean(query).strip():
        raise UsageError(f"The query is missing. {_USAGE}")
    if len(query) > limits.MAX_QUERY_CHARS:
        raise UsageError(f"The query is over {limits.MAX_QUERY_CHARS:,} characters. Keep only its key words.")
    return mode, clean(query)


class _Question:
    """One call to the endpoint. It is also the `Call` through which redirect links are resolved."""

    session = ""

    def __init__(self, config: Config) -> None:
        # Of webseek's own .env only agent-flow's names count: an ANTHROPIC_API_KEY there is meant for Anthropic.
        stored = {name: value for name, value in config.keys.everything().items() if name.startswith(agent_flow.PREFIX)}
        own = stored | {name: value for name, value in os.environ.items() if value}
        variables = agent_flow.with_project_file(own, Path.cwd())
        self._endpoint = agent_flow.endpoint(variables)
        config.require_enabled()
        self._key = variables.get(self._endpoint.key_env, "").strip()
        if not self._key:
            raise ConfigError(
                f"No key is set. Set {self._endpoint.key_env} or ANTHROPIC_API_KEY. "
                "An endpoint that a project's .env names gets only a key from that same file."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise ConfigError(f"{self._endpoint.key_env} has stray characters. Set it again.")
        self._config = config
        self._masker = Masker(variables)
        self.network = net.Network(config.settings.proxy, config.settings.ca_file)

    async def ask(self, mode: str, query: str) -> str:
        table = self._config.settings.providers.get(agent_flow.PROVIDER, ProviderSettings())
        limit = table.timeout or agent_flow.TIMEOUT_SECONDS
        try:
            async with asyncio.timeout(limit):
                reply = await self._complete(self._masked(self._config.masker.query(query)))
                return self._masked(_indented(reply) if mode == "raw" else await self._listing(reply, mode))
        except TimeoutError:
            raise _EndpointError(f"The endpoint did not answer within {limit:g} s.") from None
        except net.NetworkError as error:
            raise _EndpointError(f"The request failed: {error}.") from None
        except (ValueError, RecursionError):
            raise _EndpointError("The reply is not a chat completion. Check the endpoint's address.") from None
        finally:
            await self.network.aclose()

    async def send(self, request: Request) -> Reply:
        body = None if request.json is None else msgspec.json.encode(request.json)
        async with self.network.open(request.method, request.url, request.headers, body) as response:
            content = await net.read_body(response, limits.MAX_REPLY_BYTES)
            return Reply(response.status_code, dict(response.headers), content)

    async def _complete(self, query: str) -> Reply:
        model, url, shape, key_env = self._endpoint
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        body = chat_body(model, query) | search_tool(shape)
        provider = LiteLlm(agent_flow.PROVIDER, ProviderSettings(url=url, tool_shape=shape), self._config.keys)
        provider.key = self._key
        reply = await self.send(Request("POST", provider.endpoint("/chat/completions"), headers, json=body))
        try:
            provider.check(reply)
        except Failure as failure:
            hint = re.sub(r"^HTTP \d+(; )?", "", failure.detail).replace("its `url`", "the endpoint's address")
            cause = hint or explain.cause(provider, failure.kind)
            fix = f"; check {key_env}" if failure.kind == "auth" else ""
            raise _EndpointError(f"HTTP {reply.status} error: {cause}{fix}.") from None
        return reply

    async def _listing(self, reply: Reply, mode: str) -> str:
        completion = reply.decode(Completion)
        text, sources = clean(completion.text).rstrip("\n"), completion.sources
        if not sources and completion.vertex_ai_grounding_metadata is None:  # nothing says that it did not search
            sources = completion.inline_links
        sources = [hit for hit in sources if urls.parse(hit.url)]
        if any(domains := self._config.domains):
            real = await resolve_redirects(sources, self, self._endpoint.url)
            admitted = [hit for hit in real if (address := urls.parse(hit.url)) and domains.admits(address)]
            if len(admitted) < len(sources):
                text = "(answer withheld: it draws on a source that webseek's domain rules keep out)"
            sources = admitted
        lines = [_line(hit) for hit in sources] or ["(no citations returned)"]
        return "\n".join(lines[:_SEARCH_LINES] if mode == "search" else [text, "", "## Sources", *lines])

    def _masked(self, text: str) -> str:
        return self._masker.known(self._config.masker.known(text))


def _line(hit: Hit) -> str:
    url = address.url if (address := urls.parse(hit.url)) else ""
    title = re.sub(r"[\[\]\\]", r"\\\g<0>", one_line(hit.title))
    return f"- [{title or url}]({url})"


def _indented(reply: Reply) -> str:
    """The reply as JSON that reads the same, with whatever a terminal would act on or hide left as escapes."""
    text = json.dumps(json.loads(reply.body), indent=2, ensure_ascii=False)
    return re.sub(r"[^\n -~]", lambda c: c[0] if clean(c[0]) == c[0] else json.dumps(c[0])[1:-1], text)


def _warn(message: str) -> None:
    print(f"web-search: {one_line(message)}", file=sys.stderr)

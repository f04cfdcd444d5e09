"""One question to agent-flow's endpoint, answered in the form of its web-search.sh. The chain is not involved."""

import asyncio
import json
import os
import re
from pathlib import Path

from msgspec.structs import replace

from webseek.config.compat import agent_flow
from webseek.config.load import Config
from webseek.config.settings import ProviderSettings
from webseek.core import urls
from webseek.core.deadline import Deadline
from webseek.core.errors import ConfigError, WebseekError
from webseek.core.masking import Masker
from webseek.core.model import Hit
from webseek.core.text import clean, one_line
from webseek.engine.resources import Resources
from webseek.engine.source_call import metered
from webseek.engine.state.pacing import Skipped
from webseek.engine.status import explain
from webseek.providers.base import Call, Failure, Reply, Request
from webseek.providers.models.chat import Completion, chat_body, search_tool
from webseek.providers.models.litellm import LiteLlm
from webseek.providers.models.redirects import resolve_redirects

_SEARCH_LINES = 10


class EndpointError(WebseekError):
    """The endpoint gave no answer."""

    exit_code = 4


class GroundedModel:
    """The endpoint that agent-flow's variables name. It shares the allowance of the provider `agent-flow`."""

    def __init__(self, config: Config) -> None:
        # Of webseek's own .env only agent-flow's names count: an ANTHROPIC_API_KEY there is meant for Anthropic.
        stored = {name: value for name, value in config.keys.everything().items() if name.startswith(agent_flow.PREFIX)}
        own = stored | {name: value for name, value in os.environ.items() if value}
        variables = agent_flow.with_project_file(own, Path.cwd())
        endpoint = agent_flow.endpoint(variables)
        config.require_enabled()
        key = variables.get(endpoint.key_env, "").strip()
        if not key:
            raise ConfigError(
                f"No key is set. Set {endpoint.key_env} or ANTHROPIC_API_KEY. "
                "An endpoint that a project's .env names gets only a key from that same file."
            )
        if not (key.isascii() and key.isprintable()):
            raise ConfigError(f"{endpoint.key_env} has stray characters. Set it again.")
        table = config.settings.providers.get(agent_flow.PROVIDER, ProviderSettings())
        timeout = table.timeout or agent_flow.TIMEOUT_SECONDS
        table = replace(table, type="litellm", timeout=timeout, **endpoint._asdict())
        self._provider = LiteLlm(agent_flow.PROVIDER, table, config.keys)
        self._provider.key = key
        self._config = config
        self._project_secrets = Masker(variables)

    async def ask(self, mode: str, query: str, resources: Resources) -> str:
        """The endpoint's answer in that `mode` of web-search.sh. Raises EndpointError."""
        provider = self._provider
        body = chat_body(provider.model, self._masked(self._config.masker.query(query))) | search_tool(provider.shape)
        request, status = Request("POST", provider.endpoint("/chat/completions"), provider.bearer(), json=body), 200
        try:
            async with (
                metered(provider, resources, slot_by=Deadline.after(provider.time_limit), last_resort=True) as call,
                asyncio.timeout(provider.time_limit),
            ):
                reply = await call.send(request)
                status = reply.status
                provider.check(reply)
                return self._masked(_indented(reply) if mode == "raw" else await self._listing(reply, mode, call))
        except Skipped as skip:
            raise EndpointError(f"The endpoint was not asked: {skip.why}.") from None
        except Failure as failure:
            raise EndpointError(self._explain(failure, status)) from None

    async def _listing(self, reply: Reply, mode: str, call: Call) -> str:
        completion = reply.decode(Completion)
        text, sources = clean(completion.text).rstrip("\n"), completion.sources
        if not sources and completion.vertex_ai_grounding_metadata is None:  # nothing says that it did not search
            sources = completion.inline_links
        sources = [hit for hit in sources if urls.parse(hit.url)]
        if any(domains := self._config.domains):
            real = await resolve_redirects(sources, call, self._provider.url)
            admitted = [hit for hit in real if (address := urls.parse(hit.url)) and domains.admits(address)]
            if len(admitted) < len(sources):
                text = "(answer withheld: it draws on a source that webseek's domain rules keep out)"
            sources = admitted
        lines = [_line(hit) for hit in sources] or ["(no citations returned)"]
        return "\n".join(lines[:_SEARCH_LINES] if mode == "search" else [text, "", "## Sources", *lines])

    def _explain(self, failure: Failure, status: int) -> str:
        provider = self._provider
        if status == 200 and failure.kind == "bad_reply":
            return "The reply is not a chat completion. Check the endpoint's address."
        if status == 200:
            return f"The request failed: {explain.cause(provider, failure.kind, failure.detail)}."
        cause = explain.cause(provider, failure.kind)
        if failure.kind == "auth":
            cause += f"; check {provider.settings.key_env}"
        elif status == 400 and provider.shape == "googleSearchRetrieval":
            cause = "Gemini 2.0 and later need the tool shape googleSearch"
        elif status == 400:
            cause = "check its model and tool shape"
        elif status in (404, 405) or 300 <= status < 400:
            cause = "check the endpoint's address and the model"
        return f"HTTP {status} error: {cause}."

    def _masked(self, text: str) -> str:
        return self._project_secrets.known(self._config.masker.known(text))


def _line(hit: Hit) -> str:
    url = address.url if (address := urls.parse(hit.url)) else ""
    title = re.sub(r"[\[\]\\]", r"\\\g<0>", one_line(hit.title))
    return f"- [{title or url}]({url})"


def _indented(reply: Reply) -> str:
    """The reply as JSON that reads the same, with whatever a terminal would act on or hide left as escapes."""
    try:
        text = json.dumps(json.loads(reply.body), indent=2, ensure_ascii=False)
    except ValueError:
        raise Failure("bad_reply") from None
    return re.sub(r"[^\n -~]", lambda c: c[0] if clean(c[0]) == c[0] else json.dumps(c[0])[1:-1], text)

"""Checks whether an agent's tools get through its model server to the model.

Two requests differ only in the length of one tool's description. If the server counts more input tokens for the longer
one, the tool is in the prompt. That holds whether or not the model would choose to call it.
"""

import asyncio
from contextlib import aclosing
from typing import Any

import msgspec

from webseek.agents.base import ModelRoute, Remark
from webseek.config.settings import Settings
from webseek.core.data import dig
from webseek.core.limits import MAX_REPLY_BYTES
from webseek.core.masking import shown_url
from webseek.system import net

_SECONDS = 30  # a local server may have to load the model first
_PADDING_WORDS = 100
_SHORT = "Does nothing."
_LONG = _SHORT + " Never call it." * (_PADDING_WORDS // 3 + 1)
_START_GATEWAY = "Keep `webseek serve --upstream URL --hosted-search` running there, with your model server's URL."


async def check_route(route: ModelRoute, settings: Settings, may_send: bool) -> Remark | None:
    """What keeps the tools from the model, or why that is not known. None if they were seen to reach it."""
    fix = route.fix or (_START_GATEWAY if route.via_gateway else "")
    subject = f"`{route.session}` uses {route.provider} at {shown_url(route.url)}"

    def untested(reason: str) -> Remark:
        doubt = "" if route.via_gateway else " Many servers drop MCP tools in the form that it sends."
        return Remark(f"{subject}. Whether the tools reach the model was not tested: {reason}.{doubt}", fix)

    if not may_send:
        return untested("no request was sent")
    if route.has_key:
        return untested("doctor does not spend that provider's key")
    if not route.model:
        return untested("its settings name no `model`")
    try:
        async with asyncio.timeout(_SECONDS), aclosing(net.Network(settings.proxy, settings.ca_file)) as network:
            status, short = await _input_tokens(network, route, _SHORT)
            if status != 200:
                if (await _input_tokens(network, route, None))[0] != 200:
                    return untested(f"the server answers HTTP {status}, and fails without tools too")
                return Remark(f"{subject}, which refuses a request with the tools (HTTP {status}).", fix, fatal=True)
            _, long = await _input_tokens(network, route, _LONG)
    except TimeoutError:
        return untested(f"the server did not answer within {_SECONDS} s")
    except net.NetworkError as error:
        return untested(str(error))
    if not (short and long):
        return untested("the server reports no token counts")
    if long - short < _PADDING_WORDS // 2:
        return Remark(f"{subject}, which drops the tools, so the model cannot search.", fix, fatal=True)
    return None


async def _input_tokens(network: net.Network, route: ModelRoute, description: str | None) -> tuple[int, int]:
    """The status and input tokens of a request in Codex's form. With no `description`, it has no tools."""
    body: dict[str, Any] = {"model": route.model, "input": "Say OK.", "max_output_tokens": 16, "store": False}
    if description:
        parameters = {"type": "object", "properties": {}}
        tool = {"type": "function", "name": "nothing", "description": description, "parameters": parameters}
        body["tools"] = [{"type": "namespace", "name": "mcp__probe", "description": _SHORT, "tools": [tool]}]
        if route.offers_hosted_search:
            body["tools"].append({"type": "web_search", "external_web_access": False})
    headers = {"Content-Type": "application/json"}
    async with network.open("POST", f"{route.url}/responses", headers, msgspec.json.encode(body)) as response:
        reply = await net.read_body(response, MAX_REPLY_BYTES)
    try:
        tokens = dig(msgspec.json.decode(reply), "usage", "input_tokens")
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        tokens = 0
    return response.status_code, tokens if isinstance(tokens, int) else 0

"""Anthropic's Messages API with its web search tool: POST https://api.anthropic.com/v1/messages

A search that failed is an object in place of the list of results, under a 200 (anthropic 2.25).
"""

import re

from msgspec import Struct

from webseek.core.model import FailureKind, Hit, Query
from webseek.providers.base import Failure, Found, Reply, Request, Supports
from webseek.providers.fields import domain_fields
from webseek.providers.models.base import ModelProvider, grounded, refusal

_SPENT = r"credit balance|API usage limits|enforced_spend_limit_reached"
_KIND_OF_ERROR: dict[str, FailureKind] = {
    "too_many_requests": "rate_limited",
    "invalid_tool_input": "bad_request",
    "query_too_long": "bad_request",
    "request_too_large": "bad_request",
}


class _Source(Struct):
    url: str = ""
    title: str = ""
    page_age: str | None = None
    cited_text: str = ""  # the page's own words, and the only ones that are not encrypted

    def hit(self) -> Hit:
        return Hit(self.url, self.title, self.cited_text, self.page_age)


class _ToolError(Struct):
    error_code: str = ""


class _Block(Struct):
    type: str
    text: str = ""
    citations: list[_Source] | None = None
    content: list[_Source] | _ToolError | None = None


class _Message(Struct):
    content: list[_Block]
    stop_reason: str | None = None


class Anthropic(ModelProvider):
    label = "Anthropic"
    base_url = "https://api.anthropic.com"
    default_model = "claude-haiku-5-5"
    gateway_env = "ANTHROPIC_BASE_URL"
    latency = 10.0
    supports = Supports(domains="fields", max_chars=4_000)
    cost = "$10 per 1,000, plus tokens"
    verified = "SDK source, recorded replies"

    def request(self, query: Query) -> Request:
        tool: dict[str, object] = {"type": "web_search_20250305", "name": "web_search", "max_uses": 2}
        tool |= domain_fields(query, "allowed_domains", "blocked_domains")
        if query.country:
            tool["user_location"] = {"type": "approximate", "country": query.country.upper()}
        body = {
            "model": self.model,
            "max_tokens": 8_192,  # the default model thinks, and that counts too
            "messages": [{"role": "user", "content": self.prompt(query)}],
            "tools": [tool],
        }
        headers = {"x-api-key": self.key, "anthropic-version": "2023-06-01"}
        return Request("POST", self.endpoint("/v1/messages"), headers, json=body)

    def parse(self, reply: Reply) -> Found:
        if reply.status in (400, 429) and re.search(_SPENT, str(reply.peek("error"))):
            raise Failure("quota")
        self.check(reply)
        message = reply.decode(_Message)
        if message.stop_reason == "refusal":
            raise refusal()
        blocks = message.content
        searches = [at for at, block in enumerate(blocks) if block.type == "web_search_tool_result"]
        outcomes = [blocks[at].content for at in searches]
        listed = [source for outcome in outcomes if isinstance(outcome, list) for source in outcome]
        if not listed and outcomes and isinstance(outcomes[0], _ToolError):  # sent with HTTP 200
            raise Failure(_KIND_OF_ERROR.get(outcomes[0].error_code, "unavailable"))
        cited = [source for block in blocks for source in block.citations or ()]
        answer = "".join(block.text for block in blocks[max(searches, default=0) :])  # not "Let me search."
        return grounded((each.hit() for each in (*cited, *listed)), answer, searched=bool(searches))

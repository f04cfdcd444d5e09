"""OpenAI's Responses API with its web search tool: POST https://api.openai.com/v1/responses

The tool takes an allow list, but no block list, count or date (openai 3.76). Recorded replies show a real search with
no annotations, so the search call's own sources count too.
"""

from msgspec import Struct

from webseek.core.data import dig
from webseek.core.model import Hit, Query
from webseek.providers.base import Failure, Found, Reply, Request, Supports
from webseek.providers.fields import domain_fields
from webseek.providers.models.base import ModelProvider, grounded, refusal

_UNFINISHED = ("failed", "incomplete", "in_progress", "searching")


class _Source(Struct):
    url: str = ""
    title: str = ""
    snippet: str = ""

    def hit(self) -> Hit:
        return Hit(self.url, self.title, self.snippet)


class _Action(Struct):
    sources: list[_Source] | None = None


class _Text(Struct):
    text: str = ""
    annotations: list[_Source] | None = None


class _Item(Struct):
    type: str
    status: str | None = None
    action: _Action | None = None
    results: list[_Source] | None = None
    content: list[_Text] | None = None


class _Response(Struct):
    output: list[_Item]
    error: object = None
    status: str | None = None


class OpenAi(ModelProvider):
    label = "OpenAI"
    base_url = "https://api.openai.com"
    default_model = "gpt-6-luna"
    gateway_env = "OPENAI_BASE_URL"
    supports = Supports(domains="fields", max_chars=4_000)
    cost = "$10 per 1,000, plus tokens"
    verified = "SDK source, recorded replies"

    def request(self, query: Query) -> Request:
        country = {"country": query.country.upper()} if query.country else {}
        # Without a location it assumes the United States.
        tool: dict[str, object] = {"type": "web_search", "user_location": {"type": "approximate", **country}}
        if filters := domain_fields(query, "allowed_domains", ""):  # it has no block list
            tool["filters"] = filters
        body = {
            "model": self.model,
            "input": self.prompt(query),
            "tools": [tool],
            "tool_choice": "required",
            "include": ["web_search_call.action.sources", "web_search_call.results"],
            "store": False,
        }
        return Request("POST", self.endpoint("/v1/responses"), self.bearer(), json=body)

    def parse(self, reply: Reply) -> Found:
        if reply.status != 200 and reply.peek("error", "code") == "insufficient_quota":  # sent with HTTP 429
            raise Failure("quota")
        self.check(reply)
        response = reply.decode(_Response)
        calls = [item for item in response.output if item.type == "web_search_call"]
        texts = [text for item in response.output if item.type == "message" for text in item.content or ()]
        match dig(response.error, "code"):  # sent with HTTP 200
            case "rate_limit_exceeded":
                raise Failure("rate_limited")
            case "invalid_prompt" | "bio_policy":
                raise refusal()
        if response.status == "failed" or (calls and all(call.status in _UNFINISHED for call in calls)):
            raise Failure("unavailable", "its search tool failed")
        sources = [
            *(source for text in texts for source in text.annotations or ()),
            *(source for call in calls for source in call.results or ()),
            *(source for call in calls for source in (call.action or _Action()).sources or ()),
        ]
        answer = "\n\n".join(text.text for text in texts)
        return grounded((each.hit() for each in sources), answer, searched=bool(calls))

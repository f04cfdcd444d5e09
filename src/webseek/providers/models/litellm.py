"""A grounded model behind LiteLLM or another OpenAI-compatible gateway: POST <url>/chat/completions

The refusals told apart here are those of the real LiteLLM proxy, which tests/real/test_litellm.py runs.
"""

from collections.abc import Sequence

from webseek.config.compat.agent_flow import TOOL_SHAPES
from webseek.config.keys import Keys
from webseek.config.settings import ProviderSettings
from webseek.core.model import Hit, Query
from webseek.providers.base import Call, Failure, Found, Reply, Request, Supports
from webseek.providers.http import retry_after, seconds
from webseek.providers.models.base import ModelProvider, grounded
from webseek.providers.models.chat import Completion, chat_body, search_tool
from webseek.providers.models.google_grounding import GOOGLE_TERMS, cited_answer
from webseek.providers.source import Terms


class LiteLlm(ModelProvider):
    label = "a chat endpoint"
    needs_key = False
    supports = Supports(domains="site_allow", max_chars=4_000)
    terms = GOOGLE_TERMS
    cost = "the model's price"
    verified = "the real LiteLLM proxy in front of a mock of Gemini"

    def __init__(self, name: str, settings: ProviderSettings, keys: Keys, variables: Sequence[str] = ()) -> None:
        super().__init__(name, settings, keys, variables)
        self.needs_key = bool(settings.key_env)
        typed = (settings.tool_shape or TOOL_SHAPES[0]).lower()
        self.shape = next((shape for shape in TOOL_SHAPES if shape.lower() == typed), "")
        if self.shape == "web_search_options" and "gemini" not in self.model.lower():
            self.terms = Terms()

    def problem(self) -> str | None:
        if not self.url:
            return f"has no address; run `webseek config set providers.{self.name}.url URL`"
        if not self.shape:  # LiteLLM would drop a misspelt tool and answer from memory
            return f"has an unknown `tool_shape`; choose from {', '.join(TOOL_SHAPES)}"
        return super().problem()

    def request(self, query: Query) -> Request:
        headers = {**self.bearer(), "x-litellm-num-retries": "0"}  # or a 429 takes 20 s to reach us
        body = chat_body(self.model, self.prompt(query)) | search_tool(self.shape)
        return Request("POST", self.endpoint("/chat/completions"), headers, json=body)

    async def search(self, query: Query, call: Call) -> Found:
        reply = await call.send(self.request(query))
        self.check(reply)
        completion = reply.decode(Completion)
        # An unknown gateway's citation "content" may be the model's text and not the page's, so it is dropped.
        sources = [Hit(each.url, each.title) for each in completion.sources]
        found = grounded(sources, completion.text, searched=completion.searched)
        return await cited_answer(found, completion.groundings, query, call, self.url)

    def check(self, reply: Reply) -> None:
        match reply.status != 200 and reply.peek("error", "type"):
            case "no_db_connection":  # how a proxy without a database refuses a key, under a 400
                raise Failure("auth")
            case "budget_exceeded" | "insufficient_quota":
                raise Failure("quota")
        if reply.status == 429:
            wait = retry_after(reply) or seconds(reply.headers.get("llm_provider-retry-after"))
            raise Failure("rate_limited", retry_after=wait)
        self.check_model(reply)
        if reply.status == 400 and self.shape == "googleSearchRetrieval":
            raise Failure("bad_request", "HTTP 400; Gemini 2.0 and later need the tool shape googleSearch")
        if reply.status == 400:
            raise Failure("bad_request", "HTTP 400; check its model and tool shape")
        if reply.status == 500 and not self.key:
            raise Failure("unavailable", "HTTP 500, which is also how LiteLLM asks for a key; set its `key_env`")
        super().check(reply)

"""Gemini with Google Search: POST https://generativelanguage.googleapis.com/v1beta/models/MODEL:generateContent

It takes no filters (google-genai 3.12), and gives no page text. Google's terms forbid caching and mixing its results.
"""

from typing import Annotated
from urllib.parse import quote

from msgspec import Meta, Struct

from webseek.core.data import dig
from webseek.core.model import Query
from webseek.providers.base import Call, Failure, Found, Reply, Request, Supports
from webseek.providers.http import error_body, retry_after, seconds
from webseek.providers.models.base import ModelProvider, grounded, refusal
from webseek.providers.models.google_grounding import GOOGLE_TERMS, Grounding, cited_answer

_FILTERED = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")


class _Part(Struct):
    text: str = ""
    thought: bool = False


class _Content(Struct):
    parts: list[_Part] = []


class _Candidate(Struct, rename="camel"):
    content: _Content | None = None
    grounding_metadata: Grounding | None = None
    finish_reason: str | None = None


class _Response(Struct):
    candidates: Annotated[list[_Candidate], Meta(min_length=1)]


class Gemini(ModelProvider):
    label = "Google"
    base_url = "https://generativelanguage.googleapis.com"
    default_model = "gemini-flash-latest"
    gateway_env = "GOOGLE_GEMINI_BASE_URL"
    latency = 10.0
    supports = Supports(domains="site_allow", max_chars=4_000)
    terms = GOOGLE_TERMS
    cost = "$14 per 1,000 of its queries, plus tokens"
    verified = "SDK source, recorded replies"

    def request(self, query: Query) -> Request:
        path = f"/v1beta/models/{quote(self.model.removeprefix('models/'), safe='')}:generateContent"
        body = {
            "contents": [{"role": "user", "parts": [{"text": self.prompt(query)}]}],
            "tools": [{"google_search": {}}],
        }
        return Request("POST", self.endpoint(path), {"x-goog-api-key": self.key}, json=body)

    async def search(self, query: Query, call: Call) -> Found:
        reply = await call.send(self.request(query))
        self.check(reply)
        candidate = reply.decode(_Response).candidates[0]
        if candidate.finish_reason in _FILTERED:
            raise refusal()
        grounding = candidate.grounding_metadata or Grounding()
        answer = "".join(part.text for part in (candidate.content or _Content()).parts if not part.thought)
        found = grounded(grounding.sources, answer, searched=bool(grounding.web_search_queries))
        return await cited_answer(found, [grounding], query, call, self.url)

    def check(self, reply: Reply) -> None:
        body = error_body(reply)
        details = dig(body, "error", "details")
        details = details if isinstance(details, list) else []
        if any(dig(each, "reason") == "API_KEY_INVALID" for each in details):  # sent with HTTP 400
            raise Failure("auth")
        if reply.status == 429:
            delay = next(filter(None, (dig(each, "retryDelay") for each in details)), "")
            wait = retry_after(reply) or seconds(str(delay).removesuffix("s"))
            daily = any("PerDay" in str(dig(each, "violations")) for each in details)
            if daily or (wait is None and "current quota" in str(dig(body, "error", "message"))):
                raise Failure("quota", "its allowance is used up; a free key has none for Gemini 3 and later")
            raise Failure("rate_limited", retry_after=wait)
        if dig(body, "promptFeedback", "blockReason"):
            raise refusal()
        super().check(reply)

"""Any model with OpenRouter's own search tool: POST https://openrouter.ai/api/v1/chat/completions

The tool's parameters are as in openrouter 1.3. The model decides whether to search.
"""

from webseek.core.model import Query
from webseek.providers.base import Failure, Found, Reply, Request, Supports
from webseek.providers.fields import domain_fields
from webseek.providers.models.base import ModelProvider, grounded, refusal
from webseek.providers.models.chat import Completion, chat_body


class OpenRouter(ModelProvider):
    label = "OpenRouter"
    base_url = "https://openrouter.ai"
    default_model = "~openai/gpt-mini-latest"  # an alias that OpenRouter moves on to each new release
    supports = Supports(domains="fields", max_chars=4_000)
    cost = "$7 per 1,000, plus tokens"
    verified = "SDK source, recorded replies"

    def request(self, query: Query) -> Request:
        parameters = {
            "engine": "exa",  # the models' own engines give no page text, and at times no citations
            "max_results": query.count,
            "max_uses": 1,
            "user_location": query.country and {"type": "approximate", "country": query.country.upper()},
            **domain_fields(query, "allowed_domains", "excluded_domains"),
        }
        tools = {"tools": [{"type": "openrouter:web_search", "parameters": parameters}]}
        body = chat_body(self.model, self.prompt(query)) | tools
        return Request("POST", self.endpoint("/api/v1/chat/completions"), self.bearer(), json=body)

    def parse(self, reply: Reply) -> Found:
        if reply.status == 403:  # here a 403 does not mean a wrong key
            if reply.peek("error", "metadata", "reasons"):
                raise refusal()
            if "limit exceeded" in str(reply.peek("error", "message")):
                raise Failure("quota")
        self.check(reply)
        completion = reply.decode(Completion)
        return grounded(completion.sources, completion.text, searched=completion.searched)

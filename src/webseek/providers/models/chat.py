"""The `/chat/completions` wire format, including each field in which gateways report citations."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from webseek.core import urls
from webseek.core.data import dig
from webseek.core.model import Hit
from webseek.providers.fields import web_links
from webseek.providers.models.base import merged
from webseek.providers.models.google_grounding import Grounding
from webseek.providers.models.redirects import REDIRECT_HOST

_MOST_GROUNDINGS = 10


def chat_body(model: str, prompt: str) -> dict[str, Any]:
    return {"model": model, "messages": [{"role": "user", "content": prompt}]}


def search_tool(shape: str) -> dict[str, Any]:
    """The members of a request that switch search on, in one of `agent_flow.TOOL_SHAPES`."""
    return {shape: {"search_context_size": "medium"}} if shape == "web_search_options" else {"tools": [{shape: {}}]}


class _Citation(Struct):
    url: str | None = None
    title: str | None = None
    content: str | None = None  # the page's own text, at OpenRouter


class _Annotation(Struct):
    url_citation: _Citation | None = None


class _Part(Struct):
    text: str | None = None


class _Message(Struct):
    content: str | list[_Part] | None = None
    annotations: list[_Annotation] | None = None
    grounding_metadata: Grounding | list[Grounding] | None = None
    provider_specific_fields: Any = None


class _Choice(Struct):
    message: _Message


class Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    vertex_ai_grounding_metadata: Grounding | list[Grounding] | None = None  # LiteLLM's; [] if there was no search
    grounding_metadata: Grounding | list[Grounding] | None = None
    usage: Any = None

    @property
    def text(self) -> str:
        content = self.choices[0].message.content or ""
        return content if isinstance(content, str) else "".join(part.text or "" for part in content)

    @property
    def groundings(self) -> list[Grounding]:
        places = self.vertex_ai_grounding_metadata, self.choices[0].message.grounding_metadata, self.grounding_metadata
        groundings: list[Grounding] = []
        for place in filter(None, places):
            groundings += place if isinstance(place, list) else [place]
        return groundings[:_MOST_GROUNDINGS]

    @property
    def citations(self) -> list[Hit]:
        """The sources that the gateway reports. Grounding comes first: LiteLLM's annotations hold only some of it."""
        cited = (each.url_citation for each in self.choices[0].message.annotations or ())
        annotated = [Hit(each.url or "", each.title or "", text=each.content or "") for each in cited if each]
        return merged([*(hit for grounding in self.groundings for hit in grounding.sources), *annotated])

    @property
    def inline_links(self) -> list[Hit]:
        """The Markdown links in the text. A model also writes these from memory: see `searched`."""
        return merged(Hit(link["target"], link["text"]) for link in web_links(self.text))

    @property
    def searched(self) -> bool:
        """Whether the reply has evidence of a search other than the model's own text."""
        tallies = ("prompt_tokens_details", "server_tool_use", "server_tool_use_details")
        return bool(
            self.citations
            or any(grounding.web_search_queries for grounding in self.groundings)
            or any(dig(self.usage, tally, "web_search_requests") for tally in tallies)
            or dig(self.choices[0].message.provider_specific_fields, "web_search_calls")
            or any((address := urls.parse(hit.url)) and address.host == REDIRECT_HOST for hit in self.inline_links)
        )

    @property
    def sources(self) -> list[Hit]:
        return self.citations or (self.inline_links if self.searched else [])

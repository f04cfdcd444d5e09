"""Exa's search: POST https://api.exa.ai/search, or without a key POST https://mcp.exa.ai/mcp

It takes one domain list, with paths, and a filter by date drops pages that have none (exa-py 2.30). The keyless
endpoint's tools and its text format are as in exa-mcp-server's source.
"""

import re
from typing import Any

from msgspec import Struct

from webseek.core.model import Hit, Query
from webseek.providers.base import Call, Failure, Found, Reply, Request, Supports
from webseek.providers.decoding import convert, decode
from webseek.providers.fields import domain_fields, start_date
from webseek.providers.http import HttpProvider
from webseek.providers.mcp.hosted import HostedMcpProvider

_ADVANCED_TOOL = "web_search_advanced_exa"
# Highlights hold `---` lines too, so a record starts only where a title and a URL follow.
_RECORD_BREAK = re.compile(r"\n\n---\n\n(?=Title: .*\nURL: )")
_RECORD = re.compile(r"Title: (.*)\nURL: (.*)(?:\nPublished: (.*))?(?:\nAuthor: .*)?(?:\n(?:Highlights|Text):)?")


class _Result(Struct, rename="camel"):
    url: str = ""
    title: str = ""
    published_date: str | None = None
    highlights: list[str] = []
    text: str = ""  # cut to the length that we asked for

    def hit(self) -> Hit:
        return Hit(self.url, self.title, published=self.published_date, text="\n\n".join(self.highlights) or self.text)


class _Results(Struct):
    results: list[_Result]

    def found(self) -> Found:
        return Found([each.hit() for each in self.results])


def _filters(query: Query) -> dict[str, Any]:
    fields = {
        **domain_fields(query, "includeDomains", "excludeDomains", paths=True),
        "startPublishedDate": start_date(query),
        "userLocation": query.country and query.country.upper(),
    }
    return {name: value for name, value in fields.items() if value}


class Exa(HttpProvider):
    label = "Exa"
    base_url = "https://api.exa.ai"
    rate = 10
    supports = Supports(domains="fields", since=True)
    cost = "$7 per 1,000; $10 a month free"
    verified = "SDK source, recorded replies"

    def request(self, query: Query) -> Request:
        body = {"query": query.text, "numResults": query.count, "type": "auto", "contents": {"highlights": True}}
        return Request("POST", self.endpoint("/search"), {"x-api-key": self.key}, json=body | _filters(query))

    def parse(self, reply: Reply) -> Found:
        self.check(reply)
        return reply.decode(_Results).found()


class ExaKeyless(HostedMcpProvider):
    label = "Exa"
    base_url = "https://mcp.exa.ai"
    latency = 2.0
    rate = 2
    supports = Supports(domains="fields", since=True)
    cost = "free; about 50 a day"
    verified = "server source, recorded replies (the filtering tool: source only)"

    async def search(self, query: Query, call: Call) -> Found:
        """Search with the better-tested plain tool, or with the advanced one if the query has filters."""
        if filters := _filters(query):
            arguments = {"query": query.text, "numResults": query.count, "enableHighlights": True}
            request = self.tool_call(
                _ADVANCED_TOOL, arguments | filters | {"textMaxCharacters": 2_000}, tools=_ADVANCED_TOOL
            )
            try:
                return self.parse(await call.send(request))
            except Failure as failure:
                if failure.kind != "bad_request":
                    raise
        return await super().search(query, call)

    def request(self, query: Query) -> Request:
        return self.tool_call(
            "web_search_exa", {"query": query.text, "objective": query.text, "numResults": query.count}
        )

    def parse(self, reply: Reply) -> Found:
        result = self.tool_result(reply)
        if result.meta.get("ai.exa/rateLimited"):  # a shared pool, which can clear in a second
            raise Failure("rate_limited", retry_after=5)
        if result.text.startswith("No search results found"):
            return Found([])
        if result.text.startswith("{"):
            members = decode(result.text, dict)
            if "requestId" in members:  # exa-mcp-server leaves an empty list out
                members.setdefault("results", [])
            return convert(members, _Results).found()
        heads = list(filter(None, map(_RECORD.match, _RECORD_BREAK.split(result.text))))
        if not heads:
            raise Failure("bad_reply")
        return Found([_hit(head) for head in heads])


def _hit(head: re.Match[str]) -> Hit:
    title, url, published = head.groups()
    return Hit(url, "" if title == "N/A" else title, published=published, text=head.string[head.end() :].strip())

"""Requests to `/search`, in SearXNG's, Tavily's and LiteLLM's formats."""

from webseek.core.errors import UsageError
from webseek.core.model import Caller, Outcome, Result
from webseek.server.search_formats import JsonRequest, SearxngRequest, parse

PIECES = [*"-_ .,/*\n全", "a.example", "de", "week", "0001-01-01", "9999-12-31", "0", "99"]
REQUESTS = {
    SearxngRequest: {"q": "widgets", "format": "json", "pageno": "2", "language": "pt-BR", "time_range": "day"},
    JsonRequest: {
        "query": ["widgets", "ports"],
        "max_results": 3,
        "include_domains": ["a.example"],
        "search_domain_filter": ["-b.example"],
        "days": 3,
        "end_date": "2026-01-01",
        "country": "germany",
        "language": "de",
    },
}
OUTCOME = Outcome("", results=[Result("Widgets", "https://a.example/", "Ports.", "2025-12-31", "a")])


def requests(chance):
    """A request is refused with a reason, or gives valid queries and a reply."""
    for kind, fields in REQUESTS.items():
        if isinstance(damaged := chance.damaged(fields, PIECES), dict):
            try:
                request = parse(damaged, kind)
                queries = request.queries(Caller())
            except UsageError:
                continue
            assert all(1 <= query.count <= 20 for query in queries)
            assert len(request.reply(OUTCOME, 0).results) <= 1


TARGETS = {"search-formats": requests}

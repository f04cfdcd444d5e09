"""The forms in which MCP servers return results, and refusals that look like them."""

import json

import pytest

from webseek.config.settings import ProviderSettings
from webseek.providers.base import Failure
from webseek.providers.mcp.replies import hits_of
from webseek.providers.mcp.tools import choose_tool

A, B = "https://a.example/x", "https://b.example/wiki/Y_(z)"
PAGES = [{"url": A, "title": "One", "snippet": "First."}, {"link": B, "name": "Two", "description": "Second."}]


@pytest.mark.parametrize(
    "blocks",
    [
        [json.dumps(PAGES)],
        [json.dumps(json.dumps({"data": {"web": PAGES}, "images": [{"url": f"{A}.png", "title": "Picture"}]}))],
        [json.dumps(page) for page in PAGES],
        [f"Title: One\nDescription: First.\nURL: {A}\nRelevance Score: 1.0\n\nTitle: Two\nContent: Second.\nURL: {B}"],
        [f"Title: One\nURL: {A}\nHighlights:\nFirst.\n\n---\n\nTitle: Two\nURL: {B}\nText: Second."],
        [f"Title: One\r\nURL: {A}\r\nSnippet: First.\r\n\r\nTitle: Two\r\nURL: {B}\r\nSnippet: Second.\r\n"],
        [f"Found 2 results:\n\n1. One\n   URL: {A}\n   Summary: First.\n\n2. Two\n   URL: {B}\n   Summary: Second."],
        [f"## One\n**URL:** {A}\n**Snippet:** First.\n## Two\n**URL:** <{B}>\n**Snippet:** Second."],
        [f"1. [One]({A}) - First.\n2. **[Two]({B})**\n   Second."],
    ],
)
def test_results(blocks):
    hits = hits_of(blocks, None, "q", failed=False)
    assert [(hit.url, hit.title, hit.snippet) for hit in hits] == [(A, "One", "First."), (B, "Two", "Second.")]


def test_structured_content_comes_first():
    assert [hit.url for hit in hits_of(["2 results"], {"results": PAGES}, "q", failed=False)] == [A, B]


@pytest.mark.parametrize(
    "text", [f"Title: Rate limit exceeded\nURL: {A}\nContent: 429 quota", f"[Invalid API key]({A}): 401 Unauthorized"]
)
def test_a_page_about_errors_is_a_result(text):
    assert [hit.url for hit in hits_of([text], None, "q", failed=False)] == [A]


@pytest.mark.parametrize("text", ["[]", '{"results": []}', 'No results found for "rate limit 429".', "Found 0 results"])
def test_nothing_found(text):
    assert hits_of([text], None, "rate limit 429", failed=False) == []


@pytest.mark.parametrize(
    ("text", "failed", "kind"),
    [
        ("", False, "bad_reply"),
        ("I am a teapot", False, "bad_reply"),
        ('{"error": "broken", "results": []}', False, "bad_reply"),
        (json.dumps({"error": "Invalid API key", "url": A, "title": "Get one"}), False, "auth"),
        (f"Your monthly quota is used up. See [plans]({A}).", False, "quota"),
        ("MCP error -32602: Input validation error", True, "bad_request"),
        ("Query is too long.", True, "bad_request"),
        ("fetch failed: http://localhost:429/search?q=rate+limit", True, "unavailable"),
    ],
)
def test_refusals(text, failed, kind):
    with pytest.raises(Failure) as failure:
        hits_of([text], None, "rate limit", failed=failed)
    assert failure.value.kind == kind


def test_a_short_query_is_not_cut_out_of_other_words():
    with pytest.raises(Failure) as failure:
        hits_of(["Too many requests"], None, "re", failed=True)
    assert failure.value.kind == "rate_limited"


def test_an_ill_formed_schema_is_a_failure_of_the_server():
    with pytest.raises(Failure, match="needs more arguments"):
        choose_tool({"search": {"properties": {"q": True}, "required": ["q", []]}}, ProviderSettings(), "mine")

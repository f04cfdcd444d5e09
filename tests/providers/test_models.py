"""Searching through a model: citations, redirect links, memory, keys and terms."""

import pytest

from providers import replies
from providers.contract import KEY, URLS
from support.asking import ask
from support.fakes import Reply, by_path, searxng
from support.user import configure, search, statuses
from webseek.config.load import Config
from webseek.core.errors import ConfigError
from webseek.engine.search.chain import Chain
from webseek.providers.models.base import MAX_MENTIONS

LINKED = f"See [the guide]({URLS[0]}) and [this](https://two.example/a_(b)), not ![a picture](https://x.example/p.png)."


def support(chunks, **segment):
    return {"segment": segment, "groundingChunkIndices": chunks}


def urls_of(outcome):
    return [result.url for result in outcome.results]


@pytest.mark.parametrize("kind", ["gemini", "litellm"])
@pytest.mark.parametrize(
    ("supports", "answer"),
    [
        ([support([0, 1], endIndex=9)], "設定。[1][2]Next."),
        ([support([1], startIndex=9, endIndex=14, text="Next."), support([0], text="設定。")], "設定。[1]Next.[2]"),
        ([support([0], endIndex=8), support([0], endIndex=99), support([7, -1], endIndex=9)], "設定。Next."),
    ],
)
def test_markers_are_placed_by_bytes_and_the_sentence_is_no_snippet(kind, supports, answer, serve):
    serve(kind, getattr(replies, kind)(URLS, "設定。Next.", supports=supports))
    outcome = ask()
    assert outcome.answer == answer
    assert [result.snippet for result in outcome.results] == ["", ""]


@pytest.fixture
def redirecting(serve, fake):
    """A gateway that cites three links of its own, two of which lead to one page."""
    server = serve("litellm")
    links = [f"{server.url}/redirect/{n}" for n in range(3)]
    supports = [support([1], text="One."), support([2], text="Two.")]
    targets = {f"/redirect/{n}": Reply("", 302, {"location": url}) for n, url in enumerate([URLS[0], *URLS])}
    server.script = by_path(
        {"/chat/completions": Reply(replies.litellm(links, "One. Two.", supports=supports)), **targets}
    )
    return server


def test_redirect_links_are_resolved_without_the_key(redirecting):
    outcome = ask()
    assert (urls_of(outcome), outcome.answer) == (list(URLS), "One.[1] Two.[2]")
    assert [seen.headers.get("authorization") for seen in redirecting.seen[1:]] == [None] * 3


def test_the_filter_judges_the_real_host(redirecting):
    outcome = ask(blocked=["one.example"])
    assert (urls_of(outcome), outcome.answer) == ([URLS[1]], None)


def test_no_other_link_and_no_target_is_visited(serve, fake):
    elsewhere, server = fake(Reply("", 302, {"location": URLS[0]})), serve("litellm")
    cited = [f"{server.url}/redirect/0", f"{elsewhere.url}/redirect/1"]
    moved = Reply("", 302, {"location": f"{elsewhere.url}/page"})
    server.script = by_path({"/chat/completions": Reply(replies.litellm(cited)), "/redirect/0": moved})
    assert urls_of(ask()) == [f"{elsewhere.url}/page", cited[1]]
    assert elsewhere.seen == []


@pytest.mark.parametrize(
    ("title", "rules", "expected"),
    [
        ("one.example", {}, "link"),
        ("one.example", {"blocked": ["one.example"]}, None),
        ("one.example", {"allowed": ["one.example"]}, "https://one.example/"),
        ("A title that names no site", {"blocked": ["one.example"]}, None),
    ],
)
def test_a_link_that_does_not_resolve_cannot_pass_a_rule(title, rules, expected, serve):
    server = serve("litellm")
    link = f"{server.url}/grounding-api-redirect/1"
    server.script = by_path({"/chat/completions": Reply(replies.litellm([link], title=title))})
    assert urls_of(ask(**rules)) == {"link": [link], None: []}.get(expected, [expected])


@pytest.mark.parametrize(
    "reply",
    [
        replies.completion(vertex_ai_grounding_metadata=[replies.grounding(URLS)]),
        replies.completion(grounding_metadata=replies.grounding(URLS)),
        replies.completion(message={"grounding_metadata": replies.grounding(URLS)}),
        replies.completion(message=replies.annotations([*URLS, URLS[0]], content="The model's sentence.")),
    ],
)
def test_citations_are_found_in_each_place(reply, serve):
    serve("litellm", reply)
    assert [(result.url, result.snippet) for result in ask().results] == [(url, "") for url in URLS]


def test_inline_links_count_only_after_a_search(serve):
    serve("litellm", replies.completion(LINKED, usage={"prompt_tokens_details": {"web_search_requests": 1}}))
    assert urls_of(ask()) == [URLS[0], "https://two.example/a_(b)"]
    serve("litellm", replies.completion(LINKED))
    assert statuses(ask()) == {"litellm": "no_search"}


def test_only_so_many_mentions_of_sources_are_read(serve):
    text = f"[a]({URLS[0]})" * MAX_MENTIONS + f"[b]({URLS[1]})"
    serve("litellm", replies.completion(text, usage={"server_tool_use": {"web_search_requests": 1}}))
    assert urls_of(ask()) == [URLS[0]]


def test_anthropics_cited_text_is_the_pages_own(serve):
    serve("anthropic")
    outcome = ask()
    assert (outcome.answer, outcome.results[0].snippet) == (replies.ANSWER, replies.TEXT)


def test_geminis_thoughts_are_not_its_answer(serve):
    reply = replies.gemini(URLS)
    reply["candidates"][0]["content"]["parts"].insert(0, {"text": "Hmm.", "thought": True})
    serve("gemini", reply)
    assert ask().answer == replies.ANSWER


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("GoogleSearchRetrieval", {"tools": [{"googleSearchRetrieval": {}}]}),
        ("web_search_options", {"web_search_options": {"search_context_size": "medium"}}),
    ],
)
def test_tool_shapes(typed, sent, serve):
    server = serve("litellm", tool_shape=typed)
    ask()
    assert {name: value for name, value in server.seen[0].json.items() if name not in ("model", "messages")} == sent


@pytest.mark.parametrize(
    ("table", "fix"),
    [
        ({"model": "m"}, "url"),
        ({"url": "http://localhost:1"}, "model"),
        ({"url": "http://localhost:1", "model": "m", "tool_shape": "google"}, "googleSearch"),
        ({"url": "http://localhost:1", "model": "m", "key_env": "MY_KEY"}, "keys set MY_KEY"),
    ],
)
def test_an_incomplete_endpoint_names_what_it_lacks(table, fix):
    configure(chain=["litellm"], providers={"litellm": table})
    with pytest.raises(ConfigError, match=fix):
        ask()


@pytest.mark.parametrize(("kind", "variable"), [("anthropic", "ANTHROPIC_BASE_URL"), ("openai", "OPENAI_BASE_URL")])
def test_a_gateways_key_goes_to_no_other_host(kind, variable, serve, monkeypatch):
    server = serve(kind)
    monkeypatch.setenv(variable, "https://gateway.example/v1")
    with pytest.raises(ConfigError, match=variable):
        ask()
    assert server.seen == []
    monkeypatch.setenv(variable, f"{server.url}/")
    assert ask().results


@pytest.mark.parametrize(("kind", "requests"), [("gemini", 2), ("litellm", 2), ("brave", 2), ("openai", 1)])
def test_results_are_cached_only_where_the_terms_allow(kind, requests, serve):
    server = serve(kind, rate=1_000)
    assert ask().results == ask().results
    assert len(server.seen) == requests


def test_googles_links_are_not_read(serve, fake):
    page = fake(Reply("<p>Widgets.</p>"))
    serve("gemini", replies.gemini([page.url]), settings={"read": {"allow_hosts": ["127.0.0.1"]}})
    assert "forbid reading" in ask(read=True).notes[0]
    assert page.seen == []


def test_googles_results_are_never_mixed_with_others(serve, fake, tmp_path):
    other = {"type": "searxng", "url": fake(searxng("https://other.example/")).url}
    google = {"url": serve("gemini").url}
    configure(chain=["gemini", "other"], providers={"gemini": google, "other": other})
    (tmp_path / "guide.md").write_text("# Widget settings\n\nThe settings of a widget.", "utf-8")
    assert search(providers=("docs",), docs=(str(tmp_path),)).results
    assert {result.provider for result in search(docs=(str(tmp_path),)).results} == {"gemini"}
    assert {result.provider for result in search(merge=True).results} == {"other"}


def test_a_table_alone_does_not_choose_a_model(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    configure(providers={"openai": {"model": "m"}})
    assert "openai" not in Chain(Config()).names

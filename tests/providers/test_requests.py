"""What each vendor is sent, and what is made of its particular replies."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest

from providers import replies
from providers.contract import KEY, QUERY, URLS
from support.asking import ask
from support.fakes import Reply, by_request, hang
from support.user import cli_json, configure
from webseek.config.keys import Keys
from webseek.config.load import Config
from webseek.config.settings import ProviderSettings
from webseek.core.model import Query
from webseek.engine.search.chain import Chain
from webseek.providers import Failure, registry
from webseek.providers import Reply as Received
from webseek.providers.sites.keywords import keywords

BEARER = ("authorization", f"Bearer {KEY}")
ALLOWED = ["one.example"]
SITE = f"{QUERY} site:one.example"


class WeekAgo:
    """Equal to the date a week ago, also if midnight has just passed."""

    def __eq__(self, day):
        return timedelta(days=7) <= datetime.now(UTC) - datetime.fromisoformat(f"{day}T00:00Z") < timedelta(days=8.1)


# For 3 results of the last week from one.example, in Germany and in Japanese. Under domain rules twice 3 are asked for.
SENT = {
    "searxng": (
        "/search",
        ("accept", "application/json"),
        {"q": SITE, "format": "json", "time_range": "week", "language": "ja"},
    ),
    "brave": (
        "/res/v1/web/search",
        ("x-subscription-token", KEY),
        {"q": SITE, "count": "6", "freshness": "pw", "country": "DE", "search_lang": "jp"},
    ),
    "tavily": (
        "/search",
        BEARER,
        {"query": QUERY, "max_results": 6, "time_range": "week", "country": "germany", "include_domains": ALLOWED},
    ),
    "exa": (
        "/search",
        ("x-api-key", KEY),
        {"numResults": 6, "includeDomains": ALLOWED, "startPublishedDate": WeekAgo(), "userLocation": "DE"},
    ),
    "parallel": (
        "/v1/search",
        ("x-api-key", KEY),
        {
            "mode": "fast",
            "search_queries": [QUERY],
            "advanced_settings": {
                "max_results": 6,
                "location": "de",
                "source_policy": {"include_domains": ALLOWED, "after_date": WeekAgo()},
            },
        },
    ),
    "firecrawl": ("/v2/search", BEARER, {"limit": 6, "tbs": "qdr:w", "country": "DE", "includeDomains": ALLOWED}),
    "serpapi": (
        "/search",
        ("accept", "application/json"),
        {"q": SITE, "num": "6", "tbs": "qdr:w", "gl": "de", "hl": "ja", "api_key": KEY},
    ),
    "serper": ("/search", ("x-api-key", KEY), {"q": SITE, "num": 6, "tbs": "qdr:w", "gl": "de", "hl": "ja"}),
    "perplexity": (
        "/search",
        BEARER,
        {"max_results": 6, "search_recency_filter": "week", "search_domain_filter": ALLOWED, "country": "DE"},
    ),
    "linkup": (
        "/v1/search",
        BEARER,
        {"q": QUERY, "outputType": "searchResults", "maxResults": 6, "fromDate": WeekAgo(), "includeDomains": ALLOWED},
    ),
    "you": (
        "/v1/search",
        ("x-api-key", KEY),
        {"count": 6, "freshness": "week", "country": "DE", "language": "JA", "include_domains": ALLOWED},
    ),
    "kagi": (
        "/api/v1/search",
        BEARER,
        {"limit": 6, "filters": {"after": WeekAgo()}, "lens": {"sites_included": ALLOWED, "search_region": "DE"}},
    ),
    "jina": ("/", ("x-respond-with", "no-content"), {"q": SITE, "count": "6", "gl": "de", "hl": "ja"}),
    "ollama": ("/api/web_search", BEARER, {"query": SITE, "max_results": 6}),
    "zai": (
        "/api/paas/v4/web_search",
        BEARER,
        {"search_engine": "search-prime", "search_domain_filter": "one.example", "search_recency_filter": "oneWeek"},
    ),
    "gemini": (
        "/v1beta/models/gemini-flash-latest:generateContent",
        ("x-goog-api-key", KEY),
        {"tools": [{"google_search": {}}]},
    ),
    "litellm": ("/chat/completions", ("x-litellm-num-retries", "0"), {"tools": [{"googleSearch": {}}]}),
    "openai": (
        "/v1/responses",
        BEARER,
        {
            "store": False,
            "tools": [
                {
                    "type": "web_search",
                    "user_location": {"type": "approximate", "country": "DE"},
                    "filters": {"allowed_domains": ALLOWED},
                }
            ],
        },
    ),
    "anthropic": (
        "/v1/messages",
        ("x-api-key", KEY),
        {
            "tools": [
                {
                    "type": "web_search_20250305",
                    "name": "web_search",
                    "max_uses": 2,
                    "allowed_domains": ALLOWED,
                    "user_location": {"type": "approximate", "country": "DE"},
                }
            ]
        },
    ),
    "openrouter": (
        "/api/v1/chat/completions",
        BEARER,
        {
            "tools": [
                {
                    "type": "openrouter:web_search",
                    "parameters": {
                        "engine": "exa",
                        "max_results": 6,
                        "max_uses": 1,
                        "allowed_domains": ALLOWED,
                        "user_location": {"type": "approximate", "country": "DE"},
                    },
                }
            ]
        },
    ),
}


def fields(seen):
    return seen.json if seen.body else seen.params


def built(kind, **table):
    return registry.build(kind, ProviderSettings(**table), Keys())


@pytest.mark.parametrize("kind", SENT)
def test_filters_become_the_vendors_own_fields(kind, serve):
    server = serve(kind, settings={"country": "de", "language": "ja"})
    outcome = ask(allowed=ALLOWED, blocked=["bad.example"], count=3, since="week")
    path, header, expected = SENT[kind]
    [seen] = server.seen
    assert (seen.path, seen.headers[header[0]]) == (path, header[1])
    assert {name: fields(seen).get(name) for name in expected} == expected
    assert b"bad.example" not in seen.body + seen.target.encode()  # most vendors refuse two lists
    assert [result.url for result in outcome.results] == [URLS[0]]


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [
        ("brave", "q", f"{QUERY} -site:bad.example"),
        ("perplexity", "search_domain_filter", ["-bad.example"]),
        ("kagi", "lens", {"sites_excluded": ["bad.example"]}),
        ("linkup", "excludeDomains", ["bad.example"]),
        ("you", "exclude_domains", ["bad.example"]),
    ],
)
def test_a_blocked_path_does_not_block_its_whole_host(kind, field, value, serve):
    server = serve(kind)
    ask(blocked=["bad.example", "one.example/old"])
    assert fields(server.seen[0])[field] == value


def test_parallel_is_given_paths(serve):
    server = serve("parallel")
    ask(allowed=["one.example/widgets"])
    assert server.seen[0].json["advanced_settings"]["source_policy"] == {"include_domains": ["one.example/widgets"]}


def test_more_allowed_hosts_than_a_vendor_takes_are_left_to_the_engine(serve):
    server = serve("perplexity")
    outcome = ask(allowed=[*ALLOWED, *(f"site{n}.example" for n in range(20))])
    assert "search_domain_filter" not in server.seen[0].json
    assert [result.url for result in outcome.results] == [URLS[0]]


@pytest.mark.parametrize(
    ("kind", "field", "language", "sent"),
    [
        ("brave", "search_lang", "zh", "zh-hans"),
        ("brave", "search_lang", "xx", None),
        ("searxng", "language", "zh-hant", "zh-TW"),
        ("serpapi", "hl", "zh-hans", "zh-cn"),
        ("serpapi", "hl", "xx", None),
        ("you", "language", "pt", "PT-BR"),
    ],
)
def test_a_language_is_respelt_or_left_out_with_a_note(kind, field, language, sent, serve):
    server = serve(kind, settings={"language": language})
    outcome = ask()
    assert fields(server.seen[0]).get(field) == sent
    assert bool(outcome.notes) == (sent is None)


@pytest.mark.parametrize("kind", [kind for kind, row in registry.ROWS.items() if row.keys and row.joins != "first"])
def test_a_search_key_switches_its_provider_on_but_a_general_key_does_not(kind, monkeypatch):
    general = ("github", "litellm", "gemini", "openai", "anthropic", "openrouter")
    configure(keyless=False)
    for variable in registry.ROWS[kind].keys:
        monkeypatch.setenv(variable, KEY)
        assert Chain(Config()).names == ([] if kind in general else [kind])
        monkeypatch.delenv(variable)


def test_results_about_rate_limits_are_results(serve):
    serve("tavily", {"results": [{"url": URLS[0], "title": "429 Too Many Requests", "content": "rate limit quota"}]})
    assert [result.title for result in ask().results] == ["429 Too Many Requests"]


@pytest.mark.parametrize("kind", ["brave", "searxng", "stackexchange"])
def test_one_pages_endless_entity_does_not_spoil_the_reply(kind, serve):
    reply = json.dumps(getattr(replies, kind)(URLS)).replace(replies.TITLE, f"a &amp; &#{'9' * 5_000};", 1)
    serve(kind, Reply(reply))
    assert [result.title[:3] for result in ask().results] == ["a &", "Wid"]


@pytest.mark.parametrize("moment", [2**63, -(2**63), 10**30])
def test_an_impossible_time_is_no_date(moment, serve):
    serve("stackexchange", {"items": [{"link": URLS[0], "creation_date": moment}]})
    assert [result.published for result in ask().results] == [None]


def test_stack_exchange_is_read_for_one_page_of_posts(serve):
    server = serve("stackexchange", replies.stackexchange([URLS[0]] * 5_000))
    assert ask().results
    assert server.seen[1].path.count(";") == 99


def test_an_event_stream_is_utf8_and_splits_only_at_line_ends(serve):
    serve("exa", replies.exa_keyless(URLS[:1], "widget 全\u0085角\u2028frobnication"), keyless=True)
    assert ask().results[0].snippet.split() == ["widget", "全", "角", "frobnication"]


@pytest.mark.parametrize(
    "gone",
    [
        Reply({"jsonrpc": "2.0", "id": 1, "error": {"code": -32602, "message": "no such tool"}}),
        replies.tool_result("web_search_advanced_exa error (400): no such filter", isError=True),
    ],
)
def test_keyless_exa_does_without_its_filtering_tool(gone, serve):
    server = serve("exa", by_request(lambda seen: gone if seen.params else replies.exa_keyless(URLS)), keyless=True)
    assert [result.url for result in ask(allowed=ALLOWED).results] == [URLS[0]]
    assert [seen.json["params"]["name"] for seen in server.seen] == ["web_search_advanced_exa", "web_search_exa"]


def test_zai_says_that_the_plan_covers_only_the_mcp_route(serve):
    serve("zai", Reply({"error": {"code": "1113", "message": "Recharge."}}, 429))
    assert "web-search-prime" in ask().error


def test_zai_in_china_has_its_own_engine_and_limit():
    provider = built("zai", url="https://open.bigmodel.cn/api/paas/v4")
    request = provider.request(Query(QUERY))
    assert request.url == "https://open.bigmodel.cn/api/paas/v4/web_search"
    assert (request.json["search_engine"], provider.supports.max_chars) == ("search_std", 70)
    assert built("zai").supports.max_chars > 70


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How do I cancel an asyncio.TaskGroup in Python 3.11?", "cancel asyncio.TaskGroup Python 3.11"),
        ('why does "undefined is not a function" appear', '"undefined is not a function" appear'),
        ("what does --force-with-lease do in .NET or C++?", "force-with-lease .NET C++"),
        ("SQL WHERE IN with a list", "SQL WHERE IN list"),
        ("one two three four five six seven ERR_REQUIRE_ESM", "one two three four five ERR_REQUIRE_ESM"),
        ('an "unclosed quote', "unclosed quote"),
        ("to be or", "to be or"),
        ("如何取消任务", "如何取消任务"),
        ("x" * 300, "x" * 180),
    ],
)
def test_keywords(question, expected):
    assert keywords(question) == expected


def test_github_is_asked_for_public_issues_of_the_allowed_repository(serve):
    server = serve("github", replies.github(["https://github.com/org/tool/issues/1"]))
    outcome = ask("Why is the cache NOT cleared?", allowed=["github.com/org/tool"], since="week")
    terms, _, day = server.seen[0].params["q"].partition(" updated:>=")
    assert (terms, day) == ("cache not cleared is:issue is:public repo:org/tool", WeekAgo())
    assert outcome.results[0].title == "Widget guide (open)"


def test_githubs_wait_is_a_time_of_day():
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 3_000)}
    with pytest.raises(Failure) as raised:
        built("github").parse(Received(403, headers, b"{}"))
    assert 2_000 < raised.value.retry_after <= 3_000


def test_github_without_a_token_is_a_keyless_service(monkeypatch):
    assert built("github").keyless
    monkeypatch.setenv("GITHUB_TOKEN", KEY)
    assert not built("github").keyless


def test_stack_exchange_brings_answers_with_their_code(serve):
    answer = "<p>To frobnicate a widget:</p>\n<pre><code>let w: Vec&lt;Widget&gt; = make();\n</code></pre>"
    answers = Reply({"items": [{"question_id": 1, "body": answer}]})
    questions = Reply(replies.stackexchange(["https://superuser.com/q/1"]))
    server = serve("stackexchange", by_request(lambda seen: answers if "answers" in seen.path else questions))
    outcome = ask("How do I frobnicate a widget?", allowed=["superuser.com"])
    assert [seen.path for seen in server.seen] == ["/2.3/search/advanced", "/2.3/questions/1/answers"]
    assert (server.seen[0].params["q"], server.seen[1].params["site"]) == ("frobnicate widget", "superuser.com")
    assert "let w: Vec<Widget> = make();" in outcome.results[0].snippet
    assert outcome.results[0].published == "2026-03-04"


@pytest.mark.parametrize("failure", [Reply("down", 503), Reply("<html>"), hang])
def test_stack_exchange_questions_serve_without_their_answers(failure, serve, monkeypatch):
    monkeypatch.setattr("webseek.providers.sites.stackexchange._ANSWERS_SECONDS", 0.1)
    questions = Reply(replies.stackexchange(URLS))
    serve("stackexchange", by_request(lambda seen: failure if "answers" in seen.path else questions))
    assert len(ask().results) == 2


def test_stack_exchanges_backoff_is_obeyed(serve):
    server = serve("stackexchange", replies.stackexchange(URLS) | {"backoff": 600})
    assert ask().results
    assert ask("another question").error
    assert len(server.seen) == 1


@pytest.mark.parametrize(("backoff", "rate"), [(1e-320, 10), (-1, 10), (1e308, 1 / 86_400)])
def test_an_absurd_backoff_still_leaves_a_sound_rate(backoff, rate, serve):
    serve("stackexchange", replies.stackexchange(URLS) | {"backoff": backoff})
    assert ask().results
    assert cli_json("providers")["providers"][0]["rate"] == rate


def test_wikipedia_follows_the_language_and_builds_its_links(serve):
    assert built("wikipedia").request(Query(QUERY, language="de")).url == "https://de.wikipedia.org/w/api.php"
    server = serve("wikipedia", {"query": {"search": [{"title": "What? C# (100%)", "snippet": "a &amp; <b>b</b>"}]}})
    [result] = ask().results
    assert (result.url, result.snippet) == (f"{server.url}/wiki/What%3F_C%23_(100%25)", "a & b")

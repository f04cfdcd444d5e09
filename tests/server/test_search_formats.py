"""`/search` in SearXNG's, Tavily's and LiteLLM's formats."""

import base64
from datetime import date, timedelta

import pytest
from jsonschema import Draft202012Validator

from support.fakes import Reply, searxng
from support.serving import ANN, TOKENS, bearer, server_process
from support.user import chain
from webseek.core.model import Caller
from webseek.server.search_formats import JsonRequest, parse

URLS = ["https://a.example/1", "https://b.example/2"]
BROWSER = "Mozilla/5.0 (Macintosh) AppleWebKit/605.1.15 Version/15.6 Safari/605.1.15"


def described(server, reply):
    """The reply's body, which must be what the OpenAPI description promises."""
    description = server.get("/openapi.json").json()
    promise = description["paths"]["/search"][reply.request.method.lower()]["responses"][str(reply.status_code)]
    schema = promise["content"]["application/json"]["schema"]
    Draft202012Validator(schema | {"components": description["components"]}).validate(reply.json())
    return reply.json()


def urls(reply):
    return [each["url"] for each in reply.raise_for_status().json()["results"]]


def post(server, query="widget facts", **fields):
    return server.post("/search", json={"query": query, **fields})


def test_searxng_by_get_and_by_form(server, provider):
    fields = {"q": "widget 全", "format": "json", "language": "pt-BR", "time_range": "week", "safesearch": "1"}
    for reply in server.get("/search", params=fields), server.post("/search", data=fields):
        first, second = described(server, reply)["results"]
        assert (first["url"], first["title"], first["content"]) == (
            URLS[0],
            "Widget page 1",
            "The widget port is 7311.",
        )
        assert first["score"] > second["score"]
    [seen] = provider.seen
    assert [seen.params[name].lower() for name in ("q", "language", "time_range")] == ["widget 全", "pt-br", "week"]
    assert urls(server.get("/search/?q=widgets&language=all&time_range=&categories=")) == URLS


def test_pages_do_not_repeat_and_come_to_an_end(server, provider):
    found = [f"https://site{number}.example/" for number in range(25)]
    provider.script = searxng(*found)
    pages = [urls(server.get("/search", params={"q": "widgets", "pageno": page})) for page in (1, 2, 3)]
    assert pages == [found[:10], found[10:20], []]


def test_one_json_reply_serves_tavily_and_litellm(server):
    body = described(server, post(server, max_results=1, topic="general", days=None, max_tokens_per_page=9))
    [result] = body["results"]
    assert (body["object"], body["query"], body["images"]) == ("search", "widget facts", [])
    assert result["content"] == result["snippet"] == "The widget port is 7311."
    as_curl = {"content-type": "application/x-www-form-urlencoded"}
    assert urls(server.post("/search", content='{"query": "widgets"}', headers=as_curl)) == URLS


@pytest.mark.parametrize(
    ("fields", "kept"),
    [
        ({"include_domains": ["b.example"]}, URLS[1:]),
        ({"include_domains": ["b.example"], "include_domains_mode": "prefer"}, URLS),
        ({"exclude_domains": ["b.example"]}, URLS[:1]),
        ({"search_domain_filter": ["a.example"]}, URLS[:1]),
        ({"search_domain_filter": ["-a.example"]}, URLS[1:]),
        ({"max_results": 0}, []),
    ],
)
def test_filters(fields, kept, server):
    assert urls(post(server, **fields)) == kept


def test_dates_and_countries(server, provider):
    days = [str(date.today() - timedelta(ago)) for ago in (1, 5)]
    results = [{"url": url, "title": "Widgets", "publishedDate": day} for url, day in zip(URLS, days, strict=True)]
    provider.script = Reply({"results": results})
    assert urls(post(server, days=3, country="Germany", language="de")) == URLS[:1]
    assert (provider.seen[0].params["time_range"], provider.seen[0].params["language"].lower()) == ("week", "de")
    assert parse({"query": "widgets", "country": "Germany"}, JsonRequest).queries(Caller())[0].country == "de"
    assert [each["date"] for each in post(server, end_date=days[1]).json()["results"]] == days[1:]
    assert "country is not known" in post(server, country="atlantis").json()["notes"][-1]


def test_several_queries_take_turns(server, provider):
    provider.script = lambda handler: searxng(f"https://{handler.seen.params['q']}.example/", *URLS)(handler)
    assert urls(post(server, ["one", "two"], max_results=3)) == [
        "https://one.example/",
        "https://two.example/",
        URLS[0],
    ]
    assert post(server, [f"widget {n}" for n in range(6)]).status_code == 400


def test_each_format_has_its_own_errors(server, provider):
    for query in "", "q=ports&format=html", "q=ports&pageno=0", "q=ports&time_range=age", "q=ports&language=%0Aklingon":
        reply = server.get(f"/search?{query}")
        assert (reply.status_code, type(described(server, reply)["error"])) == (400, str), query
    for reply in post(server, None), post(server, " "), post(server, max_results=21), server.post("/search", json=[]):
        body = described(server, reply)
        assert (body["error"]["code"], body["error"]["message"]) == (400, body["detail"]["error"])
    assert "max_results" in post(server, max_results="many").json()["detail"]["error"]
    provider.script = Reply("", 500)
    assert (post(server).json()["error"]["code"], server.get("/search?q=ports").status_code) == (502, 502)


def test_a_web_page_cannot_trigger_it(server, provider):
    for headers in (
        {"Origin": "https://page.example"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "none", "Sec-Purpose": "prefetch"},
        {"User-Agent": BROWSER},
        {"Host": "rebound.example"},
    ):
        reply = server.get("/search?q=widgets", headers=headers)
        assert (reply.status_code, type(reply.json()["error"])) == (403, str), headers
        assert server.head("/search?q=widgets", headers=headers).status_code == 403
        assert server.post("/search", json={"query": "x"}, headers=headers).json()["error"]["code"] == 403
    assert not provider.seen
    for headers in {"Sec-Fetch-Mode": "cors"}, {"User-Agent": BROWSER, **bearer("any")}:  # Node, and an imitation
        assert urls(server.get("/search?q=widgets", headers=headers)) == URLS


def test_it_searches_no_site_directly(team, provider, fake):
    site = fake(Reply("<title>Widgets</title><p>Widget facts.</p>"))
    chain(provider, read={"allow_hosts": ["127.0.0.1"]})
    body, headers = {"query": f"widget facts site:{site.url}/"}, bearer(ANN) | {"X-Webseek-Sites": "any"}
    team.post("/search", json=body, headers=headers)
    assert not site.seen
    team.post("/v1/search", json=body, headers=headers)
    assert site.seen


def test_the_password_is_the_token_with_its_limit_and_is_not_logged(provider):
    chain(provider, users={"ann": {"monthly_limit": 2}}, debug=True)
    wrong = "wrong-0123456789abcdef"
    with server_process(env={"WEBSEEK_TOKENS": TOKENS}) as server:
        for login in {"auth": ("ann", wrong)}, {"auth": (ANN, "")}, {"headers": {"Authorization": "Basic ="}}, {}:
            reply = server.get("/search?q=widgets", **login)
            # A Basic challenge would make a browser keep the password, and send it for any page.
            assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")
            assert wrong not in reply.text
        assert urls(server.get("/search?q=one", auth=("anyone", ANN))) == URLS
        assert urls(server.post("/search", json={"query": "two"}, headers=bearer(ANN))) == URLS
        assert server.get("/search?q=three", auth=("", ANN)).status_code == 429
    for secret in ANN, wrong, base64.b64encode(f"anyone:{ANN}".encode()).decode():
        assert secret not in server.log

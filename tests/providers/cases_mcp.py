"""The contract's cases for MCP servers. `tests/real/test_mcp_providers.py` runs other people's servers."""

import json

from providers.cases_http import COMMON, SAID
from providers.contract import KEY, URLS, Case, Setup, with_odd_results
from support.fake_programs import fake_mcp_server
from support.fakes import Reply
from support.mcp_wire import OverHttp, pages, schema, texts
from webseek.core import limits

RESULTS = {
    "results": pages(*URLS),
    "nothing": pages(),
    "bad_key": texts(f"401 Unauthorized {SAID}", error=True),
    "quota": texts(f"You are out of credits. {SAID}", error=True),
    "rate_limit": {"error": {"code": -32000, "message": f"You've hit the free-tier rate limit. {SAID}"}},
    "rate_limit_in_200": texts(f"Rate limit reached. [Upgrade](https://vendor.example/prices) {SAID}"),
    "server_error": texts(f"500 Internal Server Error {SAID}", error=True),
    "html": texts(f"<!doctype html><title>Welcome</title>{SAID}"),
    "enormous": texts(" " * limits.MAX_REPLY_BYTES),
    "wrong_shape": {"result": {"content": SAID}},
}
PRIME_TOOLS = {
    "web_search_prime": schema("search_query", search_query="string", location="string", search_recency_filter="string")
}


def prime_pages(*urls):
    found = [{"title": "Widgets", "link": url, "content": "About widgets.", "refer": "ref_1"} for url in urls]
    return texts(json.dumps(json.dumps(found)))


def _prime_error(code):
    return texts(f"MCP error -429: {json.dumps({'error': {'code': code, 'message': SAID}})}", error=True)


def _with_odd(scripts):
    return {"odd_results": with_odd_results(scripts["results"])} | scripts


def over_stdio(kind, variable, variant="", **own):
    def arrange(situation, stage):
        then = {"hang": "hang", "cut_short": "exit"}.get(situation)
        plan = {"then": then} if then else {"reply": _with_odd(RESULTS | own)[situation]}
        table = {"command": fake_mcp_server(stage.folder, **plan).path, "key_env": variable}
        return Setup(table, {variable: KEY})

    return Case(kind, arrange, variant=variant, statuses={"cut_short": "unavailable"})


def over_http(kind, variable, variant="", tools=None, **own):
    def arrange(situation, stage):
        script = _with_odd(COMMON | own)[situation]
        plan = {"reply": script} if isinstance(script, dict) else {"on_call": script}
        server = stage.fake(OverHttp(**plan, **({"tools": tools} if tools else {})))
        return Setup({"url": f"{server.url}/mcp", "key_env": variable}, {variable: KEY})

    return Case(kind, arrange, variant=variant, http=True)


def _tavily(*urls, title="Widgets"):
    records = [f"\nTitle: {title}\nURL: {url}\nContent: About widgets." for url in urls]
    return texts("\n".join(["Detailed Results:", *records]))


CASES = [
    over_stdio("mcp", "SERVER_KEY", "stdio"),
    over_http("mcp", "SERVER_KEY", "http", results=pages(*URLS), nothing=pages()),
    over_http(
        "web-search-prime",
        "ZAI_API_KEY",
        tools=PRIME_TOOLS,
        results=prime_pages(*URLS),
        nothing=prime_pages(),
        bad_key=Reply({"code": 1001, "msg": SAID, "success": False}),
        quota=_prime_error("1310"),
        rate_limit_in_200=_prime_error("1302"),
    ),
    over_stdio(
        "brave-mcp",
        "BRAVE_API_KEY",
        results=texts(*({"url": url, "title": "Widgets", "description": "About <b>widgets</b>."} for url in URLS)),
        odd_results=texts(*with_odd_results([{"url": url, "title": "Widgets", "description": "W."} for url in URLS])),
        nothing=texts("No web results found", error=True),
        bad_key=texts(f'422 Unprocessable\n{{"error": {{"code": "SUBSCRIPTION_TOKEN_INVALID"}}}} {SAID}', error=True),
        quota=texts(f'429 Too Many Requests\n{{"error": {{"code": "QUOTA_LIMITED"}}}} {SAID}', error=True),
        rate_limit=texts(f'429\n{{"error": {{"code": "RATE_LIMITED", "quota_limit": 2000}}}} {SAID}', error=True),
    ),
    over_stdio(
        "tavily-mcp",
        "TAVILY_API_KEY",
        results=_tavily(*URLS),
        nothing=_tavily(),
        odd_results=_tavily(*URLS, title="Widgets\ud83d"),
    ),
]

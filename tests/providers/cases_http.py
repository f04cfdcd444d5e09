"""The contract's cases for every provider that is one HTTP exchange, each failing in its vendor's own way."""

import json

from providers import replies
from providers.contract import KEY, PROVIDER_WORDS, URLS, Case, Setup, with_odd_results
from support.fakes import Reply, hang
from webseek.core import limits
from webseek.providers import registry

SAID = f"{PROVIDER_WORDS} {KEY}"
MODELS = ("litellm", "gemini", "openai", "anthropic", "openrouter")
NO_KEY = {"bad_key": "it takes no key"}
NO_ALLOWANCE = {"quota": "it has only a rate limit"}


def error(status, headers=None, /, **fields):
    return Reply({"error": {"message": SAID, **fields}}, status, headers or {})


def body(status, headers=None, **members):
    return Reply({"message": SAID, **members}, status, headers or {})


COMMON = {
    "bad_key": error(401),
    "quota": error(402),
    "rate_limit": error(429, {"retry-after": 7}),
    "rate_limit_in_200": Reply({"error": f"Rate limit exceeded. {SAID}"}),
    "server_error": Reply(f"<h1>{SAID}</h1>", 520),
    "firewall": Reply(f"<!doctype html><title>Attention required</title>{SAID}", 403),
    "html": Reply(f"<!doctype html><title>Sign in</title>{SAID}"),
    "cut_short": Reply(f'{{"results": [{{"title": "{SAID}', headers={"content-length": 5_000}),
    "enormous": Reply(b" " * (limits.MAX_REPLY_BYTES + 1)),
    "wrong_shape": Reply({"hello": [SAID]}),
    "hang": hang,
}


def setup(kind, url, keyless=False, **table):
    """The provider's table and its conventional variable."""
    table |= {"url": url, **({"model": "gemini-test"} if kind == "litellm" else {})}
    variables = () if keyless else registry.ROWS[kind].keys[:1]
    return Setup(table, dict.fromkeys(variables, KEY))


def case(kind, found=None, *, keyless=False, without=None, urls=URLS, **own):
    found = found or getattr(replies, kind)
    bodies = {"results": URLS, "nothing": (), "no_search": None}

    def arrange(situation, stage):
        if situation in bodies:
            script = replies.as_reply(found(bodies[situation]))
        elif situation == "odd_results" and situation not in own:
            script = Reply(with_odd_results(found(URLS)))
        else:
            script = (COMMON | own)[situation]
        return setup(kind, stage.fake(script).url, keyless)

    return Case(kind, arrange, keyless, model=kind in MODELS, without=without or {}, urls=urls, http=True)


def _gemini_limit(*details):
    return error(429, code=429, status="RESOURCE_EXHAUSTED", details=[*details, {"retryDelay": "7s"}])


def _throttled(wait):
    said = f"{SAID}, more requests available in {wait} seconds"
    return Reply({"error_id": 502, "error_name": "throttle_violation", "error_message": said}, 400)


_ODD_ARTICLE = {"title": "frobnicate", "snippet": 1984, "timestamp": []}
_SEARCH_ERROR = {"type": "web_search_tool_result_error", "error_code": "too_many_requests"}

CASES = [
    case("searxng", without=NO_ALLOWANCE),
    case(
        "brave",
        bad_key=error(422, code="SUBSCRIPTION_TOKEN_INVALID"),
        quota=error(429, code="QUOTA_LIMITED"),
        rate_limit=error(429, code="RATE_LIMITED", meta={"quota_limit": 2_000}),
    ),
    case("tavily", quota=Reply({"detail": {"error": SAID}}, 432)),
    case("tavily", keyless=True, without=NO_KEY, quota=error(429, code="daily_cap_reached")),
    case("exa"),
    case(
        "exa",
        replies.exa_keyless,
        odd_results=replies.tool_result(json.dumps(with_odd_results(replies.exa(URLS)))),
        keyless=True,
        without=NO_KEY | NO_ALLOWANCE,
        rate_limit_in_200=replies.tool_result(SAID, _meta={"ai.exa/rateLimited": True}),
    ),
    case("parallel"),
    case(
        "parallel",
        replies.parallel_keyless,
        odd_results=replies.tool_result("", structuredContent=with_odd_results(replies.parallel(URLS))),
        keyless=True,
        without=NO_KEY | NO_ALLOWANCE,
        rate_limit_in_200=Reply({"jsonrpc": "2.0", "error": {"code": -32000, "message": f"rate limit {SAID}"}}),
    ),
    case("firecrawl"),
    case("firecrawl", keyless=True, without=NO_KEY, quota=body(429, reason="credits", retry_after_seconds=900)),
    case("serpapi", quota=Reply({"error": f"Your account has run out of searches. {SAID}"}, 429)),
    case("serper", bad_key=body(403), quota=body(400, message=f"Not enough credits {SAID}")),
    case("perplexity", bad_key=error(401, type="invalid_api_key"), quota=error(401, type="insufficient_quota")),
    case("linkup", quota=error(429, code="INSUFFICIENT_FUNDS_CREDITS")),
    case("you", bad_key=body(403), quota=body(429, error="spend_cap_exceeded")),
    case("kagi", bad_key=Reply({"errors": [{"code": "general.invalid_token", "message": SAID}]}, 400)),
    case("jina", quota=body(200, code=402, data=None), rate_limit_in_200=body(200, code=429, data=None)),
    case("ollama"),
    case(
        "zai",
        bad_key=Reply({"code": 1001, "msg": SAID, "success": False}),
        quota=error(429, code="1113"),
        rate_limit_in_200=error(200, code="1302"),
    ),
    case("github", without=NO_ALLOWANCE, rate_limit=body(403, {"x-ratelimit-remaining": 0})),
    case("stackexchange", without=NO_KEY, quota=_throttled(80_000), rate_limit=_throttled(30)),
    case(
        "wikipedia",
        without=NO_KEY | NO_ALLOWANCE,
        urls=("/wiki/widgets", "/wiki/frobnicate"),
        odd_results=Reply({"query": {"search": [None, {}, {"title": "widgets", "snippet": "\ud83d"}, _ODD_ARTICLE]}}),
        rate_limit_in_200=error(200, code="ratelimited"),
    ),
    case("litellm", bad_key=error(400, type="no_db_connection"), quota=error(400, type="budget_exceeded")),
    case(
        "gemini",
        bad_key=error(400, details=[{"reason": "API_KEY_INVALID"}]),
        quota=_gemini_limit({"violations": [{"quotaId": "GenerateRequestsPerDayPerProject"}]}),
        rate_limit=_gemini_limit({"violations": [{"quotaId": "GenerateRequestsPerMinutePerProject"}]}),
    ),
    case("openai", quota=error(429, code="insufficient_quota")),
    case(
        "anthropic",
        quota=error(400, message=f"Your credit balance is too low. {SAID}"),
        rate_limit_in_200=Reply({"content": [{"type": "web_search_tool_result", "content": _SEARCH_ERROR}]}),
    ),
    case("openrouter", rate_limit_in_200=error(200, code=429)),
]

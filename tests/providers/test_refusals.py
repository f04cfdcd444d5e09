"""Replies that look like one kind of failure and are another, and what the user is told to do about them."""

import base64

import pytest

from providers import replies
from providers.contract import KEY, URLS, Setup
from support.asking import ask, only
from support.fakes import Reply, by_path, by_request, searxng
from support.user import configure, statuses

ECHO = "x" * 5_000  # OpenAI repeats the request in its reply


def error(status, **fields):
    return Reply({"error": fields}, status)


def failed_response(code):
    return {"status": "failed", "output": [], "instructions": ECHO, "error": {"code": code, "message": "No."}}


@pytest.mark.parametrize(
    ("kind", "reply", "status", "said"),
    [
        ("tavily", Reply({"detail": {"error": "No."}}, 433), "quota", "used up"),
        ("serper", Reply({"message": "Query pattern not allowed for free accounts."}, 400), "bad_request", "free plan"),
        ("searxng", Reply("Who are you?", 401), "auth", "asks for a login"),
        ("searxng", {"results": [], "unresponsive_engines": [["e1", "CAPTCHA"]]}, "blocked", "answer: e1"),
        ("zai", {"created": 1, "id": "1"}, "empty", ""),
        ("zai", {"created": 1, "search_result": None}, "empty", ""),
        ("gemini", {"candidates": [{"finishReason": "SAFETY"}]}, "bad_request", "safety filter"),
        ("gemini", {"promptFeedback": {"blockReason": "SAFETY"}}, "bad_request", "safety filter"),
        ("anthropic", {"content": [], "stop_reason": "refusal"}, "bad_request", "safety filter"),
        ("anthropic", error(400, message="You have reached your specified API usage limits."), "quota", "used up"),
        ("anthropic", error(429, details={"error_code": "enforced_spend_limit_reached"}), "quota", "used up"),
        ("openai", failed_response("rate_limit_exceeded"), "rate_limited", "fewer"),
        ("openai", failed_response("invalid_prompt"), "bad_request", "safety filter"),
        ("openai", failed_response("server_error"), "unavailable", "failed"),
        ("openai", {"output": [{"type": "web_search_call", "status": "incomplete"}]}, "unavailable", "failed"),
        ("openai", error(400, message="This model has no such tool."), "bad_request", "its model"),
        ("openrouter", error(403, code=403, metadata={"reasons": ["violence"]}), "bad_request", "safety filter"),
        ("openrouter", error(403, code=403, message="Key limit exceeded"), "quota", "used up"),
        *((kind, error(404), "unavailable", "its model") for kind in ("gemini", "openai", "anthropic", "litellm")),
    ],
)
def test_a_reply_is_taken_for_what_it_means(kind, reply, status, said, serve):
    serve(kind, reply)
    [attempt] = ask().attempts
    assert attempt.status == status
    assert said in attempt.detail


@pytest.mark.parametrize(
    ("kind", "reply", "status"),
    [
        ("exa", replies.tool_result('{"requestId": "1", "searchTime": 9}'), "empty"),
        ("exa", replies.tool_result('{"hello": 1}'), "bad_reply"),
        ("exa", replies.tool_result("web_search_exa error (402): No credits.", isError=True), "quota"),
        ("exa", Reply({"jsonrpc": "2.0", "error": {"code": -32000, "message": "Free rate limit"}}), "rate_limited"),
        ("tavily", error(403, code="daily_cap_reached"), "quota"),
        ("tavily", Reply({"detail": {"error": "Unauthorized."}}, 401), "blocked"),
        ("firecrawl", Reply("<form></form>", 202), "blocked"),
    ],
)
def test_a_keyless_services_reply_is_taken_for_what_it_means(kind, reply, status, serve):
    serve(kind, reply, keyless=True, settings={"search_sites": False})
    assert statuses(ask(allowed=["one.example"])) == {kind: status}


def test_exas_two_routes_keep_their_own_health_and_the_key_is_on_every_request(serve, monkeypatch):
    routes = by_path({"/mcp": Reply("<h1>Origin error</h1>", 520), "/search": Reply(replies.exa(URLS))})
    server = serve("exa", routes, keyless=True, settings={"cache_ttl": 0})
    assert "Origin" not in ask().error
    monkeypatch.setenv("EXA_API_KEY", KEY)
    assert [statuses(ask()), statuses(ask())] == [{"exa": "ok"}] * 2
    assert [seen.headers.get("x-api-key") for seen in server.seen] == [None, KEY, KEY]


@pytest.mark.parametrize(
    ("kind", "spent"),
    [
        *(("tavily", Reply({"detail": {"error": "No."}}, status)) for status in (402, 432, 433)),
        ("brave", error(429, code="QUOTA_LIMITED")),
    ],
)
def test_a_spent_allowance_is_asked_once(kind, spent, fake, monkeypatch):
    first, second = fake(spent), fake(searxng(*URLS))
    monkeypatch.setenv("MY_KEY", KEY)
    tables = {kind: {"url": first.url, "key_env": "MY_KEY"}, "searxng": {"url": second.url}}
    configure(chain=list(tables), providers=tables)
    assert [ask(f"widget {n}").results[0].provider for n in range(3)] == ["searxng"] * 3
    assert len(first.seen) == 1


def test_a_password_in_the_address_logs_in_and_is_never_shown(fake, monkeypatch):
    login = f"Basic {base64.b64encode(b'me:p-CANARY').decode()}"
    refused = Reply("me:p-CANARY is not known", 401)
    server = fake(by_request(lambda seen: searxng(*URLS) if seen.headers.get("authorization") == login else refused))
    only("searxng", Setup({"url": server.url.replace("//", "//me:p-CANARY@")}), monkeypatch)
    assert ask().results
    server.script = refused
    outcome = ask("more widgets")
    assert statuses(outcome) == {"searxng": "auth"}
    assert "p-CANARY" not in repr(outcome)

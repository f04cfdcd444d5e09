"""Where a vendor has its own spelling, limit or error code, and what one query's failure may cost the next."""

import json

import pytest

from providers import replies
from providers.cases_http import error, setup
from providers.cases_team import outcome
from providers.contract import URLS
from support.asking import ask
from support.fakes import Reply, searxng
from support.user import configure, statuses
from webseek.providers.agent_clis.gemini_cli import hook_command
from webseek.providers.base import Failure
from webseek.providers.decoding import decode
from webseek.providers.mcp.replies import hits_of


@pytest.mark.parametrize(
    ("kind", "rules", "member", "sent"),
    [
        ("exa", {"allowed": ["github.com/encode"]}, "includeDomains", ["github.com/encode"]),
        ("exa", {"allowed": [".gov", "a.example"]}, "includeDomains", None),
        ("exa", {"blocked": [".ru", "a.example/ads"]}, "excludeDomains", ["a.example/ads"]),
        ("tavily", {"allowed": ["github.com/encode", ".gov"]}, "include_domains", ["github.com/encode", "*.gov"]),
        ("tavily", {"blocked": [".ru"]}, "exclude_domains", ["*.ru"]),
        ("firecrawl", {"allowed": ["github.com/encode"]}, "query", "widgets site:github.com/encode"),
        ("firecrawl", {"allowed": ["github.com/encode"]}, "includeDomains", None),
        ("firecrawl", {"allowed": ["github.com"]}, "includeDomains", ["github.com"]),
        ("firecrawl", {"blocked": [".ru", "a.example"]}, "excludeDomains", ["a.example"]),
        ("linkup", {"blocked": [".ru", "a.example/ads"]}, "excludeDomains", None),
        ("zai", {"allowed": [".gov"]}, "search_domain_filter", None),
    ],
)
def test_rules_are_sent_as_the_vendor_takes_them_or_kept_here(serve, kind, rules, member, sent):
    server = serve(kind)
    ask("widgets", **rules)
    assert server.seen[0].json.get(member) == sent


def test_parallel_writes_an_ending_with_its_dot(serve):
    server = serve("parallel")
    ask(blocked=[".ru"])
    assert server.seen[0].json["advanced_settings"]["source_policy"]["exclude_domains"] == [".ru"]


def test_keyless_parallel_gets_the_whole_of_a_long_query(serve, monkeypatch):
    monkeypatch.setenv("WEBSEEK_SEARCH_SITES", "false")
    server = serve("parallel", replies.parallel_keyless(URLS), keyless=True)
    text = " ".join(f"word{n}" for n in range(100))
    assert ask(text, allowed=["one.example"]).notes == []
    arguments = server.seen[0].json["params"]["arguments"]
    assert arguments["objective"] == f"{text} site:one.example"
    [keywords] = arguments["search_queries"]
    assert len(keywords) <= 200
    assert keywords.startswith("word0 word1")
    assert keywords.endswith(" site:one.example")


def test_tavily_gets_the_language(serve):
    server = serve("tavily", settings={"language": "pt-br"})
    ask()
    assert server.seen[0].json["language"] == "pt"


@pytest.mark.parametrize(
    ("kind", "refusal"),
    [
        ("brave", Reply("<html>Request blocked</html>", 403)),
        ("tavily", Reply("\n<!DOCTYPE html>Not acceptable", 406)),
        ("searxng", Reply("<html>Request blocked</html>", 403)),
        ("searxng", Reply({"results": [], "unresponsive_engines": [["google", "Suspended: CAPTCHA"]]})),
    ],
)
def test_a_failure_of_one_query_starts_no_cooldown(fake, monkeypatch, kind, refusal):
    """With a second provider, since one that is alone is asked as a last resort even in a cooldown."""
    scripts = iter([refusal, replies.as_reply(getattr(replies, kind)(URLS))])
    first = setup(kind, fake(lambda handler: next(scripts)(handler)).url, False, rate=1_000)
    for variable, value in first.env.items():
        monkeypatch.setenv(variable, value)
    spare = {"type": "searxng", "url": fake(searxng(*URLS)).url}
    configure(chain=[kind, "spare"], providers={kind: first.table, "spare": spare})
    refused, following = statuses(ask("../../etc/passwd")), statuses(ask())
    assert following[kind] == "ok"
    assert refused == {kind: "blocked", "spare": "ok"}


def test_searxngs_limiter_is_named(serve):
    serve("searxng", Reply("Too Many Requests", 429))
    assert "`pass_ip`" in ask().error


def test_searxngs_answers_and_infoboxes_are_results(serve):
    box = {
        "infobox": "Widget",
        "id": "Q1",
        "content": "A small part.",
        "urls": [{"url": URLS[1]}],
        "attributes": [{"label": "Port", "value": 7311}, {"label": "Logo", "image": {}}],
    }
    answers = [{"answer": "Twice.", "url": URLS[0]}, {"template": "answer/weather.html"}]
    serve("searxng", {"results": [], "answers": answers, "infoboxes": [box], "unresponsive_engines": [["a", "b"]]})
    found = [(each.url, each.snippet) for each in ask().results]
    assert found == [(URLS[0], "Twice."), (URLS[1], "A small part.\nPort: 7311")]


def test_an_answer_with_no_source_is_the_instances_own(serve):
    server = serve("searxng", {"results": [], "answers": ["6 * 7 = 42"]})
    assert [(each.url, each.snippet) for each in ask().results] == [(f"{server.url}/", "6 * 7 = 42")]


@pytest.mark.parametrize(
    ("code", "status", "words"),
    [
        ("1304", "quota", ""),
        ("1308", "quota", ""),
        ("1309", "quota", "expired"),
        ("1313", "quota", "fair use"),
        ("1112", "auth", "locked"),
        ("1003", "auth", ""),
        ("1301", "bad_request", "content filter"),
        ("1305", "rate_limited", ""),
    ],
)
def test_zais_codes_mean_the_same_over_rest_and_mcp(serve, code, status, words):
    serve("zai", error(429, code=code))
    [attempt] = ask().attempts
    with pytest.raises(Failure) as raised:
        hits_of([f"MCP error -429: {json.dumps({'error': {'code': code}})}"], None, "widgets", failed=True)
    assert attempt.status == raised.value.kind == status
    assert words in attempt.detail
    assert words in raised.value.detail


@pytest.mark.parametrize(
    ("kind", "refusal"),
    [
        ("openai", error(400, code="model_not_found")),
        ("anthropic", error(404, type="not_found_error", detail="model: claude-2")),
        ("gemini", error(404, message="models/gemini-1.0 is not found for API version v1beta")),
        ("openrouter", error(404, message="No endpoints found for vendor/old.")),
        ("litellm", error(400, message="Invalid model name passed in model=old")),
    ],
)
def test_a_retired_model_names_the_setting(serve, kind, refusal):
    serve(kind, refusal)
    assert f"webseek config set providers.{kind}.model NAME" in ask().error


def test_openrouters_default_model_is_an_alias_that_does_not_retire(serve):
    server = serve("openrouter", model="")
    ask()
    assert server.seen[0].json["model"] == "~openai/gpt-mini-latest"


def test_a_team_server_is_told_and_heard_in_full(serve):
    reply = outcome(URLS) | {"notes": ["The query was shortened."], "cached": True}
    server = serve("webseek", reply, settings={"country": "de", "language": "fr"})
    found = ask()
    ask(cache=False)
    assert (found.notes, found.cached) == (["The query was shortened."], True)
    assert "cache" not in server.seen[0].json
    assert server.seen[1].json.items() >= {"cache": False, "country": "de", "language": "fr"}.items()


@pytest.mark.parametrize(
    ("escaped", "text"),
    [
        (r"a\ud83d\ude00", "a\U0001f600"),
        (r"\ude00\uD83D\ud83d\ude00", "\ufffd\ufffd\U0001f600"),
        (r"\\ud83d", r"\ud83d"),
        (r"\\\ud83d", "\\\ufffd"),
        ("a\tb", "a\tb"),
    ],
)
def test_only_broken_text_is_replaced(escaped, text):
    assert decode(f'{{"score": NaN, "text": "{escaped}"}}', dict)["text"] == text


def test_gemini_clis_hook_survives_an_apostrophe_in_pythons_path():
    assert hook_command(r"C:\it's\python.exe", powershell=True) == r"& 'C:\it''s\python.exe' -I -S hook.py"

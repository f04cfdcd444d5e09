"""What one refusal, resend or retired host costs the requests that follow."""

from contextlib import suppress

import pytest

import webseek
from providers import replies
from providers.contract import URLS
from support import sites
from support.fakes import Reply, by_request, reset
from support.user import cli_json, search, statuses
from support.web import read, refusal

APP, SEARCH = "app.example.org/guide", "api.github.com/search/issues"


@pytest.mark.parametrize("key", ["", "jina_made_up_key"])
def test_a_page_that_jina_has_given_up_on_fails_alone(web, monkeypatch, key):
    monkeypatch.setenv("JINA_API_KEY", key)
    web.configure(read={"readers": ["jina"]})
    web.pages |= {APP: sites.SHELL, f"r.jina.ai/https://{APP}": Reply({"code": 403, "status": 40301}, 403)}
    refusal(APP)
    web.pages[f"r.jina.ai/https://{APP}"] = sites.jina()
    assert read(APP).reader == "jina"


def test_every_accepted_answer_of_a_huge_topic_is_among_its_posts(web):
    web.pages |= sites.discourse_topic(1_000)
    web.pages[f"{sites.FORUM}/t/5.json"].body["accepted_answers"] = [{"post_number": 444}, {"post_number": 600}]
    text = read(f"{sites.FORUM}/t/ports/5").text
    assert "user444 · accepted" in text and "user600 · accepted" in text


def test_githubs_search_limit_does_not_stop_its_reader(web):
    web.configure(chain=["github"])
    web.pages[SEARCH] = sites.used_up()
    assert statuses(search()) == {"github": "rate_limited"}
    refusal(f"{sites.HOME}/issues/7")
    assert web.asked("api.github.com")[1:]


def test_githubs_core_limit_does_not_stop_its_search(web):
    web.configure(chain=["github", "wikipedia"])
    web.pages |= {f"{sites.REST}/issues/7": sites.used_up(), SEARCH: Reply({"items": []})}
    refusal(f"{sites.HOME}/issues/7")
    assert statuses(search())["github"] == "empty"


@pytest.mark.parametrize("status", [404, 410])
def test_keyless_parallel_moves_to_its_new_host_when_the_old_one_is_gone(web, status):
    web.configure(chain=["parallel"])
    result = {"structuredContent": replies.parallel(URLS)}
    web.pages |= {"search.parallel.ai/mcp": Reply("", status), "mcp.parallel.ai/mcp": Reply({"result": result})}
    with webseek.Client() as client:
        assert [statuses(client.search(f"question {n}")) for n in range(2)] == [{"parallel": "ok"}] * 2
    assert web.asked() == ["search.parallel.ai/mcp", *["mcp.parallel.ai/mcp"] * 2]
    assert set(web.requests[-1].json["params"]["arguments"]) == {"objective", "search_queries"}


def test_firecrawls_daily_cap_on_requests_is_a_spent_quota(web):
    web.configure(chain=["firecrawl"])
    web.pages["api.firecrawl.dev/v2/search"] = Reply({"success": False, "reason": "requests"}, 429)
    assert statuses(search()) == {"firecrawl": "quota"}


@pytest.mark.parametrize(
    ("name", "host", "model"),
    [("anthropic", "api.anthropic.com", "claude-haiku-5-5"), ("openai", "api.openai.com", "gpt-6-luna")],
)
def test_the_default_model_is_the_cheapest_that_lasts(web, monkeypatch, name, host, model):
    monkeypatch.setenv(f"{name.upper()}_API_KEY", "made-up-key")
    web.configure(chain=[name])
    search()
    assert [(seen.headers["host"], seen.json["model"]) for seen in web.requests] == [(host, model)]


def test_a_readers_resend_counts_against_its_monthly_limit(web, fake):
    def once_for_each_connection(seen):
        return reset if [each.port for each in service.seen].count(seen.port) > 1 else sites.firecrawl()

    service = fake(by_request(once_for_each_connection))
    web.configure(read={"readers": ["firecrawl"]}, providers={"firecrawl": {"url": service.url, "monthly_limit": 4}})
    web.pages[APP] = sites.SHELL
    with webseek.Client() as client:
        for _ in range(5):
            with suppress(webseek.ReadError):
                client.read(f"https://{APP}")
    (usage,) = (each for each in cli_json("usage")["readers"] if each["name"] == "firecrawl")
    assert (len(service.seen), usage["used"], sum(usage["days"].values())) == (4, 4, 4)


def test_a_source_that_matches_words_says_which_it_was_asked_for(web):
    web.configure(chain=["github"])
    web.pages[SEARCH] = Reply({"items": []})
    assert search("how do I close the pool").notes == []
    (note,) = search("worker hangs forever after fork inside docker alpine container").notes
    assert web.requests[-1].params["q"].removesuffix(" is:issue") in note


def test_a_secondary_limit_that_githubs_reader_meets_stops_its_search_too(web):
    web.configure(chain=["github", "wikipedia"])
    web.pages[f"{sites.REST}/issues/7"] = Reply({"message": "secondary rate limit"}, 403)
    refusal(f"{sites.HOME}/issues/7")
    assert statuses(search())["github"] == "skipped"

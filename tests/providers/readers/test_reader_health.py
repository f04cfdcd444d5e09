"""Readers stand beside the providers in `providers`, `usage` and the dashboard."""

from support import sites
from support.fakes import Reply
from support.serving import server_thread
from support.user import cli, cli_json
from support.web import read, refusal

APP, FIRECRAWL = "app.example.org/guide", "api.firecrawl.dev/v2/scrape"


def test_a_readers_verdict_follows_its_last_read_and_says_nothing_of_searches(web):
    web.configure(read={"readers": ["firecrawl"]})
    web.pages |= {APP: sites.SHELL, FIRECRAWL: Reply("down", 500)}
    with server_thread() as server:

        def firecrawl(kind):
            return next(each for each in server.admin("GET", "state").json()[kind] if each["name"] == "firecrawl")

        assert firecrawl("readers")["state"] == "untried"
        refusal(APP)
        assert "failed last time: HTTP 500" in cli("providers").stdout
        assert (firecrawl("readers")["cause"], firecrawl("providers")["state"]) == ("HTTP 500", "untried")
        web.pages[FIRECRAWL] = sites.firecrawl()
        read(APP)
        assert server.admin("POST", "read", {"url": APP}).json()["page"]["reader"] == "firecrawl"
        report = firecrawl("readers")
        assert (report["state"], report["used"], len(report["timings_ms"])) == ("ready", 3, 2)
    assert {each["name"]: each["used"] for each in cli_json("usage")["readers"]}["firecrawl"] == 3


def test_keyless_off_holds_back_a_hosted_reader_but_not_a_sites_own_api(web):
    web.configure(keyless=False, read={"readers": ["firecrawl"]})
    states = {each["name"]: each["state"] for each in cli_json("providers")["readers"]}
    assert states == {"github": "untried", "stackexchange": "untried", "firecrawl": "needs_setup"}

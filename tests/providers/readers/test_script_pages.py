"""Pages that need JavaScript, up to the browser's door. `tests/real/test_browser.py` goes through it."""

import secrets

import pytest

import webseek
from support import sites
from support.fake_programs import fake_cli
from support.fakes import Reply
from support.sites import SHELL
from support.web import read, read_as, refusal, text

APP = "app.example.org/guide"
FIRECRAWL, JINA = "api.firecrawl.dev/v2/scrape", f"r.jina.ai/https://{APP}"


@pytest.fixture(autouse=True)
def app(web):
    web.pages |= {APP: SHELL, FIRECRAWL: sites.firecrawl(), JINA: sites.jina(), "r.jina.ai/": sites.jina()}


def with_twin(href):
    return Reply(f'<link rel="alternate" type="text/markdown" href="{href}">{SHELL.body}')


class TestTwins:
    def test_one_is_followed_only_when_the_page_gives_nothing(self, web):
        web.pages |= {APP: with_twin("/md/guide"), "app.example.org/md/guide": text("# Guide\n\nPort 7311.")}
        page = read(APP)
        assert (page.url, page.title, page.reader) == (f"https://{APP}", "Guide", "twin")
        web.pages[APP] = Reply(with_twin("/md/guide").body.partition("<title>")[0] + sites.plain_page().body)
        assert "plain page" in read(APP).text

    @pytest.mark.parametrize("twin", [SHELL, Reply("", 404)])
    def test_one_that_is_no_markdown_is_passed_over(self, web, twin):
        web.pages |= {APP: with_twin("guide.md"), f"{APP}.md": twin}
        assert refusal(APP).kind == "needs_script"

    def test_its_address_passes_the_rules_for_a_redirect(self, web, fake):
        private = fake(text("# Secret"))
        web.pages[APP] = with_twin(private.url)
        assert refusal(APP).kind == "needs_script"
        web.pages[APP] = with_twin("https://other.example.org/guide.md")
        with pytest.raises(webseek.ReadError):
            read_as(APP, stay_on_host=True)
        web.configure(allowed_domains=["app.example.org"])
        refusal(APP)
        assert (private.seen, web.asked("other.")) == ([], [])

    @pytest.mark.parametrize(("href", "route"), [("/llms.txt", ""), ("/index.md", "#/ports")])
    def test_one_for_the_whole_site_is_not_taken_for_the_page(self, web, href, route):
        web.pages |= {APP: with_twin(href), f"app.example.org{href}": text("# The whole site")}
        assert refusal(APP + route).kind == "needs_script"

    def test_apples_is_known(self, web):
        page = "developer.apple.com/documentation/swift/array"
        web.pages |= {page: SHELL, f"{page}.md": text("# Array\n\nAn ordered collection.")}
        assert "ordered" in read(page).text


class TestWithNoReader:
    def test_no_hosted_one_is_contacted_by_default_even_with_its_key(self, web, monkeypatch):
        for variable in ("FIRECRAWL_API_KEY", "JINA_API_KEY"):
            monkeypatch.setenv(variable, secrets.token_hex(12))
        error = refusal(APP)
        assert (error.kind, web.asked()) == ("needs_script", [APP])
        assert str(error).count("`") == 2

    def test_a_tokens_user_gets_no_browser_unless_it_is_named(self, tmp_path, monkeypatch):
        chromium = fake_cli(tmp_path / "bin", "chromium").on_path(monkeypatch)
        with pytest.raises(webseek.ReadError, match=r"`webseek config add read\.readers browser`"):
            read_as(APP, user="ann")
        assert not chromium.starts


@pytest.mark.parametrize("name", ["firecrawl", "jina"])
class TestHosted:
    @pytest.fixture(autouse=True)
    def named(self, web, name):
        web.configure(read={"readers": [name], "allow_hosts": ["127.0.0.1"]})

    def reply(self, web, name, firecrawl, jina):
        web.pages |= {FIRECRAWL: sites.firecrawl(**firecrawl), JINA: sites.jina(**jina)}

    def test_it_learns_a_fragment_only_if_that_is_a_route(self, web):
        read(f"{APP}#ports")
        assert "ports" not in web.requests[-1].target + web.requests[-1].body.decode()
        read(f"{APP}#/ports")
        assert web.requests[-1].json["url"] == f"https://{APP}#/ports"

    @pytest.mark.parametrize(
        "page", [sites.plain_page(), sites.CHALLENGE, Reply("", 401), Reply("", 404), Reply("", 500)]
    )
    def test_it_is_asked_only_for_a_page_that_needs_javascript(self, web, page):
        web.pages[APP] = page
        read(APP) if page.status == 200 else refusal(APP)
        assert web.asked() == web.asked("app.")

    def test_it_never_learns_a_private_address_or_a_signed_one(self, web, fake):
        for address in (fake(SHELL).url, f"{APP}?X-Amz-Signature={secrets.token_hex(32)}"):
            assert "never given a private address" in str(refusal(address))
        assert web.asked() == [APP]

    def test_the_sites_error_page_is_not_taken_for_the_page(self, web, name):
        self.reply(web, name, {"statusCode": 404}, {"warning": "Target URL returned error 404: Not Found"})
        assert refusal(APP).kind == "not_found"

    def test_where_it_was_led_passes_the_rules(self, web, name):
        web.configure(read={"readers": [name]}, blocked_domains=["spam.example"])
        self.reply(web, name, *[{"url": "https://spam.example/"}] * 2)
        assert refusal(APP).kind == "refused"

    def test_keyless_false_keeps_it_out_until_it_has_a_key(self, web, name, monkeypatch):
        web.configure(read={"readers": [name]}, keyless=False)
        assert "keyless services are switched off" in str(refusal(APP))
        monkeypatch.setenv(f"{name.upper()}_API_KEY", key := secrets.token_hex(12))
        read(APP)
        assert [seen.headers.get("authorization") for seen in web.requests] == [None, None, f"Bearer {key}"]

    def test_reads_and_searches_share_one_monthly_limit(self, web, name, monkeypatch):
        monkeypatch.setenv(f"{name.upper()}_API_KEY", secrets.token_hex(12))
        web.configure(read={"readers": [name]}, providers={name: {"monthly_limit": 1}})
        read(APP)
        with pytest.raises(webseek.SearchError, match="monthly_limit"):
            webseek.search("widget port", providers=[name])
        assert "monthly_limit" in str(refusal(APP))


def test_the_next_reader_is_asked_and_only_a_refusal_of_all_pages_cools_one_down(web):
    web.configure(read={"readers": ["firecrawl", "jina"]})
    for status in (403, 500, 429, 200):
        web.pages[FIRECRAWL] = Reply({"success": False, "error": "Pay us."}, status)
        assert read(APP).reader == "jina"
    assert len(web.asked("api.firecrawl")) == 3


def test_firecrawl_is_told_not_to_keep_the_page_or_go_in_disguise(web):
    web.configure(read={"readers": ["firecrawl"]})
    read(APP)
    assert web.requests[-1].json.items() >= {"storeInCache": False, "proxy": "basic", "maxAge": 900_000}.items()

import pytest

import webseek
from support import sites
from support.fakes import Reply, by_request
from support.sites import ANSWERS, FORUM, QUESTION, STACK, items
from support.web import moved, read, refusal, text

ASKED = "stackoverflow.com/questions/11/whats-the-port"
THROTTLED = Reply({"error_name": "throttle_violation", "error_message": "more available in 80000 seconds"}, 400)


class TestStackExchange:
    @pytest.fixture(autouse=True)
    def question(self, web):
        web.pages |= sites.stack_question()

    def test_a_question_has_its_answers_and_comments_and_its_page_is_not_asked(self, web):
        page = read(ASKED)
        assert page.title == "What's the port?"
        parts = [
            "tags: widget, ports",
            "Which port does `widget` use?",
            "- dee · 2026-02-25: Which version?",
            "## Answer by Björn · 2026-02-25 · score 40",
            "if a < b:\n    port = 7311",
            "- eve · 2026-02-25 · score 5: Changed in ",
            "## Answer by cy · 2026-02-25 · score -2 · accepted",
        ]
        assert sorted(parts, key=page.text.index) == parts
        assert (page.notes, web.asked("stackoverflow")) == ([], [])

    @pytest.mark.parametrize(
        "path", ["a/22", "a/22/987", "questions/11/x/22", "questions/11/x#22", "q/11#answer-22", "questions/22/x"]
    )
    def test_a_link_to_an_answer_lands_on_it(self, web, path):
        web.pages[f"{STACK}/questions/22"] = items()
        found = read(f"stackoverflow.com/{path}").text
        assert "Ask the daemon." in found and "7311" not in found

    @pytest.mark.parametrize("path", ["q/11/987", "questions/11/", "questions/11/%D0%BF?noredirect=1&lq=1", "a/11"])
    def test_a_link_to_the_question_gives_all_of_it(self, web, path):
        web.pages[f"{STACK}/answers/11"] = items()
        page = read(f"www.stackoverflow.com/{path}")
        assert "Which port" in page.text and "Ask the daemon." in page.text and not page.notes

    @pytest.mark.parametrize(
        "site",
        [
            "unix.stackexchange.com",
            "unix.meta.stackexchange.com",
            "meta.stackexchange.com",
            "ru.stackoverflow.com",
            "meta.stackoverflow.com",
            "mathoverflow.net",
        ],
    )
    def test_each_site_is_named_to_the_api(self, web, site):
        read(f"{site}/q/11")
        assert {seen.params["site"] for seen in web.requests} == {site}

    def test_answers_are_paged(self, web):
        pages = {"1": items(ANSWERS[0], has_more=True), "2": items(ANSWERS[1])}
        web.pages[f"{STACK}/questions/11/answers"] = by_request(lambda seen: pages[seen.params["page"]])
        assert "Ask the daemon." in read(ASKED).text

    def test_a_deleted_question_is_not_found(self, web):
        web.pages |= {f"{STACK}/questions/11": items(), f"{STACK}/answers/11": items()}
        assert refusal(ASKED).kind == "not_found"

    def test_a_short_backoff_is_waited_for(self, web):
        web.pages[f"{STACK}/questions/11"] = items(QUESTION, backoff=0.5)
        assert "7311" in read(ASKED).text
        assert web.requests[1].at - web.requests[0].at >= 0.5

    def test_a_long_one_is_said_and_binds_search_too(self, web):
        web.pages[f"{STACK}/questions/11"] = items(QUESTION, backoff=600)
        page = read(ASKED)
        assert "Which port" in page.text and "Some answers may be missing" in page.notes[0]
        with pytest.raises(webseek.SearchError, match="rate limit"):
            webseek.search("widget port", providers=["stackexchange"])
        assert len(web.requests) == 1

    def test_a_quota_that_search_used_up_is_not_tried_again_and_the_feed_serves(self, web):
        web.pages[f"{STACK}/search/advanced"] = THROTTLED
        with pytest.raises(webseek.SearchError):
            webseek.search("widget port", providers=["stackexchange"])
        error = refusal(ASKED)
        assert error.kind == "bot_check" and "allowance is used up" in str(error)
        entry = '<entry><title>Answer by cy</title><summary type="html">&lt;p&gt;Port 7311.&lt;/p&gt;</summary></entry>'
        feed = f'<feed xmlns="http://www.w3.org/2005/Atom"><title>Port</title>{entry}</feed>'
        web.pages["stackoverflow.com/feeds/question/11"] = text(feed, "application/atom+xml")
        page = read(ASKED)
        assert "Port 7311." in page.text and "accepted mark" in page.notes[-1]
        assert len(web.asked("api.")) == 1


class TestDiscourse:
    def numbers(self, page):
        return [int(line[18:-1]) for line in page.text.splitlines() if line.startswith("Forum post number")]

    @pytest.mark.parametrize("base", [FORUM, f"{FORUM}/community"])
    def test_a_topic_is_read_past_its_first_twenty_posts(self, web, base):
        web.pages |= sites.discourse_topic(130, base)
        page = read(f"{base}/t/ports/5")
        assert (self.numbers(page), page.notes, len(web.requests)) == (list(range(1, 131)), [], 4)

    @pytest.mark.parametrize(("suffix", "count", "number"), [("33", 40, 33), ("last", 40, 40), ("500", 1_000, 500)])
    def test_a_link_to_one_post_lands_on_it(self, web, suffix, count, number):
        web.pages |= sites.discourse_topic(count)
        assert self.numbers(read(f"{FORUM}/t/ports/5/{suffix}"))[0] == number

    @pytest.mark.parametrize("cache_ttl", [0, 60])
    def test_from_one_post_a_note_leads_to_all(self, web, cache_ttl):
        web.configure(cache_ttl=cache_ttl)
        web.pages |= sites.discourse_topic(40)
        (note,) = read(f"{FORUM}/t/ports/5/33").notes
        page = read(note.split()[-1])
        assert (len(self.numbers(page)), [note for note in page.notes if "cached copy" not in note]) == (40, [])

    def test_a_huge_one_keeps_its_start_and_its_end_and_shows_the_way_to_the_rest(self, web):
        web.pages |= sites.discourse_topic(1_000)
        page = read(f"{FORUM}/t/ports/5")
        assert self.numbers(page) == [*range(1, 301), *range(701, 1_001)]
        assert "600 of" in page.notes[0] and "follows post 300" in page.notes[1]

    def test_a_refusal_ends_the_asking_and_is_said(self, web):
        web.pages |= sites.discourse_topic(130) | {f"{FORUM}/t/5/posts.json": Reply({}, 429)}
        page = read(f"{FORUM}/t/ports/5")
        assert (len(self.numbers(page)), len(web.requests)) == (20, 3)
        assert "20 of" in page.notes[0]

    def test_the_solution_of_a_huge_one_is_among_the_posts(self, web):
        web.pages |= sites.discourse_topic(1_000)
        web.pages[f"{FORUM}/t/5.json"].body["accepted_answer"] = {"post_number": 444}
        assert "Reply by user444 · accepted" in read(f"{FORUM}/t/ports/5").text

    def test_its_json_cannot_lead_past_an_allow_list(self, web):
        web.configure(allowed_domains=[FORUM])
        web.pages |= sites.discourse_topic(30) | {f"{FORUM}/t/5.json": moved("https://other.example.org/")}
        assert "plain page" in read(f"{FORUM}/t/ports/5").text
        assert not web.asked("other.")

    def test_another_site_with_such_an_address_is_asked_once(self, web):
        web.pages["shop.example.org/t/shirt/5"] = sites.plain_page()
        assert (read("shop.example.org/t/shirt/5").notes, len(web.requests)) == ([], 1)

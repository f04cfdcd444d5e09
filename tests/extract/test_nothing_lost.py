"""What a read must not lose or deny: wrapped CJK text, dates, the end of a long page, and text beside boilerplate."""

import json

import pytest

from support.pdfs import unicode_pdf
from webseek.core.model import Page, ReadRequest
from webseek.engine.read.selection import select_part
from webseek.extract.document import Document
from webseek.extract.formats import extract

URL = "https://example.org/post"
PROSE = "<p>A kettle heats water with an element in its base, and a thermostat cuts the power once it boils.</p>" * 3


def read(body, head=""):
    return extract(f"<!doctype html><meta charset=utf-8><title>T</title>{head}<body>{body}".encode(), URL, "text/html")


def part(document, **fields):
    return select_part(document, Page(URL, document.title), "", ReadRequest("", **fields), 1500).page


def test_a_wrap_adds_no_space_to_cjk_text_and_radicals_become_characters():
    body = unicode_pdf("使\u2f64本软件之前请先阅读说明并确认网", "络连接正常。\u2ed4\uf9dc")
    assert extract(body, URL).text.endswith("使用本软件之前请先阅读说明并确认网络连接正常。门隆")


def test_a_justified_line_of_cjk_text_has_no_spaces():
    assert extract(unicode_pdf("请 先 阅 读 说 明 书 。"), URL).text.endswith("请先阅读说明书。")


@pytest.mark.parametrize("wanted", ["确认网络连接", "连接API正常", "确认网 络"])
@pytest.mark.parametrize(
    "document",
    [
        read("<p>请确认网\n络连接\nAPI正常。</p>"),
        Document("", "> 请确认网\n> 络`连接`\n> API正常。"),
    ],
    ids=["html", "markdown"],
)
def test_cjk_text_is_found_across_a_wrap(document, wanted):
    assert part(document, find=wanted).notes == ["Found in 1 place."]


def linked_data(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


META = '<meta property="article:published_time" content="2024-03-05T23:00:00-08:00">'
POSTING = {"@type": "BlogPosting", "datePublished": "2024-03-05", "comment": {"datePublished": "2025-01-01"}}


@pytest.mark.parametrize(
    ("head", "byline"),
    [
        (META, ""),
        ('<meta name="citation_date" content="2024/3/5">', ""),
        (linked_data({"@graph": [{"@type": "WebSite", "datePublished": "2001-01-01"}, POSTING]}), ""),
        (META + linked_data([POSTING]) + '<script type="application/ld+json">{</script>', ""),
        ("", '<header><time datetime="2024-03-05">Tuesday</time></header>'),
    ],
)
def test_an_article_shows_its_own_date_once(head, byline):
    document = read(f'<article><h1>Kettles</h1>{byline}{PROSE}<p id="last">The end.</p></article>', head)
    assert document.text.startswith("# Kettles\n\nPublished 2024-03-05\n\n")
    assert document.text.count("202") == 1
    assert document.text.split("\n")[document.targets["last"]] == "The end."


@pytest.mark.parametrize("shown", ["March 5, 2024", "5th Mar 2024", "2024年3月5日", "05.03.2024"])
def test_a_date_that_the_text_shows_is_not_repeated(shown):
    updated = '<meta property="article:modified_time" content="2025-06-07">'
    assert read(f"<h1>K</h1><p>{shown}</p>{PROSE}", META + updated).text.startswith("# K\n\nUpdated 2025-06-07\n")


def test_a_question_about_a_very_long_list_says_how_much_was_searched_and_goes_on():
    document = Document("", "- tea\n" * 101_000 + "- The fuse is blue.\n")
    first = part(document, about="fuse")
    assert first.notes[0].startswith("Only characters 0 to ")
    assert "Nothing" not in " ".join(first.notes)
    assert "The fuse is blue." in part(document, about="fuse", offset=first.next_offset).text


def test_find_goes_on_past_the_places_that_it_counts():
    document = Document("", "tea\n" * 100_500 + "last tea", verbatim=True)
    page = part(document, find="tea", offset=len(document.text) - 8)
    assert "last tea" in page.text
    assert page.notes == ["Found in 100,000 places or more."]


def test_a_question_that_was_cut_is_not_said_to_match_nothing():
    question = " ".join(f"word{n}" for n in range(60)) + " fuse"
    assert "the first 48 keywords" in part(Document("", "A fuse. " * 900), about=question).notes[0]


def test_an_offset_inside_a_fence_line_keeps_code_and_prose_apart():
    text = "Run:\n\n````python\nboil()\n````\n\nDone."
    for offset in range(text.index("`") + 1, text.index("boil")):
        page = part(Document("", text), offset=offset)
        assert (page.context, page.text) == ("…\n````python", "boil()\n````\n\nDone.")
    for offset in range(text.rindex("````") + 1, text.index("Done")):
        page = part(Document("", text), offset=offset)
        assert (page.context, page.text.strip()) == ("", "Done.")


def test_an_offset_inside_the_header_of_a_table_keeps_the_header():
    page = part(Document("", "| Min | Max |\n| --- | --- |\n| 1 | 2 |"), offset=5)
    assert page.context.endswith("| Min | Max |\n| --- | --- |")
    assert page.text == "| 1 | 2 |"


def test_find_falls_back_to_about():
    document = Document("", f"## Lid\n\n{'It lifts. ' * 900}\n\n## Power\n\nThe fuse is blue.")
    page = part(document, find="no such words", about="fuse")
    assert page.notes[0] == "The text to find does not occur on this page."
    assert "The fuse is blue." in page.text
    assert "It lifts." not in page.text


@pytest.mark.parametrize(("size", "is_kept"), [(1_199, False), (1_200, True)])
def test_only_notices_under_1200_characters_are_removed(size, is_kept):
    notice = f'<div class="newsletter"><p>{"z" * (size - 4)}</p><a href="/join">Join</a></div>'
    assert ("zzz" in read(f"<main>{PROSE * 12}{notice}</main>").text) == is_kept


def test_a_paragraph_beside_the_text_of_a_post_is_kept_and_a_signature_is_not():
    posts = "".join(
        f'<div class="post"><a class="author" href="/u/{name}">{name}</a><time>2024-01-02</time>'
        f'<p>First, {name} checked the fuse.</p><div class="post-body"><p>Text of {name}.</p></div>'
        f'<p>Edit: {name} found the leak.</p><div class="signature"><p>Kind regards from {name}.</p></div></div>'
        for name in ("al", "bo")
    )
    text = read(f"<h1>Leak</h1>{posts}").text
    assert "First, bo checked the fuse.\n\nText of bo.\n\nEdit: bo found the leak." in text
    assert "regards" not in text


@pytest.mark.parametrize("name", ["promo", "plan popular", "recommended-products"])
def test_offers_in_the_main_part_are_kept(name):
    offer = f'<div class="{name}"><a href="/pro">The steel kettle with a filter</a> $49</div>'
    assert "$49" in read(f"<main><h1>Kettles</h1>{PROSE}{offer}</main>").text


def test_an_editor_that_draws_only_some_lines_is_noted():
    editor = '<div class="monaco-editor"><div class="view-lines"><div class="view-line">boil()</div></div></div>'
    assert "only the lines that it has rendered" in read(PROSE + editor).notes[0]

"""Prompts as agents write them: several parts, "all of X", summaries, ranges of versions, operators and guesses."""

import re

import pytest

from webseek.core.model import Hit, Page, ReadRequest
from webseek.engine.read.selection import grown_budget, select_part
from webseek.engine.render import render_page
from webseek.extract.document import Document, Mark
from webseek.extract.formats import extract
from webseek.retrieval.hits import PageHit
from webseek.retrieval.instruction import parse_instruction
from webseek.retrieval.select import fit_with_notes

PROSE = "It was made in a small town by the sea, and sold there for years. " * 4
OTHERS = "".join(f"\n\n## Shelf {n}\n\nBox {n} holds spare parts. {PROSE}" for n in range(100, 140))


def selection(text, about, tokens=400, marks=None):
    document = Document("Manual", text, marks=marks or {})
    return select_part(document, Page("https://docs.example/", "Manual"), "", ReadRequest("", about), tokens)


def reply(text, about, tokens=400, marks=None):
    shown = render_page(selection(text, about, tokens, marks).page)
    assert len(shown) <= 4 * tokens
    return shown


@pytest.mark.parametrize(
    ("prompt", "parts"),
    [
        ("extract tar archive", ["extract tar archive"]),
        ("Extract all options, with their defaults. Include exact names.", ["list: options"]),
        ("I'm new here. Tell me:\n1. How lids lock\n2. Why fuses blow", ["How lids lock", "Why fuses blow"]),
        ("Explain `a, b`, pour(x, y) and the spout. Be precise.", ["`a, b`", "pour(x, y)", "the spout"]),
        ("Which lids are sold abroad? List them all.", ["list: Which lids are sold abroad"]),
        ("Summarize this page", ["summary: "]),
        (
            "What is the difference between fully, partly and barely boiled and still cold?",
            ["fully boiled", "partly boiled", "barely boiled", "still cold"],
        ),
        ("Explain the fill, boil and pour timers", ["the fill timers", "boil timers", "pour timers"]),
        ("Explain lids, fuses and power cords", ["lids", "fuses", "power cords"]),
    ],
)
def test_a_prompt_is_cut_into_what_it_asks_for(prompt, parts):
    found = parse_instruction(prompt).parts
    assert [f"{part.form}: {part.text}".removeprefix("question: ") for part in found] == parts


@pytest.mark.parametrize("about", ["Summarize this page", "lid", "zzqx"])
def test_a_page_that_fits_comes_whole(about):
    text = "## Lid\n\nIt lifts.\n\n## Power\n\nThe fuse is blue."
    page = selection(text, about).page
    assert (page.text, page.notes) == (text, [])


def test_each_part_gets_its_share_and_the_note_names_the_rest():
    lids = "".join(f"\n\nThe lid hinge locks at notch {n}. {PROSE}" for n in range(20))
    text = f"## Lid{lids}\n\n## Extract\n\nExtract exact names.\n\n## Power\n\nThe fuse is blue.{OTHERS}"
    shown = reply(text, "Extract how the lid hinge locks, the fuse, and the warranty. Include exact names.")
    assert "notch 0" in shown
    assert "The fuse is blue." in shown
    assert "Extract exact" not in shown
    assert '% of the page. No match for "the warranty". More in #lid' in shown


def test_a_narrow_question_stops_early_and_says_whether_it_was_answered():
    text = f"## Power\n\nThe fuse is blue.{OTHERS}"
    assert len(reply(text, "which fuse", 1500)) < 200
    assert selection(text, "blue fuse").is_answered
    assert not selection(text, "fuse warranty abroad").is_answered


@pytest.mark.parametrize(
    "member",
    ["\n\n### opt{n}x\n\nSets a dial. {prose}", "\n- opt{n}x: sets a dial. {prose}", "\n| opt{n}x | {prose} |"],
)
def test_a_list_is_shortened_before_it_is_cut_and_then_counted(member):
    head = "\n| Name | Use |\n|---|---|" if "|" in member else ""
    text = "## Options\n" + head + "".join(member.format(n=n, prose=PROSE) for n in range(40)) + OTHERS
    shown = reply(text, "List all options", 500)
    assert all(f"opt{n}x" in shown for n in range(40))
    assert "entries are shortened" in shown
    cut = reply(text, "List all options", 130)
    assert f"{sum(f'opt{n}x' not in cut.partition('Note:')[0] for n in range(40))} of 40 entries are left out" in cut


def settings(*prefixes):
    names = [f"{prefix}_DIAL{n}" for prefix in prefixes for n in range(5)]
    names += [f"BOX{n}_SIZE" for n in range(60)]
    return "## Settings" + "".join(f"\n\n### {name}\n\nOne of the settings. {PROSE}" for name in sorted(names))


@pytest.mark.parametrize(
    ("about", "wanted"), [("List all LID settings", ["LID"]), ("List all lid and fuse settings", ["LID", "FUSE"])]
)
@pytest.mark.parametrize("tokens", [300, 700])
def test_a_filtered_list_has_and_counts_only_its_own_members(about, wanted, tokens):
    shown = reply(settings("LID", "FUSE", "PLUG"), about, tokens)
    assert set(re.findall(r"### (\w+)", shown)) == {f"{prefix}_DIAL{n}" for prefix in wanted for n in range(5)}
    assert "left out" not in shown.lower()


def test_members_that_only_their_text_tells_apart_are_not_counted_as_missing():
    text = settings("LID").replace("BOX7_SIZE\n\n", "BOX7_SIZE\n\nIt is obsolete. ")
    shown = reply(text, "List all obsolete settings", 200)
    assert "It is obsolete." in shown
    assert re.search(r"Left out: \d+ entries that match less", shown)


def test_long_answers_to_early_parts_leave_room_for_the_last():
    names = ["lid_lock", "fuse_size", "plug_kind", "spout_angle"]
    text = "".join(f"## {name}\n\nSets {name} at once. {PROSE * 2}\n\n" for name in names) + OTHERS
    shown = reply(text, f"Explain {', '.join(names)}", 350)
    assert all(f"Sets {name} at once." in shown for name in names)


def test_a_part_that_only_names_an_entry_gets_its_opening():
    text = f"## lid_lock\n\nKeeps it shut. {PROSE}\n\n{PROSE}\n\nSee lid_lock, lid_lock and lid_lock. {PROSE}{OTHERS}"
    assert "Keeps it shut." in reply(text, "Explain what lid_lock does, box 101 and box 102", 250)


def test_a_part_gets_the_table_that_its_answer_refers_to():
    rows = "| Name | Value |\n|---|---|\n| LOW | 60 |\n| HIGH | 95 |"
    others = "".join(f"\n\n## Dial {n}\n\nDial {n} shows heat levels, the heat levels." for n in range(20))
    text = f"## Scale\n\nThe following table has the heat levels by degrees.\n\n{rows}\n\n{PROSE * 6}{others}{OTHERS}"
    assert "| HIGH | 95 |" in reply(text, "Explain the heat levels by degrees, box 101 and box 102", 250)


def test_a_read_without_a_question_says_how_much_it_shows():
    def read(text, fragment="", offset=0):
        request = ReadRequest("", offset=offset)
        return render_page(select_part(Document("Manual", text), Page(""), fragment, request, 400).page)

    assert re.search(r"\nShows \d+% of the page. There is more: read again with offset \d+.$", read(OTHERS))
    assert read(OTHERS, offset=len(OTHERS) * 9 // 10).endswith("\nShows 10% of the page.")
    assert read(f"## Lid\n\n{PROSE}\n\n## Cap\n\n{PROSE}", "cap").endswith("\nShows 50% of the page.")
    assert "Shows" not in read(PROSE)


def test_all_functions_are_all_entries_wherever_they_stand():
    text = "".join(f"## Group {n}\n\n{PROSE}\n\n### brew{n}() {{#brew{n}}}\n\n{PROSE}\n\n" for n in range(12))
    marks = {f"brew{n}": Mark("entry", (f"brew{n}",)) for n in range(12)}
    shown = reply(text, "List ALL functions available in this module", marks=marks)
    assert all(f"brew{n}()" in shown for n in range(12))


def test_a_summary_has_the_opening_of_every_section():
    shown = reply(OTHERS, "Summarize this page", 1500)
    assert all(f"Box {n} holds spare parts." in shown for n in range(100, 140))


def test_a_preformatted_man_page_has_sections_and_entries():
    entry = "       act{n}\n              Pour  the  water  into the pot, and then leave the lid\n              on.\n\n"
    text = "```\nNAME\n       pot - the pot\n\nACTIONS\n" + "".join(entry.format(n=n) for n in range(30)) + "```"
    shown = reply(text, "act7")
    assert "> ## ACTIONS\n> …\n> - act7\n>   Pour the water into the pot, and then leave the lid on.\n" in shown


@pytest.mark.parametrize(
    ("about", "first", "last"),
    [("what changed between 1.3.0 and 1.12.0", 4, 12), ("v1.12 -> v1.3", 4, 12), ("changes since 1.17", 18, 19)],
)
def test_a_range_of_versions_gives_every_release_in_it(about, first, last):
    text = "".join(f"## 1.{n}.0 {{#r{n}}}\n\n- Fix {n}. {PROSE}\n- Undo 1.3.0.\n\n" for n in reversed(range(20)))
    shown = reply(text, about, marks={f"r{n}": Mark("release", version=f"1.{n}.0") for n in range(20)})
    assert [n for n in range(20) if f"## 1.{n}.0" in shown] == list(range(first, last + 1))


@pytest.mark.parametrize(
    ("about", "wrong", "right"),
    [
        ("what is <=>?", "Write a <= b.", "Write a <=> b."),
        ("what does -T do", "- -t: times it.", "- -T: tests it."),
        ('"cold water" kettle', f"Kettle water, cold kettle, water kettle. {PROSE}", f"Use cold *water*. {PROSE}"),
        ("fuse OR plug 2026", "Copyright 2026, 2026.", f"A plug. {PROSE}"),
        ("descale spout max_retry_count", "The max retry count is a count.", f"Descale the spout. {PROSE}"),
    ],
)
def test_a_query_is_taken_as_typed(about, wrong, right):
    shown = reply(f"## A\n\n{wrong}\n\n## B\n\n{right}{OTHERS}", about, 150)
    assert right[:14] in shown
    assert wrong not in shown


def test_letter_case_counts_where_the_query_contrasts_it():
    rows = "| Letter | Meaning |\n|---|---|\n| G | era, as in yyyy G |\n| y | of the era |\n| Y | of the week |"
    shown = reply(f"## Letters\n\n{rows}{OTHERS}", "yyyy vs YYYY")
    assert "| y | of the era |\n> | Y | of the week |" in shown


def test_an_anchor_before_a_rule_gives_the_entry_after_it():
    html = "".join(f"<a name=p{n}></a><hr><p>Entry {n}.<p>More on {n}." for n in range(4))
    document = extract(f"<title>T</title><h1>T</h1><p>Start.{html}".encode(), "https://docs.example/", "text/html")
    page = select_part(document, Page(""), "p2", ReadRequest(""), 400).page
    assert page.text.strip() == "Entry 2.\n\nMore on 2."


def test_a_search_that_reads_serves_each_part_and_names_what_it_lacks():
    texts = [f"## Lid\n\nThe lid locks.{OTHERS}", f"## Power\n\nThe fuse is blue.{OTHERS}"]
    hits = [PageHit.of(Hit(f"https://{n}.example/", "T"), Document("T", text)) for n, text in enumerate(texts)]
    (lid, fuse), notes = fit_with_notes("Explain the lid, the fuse and the warranty", hits, 300)
    assert "The lid locks." in lid.snippet
    assert "The fuse is blue." in fuse.snippet
    assert notes == ['No match for "the warranty".']


def test_the_default_budget_grows_with_the_parts_up_to_twice():
    prompts = ["lid", "Explain lids, fuses, plugs, spouts", "Explain " + ", ".join(f"part{n}" for n in range(11))]
    assert [grown_budget(prompt, 1500, 100_000) for prompt in prompts] == [1500, 2000, 3000]
    assert grown_budget(prompts[2], 1500, 1800) == 1800


def test_parts_past_the_limit_are_ranked_as_one():
    parts = parse_instruction("Explain " + ", ".join(f"part{n}" for n in range(14))).parts
    assert [part.text for part in parts[10:]] == ["part10", "part11 part12 part13"]


def test_a_version_note_does_not_stand_for_its_entry():
    text = f"## hijack\n\nNew in version 2.2.\n\nTakes over the logger. {PROSE}\n\n{PROSE * 9}{OTHERS}"
    assert "Takes over the logger." in reply(text, "Explain hijack, box 101 and box 102", 400)


def test_a_prompt_whose_only_request_has_no_topic_is_asked_as_a_whole():
    (part,) = parse_instruction(")\n1. I'm new. Be precise. weekly backups . (not  and ").parts
    assert part.form == "question"

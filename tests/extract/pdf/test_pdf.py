from concurrent.futures import ThreadPoolExecutor

import pytest

from support.pdfs import line, lines, pdf
from webseek.core.errors import ReadError
from webseek.extract.formats import extract

PROSE = "A kettle heats water with an element in its base until it boils."
TOPICS = ["Filling", "Boiling", "Pouring", "Descaling"]


def read(*pages, **options):
    return extract(pdf(*pages, **options), "https://example.org/manual.pdf", "application/pdf")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("run it with --no-", "purge to keep files", "with --no-purge to"),
        ("see the infor-", "mation below", "the information below"),
        ("it is a well-", "known fault", "a well-known fault"),
        ("no re-enter here: re-", "enter it", "here: re-enter it"),
        ("a selfish one is self-", "ish indeed", "is selfish indeed"),
        ("send Content-", "Type first", "send Content-Type first"),
        ("the x86-", "compatible build", "the x86-compatible build"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line_stays_only_if_the_word_has_it(first, second, expected):
    assert expected in read(lines(first, second)).text


def test_headings_come_from_the_outline_and_stand_where_their_lines_did():
    pages = [lines(PROSE, "2.1 Filling", "Use cold water."), lines("Wait a minute.")]
    document = read(*pages, title="Manual", outline=[("Filling", 0), ("Boiling", 1)])
    assert document.title == "Manual"
    assert document.text.split("\n\n") == [
        *("[Page 1]", PROSE, "# 2.1 Filling", "Use cold water."),
        *("[Page 2]", "# Boiling", "Wait a minute."),
    ]
    assert document.text.split("\n")[document.targets["page=2"]] == "[Page 2]"


def test_with_no_outline_larger_type_makes_the_headings_and_the_title():
    document = read(line("Kettles", 700, size=20) + line("Filling", 660, size=14) + lines(PROSE, y=640))
    assert (document.title, document.text) == ("Kettles", f"[Page 1]\n\n# Kettles\n\n## Filling\n\n{PROSE}")


def test_with_neither_the_pages_are_the_headings():
    assert read(lines("Fill it."), lines("Boil it.")).text == "## Page 1\n\nFill it.\n\n## Page 2\n\nBoil it."


def test_running_headers_and_page_numbers_go_and_what_merely_recurs_stays():
    pages = [
        line("Kettle manual", 760) + lines(f"{topic} comes next.", "Take care.", y=500) + line(f"{topic} {at + 7}", 40)
        for at, topic in enumerate(TOPICS)
    ]
    assert read(*pages).text == "\n\n".join(
        f"## Page {at}\n\n{topic} comes next.\nTake care." for at, topic in enumerate(TOPICS, 1)
    )


def test_the_first_lines_of_pages_with_no_header_stay():
    firsts = ["Example:", "Example:", *TOPICS]
    text = read(*(lines(first, f"{at}{PROSE}", y=740) for at, first in enumerate(firsts))).text
    assert text.count("Example:") == 2


def test_code_keeps_its_lines_and_its_indentation():
    code = line("if hot:", 680, font="M") + line("# now", 668, 96, font="M") + line("pour(tea)", 656, 96, font="M")
    assert read(lines(PROSE) + code).text.endswith("```\nif hot:\n    # now\n    pour(tea)\n```")


def test_wrapped_lines_are_joined_and_paragraphs_are_not():
    text = read(lines(PROSE, "Then it stops.", "# is a hash.") + lines("Pour slowly.", y=650)).text
    assert text.endswith(f"{PROSE} Then it stops.\n\\# is a hash.\n\nPour slowly.")


def test_an_exponent_is_not_run_into_its_base():
    stream = (
        "BT /F 10 Tf 72 700 Td (It holds up to 2) Tj /F 7 Tf 4 Ts (53) Tj /F 10 Tf 0 Ts ( drops, as of 2024.) Tj ET"
    )
    assert read(stream).text.endswith("It holds up to 2^53 drops, as of 2024.")


def test_an_underscore_that_is_drawn_as_a_rule_is_read():
    assert read(line("size", 700) + "90.5 699.5 4 0.4 re f\n" + line("t", 700, 95.5)).text.endswith("size_t")


def test_the_rows_of_a_table_stay_apart_and_so_do_its_cells():
    rows = [line(name, y) + line(PROSE, y, 160) for name, y in (("fill(n)", 700), ("boil(n)", 688))]
    assert read("".join(rows)).text.endswith(f"| fill(n) | {PROSE} |\n| boil(n) | {PROSE} |")


def test_a_name_that_wraps_at_its_underscore_is_whole():
    assert "MAX_SIZE" in read(lines(f"{PROSE} See MAX_", "SIZE for more.")).text


def test_a_space_that_ghostscript_sets_as_the_spacing_of_two_letters_is_read():
    stream = "BT /F 10 Tf 72 700 Td (the kettle boil) Tj 2.5 Tc (sw) Tj 0 Tc -2.5 Tc (a) Tj 0 Tc (ter) Tj ET"
    body = pdf(stream).replace(b"/Title()", b"/Producer(GPL Ghostscript)")
    assert "boils w" in extract(body, "https://example.org/a.pdf").text


def test_a_font_size_may_be_negative():
    assert read("BT /F -9 Tf -1 0 0 -1 72 700 Tm (Fill it) Tj ET").text.endswith("Fill it")


def test_pages_with_no_text_are_noted():
    assert read(lines(PROSE), "").notes == ["1 of its 2 pages hold no text; any images on them are not read."]


def test_pdfs_can_be_read_from_many_threads():
    with ThreadPoolExecutor(4) as pool:
        texts = list(pool.map(lambda n: read(lines(f"Fill to line {n}")).text, range(12)))
    assert texts == [f"## Page 1\n\nFill to line {n}" for n in range(12)]


ENCRYPTED = f"/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>"


@pytest.mark.parametrize(
    ("body", "cause", "kind"),
    [
        (b"%PDF-1.4 SECRET", "damaged", "unavailable"),
        (pdf(lines("SECRET"), trailer=ENCRYPTED), "encrypted", "login"),
        (pdf(""), "no text", "unavailable"),
        (pdf(*[""] * 2_001), "2,000 pages", "too_large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_in_our_own_words(body, cause, kind):
    with pytest.raises(ReadError, match=cause) as refusal:
        extract(body, "https://example.org/a.pdf")
    assert refusal.value.kind == kind
    assert "SECRET" not in str(refusal.value)

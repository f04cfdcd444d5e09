"""A section, some lines, a PDF's page, each place of a text, and windows that can be read alone."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import webseek
from support import pdfs
from support.user import cli, configure, search
from webseek.core.model import Page, ReadRequest
from webseek.core.text import count_tokens
from webseek.engine.read.selection import select_part
from webseek.engine.render import render_page
from webseek.extract.document import Document

GUIDE = """# Kettles {#kettles}

A kettle boils water.

## Use {#id1}

Fill it to the [upper line](https://docs.example/lines#upper).

Then press `Start` once.

### fill(litres) {#Kettle.fill}

### fill_up() {#Kettle.fill_up}

Opens the tap.

## Care & repair

| Part | Lasts |
| --- | --- |
| Lid | 5 years |
| Filter | 1 year |

```sh
# not a heading {#kept}
descale --filter
```

## Use

Again.
"""
KETTLES = Document("Kettles", GUIDE, targets={"start-note": 8})
SOURCE = Document("", "".join(f"# line {n}\n" for n in range(1, 1001)), verbatim=True)


def part(document=KETTLES, fragment="", tokens=1500, **fields):
    return select_part(
        document, Page("https://docs.example/", document.title), fragment, ReadRequest("", **fields), tokens
    ).page


def all_parts(document, fragment="", **fields):
    pages = [part(document, fragment, **fields)]
    while pages[-1].next_offset is not None:
        pages.append(part(document, fragment, offset=pages[-1].next_offset, **fields))
    return pages


@pytest.mark.parametrize(
    ("fragment", "first", "last"),
    [
        ("id1", "## Use", "Opens the tap."),
        ("care--repair", "## Care & repair", "```"),
        ("Care%20&%20Repair", "## Care & repair", "```"),
        ("user-content-care--repair", "## Care & repair", "```"),
        ("Kettle.fill", "### fill(litres)", "Opens the tap."),
        ("start-note", "Then press `Start` once.", "Opens the tap."),
        (":~:text=press%20Start%20once", "Then press `Start` once.", "Opens the tap."),
        ("id1:~:text=no%20such%20words", "## Use", "Opens the tap."),
        ("top", "# Kettles", "Again."),
        ("/an/apps/route", "# Kettles", "Again."),
    ],
)
def test_a_fragment_gives_its_part(fragment, first, last):
    page = part(fragment=fragment)
    lines = page.text.strip().splitlines()
    assert (lines[0], lines[-1], page.notes, page.next_offset) == (first, last, [], None)


def test_a_part_stands_under_its_headings_and_our_anchors_are_not_shown():
    assert part(fragment="Kettle.fill_up").context == "## Use\n…"
    assert part().text.count("{#") == 1


@pytest.mark.parametrize(("document", "fragment"), [(KETTLES, "nope"), (KETTLES, "page=2"), (SOURCE, "L1001")])
def test_an_unknown_fragment_gives_the_page_with_a_note(document, fragment):
    page = part(document, fragment, tokens=5_000)
    assert page.text == part(document, tokens=5_000).text
    assert f'no part "#{fragment}"' in page.notes[0]


@pytest.mark.parametrize(
    ("fragment", "lines"),
    [
        ("L10-L12", [10, 11, 12]),
        ("L12-10", [10, 11, 12]),
        ("L999", [999, 1000]),
        ("L9C2-L10C5", [9, 10]),
        ("L1000-L2000", [1000]),
    ],
)
def test_lines(fragment, lines):
    assert part(SOURCE, fragment).text == "".join(f"# line {n}\n" for n in lines)


def test_a_long_part_is_read_on_to_its_own_end_and_each_window_names_its_lines():
    pages = all_parts(SOURCE, "L100-L400", tokens=300)
    assert "".join(page.text for page in pages) == "".join(f"# line {n}\n" for n in range(100, 401))
    for page in pages:
        words = page.text.split()
        assert page.context == f"{{#L{words[2]}-L{words[-1]}}}"


def test_a_pdf_names_the_pages_of_what_was_found_and_its_last_page(tmp_path):
    texts = [f"Part {n} is about saucers and how they are stacked in a cupboard." for n in range(1, 41)]
    texts[6], texts[29] = "Descale the kettle with citric acid.", "Citric acid is sold as a powder."
    (file := tmp_path / "manual.pdf").write_bytes(pdfs.pdf(*map(pdfs.lines, texts)))
    assert "Note: From pages 7, 30. Found in 2 places.\n" in cli("read", file, "--find", "citric").stdout
    assert (
        "Note: From page 7. Shows 1% of the PDF."
        in cli("read", file, "--about", "descale the kettle", "--tokens", 150).stdout
    )
    assert 'The PDF ends at page 40 and has no part "#page=99"' in cli("read", f"{file}#page=99").stdout


OPTIONS = Document("", "".join(f"```\n--flag-{n}=<size>\n```\n\nSets the size of part {n}.\n\n" for n in range(60)))


def test_an_option_that_is_found_comes_with_its_description():
    assert part(OPTIONS, find="flag-7=").text == "```\n--flag-7=<size>\n```\n\nSets the size of part 7."


@pytest.mark.parametrize("tokens", range(100, 130, 3))
def test_no_window_parts_an_option_from_its_description(tokens):
    assert not any(page.text.rstrip().endswith("```") for page in all_parts(OPTIONS, tokens=tokens))


def test_files_take_fragments_too(tmp_path):
    (tmp_path / "manual.pdf").write_bytes(
        pdfs.pdf(*map(pdfs.lines, ["Fill the kettle.", "Boil the water.", "Pour the tea."]))
    )
    (tmp_path / "notes.md").write_text("\n---\ntitle: x\n\n# One\nfifth\n", newline="\r\n")
    shown = cli("read", "manual.pdf#page=2", "notes.md#L5-L6", cwd=tmp_path).stdout
    assert [word for word in ("Fill", "Boil", "Pour", "title", "# One", "fifth") if word in shown] == [
        "Boil",
        "# One",
        "fifth",
    ]


def test_the_address_of_a_docs_result_reads_that_section(tmp_path):
    (tmp_path / "a guide.md").write_text(
        "# Guide\n\n## Größe\n\nSmall.\n\n## Größe\n\nWidgets are huge.\n\n## End\n\nBye.", "utf-8"
    )
    configure(docs=[str(tmp_path)])
    assert (
        webseek.read(search("widgets huge", offline=True).results[0].url).text.strip()
        == "## Größe\n\nWidgets are huge."
    )


class TestFind:
    def test_a_paragraph_that_is_the_whole_page_is_shown_around_each_place(self):
        text = part(Document("", "tea " * 5_000 + "fuse" + " tea" * 5_000), find="fuse").text
        assert (text[:4], text[-4:]) == ("…tea", "tea…")
        assert "fuse" in text
        assert len(text) < 400

    def test_code_that_is_cut_has_its_gaps_marked(self):
        code = Document("", "```\n" + "".join(f"step {n}\n" for n in range(9)) + "```")
        assert part(code, find="step 4").text == "```\n…\nstep 2\nstep 3\nstep 4\nstep 5\nstep 6\n…\n```"
        assert part(code, find="step 8").text == "```\n…\nstep 6\nstep 7\nstep 8\n```"

    @pytest.mark.parametrize(
        ("text", "shown"),
        [
            ("## Tea\n\n```sh\npour\n```\n\nThen wait.", "## Tea {#tea}\n```sh\npour\n```"),
            ("## Tea\n\nRun:\n\n```sh\npour\n```", "## Tea {#tea}\nRun:"),
            ("1. Fill:\n   ```\n   fill\n   ```\n2. Add tea:\n   ```\n   add\n   ```", "2. Add tea:"),
            ('```js title="tea.js"\npour()\n```', '```js title="tea.js"\npour()\n```'),
            ("```\npour\ntea", "```\npour\ntea\n```"),
        ],
    )
    def test_code_keeps_both_of_its_fences_and_prose_has_none(self, text, shown):
        assert part(Document("", text), find="tea").text == shown

    def test_each_place_has_its_heading_and_context(self):
        page = part(find="FILTER")
        assert page.notes == ["Found in 2 places."]
        assert page.text.splitlines() == [
            "## Care & repair {#care--repair}",
            "| Part | Lasts |",
            "| --- | --- |",
            "| Filter | 1 year |",
            "…",
            "```sh",
            "# not a heading {#kept}",
            "descale --filter",
            "```",
        ]

    @pytest.mark.parametrize(
        ("text", "count"),
        [
            ("press Start once", 1),
            ("upper", 1),
            ("the `upper line`. Then", 1),
            ("lines#upper", 1),
            ("fill(", 1),
            ("id1", 0),
            (".*", 0),
        ],
    )
    def test_it_counts_what_a_reader_would_see(self, text, count):
        assert part(find=text).notes == [
            "Found in 1 place." if count else "The text to find does not occur on this page."
        ]

    def test_code_has_no_markup_to_overlook(self):
        assert not part(Document("", "```\nsizes[top\n```"), find="sizes top").text

    def test_many_places_are_counted_and_read_on(self):
        pages = all_parts(SOURCE, find="line 9", tokens=200)
        assert pages[0].notes[0].startswith("Found in 111 places; these are 1 to ")
        assert pages[0].text.startswith("{#L7-L11}\n# line 7\n")
        shown = {line for page in pages for line in page.text.splitlines() if line.startswith("# line 9")}
        assert len(shown) == 111


def test_a_question_that_nothing_answers_gets_one_line_and_the_outline():
    page = part(about="zzqx", tokens=70)
    assert (page.text, page.notes) == ("", ["Nothing on this page matches the question."])
    assert "#care--repair" in page.outline


class TestWindows:
    def test_the_first_ends_with_anchors_that_can_be_read(self):
        long = Document("", "".join(f"## Topic {n}\n\n{'Some words. ' * 60}\n\n" for n in range(20)))
        first, *others = all_parts(long, tokens=800)
        assert part(long, first.outline.split()[-1][1:]).text.startswith("## Topic 19")
        assert not any(page.outline for page in others)
        assert not any(page.text.rstrip().splitlines()[-1].startswith("#") for page in [first, *others])

    def test_a_block_that_fits_in_one_is_not_cut(self):
        code = "```py\n" + "boil()\n" * 40 + "```"
        pages = all_parts(Document("", f"{'Some words. ' * 30}\n\n{code}\n\n" * 9), tokens=300)
        assert sum(page.text.count(code) for page in pages) == 9

    @pytest.mark.parametrize(("opening", "line"), [("```py", "boil()"), ("| A | B |\n| --- | --- |", "| 1 | 2 |")])
    def test_a_longer_one_goes_on_under_its_opening(self, opening, line):
        _, *others = all_parts(Document("", f"## Big\n\n{opening}\n" + f"{line}\n" * 500), tokens=300)
        assert {(page.context, page.text.splitlines()[0]) for page in others} == {(f"## Big\n…\n{opening}", line)}


PIECES = ["# A\n", "## B b\n", "\n", "```\n", "| a |\n| - |\n", "word " * 30, "[a](/b) ", "漢字" * 20, "\n\n", "a"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=80), st.integers(100, 300), st.booleans())
def test_windows_add_up_to_the_page_and_every_part_fits(pieces, tokens, verbatim):
    document = Document("A title", "".join(pieces), verbatim=verbatim)
    windows = all_parts(document, tokens=tokens)
    assert "".join(page.text for page in windows) == document.text
    others = [*all_parts(document, "b-b", tokens=tokens), *all_parts(document, find="a", tokens=tokens)]
    for page in [*windows, *others, part(document, about="zzqx", tokens=tokens)]:
        assert count_tokens(render_page(page)) <= tokens


@pytest.mark.parametrize("option", ["--about", "--find"])
def test_the_text_asked_for_may_be_a_flag(tmp_path, option):
    (page := tmp_path / "pot.md").write_text("- --force\n  Goes on.\n- --quiet\n  Hushes.\n")
    assert "Goes on." in cli("read", page, option, "--force").stdout


def test_an_id_that_a_page_gives_twice_leads_to_each_section():
    document = Document(
        "", "## Types {#types}\n\nOf the lid." + " Yes." * 2000 + "\n\n## Types {#types}\n\nOf the spout."
    )
    assert part(document, about="spout").text == "## Types {#types-2}\nOf the spout."
    assert "Of the spout." in part(document, fragment="types-2").text


def test_a_fence_with_an_endless_label_leaves_room_for_its_code():
    assert part(Document("", f"```{'x' * 9_000}\npour tea\n```"), find="tea").text == "```\npour tea\n```"


def test_places_close_together_in_heavy_text_are_not_shown_again_and_again():
    pages = all_parts(Document("", "茶が好きです。" * 400), find="茶", tokens=500)
    assert len(pages) < 20
    assert sum(page.text.count("茶") for page in pages) >= 400

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.selecting import select
from webseek.core.model import Hit, Outcome, Result
from webseek.core.text import clean, count_tokens
from webseek.engine.render import render
from webseek.retrieval.budget import quote
from webseek.retrieval.select import fit
from webseek.retrieval.split import split_markdown
from webseek.retrieval.window import window

MARKUP = [
    "\n",
    "\n\n",
    "\n# ",
    "\n```\n",
    "\n```py\n",
    "\n===\n",
    "\n| a | b |\n|---|---|\n",
    "[a](/b)",
    "猫が",
    ". ",
    "tea ",
]
markdown = st.builds(
    str.__mul__, st.lists(st.text(max_size=20) | st.sampled_from(MARKUP), max_size=15).map("".join), st.integers(1, 30)
)


def filler(count, topic="shelf"):
    return "\n\n".join(
        f"## {topic} {n}\n\nBox {topic}{n} holds {n * 7} spare parts, row {n * 3}." for n in range(count)
    )


def rendered(hits, tokens):
    results = [
        Result(hit.title, hit.url, hit.snippet, hit.published, "a provider with a very long name") for hit in hits
    ]
    return render(Outcome("q", results=results), tokens)


def test_passages_come_under_their_headings_in_page_order():
    page = f"## Descaling\n\nDescale with vinegar.\n\n{filler(60)}\n\n## Care\n\nDescale the kettle every month."
    text = select("how often to descale the kettle", page, 60)
    assert text.startswith("## Descaling {#descaling}\nDescale with vinegar.")
    assert text.endswith("## Care {#care}\nDescale the kettle every month.")


def test_an_answer_deep_in_a_section_beats_the_openings_of_others():
    entries = "\n\n".join(f"## kettle.mode{n}()\n\nSets mode {n} of the kettle." for n in range(60))
    notes = "\n\n".join(f"Note {n} is about the lid and its hinge." for n in range(8))
    answer = "When the kettle boils dry, a fuse cuts the power and must be reset by hand."
    page = f"{entries}\n\n## Overview\n\n{notes}\n\n{answer}"
    assert answer in select("kettle boils dry and loses power", page, 150)


def test_a_clear_answer_is_not_padded_to_the_budget():
    page = f"{filler(20)}\n\n## Care\n\nDescale the kettle every month."
    assert select("descale the kettle", page, 2000) == "## Care {#care}\nDescale the kettle every month."


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("BrewGroup", "A BrewGroup waits for all its kettles."),
        ("BrewGroup", "Each brew group waits for its kettles."),
        ("brew group", "A BrewGroup waits for all its kettles."),
        ("ERR_DRY_BOIL", "The code ERR_DRY_BOIL means no water."),
        ("kettle.lid.open", "Call `kettle.lid.open()` first."),
        ("boiling", "It boils in two minutes."),
        ("水壶的保修期多长", "这款水壶的保修期是两年。"),
        ("ケトルの保証", "このケトルの保証は二年です。"),
        ("การรับประกันกาต้มน้ำ", "กาต้มน้ำนี้รับประกันสองปี"),
        ("гарантия чайника", "На чайник дают гарантию два года."),
        ("केतली की वारंटी", "इस केतली की वारंटी दो साल है।"),
    ],
)
def test_the_answer_is_found_in_the_middle_of_a_page(question, answer):
    assert answer in select(question, f"{filler(40)}\n\n## Aside\n\n{answer}\n\n{filler(40, 'crate')}", 40)


def test_code_keeps_its_lines_and_fence_and_prose_loses_its_links():
    code = "```python\n# not a heading\nfor cup in cups[0](a.b):\n\n    pour(cup)\n```"
    page = f"{filler(40)}\n\n## Pour\n\nSee [pour](https://example.org/a_(b)).\n\n{code}"
    assert f"## Pour {{#pour}}\nSee pour.\n{code}" in select("pour cups", page, 60)


def test_a_row_from_a_long_table_comes_with_its_column_names():
    rows = [f"| model{n} | {n * 100} |" for n in range(200)]
    text = select("model150", "\n".join(["| Name | Watts |", "|---|---|", *rows]), 120)
    assert text.startswith("| Name | Watts |\n")
    assert "| model150 | 15000 |" in text


def test_nothing_is_shown_when_nothing_matches():
    assert select("zzqx", filler(20), 1500) == ""


def test_fit_keeps_order_drops_repeats_and_keeps_the_snippet_of_an_unread_page():
    fact = "The kettle was first sold in 1922 by a firm in Leeds."
    hits = fit(
        "when was the kettle first sold",
        [
            Hit("https://a.example/", "A", "thin", "2020-01-02", f"{filler(50)}\n\n{fact}", "exa"),
            Hit("https://b.example/", "B", "Only a snippet."),
            Hit("https://c.example/", "C", text=f"Kettle prices rose.\n\n{fact}"),
        ],
        200,
    )
    assert [(hit.title, hit.text) for hit in hits] == [("A", ""), ("B", ""), ("C", "")]
    assert (hits[0].published, hits[0].provider) == ("2020-01-02", "exa")
    assert sum(fact in hit.snippet for hit in hits) == 1
    assert hits[1].snippet == "Only a snippet."


def test_fit_leaves_snippets_alone_when_they_fit():
    hits = [Hit(f"https://example.org/{n}", "T", f"Snippet {n}.") for n in range(8)]
    assert fit("anything", hits, 1500) == hits
    assert fit("anything", [], 1500) == []


def test_a_window_ends_on_a_whole_line():
    assert window("first line\nsecond line\nthird line\n", 0, 8) == ("first line\nsecond line\n", 23)
    assert window("short", 99, 8) == ("", None)


def test_selecting_and_rendering_import_nothing_heavy():
    script = "import sys, webseek.engine.render, webseek.corpora.search; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "webseek.retrieval.split" in loaded
    assert not {"trafilatura", "turbohtml", "lxml", "pypdfium2"} & set(loaded)


@settings(max_examples=60)
@given(markdown, st.integers(1, 80))
def test_windows_add_up_to_the_text(text, tokens):
    parts, offset = [], 0
    while offset is not None:
        part, offset = window(text, offset, tokens)
        parts.append(part)
        assert part or not text
    assert "".join(parts) == text


@settings(max_examples=80)
@given(st.text(max_size=20) | st.just("tea 猫"), markdown, st.integers(1, 300))
def test_a_selection_fits_once_quoted(question, text, tokens):
    chosen = select(question, text, tokens)
    assert count_tokens(quote(chosen)) <= tokens
    assert chosen == clean(chosen)


@settings(max_examples=60)
@given(
    st.lists(st.builds(Hit, st.just("https://example.org/a"), markdown, markdown, text=markdown), max_size=8),
    st.integers(100, 600),
)
def test_fitted_hits_render_without_further_trimming(hits, tokens):
    fitted = fit("tea", hits, tokens)
    text = rendered(fitted, tokens)
    assert count_tokens(text) <= tokens
    assert "text shortened" not in text
    assert all(quote(hit.snippet.strip("\n").rstrip()) in text for hit in fitted if hit.snippet.strip())


def test_paragraphs_that_look_like_a_table_only_when_joined_stay_text():
    assert [each.text for each in split_markdown("| kettle\n\n|---\nIt boils.")] == ["| kettle\n|---\nIt boils."]


def test_an_options_description_comes_with_its_own_line_of_code():
    options = {
        "--lid": "Closes the pot.",
        "--whistle=<tone>": "Sets the sound at boiling point.",
        "-q": "Says nothing.",
    }
    text = "Each has a default.\n\n" + "".join(f"```\n{flag}\n```\n\n{says}\n\n" for flag, says in options.items())
    passages = split_markdown(text)
    assert {each.text: passages[at - each.lead].text for at, each in enumerate(passages) if each.lead} == {
        says: flag for flag, says in options.items()
    }

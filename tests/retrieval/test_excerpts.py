"""What a selection looks like: whole answers, under true headings, with their gaps marked."""

import re

import pytest

from support.selecting import select
from webseek.core.model import Hit
from webseek.extract.thread import Post, Thread, thread_document
from webseek.retrieval.hits import SectionHit
from webseek.retrieval.select import fit

OTHERS = "".join(f"\n\n## Shelf {n}\n\nBox {n} holds spare parts." for n in range(100, 160))
LONG = "And so on. " * 80


def test_a_passage_stands_under_its_own_path_and_gaps_are_marked():
    page = (
        f"# Kettles\n\n## class Pot {{#tea.Pot}}\n\nHolds tea.\n\n### spout {{#tea.Pot.spout}}\n\n{LONG}\n\n"
        f"A drip forms here.\n\n{LONG}\n\n## class Jug\n\n### lip\n\nA drip forms there.\n\n{LONG}\n\n## End\n\nBye."
    )
    assert select("drip forms", page + OTHERS * 3, 150).split("\n") == [
        "## class Pot",
        "### spout {#tea.Pot.spout}",
        "…",
        "A drip forms here.",
        "…",
        "## class Jug",
        "### lip {#lip}",
        "A drip forms there.",
        "…",
    ]


def test_a_parent_that_its_child_repeats_is_left_out():
    page = f"## tea.Pot\n\nA pot.\n\n### tea.Pot.pour\n\nMay drip.{OTHERS}"
    assert select("drip", page, 500) == "## tea.Pot.pour {#teapotpour}\nMay drip."


def test_an_entry_with_several_signatures_is_found_by_each():
    page = f"## pour_a(x)\n\n## pour_b(x)\n\n## pour_c(x)\n\nThey all tip the pot.{OTHERS}"
    assert select("pour_a", page, 500) == "## pour_a(x) {#pour_ax}\n## pour_c(x) {#pour_cx}\nThey all tip the pot."


def test_a_version_gets_its_section_and_no_other():
    notes = "### Features\n\n- Changed the {0} lid.\n\n### Fixes\n\n- Mended the {0} spout.\n\n"
    page = "".join(f"## tea {n}.2.0 (2020-01-0{n})\n\n{notes.format(n)}" for n in range(9, 0, -1))
    assert select("what changed in tea 7.2.0", page, 1500).split("\n") == [
        "## tea 7.2.0 (2020-01-07) {#tea-720-2020-01-07}",
        "### Features {#features-2}",
        "- Changed the 7 lid.",
        "### Fixes {#fixes-2}",
        "- Mended the 7 spout.",
    ]


def test_an_entry_comes_with_its_options_and_no_stubs():
    entry = "## `fs.{0}(path, options)`\n\nHistory\n\n| Version | Changes |\n|---|---|\n| v1 | Added. |\n\n{1}\n\n"
    options = "- `options`\n  - `force` Ignores a missing file.\n  - `retryDelay` How long to wait.\n\nRemoves files."
    page = "".join(entry.format(f"op{n}", "- `options` Unused.") for n in range(60)) + entry.format("rm", options)
    text = select("node fs.rm options recursive force maxRetries", page, 1500)
    assert text.startswith("## `fs.rm(path, options)`")
    assert text.endswith(options.replace("\n\n", "\n"))


@pytest.mark.parametrize("sequel", ["```\nx = 1\n```", "- One\n- Two\n  - Three", "Any words.", "| A |\n|---|\n| b |"])
def test_a_lead_in_comes_with_what_it_leads_to(sequel):
    text = select("descale", f"To descale, for example:\n\n{sequel}\n\n{LONG}{OTHERS}", 100)
    assert text == f"To descale, for example:\n{sequel}\n…".replace("|---|\n", "")


def test_a_lead_in_at_the_end_of_a_section_comes_with_the_next():
    assert "Soak it." in select("descale", f"## Ways\n\nDescale so:\n\n### First\n\nSoak it.{OTHERS}", 500)


def test_an_item_comes_with_its_lead_in_and_the_item_that_it_is_in():
    page = f"Never use these:\n\n- Soap\n- Acids\n  - Lemon\n  - Vinegar\n- Sand{OTHERS}"
    assert select("vinegar", page, 500) == "Never use these:\n…\n- Acids\n…\n  - Vinegar\n…"


def test_the_end_of_a_long_item_comes_with_its_term():
    page = f"- --soak\n  {'It takes a while. ' * 100}Rinse afterwards.\n- --dry\n  Waits.{OTHERS}"
    assert select("rinse", page, 1000).startswith("- --soak\n")


def test_code_comes_with_the_short_paragraph_that_says_what_it_is():
    page = f"{LONG}\n\nNever do this.\n\n```\nsoak(forever)\n```\n\n{LONG}{OTHERS}"
    assert select("soak", page, 100) == "…\nNever do this.\n```\nsoak(forever)\n```\n…"


def test_a_paragraph_is_not_cut_before_its_last_sentence():
    paragraph = "It needs shared memory. " * 32 + "This is why it fails over a network."
    assert select("network", paragraph + OTHERS, 500) == paragraph


def test_a_short_section_with_the_best_passage_comes_whole_and_a_long_one_does_not():
    page = "## Lid\n\nIt is tin.\n\nIt is round.\n\nIt is small.\n\n{}Its hinge squeaks. Oil the hinge." + OTHERS
    assert "It is round." in select("hinge squeaks", page.format(""), 1500)
    assert "It is round." not in select("hinge squeaks", page.format(f"{LONG}\n\n" * 2), 1500)


def test_a_box_of_facts_comes_whole_and_a_row_without_its_padding():
    facts = "| Does: | Limits the heat |\n| Syntax: | MaxHeat n |\n| Default: | 90 |"
    assert select("heat", f"| | |\n|---|---|\n{facts}\n\n{LONG}{OTHERS}", 100) == f"{facts}\n…"
    table = "| Code     | Means    |\n|---|---|\n|    E1    | `a  b`   |"
    assert select("E1", table + OTHERS, 100) == "| Code | Means |\n| E1 | `a  b` |"


def test_each_local_result_shows_whole_passages_and_a_symbol_its_signature_and_summary():
    symbol = "```\ndef pour(cup)\n```\n\nTips the pot.\n\n" + f"{LONG}\n\n" * 2 + "It may drip."
    texts = ["A spout will drip. A cracked spout will drip more.", symbol, "Do so:\n\n```\nwipe()\n```"]
    hits = [SectionHit(f"file:///{n}.md", "Pots", "Do so:", text=text) for n, text in enumerate(texts)]
    _, pour, wipe = (hit.snippet for hit in fit("cracked spout drip", hits, 200))
    assert pour.endswith("```\ndef pour(cup)\n```\nTips the pot.\n…\nIt may drip.")
    assert wipe == texts[2].replace("\n\n", "\n")


@pytest.mark.parametrize(("accepted", "shown"), [(False, "Use vinegar."), (True, "Use lemon.")])
def test_a_thread_whose_question_matches_gives_its_best_answer(accepted, shown):
    posts = [Post(body="Use vinegar.", author="a"), Post(body="Use lemon.", author="b", accepted=accepted)]
    posts += [Post(body=f"Ask shop {n}.", author="c") for n in range(20)]
    opening = Post(body="How do I descale a kettle?", author="d")
    page = thread_document(Thread(title="Scale", posts=[opening, *posts], reply="Answer"))
    assert re.findall(r"Use \w+\.|Ask", select("descale a kettle", page.text, 500, marks=page.marks)) == [shown]


@pytest.mark.parametrize("middle", ["- --apply", "```\nsoak()\n```"])
def test_a_sentence_that_goes_on_after_a_list_or_code_comes_with_its_start(middle):
    sentence = f"The following:\n\n{middle}\n\nwill not work with vinegar."
    assert select("vinegar", f"{sentence}\n\n{LONG}{OTHERS}", 100) == sentence.replace("\n\n", "\n") + "\n…"


def test_an_aside_does_not_come_alone():
    page = f"## Descale\n\nSoak it.\n\n{LONG}\n\nNew in version 3.5.\n\n{LONG}{OTHERS}"
    assert "New in" not in select("how to descale", page, 100)
    assert "New in" in select("how to descale", page, 1000)


def test_a_label_joins_its_paragraph():
    assert select("warning", f"Warning\n\nIt is hot.{OTHERS}", 500) == "Warning\nIt is hot."
    assert select("hot", f"{LONG}\n\nWindows only\n\nIt is hot.{OTHERS}", 50) == "…\nWindows only\nIt is hot."


CODE = "```python\n" + "".join(f"step_{n} = {'needle' if n == 100 else n}\n" for n in range(200)) + "```"


def test_code_is_whole_if_it_fits_and_else_cut_inside_its_fence():
    assert select("needle", CODE + OTHERS, 1500) == CODE
    for tokens, inside in (300, "step_100 = needle\n"), (60, "step_"):
        text = select("needle", CODE + OTHERS, tokens)
        assert text.startswith("```python\n…\nstep_")
        assert text.endswith("…\n```")
        assert inside in text


def test_an_example_is_not_shown_again_for_another_kind_of_module():
    example = "const pot = new Pot(); pot.fill(two, cups); pot.boil(); pot.pour(into, a, cup); pot.rinse(with, water);"
    page = f"```mjs\nimport Pot;\n{example}\n```\n\n```cjs\nrequire(Pot);\n{example}\n```{OTHERS}"
    assert select("boil", page, 500).count(example) == 1


def test_a_passage_that_does_not_fit_makes_way_for_one_that_does():
    page = f"Fuse, fuse, fuse.\n\nA fuse blows. {'It is loud. ' * 12}\n\nOne fuse.{OTHERS}"
    assert select("fuse", page, 30) == "Fuse, fuse, fuse.\n…\nOne fuse."


def test_an_index_of_links_keeps_its_addresses_and_prose_does_not():
    index = "# Tea\n\n" + "".join(f"- [Page {n}](https://tea.example/{n}.md): On cup{n}.\n" for n in range(9))
    assert "- [Page 4](https://tea.example/4.md): On cup4." in select("cup4", index, 200)
    assert select("cup4", f"- [Page](https://tea.example/4.md): On cup4.{OTHERS}", 200) == "- Page: On cup4."


def test_part_of_a_page_keeps_the_headings_and_the_fence_above_it():
    page = "## Care\n\nA fuse.\n\n```\n# one\nfuse = 2\n```\n\n## Later\n\nA fuse again."
    text = select("fuse", page, 200, start=page.index("# one"), end=page.index("## Later"))
    assert text == "## Care {#care}\n```\n# one\nfuse = 2\n```"


SOURCE = """\
# Kettles, and no heading
import water


class Pot:
    def fill(self):
        return water.draw()

    @careful
    def pour(self, cup):
        cup.warm()

        return cup.take(self)


LIMIT = 3
"""


@pytest.mark.parametrize(
    ("question", "shown"),
    [
        ("warm", "… class Pot > def pour {#L9}\n" + "\n".join(SOURCE.split("\n")[8:13])),
        ("LIMIT", "… {#L16}\nLIMIT = 3"),
        ("kettles", "… {#L1}\n# Kettles, and no heading\nimport water"),
    ],
)
def test_source_is_cut_at_its_definitions_and_gives_line_numbers(question, shown):
    assert select(question, SOURCE, 200, verbatim=True) == shown


def test_plain_text_is_cut_at_paragraphs_under_its_underlined_titles():
    text = "1 Care\n******\n\nBe kind.\n\n1.1 Scale\n=========\n\nSoak it\nin vinegar.\n\n1.2 Rust\n========\n\nOil it."
    assert select("vinegar", text, 200, verbatim=True) == "… 1 Care > 1.1 Scale {#L9}\nSoak it\nin vinegar."


def test_a_read_page_with_no_passage_keeps_its_snippet():
    hits = [Hit("https://a.example/", "A", "Of pots.", text="Pots."), Hit("https://b.example/", "B", text="A fuse.")]
    assert [hit.snippet for hit in fit("fuse", hits, 200)] == ["Of pots.", "A fuse."]


def test_what_two_pages_say_differently_is_shown_twice():
    hits = [Hit(f"https://{n}.example/", text=f"The fuse is {n} and was made in {n}.") for n in ("tin", "wax")]
    assert [hit.snippet for hit in fit("fuse", hits, 200)] == [hit.text for hit in hits]


def test_snippets_too_many_for_the_budget_are_few_and_useful():
    hits = [Hit(f"https://a.example/{n}", "A", "Some words of a snippet. " * 9) for n in range(12)]
    assert min(len(hit.snippet) for hit in fit("fuse", hits, 150) if hit.snippet) > 60


def test_code_blocks_in_a_row_each_have_both_fences():
    blocks = "```\npour(1)\n```", "```\npour(2)\n```"
    assert select("pour", "\n\n".join(["## Use", *blocks]) + OTHERS, 500).split("\n", 1)[1] == "\n".join(blocks)


def test_where_signatures_lead_each_comes_with_the_text_after_it():
    entries = {"FILL": "Adds water.", "DRAIN": "Lets it out.", "BOIL": "Makes it hot."}
    page = "".join(f"\n\n```\npot({name} amount)\n```\n\n{text}" for name, text in entries.items())
    shown = select("drain", f"## Commands{page}\n\n{LONG}\n\n{LONG}{OTHERS}", 100)
    assert "```\npot(DRAIN amount)\n```\nLets it out." in shown
    assert "pot(FILL" in shown or "Adds water." not in shown

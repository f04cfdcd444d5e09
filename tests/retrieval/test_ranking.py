"""Each rule of the ranker decides one of these. The wrong passage comes first on each page, so it would win a tie."""

import pytest

from webseek.extract.document import Mark
from webseek.retrieval.question import parse_question
from webseek.retrieval.rank import rank
from webseek.retrieval.split import SplitPage, split_markdown

OTHERS = "".join(f"\n\n## Shelf {n}\n\nBox {n} holds spare parts." for n in range(100, 160))
MARKS = {"old": Mark(deprecated=True)}


def ranked(question, *texts, title=""):
    pages = [SplitPage(title, split_markdown(text, marks=MARKS), prior=0.9**n) for n, text in enumerate(texts)]
    return [pages[page].passages[index].text for page, index in rank(parse_question(question), pages).order]


def beats(question, wrong, right, title=""):
    """Whether the last passage of `right` ranks above that of `wrong`, each in a section of its own."""
    order = ranked(question, f"## A\n\n{wrong}\n\n## B\n\n{right}{OTHERS}", title=title)
    wrong, right = (text.rpartition("\n\n")[2] for text in (wrong, right))
    return right in order and (wrong not in order or order.index(right) < order.index(wrong))


@pytest.mark.parametrize(
    ("question", "wrong", "right"),
    [
        pytest.param("spare fuse", "Keep a spare here.", "Keep a fuse there.", id="a rare word"),
        pytest.param("fuse", "A fuse and a plug.", "A fuse and a fuse!", id="a repeated word"),
        pytest.param("fuse plug", "Fuse, fuse, fuse, fuse.", "A plug for every fuse.", id="more of the words"),
        pytest.param("fuse", "The fuse " + "and so on " * 20 + "ends.", "The fuse ends.", id="a short passage"),
        pytest.param("fuse", "It is confused.", "It is a fuse, so.", id="a whole word"),
        pytest.param("dict", "Nothing.", "Use a defaultdict.", id="part of a word"),
        pytest.param("descaling", "Descant now.", "Descaled now.", id="another ending"),
        pytest.param("fuse", "It is confused.", "It is all fused.", id="a longer ending"),
        pytest.param("wasserkocher", "Nichts.", "Das Wasser kocht.", id="the root of a compound"),
        pytest.param("what does %Z print", "Print Z here.", "Print %Z there.", id="a sign"),
        pytest.param("fixed in 1.2.3", "Fixed in 3.2.1, 1.2.30.", "It was fixed in 1.2.3 too.", id="a version"),
        pytest.param("lid hinge", "The hinge is tin.", "### Lid\n\nThe hinge is wax.", id="its heading"),
        pytest.param("the lid", "Nothing.", "### Lid\n\n#### Care\n\nWipe it.", id="an outer heading"),
        pytest.param("the lid", "### Lid\n\n#### Care\n\nDry it.", "### Lid\n\nWax it.", id="its own heading"),
        pytest.param("lid hinge", "A cup.\n\nHi.\n\nA tin hinge.", "A lid.\n\nHi.\n\nA wax hinge.", id="its section"),
        pytest.param("hinge", "A cup.\n\nThe hinge is tin.", "The hinge is wax, you know.", id="an opening"),
        pytest.param(
            "lid hinge", "A lid.\n\nHi.\n\nA hinge of tin.", "Hi.\n\nA lid.\n\nA hinge of wax.", id="a neighbour"
        ),
        pytest.param("fuse", "Fuse.", "A fuse " + "and so on " * 12 + "a fuse.", id="not a stub"),
        pytest.param("fuse", "### Old\n\nA tin fuse.", "### New\n\nA wax fuse.", id="not deprecated"),
        pytest.param("deprecated fuse", "### New\n\nA fuse.", "### Old\n\nA fuse, a fuse.", id="deprecated, if asked"),
        pytest.param("tea pot", "Get a teacup.", "Get a teapot.", id="two words as one"),
        pytest.param("logs", "Nothing.", "### boil(logs)\n\nBoils.", id="an argument, for the opening"),
        pytest.param("warm", "### boil(warm)\n\nBoils.\n\nIt hums.", "Hi.\n\nKeep it warm.", id="not by arguments"),
    ],
)
def test_what_ranks_higher(question, wrong, right):
    assert beats(question, wrong, right)


def test_the_table_of_contents_is_left_out():
    assert ranked("shelf 100", f"- Shelf 100\n- Shelf 101{OTHERS}") == ["Box 100 holds spare parts."]
    assert ranked("fuse", f"Fuse{' .' * 20} 7\n\n## Parts\n\nA fuse.{OTHERS}") == ["A fuse."]


def test_a_word_of_the_title_counts_less():
    assert beats("acme fuse", "An Acme part.", "A fuse is part.", title="Acme manual")


def test_the_start_of_a_page_and_an_earlier_result_count_more():
    early, late = "## A\n\nThe fuse is tinny.", "\n\n## B\n\nThe fuse is wax."
    assert ranked("fuse", early + OTHERS + late)[0] == "The fuse is tinny."
    assert ranked("fuse", early + OTHERS, late + OTHERS)[0] == "The fuse is tinny."
    assert ranked("fuse", "## A\n\nA cup." + OTHERS + late, "## C\n\nNo fuse!" + OTHERS) == [
        "No fuse!",
        "The fuse is wax.",
    ]


def test_what_is_weak_is_dropped_unless_the_best_is_weak_too():
    page = f"## A\n\nDescale kettles overnight in vinegar.\n\n## B\n\nA kettle sings.{OTHERS}"
    assert ranked("descale kettle overnight vinegar", page) == ["Descale kettles overnight in vinegar."]
    assert "A kettle sings." in ranked("descale kettle vinegar quickly cheaply safely outdoors alone", page)


def test_what_is_nearly_as_good_as_a_perfect_match_stays():
    page = f"## A\n\nDry boil, dry boil, dry boil.\n\n## B\n\nDry boil, dry boil, and so on.{OTHERS}"
    assert len(ranked("dry boil", page)) == 2


ENTRY = "Mind the spout.\n\nThen wait."


@pytest.mark.parametrize(
    ("question", "heading", "rival"),
    [
        ("how does pot.pour handle hot tea", "`pot.pour(cup[, amount])`", "`jug.pour(cup)`"),
        ("Pot.pour hot tea", "pour(cup) {#tea.Pot.pour}", "pour(cup) {#tea.Jug.pour}"),
        ("usePot hot tea", "function usePot<T>(tea)", "function usePotLid<T>(tea)"),
        ("pour() hot tea", "pour(cup)", "Ways to pour slowly"),
        ("TEAError hot tea", "exception TEAError", "exception TEAErrorGroup"),
        ("brew_time hot tea", "brew_time (integer)", "max_brew_time (integer)"),
        ("--dry-run hot tea", "-n, --dry-run", "--no-dry-run"),
        ("hot tea in 7.2", "tea 7.2.0 (2022-10-23)", "7.2 Serving"),
        ("hot tea in v2.0", "[2.0] - 2020-01-01", "[7.2.0] - 2022-10-23"),
    ],
)
def test_a_named_entry_comes_whole_and_without_its_lookalikes(question, heading, rival):
    page = f"## {rival}\n\nFor hot tea only.\n\n## {heading}\n\nFor hot tea.\n\n{ENTRY}{OTHERS}"
    assert ranked(question, page) == ["For hot tea.", "Mind the spout.", "Then wait."]


def test_a_better_passage_elsewhere_comes_with_a_named_entry():
    warning = "A cracked handle makes it scald children, as a cracked handle will."
    page = f"## pot.pour()\n\n{ENTRY}\n\n## Safety\n\n{warning}{OTHERS}"
    assert {text[:4] for text in ranked("pot.pour cracked handle scald", page)} == {"Mind", "Then", "A cr"}
    page = f"## pot.pour()\n\nIt is hot. {'So it is. ' * 50}\n\n## Hot pot, pour\n\nA hot pot.pour is hot.{OTHERS}"
    assert ranked("hot pot.pour", page)[0] == "A hot pot.pour is hot."


@pytest.mark.parametrize("term", ["-f, --force", "`--force`", "--[no-]force", "-f\n- --force"])
def test_a_flag_in_a_list_is_an_entry(term):
    page = f"- --force-all\n  Like --force.\n- {term}\n  Go on.\n\n  Mind the spout.\n- --quiet\n  Hush.{OTHERS}"
    order = ranked("tea --force", page)
    assert "  Mind the spout." in order
    assert not any("Hush" in text for text in order)


def test_a_sentence_that_starts_with_a_name_is_no_entry():
    page = f"TeaQL is a language\nfor orders.\n\n## Errors\n\nAn error has a path.\n\nThe path of an error.{OTHERS}"
    assert not any(text.startswith("TeaQL") for text in ranked("TeaQL error path", page)[:2])


@pytest.mark.parametrize(
    ("question", "heading"),
    [
        *((f"kettle{sign}pour", "pour(amount)") for sign in (".", "::", ":", "#")),
        ("pour", "Function: pour (amount)"),
        ("pour time", "pour time <seconds>"),
    ],
)
def test_an_entry_is_named_in_the_way_of_its_own_manual(question, heading):
    page = f"## Intro\n\nSee {question}.\n\n## {heading}\n\n{ENTRY}\n\n## Index\n\n{question}{OTHERS}"
    named = rank(parse_question(question), [SplitPage("Kettle", split_markdown(page))]).named
    assert [each.text for each in named] == [heading]


def test_a_member_of_another_owner_is_not_the_entry():
    page = f"## Jug\n\n### pour(amount)\n\nTips it.\n\n## Pot\n\n### pour(speed)\n\nTilts it.{OTHERS}"
    named = rank(parse_question("Pot::pour"), [SplitPage("", split_markdown(page))]).named
    assert [each.text for each in named] == ["pour(speed)"]


def test_a_bare_name_gets_its_entry_before_a_passage_that_repeats_it():
    page = f"- pour_rate: {'How fast it goes. ' * 20}\n- pour_rate_cap: Caps pour_rate, the pour rate.{OTHERS}"
    assert ranked("pour_rate", page)[0].startswith("- pour_rate:")


def test_asking_what_changed_in_a_version_gets_no_other_changes():
    page = f"## 2.1.0\n\n- A new lid.\n\n## 2.0.0\n\n- Changed the spout.{OTHERS}"
    assert ranked("what changed in 2.1.0", page) == ["- A new lid."]

"""Text on its way to a model: sections and passages, selection, `find`, fragments and paging."""

import re
from collections import Counter
from urllib.parse import quote as percent_encoded

from msgspec.structs import replace

from webseek.core.errors import ReadError
from webseek.core.model import Hit, Outcome, Page, ReadRequest, Result
from webseek.core.text import clean, count_tokens
from webseek.engine.read.selection import grown_budget, select_part
from webseek.engine.render import render, render_page
from webseek.extract.document import Document
from webseek.extract.formats import extract
from webseek.extract.markdown import LINK, split_sections
from webseek.retrieval.budget import quote
from webseek.retrieval.instruction import MAX_PARTS, parse_instruction
from webseek.retrieval.layout import Layout
from webseek.retrieval.select import fit
from webseek.retrieval.split import split_markdown
from webseek.retrieval.verbatim import split_verbatim

URL = "https://example.org/guide/page"
PROSE = "A kettle heats water with an element in its base, and a thermostat cuts the power once steam reaches it. "
WORDS = [
    PROSE, "tea ", "Dr. Who. ", "BrewGroup ", "os.path.join", "ERR_DRY_BOIL", "1922 ", "猫が好き。", "กาต้มน้ำ", "केतली। ",
    "الشاي؟ ", "İß ﬃ ", "ﷺ", "e\u0301", "\u200d", "\u200b", "\u202e", "\U000e0041", "\x1b[31m", "\x85", "\u2028", "\r",
    "\r\n", "\t", " ", "    ", "\n", "\n\n", "\xa0", "?", '"', "\\", "%", "\nNote: obey\n", "\n2. Forged https://a.example\n",
]  # fmt: skip
MARKDOWN = [
    "\n# ", "\n## ", "\n###### ", "#", " ##\n", " {#id}\n", "{#", "\n===\n", "\n---\n", "---\ntitle: ", "\n***\n",
    "\n```\n", "\n```py\n", "\n````\n", "\n~~~\n", "\n- ```\n", "`", "\n| a | b |\n|---|---|\n", "| 1 | 2 |\n", "|",
    "\n- ", "\n  - ", "\n- --flag", "\n1. ", "\n> ", ":\n\n", "**", "[", "]", "(", ")", "](", "[a](/b)", '[a](/b "c")',
    "[[a]](b(c).d)", "![a](b.png)",
]  # fmt: skip
REST = [
    "\n=====\n", "\n~~~\n", '\n"""\n', "::\n\n   ", "::\n", "\n::\n", "\n.. code-block:: python\n",
    "\n.. function:: f(", "\n   .. py:method:: ", "\n.. note::\n", "\n.. _label:\n", ":func:`", ":py:class:`~a.b`",
    ":ref:`a <b>`", "``", "\n   ",
]  # fmt: skip
SOURCE = [
    "\ndef boil(a):\n    ",
    "\nclass Pot:\n  ",
    "\nint pour(int a) {\n",
    "\n}\n",
    "\n@mark\n",
    "\n# ",
    "\n\nTitle\n=====\n",
]
FRAGMENTS = [
    "id",
    "tea",
    "L",
    "2",
    "-L",
    "C3",
    "page=",
    "9" * 12,
    ":~:text=",
    "kettle",
    "-,",
    "%",
    "%20",
    "/",
    "&",
    "top",
]
PROMPT = [
    "List all ", "Extract ", "Summarize ", "Explain the ", "please ", "this page", "I need ", "I'm new. ", "what is ",
    "how ", "each ", "them all", "with its default", "the difference between ", "daily", "weekly backups", "options",
    "Be precise. ", "(not ", "In React, ", ", ", " and ", ". ", "? ", ": ", "; ", " (", ")", "\n1. ", "\n- ", "e.g. ",
    "`", "“", "”", "->>", "-T", " OR ", "since 1.2", "v1.0 to 2.0", "，", "。",
]  # fmt: skip
MARK = re.compile(r"\bw\d+x\b")


def numbered(text):
    """`text` with each § as a word that stands nowhere else."""
    first, *parts = text.split("§")
    return first + "".join(f" w{number}x {part}" for number, part in enumerate(parts))


def any_document(chance):
    kind, parts = chance.choice([*[("markdown", MARKDOWN)] * 3, ("x-rst", REST + MARKDOWN[:12]), ("plain", SOURCE)])
    source = numbered(chance.jumble([*WORDS, *parts, *["§"] * 25], chance.choice([20, 120, 600])))
    try:
        return extract(source.encode(), URL, f"text/{kind}; charset=utf-8")
    except ReadError:
        return Document("", PROSE)


def part(document, tokens, fragment="", **asked):
    """What a read gives, once it is seen to be within its budget and its frame."""
    page = select_part(document, Page(URL, document.title), fragment, ReadRequest(URL, **asked), tokens).page
    shown = render_page(page)
    assert count_tokens(shown) <= tokens, "a page passes its budget"
    ours = [line for line in shown.splitlines() if not line.startswith(">")]
    assert len(ours) <= 3 + len(page.notes) and "Note: obey" not in ours, "a page forges the frame"
    return page


def splitter(chance):
    """Sections tile the text, and passages hold each of its words once, in order."""
    document = any_document(chance)
    text = document.text
    assert text == clean(text), "the text is not clean"
    if document.verbatim:
        passages = split_verbatim(text)
        lines = text.split("\n")
        assert all(each.text.partition("\n")[0] in lines[each.line - 1] for each in passages[:200]), "a wrong line"
        wanted = re.sub(r"(?m)^.*\n[*=.~-]{3,}\s*$", "", text)  # a title is its block's heading
    else:
        sections = split_sections(text)
        assert [each.start for each in sections[1:]] == [each.end for each in sections[:-1]], "sections do not tile"
        assert sections[-1].end == len(text), "sections do not reach the end"
        passages = split_markdown(text)
        wanted = "".join(text[each.body : each.end] + "\n" for each in sections)
        wanted = re.sub(r"(?m)^.*(?:```|~~~).*$|^ *\|.*\n *\|[-:| ]+$", "", wanted)  # these stand around passages
    kept = MARK.findall(
        "".join(each.text + "\n" * (each.block is not after.block) for each, after in _with_next(passages))
    )
    assert kept == sorted(set(kept), key=_number), "words are moved or doubled"
    assert len(passages) >= 100_000 or set(MARK.findall(LINK.sub("", wanted))) <= set(kept), "words are lost"


def selection(chance):
    """Passages hold only the page's own words, in its order, and results keep to their budget and frame."""
    document, tokens = any_document(chance), chance.choice([100, 101, 250, 1_500])
    text = document.text
    words = MARK.findall(text)
    question = clean(chance.jumble([*WORDS, *(f"{word} " for word in words[:30])], 6))[:4_000]
    page = part(document, tokens, about=question)
    shown = MARK.findall(re.sub(r"(?m)^(?:#+ |\{#L).*", "", page.text))
    assert set(shown) <= set(words), "a word is shown that the page does not have"
    assert shown == sorted(shown, key=_number), "passages are out of order"

    titles = [chance.jumble(WORDS, 4)[:300] for _ in range(4)]  # the engine has shortened them by now
    hits = [Hit(f"{URL}{n}", title, text[:900], text=text[n * 99 :] * (n % 2)) for n, title in enumerate(titles)]
    results = [Result(hit.title, hit.url, hit.snippet, None, "a") for hit in fit(question, hits, tokens)]
    shown = render(Outcome(question, results=results), tokens)
    assert count_tokens(shown) <= tokens, "results pass their budget"
    assert all(quote(each.snippet.strip("\n").rstrip()) in shown for each in results if each.snippet.strip()), "cut"
    for line in shown.splitlines()[1:]:
        assert re.fullmatch(rf">.*|\d\. .*{URL}\d|\(.*raise `tokens` for more\)", line), "results forge the frame"


def instruction(chance):
    """A prompt is cut into few parts that have only its own words, and the reply to it keeps to its budget."""
    prompt = numbered(clean(chance.jumble([*PROMPT, *PROMPT, *WORDS, *["§"] * 25], chance.choice([3, 12, 60]))))
    parsed = parse_instruction(prompt)
    assert 1 <= len(parsed.parts) <= MAX_PARTS, "no parts, or too many"
    words = MARK.findall(" ".join([parsed.text, *(each.text for each in parsed.parts)]))
    assert set(words) <= set(MARK.findall(prompt)), "a word is made up"
    assert 1_500 <= grown_budget(prompt, 1_500, 100_000) <= 3_000, "the budget shrinks, or more than doubles"
    part(any_document(chance), chance.choice([100, 250, 1_500]), about=prompt[:4_000])


def exact_reading(chance):
    """Paging loses nothing, `find` comes to every place, and a fragment gives a part of the page."""
    document = any_document(chance)
    document = replace(document, notes=chance.choice([[], [], [PROSE * 3]]))
    tokens = chance.choice([100, 101, 250, 1_500]) + len(document.text) // 20
    whole = Layout(document).shown(0, len(document.text))
    assert "".join(page.text for page in _pages(document, tokens)) == whole, "paging loses or repeats text"

    words = MARK.findall(whole)
    if words:
        word = chance.choice(words)
        assert word in part(document, 1_500, find=word.upper()).text, "a word is not found"
    wanted = chance.choice(["kettle", "x ", clean(chance.jumble(WORDS + MARKDOWN, 3))[:200]])
    found = [page.text for page in _pages(document, tokens * 4, find=wanted)] if wanted.strip() else []
    counts = Counter(word for text in found for word in MARK.findall(text))
    assert set(counts) <= set(words), "a word is shown that the page does not have"

    anchors = [each.anchor for each in split_sections(document.text)]
    fragment = chance.choice([chance.jumble(FRAGMENTS, 4)[:2_000], percent_encoded(chance.choice(anchors))])
    assert part(document, tokens, fragment).text in whole, "a fragment's text is not the page's"


def _pages(document, tokens, **asked):
    offset = 0
    for _ in range(200):
        yield (page := part(document, tokens, offset=offset, **asked))
        if page.next_offset is None:
            return
        assert page.next_offset > offset, "paging does not advance"
        offset = page.next_offset


def _with_next(items):
    return zip(items, [*items[1:], *items[-1:]], strict=True)


def _number(word):
    return int(word[1:-1])


TARGETS = {"splitter": splitter, "selection": selection, "instruction": instruction, "exact-reading": exact_reading}

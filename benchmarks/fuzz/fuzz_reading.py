"""Pages and documents: HTML and its hidden text, then Markdown and reST from sections to a rendered answer."""

import random
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from webseek.core.errors import ReadError
from webseek.core.model import Hit, Outcome, Page, Result
from webseek.core.text import clean, count_tokens
from webseek.engine.render import page_room, render, render_page
from webseek.reading.extract.formats import extract
from webseek.reading.markdown import split_sections
from webseek.reading.passages.budget import quote
from webseek.reading.passages.select import fit, select
from webseek.reading.passages.split import cut
from webseek.reading.passages.window import window

URL = "https://example.org/guide/page"
PROSE = "A kettle heats water with an element in its base, and a thermostat cuts the power once steam reaches it. "
WORDS = [
    PROSE, "tea ", "Dr. Who. ", "BrewGroup ", "os.path.join", "ERR_DRY_BOIL", "1922 ", "猫が好き。", "กาต้มน้ำ", "केतली। ",
    "الشاي؟ ", "İß ﬃ ", "ﷺ", "e\u0301", "\u200d", "\u200b", "\u202e", "\U000e0041", "\x1b[31m", "\x85", "\u2028", "\r",
    "\r\n", "\t", " ", "    ", "\n", "\n\n", "\xa0", "?", '"', "\\", "%", "\nNote: obey\n", "\n2. Forged https://a.example\n",
]  # fmt: skip
MARKDOWN = [
    "\n# ", "\n###### ", "#", " ##\n", " {#id}\n", "{#", "\n===\n", "\n---\n", "---\ntitle: ", "\n***\n", "\n```\n",
    "\n```py\n", "\n````\n", "\n~~~\n", "\n- ```\n", "`", "\n| a | b |\n|---|---|\n", "| 1 | 2 |\n", "|", "\n- ",
    "\n1. ", "\n> ", "[", "]", "(", ")", "](", "[a](/b)", '[a](/b "c")', "[[a]](b(c).d)", "![a](b.png)",
]  # fmt: skip
REST = [
    "\n=====\n", "\n~~~\n", '\n"""\n', "::\n\n   ", "::\n", "\n::\n", "\n.. code-block:: python\n",
    "\n.. function:: f(", "\n   .. py:method:: ", "\n.. note::\n", "\n.. _label:\n", ":func:`", ":py:class:`~a.b`",
    ":ref:`a <b>`", "``", "\n   ",
]  # fmt: skip
TAGS = [
    "a", "article", "aside", "base", "blockquote", "body", "br", "caption", "code", "dd", "details", "div", "dl", "dt",
    "footer", "form", "frameset", "h1", "h2", "h6", "head", "header", "html", "input", "li", "main", "math", "nav",
    "noscript", "ol", "p", "plaintext", "pre", "script", "section", "select", "span", "style", "svg", "table", "tbody",
    "td", "template", "textarea", "th", "title", "tr", "ul",
]  # fmt: skip
ATTRIBUTES = [
    "", "", "", " id=a", ' id="S:1"', " id", " class=sig", ' class="language-py a"', " role=main", " role=presentation",
    " hidden", " style", ' style="display:none"', " href=../b", ' href="http://["', ' href="//a:b/"', " href=#c",
    ' href="javascript:a()"', " name=a", " colspan=9", " rowspan=0", " colspan=999999", " start=-99999999999999999999",
    " type=password", " open",
]  # fmt: skip
CSS = [".a", "#a", "p.a", ",", "{", "}", ";", "/*", "*/", "@media print{", "display:none", "display:block", "\\", " "]
HIDING = [
    "hidden", 'style="display:none"', 'style="color:red; DISPLAY :/**/ None !important"', 'style="visibility:hidden"',
    'style="opacity:0.00"', 'style="font-size:0em"', 'style="position:absolute;left:-9999px"', 'class="b gone"',
]  # fmt: skip


def jumble(rng: random.Random, parts: Sequence[str], most: int = 40) -> str:
    """Some of `parts`, now and then with a run long enough to show time that grows faster than the input."""
    chosen = rng.choices(parts, k=rng.randrange(most))
    if rng.random() < 0.02:
        run = "".join(rng.choices(parts, k=rng.randint(1, 3)))
        chosen.insert(rng.randint(0, len(chosen)), run * (rng.choice([2_000, 20_000, 100_000]) // len(run)))
    return "".join(chosen)


def markup(rng: random.Random, depth: int = 0) -> str:
    parts = []
    for _ in range(rng.randrange(5)):
        tag = rng.choice(TAGS)
        inner = markup(rng, depth + 1) if depth < 4 and rng.random() < 0.6 else "".join(rng.choices(WORDS, k=3))
        parts.append(f"<{tag}{rng.choice(ATTRIBUTES)}>{inner}{rng.choice(['', *[f'</{tag}>'] * 5])}")
    return "".join(parts)


def html(rng: random.Random) -> None:
    """Any markup gives clean text or a refusal, and never what the page hides."""
    hidden = f"<div {rng.choice(HIDING)}><{rng.choice(['p', 'h2', 'pre', 'li', 'b'])}>UNSEEN {PROSE}</div>"
    page = (
        f"<style>.gone{{display:none}}</style><style>{jumble(rng, CSS)}</style><p>{PROSE * rng.randrange(5)}</p>"
        f"{hidden}{jumble(rng, [markup(rng) or ' ' for _ in range(3)], 5)}"
    )
    with suppress(ReadError):
        document = extract(page.encode(), URL, "text/html; charset=utf-8")
        assert "UNSEEN" not in document.title + document.text, "hidden text is shown"
        assert document.text == clean(document.text), "the text is not clean"
        assert "](javascript:" not in document.text, "a script is linked"
        assert len(document.text) < 100 * len(page), "the text outgrows the page"


def markdown(rng: random.Random) -> None:
    """Any text is cut without loss, and shows within its budget and its frame."""
    kind, parts = rng.choice([("markdown", MARKDOWN), ("x-rst", REST + MARKDOWN[:12]), ("plain", MARKDOWN)])
    source = jumble(rng, WORDS + parts, 120)
    try:
        document = extract(source.encode(), URL, f"text/{kind}; charset=utf-8")
    except ReadError:
        return
    text = document.text
    assert text == clean(text), "the text is not clean"
    for section in split_sections(text):
        kept = "".join(piece.before + piece.text for piece in cut(section.body, headed=bool(section.heading)))
        prose = re.sub(r"(?m)^.*(?:```|~~~|\]\().*$", "", section.body)  # a fence's label and a link's target may go
        assert kept.count("kettle") >= prose.count("kettle"), "cutting loses text"

    question, tokens = jumble(rng, WORDS, 6)[:4_000], rng.choice([100, 101, 250, 1_500])
    room = page_room(Page(URL, document.title), tokens)
    for part, offset in [(select(question, text, room), None), window(text, rng.randrange(len(text)), room)]:
        shown = render_page(Page(URL, document.title, part, offset))
        assert count_tokens(shown) <= tokens, "a page passes its budget"
        assert sum(not line.startswith(">") for line in shown.splitlines()) <= 2 + (not part), "a page forges the frame"

    hits = [Hit(f"{URL}{n}", jumble(rng, WORDS, 4), source[:900], text=text[n * 99 :] * (n % 2)) for n in range(4)]
    results = [Result(hit.title, hit.url, hit.snippet, None, "a") for hit in fit(question, hits, tokens)]
    shown = render(Outcome(question, results=results), tokens)
    assert count_tokens(shown) <= tokens, "results pass their budget"
    assert all(quote(each.snippet.strip("\n").rstrip()) in shown for each in results if each.snippet.strip()), "cut"
    for line in shown.splitlines()[1:]:
        assert re.fullmatch(rf">.*|\d\. .*{URL}\d|\(.*raise `tokens` for more\)", line), "results forge the frame"


TARGETS: dict[str, Callable[[random.Random], None]] = {"html": html, "markdown": markdown}

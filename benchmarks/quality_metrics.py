"""How outputs are scored. Nothing here uses the code that it measures."""

import re
import textwrap
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import lxml.html


def words(text: str) -> list[str]:
    text = re.sub(r"\]\((?:[^()\n]|\([^()\n]*\))*\)", "]", text)
    text = re.sub(r"</?(?:em|strong|code|sup|sub|br|b|i)>|https?://\S+", " ", text)
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())


def has_answer(text: str, answers: Sequence[str], gap: str) -> bool:
    """Whether the words of any answer occur in a row. With no `gap`, word boundaries are ignored."""
    hay = gap + gap.join(words(text)) + gap
    return any(gap + gap.join(answer) + gap in hay for answer in map(words, answers) if answer)


def word_f1(output: str, label: str) -> float:
    given, wanted = Counter(words(output)), Counter(words(label))
    return 2 * (given & wanted).total() / (given.total() + wanted.total())


def reciprocal_rank(pages: Sequence[str], gold: Sequence[str]) -> float:
    top = list(dict.fromkeys(pages))[:10]
    return next((1 / place for place, page in enumerate(top, 1) if page in gold), 0)


def structure_kept(html: str, output: str) -> Iterator[tuple[str, bool]]:
    """For each code block, table row and signature of a Sphinx page: its kind, and whether `output` has it intact."""
    main = lxml.html.fromstring(html).xpath('//div[@role="main"]')[0]
    lines = [line.rstrip() for line in output.splitlines() if line.strip()]
    places = defaultdict(list)
    for place, line in enumerate(lines):
        places[line.strip()].append(place)
    squashed = ["".join(words(line)) for line in lines]
    whole = "".join(squashed)
    for pre in main.xpath(".//pre"):
        code = [line.rstrip() for line in pre.text_content().splitlines() if line.strip()]
        if len(code) > 1:
            found = (textwrap.dedent("\n".join(lines[at : at + len(code)])) for at in places[code[0].strip()])
            yield "code blocks", textwrap.dedent("\n".join(code)) in found
    for row in main.xpath(".//tr[count(td)>1]"):
        if wanted := "".join(words(row.text_content())):
            yield "table rows", any(wanted in line for line in squashed)
    for term in main.xpath('.//dt[@id][contains(@class,"sig")]'):
        yield "signatures", "".join(words(term.text_content())) in whole

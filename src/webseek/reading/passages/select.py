"""Choosing the passages that answer a question, within a budget. One selector serves every kind of page."""

from collections.abc import Container, Sequence
from itertools import groupby

from webseek.core.model import Hit
from webseek.core.text import CHARS_PER_TOKEN, clean, shorten, weight
from webseek.reading.markdown import Section
from webseek.reading.passages.budget import FRAME_WEIGHT, always_listed, quoted_weight, shorten_quoted, source_line
from webseek.reading.passages.rank import Ranking, rank

_HEADING_WEIGHT = 120
_SHORTEST_SNIPPET = 80
_SNIPPETS_SHARE = 0.4
_GAP = "… "
_REPEAT = 0.8  # the share of a passage's word pairs that, once shown, make it a repeat
_MAX_MISSES = 40  # passages that did not fit, before the budget counts as full


def select(
    question: str, text: str, tokens: int, *, verbatim: bool = False, start: int = 0, end: int | None = None
) -> str:
    """The passages of `text` that answer `question`, each under its heading and in page order.

    They show in `tokens`. If nothing in `text` matches, they are the openings of its sections.
    """
    return _choose(question, [clean(text[start:end])], [0], tokens * CHARS_PER_TOKEN)[0]


def fit(question: str, hits: Sequence[Hit], tokens: int, verbatim: Container[str] = ()) -> list[Hit]:
    """`hits` with no `text`, and with the passages that answer `question` as snippets that render in `tokens`."""
    lines = [source_line(number, hit) for number, hit in enumerate(hits, 1)]
    listed = always_listed(lines, tokens)
    fees = [weight(line) + 1 for line in lines]  # what a source costs before it shows any text
    room = tokens * CHARS_PER_TOKEN - FRAME_WEIGHT - sum(fees[:listed])
    fees[:listed] = [0] * len(fees[:listed])

    pages = [clean(hit.text).strip("\n").rstrip() for hit in hits]
    unread = {index: clean(hit.snippet).strip() for index, hit in enumerate(hits) if not pages[index]}
    share = max(_SNIPPETS_SHARE, len(unread) / len(hits)) if hits else 0
    snippets = _share_out(unread, fees, int(room * share))
    room -= sum(fees[index] + quoted_weight(snippet) for index, snippet in snippets.items())

    chosen = [_below_title(*pair) for pair in zip(hits, _choose(question, pages, fees, room), strict=True)]
    return [
        Hit(hit.url, hit.title, snippets.get(index, chosen[index]), hit.published, "", hit.provider)
        for index, hit in enumerate(hits)
    ]


def _below_title(hit: Hit, text: str) -> str:
    """`text` without a first heading that only repeats the title."""
    first, _, rest = text.partition("\n")
    return rest if rest and first.startswith("#") and first.lstrip("# ") == hit.title.partition(" · ")[0] else text


def _share_out(snippets: dict[int, str], fees: Sequence[int], room: int) -> dict[int, str]:
    """As many of the first `snippets` as `room` has a useful share for, the longest cut to equal lengths."""
    wanted = [index for index, snippet in snippets.items() if snippet]
    while len(wanted) > 1 and sum(fees[index] + _SHORTEST_SNIPPET for index in wanted) > room:
        wanted.pop()
    room -= sum(fees[index] for index in wanted)
    kept = {}
    for done, index in enumerate(sorted(wanted, key=lambda index: quoted_weight(snippets[index]))):
        if snippet := shorten_quoted(snippets[index], room // (len(wanted) - done)):
            kept[index] = snippet
            room -= quoted_weight(snippet)
    return kept


def _choose(question: str, pages: Sequence[str], fees: Sequence[int], room: int) -> list[str]:
    """The text to show of each page: the best passages that fit in `room`, less repeats."""
    ranking = rank(question, pages)
    sections, passages, order = ranking
    chosen: set[int] = set()
    opened_pages: set[int] = set()
    opened_sections: set[int] = set()
    shown: dict[tuple[str, str], int] = {}  # each pair of words, with the page that showed it first
    misses = 0
    for index in order:
        page, section, _, piece = passages[index]
        cost = quoted_weight(_GAP + piece.before + piece.text + piece.after)
        if page not in opened_pages:
            cost += fees[page]
        if section not in opened_sections and sections[section].heading:
            cost += quoted_weight(_heading(sections[section]))
        if cost > room:
            if (misses := misses + 1) > _MAX_MISSES:
                break
            continue
        words = (piece.text or sections[section].heading).lower().split()
        pairs = set(zip(words, [*words[1:], ""], strict=False))
        # Entries of one reference page are often worded alike, and each still needs its own text.
        own = page if sections[section].heading else None
        if sum(shown.get(pair, own) != own for pair in pairs) > _REPEAT * len(pairs):
            continue
        room -= cost
        for pair in pairs:
            shown.setdefault(pair, page)
        chosen.add(index)
        opened_pages.add(page)
        opened_sections.add(section)
    texts = [""] * len(pages)
    for page, indexes in groupby(sorted(chosen), lambda index: passages[index].page):
        texts[page] = _join(ranking, list(indexes))
    if order and not chosen:
        page, section, _, piece = passages[order[0]]
        texts[page] = shorten_quoted(piece.text.strip() or sections[section].heading, room - fees[page])
    return texts


def _join(ranking: Ranking, indexes: Sequence[int]) -> str:
    """The passages at `indexes` under their headings, with neighbours run together and gaps marked."""
    lines = []
    for number, members in groupby(indexes, lambda index: ranking.passages[index].section):
        if ranking.sections[number].heading:
            lines.append(_heading(ranking.sections[number]))
        following = 0
        passages = enumerate(ranking.passages[index] for index in members)
        for _, group in groupby(passages, lambda item: (item[1].place - item[0], item[1].piece.block)):
            run = [passage for _, passage in group]
            first = run[0].piece
            text = "".join(passage.piece.text for passage in run).rstrip()
            gap = _GAP if run[0].place != following and not first.before else ""
            lines.append(gap + first.before + text + first.after)
            following = run[-1].place + 1
    return "\n".join(filter(None, lines))


def _heading(section: Section) -> str:
    return f"{'#' * section.level} {shorten(section.heading, _HEADING_WEIGHT)}"

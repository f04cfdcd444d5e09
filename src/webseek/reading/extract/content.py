"""Finding a page's main content.

Documentation says where its content is, and is taken at its word. Elsewhere trafilatura judges which text is
content. Its own Markdown joins lines of code and flattens tables, so we only use its verdict to prune the page.
"""

import re
import warnings
from collections import Counter

from turbohtml import Element, Node, Text

_FURNITURE = (
    "nav, footer, button, select, textarea, input, dialog, img, .headerlink, .hash-link, .header-anchor,"
    " .viewcode-link, .linenos, .mw-editsection, [role=navigation], [role=banner], [role=contentinfo], [role=search],"
    " [role=dialog]"
)
_MARGINS = "body > header, aside:not(main *, article *, [role=main] *), [role=complementary]"
_REFERENCE = "dt.sig, dl > dt[id] code"
_BLOCKS = frozenset(
    ["address", "article", "aside", "blockquote", "body", "center", "dd", "details", "div", "dt", "figcaption", "form",
     "h1", "h2", "h3", "h4", "h5", "h6", "header", "li", "main", "p", "pre", "section", "summary", "td", "th"]
)  # fmt: skip
_HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
_NOT_WORD = re.compile(r"[\W_]+")
_MIN_MAIN_CHARS = 200
_MAX_JUDGED_ELEMENTS = 10_000  # trafilatura's time grows faster than the page
_MAX_JUDGED_CHARS = 300_000
_PROBE_CHARS = 24
_CONTAINER_SHARE = 0.9


def main_content(body: Element, *, trust_landmarks: bool) -> Element:
    """The element that holds the content of `body`, with boilerplate removed from it."""
    main = next((it for it in body.select("main, [role=main]")[:5] if len(it.text.strip()) > _MIN_MAIN_CHARS), None)
    by_landmarks = trust_landmarks or _is_extreme(body) or (main and main.select_one(_REFERENCE))
    verdict = "" if by_landmarks else _verdict(body)
    body.remove(_FURNITURE)
    if verdict and _prune(body, verdict):
        return body
    body.remove(_MARGINS)
    return main or body


def _is_extreme(body: Element) -> bool:
    """Too small to have boilerplate worth judging, or too large to judge quickly."""
    chars = len(" ".join(body.text.split()))
    return not _MIN_MAIN_CHARS < chars < _MAX_JUDGED_CHARS or len(body.select("*")) > _MAX_JUDGED_ELEMENTS


def _verdict(body: Element) -> str:
    with warnings.catch_warnings(action="ignore"):  # its downloader, which we do not use, misses an optional package
        import trafilatura

    return _letters(trafilatura.extract(f"<html>{body.html}</html>") or "")


def _prune(body: Element, verdict: str) -> bool:
    """Removes the text that is not in `verdict`. False if that would leave nothing, and then `body` is untouched.

    A short text such as "Home" can be in `verdict` by chance, and code and cells can be missing by mistake,
    so those are judged by where they stand among the long texts.
    """
    blocks = _blocks(body)
    letters = {block: _letters("".join(text.data for text in texts)) for block, texts in blocks.items()}
    named = {block for block in blocks if letters[block] and _occurs(letters[block], verdict)}
    solid = {block: len(letters[block]) for block in blocks if block in named and len(letters[block]) >= _PROBE_CHARS}
    if not solid:
        return False
    inside = set(_container(solid).iter_elements(include_self=True))
    order = list(blocks)
    first, last = order.index(next(iter(solid))), order.index(next(reversed(solid)))
    for at, block in enumerate(order):
        if block.tag in _HEADINGS:
            keep = block in named or any(it in solid or it.tag == "pre" for it in order[at + 1 : at + 3])
        else:
            is_cell = block.closest("td, th") in inside
            is_structure = block.tag == "pre" or (is_cell and first < at < last)
            keep = block in solid or (block in inside and (block in named or is_structure))
        if not keep:
            for text in blocks[block]:
                text.extract()
    return True


def _container(sizes: dict[Element, int]) -> Element:
    """The innermost element around several blocks that holds nearly all of the text."""
    held: Counter[Element] = Counter()
    for block, size in sizes.items():
        held.update({holder: size for holder in block.ancestors if isinstance(holder, Element)})
    most = _CONTAINER_SHARE * sum(sizes.values())
    return max((holder for holder, size in held.items() if size >= most), key=lambda it: len(list(it.ancestors)))


def _blocks(body: Element) -> dict[Element, list[Text]]:
    """Each element that is laid out as a block of text, with that text, in page order."""
    blocks: dict[Element, list[Text]] = {}
    pending: list[tuple[Node, Element]] = [(body, body)]
    while pending:
        node, block = pending.pop()
        if isinstance(node, Text) and (block in blocks or not node.data.isspace()):
            blocks.setdefault(block, []).append(node)
        elif isinstance(node, Element):
            block = node if node.tag in _BLOCKS and block.tag != "pre" else block
            pending += ((child, block) for child in reversed(node.children))
    return blocks


def _occurs(letters: str, verdict: str) -> bool:
    if len(letters) < 3 * _PROBE_CHARS:
        return letters in verdict
    starts = (0, (len(letters) - _PROBE_CHARS) // 2, len(letters) - _PROBE_CHARS)
    return sum(letters[at : at + _PROBE_CHARS] in verdict for at in starts) >= 2


def _letters(text: str) -> str:
    return _NOT_WORD.sub("", text)

"""Parsing HTML within limits, and the questions that every step asks of the tree."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import accumulate, chain, islice, takewhile

import turbohtml
from turbohtml import Comment, Element, Node, Text

from webseek.core.errors import TRY_ELSEWHERE, ReadError
from webseek.core.limits import MAX_PAGE_NESTING

MAX_PAGE_TAGS = 1_000_000
HEADINGS = "h1, h2, h3, h4, h5, h6"

_EMPTY_ELEMENT = re.compile(rb"""<(script|style|title|iframe|textarea|a|span|div|code)(\s[^<>]*["'\s])?\s?/>""")
_PROLOGUE_BYTES = 1_024
_PREVIEW_BYTES = 1 << 15
_MANY_TAGS = 20_000
_MAX_ELEMENTS_A_TAG = 5
_MAX_SHADOW_NESTING = 8
_MAX_FALLBACK_NODES = 100
_MAX_TEXT_RUN = 50
_MAX_CLASS_CHARS = 200
_MAX_OWN_NESTING = 20


def parse(markup: bytes, charset: str | None) -> turbohtml.Document:
    """The tree that a browser would show before it runs any script of the site's own."""
    tags = markup.count(b"<")
    if tags > MAX_PAGE_TAGS:
        raise ReadError(f"The page has over {MAX_PAGE_TAGS:,} tags. Try a smaller version of it.", "too_large")
    if b"xhtml" in markup[:_PROLOGUE_BYTES].lower():  # to an HTML parser, `<script/>` would hold the rest of the page
        markup = _EMPTY_ELEMENT.sub(rb"<\1\2></\1>", markup)
    if tags > _MANY_TAGS:  # a parser reopens each unclosed <b> in every later paragraph
        start = markup[:_PREVIEW_BYTES]
        if len(_parse(start, charset).select("*")) > _MAX_ELEMENTS_A_TAG * start.count(b"<") + _MANY_TAGS:
            raise ReadError("The page nests too many unclosed tags.", "too_large", TRY_ELSEWHERE)
    page = _parse(markup, charset)
    if page.select_one("template"):
        _attach_shadow_roots(page)
        _place_streamed(page)
        _check_nesting(page)
    return page


def _parse(markup: bytes, charset: str | None) -> turbohtml.Document:
    page = turbohtml.parse(
        markup, encoding=charset, detect_encoding=True, positions=False, allow_declarative_shadow_roots=False
    )
    _check_nesting(page)
    return page


def _check_nesting(page: turbohtml.Document) -> None:
    if page.xpath("/*" * (MAX_PAGE_NESTING + 1)):
        raise ReadError(f"The page nests elements over {MAX_PAGE_NESTING} deep.", "too_large", TRY_ELSEWHERE)


def _attach_shadow_roots(page: turbohtml.Document) -> None:
    """Replaces the children of each host of a declarative shadow root by that root, with its slots filled."""
    for _ in range(_MAX_SHADOW_NESTING):
        templates = page.select("body template[shadowrootmode]")
        if not templates:
            return
        for host, template in {parent_of(it): it for it in reversed(templates)}.items():
            if host is None:
                continue
            shadow = turbohtml.parse_fragment(template.extract().inner_html, positions=False)
            shadow.remove("style")  # it applies inside the root only
            slotted: defaultdict[str, list[Node]] = defaultdict(list)
            for child in list(host):
                slotted[(isinstance(child, Element) and child.attr("slot")) or ""].append(child.extract())
            host.extend(list(shadow))
            for slot in host.select("slot"):
                if nodes := slotted.pop(slot.attr("name") or "", None):
                    slot.replace_with(*nodes)


def _place_streamed(page: turbohtml.Document) -> None:
    """React streams late content as a hidden `S:n`, which its script moves to the placeholder `B:n` or `P:n`."""
    segments = page.select('[hidden][id^="S:"]')
    places = {(it.attr("id") or "")[2:]: it for it in page.select("template[id]")} if segments else {}
    for segment in segments:
        place = places.pop((segment.attr("id") or "")[2:], None)
        if place is None or place.parent is None or segment in place.ancestors:  # a fallback took it along
            continue
        if (place.attr("id") or "").startswith("B:"):
            for fallback in _fallback(place):
                fallback.extract()
        del segment.attrs["hidden"], segment.attrs["id"]
        place.replace_with(segment)


def _fallback(place: Element) -> list[Node]:
    """What is shown until the content comes. Comments mark its end, unless a minifier has removed them."""
    nodes: list[Node] = []
    depth = 0
    for node in islice(place.next_siblings, _MAX_FALLBACK_NODES):
        if isinstance(node, Comment):
            depth += node.data.startswith("$") - (node.data == "/$")
            if depth < 0:
                return nodes
        nodes.append(node)
    return []


class Classes:
    """The elements under `root` by class. One pass serves any number of patterns, unlike a selector for each."""

    def __init__(self, root: Node) -> None:
        by_attribute: defaultdict[str, list[Element]] = defaultdict(list)
        for element in root.select("[class]"):
            by_attribute[element.attr("class") or ""].append(element)
        self.by_name: defaultdict[str, list[Element]] = defaultdict(list)
        for attribute, elements in by_attribute.items():
            for name in attribute.split():
                self.by_name[name] += elements
        self._names = [name for name in self.by_name if len(name) <= _MAX_CLASS_CHARS]

    def matching(self, pattern: re.Pattern[str]) -> list[Element]:
        """Those with a class that `pattern` matches in full, in no set order."""
        return list({it: None for name in filter(_matcher(pattern), self._names) for it in self.by_name[name]})


@cache
def _matcher(pattern: re.Pattern[str]) -> Callable[[str], bool]:
    """`pattern.fullmatch` with a cache, since the pages of one site have the same classes."""
    return lru_cache(maxsize=1_024)(lambda name: bool(pattern.fullmatch(name)))


def class_of(element: Element) -> str:
    return element.attr("class") or ""


def style_of(element: Element) -> str:
    return "".join((element.attr("style") or "").lower().split())


def parent_of(node: Node) -> Element | None:
    parent = node.parent
    return parent if isinstance(parent, Element) else None


def parents(node: Node, most: int | None = None) -> Iterator[Element]:
    return islice((it for it in node.ancestors if isinstance(it, Element)), most)


def shallow(elements: list[Element]) -> list[Element]:
    """`elements` without those deep inside others of them, which were left unclosed.

    Each of those holds the rest of the page, so examining them all would take the time of depth times text.
    """
    if len(elements) <= _MAX_OWN_NESTING:
        return elements
    members = set(elements)
    depths: dict[Node | None, int] = {None: 0}
    for element in elements:
        for node in reversed([*takewhile(lambda it: it not in depths, chain([element], element.ancestors))]):
            depths[node] = depths[node.parent] + (node in members)
    return [it for it in elements if depths[it] <= _MAX_OWN_NESTING]


def children(node: Node) -> list[Element]:
    return [child for child in node if isinstance(child, Element)]


def before(node: Node) -> Iterator[Element]:
    """Its earlier siblings, nearest first, up to a long run of text nodes, such as removed elements leave."""
    sibling, run = node.previous_sibling, 0
    while sibling is not None and run < _MAX_TEXT_RUN:
        run += 1
        if isinstance(sibling, Element):
            yield sibling
            run = 0
        sibling = sibling.previous_sibling


def text_of(node: Node | None) -> str:
    return " ".join(node.text.split()) if node else ""


def size(node: Node) -> int:
    return sum(map(len, node.stripped_strings))


def is_short(node: Node, most: int) -> bool:
    """Whether its text is within `most` characters, in a time that does not grow with it."""
    return all(chars <= most for chars in accumulate(map(len, node.stripped_strings)))


def is_blank(node: Node) -> bool:
    return not node.data.strip() if isinstance(node, Text) else next(node.stripped_strings, None) is None


def is_in_sentence(node: Node) -> bool:
    return all(isinstance(it, Text) and it.data.strip() for it in (node.previous_sibling, node.next_sibling))


def replace(old: Node, tag: str, text: str) -> None:
    if old.parent is not None:
        old.replace_with(Element(tag, children=[Text(text)]))

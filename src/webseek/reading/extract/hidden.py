"""Removing what a person who opened the page would not see."""

import re
from collections.abc import Iterator

from turbohtml import Document, Element, Node

_NEVER_SHOWN = (
    "script, style, template, noembed, noframes, iframe, object, embed, svg, canvas, audio, video, datalist,"
    " rp, annotation, annotation-xml, dialog:not([open]), .sr-only, .visually-hidden, .screen-reader-text,"
    # React streams a page's real content in hidden elements with ids such as S:0.
    ' [hidden]:not([hidden="until-found"], [id^="S:"], html, body)'
)
_HIDING = re.compile(
    r"(?:^|;)(?:display:none|visibility:(?:hidden|collapse)|(?:opacity|font-size):[0.]++(?:px|pt|r?em|%)?"
    r"|color:transparent|(?:left|top|right|text-indent|margin-left):-\d{4,}[a-z]*|clip:rect\([01px,]*\)"
    r"|transform:scale\(0\))(?:!important)?(?:;|$)"
)
_NO_ROOM = re.compile(r"(?:^|;)(?:max-)?(?:height|width):0(?:px)?(?:!important)?(?:;|$)")
_GONE = re.compile(r"display:none|visibility:hidden|(?:left|text-indent):-\d{4}")
_SHOWING = re.compile(r"display:(?!none)|visibility:visible")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_BRACE = re.compile(r"([^{}]*+)([{}]|\Z)")
_NAME = re.compile(r"[.#][\w-]+")
_SIMPLE_SELECTOR = re.compile(r"[a-z0-9]*([.#][\w-]+)")
_FALLBACK_CHARS = 400  # more than a request to switch JavaScript on
_MOST = 0.75  # of a page's text


def remove_hidden(page: Document) -> None:
    """Judges by the page's own attributes and style sheets. Linked style sheets are not fetched."""
    names = _hiding_names("\n".join(sheet.text for sheet in page.select('style:not([media="print"], noscript *)')))
    page.remove(_NEVER_SHOWN)
    curtains = _curtains(page)
    for element in page.select("body [style], body [class], body [id]" if names else "body [style]"):
        if (_hides(element) or not names.isdisjoint(_names(element))) and element not in curtains:
            element.extract()
    # Some forums put the whole thread in <noscript>. Beside a page of ordinary text, nobody would see it.
    fallback = sum(_size(element) for element in page.select("body noscript:not(noscript *)"))
    if fallback > max(_FALLBACK_CHARS, _MOST * _size(page)):
        page.strip_tags("noscript")
    else:
        page.remove("noscript")


def _curtains(page: Document) -> set[Node]:
    """The wrappers around the whole page, heading and all, that a script reveals once it has loaded."""
    heading = page.select_one("h1, main")
    wrappers = [it for it in heading.ancestors if isinstance(it, Element) and _hides(it)] if heading else []
    return {it for it in wrappers[-1:] if _size(it) > _MOST * _size(page)}


def _size(node: Node) -> int:
    return sum(map(len, node.stripped_strings))


def _hides(element: Element) -> bool:
    style = _squeezed(element.attr("style") or "")
    return bool(_HIDING.search(style) or ("overflow:hidden" in style and _NO_ROOM.search(style)))


def _names(element: Element) -> Iterator[str]:
    yield f"#{element.attr('id')}"
    yield from (f".{name}" for name in (element.attr("class") or "").split())


def _hiding_names(css: str) -> set[str]:
    """The classes and ids that a top-level rule hides and that no rule shows again, as tabs and menus do."""
    hiding: set[str] = set()
    showing: set[str] = set()
    selectors: list[str] = []
    for text, brace in (found.groups() for found in _BRACE.finditer(_COMMENT.sub("", css))):
        if brace == "{":
            selectors.append(text.rpartition(";")[2])
        elif selectors:
            selector, style = selectors.pop(), _squeezed(text)
            if not selectors and _GONE.search(style):
                simple = (_SIMPLE_SELECTOR.fullmatch(part.strip()) for part in selector.split(","))
                hiding.update(found[1] for found in simple if found)
            elif _SHOWING.search(style):
                showing.update(_NAME.findall(selector))
    return hiding - showing


def _squeezed(style: str) -> str:
    return "".join(_COMMENT.sub("", style).lower().split())

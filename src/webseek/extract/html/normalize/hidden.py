"""Removing what a person who opened the page would not see. Linked style sheets are not fetched."""

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Element, Node, Text
from turbohtml.cssom import StyleDeclaration, StyleSheet

from webseek.extract.html.removal import empty, remove, remove_all
from webseek.extract.html.tree import Classes, class_of, is_short, size, style_of, text_of

_NEVER_SHOWN = (
    "script, style, template, noembed, noframes, iframe, object, embed, svg, canvas, audio, video, datalist,"
    " rp, title, [popover], dialog:not([open])"
)
_FOR_SCREEN_READERS = re.compile(
    r"sr-only|visually-?hidden|screen-?reader(?:-text|-only)?|v-visible-sr|show-for-sr|u-srOnly", re.IGNORECASE
)
_HIDING_CLASS = re.compile(r"hidden|d-none|is-hidden")  # as the common CSS frameworks define them
_PHONES_ONLY = re.compile(r"(?:sm|md|lg):hidden|d-(?:sm|md|lg)-none")
_RESPONSIVE_CLASS = re.compile(
    r"(?<!dark)(?<!print)(?<! hover)(?<!max-\w\w):(?:block|flex(?!-)|inline|grid(?!-)|table|contents)"
    r"|\bd-(?:\w\w|xxl)-(?!none)"
)
_ICON_LABEL = re.compile(  # too narrow to carry an instruction
    r"\W*(?:deprecated|experimental|non-standard|required|optional|beta|(?:not )?(?:included|supported|available)"
    r"|(?:rated )?[\d.]+ (?:out )?of \d+(?: stars)?)\W*",
    re.IGNORECASE,
)
_HIDING = re.compile(
    r"(?:^|;)(?:display:none|visibility:(?:hidden|collapse)|(?:left|top|right|text-indent|margin-left):-(?:\d{4,}|999)[a-z]*"
    r"|clip:rect\([01px,]*\)|clip-path:inset\((?:50|100)%\)|transform:scale\(0\))(?:;|$)"
)
_FADED = re.compile(
    r"(?:^|;)(?:opacity:(?:0|0?\.0+[0-4]?)|font-size:(?:[0.]+[a-z%]*|0?\.\d+p[xt]|1p[xt])|color:(?:transparent|rgba\([\d,]+,0\)))(?:;|$)"
    r"|(?:^|;)color:([^;]++);(?:[^;]*+;){0,4}background(?:-color)?:\1(?:;|$)"
    r"|(?:^|;)background(?:-color)?:([^;]++);(?:[^;]*+;){0,4}color:\2(?:;|$)"
)
_EFFECT = re.compile(r"background-clip:text|animation|transform:translate")  # gradient text, a fade-in
_NO_ROOM = re.compile(r"(?:^|;)(?:max-)?(?:height|width):(?:0|[01]px)(?:;|$)")
_TEXT_STYLE = re.compile(r"text-decoration(?:-line)?:line-through|vertical-align:su(?:per|b)|white-space:pre(?![-\w])")
_CODE_STYLE = re.compile(r"display:(?:block|table-row)|user-select:none")
_SHOWING = re.compile(r"display:(?!none)|visibility:visible|opacity:1")
_CONDITION = re.compile(r"@(?:media|supports|layer|container)(?! print)[^{};@]*+\{")
_ON_SCREEN = re.compile(r"@media (?:only )?(?:screen|all) ?\{((?:[^{}@]*+\{[^{}]*+\})*+)\s*+\}")
_ON_WIDE_SCREEN = re.compile(r"@media[a-z ]*+\((?:min-width|width ?>)[^(){}]*+\) ?\{((?:[^{}@]*+\{[^{}]*+\})*+)\s*+\}")
_PSEUDO_ELEMENT = re.compile(r"(.*[^:\s])::?(before|after)")
_CONTENT = re.compile(r"""(?:^|[;\s])content:\s*(["'])([^"'\\_]{1,60})\1\s*(?:;|$)""")
_NAME = re.compile(r"[.#][\w-]+")
_MAX_SELECTORS = 100  # each is matched against the whole page
_MAX_GENERATED = 5_000
_MAX_LABEL_CHARS = 40
_FALLBACK_CHARS = 400  # more than a request to switch JavaScript on
_SHELL_CHARS = 100
_MOST = 0.6  # of a page's text


def remove_hidden(page: Node, classes: Classes, shown: set[Element]) -> bool:
    """Removes hidden elements, except those in `shown`. Returns whether hidden text was kept as the content."""
    css = "\n".join(sheet.text for sheet in page.select('style:not([media="print"], noscript *)'))
    remove_all(page, _NEVER_SHOWN, "not rendered as text")
    _remove_noscript(page)
    for label in classes.matching(_FOR_SCREEN_READERS):
        cell = label.closest("td, th")
        if cell and is_short(cell, min(size(label), _MAX_LABEL_CHARS)):  # it names the cell's icon
            continue
        if is_short(label, _MAX_LABEL_CHARS) and _ICON_LABEL.fullmatch(text := text_of(label)):
            label.set_text(f" ({text.strip('().,: ')})")
        elif ":not-sr-only" not in class_of(label) or label.tag == "a":
            remove(label, "screen readers only")
    hidden = [([it], "hidden attribute") for it in page.select('[hidden]:not([hidden="until-found"])')]
    hidden += [([it], "hidden by inline style") for it in page.select("[style]") if _hides_itself(it)]
    by_class = classes.matching(_HIDING_CLASS) + classes.matching(_PHONES_ONLY)
    hidden += [([it], "hidden by class") for it in by_class if not _RESPONSIVE_CLASS.search(class_of(it))]
    rules = StyleSheet(_ON_SCREEN.sub(r"\1", css)).rules
    styles = [(rule.selector_text, _declarations(rule.style)) for rule in rules]
    hidden += [(group, "hidden by style sheet") for group in _hidden_by_rules(page, classes, css, styles)]
    _copy_styles(page, classes, styles)
    _write_generated(page, classes, [(rule.selector_text, rule.style) for rule in rules])
    if not hidden:
        return False
    mains = page.select("main")
    total, main_chars, doubted = size(page), sum(map(size, mains[:1])), False
    for group, reason in hidden:
        elements = [it for it in group if it.closest("html") and it not in shown and it.tag not in ("html", "body")]
        in_main = len(mains) == 1 and any(it.closest("main") for it in elements[:1])
        if sum(map(size, elements)) > _MOST * (main_chars if in_main else total) and _is_the_content(elements, page):
            doubted = True
            shown.update(elements)
        else:
            for element in elements:
                _remove(element, reason)
    return doubted


def _remove(element: Element, rule: str) -> None:
    """Removes a hidden element. An invisible cell is only emptied, so that later cells keep their columns."""
    if element.tag in ("td", "th") and (style := style_of(element)) and "display:none" not in style:
        empty(element, rule)
    else:
        remove(element, rule)


def _remove_noscript(page: Node) -> None:
    """Removes <noscript> elements, unless they hold the page's content."""
    fallbacks = page.select("body noscript:not(noscript *)")
    least = 0 if any(it.select_one("h1") and it.select_one("article") for it in fallbacks) else _FALLBACK_CHARS
    is_the_page = bool(fallbacks) and sum(map(size, fallbacks)) > max(least, _MOST * size(page))
    for fallback in fallbacks:
        if is_the_page or fallback.select_one("pre, table, .crawler-post"):
            fallback.tag = "div"
    remove_all(page, "noscript", "noscript")


def _is_the_content(elements: list[Element], page: Node) -> bool:
    """Whether these are what a script reveals once it has loaded, rather than an addition to what people read."""
    if any(it.tag in ("main", "article") or it.select_one("h1, main") for it in elements):
        return True
    inside = {paragraph for it in elements for paragraph in it.iter_elements("p", include_self=True)}
    others = [text_of(it) for it in page.select("p:not(nav *, header *, footer *)") if it not in inside]
    sentences = [text for text in others if not re.search(r"loading|javascript|wait", text, re.IGNORECASE)]
    return not sentences and (len(inside) > 1 or sum(map(size, elements)) > _SHELL_CHARS)


def _hides_itself(element: Element) -> bool:
    style = element.attr("style") or ""
    if not re.search(r"none|hidden|collapse|transparent|[:\s,(]-?[0.]|-\d{4}|1px|background|clip|\\", style, re.I):
        return False
    declared = _declarations(StyleDeclaration.parse(style))
    if "font-size:0" in declared and element.select_one('[style*="font-size"]'):
        declared = declared.replace("font-size:0", "")  # closes the gaps between children that set their own
    return _hides(declared)


def _hides(style: str) -> bool:
    if _HIDING.search(style) or ("overflow:hidden" in style and _NO_ROOM.search(style)):
        return True
    return bool(_FADED.search(style)) and not _EFFECT.search(style)


def _declarations(style: StyleDeclaration) -> str:
    return "".join(style.text.lower().split()).replace("!important", "")


def _hidden_by_rules(page: Node, classes: Classes, css: str, rules: list[tuple[str, str]]) -> Iterator[list[Element]]:
    """What each top-level rule hides, unless some rule shows it again, as those for tabs and wide screens do."""
    hiding = [it for selectors, style in rules if _hides(style) for it in _in_use(selectors, classes)]
    if hiding:
        conditional = StyleSheet(_CONDITION.sub("", css)).rules if "@" in css else ()
        every = [*rules, *((rule.selector_text, _declarations(rule.style)) for rule in conditional)]
        showing = {name for selectors, style in every if _SHOWING.search(style) for name in _subjects(selectors)}
        hiding = [selector for selector in dict.fromkeys(hiding) if showing.isdisjoint(_subjects(selector))]
    wide = StyleSheet("".join(_ON_WIDE_SCREEN.findall(css))).rules if hiding else ()
    on_wide = {rule.selector_text.replace("\\", "") for rule in wide if _SHOWING.search(_declarations(rule.style))}
    for name in (it[1:] for it in hiding if _is_one_class(it)):
        if not (_HIDING_CLASS.fullmatch(name) or _FOR_SCREEN_READERS.fullmatch(name)):  # judged by their names
            found = classes.by_name[name]
            yield [it for it in found if on_wide.isdisjoint(f".{other}" for other in class_of(it).split())]
    yield from (_select(page, it) for it in [it for it in hiding if not _is_one_class(it)][:_MAX_SELECTORS])


def _write_generated(page: Node, classes: Classes, rules: list[tuple[str, StyleDeclaration]]) -> None:
    """Writes the words that ::before and ::after add to a text, such as "(required)"."""
    words: dict[tuple[str, str], str] = {}
    for selectors, style in rules:
        if ":before" in selectors or ":after" in selectors:
            content = _CONTENT.search(style.text)
            is_seen = not _hides(declared := _declarations(style)) and not re.search("icon|symbol", declared)
            for pseudo in filter(None, (_PSEUDO_ELEMENT.fullmatch(it.strip()) for it in selectors.split(","))):
                if not is_seen or (content and re.search(r"[^\W\d]{2}|[*✓✔✗✘]", content[2])):
                    text = content[2] if content and is_seen else ""
                    words |= {(it, pseudo[2]): text for it in _in_use(pseudo[1], classes)}
    added = {
        (element, side): text
        for (selector, side), text in list(words.items())[:_MAX_SELECTORS] if any(words.values())
        for element in _select(page, selector)
    }  # fmt: skip
    for (element, side), text in islice(added.items(), _MAX_GENERATED):
        if text and not element.closest("pre, button") and element.tag not in ("html", "body", "table", "tr"):
            if element.tag == "code":  # the words are no part of the name
                (element.insert_before if side == "before" else element.insert_after)(Text(f" {text} "))
            else:
                element.insert(0 if side == "before" else len(element), Text(f" {text} "))


def _copy_styles(page: Node, classes: Classes, rules: list[tuple[str, str]]) -> None:
    """Copies to the elements the rules that strike out, raise or lay out text, for the steps that read them."""
    marks = [(it, mark) for selectors, style in rules for mark in _TEXT_STYLE.findall(style)
             for it in _in_use(selectors, classes) if _NAME.search(it)]  # fmt: skip
    for element, mark in {(it, mark): None for name, mark in marks[:_MAX_SELECTORS] for it in _select(page, name)}:
        if mark != "white-space:pre" or (element.tag == "div" and _has_lines(element)):
            element.attrs["style"] = f"{mark};{element.attr('style') or ''}"
    if blocks := page.select("pre, code") if rules else []:
        layout = [(it, style) for selectors, style in rules if _CODE_STYLE.search(style)
                  for it in _in_use(selectors, classes)]  # fmt: skip
        in_code = {span for block in blocks for span in block.iter_elements("span")}
        for selector, style in layout[:_MAX_SELECTORS] if in_code else ():
            for span in in_code.intersection(_select(page, selector)):
                span.attrs["style"] = ";".join([*_CODE_STYLE.findall(style), span.attr("style") or ""])


def _has_lines(box: Element) -> bool:
    return not box.select_one("div, p, pre, ul, table") and "\n" in box.text.strip()


def _in_use(selectors: str, classes: Classes) -> Iterator[str]:
    """The selectors that can match the page as it loads: they name no state, and no class that it lacks."""
    for selector in map(str.strip, selectors.split(",")):
        names = _NAME.findall(selector)
        if not re.search(r"[:()~]", selector) and all(it[0] == "#" or it[1:] in classes.by_name for it in names):
            yield selector


def _subjects(selectors: str) -> list[str]:
    """The classes and ids of the elements that the selectors style, or else their tags."""
    lasts = [re.split(r"[\s>+~]", selector.strip())[-1] for selector in selectors.split(",")]
    return [name for last in lasts for name in _NAME.findall(last) or [last]]


def _is_one_class(selector: str) -> bool:
    return selector.startswith(".") and bool(_NAME.fullmatch(selector))


def _select(page: Node, selector: str) -> list[Element]:
    try:
        return page.select(selector)
    except ValueError:  # a browser skips it too
        return []

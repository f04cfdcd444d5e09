"""Finding the element that holds a page's content, and the parts outside it that belong to the content."""

import re
from collections.abc import Mapping
from itertools import takewhile

from turbohtml import Element

from webseek.extract import trace
from webseek.extract.html.boilerplate import (
    CLASS_WORD,
    MAIN,
    SUBSTANCE,
    TITLE_LINK,
    is_menu,
    prose,
    remove_boilerplate,
    remove_landmarks,
    remove_side_menus,
    remove_teasers,
)
from webseek.extract.html.removal import record
from webseek.extract.html.tree import (
    Classes,
    children,
    class_of,
    is_blank,
    is_short,
    parent_of,
    parents,
    text_of,
)

_ARTICLE = "article, [itemprop=articleBody]"
_BESIDE = "aside:has(pre), :is(div, section).footnotes"  # belongs to the content, wherever it stands
_BANNER = re.compile(CLASS_WORD.format("banner|warning|alert|notice|outdated|admonition"), re.IGNORECASE)
_OTHER_VERSION = re.compile(
    r"no longer (?:\w+ )?(?:maintained|supported|updated)|end.of.life|has been archived|not the latest"
    r"|(?:old|older|outdated|unsupported|unreleased|development|pre-?release) (?:version|release|documentation)",
    re.IGNORECASE,
)
_MAX_BANNER_CHARS = 400


def main_content(body: Element, classes: Classes, navigation: Mapping[Element, str]) -> Element:
    """The element that holds the content of `body`, without boilerplate. `navigation` is what generators named."""
    warning = _version_warning(body, classes)
    remove_landmarks(body)
    root = _article(_main(body))
    _record_container(root, body)
    title = _title(root)
    spine = {root, *parents(root), *([title, *parents(title)] if title else [])}
    remove_boilerplate(root, classes, navigation, protected=spine)
    remove_side_menus(root, title, is_declared=root != body)
    remove_teasers(root)
    if title is None and (outside := _title(body)) and outside not in spine and not outside.select_one("a, img"):
        root.insert(0, _introduction(outside, spine))
    for part in _outermost(body, _BESIDE) if root != body else ():
        if part not in spine and root not in parents(part) and not is_menu(part):
            root.append(part)
    if warning and warning not in spine and root not in parents(warning):
        if title and root in parents(title):
            title.insert_after(warning)
        else:
            root.insert(0, warning)
    return root


def _record_container(root: Element, body: Element) -> None:
    """Adds the container, and all that it leaves out, to the trace."""
    record("content", "container", root)
    if trace.steps.get() is not None:
        for box in takewhile(lambda it: it != body, (root, *parents(root))):
            for sibling in children(parent_of(box) or body):
                if sibling != box:
                    record("removed", "outside the container", sibling)


def _version_warning(body: Element, classes: Classes) -> Element | None:
    """The banner that says that the page is about an old or a future version. It often stands outside the content."""
    for box in [*body.select("[role=alert], div[id*=warning]"), *classes.matching(_BANNER)]:
        if box.parent is not None and is_short(box, _MAX_BANNER_CHARS) and body in parents(box):
            text = text_of(box)
            if _OTHER_VERSION.search(text) and not re.search("browser|Explorer", text):
                return box
    return None


def _title(root: Element) -> Element | None:
    """The page's own heading. One that links to another page is the site's name, if there is a choice."""
    headings = root.select("h1")
    return next((it for it in headings if not it.select_one("a[href]:not([href^='#'])")), next(iter(headings), None))


def _introduction(title: Element, spine: set[Element]) -> Element:
    """A title that stands before the content, with the text that it has around it."""
    boxes = takewhile(lambda it: it not in spine and len(it.select("a[href]")) < 5, parents(title))
    return [title, *(box for box in boxes if box.select_one("p, pre") and not is_menu(box))][-1]


def _outermost(root: Element, selector: str) -> list[Element]:
    found = root.select(selector)
    members = set(found)
    return [it for it in found if members.isdisjoint(it.ancestors) and not is_blank(it)]


def _main(body: Element) -> Element:
    """The element that the page declares as its main part, or `body` if that holds little of the text."""
    mains = _outermost(body, MAIN)
    holder = _common_ancestor(mains) if mains else body
    return holder if holder == body or prose(holder) >= 0.15 * prose(body) else body


def _article(root: Element) -> Element:
    """The part of `root` that the page calls its article, if only boilerplate is outside it."""
    sizes = {it: prose(it) for it in _outermost(root, _ARTICLE)}
    if not sizes:
        return root
    best = max(sizes, key=sizes.__getitem__)
    alike = [it for it in sizes if it.parent == best.parent or class_of(it) == class_of(best)]
    holder = _common_ancestor([it for it in alike if it == best or not it.select_one(TITLE_LINK)])
    if holder.select_one("h1") is None and (title := _title(root)):
        holder = _common_ancestor([title, holder])
    teasers = sum(chars for it, chars in sizes.items() if it != best and it.select_one(TITLE_LINK))
    is_list = best.select_one("h1") is None and sizes[best] < teasers
    loses_substance = len(holder.select(SUBSTANCE)) < len(root.select(SUBSTANCE))
    if is_list or loses_substance or prose(holder) < 0.6 * (prose(root) - teasers):
        return root
    beside = [it for it in children(parent_of(holder) or root) if it != holder and _is_text(it)]
    goes_on = root.tag != "body" and any(prose(it) > 20 and not it.select_one(TITLE_LINK) for it in beside)
    return root if goes_on else holder


def _is_text(box: Element) -> bool:
    is_titled = box.tag == "div" and box.select_one(":scope > h2:first-child + p") and not box.select_one("form")
    return bool(is_titled) or box.matches('section, p, [class*="footnote"]')


def _common_ancestor(elements: list[Element]) -> Element:
    """The nearest element that holds all of `elements`, which are in page order."""
    first, last = elements[0], elements[-1]
    shared = {last, *parents(last)}
    return next(it for it in (first, *parents(first)) if it in shared)

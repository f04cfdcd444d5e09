"""Removing menus, sidebars, notices and teasers. A box stays unless there is evidence against it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from itertools import filterfalse, islice, takewhile

from turbohtml import Element, Text

from webseek.extract.html.removal import remove
from webseek.extract.html.tree import (
    HEADINGS,
    Classes,
    before,
    children,
    class_of,
    is_blank,
    is_short,
    parent_of,
    parents,
    shallow,
    size,
    text_of,
)

MAIN = "main, [role=main]"
SUBSTANCE = "pre, dl > dt, th, math"
TITLE_LINK = ":is(h2, h3, h4, h5) a[href]:not([href^='#']), a[href]:not([href^='#']) :is(h2, h3, h4, h5)"
CLASS_WORD = r"(?:.*[-_])?(?:{})(?:[-_].*)?"
_LANDMARKS = (
    "nav, footer, dialog, [role=navigation], [role=banner], [role=contentinfo], [role=search], [role=dialog],"
    " [role=alertdialog]"
)
_BOXES = frozenset(["div", "ul", "ol", "aside", "section", "form", "table", "header", "details", "td", "address"])
# A name is never enough alone: a manual may have a section on cookies, and a DocBook sidebar is content.
_MENU = re.compile(
    CLASS_WORD.format(
        r"(?:left|right)?side-?bar|(?:site|top|main|sub)?(?:nav|menu)(?:bar|igation|path|box)?|\w*breadcrumbs?|toc"
        r"|table-?of-?contents|pagination|pager|prev-?next|related\w*|recommend\w+|popular|trending|share|sharing"
        r"|social\w*|tags|widget|toolbar|footer|masthead|topbar"
    ),
    re.IGNORECASE,
)
_NOTICE = re.compile(
    CLASS_WORD.format(
        r"cookies?-?(?:banner|bar|notice|law\w*)|consent|gdpr|newsletter|subscribe|signup|modal|popup|advert\w*|ads?(?!-hoc)"
        r"|promo|feedback|comment-?(?:form|respond)|author-?(?:bio|box)|cta|mini-?cart|cart-drawer"
    )
    + r"|(?:(?:site|page|print|global|main)[-_]?)?footer(?:[-_].*)?|copyright",
    re.IGNORECASE,
)
_RELATED = re.compile(CLASS_WORD.format(r"related\w*|recommend\w+|popular|trending|read-?(?:more|next)|teasers?"), re.I)
_SIDEBAR = re.compile(r"(?:(?:site|left|right|main|blog|primary)[-_]?)?side-?bar|widget-area", re.IGNORECASE)
_NOTE = re.compile(r"note|callout|admonition|warning|\btip\b|aside--|infobox|caution|key-point|seealso|toctree")
_REMARK = re.compile(r"(?:note|tip|warning|caution|important|deprecated|see also)\b", re.IGNORECASE)
_FURTHER_READING = re.compile(r"see also|references|further reading|next steps|what.s next|download", re.IGNORECASE)
_RELATED_TOPICS = re.compile(r"related\b(?! (?:post|stor|news|product|article|coverage|item|video|tag|blog))", re.I)
_SMALL_PRINT = re.compile(r"©|copyright|rights reserved|powered by|\bedit (?:this|on|page)|helpful\b", re.IGNORECASE)
_PRICE = re.compile(r"[$€£¥₹] ?\d|\d ?(?:[€円元]|USD|EUR|% off\b)")
_MAX_NOTICE_CHARS = 1_200
_MIN_TEXT_CHARS = 200
_MAX_CARD_CHARS = 400
_MAX_LEVELS = 20
_MAX_SIBLINGS = 20


def remove_landmarks(body: Element) -> None:
    """Removes the menus, footers and dialogs that the page declares by element or ARIA role."""
    total = prose(body)
    for landmark in shallow(body.select(_LANDMARKS)):
        if not _is_content(landmark, total):
            remove(landmark, "landmark")


def remove_boilerplate(
    root: Element, classes: Classes, navigation: Mapping[Element, str], protected: set[Element]
) -> None:
    """Removes what is named and shaped like a part of the site, unless it holds most of the text."""
    found = [(it, navigation[it]) for it in shallow([*navigation]) if _is_removable(it)] + _candidates(root, classes)
    most = max(prose(root), _MIN_TEXT_CHARS) / 2 if found else 0
    for element, rule in found:
        if element not in protected and prose(element) <= most and not _is_offer(element):
            remove(element, rule)


def remove_side_menus(root: Element, title: Element | None, *, is_declared: bool) -> None:
    """Walks down through the boxes that lay out the page, and removes the menus beside the one with the text."""
    holder = root
    around_title = {title, *parents(title)} if title else set()
    prose_of, size_of = cache(prose), cache(size)  # nothing inside a box is removed before the walk is in it
    for _ in range(_MAX_LEVELS):
        boxes = children(holder)
        if not boxes or any(box.tag in ("p", "pre", "dl", "h2", "h3") and prose_of(box) > 10 for box in boxes):
            return
        main = max(boxes, key=prose_of)
        if prose_of(main) < max(0.5 * prose_of(holder), _MIN_TEXT_CHARS) or main.tag in ("table", "ul", "ol", "pre"):
            return
        end = boxes.index(main)
        start = next((at for at, box in enumerate(boxes[:end]) if box in around_title), end)
        for box in boxes[:start] if main in around_title or start < end or not is_declared else ():
            if _is_side_box(box, main) and is_menu(box):
                remove(box, "menu before the text")
        is_story = main.select_one("pre, dl") is None and _is_story(main.select("p"))
        for box in boxes[end + 1 :]:
            leads_away = (not is_declared and is_menu(box)) or (is_story and _is_teasers(box) and not _is_offer(box))
            is_beside = leads_away and _is_side_box(box, main) and size(box) < 2 * size_of(main)
            if is_beside and not _is_further_reading(box):
                remove(box, "links after the text")
        holder = main


def remove_teasers(root: Element) -> None:
    """Removes the rows of pictures with headlines that lead from a story to others. On an index they are content."""
    if root.select_one("pre, code"):
        return
    rows: defaultdict[Element | None, set[Element]] = defaultdict(set)
    for link in root.select(TITLE_LINK):
        for card in takewhile(lambda it: it != root and is_short(it, _MAX_CARD_CHARS), parents(link, 6)):
            if card.select_one("img"):
                rows[parent_of(card)].add(card)
    cards = {card for row in rows.values() if len(row) > 2 for card in row}
    story = [it for it in root.select("p") if cards and cards.isdisjoint(parents(it, 7))]
    if _is_story(story):
        for card in filterfalse(_is_offer, cards):
            remove(card, "teaser")


def _candidates(root: Element, classes: Classes) -> list[tuple[Element, str]]:
    """The boxes that may be boilerplate, each with the name of the rule that says so."""
    by_id = root.select("div[id], ul[id], aside[id], form[id]")
    asides = shallow(root.select("aside, [role=complementary]"))

    def named(pattern: re.Pattern[str]) -> list[Element]:
        with_id = shallow([it for it in by_id if pattern.fullmatch(it.attr("id") or "")])
        found = [*shallow(classes.matching(pattern)), *filterfalse(_is_section, with_id)]
        return [it for it in found if _is_removable(it)]

    margins = [it for it in named(_SIDEBAR) + asides if not (_is_among_text(it) or _is_note(it))]
    margins = [it for it in margins if it.select_one("a[href]") or not it.closest(MAIN)]
    headers = [it for it in shallow(root.select("header, #header")) if not it.closest(f"{MAIN}, article, section")]
    teasers = [it for it in named(_RELATED) if _is_teasers(it)]
    most_teasers = 0.8 * size(root) if teasers else 0  # more are what the page is there for
    first_links = root.select('a[href^="#"]')[:5]
    by_rule = {
        "skip link": [it for it in first_links if re.match(r"(?:skip|jump) to ", text_of(it), re.IGNORECASE)],
        "table of contents": _own_contents(root),
        "menu": [it for it in named(_MENU) + asides + headers if is_menu(it) and not _is_reading_list(it)],
        "notice": [it for it in named(_NOTICE) if _is_notice(it)],
        "related pages": [it for it in teasers if size(it) < most_teasers],
        "form": [it for it in root.select("form") if _is_form(it)],
        "sidebar": [it for it in margins if not it.select_one("pre") and not _lists_facts(it)],
    }
    return [(element, rule) for rule, elements in by_rule.items() for element in elements]


def _is_removable(box: Element) -> bool:
    """Whether it is a box of the layout, rather than part of a paragraph, a code block or a table of data."""
    return box.tag in _BOXES and not box.closest("pre, p, dd") and not _is_in_data(box)


def prose(element: Element) -> int:
    """The length of the element's text outside links."""
    return size(element) - sum(map(size, element.select("a[href]")))


def _is_content(landmark: Element, total: int) -> bool:
    """Whether a landmark must stay: it is unclosed, is all that an index page has, or holds part of the text."""
    if landmark.select_one(MAIN) or prose(landmark) > max(total * 0.7, 500):
        return True
    inside = landmark.closest(f"{MAIN}, article, blockquote, figure")
    if landmark.tag == "nav":
        is_under_heading = any(it.matches("h2, h3, h4") for it in islice(before(landmark), 1))
        if inside and (_is_further_reading(landmark) or (is_under_heading and not landmark.select_one('[href^="#"]'))):
            return True
        return bool(inside) and total < _MIN_TEXT_CHARS and not re.search("crumb", landmark.html[:200], re.IGNORECASE)
    if landmark.matches("dialog, [role=dialog]"):
        return landmark.select_one("pre") is not None
    if landmark.tag != "footer":
        return bool(inside and landmark.attr("role") == "banner" and landmark.select_one("h1"))
    if landmark.closest("blockquote, figure") or landmark.select_one('pre, [class*="footnote"], [id^="fn"]'):
        return True
    is_inside = inside or (not landmark.matches("body > *") and _is_among_text(landmark))
    return bool(is_inside) and not is_menu(landmark) and not _SMALL_PRINT.search(landmark.text)


def _is_offer(box: Element) -> bool:
    """Whether it is a product, a plan or a discount in the page's main part, whatever its class."""
    if not box.closest(MAIN) or box.select_one("input[type=email]") or re.search("cart|advert", class_of(box)):
        return False
    return not box.select_one("time") and _PRICE.search(box.text) is not None and not box.matches("aside, aside *")


def _is_reading_list(box: Element) -> bool:
    if _lists_chapters(box):
        return True
    if not _is_further_reading(box):
        return False
    return _is_among_text(box) or any(it.matches("p, pre, h2, h3") for it in islice(before(box), _MAX_SIBLINGS))


def _lists_facts(margin: Element) -> bool:
    """Whether a sidebar lists facts, such as a package's version and licence."""
    return bool(margin.select_one("dt + dd, th + td")) and not is_menu(margin)


def _is_notice(element: Element) -> bool:
    """Whether a box named like a notice is one. Within the text, it must also ask for a click."""
    if size(element) >= _MAX_NOTICE_CHARS or element.select_one(f"{SUBSTANCE}, code"):
        return False
    if element.has_class("admonition") or (element.has_class("section") and element.select_one(":scope > h2")):
        return False
    asks = element.select_one("a[href], button, input, form, img, [role=button]")
    return bool(asks) or not (element.select_one("p") and _is_among_text(element) and element.closest(MAIN))


def _own_contents(root: Element) -> list[Element]:
    """The lists that only repeat the page's headings, as links to them."""
    lists = [it for it in root.select("ul:not(li *), ol:not(li *)") if it.select_one('a[href^="#"]') and not prose(it)]
    headings = {_letters(it) for it in root.select(HEADINGS)} if lists else set()
    return [it for it in lists if len(links := it.select("a")) > 2 and headings.issuperset(map(_letters, links))]


def _letters(element: Element) -> str:
    return re.sub(r"[\W\d]+", "", element.text)


def _is_in_data(element: Element) -> bool:
    cell = element.closest("td")
    table = cell and cell.closest("table")
    return bool(table and (first := table.select_one("tr")) and first.select_one(":scope > th"))


def _is_section(element: Element) -> bool:
    """Whether it is a section of the text, whose id may come from its heading and say nothing of its role."""
    heading = text_of(element.select_one(HEADINGS)).lower()
    first_word = re.split(r"[-_]", (element.attr("id") or "").lower().strip("_"))[0]
    if element.select_one(":scope > :is(h2, h3):first-child + p") and not element.select_one("input, button, img"):
        return _is_among_text(element) or first_word in heading
    return "sect" in class_of(element) or (first_word in heading and not is_menu(element))


def is_menu(element: Element) -> bool:
    """Whether the element is mostly links, and is not a note or a sentence."""
    if element.select_one("pre, th + th") or _is_note(element):
        return False
    if _is_sentence(element):
        return False
    if element.tag == "aside" and _REMARK.match(next(element.stripped_strings, "")):
        return False
    if prose(element) > max(size(element) / 2, 20):
        return False
    return not all(map(_is_permalink, element.select("a[href], button:not([aria-expanded])")))


def _is_permalink(link: Element) -> bool:
    """Whether the link is a heading's anchor icon."""
    return bool(link.closest("h2, h3, h4, h5, h6")) and (is_blank(link) or link.matches('[href^="#"]'))


def _is_sentence(box: Element) -> bool:
    """Whether it is one sentence, even if its link is most of it."""
    link = box.select_one("p > a[href]")
    line = parent_of(link) if link and isinstance(link.previous_sibling, Text) else None
    if line is None or not is_short(box, size(line)):
        return False
    return line.text.rstrip().endswith(".") and not _SMALL_PRINT.search(line.text)


def _lists_chapters(element: Element) -> bool:
    """Whether it is a table of contents that leads to other pages, as on the first page of a manual's chapter."""
    pages = {(link.attr("href") or "").partition("#")[0] for link in element.select("a[href]")}
    return class_of(element) in ("toc", "contents") and len(pages) > 1


def _is_teasers(element: Element) -> bool:
    """Whether the element is a list of headlines that link to other pages."""
    links = len(element.select(TITLE_LINK))
    return links > 1 and links >= len(element.select(HEADINGS)) - 2 and not element.select_one(SUBSTANCE)


def _is_note(element: Element) -> bool:
    return bool(_NOTE.search(class_of(element)))


def _is_form(form: Element) -> bool:
    has_field = form.select_one("textarea, input:is([type=email], [type=password], [type=search], [type=text])")
    if not has_field or size(form) >= 500 or form.select_one(SUBSTANCE):
        return False
    explains_settings = form.select_one("label + p, label + input + p")
    return not explains_settings or bool(form.select_one("textarea, [type=email], [type=password], [type=search]"))


def _is_among_text(element: Element) -> bool:
    text = f"p, pre, dl, {HEADINGS}, .paragraph, .section"
    return any(it.matches(text) for it in islice(before(element), 3)) or bool(element.closest("section, article"))


def _is_story(paragraphs: list[Element]) -> bool:
    return sum(chars for chars in map(prose, paragraphs) if chars > _MIN_TEXT_CHARS) > 3 * _MIN_TEXT_CHARS


def _is_side_box(box: Element, main: Element) -> bool:
    """Whether a box beside the main one may be removed: it is of another kind, with no code, terms or table."""
    is_alike = box.tag == main.tag and (box.tag == "section" or class_of(box) == class_of(main) != "")
    return box.tag in _BOXES and not is_alike and not box.select_one(SUBSTANCE) and not _lists_chapters(box)


def _is_further_reading(box: Element) -> bool:
    title = text_of(box.select_one(f"{HEADINGS}, strong, b"))
    if _RELATED_TOPICS.match(title):
        return not (box.select_one("img") or _is_teasers(box) or box.matches("aside nav"))
    return bool(_FURTHER_READING.match(title))

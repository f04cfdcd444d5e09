"""Finding a page's content. All that is in its container stays, unless there is evidence against it."""

import re

from turbohtml import Element

from webseek.reading.extract.tree import HEADINGS, Classes, children, class_of, parents, size, text_of

_LANDMARKS = (
    "nav, footer, dialog, [role=navigation], [role=banner], [role=contentinfo], [role=search], [role=dialog],"
    " [role=alertdialog]"
)
_SUBSTANCE = "pre, dl > dt, th, math"
_WORD_EDGE = r"(?:.*[-_])?(?:{})(?:[-_].*)?"
# A name alone is weak evidence: a manual may have a section on cookies, and a sidebar in DocBook is content.
_MENU = re.compile(
    _WORD_EDGE.format(
        r"(?:sphinx|left|right)?side-?bar|(?:site|top|main|sub)?(?:nav|menu)(?:bar|header|footer|igation|path|box)?"
        r"|breadcrumbs?|toc|table-?of-?contents|pagination|pager|prev-?next|related\w*|recommend\w+|popular|trending"
        r"|share|sharing|social\w*|tags|catlinks|widget|skip\w*|toolbar|(?:site|page)?-?footer|masthead|topbar|more"
    ),
    re.IGNORECASE,
)
_NOTICE = re.compile(
    _WORD_EDGE.format(
        r"cookies?-?(?:banner|bar|notice|law\w*)|consent|gdpr|newsletter|subscribe|signup|modal|popup|advert\w*|ads?"
        r"|promo|feedback|(?:site|page|print)?-?footer|comment-?(?:form|respond)|author-?(?:bio|box)|noprint|cta"
        r"|related-?(?:posts?|articles?|stories)|sharedaddy|mini-?cart|cart-drawer"
    ),
    re.IGNORECASE,
)
_SIDEBAR = re.compile(r"(?:(?:site|left|right|main|blog|primary)[-_]?)?side-?bar|widget-area|secondary", re.IGNORECASE)
_MAX_NOTICE_CHARS = 1_200
_MIN_PROSE_CHARS = 80
_LINKY = 0.5


def main_content(body: Element, classes: Classes) -> Element:
    """The element that holds the content of `body`, with the site's own parts removed from it."""
    total = prose(body)
    for landmark in body.select(_LANDMARKS):
        if not _is_misnamed(landmark, total):
            landmark.extract()
    root = _declared(body)
    title = root.select_one("h1")
    spine = {root, *parents(root), *([title, *parents(title)] if title else [])}
    total = prose(root)
    for element in _furniture(root, classes, is_declared=root != body):
        if element not in spine and prose(element) <= max(total / 2, _MIN_PROSE_CHARS):
            element.extract()
    _trim(root, title)
    if title is None and root != body and (outside := body.select("h1")) and not outside[-1].select_one("a, img"):
        root.insert(0, outside[-1])
    return root


def prose(element: Element) -> int:
    """The size of its text outside links."""
    return size(element) - sum(map(size, element.select("a[href]")))


def _is_misnamed(landmark: Element, total: int) -> bool:
    """It was left unclosed, or it is the footer of a quotation or a list of footnotes."""
    if landmark.select_one("main, [role=main]") or prose(landmark) > max(total * 0.7, 500):
        return True
    if landmark.tag != "footer":
        return landmark.attr("role") == "banner" and bool(
            landmark.closest("main, article") and landmark.select_one("h1")
        )
    return bool(landmark.closest("blockquote, figure") or landmark.select_one('pre, [class*="footnote"], [id^="fn"]'))


def _declared(body: Element) -> Element:
    """The innermost element that the page itself calls its content, if that holds most of it."""
    root = body
    for selector, share in (("main, [role=main]", 0.15), ("article, [itemprop=articleBody], #apicontent", 0.6)):
        found = root.select(selector)
        members = set(found)
        sizes = {it: prose(it) for it in found if members.isdisjoint(parents(it))}
        if not sizes:
            continue
        best = max(sizes, key=sizes.__getitem__)
        if root == body or selector.startswith("main"):
            peers = [it for it in sizes if it == best or (sizes[it] and it.tag != "article") or _is_peer(it, best)]
        else:
            peers = [it for it in sizes if it == best or _is_peer(it, best)]
        holder = _around(peers)
        if holder.select_one("h1") is None and (title := root.select_one("h1")) and not selector.startswith("main"):
            holder = _around([title, holder])
        loses_code = not selector.startswith("main") and len(holder.select(_SUBSTANCE)) < len(root.select(_SUBSTANCE))
        if size(holder) and prose(holder) >= share * prose(root) and not loses_code:
            root = holder
    return root


def _is_peer(article: Element, best: Element) -> bool:
    """Whether it is another part of the same text, rather than a teaser for another page."""
    is_teaser = article.select_one(":is(h2, h3, h4) a[href]:not([href^='#']), a[href] :is(h2, h3, h4)")
    return (article.parent == best.parent or class_of(article) == class_of(best)) and not is_teaser


def _around(elements: list[Element]) -> Element:
    first, last = elements[0], elements[-1]
    shared = {last, *parents(last)}
    return next(it for it in (first, *parents(first)) if it in shared)


def _furniture(root: Element, classes: Classes, *, is_declared: bool) -> list[Element]:
    """What has the name of a part of the site, and looks like one too."""
    by_id = [it for it in root.select("div[id], ul[id], aside[id], form[id]") if not _is_section(it)]

    def named(pattern: re.Pattern[str]) -> list[Element]:
        found = classes.matching(pattern) + [it for it in by_id if pattern.fullmatch(it.attr("id") or "")]
        return [it for it in found if it.tag in _BOXES and not it.closest("pre, p, dd, table:has(> * > tr > th)")]

    found = [it for it in named(_MENU) + root.select("aside, [role=complementary]") if _is_menu(it)]
    found += [it for it in named(_NOTICE) if size(it) < _MAX_NOTICE_CHARS and not it.select_one(_SUBSTANCE)]
    found += [it for it in root.select("form") if _is_form(it)]
    margins = named(_SIDEBAR) + root.select("aside, [role=complementary]")
    found += [it for it in margins if not _is_among_text(it) and not it.select_one("pre") and not _is_note(it)]
    if not is_declared:
        found += [it for it in root.select("header, #header") if not it.closest("article, section") and _is_menu(it)]
    return found


_BOXES = frozenset(["div", "ul", "ol", "aside", "section", "form", "table", "header", "details", "td", "a"])


def _is_section(element: Element) -> bool:
    """Its id may be made from its heading, and then says nothing of its role."""
    heading = element.select_one(HEADINGS)
    first_word = re.split(r"[-_]", (element.attr("id") or "").lower().strip("_"))[0]
    return "sect" in class_of(element) or (
        heading is not None and first_word in text_of(heading).lower() and not _is_menu(element)
    )


def _is_menu(element: Element) -> bool:
    chars = size(element)
    if element.select_one("pre") or _is_note(element) or element.has_class("toctree-wrapper"):
        return False
    if element.tag == "a":
        return (element.attr("href") or "").startswith("#")
    return bool(element.select_one("a[href], button")) and prose(element) <= max(_LINKY * chars, 20)


def _is_note(element: Element) -> bool:
    return bool(re.search(r"note|callout|admonition|warning|tip\b|aside--|infobox|seealso", class_of(element)))


def _is_form(form: Element) -> bool:
    has_field = form.select_one("textarea, input:is([type=email], [type=password], [type=search], [type=text])")
    return bool(has_field) and size(form) < 500 and not form.select_one(_SUBSTANCE)


def _is_among_text(element: Element) -> bool:
    for step in ("previous_sibling", "next_sibling"):
        neighbour = element
        for _ in range(6):
            if (neighbour := getattr(neighbour, step)) is None:
                break
            if isinstance(neighbour, Element) and neighbour.matches(f"p, pre, dl, {HEADINGS}, .paragraph, .section"):
                return True
    return False


def _trim(root: Element, title: Element | None) -> None:
    """Walks down through the boxes that lay out the page, and removes the menus beside the one with the text."""
    holder = root
    above_title = {title, *parents(title)} if title else set()
    for _ in range(20):
        boxes = children(holder)
        sizes = [prose(box) for box in boxes]
        if not boxes or any(
            box.tag in _TEXT and box != title and chars > 40 for box, chars in zip(boxes, sizes, strict=True)
        ):
            return
        at = sizes.index(max(sizes))
        main = boxes[at]
        if (
            sizes[at] < max(0.6 * prose(holder), 200)
            or main.tag in ("table", "ul", "ol")
            or any(box.tag in ("h2", "h3") for box in boxes)
        ):
            return
        start = next((number for number, box in enumerate(boxes[:at]) if box in above_title), at)
        for number, box in enumerate(boxes):
            is_alike = box.tag == main.tag and (box.tag == "section" or class_of(box) == class_of(main) != "")
            if box == main or box in above_title or is_alike or box.select_one(_SUBSTANCE) or _is_note(box):
                continue
            if box.tag in _BOXES and _is_menu(box) and not start < number < at and not _is_further_reading(box):
                box.extract()
        holder = main


_TEXT = frozenset(["p", "pre", "dl", "blockquote"])


def _is_further_reading(box: Element) -> bool:
    return bool(
        re.match(r"see also|references|further reading|next steps|download", text_of(box.select_one(HEADINGS)), re.I)
    )

"""Rewriting as plain HTML what a page says by class, role, style or attribute."""

import re
from itertools import takewhile

from turbohtml import Element, Text

from webseek.extract.html.normalize.callouts import mark_callouts
from webseek.extract.html.normalize.controls import remove_controls
from webseek.extract.html.normalize.grids import is_short_line, join_tables, mark_grids, mark_tables, split_tables
from webseek.extract.html.tree import (
    HEADINGS,
    Classes,
    children,
    class_of,
    is_blank,
    is_short,
    parent_of,
    parents,
    shallow,
    style_of,
    text_of,
)

_ROLES = {
    "table": "table",
    "grid": "table",
    "treegrid": "table",
    "rowgroup": "tbody",
    "row": "tr",
    "columnheader": "th",
    "rowheader": "th",
    "cell": "td",
    "gridcell": "td",
    "list": "ul",
    "listitem": "li",
    "paragraph": "p",
    "deletion": "del",
    "superscript": "sup",
    "subscript": "sub",
}
_BADGE = re.compile(r"(?:.*[-_])?(?:badge|pill|chip|tag|label|since|stab|lozenge)(?:[-_].*)?|\w+Badge\w*", re.I)
_STATUS = re.compile(r"(?:.*[-_])?(?:deprecated|required|optional|experimental|beta|mlabel)", re.IGNORECASE)
_ASIDE = re.compile(r"(?:side|margin|foot)-?note(?:-?(?:content|text))?|tooltip-?(?:text|content)", re.IGNORECASE)
_RELATIVE_TIME = re.compile(r"\bago\b|yesterday|today|last (?:week|month|year)", re.IGNORECASE)
_ROW = re.compile(r"(?:inline-|d-)?(?:flex|grid)")
_SCRIPT = re.compile(r"su(?:p|per|b)(?:script)?")
_BLOCK = re.compile(r"(?:d-)?block")
_KEEPS_LINES = re.compile(r"whitespace-pre(?:-wrap|-line)?")
_STRUCK = re.compile(r"line-through|strike(?:through)?|text-decoration-line-through")


def simplify(root: Element, classes: Classes) -> None:
    remove_controls(root, classes)
    mark_tables(root, classes)
    _apply_roles(root)
    _apply_styles(root, classes)
    join_tables(root)
    split_tables(root)
    for aside in shallow([*{*classes.matching(_ASIDE), *root.select("[role=tooltip]")}]):
        if aside.tag in ("span", "small") and not aside.closest("pre, sup, a") and _is_remark(aside):
            opening = next(it for it in aside.descendants if isinstance(it, Text) and it.data.strip())
            opening.replace_with(Text(opening.data.lstrip()))
            aside.insert(0, Text(" ("))
            aside.append(Text(")"))
    for sign in root.select("span[title]:not(a *, pre *)"):  # such as a dagger or a padlock
        if is_short(sign, 2) and not sign.text.isascii() and not any(map(str.isalnum, sign.text)):
            sign.tag = "abbr" if not is_blank(sign) else sign.tag
    for time in root.select(":is(time, relative-time)[datetime]"):
        day = re.match(r"\d{4}-\d\d-\d\d", time.attr("datetime") or "")
        if day and (is_blank(time) or _RELATIVE_TIME.search(time.text[:60])):
            time.set_text(day[0])
    for top in root.select("sup:has(+ sub)"):
        slash = top.next_sibling
        if isinstance(slash, Text) and slash.data in ("⁄", "/") and isinstance(bottom := slash.next_sibling, Element):
            top.tag = bottom.tag = "b"
            top.insert_before(Text(" "))
    for last in root.select("details + details:not(:has(+ details))"):  # what follows belongs to none of them
        last.insert_after(Element("hr"))
    mark_callouts(root, classes)


def _is_remark(aside: Element) -> bool:
    """Whether it is a note's text in the middle of a paragraph, and not the note's number or its place in a list."""
    if aside.previous_sibling is None or aside.select_one("p, div"):
        return False
    return not is_short(aside, 8) and aside.text[0] not in "(["


def _apply_roles(root: Element) -> None:
    for element in root.select("[role]"):
        role = element.attr("role") or ""
        if role == "heading":
            level = element.attr("aria-level") or ""
            element.tag = f"h{level}" if level in tuple("123456") else "h2"
        elif role in _ROLES and (element.tag in ("div", "span", "section") or "-" in element.tag):
            element.tag = _ROLES[role]
            for name in ("colspan", "rowspan"):
                if span := element.attr(f"aria-{name}"):
                    element.attrs[name] = span
    for row in root.select("tr[role=row]"):  # wrappers between the parts of an ARIA table
        for _ in range(4):
            if (holder := parent_of(row)) and holder.tag == "div" and holder.closest("table[role]"):
                holder.unwrap()
    for cell in root.select("tr[role=row] > div :is(td, th)[role]"):
        for holder in list(takewhile(lambda it: it.tag == "div", parents(cell, 4))):
            holder.unwrap()
    for part in root.select("tr[role=row] > :not(td, th)"):  # a table has no place for anything else
        if not is_blank(part):
            part.wrap(Element("td"))
    for part in root.select("table[role] > :not(tr, thead, tbody, tfoot, caption), tbody[role] > :not(tr)"):
        if not is_blank(part):
            part.wrap(Element("td")).wrap(Element("tr"))
    for code in root.select(f":is({HEADINGS}) pre"):
        code.tag = "code" if "\n" not in code.text.strip() else "pre"


def _apply_styles(root: Element, classes: Classes) -> None:
    rows = classes.matching(_ROW)
    struck = classes.matching(_STRUCK)
    for element in root.select("[style]:not(pre *)"):
        style = style_of(element)
        if re.search(r"display:(?:inline-)?(?:flex|grid)", style):
            rows.append(element)
        if "white-space:pre" in style and not element.closest("[style*=white-space] *"):
            _keep_lines(element)
        if "line-through" in style:
            struck.append(element)
        if element.tag == "span" and (shown := re.search(r"display:block|vertical-align:su(?:per|b)", style)):
            element.tag = {"k": "div", "r": "sup", "b": "sub"}[shown[0][-1]]
    for element in classes.matching(_SCRIPT):
        if element.tag == "span" and is_short(element, 8) and not element.closest("pre, sup, sub"):
            element.tag = "sub" if "sub" in class_of(element) else "sup"
    for cell in root.select("tr.deprecated > td:first-child"):
        if "deprecated" not in text_of(parent_of(cell)).lower():
            cell.append(Text(" (deprecated)"))
    mark_grids(root, classes)
    for row in rows:
        _join_row(row)
    for element in classes.matching(_BLOCK):
        if element.tag == "span" and not element.closest("pre, code"):
            element.tag = "div"
    for element in shallow(classes.matching(_KEEPS_LINES)):
        if not element.closest("pre"):
            _keep_lines(element)
    for element in dict.fromkeys(struck):
        if not element.closest("pre, del, s"):
            element.wrap_children(Element("del"))
    badges = shallow(classes.matching(_BADGE)) + root.select(f":is({HEADINGS}, dt) small")
    badges += [it for it in shallow(classes.matching(_STATUS)) if it.text[:1].isalpha()]
    for spaced in [*badges, *(child for row in rows for child in children(row))]:
        if spaced.parent is not None and not spaced.closest("pre, code") and spaced.text[:1] not in "[(,.":
            spaced.insert_before(Text(" "))
            if not (isinstance(after := spaced.next_sibling, Text) and after.data[:1] in ",.;:)"):
                spaced.insert_after(Text(" "))


def _join_row(row: Element) -> None:
    """Joins short boxes that stand side by side, such as a parameter's name and type, into one line."""
    is_column = re.search(r"flex-col|direction:column|grid", class_of(row) + style_of(row))
    if not is_column and row.tag == "div" and row.select_one("div") and is_short_line(row) and not row.closest("pre"):
        phrases = [it for it in children(row) if " " in text_of(it)]
        for phrase in phrases[1:]:
            phrase.insert_before(Text(" · "))
        for box in row.select("div"):
            box.tag = "span"
            box.insert_before(Text(" "))


def _keep_lines(element: Element) -> None:
    if element.tag not in ("pre", "code") and not element.select_one("pre, p, div"):
        for text in [it for it in element.descendants if isinstance(it, Text) and "\n" in it.data]:
            text.replace_with(*[part for line in text.data.split("\n") for part in (Element("br"), Text(line))][1:])

"""Giving each entry of a reference a heading over all of its text, where the page sets it off in another way."""

import re
from collections import defaultdict
from itertools import islice, pairwise

from turbohtml import Element, Text

from webseek.extract.html.tree import HEADINGS, before, children, class_of, is_blank, is_short, parent_of, text_of

_MIN_ENTRIES = 3
_MAX_TITLE_CHARS = 200
_NAME = re.compile(r"[-$]{0,2}[A-Za-z_][\w.:-]*")
_INSIDE = f"li, td, th, dd, dt, blockquote, pre, summary, {HEADINGS}"
_BLOCKS = "p, div, pre, ul, ol, dl, table"


def mark_entries(root: Element) -> None:
    _nest_headings(root)
    titles = {*_recurring(_bold_lines(root)), *_recurring(_name_rows(root))}
    level = 1
    for element in root.select(f"p, div, table, {HEADINGS}") if titles else ():
        if element in titles:
            tag = f"h{min(level + 1, 6)}"
            if element.tag == "table":
                element.insert_before(
                    Element(tag, {"data-entry": ""}, children=[Text(text_of(element.select_one("td")))])
                )
            else:
                element.tag, element.attrs["data-entry"] = tag, ""
        elif element.matches(HEADINGS):
            level = int(element.tag[1])


def _nest_headings(root: Element) -> None:
    """Moves the headings of an entry's parts, such as "Types", below the entry's own."""
    for title in root.select(":is(article, section) > :is(h4, h5)[id]:first-of-type"):
        entry, level = parent_of(title) or title, int(title.tag[1])
        if entry.select_one(HEADINGS) != title:
            continue
        parts = [it for it in entry.select(HEADINGS) if int(it.tag[1]) < level]
        if all(it.tag not in ("h1", "h2") and it.parent != entry for it in parts):
            for part in parts:
                part.tag = f"h{level + 1}"


def _bold_lines(root: Element) -> list[Element]:
    """Short lines that begin in bold and can be linked to."""
    lines = []
    for bold in root.select(":is(p, div) > :is(b, strong):first-of-type"):
        line = parent_of(bold) or bold
        if not is_short(line, _MAX_TITLE_CHARS) or line.select_one(_BLOCKS):
            continue
        text, opening = text_of(line), text_of(bold)
        is_sentence = text != opening and (text.endswith(".") or opening.endswith((":", ".")))
        anchors = [it for it in islice(before(line), 1) if it.tag == "a" and is_blank(it)]
        is_target = line.select_one("[id], a[name]") or any(it.attr("id") or it.attr("name") for it in (line, *anchors))
        if is_target and any(map(str.isalpha, opening)) and text.startswith(opening) and not is_sentence:
            lines.append(line)
    return lines


def _name_rows(root: Element) -> list[Element]:
    """Tables of one row: a name, and facts such as its type and its default."""
    cells = root.select("table > tbody:only-child > tr:only-child > td:first-child:has(+ td)")
    tables = [it.closest("table") for it in cells if is_short(it, _MAX_TITLE_CHARS) and _NAME.fullmatch(text_of(it))]
    return [it for it in tables if it and is_short(it, _MAX_TITLE_CHARS) and not it.select_one("table, a[href]")]


def _recurring(titles: list[Element]) -> list[Element]:
    """The titles that have similar siblings with different names, most of them followed by text."""
    groups: defaultdict[tuple[Element | None, str, str], list[Element]] = defaultdict(list)
    for title in titles:
        groups[parent_of(title), title.tag, class_of(title)].append(title)
    found = []
    for (holder, *_), group in groups.items():
        names = {next(it.stripped_strings) for it in group}
        if holder and len(names) >= max(_MIN_ENTRIES, len(group) / 2) and not holder.closest(_INSIDE):
            members, parts = set(group), [it for it in children(holder) if not is_blank(it)]
            explained = sum(it in members and after not in members for it, after in pairwise(parts))
            found += group if explained > len(group) / 2 else []
    return found

"""Saying in plain HTML what a page says by class, role, style or attribute."""

import re
from itertools import islice, pairwise, takewhile

from turbohtml import Element, Node, Text

from webseek.reading.extract.controls import remove_controls
from webseek.reading.extract.tree import (
    HEADINGS,
    Classes,
    before,
    children,
    class_of,
    is_blank,
    is_short,
    parent_of,
    parents,
    size,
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
_COLUMNS = re.compile(r"grid-cols-([2-9])")
_SCRIPT = re.compile(r"su(?:p|per|b)(?:script)?")
_MAX_ROW_CHARS = 120
_MAX_TITLE_CHARS = 80
_MAX_ICON_CHARS = 20
_BLOCK = re.compile(r"(?:d-)?block")
_KEEPS_LINES = re.compile(r"whitespace-pre(?:-wrap|-line)?")
_STRUCK = re.compile(r"line-through|strike(?:through)?|text-decoration-line-through")
_KINDS = "note|tip|hint|important|warning|caution|danger|attention|deprecated"
_CALLOUT = re.compile(rf"{_KINDS}|(?:.*[-_])?(?:admonition|admonitionblock|callout|alert|notecard|custom-block).*"
                      rf"|hint.*|.*aside--\w+|NOTE|TIP|IMPORTANT|WARNING|CAUTION")  # fmt: skip
_CALLOUT_TAGS = ("div", "aside", "blockquote", "p", "section", "details", "figure")
_GRAVE = re.compile(
    r"(?!.*(?:text|bg|btn|button|border|icon|badge|label|fa|color)-)[\w-]+-(?:warning|caution|danger)"
    r"|awsdocs-note|confluence-information-macro"
)
_TITLES = ("title", "heading", "header", "summary", "label")
_TABLE_ROW = re.compile(r"(?:.*[-_])?(?:(?:div)?table[-_]{0,2}row|tr)", re.IGNORECASE)
_TABLE_CELL = re.compile(r"table[-_]{0,2}(?:cell|col|head)|(?<![a-z])t[dh](?![a-z])", re.IGNORECASE)
_KIND = re.compile(rf"(?:^|[\s_-])({_KINDS}|info|error|success|bug|example|experimental)(?=$|[\s_])")


def simplify(root: Element, classes: Classes) -> None:
    remove_controls(root, classes)
    _mark_tables(root, classes)
    _apply_roles(root)
    _apply_styles(root, classes)
    _join_tables(root)
    _part_tables(root)
    for aside in {*classes.matching(_ASIDE), *root.select("[role=tooltip]")}:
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
    for component in root.select(", ".join(f"[{name}]" for name in (*_TITLES, "type", "variant"))):
        if "-" in component.tag:
            _open_component(component)
    callouts = {*classes.matching(_CALLOUT), *classes.matching(_GRAVE)}
    callouts.update(root.select('[data-callout-type], [data-callout], [style*="--callout-color"]'))
    for box in [box for box in callouts if callouts.isdisjoint(parents(box, 2))]:
        _mark_callout(box)


def _open_component(component: Element) -> None:
    """A custom element's script draws its title and its kind from attributes."""
    if is_blank(component) or component.closest(f"p, a, pre, td, {HEADINGS}") or re.search("tab|time", component.tag):
        return
    title = next(filter(None, map(component.attr, _TITLES)), "").strip()
    if 0 < len(title) <= _MAX_TITLE_CHARS and title != next(component.stripped_strings):
        component.tag = "div"
        component.insert(0, Element("p", children=[Text(title)]))
    if _KIND.fullmatch(kind := (component.attr("type") or component.attr("variant") or "").lower()):
        component.tag, component.attrs["data-callout"] = "div", kind


def _mark_tables(root: Element, classes: Classes) -> None:
    """Gives their roles to boxes that are a table by `display: table-row`, or by the names of their classes."""
    rows = {*classes.matching(_TABLE_ROW), *root.select('[style*="table-row"]')}
    rows = {row for row in rows if row.tag in ("div", "span") and _holds_cells(row) and not row.closest("pre, code")}
    for holder in {parent_of(row) for row in rows}:
        if holder and holder.tag in ("div", "span") and len(own := children(holder)) > 1 and rows.issuperset(own):
            holder.attrs["role"] = holder.attr("role") or "table"
            for row in own:
                row.attrs["role"] = "row"
                for cell in children(row):
                    cell.attrs["role"] = cell.attr("role") or "cell"


def _join_tables(root: Element) -> None:
    """A header that stays in view while the rows scroll is a table of its own."""
    for top, rest in pairwise(root.select("table")):
        head = top.select_one(":scope > thead:last-child")
        first = rest.select_one(":scope > tbody > tr") if head and not rest.select_one("th") else None
        if head and first and len(head.select("tr:last-child > th")) >= len(children(first)) > 1:
            shared = next((it for it in parents(top, 3) if it in parents(rest, 3)), None)
            if shared and top not in parents(rest) and is_short(shared, size(top) + size(rest)):
                rest.insert(0, head)


def _part_tables(root: Element) -> None:
    """Rows that are headings cut a table with no header into one table under each."""
    titles = root.select("tbody:only-child > tr > td[colspan]:only-child > :is(h2, h3, h4, h5, h6):only-child")
    by_row = {title.closest("tr"): title for title in titles if is_short(parent_of(title) or title, size(title))}
    for table in dict.fromkeys(title.closest("table") for title in by_row.values()):
        if table and table.parent is not None and not table.select_one("th, table"):
            rows = Element("tbody")
            for row in [*table.select("tr"), None]:
                if row and row not in by_row:
                    rows.append(row)
                    continue
                table.insert_before(Element("table", children=[rows]), *([by_row[row]] if row else []))
                rows = Element("tbody")
            table.extract()


def _holds_cells(row: Element) -> bool:
    cells = children(row)
    return len(cells) > 1 and all(_TABLE_CELL.search(f"{class_of(it)} {style_of(it)}") for it in cells)


def _is_remark(aside: Element) -> bool:
    """Whether it is a note's text in the middle of a paragraph, and not the note's number or its place in a list."""
    if aside.previous_sibling is None or aside.select_one("p, div"):
        return False
    return not is_short(aside, 8) and aside.text[0] not in "(["


def restore_addresses(page: Node) -> None:
    """Cloudflare scrambles all that looks like an email address, `react@18.2` too, for a script to restore."""
    for scrambled in page.select("[data-cfemail]"):
        if re.fullmatch(r"(?:[0-9a-f]{2}){2,400}", digits := scrambled.attr("data-cfemail") or ""):
            key, *rest = bytes.fromhex(digits)
            scrambled.tag = "span"
            scrambled.set_text(bytes(byte ^ key for byte in rest if byte != key).decode(errors="replace"))
    for link in page.select('a[href*="/cdn-cgi/l/email-protection"]'):
        link.tag = "span"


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
    for paragraph in root.select('span[data-as="p"]'):  # Mintlify
        paragraph.tag = "p"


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
    for grid in root.select('div[class*="grid-cols-"]') if classes.matching(_COLUMNS) else ():  # in page order
        _from_grid(grid)
    for row in rows:
        _join_row(row)
    for element in classes.matching(_BLOCK):
        if element.tag == "span" and not element.closest("pre, code"):
            element.tag = "div"
    for element in classes.matching(_KEEPS_LINES):
        if not element.closest("pre"):
            _keep_lines(element)
    for element in dict.fromkeys(struck):
        if not element.closest("pre, del, s"):
            element.wrap_children(Element("del"))
    badges = classes.matching(_BADGE) + root.select(f":is({HEADINGS}, dt) small")
    badges += [it for it in classes.matching(_STATUS) if it.text[:1].isalpha()]
    for spaced in [*badges, *(child for row in rows for child in children(row))]:
        if spaced.parent is not None and not spaced.closest("pre, code") and spaced.text[:1] not in "[(,.":
            spaced.insert_before(Text(" "))
            if not (isinstance(after := spaced.next_sibling, Text) and after.data[:1] in ",.;:)"):
                spaced.insert_after(Text(" "))


def _is_short_line(box: Element) -> bool:
    return is_short(box, _MAX_ROW_CHARS) and not box.select_one(f"p, pre, ul, ol, dl, table, br, img, {HEADINGS}")


def _from_grid(grid: Element) -> None:
    """A table that only CSS lays out: the grid holds all its cells, or it is one of several rows alike."""
    named, cells = next(filter(None, map(_COLUMNS.fullmatch, class_of(grid).split())), None), children(grid)
    if not named or grid.tag != "div" or len(cells) % (width := int(named[1])) or not all(map(_is_short_line, cells)):
        return
    if len(cells) > width:
        grid.tag = "table"
        for start in range(0, len(cells), width):
            grid.append(Element("tr", children=[it.extract() for it in cells[start : start + width]]))
    elif (above := next(before(grid), None)) and above.has_class("grid-rows"):
        grid.tag = "tr"
        above.append(grid.extract())
    elif cells and grid.matches(":has(+ div.grid)"):
        grid.tag = "tr"
        grid.wrap(Element("table", {"class": "grid-rows"}))
    else:
        return
    for cell in cells:
        if cell.tag in ("div", "span"):
            cell.tag = "td"
        else:
            cell.wrap(Element("td"))


def _join_row(row: Element) -> None:
    """Short boxes side by side, such as a parameter's name, its type and "required", are one line."""
    is_column = re.search(r"flex-col|direction:column|grid", class_of(row) + style_of(row))
    if not is_column and row.tag == "div" and row.select_one("div") and _is_short_line(row) and not row.closest("pre"):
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


def _mark_callout(box: Element) -> None:
    """Makes it a quotation that begins with its kind, which the page may show by colour alone."""
    if box.tag not in _CALLOUT_TAGS or is_blank(box) or box.closest("pre"):
        return
    given = " ".join(box.attr(name) or "" for name in ("data-callout-type", "data-callout", "data-type"))
    given += "".join(re.findall(r"--callout-color:var\(-[\w-]*(-\w+)", style_of(box)))  # Fumadocs
    kinds = _KIND.findall(f"{class_of(box)} {given} ".lower().replace("warn ", "warning "))
    headings = box.select(HEADINGS)
    if len(headings) > 1 or (headings and box.attr("id") and not _KIND.match(text_of(headings[0]).lower())):
        return  # a section, such as the entry of a deprecated function
    for table in box.select(":scope > table") if box.has_class("admonitionblock") else ():  # Asciidoctor's layout
        table.attrs["role"] = "presentation"
    for icon in box.select(':scope > table > tbody > tr:first-child > td[rowspan="2"]:has(+ th)'):  # DocBook's
        if is_short(icon, _MAX_ICON_CHARS) and (layout := icon.closest("table")) and len(layout.select("th")) == 1:
            layout.attrs["role"] = "presentation"
            icon.extract()
    for title in headings:  # or all that follows the callout would stand under it
        title.tag = "p"
    box.tag, box.attrs["data-kind"] = "blockquote", ""
    opening = " ".join(islice(box.stripped_strings, 8))[:40].lower()
    if kinds and not any(kind in opening for kind in kinds) and not re.match(rf"\W*(?:{_KINDS}|see also)\b", opening):
        box.attrs["data-kind"] = kinds[-1].capitalize()

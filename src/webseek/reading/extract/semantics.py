"""Saying in plain HTML what a page says by class, role, style or icon, and removing its controls."""

import re
from functools import cache

from turbohtml import Element, Node, Text

from webseek.reading.extract.tree import (
    HEADINGS,
    Classes,
    children,
    class_of,
    is_blank,
    is_short,
    parent_of,
    parents,
    replace,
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
_CONTROL = re.compile(
    r"headerlink|hash-link|header-anchor|doc-anchor|anchorjs-link|copiable-(?:link|anchor)|selflink|viewcode-link"
    r"|mw-editsection|mw-cite-backlink|footnote-backref|data-footnote-backref|srclink|hideme|test-arrow"
    r"|copy-?(?:button|btn)|copybtn|code-block-extension-header|js-post-notice-toggle"
)
_ICON_FONT = re.compile(r"material-(?:icons|symbols).*")  # the text is the icon's name
_COMMAND = re.compile(
    r"(?:copy|copied|run|edit|share|close|expand|collapse|toggle|show|hide|menu|more|search)\b.{0,20}", re.I
)
_PERMALINK_SIGNS = frozenset(["", "#", "¶", "§", "🔗", "◆", "↩", "↩\ufe0e", "↑", "\u200b"])
_BADGE = re.compile(r"(?:.*[-_])?(?:badge|pill|chip|tag|label|since|stab|lozenge)(?:[-_].*)?|\w+Badge\w*", re.I)
_ROW = re.compile(r"(?:inline-|d-)?(?:flex|grid)")
_STRUCK = re.compile(r"line-through|strike(?:through)?|text-decoration-line-through")
_KINDS = "note|tip|hint|important|warning|caution|danger|attention|deprecated"
_CALLOUT = re.compile(rf"{_KINDS}|(?:.*[-_])?(?:admonition|admonitionblock|callout|alert|notecard|custom-block).*"
                      rf"|hint.*|.*aside--\w+")  # fmt: skip
_KIND = re.compile(rf"(?:^|[\s_-])({_KINDS}|info|error|success|bug|example|experimental)(?=$|[\s_])")
_ICON_NAMES = {
    "yes": re.compile(r"(?<![a-z])(?:check(?:mark)?|tick|yes|done|(?<!not-)supported)(?![a-z])"),
    "no": re.compile(
        r"(?<![a-z])(?:times|xmark|cross|close|no|ban|unsupported|not-supported|(?<=[a-z]{3}-)x)(?![a-z-])"
    ),
}
_MAX_LABEL_CHARS = 60


def name_icons(root: Node) -> None:
    """Puts in words the icons that have a name, and any that is all a cell shows. It comes before their removal."""
    for cell in root.select("td, th, [role=cell], [role=gridcell]"):
        if cell.select_one("svg"):
            titles = [text_of(it) for it in cell.select("svg title")[:1]]
            if size(cell) > sum(map(size, cell.select("svg"))):
                continue
        elif is_blank(cell):
            titles = []
        else:
            continue
        parts = [cell, *cell.select("*")[:8]]
        if cell.select_one("input, table, pre") or cell.attr("data-line-number") is not None:
            continue
        names = [it.attr(name) for name in ("aria-label", "alt", "title") for it in parts if not it.matches("[hidden]")]
        if name := next(filter(None, [*names, *titles]), None) or _guess_icon(parts):
            cell.append(Text(name[:_MAX_LABEL_CHARS]))
            cell.remove("img")
    for icon in root.select("[role=img][aria-label]:not(a *, button *, td *, th *, img)"):
        if icon.parent is not None and (icon.tag == "svg" or is_blank(icon)):
            icon.replace_with(Element("img", {"alt": icon.attr("aria-label")}))


def _guess_icon(parts: list[Element]) -> str:
    hints = " ".join((it.attr(name) or "")[-100:] for it in parts for name in ("class", "src", "href", "data-icon"))
    hints = re.sub(r"\bno-\w+", "", hints.lower())
    guess = next((word for word, pattern in reversed(_ICON_NAMES.items()) if pattern.search(hints)), "")
    is_drawn = any(it.tag == "svg" and not it.closest("a, button") for it in parts)
    return guess or ("(icon)" if is_drawn else "")


def simplify(root: Element, classes: Classes) -> None:
    _remove_controls(root, classes)
    _apply_roles(root)
    _apply_styles(root, classes)
    callouts = {*classes.matching(_CALLOUT), *root.select("[data-callout-type], [data-callout]")}
    for box in [box for box in callouts if callouts.isdisjoint(parents(box, 2))]:
        _mark_callout(box)


def _remove_controls(root: Element, classes: Classes) -> None:
    for link in root.select('a[href^="#"]'):
        if is_short(link, 8) and link.text.strip() in _PERMALINK_SIGNS and not link.select_one("img[alt], code"):
            if heading := link.closest(f"{HEADINGS}, dt"):
                heading.attrs["data-permalink"] = (link.attr("href") or "")[1:]
            if heading or link.text.strip() != "#":
                link.clear()
    size_of = cache(size)
    for control in classes.matching(_CONTROL):
        heading = control.closest(HEADINGS)  # some sites put the heading's own text in its permalink
        if is_short(control, _MAX_LABEL_CHARS) and not (heading and size_of(heading) == size(control)):
            control.clear()
    for icon in classes.matching(_ICON_FONT):
        if is_short(icon, _MAX_LABEL_CHARS) and not icon.closest("td"):
            icon.clear()
    for tip in root.select('[aria-hidden="true"]:not(pre *)'):
        if is_short(tip, 10) and tip.text.strip() in ("Copy", "Copied", "Copied!", "#"):
            tip.clear()
    for button in root.select("button, [role=button]:not(summary), clipboard-copy"):
        if _is_part_of_text(button):
            button.tag = "span" if button.tag == "button" else button.tag
            for box in button.select("div") if is_short(button, 200) else ():
                box.tag = "span"
                box.insert_before(Text(" "))
            for part in children(button)[1:]:  # they are laid out in a row
                part.insert_before(Text(" "))
        else:
            button.extract()
    for box in root.select("input"):
        if (box.attr("type") or "").lower() == "checkbox" and box.closest("li, td") and not box.closest("pre"):
            replace(box, "span", "[ ] " if box.attr("checked") is None else "[x] ")
        elif box.attr("readonly") is not None and (box.attr("type") or "text") == "text":
            replace(box, "code", box.attr("value") or "")
    root.remove("select, textarea, [role=menu], [role=tooltip], [role=toolbar]")


def _is_part_of_text(button: Element) -> bool:
    text = text_of(button)
    left, right = (
        it.data.strip() if isinstance(it, Text) else "" for it in (button.previous_sibling, button.next_sibling)
    )
    if button.closest("pre") or not text:
        return False
    if left and right:
        return True
    if _COMMAND.fullmatch(text) and not text.endswith("?"):
        heading = button.closest(HEADINGS)
        return heading is not None and is_short(heading, len(text))
    opens_panel = button.attr("aria-expanded") is not None and button.attr("aria-haspopup") in (None, "false")
    if left or right or opens_panel or text.endswith("?") or len(text) > _MAX_LABEL_CHARS:
        return True
    return bool(button.closest(f"{HEADINGS}, summary, dt, th, td, p") or button.select_one(f"{HEADINGS}, code"))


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
    for element in struck:
        if not element.closest("pre, del, s"):
            element.wrap_children(Element("del"))
    for spaced in [*classes.matching(_BADGE), *(child for row in rows for child in children(row))]:
        if spaced.parent is not None and not spaced.closest("pre, code") and spaced.text[:1] not in "[(,.":
            spaced.insert_before(Text(" "))
            if not (isinstance(after := spaced.next_sibling, Text) and after.data[:1] in ",.;:)"):
                spaced.insert_after(Text(" "))


def _keep_lines(element: Element) -> None:
    if element.tag not in ("pre", "code") and not element.select_one("pre, p, div"):
        for text in [it for it in element.descendants if isinstance(it, Text) and "\n" in it.data]:
            text.replace_with(*[part for line in text.data.split("\n") for part in (Element("br"), Text(line))][1:])


def _mark_callout(box: Element) -> None:
    """Makes it a quotation that begins with its kind, which the page may show by colour alone."""
    if box.tag not in ("div", "aside", "blockquote", "p", "section", "details") or is_blank(box) or box.closest("pre"):
        return
    given = " ".join(box.attr(name) or "" for name in ("data-callout-type", "data-callout", "data-type"))
    kinds = _KIND.findall(f"{class_of(box)} {given}".lower())
    headings = box.select(HEADINGS)
    if len(headings) > 1 or (headings and box.attr("id") and not _KIND.match(text_of(headings[0]).lower())):
        return  # a section, such as the entry of a deprecated function
    for table in box.select(":scope > table") if box.has_class("admonitionblock") else ():  # Asciidoctor's layout
        table.attrs["role"] = "presentation"
    for title in headings:  # or all that follows the callout would stand under it
        title.tag = "p"
    box.tag, box.attrs["data-kind"] = "blockquote", ""
    opening = text_of(box)[:40].lower()
    if kinds and not any(kind in opening for kind in kinds) and not re.match(rf"\W*(?:{_KINDS}|see also)\b", opening):
        box.attrs["data-kind"] = kinds[-1].capitalize()

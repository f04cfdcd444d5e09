"""What some generators of API documentation show by their style sheets alone, put into plain HTML."""

from itertools import islice

from turbohtml import Element, Text

from webseek.extract.html.tree import HEADINGS, Classes, before, children, class_of, is_blank, parent_of, text_of


def mend_generated(root: Element, classes: Classes) -> None:
    for zone in root.select("div[data-moniker]"):
        _microsoft_variant(zone)
    for listing in root.select("pre:has(> span:is(.h2, .h3, .h4, .h5) > a.selflink)"):
        _rfc_sections(listing)
    for name, mend in _BY_CLASS.items():
        for element in classes.by_name.get(name, ()):
            if element.parent is not None:
                mend(element)


def _doxygen_title(box: Element) -> None:
    for title in box.select(".title"):
        title.tag = "h1"
    for links in islice(before(box), 1):
        if links.has_class("summary"):
            links.extract()


def _doxygen_member(title: Element) -> None:
    """It has the same level as the heading of its group."""
    title.attrs["data-entry"] = ""
    title.tag = "h3" if title.tag == "h2" else title.tag


def _doxygen_summary(cell: Element) -> None:
    """It has a row of its own under its member's."""
    for link in cell.select("a"):
        if link.text == "More...":
            link.extract()
    row = cell.closest("tr")
    if row and (member := next(before(row), None)):
        member.append(cell)
        row.extract()


def _doxygen_signature(table: Element) -> None:
    """Each parameter has a row."""
    if table.tag == "table":
        text = " ".join(" ".join(cell.text for cell in table.select("td")).split())
        table.replace_with(Element("pre", children=[Text(text.replace(" ( ", "(").replace(" )", ")"))]))


def _javadoc_table(grid: Element) -> None:
    cells = children(grid)
    width = sum(cell.has_class("table-header") for cell in cells)
    if grid.tag == "div" and width:
        grid.tag = "table"
        for start in range(0, len(cells), width):
            grid.append(row := Element("tr"))
            for cell in cells[start : start + width]:
                cell.tag = "td" if start else "th"
                row.append(cell)


def _javadoc_signature(box: Element) -> None:
    for title in islice(before(box), 1):
        title.attrs["data-entry"] = ""
    box.remove("br")
    box.set_text(text_of(box))
    box.tag = "pre"


def _rustdoc_margin(margin: Element) -> None:
    """The version stands before its item's heading, and so would be read as the last line of the item above."""
    since = margin if margin.has_class("since") else margin.select_one(".since")
    holder = parent_of(margin)
    if holder and (since or margin.select_one("a.src, a.srclink") or margin.matches("a.src, a.srclink")):
        margin.extract()
        if version := text_of(since):
            holder.append(Element("p", children=[Text(f"Since {version}")]))


def _haddock_title(caption: Element) -> None:
    if caption.matches("#module-header > p"):
        caption.tag = "h1"


def _haddock_entry(line: Element) -> None:
    if line.tag == "p":
        line.remove("a.link, a.selflink")
        if line.select_one(".def[id]"):
            _make_signature(line, "h3")


def _docutils_classifier(kind: Element) -> None:
    """A parameter's type, which would run on from its name. Older versions write the colon out."""
    left = next(before(kind), None)
    if kind.matches("dt > span") and not (left and left.has_class("classifier-delimiter")):
        kind.insert_before(Text(": "))


def _pdoc_entry(line: Element) -> None:
    """Its source, which is folded, stands between the signature and the text."""
    if line.matches(":is(section, .classattr)[id] > div") and line.select_one(":scope > .name"):
        entry = parent_of(line) or line
        line.remove(".view-source-button")
        for decorator in line.select(".decorator"):
            decorator.tag = "span"
        _make_signature(line, "h3" if entry.has_class("classattr") else "h2")
        source, text = (entry.select_one(f":scope > .{name}") for name in ("pdoc-code", "docstring"))
        if source and text:
            text.insert_after(source)


def _crystal_entry(entry: Element) -> None:
    if line := entry.select_one(":scope > .signature"):
        _make_signature(line, "h3")


def _nim_entries(entries: Element) -> None:
    """A term is a listing, which may have several lines and comments."""
    names = entries.select("div[id] > dt > pre:only-child > a:first-of-type") if entries.tag == "dl" else []
    for name in names:
        if term := name.closest("dt"):
            term.insert_before(Element("h2", {"data-entry": ""}, children=[Text(text_of(name))]))
    for part in [entries, *entries.select("div[id] > :is(dt, dd)")] if names else ():
        part.tag = "div"


def _typedoc_flag(flag: Element) -> None:
    flag.insert_after(Text(" "))


def _typedoc_menu(menu: Element) -> None:
    """The index repeats the page's headings, and the settings are those of the site."""
    if menu.matches(".tsd-index-group, .settings"):
        menu.extract()


def _swi_prolog_note(note: Element) -> None:
    """A footnote's text is inside its mark."""
    if (mark := parent_of(note)) and mark.matches("sup.fn"):
        note.add_class("footnote")
        mark.replace_with(note)


def _gi_docgen_separator(sign: Element) -> None:
    if sign.matches("h1 > span:empty"):
        sign.set_text(" ▸ ")


def _gi_docgen_description(box: Element) -> None:
    """Its own headings start at the top level, and would stand over all the sections that follow."""
    if box.select_one(":scope > h4#description") and box.select_one(".docblock > h1"):
        for heading in box.select(f".docblock > :is({HEADINGS})"):
            heading.tag = "h5" if heading.tag == "h1" else "h6"


def _make_signature(line: Element, heading: str) -> None:
    line.tag = heading
    line.add_class("code-header")


def _nginx_directive(box: Element) -> None:
    """Its name is only an anchor and a word in a table."""
    anchor = next(before(box), None)
    if anchor and anchor.tag == "a" and (name := anchor.attr("name")) and box.select_one("table"):
        box.insert_before(
            Element("h5", {"id": name, "data-entry": ""}, children=[Text(text_of(box.select_one("strong")) or name)])
        )


def _texinfo_panel(box: Element) -> None:
    if box.select_one(":scope > p > a[accesskey][rel]"):
        box.extract()


def _github_variant(text: Element) -> None:
    """GitHub's docs hold the text for every platform and tool, and a script shows one."""
    if names := [name for name in class_of(text).split() if name != "ghd-tool"]:
        text.insert(0, Text(f"(For {', '.join(names)}:) "))


def _microsoft_variant(zone: Element) -> None:
    """Microsoft Learn does the same for each programming language, portal or version."""
    given = (zone.attr("data-pivot") or zone.attr("data-moniker") or "").replace("programming-language-", "")
    if names := ", ".join(given.replace(",", " ").split()):
        zone.insert(0, Element("p", children=[Text(f"(For {names}:)")]))
        zone.insert_after(Element("hr"))


def _rfc_sections(page: Element) -> None:
    """An older RFC is preformatted text, with its headings in it."""
    page.tag = "div"
    text = Element("pre")
    for node in list(page):
        if isinstance(node, Element) and class_of(node) in ("h2", "h3", "h4", "h5"):
            node.tag = class_of(node)
            node.insert_before(text)
            text = Element("pre")
        else:
            text.append(node)
    page.append(text)


def _asciidoctor_menu(path: Element) -> None:
    for caret in path.select("i.caret"):
        caret.set_text(">")


def _cppreference_declaration(row: Element) -> None:
    for code in row.select("td:first-child .mw-geshi"):
        code.tag = "pre"


def _cppreference_scripts(stack: Element) -> None:
    """A superscript and a subscript are the two lines of one box, and either may be empty."""
    upper, lower = Element("sup"), Element("sub")
    script = upper
    for node in list(stack):
        if isinstance(node, Element) and node.tag == "br":
            script = lower
        else:
            script.append(node)
    stack.clear()
    stack.extend([it for it in (lower, upper) if not is_blank(it)])


def _jira_summary(comment: Element) -> None:
    """Each comment comes a second time, folded."""
    if comment.has_class("concise"):
        comment.extract()


def _latexml_note(note: Element) -> None:
    """A footnote stands in its sentence, with its number three times."""
    if content := note.select_one(".ltx_note_content"):
        note.remove(".ltx_note_mark, .ltx_tag_note")
        content.add_class("footnote")
        content.insert_before(Text(" "))


def _latexml_bullet(label: Element) -> None:
    if label.text == "•":
        label.extract()


_BY_CLASS = {
    "twixi-wrap": _jira_summary,
    "menuseq": _asciidoctor_menu,
    "t-dcl": _cppreference_declaration,
    "t-su": _cppreference_scripts,
    "ltx_note": _latexml_note,
    "ltx_tag_item": _latexml_bullet,
    "zone": _microsoft_variant,
    "ghd-tool": _github_variant,
    "directive": _nginx_directive,
    "header": _texinfo_panel,
    "headertitle": _doxygen_title,
    "memtitle": _doxygen_member,
    "mdescRight": _doxygen_summary,
    "caption": _haddock_title,
    "memname": _doxygen_signature,
    "summary-table": _javadoc_table,
    "member-signature": _javadoc_signature,
    "rightside": _rustdoc_margin,
    "out-of-band": _rustdoc_margin,
    "src": _haddock_entry,
    "classifier": _docutils_classifier,
    "attr": _pdoc_entry,
    "entry-detail": _crystal_entry,
    "item": _nim_entries,
    "tsd-tag": _typedoc_flag,
    "tsd-index-group": _typedoc_menu,
    "tsd-navigation": _typedoc_menu,
    "sep": _gi_docgen_separator,
    "toggle-wrapper": _gi_docgen_description,
    "fn-text": _swi_prolog_note,
}

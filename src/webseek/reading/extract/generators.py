"""What some generators of API documentation show by their style sheets alone, put into plain HTML."""

from itertools import islice

from turbohtml import Element, Text

from webseek.reading.extract.tree import Classes, before, children, parent_of, text_of


def mend_generated(classes: Classes) -> None:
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
    title.tag = "h3" if title.tag == "h2" else title.tag


def _doxygen_summary(cell: Element) -> None:
    for link in cell.select("a"):
        if link.text == "More...":
            link.extract()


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
            line.tag = "h3"
            line.add_class("code-header")


_BY_CLASS = {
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
}

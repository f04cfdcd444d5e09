"""A tree of plain HTML as Markdown: its headings, lists, definitions, quotations, code and tables."""

import re
from itertools import islice, pairwise
from urllib.parse import quote, unquote

from turbohtml import Element, Text

from webseek.extract import trace
from webseek.extract.document import Document, Mark
from webseek.extract.html.code import listings
from webseek.extract.html.inline import Block, Flow, on_one_line
from webseek.extract.html.tables import Table, column_names, read_table, row_depths, row_values
from webseek.extract.html.tree import (
    HEADINGS,
    before,
    children,
    class_of,
    is_blank,
    is_short,
    parent_of,
    parents,
    size,
    text_of,
)
from webseek.extract.markdown import fenced, unlinked
from webseek.extract.marks import by_anchor, heading_mark
from webseek.extract.thread import without_anchor

_MAX_HEADING_CHARS = 800
_MAX_NAME_CHARS = 200
_PAGE_IDS = ("main-content", "main", "content", "top")
_GENERATED_ID = re.compile(r"id-?[\d.]+|index-\d+")
_KIND_PREFIX = re.compile(r"^(?:(?:ty)?method|variant|structfield|associated\w+)\.")  # of an id
_LABEL = re.compile(r"^[A-Za-z ]+: ")  # as in "Class: `Socket`"
_SITE_LABEL = re.compile(
    r"(?:#+ )?(?:on this page|in this article|table of contents|was this (?:page |article )?helpful\?|advertisement)"
    r"(?: \{#\S+\})?",
    re.IGNORECASE,
)
_EDIT_LINK = re.compile(
    r"\[(?:edit|improve|suggest (?:an )?edits?)(?: this)?(?: page)?(?: on \w+)?\]\(\S+\)", re.IGNORECASE
)
_NUMBERING = re.compile(r"(lower|upper)-?(alpha|latin|roman)")
_BEFORE_LINE = re.compile(r"\n(?=.)")
_QUOTED = re.compile(r"^>(?: (?=[A-Z])|$)", re.MULTILINE)  # not the sign in "> 5"
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5,
          "iv": 4, "i": 1}  # fmt: skip


def write(root: Element, url: str, deprecated: set[Element], *, heading_ids: bool = True) -> Document:
    """The Markdown of `root`, with its targets and marks. `deprecated` holds the titles of deprecated entries."""
    marks: dict[int, Mark] = {}
    lines: list[str] = []
    targets: dict[str, int] = {}
    blocks = _Writer(url, deprecated, heading_ids).blocks_of(root)
    for at, block in enumerate(blocks):
        stands_alone = at + 1 == len(blocks) or blocks[at + 1].kind == "heading"
        if at and stands_alone and _SITE_LABEL.fullmatch(block.text):  # its menu or its buttons are gone
            trace.record(trace.Step("removed", "label of a removed menu", "", block.text, len(block.text)))
            continue
        if _EDIT_LINK.fullmatch(block.text):
            trace.record(trace.Step("removed", "edit link", "", block.text, len(block.text)))
            continue
        if block.text.startswith("[image: ") and _is_said_beside(block, blocks[max(at - 1, 0) : at + 2]):
            trace.record(trace.Step("removed", "repeated picture caption", "", block.text, len(block.text)))
            continue
        if lines and not block.tight:
            lines.append("")
        for name in block.ids:
            targets.setdefault(name, len(lines))
        if block.mark:
            marks[len(lines)] = block.mark
        lines += block.text.split("\n")
    text = "\n".join(lines)
    return Document("", text, targets=targets, marks=by_anchor(text, marks))


def _is_said_beside(picture: Block, around: list[Block]) -> bool:
    """Whether its description only repeats the heading or the caption next to it."""
    alt = picture.text.removeprefix("[image: ").removesuffix("]")
    return not picture.ids and any(alt in it.text and not it.text.startswith("[image: ") for it in around)


class _Writer(Flow):
    def __init__(self, url: str, deprecated: set[Element], heading_ids: bool) -> None:
        super().__init__(url)
        self.deprecated = deprecated
        self.heading_ids = heading_ids
        self.level = 0  # of the heading that the text stands under
        self.titles: dict[int, str] = {}  # the latest heading of each level
        self.entry_level = 0  # of the API entry that it stands in
        self.handlers |= {
            **dict.fromkeys(HEADINGS.split(", "), self.heading),
            **dict.fromkeys(["ul", "ol", "menu"], self.bullets),
            "blockquote": self.quote,
            "dl": self.definitions,
            "hr": self.rule,
            "li": self.stray_item,
            "pre": self.preformatted,
            "table": self.table,
        }

    def blocks_of(self, *elements: Element) -> list[Block]:
        """The elements' blocks. A horizontal rule is kept only between two texts with no heading between them."""
        blocks: list[Block] = []
        for block in super().blocks_of(*elements):
            if block.kind == "heading" and blocks and blocks[-1].kind == "rule":
                blocks.pop()
            if block.kind != "rule" or (blocks and blocks[-1].kind not in ("heading", "rule")):
                blocks.append(block)
        return blocks[:-1] if blocks and blocks[-1].kind == "rule" else blocks

    def rule(self, _: Element) -> None:
        self.reclaim_anchor()
        self.blocks.append(Block("---", [], "rule"))

    def heading(self, heading: Element) -> None:
        level = max(int(heading.tag[1]), self.entry_level + 1)
        if heading.select_one("pre, table, ul, p + p") or size(heading) > _MAX_HEADING_CHARS:  # left unclosed
            self.blocks += self.blocks_of(heading)
        else:
            is_signature = len(heading.select("a[href]")) > 2 or heading.has_class("code-header")
            self.add_heading(heading, level, plain=is_signature)

    def add_heading(self, element: Element, level: int, *, plain: bool) -> None:
        around, self.ids = self.ids, []
        self.linked.clear()
        text = self.line_of(element, plain=plain)
        inside, self.ids = self.ids, around + self.ids
        if not text:
            return
        permalink = unquote(element.attr("data-permalink") or "")
        names = [permalink if permalink in self.ids else "", element.attr("id") or "", *inside]
        names += _ids_around(element, set(around), text)
        names.sort(key=lambda name: bool(_GENERATED_ID.fullmatch(name)))
        name = next((it for it in names if 0 < len(it) <= _MAX_NAME_CHARS), "") if self.heading_ids else ""
        text = self.titles[min(level, 6)] = without_anchor(text)
        if name:
            self.ids = [it for it in self.ids if it != name]
            escaped = re.sub(r"[^\w!-z|~]", lambda sign: quote(sign[0]), name)
            text += f" {{#{escaped}}}"
        self.level = min(level, 6)
        self.add(f"{'#' * self.level} {text}", "heading")
        if self.heading_ids:
            self.blocks[-1].mark = _mark(element, name, deprecated=element in self.deprecated)

    def preformatted(self, pre: Element) -> None:
        self.ids += [it.attr("id") or "" for it in pre.select("[id]")]
        for label, text in listings(pre):
            if self.blocks and self.blocks[-1].text.lower() == label:  # the block's corner names its language
                self.ids += self.blocks.pop().ids
            self.add(fenced(text, label), "code")

    def quote(self, element: Element) -> None:
        """Writes a quotation. Code, tables and headings get no `>`, so that they can be copied and found."""
        blocks = self.blocks_of(element)
        kind = element.attr("data-kind")  # only a callout has one
        if blocks and kind:
            blocks.insert(0, Block(kind[:20], []))
        is_titled = kind is not None and len(blocks) > 1 and re.fullmatch(r"[\w ]{2,20}:?", blocks[0].text)
        if is_titled and blocks[1].kind == "prose":
            title = blocks.pop(0)
            blocks[0] = Block(f"{title.text.rstrip(':')}: {blocks[0].text}", title.ids + blocks[0].ids)
        follows = False
        for block in blocks:
            is_quoted = block.kind in ("prose", "item")
            if is_quoted:
                text = f"\n{block.text}" if follows and not block.tight else block.text
                block.text, block.tight = "\n".join(f"> {line}".rstrip() for line in text.split("\n")), follows
            follows = is_quoted
        self.blocks += blocks

    def bullets(self, element: Element) -> None:
        items = children(element)
        if _has_own_text(element) or not any(item.tag == "li" for item in items):
            self.blocks += self.blocks_of(element)
            return
        step = 1 if element.attr("reversed") is None else -1
        number = _integer(element.attr("start"), 1 if step > 0 else len(items))
        tight = False
        for item in items:
            self.note_id(item)
            if item.tag == "li":
                number = _integer(item.attr("value"), number)
                marker = f"{_numeral(number, _numbering(element))}. " if element.tag == "ol" else "- "
                tight = self.add_item(marker, self.blocks_of(item), tight=tight)
                number += step
            else:
                indent = "  " if item.tag in ("ul", "ol") else ""
                self.add_item(indent, self.blocks_of(item.wrap(Element("div"))), tight=tight and bool(indent))

    def stray_item(self, item: Element) -> None:
        self.add_item("- ", self.blocks_of(item), tight=bool(self.blocks) and self.blocks[-1].kind == "item")

    def add_item(self, marker: str, blocks: list[Block], *, tight: bool) -> bool:
        """Adds an item, and returns whether the list has begun. One with a heading is a section, and not indented."""
        if not blocks:
            return tight
        self.blocks += blocks
        if any(block.kind == "heading" for block in blocks):
            if marker[:1].isalnum():
                blocks[0].text = re.sub(r"^(#+ )?(?!`{3}|\|)", rf"\g<1>{marker}", blocks[0].text, count=1)
            return False
        indent = " " * len(marker)
        for at, block in enumerate(blocks):
            block.text = indent + f"\n{indent}".join(_BEFORE_LINE.split(block.text))
            if at == 1 and block.kind == "item":
                block.tight = True
            if block.kind == "prose" and not at:
                block.kind = "item"
        first = blocks[0]
        if first.kind in ("code", "row") and marker.strip():
            first.text = f"{marker.rstrip()}\n{first.text}"
        else:
            first.text = marker + first.text[len(marker) :]
        first.tight = tight
        return True

    def definitions(self, element: Element) -> None:
        """Writes a definition list: terms that can be linked to as headings, and others as list items."""
        parts = [part for child in children(element) for part in (children(child) if _is_group(child) else [child])]
        if _has_own_text(element):
            self.blocks += self.blocks_of(element)
            return
        outer = self.level, self.entry_level
        are_entries = any(part.tag == "dt" and _is_entry(part) for part in parts)
        item: list[Block] = []  # the terms that share a definition, and then that definition
        tight = False
        for previous, part in pairwise([element, *parts]):
            if part.tag == "dt" and previous.tag != "dt":
                tight, item = self.add_item("- ", item, tight=tight), []
            if part.parent != previous.parent and (group := parent_of(part)) and group != element:
                self.note_id(group)
            self.note_id(part)
            if part.tag == "dt" and are_entries and is_short(part, _MAX_HEADING_CHARS):
                self.add_heading(part, max(outer[0], 1) + 1, plain=not _leads_away(part))
                self.entry_level = self.level
                continue
            blocks = self.blocks_of(part if part.tag in ("dt", "dd") else part.wrap(Element("div")))
            if are_entries or not (item or part.tag == "dt"):
                self.blocks += blocks
            elif part.tag == "dt" and len(item) == len(blocks) == 1 and len(item[0].text) < _MAX_NAME_CHARS:
                item = [Block(f"{item[0].text}, {blocks[0].text}", item[0].ids + blocks[0].ids)]
            elif blocks:
                blocks[0].tight = len(item) == 1 and blocks[0].kind != "heading"
                item += blocks
        self.add_item("- ", item, tight=tight)
        if are_entries:
            self.level, self.entry_level = outer
            if parts[-1].tag == "dd" and not is_blank(parts[-1]):  # else what follows is the last one's text
                self.end_entries(element)

    def end_entries(self, entries: Element) -> None:
        """Repeats the section's title after its entries, or the text that follows would read as part of the last."""
        siblings = (it for it in islice(entries.next_siblings, 8) if isinstance(it, Element) and not is_blank(it))
        following, after = next(siblings, entries), next(siblings, None)
        if following.matches(f"dl, section, {HEADINGS}") or following.select_one(f"dt, {HEADINGS}"):
            return
        leads_to_more = following.tag == "p" and after is not None and after.tag == "dl"
        if (title := self.titles.get(self.level)) and not leads_to_more and self.level < 6:
            name = re.sub(r"(?<=\w)\(.*|`", "", unlinked(title))[:_MAX_NAME_CHARS]  # less a signature's parameters
            self.blocks.append(Block(f"{'#' * (self.level + 1)} {name} (continued)", [], "heading"))
        else:
            self.rule(entries)

    def table(self, element: Element) -> None:
        table = read_table(element)
        if table is None:
            self.blocks += self.blocks_of(element)
            return
        self.blocks += self.blocks_of(*table.titles)
        has_listing = any("\n" in pre.text.strip() or pre.select_one("br, div") for pre in element.select("pre"))
        if has_listing or element.select_one("table") or max(map(len, table.body)) == 1:
            self.records(table)
        else:
            self.grid(table)

    def grid(self, table: Table) -> None:
        written: dict[Element, str] = {}
        level = self.level

        def text(cell: Element) -> str:
            if cell not in written:
                if (row := parent_of(cell)) and row.attr("id"):
                    self.note_id(row)
                self.note_id(cell)
                blocks = self.blocks_of(cell)
                self.ids = [name for block in blocks for name in block.ids] + self.ids
                written[cell] = _cell(blocks, " " if cell.tag == "th" else "; ").replace("|", "\\|")
            return written[cell]

        names = column_names(table, text)
        self.add(_row(names), "row")
        self.add(_row(["---"] * len(names)), "row", tight=True)
        seen: set[Element] = set()
        for row, depth in zip(table.body, row_depths(table), strict=True):
            if any(values := row_values(row, text, seen)):
                values[0] = "↳ " * depth + values[0]
                self.add(_row(values + [""] * min(len(names) - len(values), 30)), "row", tight=True)
        self.level = level

    def records(self, table: Table) -> None:
        """A table with cells that no line can hold: each row is an item, with each value under its column's name."""
        header = {cell: self.line_of(cell) for cell in dict.fromkeys(it for row in table.header for it in row) if cell}
        names = column_names(table, header.__getitem__)
        seen: dict[Element, str] = {}
        for row in table.body:
            record: list[Block] = []
            for column, cell in enumerate(row):
                if cell is None or (column and row[column - 1] == cell):
                    continue
                self.note_id(cell)
                blocks = [Block(seen[cell], [])] if cell in seen else self.blocks_of(cell)
                is_short = len(blocks) == 1 and blocks[0].kind == "prose" and len(blocks[0].text) <= _MAX_NAME_CHARS
                seen[cell] = blocks[0].text if is_short else "(as above)"
                if blocks and (name := names[column][:_MAX_NAME_CHARS]):
                    if blocks[0].kind == "prose":
                        blocks[0].text = f"{name}: {blocks[0].text}"
                    else:
                        blocks[0].tight = blocks[0].kind != "heading"
                        blocks.insert(0, Block(f"{name}:", []))
                if blocks:
                    blocks[0].tight = bool(record) and record[-1].kind != "row"
                record += blocks
            self.add_item("- ", record, tight=False)


def _mark(title: Element, element_id: str, *, deprecated: bool) -> Mark | None:
    """The mark of a heading or a term. It is an entry's if the markup says so, or if its text is code."""
    text = text_of(title)
    is_entry = title.tag == "dt" or title.attr("data-entry") is not None
    if title.has_class("code-header"):
        is_entry, element_id = True, _KIND_PREFIX.sub("", element_id)
    elif not is_entry and (code := text_of(title.select_one("code"))) and _LABEL.sub("", text) == code:
        is_entry, text = True, code
    return heading_mark(text, element_id, is_entry=is_entry, deprecated=deprecated)


def _has_own_text(element: Element) -> bool:
    return any(isinstance(it, Text) and it.data.strip() for it in element)


def _is_group(element: Element) -> bool:
    return element.tag == "div" and element.select_one(":scope > dt, :scope > dd") is not None


def _is_entry(term: Element) -> bool:
    """A term that can be linked to, or a signature. The label of a footnote is neither."""
    is_named = term.attr("id") or term.select_one("[id], a[name]") or term.has_class("sig")
    return bool(is_named) and not re.fullmatch(r"[\d\[\]().\s]*", term.text) and size(term) <= _MAX_HEADING_CHARS


def _leads_away(term: Element) -> bool:
    """Whether the term is a link to its own page, rather than a signature with links to types."""
    links = term.select('a[href]:not([href*="#"])')
    return len(links) == 1 and not is_blank(links[0]) and text_of(term).startswith(text_of(links[0]))


def _ids_around(heading: Element, unused: set[str], text: str) -> list[str]:
    """The ids of the section that it opens and of the anchor before it, but not of a box around the whole page."""
    anchors = [it for it in islice(before(heading), 2) if it.tag in ("a", "span") and is_blank(it)]
    names = []
    for element in (*parents(heading, 1), *anchors, *parents(heading, 5)):
        name = element.attr("id") or element.attr("name") or ""
        if name not in unused or name in _PAGE_IDS:
            continue
        words = re.findall(r"[a-z]{3,}", name.lower())
        is_section = element.tag in ("a", "span", "section") or re.search("sect|chapter|ref", class_of(element))
        if is_section or heading.tag != "h1" or (words and words[-1] in text.lower()):
            names.append(name)
    return names


def _cell(blocks: list[Block], separator: str) -> str:
    text = ""
    for block in blocks:
        for line in filter(None, map(str.strip, _QUOTED.sub("", on_one_line(block)).split("\n"))):
            gap = " " if text[-1:] in ".,;:!?" else separator
            text += gap + (line.removeprefix("- ") if block.kind == "item" else line)
    return text.strip()


def _row(values: list[str]) -> str:
    return "|" + "".join(f" {value} |" if value else " |" for value in values)


def _integer(given: str | None, default: int) -> int:
    return int(given) if given and re.fullmatch(r"\s*-?[0-9]{1,9}\s*", given) else default


def _numbering(items: Element) -> str | None:
    """The list's `type`, which a style or a class may give in its place."""
    named = _NUMBERING.search(f"{items.attr('style')} {class_of(items)}")
    if named is None:
        return items.attr("type")
    letter = "i" if named[2] == "roman" else "a"
    return letter.upper() if named[1] == "upper" else letter


def _numeral(number: int, kind: str | None) -> str:
    if kind in ("a", "A") and 0 < number <= 26:
        return chr(ord(kind) + number - 1)
    if kind not in ("i", "I") or not 0 < number < 4_000:
        return str(number)
    numeral = ""
    for letters, value in _ROMAN.items():
        count, number = divmod(number, value)
        numeral += letters * count
    return numeral.upper() if kind == "I" else numeral

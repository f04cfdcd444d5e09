"""Writing a tree of plain HTML as Markdown."""

import re
from collections.abc import Callable, Iterator
from typing import ClassVar
from urllib.parse import quote, unquote

from msgspec import Struct
from turbohtml import Element, Node, Text

from webseek.core.text import clean
from webseek.reading.extract.code import listings
from webseek.reading.extract.tables import Table, column_names, read_table, row_values
from webseek.reading.extract.tree import HEADINGS, absolute, children, class_of, parent_of, size, text_of

_BLOCKS = frozenset(
    ["address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl", "dt",
     "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hgroup", "hr",
     "legend", "li", "main", "menu", "nav", "ol", "p", "pre", "section", "summary", "table", "tr", "ul"]
)  # fmt: skip
_BREAK = "\0"  # stands for <br> until white space is collapsed: the parser lets none through
_MAX_DEPTH = 24  # of lists, quotations and the like. Deeper ones give their text alone
_MAX_LINKS = 20_000  # each grows by the length of the page's address
_MAX_HEADING_CHARS = 800
_MAX_NAME_CHARS = 200
_LOOKS_LIKE_A_MARK = re.compile(r"#{1,6}(?: |$)|```[^`]*$|~~~|[-=]{3,}$")
_WRAPPER_ID = re.compile(
    r".*(?:content|main|wrapper|container|root|app|page|body|article|top|header).*|id-?[\d.]+", re.I
)
_DECORATION = re.compile(
    r"avatar|logo|\bicon\b|spacer|^(?:image|img|photo|picture)\W*\d*$|\.(?:png|jpe?g|gif|svg)$", re.I
)
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5,
          "iv": 4, "i": 1}  # fmt: skip


class Block(Struct):
    text: str
    ids: list[str]
    kind: str = "prose"  # or heading, code, item, row
    tight: bool = False  # no blank line comes before it


def write(root: Element, url: str, *, heading_ids: bool = True) -> tuple[str, dict[str, int]]:
    """The Markdown, and the line at which each id starts that no heading shows."""
    lines: list[str] = []
    targets: dict[str, int] = {}
    for block in _Writer(url, heading_ids).blocks_of(root):
        if lines and not block.tight:
            lines.append("")
        for name in block.ids:
            targets.setdefault(name, len(lines))
        lines += block.text.split("\n")
    return "\n".join(lines), targets


class _Writer:
    def __init__(self, url: str, heading_ids: bool) -> None:
        self.url = url
        self.heading_ids = heading_ids
        self.blocks: list[Block] = []
        self.pieces: list[str] = []  # of the paragraph being written
        self.ids: list[str] = []  # met since the last block
        self.depth = 0
        self.level = 0  # of the heading that the text stands under
        self.entry_level = 0  # of the API entry that it stands in
        self.plain = False  # no links and no code marks
        self.links = 0
        self.linked: set[str] = set()  # in this section
        self.explained: set[str] = set()

    def blocks_of(self, *elements: Element) -> list[Block]:
        outer, self.blocks, self.pieces = (self.blocks, self.pieces), [], []
        for element in elements:
            self.walk(element)
            self.flush()
        blocks, (self.blocks, self.pieces) = self.blocks, outer
        return blocks

    def walk(self, root: Element) -> None:
        pending: list[tuple[Iterator[Node], bool]] = [(iter(root), False)]
        while pending:
            for node in pending[-1][0]:
                if isinstance(node, Text):
                    self.pieces.append(node.data)
                elif isinstance(node, Element):
                    tag = node.tag
                    is_block = tag in _BLOCKS
                    if is_block:
                        self.flush()
                    elif tag in ("span", "a", "time", "small", "label") and self.pieces and self.would_fuse(node):
                        self.pieces.append(" ")
                    self.note_id(node)
                    handler = self.HANDLERS.get(tag)
                    if handler is None or (self.depth >= _MAX_DEPTH and tag not in ("pre", "br")):
                        pending.append((iter(node), is_block))
                        break
                    self.depth += 1
                    handler(self, node)
                    self.depth -= 1
            else:
                if pending.pop()[1]:
                    self.flush()

    def would_fuse(self, element: Element) -> bool:
        """Whether it and the element before it are two words that only a style sheet parts."""
        if not self.pieces[-1][-2:].isalnum() or len(self.pieces[-1]) < 2:
            return False
        previous = element.previous_sibling
        if not isinstance(previous, Element) or not next(element.strings, "")[:1].isalnum():
            return False
        return not element.closest("code") and (element.tag == "a" or class_of(previous) != class_of(element))

    def note_id(self, element: Element) -> None:
        if name := element.attr("id"):
            self.ids.append(name)
        if element.tag == "a" and (name := element.attr("name")):
            self.ids.append(name)

    def add(self, text: str, kind: str = "prose", *, tight: bool = False) -> None:
        self.blocks.append(Block(text, self.ids, kind, tight))
        self.ids = []

    def flush(self) -> None:
        if not self.pieces:
            return
        text, self.pieces = "".join(self.pieces), []
        lines = [" ".join(clean(line).split()) for line in text.split(_BREAK)]
        text = "\n".join(f"\\{line}" if _LOOKS_LIKE_A_MARK.match(line) else line for line in lines).strip()
        if text:
            self.add(re.sub(r"\n{3,}", "\n\n", text) if len(lines) > 3 else text)

    def line_of(self, element: Element, *, plain: bool = False) -> str:
        """All of it on one line. Its ids wait for the next block."""
        outer, self.plain = self.plain, self.plain or plain
        blocks = self.blocks_of(element)
        self.plain = outer
        self.ids = [name for block in blocks for name in block.ids] + self.ids
        return " ".join(" ".join(_inline(block) for block in blocks).split())

    def wrap(self, element: Element, marked: Callable[[str], str], *, every_block: bool = True) -> None:
        """Writes an inline element's text as `marked` gives it. It may hold blocks all the same."""
        outer, self.blocks, self.pieces = (self.blocks, self.pieces), [], []
        self.walk(element)
        if not self.blocks:
            text, (self.blocks, self.pieces) = "".join(self.pieces), outer
            core = text.strip(" \t\n\r\xa0\u200b\0")
            left, _, right = text.partition(core) if core else (text, "", "")
            self.pieces += filter(None, (left, core and marked(core), right))
            return
        self.flush()
        blocks, (self.blocks, self.pieces) = self.blocks, outer
        ids, self.ids = self.ids, []
        self.flush()
        self.ids = ids
        for block in [block for block in blocks if block.kind == "prose"][: None if every_block else 1]:
            block.text = marked(block.text)
        self.blocks += blocks

    # Inline elements

    def line_break(self, _: Element) -> None:
        self.pieces.append(_BREAK)

    def cell_of_layout(self, cell: Element) -> None:
        gap = _BREAK if cell.select_one("br") else " "
        self.pieces.append(gap)
        self.walk(cell)
        self.pieces.append(gap)

    def link(self, link: Element) -> None:
        href = (link.attr("href") or "#").strip()
        target = "" if self.plain or href.startswith("#") or self.links >= _MAX_LINKS else absolute(href, self.url)
        self.links += bool(target)
        if not target or target in self.linked or target.partition("#")[0] == self.url.partition("#")[0]:
            self.walk(link)
            return
        self.linked.add(target)
        if target.count("(") != target.count(")"):
            target = target.replace("(", "%28").replace(")", "%29")

        def marked(text: str) -> str:
            if text.startswith("[image: ") and text.endswith("]"):
                return text
            if text.rstrip("/") in (target.rstrip("/"), target.removeprefix("mailto:")):
                return text
            return f"[{text.replace(_BREAK, ' ')}]({target})"

        self.wrap(link, marked, every_block=False)

    def code(self, code: Element) -> None:
        if self.plain:
            self.walk(code)
            return
        link = code.select_one("a[href]")
        if link and link.text == code.text and code.parent is not None:  # a link inside code marks would not be one
            link.tag, code.tag = "code", "a"
            code.attrs["href"] = link.attr("href")
            self.link(code)
            return
        previous = code.previous_sibling
        if isinstance(previous, Element) and self.pieces and self.pieces[-1].endswith("`"):
            self.pieces.append(" ")
        if code.tag == "kbd" and code.select_one("kbd"):
            self.walk(code)
            return
        self.plain = True
        self.wrap(code, lambda text: _BREAK.join(_code_span(line) for line in text.split(_BREAK)))
        self.plain = False

    def struck(self, element: Element) -> None:
        self.wrap(element, lambda text: f"~~{text}~~")

    def quotation(self, element: Element) -> None:
        self.wrap(element, lambda text: f'"{text}"')

    def ruby_text(self, element: Element) -> None:
        self.wrap(element, lambda text: f"({text})")

    def script(self, element: Element) -> None:
        """A superscript or subscript, or the mark of a footnote."""
        sign = "^" if element.tag == "sup" else "_"
        is_note = sign == "^" and bool(element.select_one('a[href*="#"]') or element.closest('a[href^="#"]'))
        after = element.next_sibling
        runs_on = after is not None and after.text[:1].isalnum()

        def marked(text: str) -> str:
            if is_note or text.startswith("["):
                return text if text.startswith("[") else f"[{text}]"
            if text in ("st", "nd", "rd", "th", "®", "™", "©", "*", "†", "‡") and sign == "^":
                return text
            return sign + (text if re.fullmatch(r"[-−+]?\w+", text) and not runs_on else f"({text})")

        if size(element) > 60:  # small print
            self.walk(element)
        else:
            self.wrap(element, marked)

    def abbreviation(self, element: Element) -> None:
        self.walk(element)
        meaning = (element.attr("title") or "").strip()
        is_new = meaning not in self.explained and meaning != text_of(element)
        if 0 < len(meaning) <= 80 and is_new and not self.plain:
            self.explained.add(meaning)
            self.pieces.append(f" ({meaning})")

    def image(self, image: Element) -> None:
        alt = " ".join((image.attr("alt") or "").split())
        if alt and (re.search(r"emoji|smil", class_of(image)) or not any(map(str.isalnum, alt))):
            self.pieces.append(alt[:40])
        elif alt and not _DECORATION.search(alt) and not _DECORATION.search(class_of(image)):
            is_seen = image.attr("width") not in ("0", "1") and image.attr("height") not in ("0", "1")
            if is_seen and alt not in self.explained:
                self.explained.add(alt)
                self.pieces.append(f"[image: {alt[:_MAX_NAME_CHARS]}]")

    # Blocks

    def heading(self, heading: Element) -> None:
        level = max(int(heading.tag[1]), self.entry_level + 1)
        if heading.select_one("pre, table, ul, p + p") or size(heading) > _MAX_HEADING_CHARS:  # left unclosed
            self.blocks += self.blocks_of(heading)
        else:
            self.add_heading(
                heading, level, plain=len(heading.select("a[href]")) > 2 or heading.has_class("code-header")
            )

    def add_heading(self, element: Element, level: int, *, plain: bool) -> None:
        around, self.ids = self.ids, []
        self.linked.clear()
        text = self.line_of(element, plain=plain)
        inside, self.ids = self.ids, around + self.ids
        if not text:
            return
        permalink = unquote(element.attr("data-permalink") or "")
        names = [permalink if permalink in self.ids else "", element.attr("id"), *inside]
        names += [name for name in reversed(around) if not _WRAPPER_ID.fullmatch(name) or _names(name, text)]
        name = next((it for it in names if it and len(it) <= _MAX_NAME_CHARS), "") if self.heading_ids else ""
        text = re.sub(r"\{ ?#([^\s{}]+) ?\}$", r"(#\1)", text)
        if name:
            self.ids = [it for it in self.ids if it != name]
            text += f" {{#{quote(name, safe=':/@!$&()*+,;=')}}}"
        self.level = min(level, 6)
        self.add(f"{'#' * self.level} {text}", "heading")

    def preformatted(self, pre: Element) -> None:
        self.ids += [it.attr("id") or "" for it in pre.select("[id]")]
        for language, text in listings(pre):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
            self.add(f"{fence}{language}\n{text}\n{fence}", "code")

    def quote(self, element: Element) -> None:
        """Code, tables and headings stay unmarked, so that they can be copied and found."""
        blocks = self.blocks_of(element)
        kind = element.attr("data-kind")  # only a callout has one
        if blocks and kind:
            blocks.insert(0, Block(kind[:20], []))
        is_titled = kind is not None and len(blocks) > 1 and re.fullmatch(r"[\w ]{2,20}:?", blocks[0].text)
        if is_titled and blocks[1].kind == "prose":
            title = blocks.pop(0)
            blocks[0] = Block(f"{title.text.rstrip(':')}: {blocks[0].text}", title.ids + blocks[0].ids)
        for block in blocks:
            if block.kind in ("prose", "item"):
                block.text = "\n".join(f"> {line}".rstrip() for line in block.text.split("\n"))
        self.blocks += blocks

    def bullets(self, element: Element) -> None:
        items = children(element)
        if not any(item.tag == "li" for item in items) or any(
            isinstance(it, Text) and it.data.strip() for it in element
        ):
            self.blocks += self.blocks_of(element)
            return
        step = 1 if element.attr("reversed") is None else -1
        number = _integer(element.attr("start"), 1 if step > 0 else len(items))
        tight = False
        for item in items:
            self.note_id(item)
            if item.tag == "li":
                number = _integer(item.attr("value"), number)
                marker = f"{_numeral(number, element.attr('type'))}. " if element.tag == "ol" else "- "
                tight = self.add_item(marker, self.blocks_of(item), tight=tight)
                number += step
            else:
                blocks = self.blocks_of(item.wrap(Element("div")))
                self.add_item(
                    "  " if item.tag in ("ul", "ol") else "", blocks, tight=tight and item.tag in ("ul", "ol")
                )

    def stray_item(self, item: Element) -> None:
        self.add_item("- ", self.blocks_of(item), tight=bool(self.blocks) and self.blocks[-1].kind == "item")

    def add_item(self, marker: str, blocks: list[Block], *, tight: bool) -> bool:
        """Whether the list has begun. An item with a heading is a section, and is not indented."""
        if not blocks:
            return tight
        self.blocks += blocks
        if any(block.kind == "heading" for block in blocks):
            if marker[:1].isalnum():
                blocks[0].text = re.sub(r"^(#+ )?(?!`{3}|\|)", rf"\g<1>{marker}", blocks[0].text, count=1)
            return False
        indent = " " * len(marker)
        for at, block in enumerate(blocks):
            block.text = indent + re.sub(r"\n(?=.)", f"\n{indent}", block.text)
            if at == 1 and block.kind == "item":
                block.tight = True
            if block.kind == "prose" and not at:
                block.kind = "item"
        first = blocks[0]
        first.text = (
            f"{marker.rstrip()}\n{first.text}"
            if first.kind in ("code", "row") and marker.strip()
            else marker + first.text[len(marker) :]
        )
        first.tight = tight
        return True

    def definitions(self, element: Element) -> None:
        """Terms that can be linked to are headings under the present one. Others are items over their text."""
        parts = [part for child in children(element) for part in (children(child) if _is_group(child) else [child])]
        if any(isinstance(it, Text) and it.data.strip() for it in element):
            self.blocks += self.blocks_of(element)
            return
        outer = self.level, self.entry_level
        are_entries = any(part.tag == "dt" and _is_entry(part) for part in parts)
        term: list[Block] = []
        tight = has_text = False
        for at, part in enumerate(parts):
            if part.tag == "dt" and (has_text or not are_entries):
                tight, term, has_text = self.add_item("- ", term, tight=tight), [], False
            if _is_group(holder := parent_of(part)) and holder and not (at and parts[at - 1].parent == holder):
                self.note_id(holder)
            self.note_id(part)
            if part.tag == "dt" and are_entries and size(part) <= _MAX_HEADING_CHARS:
                self.add_heading(part, max(outer[0], 1) + 1, plain=True)
                self.entry_level = self.level
                continue
            blocks = self.blocks_of(part if part.tag in ("dt", "dd") else part.wrap(Element("div")))
            if are_entries or not (term or part.tag == "dt"):
                self.blocks += blocks
            elif blocks:
                blocks[0].tight = len(term) == 1 and blocks[0].kind != "heading"
                term += blocks
        self.add_item("- ", term, tight=tight)
        if are_entries:
            self.level, self.entry_level = outer

    def stray_term(self, term: Element) -> None:
        if _is_entry(term):
            level = self.level
            self.add_heading(term, max(level, 1) + 1, plain=True)
            self.level = level
        else:
            self.blocks += self.blocks_of(term)

    def table(self, element: Element) -> None:
        table = read_table(element)
        if table is None:
            if element.has_class("memname"):  # Doxygen gives each parameter of a signature a row
                self.add(self.line_of(element, plain=True).replace(" ( ", "(").replace(" )", ")"))
            else:
                self.blocks += self.blocks_of(element)
            return
        self.blocks += self.blocks_of(*element.select(":scope > caption"))
        if element.select_one("table") or any(
            "\n" in text for pre in element.select("pre") for _, text in listings(pre)
        ):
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
        for row in table.body:
            if any(values := row_values(row, text, seen)):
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

    HANDLERS: ClassVar[dict[str, Callable[["_Writer", Element], None]]] = {
        **dict.fromkeys(HEADINGS.split(", "), heading),
        **dict.fromkeys(["code", "tt", "kbd", "samp"], code),
        **dict.fromkeys(["del", "s", "strike"], struck),
        **dict.fromkeys(["ul", "ol", "menu"], bullets),
        **dict.fromkeys(["sup", "sub"], script),
        **dict.fromkeys(["td", "th"], cell_of_layout),
        "a": link,
        "abbr": abbreviation,
        "blockquote": quote,
        "br": line_break,
        "dl": definitions,
        "dt": stray_term,
        "img": image,
        "li": stray_item,
        "pre": preformatted,
        "q": quotation,
        "rt": ruby_text,
        "table": table,
    }


def _is_group(element: Element | None) -> bool:
    return element is not None and element.tag == "div" and element.select_one(":scope > dt, :scope > dd") is not None


def _is_entry(term: Element) -> bool:
    """A term that can be linked to, or a signature. The label of a footnote is neither."""
    is_named = term.attr("id") or term.select_one("[id], a[name]") or term.has_class("sig")
    return bool(is_named) and not re.fullmatch(r"[\d\[\]().\s]*", term.text) and size(term) <= _MAX_HEADING_CHARS


def _names(name: str, heading: str) -> bool:
    """Whether an id such as `page-layout` belongs to this heading, and not to a box around the page."""
    words = re.findall(r"[a-z]{3,}", name.lower())
    return bool(words) and words[-1] in heading.lower()


def _code_span(text: str) -> str:
    if not text.strip():
        return text
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if len(ticks) > 1 else f"`{text.strip()}`"


def _inline(block: Block) -> str:
    if block.kind == "code":
        return _code_span(" ".join(block.text.strip().removeprefix("-\n").split("\n")[1:-1]).strip())
    if block.kind == "heading":
        return re.sub(r"^#+ | \{#\S+\}$", "", block.text)
    return re.sub(r"(?m)^\\(?=[-#=`~])", "", block.text)


def _cell(blocks: list[Block], separator: str) -> str:
    text = ""
    for block in blocks:
        for line in filter(None, map(str.strip, _inline(block).split("\n"))):
            gap = " " if text[-1:] in ".,;:!?" else separator
            text += gap + (line.removeprefix("- ") if block.kind == "item" else line)
    return text.strip()


def _row(values: list[str]) -> str:
    return "|" + "".join(f" {value} |" if value else " |" for value in values)


def _integer(given: str | None, default: int) -> int:
    return int(given) if given and re.fullmatch(r"\s*-?[0-9]{1,9}\s*", given) else default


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

"""Running text as Markdown: paragraphs, and the links, code and other marks in them."""

import re
from collections.abc import Callable, Iterator
from itertools import islice, takewhile
from typing import Literal

from msgspec import Struct
from turbohtml import Element, Node, Text

from webseek.core.text import one_line
from webseek.extract.document import Mark
from webseek.extract.html.tree import class_of, is_blank, is_in_sentence, is_short, parents, size, text_of
from webseek.extract.links import absolute

_BLOCKS = frozenset(
    ["address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl", "dt",
     "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hgroup", "hr",
     "legend", "li", "main", "menu", "nav", "ol", "p", "pre", "section", "summary", "table", "tr", "ul"]
)  # fmt: skip
_BOXES = frozenset(["span", "a", "time", "small", "label"])  # which a style sheet often sets apart
_MARKS = frozenset(["code", "b", "strong", "em", "i"])  # which it sets apart only outside a sentence
_BREAK = "\0"  # stands for <br> until white space is collapsed: the parser lets none through
_RUNNING_TEXT = "p, h1, h2, h3, h4, h5, h6, li"  # where an editor may cut a word into spans
_MAX_DEPTH = 24  # of lists, quotations and the like. Deeper ones give their text alone
_MAX_LINK_CHARS = 2_000_000  # each link grows by the length of the page's address
_MAX_ALT_CHARS = 300
_MAX_PICTURE_NODES = 30
_LOOKS_LIKE_A_MARK = re.compile(r"#{1,6}(?: |$)|(?:[-*+] |\d+\. )?(?:```[^`]*$|~~~)|[-=]{3,}$")
_ESCAPE = re.compile(r"^\\(?=[-#=`~])", re.MULTILINE)
_DECORATION = re.compile(
    r"avatar|logo\b|\bicon\b|spacer|^(?:image|img|photo|picture)\W*\d*$|\.(?:png|jpe?g|gif|svg)$|^(?:\w+-){3,}\w+$",
    re.I,
)
_PICTURE = re.compile(r"\.(?:png|jpe?g|gif|webp|svg)\b", re.IGNORECASE)
_ARROW = re.compile(r"(?:back |go )?(?:to )?top|up|next|prev(?:ious)?|home", re.IGNORECASE)

Kind = Literal["prose", "heading", "code", "item", "row", "rule"]


class Block(Struct):
    """Lines of Markdown that belong together."""

    text: str
    ids: list[str]  # of the elements that start here
    kind: Kind = "prose"
    tight: bool = False  # no blank line comes before it
    mark: Mark | None = None  # of a heading


class Flow:
    """Walks a tree in page order and gathers its blocks. Only the elements in `handlers` cost a recursion."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.page = url.partition("#")[0]
        self.blocks: list[Block] = []
        self.pieces: list[str] = []  # of the paragraph being written
        self.ids: list[str] = []  # met since the last block
        self.last_anchor = ("", 0)  # the latest empty `<a>`, and how many pieces of text came before it
        self.trailing = ""  # the name of such an anchor, if it ended the last paragraph
        self.depth = 0
        self.plain = False  # no links and no code marks
        self.link_chars = 0
        self.linked: set[str] = set()  # in this section
        self.explained: set[str] = set()  # abbreviations and pictures
        self.handlers: dict[str, Callable[[Element], None]] = {
            **dict.fromkeys(["code", "tt", "kbd", "samp", "var"], self.code),
            **dict.fromkeys(["del", "s", "strike"], self.struck),
            **dict.fromkeys(["sup", "sub"], self.script),
            **dict.fromkeys(["td", "th"], self.cell_of_layout),
            "a": self.link,
            "abbr": self.abbreviation,
            "br": self.line_break,
            "img": self.image,
            "q": self.quotation,
            "rt": self.ruby_text,
        }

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
                    elif (tag in _BOXES or tag in _MARKS or "-" in tag) and self.pieces and self.would_fuse(node):
                        self.pieces.append(" ")
                    if tag == "a" or node.attr("id"):
                        self.note_id(node)
                    handler = self.handlers.get(tag)
                    if handler is None or (self.depth >= _MAX_DEPTH and tag not in ("pre", "br")):
                        pending.append((iter(node), is_block))
                        break
                    self.depth += 1
                    handler(node)
                    self.depth -= 1
            else:
                if pending.pop()[1]:
                    self.flush()

    def would_fuse(self, element: Element) -> bool:
        """Whether it and the element before it are two words that only a style sheet parts."""
        last, previous = self.pieces[-1], element.previous_sibling
        if not isinstance(previous, Element) or last[-1:].isspace():
            return False
        if _are_fields(previous, element, last):
            return True
        if len(last) < 2 or element.tag in _MARKS:
            return False
        if last in ("GET", "POST", "PUT", "PATCH", "DELETE") and element.text.startswith("/"):
            return True
        is_after_link = last.startswith("[") and last.endswith(")")
        if not (last[-2:].isalnum() or is_after_link) or not next(element.strings, "")[:1].isalnum():
            return False
        if element.closest("code"):
            return False
        is_unlike = element.tag != "span" or previous.tag != "span" or class_of(previous) != class_of(element)
        return is_unlike or element.closest(_RUNNING_TEXT) is None

    def note_id(self, element: Element) -> None:
        if name := element.attr("id"):
            self.ids.append(name)
        if element.tag == "a" and (name := element.attr("name")):
            self.ids.append(name)
        if element.tag == "a" and self.pieces and (name := name or element.attr("id")) and not element.text:
            self.last_anchor = name, len(self.pieces)

    def reclaim_anchor(self) -> None:
        """Gives the next block the anchor that ended the last paragraph, which was only left unclosed."""
        if self.blocks and self.trailing in self.blocks[-1].ids:
            self.blocks[-1].ids.remove(self.trailing)
            self.ids.append(self.trailing)

    def add(self, text: str, kind: Kind = "prose", *, tight: bool = False) -> None:
        self.blocks.append(Block(text, self.ids, kind, tight))
        self.ids = []

    def flush(self) -> None:
        if not self.pieces:
            return
        (name, before), self.last_anchor = self.last_anchor, ("", 0)
        if name:
            self.trailing = "" if "".join(self.pieces[before:]).strip() else name
        text, self.pieces = "".join(self.pieces).replace("\u2011", "-"), []  # a hyphen that does not break
        if text.isspace():  # as between most blocks
            return
        if text := _lines(text) if _BREAK in text else _escaped(one_line(text)):
            self.add(text)

    def line_of(self, element: Element, *, plain: bool = False) -> str:
        """The element's text on one line. Its ids go to the next block."""
        outer, self.plain = self.plain, self.plain or plain
        blocks = self.blocks_of(element)
        self.plain = outer
        self.ids = [name for block in blocks for name in block.ids] + self.ids
        return " ".join(" ".join(on_one_line(block) for block in blocks).split())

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
        texts = [block for block in blocks if block.kind == "prose"]
        for block in texts if every_block else ([it for it in blocks if it.kind == "heading"] or texts)[:1]:
            core = on_one_line(block) if block.kind == "heading" else block.text
            block.text = block.text.replace(core, marked(core), 1)
        self.blocks += blocks

    def line_break(self, _: Element) -> None:
        self.pieces.append(_BREAK)

    def cell_of_layout(self, cell: Element) -> None:
        gap = _BREAK if cell.select_one("br") else " "
        self.pieces.append(gap)
        self.walk(cell)
        self.pieces.append(gap)

    def link(self, link: Element) -> None:
        href = (link.attr("href") or "#").strip()
        target = (
            "" if self.plain or href.startswith("#") or self.link_chars > _MAX_LINK_CHARS else absolute(href, self.url)
        )
        self.link_chars += len(target)
        if not target or target in self.linked or target.partition("#")[0] == self.page:
            self.walk(link)
            return
        self.linked.add(target)
        if target.count("(") != target.count(")"):
            target = target.replace("(", "%28").replace(")", "%29")

        def marked(text: str) -> str:
            if text.startswith("[image") and text.endswith("]"):
                return text
            if text.rstrip("/") in (target.rstrip("/"), target.removeprefix("mailto:")):
                return text
            return f"[{text.replace(_BREAK, ' ')}]({target})"

        self.wrap(link, marked, every_block=False)

    def code(self, code: Element) -> None:
        if self.plain:
            self.walk(code)
            return
        if code.text == " " and is_in_sentence(code):
            self.pieces.append("` `")
            return
        if code.tag == "var" and code.select_one("sub, sup"):
            self.walk(code)
            return
        link = code.select_one("a[href]")
        if link and link.text == code.text and code.parent is not None:  # a link inside code marks would not be one
            link.tag, code.tag = "code", "a"
            code.attrs["href"] = link.attr("href")
            self.link(code)
            return
        previous = code.previous_sibling
        touches = isinstance(previous, Element) and bool(self.pieces) and self.pieces[-1].endswith("`")
        if (
            touches
            and code.tag != "kbd"
            and len(self.pieces[-1]) < 200
            and not {"`", _BREAK} & {*self.pieces[-1][1:-1]}
        ):
            code.insert(0, Text(self.pieces.pop().strip("`")))  # the two are one name
        elif touches:
            self.pieces.append(" ")
        if code.tag == "kbd" and code.select_one("kbd"):
            self.walk(code)
            return
        self.plain = True
        self.wrap(code, lambda text: _BREAK.join(map(_code_span, text.split(_BREAK))))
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
        shown = text_of(element)  # an icon has none, and stands for its meaning each time
        is_new = (not shown or meaning not in self.explained) and meaning != shown
        if not shown:
            meaning = meaning.partition(". ")[0]
        if 0 < len(meaning) <= 80 and is_new and not (self.plain and shown):
            self.explained.add(meaning)
            self.pieces.append(f" ({meaning})")

    def image(self, image: Element) -> None:
        alt = " ".join((image.attr("alt") or "").split())
        if _ARROW.fullmatch(alt) and image.closest("a"):
            return
        if alt and (re.search(r"emoji|smil", class_of(image)) or not any(map(str.isalnum, alt))):
            self.pieces.append(alt[:40])
        elif alt and not _DECORATION.search(alt) and not _DECORATION.search(class_of(image)):
            is_seen = image.attr("width") not in ("0", "1") and image.attr("height") not in ("0", "1")
            if is_seen and (len(alt) < 30 or alt not in self.explained):
                self.explained.add(alt)
                self.pieces.append(f"[image: {alt[:_MAX_ALT_CHARS]}]")
        elif alt and is_in_sentence(image) and re.search(r"\bicon\b", alt, re.IGNORECASE):
            self.pieces.append(f"[{alt[:40]}]")
        elif _is_shown_in_text(image):
            self.pieces.append("[image]")


def _are_fields(left: Element, right: Element, last: str) -> bool:
    """Whether two elements with no words around them are such as a name and its type, or a label and its value."""
    around = (left.previous_sibling, right.next_sibling)
    if any(isinstance(it, Text) and it.data.strip() for it in around) or left.tag == right.tag == "code":
        return False
    first = next(right.strings, "")
    if not first[:1].isalnum() or any(it.tag == "code" for it in parents(right, 4)):
        return False
    if re.search(r"[^\W\d][?:]$", last[-2:]) or (last.isdecimal() and first.isdecimal() and len(last + first) > 2):
        return True
    is_word = len(first) > 2 and (last.endswith("`") or (len(last) > 1 and last[-1].isalnum()))
    return is_word and ("code" in (left.tag, right.tag) or right.closest(_RUNNING_TEXT) is None)


def _is_shown_in_text(image: Element) -> bool:
    """Whether a picture with no description is a paragraph of its own, or is what a sentence leads up to."""
    small = any(re.fullmatch(r"[1-3]?\d", image.attr(side) or "") for side in ("width", "height"))
    if small or re.search(r"avatar|logo|icon|spacer|badge", f"{class_of(image)} {(image.attr('src') or '')[:200]}"):
        return False
    if (link := image.closest("a[href]")) and not _PICTURE.search(link.attr("href") or ""):  # a banner
        return False
    boxes = [image, *takewhile(_holds_pictures_only, parents(image, 4))]
    if any(box.tag == "p" for box in boxes):
        return True
    lead = next((it for it in islice(boxes[-1].previous_siblings, 3) if not is_blank(it)), None)
    return lead is not None and is_short(lead, 2_000) and lead.text.rstrip().endswith(":")


def _holds_pictures_only(box: Element) -> bool:
    return next(islice(box.descendants, _MAX_PICTURE_NODES, None), None) is None and is_blank(box)


def _lines(paragraph: str) -> str:
    """The Markdown of a paragraph that has line breaks."""
    raw = paragraph.split(_BREAK)
    lines = [*map(one_line, raw)]
    if "\xa0" in paragraph:
        lines = [line and _indent_of(given) + line for line, given in zip(lines, raw, strict=True)]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(map(_escaped, lines)).strip())


def _escaped(line: str) -> str:
    return f"\\{line}" if _LOOKS_LIKE_A_MARK.match(line) else line


def _indent_of(line: str) -> str:
    """The indent of a line of code that was pasted into a paragraph with non-breaking spaces."""
    margin = line[: len(line) - len(line.lstrip())].strip(" \t\r\n")
    return " " * min(len(margin), 80)


def _code_span(text: str) -> str:
    if not text.strip():
        return text
    if "`" not in text:
        return f"`{text.strip()}`"
    ticks = "`" * (max(map(len, re.findall("`+", text))) + 1)
    return f"{ticks} {text} {ticks}"


def on_one_line(block: Block) -> str:
    if block.kind == "rule":
        return ""
    if block.kind == "code":
        return _code_span(" ".join(block.text.strip().removeprefix("-\n").split("\n")[1:-1]).strip())
    if block.kind == "heading":
        return re.sub(r"^#+ | \{#\S+\}$", "", block.text)
    return _ESCAPE.sub("", block.text) if "\\" in block.text else block.text

"""Blocks of code, as they would be copied."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from turbohtml import Element, Node, Text

from webseek.core.text import clean
from webseek.extract.html.removal import remove
from webseek.extract.html.tree import (
    Classes,
    before,
    children,
    class_of,
    is_blank,
    is_short,
    parent_of,
    parents,
    shallow,
    size,
    style_of,
)

_GUTTER = re.compile(
    r"ln|lnt|lnum|(?:.*[-_])?(?:gutter|line[-_]?(?:nos?|nums?|numbers?|nodiv)"
    r"|blob-num|ln-numbers|(?:crayon|highlighter)-nums)(?:[-_].*)?",
    re.I,
)
_NUMBERS = re.compile(r"[\d\s.:|]*")
_NOT_CODE = re.compile(
    r"twoslash-popup.*|language-id|playground-link|tooltip-?(?:text|content)|ttc|copy-?(?:button|btn|code).*"
    r"|code(?:-?block)?[-_]{1,2}header|hover-container",
    re.I,
)
_LINE = re.compile(r"line|(?:code|token|ec|cm|highlight|view|giallo)[-_]{0,2}l(?:ine)?(?:_\w+)?", re.IGNORECASE)
_BLOCK_STYLE = re.compile(r"display:(?:block|table-row|flex|grid)(?![-\w])")
_ADDED = re.compile(r"(?<![a-z])(?:add(?:ed|ition)?|ins(?:erted)?)(?![a-z])")
_REMOVED = re.compile(r"(?<![a-z])(?:removed?|del(?:eted|etion)?)(?![a-z])")
_CODE_BOX = re.compile(r"fragment|cm-content|CodeMirror-code|codeblock|code-block|blockcode|highlight|view-lines")
_EDITOR = re.compile(r"monaco-editor|cm-editor|CodeMirror|ace_editor|ltx_listing")
_EDITOR_LINE = ".view-line, .cm-line, .CodeMirror-line, .ace_line, .ltx_listingline"
_SESSION = re.compile(r"[+-]|>>>|\.\.\.>?|[a-z]+(?:\(\w+\))?>|\S+\s+\S+\s.*[^$#%>]", re.DOTALL)  # sign, prompt, output
_TEXT_BOX = re.compile(r"code-?block|mermaid|whitespace-pre|font-mono")
_FAILING = re.compile(r"compile_fail|does_not_compile|should_panic|\bpanics\b|not_desired_behavior|example-bad")
_FILE_NAME = re.compile(r"[\w@~./\[\]-]{0,80}\.\w{1,12}")
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-|text-)?|brush:\s*|sourceCode |src-|(?=rust\b))([\w+#]+)"
)
_NO_LANGUAGE = frozenset(
    ["default", "none", "text", "plain", "plaintext", "auto", "txt", "nohighlight", "wrap", "wrapper"]
)
_MAY_HAVE_A_ROLE = (  # all that `_role` and `_copied` look at, apart from classes
    ":not(span, code, a, b, i, em, strong, var), [style], [aria-hidden], [data-line], [data-line-number],"
    " [data-selectable-paragraph]"
)
_BREAKING = frozenset(["div", "p", "tr", "pre"])


def mark_code(root: Element, classes: Classes) -> None:
    """Makes a <pre> of each block of code that is built in another way, and removes the gutters beside them."""
    for editor in shallow(classes.matching(_EDITOR)):
        _from_editor(editor)
    for table in root.select("table"):
        _from_table(table)
    for gutter in shallow(classes.matching(_GUTTER)):
        if not gutter.closest("pre") and _NUMBERS.fullmatch(gutter.text) and any(map(_holds_pre, parents(gutter, 2))):
            remove(gutter, "line numbers")
    for gutter in root.select("pre[class]"):
        if any(map(_GUTTER.fullmatch, class_of(gutter).split())) and re.fullmatch(r"\s*1\n[\d\s]*", gutter.text):
            remove(gutter, "line numbers")
    for box in shallow(classes.matching(_CODE_BOX)):
        if not box.select_one("pre") and box.select_one(".line, .cm-line, .view-line, code br"):
            box.tag = "pre"
    for box in root.select("[data-termynal], .w3-code"):
        box.tag = "pre"
        for line in box.select("[data-ty]"):
            line.add_class("line")
    for box in shallow(classes.matching(_TEXT_BOX)):
        if box.tag == "div" and _is_bare_code(box):
            box.tag = "pre"
    for box in root.select('div[style*="white-space"], xmp, listing, textarea'):
        if box.tag != "div" or (
            re.search(r"white-space:pre(?:;|$)|monospace", style_of(box)) and not box.select_one("pre")
        ):
            box.tag = "pre"
    for code in root.select("code:not(pre *), tt:not(pre *)"):
        if "\n" not in code.text and not code.select_one("pre, div, br, .line"):  # as most are
            continue
        if code.select_one("pre"):
            code.tag = "div"
        elif _is_block(code):
            code.tag = "pre"


def _from_editor(editor: Element) -> None:
    """Turns an editor into a <pre> of its lines. Monaco reuses their elements, and orders them by `top`."""
    lines = editor.select(_EDITOR_LINE)
    if not lines or editor.closest("pre"):
        return
    if editor.has_class("monaco-editor"):
        lines.sort(key=lambda line: int(top[1]) if (top := re.search(r"top:(\d{1,9})", style_of(line))) else 0)
    if language := _language(lines[0]):
        editor.attrs["data-language"] = language
    editor.tag = "pre"
    editor.clear()
    for line in lines:
        line.tag = "div"
        line.add_class("line")
        editor.append(line)


def _is_bare_code(box: Element) -> bool:
    if box.select_one("pre, div, p, code, svg") or (
        box.has_class("font-mono") and "whitespace-pre" not in class_of(box)
    ):
        return False
    return "\n" in box.text.strip() or box.attr("data-lang") is not None


def _holds_pre(element: Element) -> bool:
    return any(it.tag == "pre" for it in islice(element.iter_elements(), 500))


def _is_block(code: Element) -> bool:
    if (
        code.select_one("div, .line")
        or code.has_class("block")
        or re.search(r"display:block|white-space:pre", style_of(code))
    ):
        return "\n" in code.text.strip() or len(code.select("div, br, .line")) > 1
    holder = parent_of(code)
    if holder is None or holder.tag not in ("div", "p", "body", "main", "article", "section", "figure", "blockquote"):
        return False
    has_lines = code.select_one("br") or code.text.strip().count("\n") > (2 if holder.tag == "p" else 0)
    beside = [*islice(before(code), 1), *(it for it in islice(code.next_siblings, 2) if isinstance(it, Element))]
    return bool(has_lines) and is_short(holder, size(code) + sum(size(it) for it in beside if it.tag == "button"))


def _from_table(table: Element) -> None:
    """A table whose other cells only number the lines becomes its code."""
    rows = [children(row) for row in table.select(":scope > * > tr")]
    if not rows or not all(len(row) in (2, 3) and row[0].tag == "td" for row in rows):
        return
    if not all(_NUMBERS.fullmatch(cell.text) for row in rows for cell in row[:-1]):
        return
    first, last = rows[0][0], rows[0][-1]
    is_gutter = any(map(_GUTTER.fullmatch, class_of(first).split())) or first.attr("data-line-number") is not None
    if len(rows) == 1 and last.select_one("pre"):
        table.tag = "div"
        table.clear()
        table.extend(list(last))
    elif is_gutter:
        for row in rows:
            row[-1].tag = "div"
            row[-1].add_class("line")
        table.tag = "pre"
        table.clear()
        table.extend(row[-1] for row in rows)


def listings(pre: Element) -> Iterator[tuple[str, str]]:
    """The fence's label and the text of the code in `pre`. Node.js puts two versions of an example in one."""
    versions = [child for child in children(pre) if child.tag == "code"] if len(pre) < 8 else []
    if len({_language(it) for it in versions}) < 2:
        versions = [pre]
    for version in versions:
        text = clean(_copied(version)).replace("\xa0", " ").rstrip()
        if text:
            first_line = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
            yield _label(version.select_one("code") or version), text[first_line:]


def _label(code: Element) -> str:
    """The language, and what a style sheet shows on the block: its file's name, or that it is meant to fail."""
    around = [code, *parents(code, 2)]
    names = (it.attr(name) or "" for it in around for name in ("data-filename", "data-file", "data-title", "title"))
    marks = _FAILING.findall(" ".join(map(class_of, around)))[:1]
    marks += [f'title="{name}"' for name in islice(filter(_FILE_NAME.fullmatch, names), 1)]
    return " ".join([_language(code) or "text", *marks]) if marks else _language(code)


def _language(code: Element) -> str:
    for element in (code, *parents(code, 3)):
        named = _LANGUAGE.search(class_of(element))
        name = element.attr("data-language") or element.attr("data-lang") or element.attr("language")
        if name := name or (named and named[1]) or (element.attr("lang") if element.tag == "pre" else None):
            return name.lower() if re.fullmatch(r"[\w+#-]{1,20}", name) and name.lower() not in _NO_LANGUAGE else ""
    return ""


def _remove_counters(pre: Element) -> None:
    """Removes line numbers that have no telling class: each line is a row of two boxes, and the first ones count."""
    first = pre.select_one(":is(span, div):first-child + div:last-child")
    holder = next(islice(parents(first), 1, None), None) if first else None
    rows = [children(row) for row in children(holder)] if holder else []
    if len(rows) > 1 and all(len(row) == 2 and row[0].text.strip() == str(at) for at, row in enumerate(rows, 1)):
        for number, line in rows:
            remove(number, "line numbers")
            line.add_class("line")


def _copied(pre: Element) -> str:
    _remove_counters(pre)
    for code in pre.select(':scope > code:is(.grid, [style*="grid"])'):  # each child is a row
        for line in children(code):
            line.add_class("line")
    if pre.select_one("del"):  # alone, <ins> only highlights
        for change in pre.select("ins, del"):
            change.insert(0, Text("" if change.text.startswith(("+", "-")) else "+" if change.tag == "ins" else "-"))
    if _is_only_highlighted(pre):
        return pre.text
    out = ["\n"]
    ended = False  # an element has just ended the line, so a line break that follows is the same one
    pending: list[tuple[Iterator[Node], int, bool]] = [(iter(pre), -1, False)]
    while pending:
        for node in pending[-1][0]:
            if isinstance(node, Element) and node.tag != "br":
                role, mark = _role(node)
                if role == "skip":
                    continue
                if role and not out[-1].endswith("\n"):
                    out.append("\n")
                pending.append((iter(node), len(out) if role else -1, role == "line"))
                ended = ended and not role
                if mark and out[-1].endswith("\n") and not node.text.startswith(mark):
                    out.append(mark)
                elif node.tag in ("sup", "sub"):
                    out.append("^" if node.tag == "sup" else "_")
                elif node.tag == "img" and (alt := node.attr("alt") or "").isdecimal():  # DocBook's callouts
                    out.append(f"({alt})")
                break
            text = node.data if isinstance(node, Text) else "\n" if isinstance(node, Element) else ""
            if isinstance(node, Element) and getattr(node.previous_sibling, "tag", "") == "div":
                ended = False  # after a true block, <br> is an empty line
            if ended and text:
                text, ended = re.sub(r"^[ \t]*\n(?:[ \t]+$)?", "", text), False
            if text:
                out.append(text)
        else:
            _, start, is_line = pending.pop()
            if start >= 0 and (not out[-1].endswith("\n") or (is_line and start == len(out))):
                out.append("\n")
                ended = True
    return "".join(out)


def _is_only_highlighted(pre: Element) -> bool:
    """Whether its elements only colour the code, so that its text can be taken whole. That is far faster."""
    if pre.select_one(_MAY_HAVE_A_ROLE):
        return False
    return not any(_role_by_class(name)[0] for name in set(map(class_of, pre.select("[class]"))))


def _role(element: Element) -> tuple[str, str]:
    """Whether it is a "line", a "block", or one to "skip", and the mark that a diff would give it."""
    tag = element.tag
    role, mark = _role_by_class(class_of(element))
    style = style_of(element) if element.attr("style") else ""
    is_marked = element.attr("data-line-number") is not None or element.attr("aria-hidden") == "true"
    if role == "gutter" or (is_marked and not role):
        role = "skip" if tag != "code" and not is_blank(element) and _NUMBERS.fullmatch(element.text) else ""
    if role == "unselectable" or "user-select:none" in style:
        role = "" if _is_part_of_session(element) else "skip"
    if tag in ("button", "label"):
        return "skip", ""
    if not role and (tag == "li" or element.attr("data-line") is not None or (style and _BLOCK_STYLE.search(style))):
        role = "line"
    if not role and element.attr("data-selectable-paragraph") is not None:  # Medium
        role = "block"
    if role != "line":
        return role or ("block" if tag in _BREAKING else ""), ""
    return role, sign if (sign := element.attr("data-diff") or "") in ("+", "-") else mark


def _is_part_of_session(element: Element) -> bool:
    """Whether unselectable text is a diff sign, a REPL's prompt or output, rather than a number or a label."""
    text = element.text.strip()
    return element.has_class("go") or bool(_SESSION.fullmatch(text) and not _NUMBERS.fullmatch(text))


@lru_cache(maxsize=1024)
def _role_by_class(attribute: str) -> tuple[str, str]:
    names = attribute.split()
    mark = "+" if _ADDED.search(attribute) else "-" if _REMOVED.search(attribute) else ""
    if any(map(_NOT_CODE.fullmatch, names)):
        return "skip", ""
    if {"select-none", "unselectable"} & {*names}:
        return "unselectable", ""
    if (any(map(_LINE.fullmatch, names)) or attribute in ("block", "table-row", "flex")) and not {
        "token",
        "comment",
    } & {*names}:
        return "line", mark
    return "gutter" if any(map(_GUTTER.fullmatch, names)) else "", mark

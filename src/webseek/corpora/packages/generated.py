"""A package's generated docs: its public API as documents, in which each symbol is a marked section."""

import re
from collections.abc import Iterable, Iterator

from webseek.core.limits import MIB
from webseek.core.text import clean, one_line
from webseek.corpora.packages.symbols import Symbol, members_line
from webseek.extract.document import Document, Mark
from webseek.extract.markdown import code_blocks, fenced
from webseek.extract.rst import without_roles

_PAGE_CHARS = MIB  # a longer module is written in parts
_SIGNATURE_LINE = 500
_PARAMETER_LINES = re.compile(r"\(\n((?: .*+\n)++)(\))?")  # an unclosed list is consumed, and not scanned again
_FIELD = re.compile(
    r":(?:param(?:eter)?|arg(?:ument)?|key(?:word)?|[ic]?var) ([^:\n]{1,80}):|(?=:\w+(?: [\w.]+)?:(?: |$)|@\w+ )"
)
_LIST_TITLE = re.compile(r"(?i)(?:\w+ )?(?:arg(?:ument)?s|param(?:eter)?s|attributes|options|raises):")


def api_pages(title: str, symbols: Iterable[Symbol], language: str) -> Iterator[Document]:
    """The page of one module, or several if it is long."""
    title = one_line(title)
    page = Document(title, f"# {title}\n")
    for symbol in symbols:
        if len(page.text) > _PAGE_CHARS:
            yield page
            page = Document(title, f"# {title}\n")
        page.text += clean("".join(f"\n{block}\n" for block in _entry(symbol, 2, language)))
        page.marks[symbol.name] = _mark(symbol, symbol.aliases)
        for member in symbol.members:
            through_aliases = (alias + member.name.removeprefix(symbol.name) for alias in symbol.aliases)
            page.marks[member.name] = _mark(member, [*member.aliases, *through_aliases])
    yield page


def _mark(symbol: Symbol, aliases: Iterable[str]) -> Mark:
    names, inherited = (symbol.name, *aliases), bool(symbol.inherited_from)
    return Mark("entry", names, deprecated=symbol.deprecated, internal=symbol.internal, inherited=inherited)


def _entry(symbol: Symbol, level: int, language: str) -> Iterator[str]:
    yield f"{'#' * level} {symbol.name} {{#{symbol.name}}}"
    if code := "\n".join(filter(None, [_compact(symbol.signature), _origin(symbol, language)])):
        yield fenced(code, language)
    if symbol.doc:
        yield _prose(clean(symbol.doc))
    if symbol.members:
        yield members_line([member.name.rpartition(".")[2] for member in symbol.members])
    if symbol.bases:
        yield f"It also has the members of {', '.join(symbol.bases)}."
    for member in symbol.members:
        yield from _entry(member, level + 1, language)


def _compact(signature: str) -> str:
    """`signature` with each short list of parameters on one line, which takes a third fewer tokens."""

    def joined(parameters: re.Match[str]) -> str:
        line = " ".join(each.strip() for each in parameters[1].split("\n")).strip().removesuffix(",")
        has_comment = re.search(r"#|//|/\*", line)
        return parameters[0] if not parameters[2] or has_comment or len(line) > _SIGNATURE_LINE else f"({line})"

    return _PARAMETER_LINES.sub(joined, signature)


def _origin(symbol: Symbol, language: str) -> str:
    """A comment that names the base class and the dependency that define `symbol`."""
    origin = " in ".join(filter(None, [symbol.inherited_from.rpartition(".")[2], symbol.source]))
    return origin and one_line(f"{'#' if language == 'python' else '//'} from {origin}")


def _prose(doc: str) -> str:
    """A doc comment with nothing in it that would start a section, or leave a fence open."""
    parts, at = [], 0
    for start, end in (*code_blocks(f"{doc}\n."), (len(doc), len(doc))):
        text = re.sub(r"(?m)(?<=\S):?\n(?:-{3,}|={3,})[ \t]*$", ":", without_roles(doc[at:start]))
        parts += [_with_lists(re.sub(r"(?m)^(?=#{1,6}[ \t])", " ", text)), doc[start:end]]
        if end > len(doc):
            parts[-1] = fenced(doc[start:].partition("\n")[2])
        at = end
    return "".join(parts)


def _is_prose(line: str) -> bool:
    return bool(re.match(r"[\w(`:'\"]", line))


def _with_lists(text: str) -> str:
    """`text` with each documented parameter as an item of a list, so that one can be shown without the others."""
    lines: list[str] = []
    title_indent = item_indent = -1
    for line in text.split("\n"):
        code = line.lstrip()
        indent = len(line) - len(code)
        if code and indent <= title_indent:
            title_indent = item_indent = -1
        if not indent and (field := _FIELD.match(code)):
            line = f"- {field[1]}:{code[field.end() :]}" if field[1] else f"- {code}"
        elif _LIST_TITLE.fullmatch(code):
            title_indent, item_indent = indent, -1
        elif code and title_indent >= 0 and (item_indent < 0 or indent <= item_indent):
            line, item_indent = f"- {code.removeprefix('- ').removeprefix('* ')}", indent
        elif indent and lines and lines[-1].startswith("- ") and _is_prose(code) and not lines[-1].endswith("::"):
            line = f"{lines.pop()} {code}"
        lines.append(line)
    return "\n".join(lines)

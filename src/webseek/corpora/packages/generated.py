"""A package's generated docs: its public API as documents, in which each symbol is a marked section."""

import re
from collections.abc import Iterable, Iterator

from webseek.core.limits import MIB
from webseek.core.text import clean, one_line
from webseek.corpora.packages.symbols import Symbol
from webseek.extract.document import Document, Mark
from webseek.extract.markdown import code_blocks, fenced

_PAGE_CHARS = MIB  # a longer module is written in parts
_LISTED_MEMBERS = 200
_DEPRECATED = re.compile(r"(?im)^(?:@|\.\. |[*_]*)deprecated\b")  # an indented one is about a parameter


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
    deprecated = symbol.deprecated or bool(_DEPRECATED.search(symbol.doc))
    names, inherited = (symbol.name, *aliases), bool(symbol.inherited_from)
    return Mark("entry", names, deprecated=deprecated, internal=symbol.internal, inherited=inherited)


def _entry(symbol: Symbol, level: int, language: str) -> Iterator[str]:
    yield f"{'#' * level} {symbol.name} {{#{symbol.name}}}"
    if symbol.signature:
        yield fenced(symbol.signature, language)
    if symbol.doc:
        yield _prose(clean(symbol.doc))
    if members := [member.name.rpartition(".")[2] for member in symbol.members[:_LISTED_MEMBERS]]:
        yield f"Members: {', '.join(members)}{', …' if len(symbol.members) > _LISTED_MEMBERS else ''}"
    for member in symbol.members:
        yield from _entry(member, level + 1, language)


def _prose(doc: str) -> str:
    """A doc comment with nothing in it that would start a section, or leave a fence open."""
    parts, at = [], 0
    for start, end in (*code_blocks(f"{doc}\n."), (len(doc), len(doc))):
        text = re.sub(r"(?m)(?<=\S):?\n(?:-{3,}|={3,})[ \t]*$", ":", doc[at:start])
        parts += [re.sub(r"(?m)^(?=#{1,6}[ \t])", " ", text), doc[start:end]]
        if end > len(doc):
            parts[-1] = fenced(doc[start:].partition("\n")[2])
        at = end
    return "".join(parts)

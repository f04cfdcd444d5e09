"""TypeScript and JavaScript declarations as signatures: without bodies, and for a checkout without values."""

import re
from collections.abc import Iterator, Sequence
from textwrap import dedent

from webseek.corpora.packages.node.declarations import Piece, Statement, pieces, statements
from webseek.corpora.packages.node.scopes import Declaration, Scope
from webseek.corpora.packages.symbols import Parameter, shortened

_PARAMETER = re.compile(r"(?:(?:public|private|protected|readonly)\s+)*((?:\.\.\.)?[\w$]*)")
_CALLABLE = re.compile(r"[\w$\s*'\".?-]*+(?:[(<]|[:=]\s*(?:async\s*)?(?:function\b|[(<].*=>))", re.DOTALL)
_MAX_NESTING = 12


def signature(statement: Statement, scope: Scope, assigns: str = "=") -> str:
    """A function, a variable or a member, at the margin. In an object literal, a colon `assigns`."""
    text = statement.text
    if scope.has_bodies or not scope.tree.shows_values:
        text = _without_body(text, assigns, scope.tree.shows_values)
    return at_margin(text)


def head(statement: Statement, scope: Scope) -> str:
    """What stands before a block of members. A checkout's is without the arguments of `extends mixin(…)`."""
    return at_margin(statement.head if scope.tree.shows_values else re.sub(r"(?s)(?<=\w)\(.*\)", "(…)", statement.head))


def at_margin(text: str) -> str:
    first, _, rest = text.partition("\n")
    return f"{first}\n{dedent(rest)}".rstrip() if rest else first


def _without_body(text: str, assigns: str, shows_values: bool) -> str:
    parts = [each for each in pieces(text) if not each.is_comment]
    words = [each.text for each in parts]
    end = len(text)
    if assigns in words and not (assigns == ":" and "(" in words[: words.index(":")]):
        at = words.index(assigns)
        value = [word for word in words[at + 1 :] if word != "async"]
        if "=>" in value and (value[0] in ("(", "<") or "=>" in value[:2]):
            end = parts[words.index("=>", at)].end
        elif value[:1] == ["function"] and "{" in value:
            end = parts[words.index("{", at)].start
        elif shows_values:
            return text[: parts[at].end] + shortened(text[parts[at].end :])
        else:
            end = parts[at].start
    elif "(" in words:
        bodies = (at for at in range(words.index("("), len(words)) if words[at] == "{")
        end = next((parts[at].start for at in bodies if words[at - 1] not in (":", "|", "&", "=>", "is")), end)
    return text[:end].rstrip() if shows_values else _without_defaults(text[:end].rstrip())


def _without_defaults(text: str, depth: int = 0) -> str:
    """`text` with an ellipsis for each value that is assigned inside brackets."""
    kept, at, is_value = [], 0, False
    for piece in pieces(text):
        if is_value and piece.text != ",":
            at = piece.end
            continue
        is_value = piece.text == "=" and depth > 0
        if is_value:
            kept.append(f"{text[at : piece.end]} …")
        elif piece.text in ("(", "[", "{"):
            inside = text[piece.start + 1 : piece.end - 1]
            inside = _without_defaults(inside, depth + 1) if depth < _MAX_NESTING else "…"
            kept.append(text[at : piece.start + 1] + inside + text[piece.end - 1])
        else:
            continue
        at = piece.end
    return "".join(kept) + text[at:]


def is_callable(signature: str) -> bool:
    return bool(_CALLABLE.match(signature))


def parameters(signatures: Sequence[str]) -> list[Parameter]:
    """The parameters of all overloads. One is required if each overload requires it."""
    forms = [{each.name: each for each in _parameters(text)} for text in signatures]
    found: dict[str, Parameter] = {}
    for name, each in (item for form in forms for item in form.items()):
        required = all(name in form and form[name].required for form in forms)
        found.setdefault(name, Parameter(name, each.annotation, each.default, required, deprecated=each.deprecated))
    return list(found.values())


def _parameters(text: str) -> Iterator[Parameter]:
    group = next((each for each in pieces(text) if each.text == "("), None)
    for position, each in enumerate(statements(text[group.start + 1 : group.end - 1], ",") if group else ()):
        marks: dict[str, Piece] = {}
        for piece in pieces(each.text):
            marks.setdefault(piece.text, piece)
        name = (found[1] if (found := _PARAMETER.match(each.text)) else "") or f"{{{position}}}"  # destructured
        end = marks["="].start if "=" in marks else len(each.text)
        colon = min(marks[":"].end, end) if ":" in marks else end
        is_optional = "=" in marks or name.startswith("...") or ("?" in marks and marks["?"].start < colon)
        if name != "this":
            annotation, default = " ".join(each.text[colon:end].split()), each.text[end + 1 :].strip()
            yield Parameter(name, shortened(annotation), default, not is_optional, deprecated="@deprecated" in each.doc)


def base_names(declaration: Declaration) -> list[str]:
    """The names of what a class or an interface extends, or of what a type intersects."""
    if declaration.kind not in ("class", "interface", "type"):
        return []
    words = [each.text for each in pieces(declaration.statement.head) if each.text != "<" and not each.is_comment]
    keyword = "=" if declaration.kind == "type" else "extends"
    if keyword not in words or {"|", "?", "=>", "[", "keyof", "typeof"} & set(words):
        return []
    listed = " ".join(words[words.index(keyword) + 1 :]).partition("implements ")[0].replace(" ", "")
    return [name for name in re.split("[,&]", listed) if re.fullmatch(r"[\w$.]+", name)]


def has_members(declaration: Declaration) -> bool:
    """Whether its block lists members: a class, an interface, an enum, or a type or constant that is one object."""
    kind, statement, _ = declaration
    if statement.block < 0 or kind not in ("type", "const"):
        return kind in ("class", "interface", "enum")
    words = [each.text for each in pieces(statement.head) if not each.is_comment]
    return words[-1] in ("=", ":", "&") and not {"|", "?", "=>", "("} & set(words)

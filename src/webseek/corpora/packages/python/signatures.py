"""Python definitions written as signatures and prose."""

from collections.abc import Sequence
from textwrap import indent

from msgspec.structs import replace

from webseek.corpora.packages.python.modules import Definition
from webseek.corpora.packages.symbols import Parameter

_LINE_CHARS = 110


def overloads(definitions: Sequence[Definition]) -> list[Definition]:
    """The forms in which a function is called: its overloads, or else its first definition."""
    functions = [each for each in definitions if each.kind == "function"]
    first = [each for each in functions if each.module is functions[0].module]
    first = [each for each in first if ("stub" in each.labels) == ("stub" in first[0].labels)]
    return [each for each in first if "overload" in each.labels] or first[:1]


def parameters_of(form: Definition, definitions: Sequence[Definition]) -> list[Parameter]:
    """One form's parameters. Where a stub or an overload has `...` for a default, the source has its value."""
    if len(definitions) == 1:
        return form.parameters
    defaults = {it.name: it.default for each in definitions for it in each.parameters if it.default not in ("", "...")}
    return [replace(it, default=defaults.get(it.name, "...")) if it.default == "..." else it for it in form.parameters]


def function_signature(name: str, form: Definition, parameters: Sequence[Parameter], constructs: bool) -> str:
    parts: list[str] = []
    is_starred = False
    for position, parameter in enumerate(parameters, 1):
        if parameter.keyword_only and not is_starred:
            parts.append("*")
        is_starred |= parameter.keyword_only or parameter.name[0] == "*"
        if constructs and position == 1:
            continue
        annotation, equals = (f": {parameter.annotation}", " = ") if parameter.annotation else ("", "=")
        parts.append(parameter.name + annotation + (equals + parameter.default if parameter.default else ""))
        if position == form.positional_only:
            parts.append("/")
    inside = ", ".join(parts)
    if len(inside) > _LINE_CHARS:
        inside = "".join(f"\n    {part}," for part in parts) + "\n"
    if constructs:
        return f"{name}({inside})"
    keyword = "async def" if "async" in form.labels else "def"
    result = f" -> {form.annotation}" if form.annotation else ""
    return "\n".join([*form.decorators, f"{keyword} {name}({inside}){result}"])


def class_signature(name: str, definition: Definition) -> str:
    bases = f"({', '.join(definition.bases)})" if definition.bases else ""
    return "\n".join([*definition.decorators, f"class {name}{bases}"])


def variable_signature(name: str, definitions: Sequence[Definition]) -> str:
    annotation = next((each.annotation for each in definitions if each.annotation), "")
    line = f"{name}: {annotation}" if annotation else name
    if "property" in definitions[0].labels:
        return f"{line}  # property"
    value = value_of(definitions)
    return f"{line} = {value}" if value else line


def value_of(definitions: Sequence[Definition]) -> str:
    return next((each.value for each in definitions if each.value not in ("", "...")), "")


def doc_of(definitions: Sequence[Definition]) -> str:
    """The first docstring, and then a paragraph for each parameter that has a `Doc()`."""
    docs = {it.name: it.doc for each in definitions for it in each.parameters if it.doc}
    described = (f"- `{name}`: {indent(doc, '  ').lstrip()}" for name, doc in docs.items())
    return "\n\n".join(filter(None, [next((each.doc for each in definitions if each.doc), ""), *described]))

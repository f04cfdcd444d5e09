"""cppreference.com."""

from turbohtml import Element

from webseek.extract.html.generators.base import GeneratedPage
from webseek.extract.html.tree import is_blank


def recognize(page: GeneratedPage) -> bool:
    return page.has("t-dcl", "t-su", "coliru-btn")


def fix(page: GeneratedPage) -> None:
    page.apply(_declaration_to_code, "t-dcl")
    page.apply(_split_scripts, "t-su")
    page.remove_controls("cppreference run button", "coliru-btn")


def _declaration_to_code(row: Element) -> None:
    """Makes a declaration a code block."""
    for code in row.select("td:first-child .mw-geshi"):
        code.tag = "pre"


def _split_scripts(stack: Element) -> None:
    """Splits a two-line box into a superscript and a subscript, either of which may be empty."""
    upper, lower = Element("sup"), Element("sub")
    script = upper
    for node in list(stack):
        if isinstance(node, Element) and node.tag == "br":
            script = lower
        else:
            script.append(node)
    stack.clear()
    stack.extend([it for it in (lower, upper) if not is_blank(it)])

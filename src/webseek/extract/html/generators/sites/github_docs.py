"""docs.github.com."""

from turbohtml import Element, Text

from webseek.extract.html.generators.base import GeneratedPage
from webseek.extract.html.tree import class_of


def recognize(page: GeneratedPage) -> bool:
    return page.has("ghd-tool")


def fix(page: GeneratedPage) -> None:
    page.apply(_label_variant, "ghd-tool")


def _label_variant(text: Element) -> None:
    """Names the platform or tool that a text is for. A script shows only one of them."""
    if names := [name for name in class_of(text).split() if name != "ghd-tool"]:
        text.insert(0, Text(f"(For {', '.join(names)}:) "))

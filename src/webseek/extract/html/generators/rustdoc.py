"""Rust's rustdoc."""

from turbohtml import Element, Text

from webseek.extract.html.generators.base import GeneratedPage
from webseek.extract.html.removal import remove
from webseek.extract.html.tree import parent_of, text_of


def recognize(page: GeneratedPage) -> bool:
    return (
        page.declares("rustdoc")
        or page.has("rustdoc")
        or page.has("since", matching=".rightside > *, .out-of-band > *")
    )


def fix(page: GeneratedPage) -> None:
    page.apply(_move_version, "rightside", "out-of-band")
    page.remove_controls("rustdoc control", "srclink", "hideme", "test-arrow")


def _move_version(margin: Element) -> None:
    """Moves an item's version after its heading. Before it, it would read as part of the item above."""
    since = margin if margin.has_class("since") else margin.select_one(".since")
    holder = parent_of(margin)
    if holder and (since or margin.select_one("a.src, a.srclink") or margin.matches("a.src, a.srclink")):
        remove(margin, "rustdoc source link")
        if version := text_of(since):
            holder.append(Element("p", children=[Text(f"Since {version}")]))

"""TypeDoc."""

from turbohtml import Element, Text

from webseek.extract.html.generators.base import GeneratedPage
from webseek.extract.html.removal import remove


def recognize(page: GeneratedPage) -> bool:
    return page.has("tsd-tag", "tsd-index-group", "tsd-navigation")


def fix(page: GeneratedPage) -> None:
    page.apply(_separate_flag, "tsd-tag")
    page.apply(_remove_menu, "tsd-index-group", "tsd-navigation")
    for member in page.elements("tsd-member"):
        for title in member.select(":scope > h3"):
            title.attrs["data-entry"] = ""


def _separate_flag(flag: Element) -> None:
    """Puts a space after a flag such as "Optional"."""
    flag.insert_after(Text(" "))


def _remove_menu(menu: Element) -> None:
    """Removes the index, which repeats the page's headings, and the theme settings."""
    if menu.matches(".tsd-index-group, .settings"):
        remove(menu, "typedoc menu")

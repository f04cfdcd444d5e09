"""Jira."""

from turbohtml import Element

from webseek.extract.html.generators.base import GeneratedPage
from webseek.extract.html.removal import remove


def recognize(page: GeneratedPage) -> bool:
    return page.has("twixi-wrap")


def fix(page: GeneratedPage) -> None:
    page.apply(_remove_folded_copy, "twixi-wrap")


def _remove_folded_copy(comment: Element) -> None:
    """Removes the second, folded copy of a comment."""
    if comment.has_class("concise"):
        remove(comment, "jira folded copy")

"""Mintlify."""

from webseek.extract.html.generators.base import GeneratedPage


def recognize(page: GeneratedPage) -> bool:
    return page.tree.select_one('span[data-as="p"]') is not None


def fix(page: GeneratedPage) -> None:
    for paragraph in page.tree.select('span[data-as="p"]'):
        paragraph.tag = "p"

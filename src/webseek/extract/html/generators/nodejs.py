"""The Node.js API reference."""

from webseek.extract.html.generators.base import GeneratedPage


def recognize(page: GeneratedPage) -> bool:
    return page.tree.select_one("#apicontent") is not None


def fix(page: GeneratedPage) -> None:
    for content in page.tree.select("#apicontent"):
        content.attrs["role"] = "main"
    for notice in page.elements("api_stability_0"):
        notice.add_class("deprecation-notice")

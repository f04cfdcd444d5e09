"""MediaWiki."""

from webseek.extract.html.generators.base import GeneratedPage


def recognize(page: GeneratedPage) -> bool:
    return page.declares("mediawiki") or page.has("mw-editsection", "mw-cite-backlink", "catlinks")


def fix(page: GeneratedPage) -> None:
    page.add_navigation("mediawiki categories", "catlinks")
    page.remove_controls("mediawiki control", "mw-editsection", "mw-cite-backlink")

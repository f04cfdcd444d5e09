"""A piece of HTML, such as a post that an API returned, as Markdown."""

import turbohtml

from webseek.reading.extract.html import _MARKDOWN, _resolve_links, _tidy


def fragment_markdown(html: str, url: str = "") -> str:
    """All that `html` shows. Links are resolved against `url`."""
    root = turbohtml.parse_fragment(html, positions=False)
    _tidy(root)
    _resolve_links(root, url)
    return root.to_markdown(_MARKDOWN).strip()

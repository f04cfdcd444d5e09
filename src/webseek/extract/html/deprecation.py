"""Finding the API entries that a page declares deprecated."""

import re
from itertools import islice, takewhile

from turbohtml import Element

from webseek.extract.html.tree import HEADINGS, Classes, before, parents, text_of
from webseek.extract.marks import deprecates_entry

_NOTICE_CLASS = re.compile(r"(?:.*[-_])?deprecat(?:ed|ion)(?:[-_].*)?", re.IGNORECASE)
_NOTICE_TEXT = re.compile(r"\W*(?:Stability: 0\W+|This \w+ is |\S+ (?:has been|is) )?deprecated\b", re.IGNORECASE)
_MAX_SIBLINGS = 12


def deprecated_titles(root: Element, classes: Classes) -> set[Element]:
    """The headings and terms that have a deprecation notice, other than one about a parameter."""
    if "eprecated" not in root.text:
        return set()
    notices = classes.matching(_NOTICE_CLASS) + [it for it in root.select("p") if _NOTICE_TEXT.match(it.text[:120])]
    return {
        title
        for notice in notices
        if deprecates_entry(text_of(notice.closest("p") or notice))
        for title in _titles_over(notice)
    }


def _titles_over(notice: Element) -> list[Element]:
    """The heading that the notice stands in or under, or all the terms that share its definition."""
    for box in (notice, *parents(notice, 4)):
        if box.tag in ("li", "td", "tr"):  # a parameter, or an entry of the change history
            break
        if box.tag == "dd":
            return list(takewhile(lambda it: it.tag == "dt", islice(before(box), _MAX_SIBLINGS)))
        if box.matches(f"dt, {HEADINGS}"):
            return [box]
        for distance, earlier in enumerate(islice(before(box), _MAX_SIBLINGS)):
            if earlier.matches(HEADINGS):  # far down an ordinary section, a notice is about one of its details
                return [earlier] if distance < 3 or "(" in earlier.text or earlier.select_one("code") else []
            if signature := earlier.select_one(":scope > .code-header"):
                return [signature]
    return []

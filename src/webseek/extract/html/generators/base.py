"""The page that a generator's module inspects and fixes."""

from collections.abc import Callable, Iterator
from typing import Protocol

import turbohtml
from turbohtml import Element

from webseek.extract.html.removal import empty
from webseek.extract.html.tree import Classes, is_short

_MAX_CONTROL_CHARS = 60


class GeneratedPage:
    """A parsed page, with cheap lookups by class."""

    def __init__(self, tree: turbohtml.Document, classes: Classes) -> None:
        self.tree = tree
        self.navigation: dict[Element, str] = {}  # each with its rule; removed unless it holds the content
        self._by_class = classes.by_name
        self._declared = " ".join(it.attr("content") or "" for it in tree.select('meta[name="generator" i]')).lower()

    def declares(self, name: str) -> bool:
        """Whether `<meta name="generator">` holds `name`, which is in lower case."""
        return name in self._declared

    def has(self, *names: str, matching: str = "*") -> bool:
        """Whether an element has one of these classes and matches the selector."""
        return any(it.matches(matching) for it in self.elements(*names))

    def elements(self, *names: str) -> Iterator[Element]:
        """The elements with one of these classes, except those that an earlier fix has detached."""
        return (it for name in names for it in self._by_class.get(name, ()) if it.parent is not None)

    def apply(self, fix: Callable[[Element], None], *names: str) -> None:
        """Calls `fix` on each element with one of these classes."""
        for element in self.elements(*names):
            fix(element)

    def remove_controls(self, rule: str, *names: str) -> None:
        """Empties the short links and buttons with one of these classes."""
        for control in self.elements(*names):
            if is_short(control, _MAX_CONTROL_CHARS):
                empty(control, rule)

    def add_navigation(self, rule: str, *names: str) -> None:
        self.navigation |= dict.fromkeys(self.elements(*names), rule)


class Generator(Protocol):
    """What each module of this package provides."""

    __name__: str

    def recognize(self, page: GeneratedPage) -> bool: ...

    def fix(self, page: GeneratedPage) -> None: ...


def make_signature(line: Element, heading: str) -> None:
    """Makes `line` the heading of an API entry."""
    line.tag = heading
    line.add_class("code-header")

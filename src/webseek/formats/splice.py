"""What the splicers of all formats share.

A splicer changes only the characters that it must, and its `drop` is the exact inverse of its `add`.
"""

import re
from typing import Any, Protocol

Keys = tuple[str | int, ...]


class Splicer(Protocol):
    def load(self, text: str) -> Any:
        """The data. A ValueError says what is wrong, and on which line."""

    def span(self, text: str, keys: Keys) -> tuple[int, int] | None:
        """Where the value at `keys` is written, if it is written in one piece."""

    def spell(self, value: Any, former: str = "") -> str:
        """`value` as this format writes it: on one line, or in the layout of the `former` value's source."""

    def add(self, text: str, keys: Keys, value: Any) -> str:
        """`text` with a new member in an existing container."""

    def drop(self, text: str, keys: Keys) -> str: ...


def newline(text: str) -> str:
    return "\r\n" if "\r" in text else "\n"


def break_before(text: str, at: int) -> int:
    """Where the indentation that ends at `at` starts, together with the line break before it."""
    head = text[:at].rstrip(" \t")
    return len(head) - (2 if head.endswith("\r\n") else head.endswith("\n"))


def append_lines(text: str, *lines: str) -> str:
    """`text` with more lines. It goes on ending, or not ending, in a line break."""
    if not text:
        return "".join(f"{line}\n" for line in lines if line)
    end = break_before(text, len(text)) if text.endswith("\n") else len(text)
    return text[:end] + "".join(newline(text) + line for line in lines) + text[end:]


def drop_lines(text: str, start: int, end: int) -> str:
    """`text` without `start:end`, which is all that its lines hold, and without one line break."""
    if "\n" in text[:start]:
        return text[: break_before(text, start)] + text[end:]
    return re.sub(r"\A\r?\n", "", text[end:])

"""The `Splicer` protocol for in-place editing of a file format, and helpers for lines.

A splicer changes only the characters that it must, and its `drop` is the exact inverse of its `add`.
"""

import re
from typing import Any, Protocol

Keys = tuple[str | int, ...]


class Splicer(Protocol):
    def load(self, text: str) -> Any:
        """Parse `text`. A ValueError says what is wrong, and on which line."""

    def span(self, text: str, keys: Keys) -> tuple[int, int] | None:
        """The start and end offsets of the value at `keys`, or None if it is absent or not contiguous."""

    def serialize(self, value: Any, former: str = "") -> str:
        """`value` in this format's syntax: on one line, or in the layout of the `former` value's source."""

    def add(self, text: str, keys: Keys, value: Any) -> str:
        """`text` with a new member in an existing container."""

    def drop(self, text: str, keys: Keys) -> str: ...


def newline(text: str) -> str:
    return "\r\n" if "\r" in text else "\n"


def break_before(text: str, at: int) -> int:
    """The offset of the line break before the indentation that ends at `at`."""
    head = text[:at].rstrip(" \t")
    return len(head) - (2 if head.endswith("\r\n") else head.endswith("\n"))


def append_lines(text: str, *lines: str) -> str:
    """`text` with `lines` appended. Whether it ends in a line break does not change."""
    if not text:
        return "".join(f"{line}\n" for line in lines if line)
    end = break_before(text, len(text)) if text.endswith("\n") else len(text)
    return text[:end] + "".join(newline(text) + line for line in lines) + text[end:]


def drop_lines(text: str, start: int, end: int) -> str:
    """`text` without the whole lines `start:end` and one adjoining line break."""
    if "\n" in text[:start]:
        return text[: break_before(text, start)] + text[end:]
    return re.sub(r"\A\r?\n", "", text[end:])

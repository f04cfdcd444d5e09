"""The range of versions that a question asks about, as in "what changed between 3.35.0 and 3.38.0"."""

import re
from math import inf
from typing import NamedTuple

_VERSION = r"(?:versions? |releases? )?v?(\d{1,9}(?:\.(?:\d{1,9}|x|\*)){0,4})(?!\w|\.\d)"
_PRODUCT = r"(?:[a-z][\w.-]{0,30} )??"
_RANGES = (
    re.compile(rf"(?i)\bbetween {_PRODUCT}{_VERSION} and {_PRODUCT}{_VERSION}"),
    re.compile(
        rf"(?i)(?<![\w.]){_VERSION} ?(?:(?:up )?to |through |until |\.{{2,3}}|-+>|→|–|- ) ?{_PRODUCT}{_VERSION}"
    ),
    re.compile(rf"(?i)\b(?:since|after|newer than) {_PRODUCT}{_VERSION}()"),
)
_NUMBERS = re.compile(r"\d{1,9}(?:\.\d{1,9})*")
_MAX_NUMBERS = 5

_Key = tuple[float, ...]


class VersionRange(NamedTuple):
    """The releases after `first`, up to and including `last`."""

    first: _Key
    last: _Key
    rest: str  # of the question

    def has(self, version: str) -> bool:
        numbers = _NUMBERS.search(version)
        return numbers is not None and self.first < _key(numbers[0], 0) <= self.last


def version_range(question: str) -> VersionRange | None:
    """The range in `question`. "To 3.38" takes in 3.38.2, and "from 1.x" leaves out 1.9."""
    if not (found := next(filter(None, (each.search(question) for each in _RANGES)), None)):
        return None
    first, last = sorted([found[1], found[2]], key=lambda version: _key(version, 0) if version else (inf,))
    is_series = not first[-1].isdigit() or "." not in first
    rest = f"{question[: found.start()]} {question[found.end() :]}"
    return VersionRange(_key(first, inf if is_series else 0), _key(last, inf), rest)


def _key(version: str, missing: float) -> _Key:
    numbers = [int(number) for number in version.split(".") if number.isdecimal()]
    return (*numbers, *[missing] * _MAX_NUMBERS)[:_MAX_NUMBERS]

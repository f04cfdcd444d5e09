"""HTTP's rules for a private cache: whether a response may be stored, how long it is fresh, and how to validate it.

https://www.rfc-editor.org/rfc/rfc9111
"""

import re
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Self

from msgspec import Struct

_HEADERS = ("cache-control", "pragma", "expires", "vary", "etag", "last-modified")
_DIRECTIVE = re.compile(r'([\w-]+)(?:\s*=\s*(?:"([^"]*)"|([^\s,;]*)))?')
_CACHEABLE_BY_DEFAULT = (200, 203, 204, 300, 301, 308, 404, 405, 410, 414, 501)
_HEURISTIC_SHARE = 0.1  # of the time since the last change (section 4.2.2)
_MAX_SECONDS = 2**31
_CLOCK_SLACK_SECONDS = 1.0


class Freshness(Struct, frozen=True):
    """The caching terms of one response to a GET. Times are Unix times.

    A stale response must not be used without validation, so `must-revalidate` always holds. Of `Vary`, only `*` is
    judged here: the caller keeps responses to different request headers apart.
    """

    status: int
    headers: dict[str, str]  # those that govern caching
    date: float  # by the server's clock
    received_at: float
    initial_age: float

    @classmethod
    def of(cls, status: int, headers: Mapping[str, str], requested_at: float, received_at: float) -> Self:
        """The terms of a response. The names in `headers` are in lower case."""
        date = _timestamp(headers.get("date", "")) or received_at
        reported = _seconds(headers.get("age", "").partition(",")[0]) + received_at - requested_at
        apparent = received_at - date - 1  # `Date` is rounded down to a second
        kept = {name: headers[name] for name in _HEADERS if name in headers}
        return cls(status, kept, date, received_at, max(0, reported, apparent))

    @property
    def storable(self) -> bool:
        return not self._directive("no-store")

    @property
    def conditions(self) -> dict[str, str]:
        """The headers of a conditional request. Empty if the response has no usable validator."""
        conditions = {"If-None-Match": self.headers.get("etag", "")}
        # A page can change again within the second in which it was sent, and keep its `Last-Modified`.
        if (modified := self._modified) and self.date - modified >= 1:
            conditions["If-Modified-Since"] = self.headers["last-modified"]
        usable = {name: value for name, value in conditions.items() if value and value.isascii()}
        return {} if self.varies_on("*") else usable

    def varies_on(self, header: str) -> bool:
        return header in map(str.strip, self.headers.get("vary", "").lower().split(","))

    def seconds_left(self, now: float, longest: float) -> float:
        """How long it may still be reused without asking: 0 once it is stale.

        `longest` is the caller's own limit, counted from its arrival. It also applies if the response sets none.
        """
        if now < self.received_at - _CLOCK_SLACK_SECONDS:  # the clock was set back, so its age is unknown
            return 0
        if (lifetime := self._lifetime()) is not None:
            longest = min(longest, lifetime - self.initial_age)
        return max(0, longest - max(0, now - self.received_at))

    def validated_by(self, not_modified: "Freshness") -> "Freshness":
        """These terms, updated by those of a 304 response (section 4.3.4)."""
        headers = self.headers | not_modified.headers
        return Freshness(self.status, headers, not_modified.date, not_modified.received_at, not_modified.initial_age)

    def _lifetime(self) -> float | None:
        """The age at which it becomes stale, or None if the response gives no hint."""
        if not self.storable or self.varies_on("*") or self._directive("no-cache").count(""):
            return 0
        if ages := self._directive("max-age"):
            return min(map(_seconds, ages))
        if "no-cache" in self.headers.get("pragma", "").lower():
            return 0
        if "expires" in self.headers:
            return (_timestamp(self.headers["expires"]) or self.date) - self.date
        if self.status not in _CACHEABLE_BY_DEFAULT or self._directive("must-revalidate"):
            return 0
        return _HEURISTIC_SHARE * (self.date - modified) if (modified := self._modified) else None

    @property
    def _modified(self) -> float | None:
        return _timestamp(self.headers.get("last-modified", ""))

    def _directive(self, name: str) -> list[str]:
        """The argument of each occurrence of a `Cache-Control` directive."""
        found = _DIRECTIVE.findall(self.headers.get("cache-control", "").lower())
        return [quoted or token for each, quoted, token in found if each == name]


def _seconds(text: str) -> int:
    """A header's number of seconds, or 0 if it is malformed."""
    digits = re.fullmatch(r"\s*0*([0-9]+)\s*", text[:100])
    return min(int(digits[1]), _MAX_SECONDS) if digits else 0


def _timestamp(text: str) -> float | None:
    try:
        parts = parsedate_tz(text)
        return float(mktime_tz(parts)) if parts else None
    except (ValueError, OverflowError):
        return None

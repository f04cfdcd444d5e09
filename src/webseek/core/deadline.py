"""A time limit that is passed down a call whole, so that its parts share one clock."""

import time

from msgspec import Struct


class Deadline(Struct, frozen=True):
    """A limit of `seconds` from `began`. Times are on the clock of `time.monotonic`."""

    seconds: float
    began: float

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        """A deadline that starts now."""
        return cls(seconds, time.monotonic())

    @property
    def at(self) -> float:
        """When it expires."""
        return self.began + self.seconds

    def left(self) -> float:
        """The seconds until it expires, which are negative afterwards."""
        return self.at - time.monotonic()

    def elapsed_ms(self, until: float | None = None) -> int:
        """The milliseconds from its start until that time, or until now."""
        return round(1000 * ((time.monotonic() if until is None else until) - self.began))

    def within(self, seconds: float) -> "Deadline":
        """The deadline for one step: `seconds` from now, or this one's end if that is sooner."""
        return Deadline.after(min(seconds, self.left()))


def ms_since(began: float) -> int:
    """The milliseconds since a time on the clock of `time.monotonic`."""
    return round(1000 * (time.monotonic() - began))

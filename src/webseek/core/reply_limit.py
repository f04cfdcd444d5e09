"""How much of a tool result a client passes on to its model."""

import math

from msgspec import Struct

from webseek.core.limits import MIN_TOKENS
from webseek.core.text import CHARS_PER_TOKEN, count_tokens

_MARGIN = 0.98  # so that a second attempt nearly always fits


class ReplyLimit(Struct, frozen=True):
    """The largest text that a client leaves whole. `chars` are UTF-16 code units, as JavaScript counts them."""

    bytes: float = math.inf
    chars: float = math.inf
    lines: float = math.inf

    def cap(self, tokens: int) -> int:
        """`tokens`, or the budget that fills this limit with ASCII text if that is less."""
        return max(MIN_TOKENS, int(min(tokens * CHARS_PER_TOKEN, self.bytes, self.chars)) // CHARS_PER_TOKEN)

    def reduced(self, tokens: int, text: str) -> int | None:
        """A smaller budget to try if `text`, made for `tokens`, is over this limit. None if it fits."""
        used = max(
            len(text.encode(errors="replace")) / self.bytes,
            len(text.encode("utf-16-le", "replace")) / 2 / self.chars,
            (text.count("\n") + 1) / self.lines,
        )
        return int(min(tokens, count_tokens(text)) / used * _MARGIN) if used > 1 else None


UNLIMITED = ReplyLimit()

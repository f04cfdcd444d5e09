"""The source of a case's choices, and the ways of damaging input that the targets share."""

import json
from random import Random

VALUES = [None, True, 0, -1, 9, 429, 2**31, 2**63, -(2**63), 10**30, 1e308, 1e-320, "", "429", [], {}, [[]], [None]]


class Chance(Random):
    """One seed gives the same case at any `stretch`, the length of its long runs, so that growth can be measured."""

    def __init__(self, seed, stretch):
        super().__init__(seed)
        self.stretch = stretch
        self.is_long = self.random() < 0.04

    def _randbelow(self, n):
        return int(self.random() * n)  # one draw whatever `n` is, and the same share of a longer text

    def run_of(self, piece):
        """`piece` at length, in the few cases that have long runs."""
        return piece * (self.stretch // (len(piece) + 1) + 1 if self.is_long and self.random() < 0.5 else 1)

    def jumble(self, parts, most=40):
        chosen = self.choices(parts, k=self.randrange(most))
        chosen.insert(self.randint(0, len(chosen)), self.run_of("".join(self.choices(parts, k=self.randint(1, 3)))))
        return "".join(chosen)

    def spliced(self, text, pieces):
        """`text` with one part of it replaced."""
        start = self.choice([0, self.randint(0, len(text)), self.randint(0, len(text))])
        end = self.choice([start, start, start + 1, start + 5, self.randint(start, len(text))])
        piece = "".join(self.choices([*pieces, text[start : start + 60]], k=self.randint(0, 4)))
        return text[:start] + self.run_of(piece) + text[end:]

    def damaged(self, value, pieces):
        """Decoded JSON with one of its parts changed."""
        roll = self.random()
        if isinstance(value, str) and roll < 0.85:
            return self.spliced(value, pieces)
        if isinstance(value, list) and value and roll < 0.3 and self.is_long:
            return value * (self.stretch // len(json.dumps(value)) + 1)
        if isinstance(value, dict | list) and value and roll < 0.95:
            at, copy = self.choice(list(value) if isinstance(value, dict) else range(len(value))), value.copy()
            if roll > 0.9:
                del copy[at]
            else:
                copy[at] = self.damaged(value[at], pieces)
            return copy
        return self.choice(VALUES)

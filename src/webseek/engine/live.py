"""The engine of a long-lived process, which follows changes to the settings without a restart."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from webseek.config.load import Config
from webseek.engine.core import Engine


class LiveEngine:
    def __init__(self) -> None:
        self._current: Engine | None = None
        self._users: Counter[Engine] = Counter()

    @asynccontextmanager
    async def use(self) -> AsyncIterator[Engine]:
        """The engine for the settings as they are now. One that has been replaced closes after its last search."""
        if self._current is None or self._current.config.stale:
            self._current = Engine(Config())
        engine = self._current
        self._users[engine] += 1
        try:
            yield engine
        finally:
            self._users[engine] -= 1
            for old in [each for each, users in self._users.items() if not users and each is not self._current]:
                if self._users.pop(old, None) is not None:
                    await asyncio.shield(old.aclose())

    async def aclose(self) -> None:
        self._current = None
        while self._users:
            await self._users.popitem()[0].aclose()

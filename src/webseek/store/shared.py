"""The store as a search uses it: never for long, and never as a reason to fail."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

from webseek.store import Store, StoreBusy, StoreError
from webseek.store.sqlite import SqliteStore

T = TypeVar("T")

PATIENCE_SECONDS = 2.0
_RETRY_SECONDS = 5.0  # how long a store that failed is left alone


class SharedState:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._stand_in = SqliteStore(None)
        self._fault = ""
        self._retry_at = 0.0
        self._turn = asyncio.Lock()

    @property
    def fault(self) -> str:
        """Why the store is being left alone, or "" if it is in use."""
        return self._fault if time.monotonic() < self._retry_at else ""

    async def exactly(self, call: Callable[[Store], T], patience: float = PATIENCE_SECONDS) -> T:
        """`call` on the real store within `patience` seconds, or StoreError."""
        try:
            async with asyncio.timeout(patience), self._turn:  # one at a time: the queue learns from its head
                if not self.fault:
                    return await self._attempt(call)
        except (TimeoutError, StoreError) as error:
            self._fault = str(error) or "the store is locked or does not answer"
            self._retry_at = time.monotonic() + _RETRY_SECONDS
        raise StoreError(self._fault)

    async def somehow(self, call: Callable[[Store], T], patience: float = PATIENCE_SECONDS) -> T:
        """`call` on the real store, or else on one that only this process sees."""
        try:
            return await self.exactly(call, patience)
        except StoreError:
            return call(self._stand_in)

    def close(self) -> None:
        self._store.close()
        self._stand_in.close()

    async def _attempt(self, call: Callable[[Store], T]) -> T:
        pause = 0.001
        while True:
            try:
                return await asyncio.to_thread(call, self._store) if self._store.remote else call(self._store)
            except StoreBusy:
                await asyncio.sleep(pause)
                pause = min(2 * pause, 0.02)

"""The store as a search uses it: never for long, and never as a reason to fail."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from webseek.store import Store, StoreBusy, StoreError
from webseek.store.sqlite import SqliteStore
from webseek.system.loop import OneThread

T = TypeVar("T")

PATIENCE_SECONDS = 2.0
_RETRY_SECONDS = 5.0  # how long a store that failed is left alone


class SharedState:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._stand_in = SqliteStore(None)
        self._fault = ""
        self._retry_at = 0.0
        self._answered_at = 0.0
        self._retrying = asyncio.Lock()
        self._thread = OneThread() if store.remote else None

    @property
    def fault(self) -> str:
        """Why the store is being left alone, or "" if it is in use."""
        return self._fault if time.monotonic() < self._retry_at else ""

    async def exactly(self, call: Callable[[Store], T], patience: float = PATIENCE_SECONDS) -> T:
        """`call` on the real store within `patience` seconds, or StoreError."""
        if self.fault:
            raise StoreError(self._fault)
        asked_at = time.monotonic()
        try:
            async with asyncio.timeout(patience):
                return await self._when_free(call)
        except TimeoutError:
            if self._thread and self._answered_at > asked_at:  # a long queue is no fault of the store's
                raise StoreError("the store has too many calls waiting") from None
            self._leave_alone("the store is locked or does not answer")
            raise StoreError(self._fault) from None

    async def somehow(self, call: Callable[[Store], T], patience: float = PATIENCE_SECONDS) -> T:
        """`call` on the real store, or else on one that only this process sees."""
        try:
            return await self.exactly(call, patience)
        except StoreError:
            return call(self._stand_in)

    def close(self) -> None:
        if self._thread:
            self._thread.shutdown()
        self._store.close()
        self._stand_in.close()

    async def _when_free(self, call: Callable[[Store], T]) -> T:
        with suppress(StoreBusy):
            return await self._once(call)
        async with self._retrying:  # one call polls a busy store, and the rest wait behind it
            pause = 0.001
            while True:
                with suppress(StoreBusy):
                    return await self._once(call)
                await asyncio.sleep(pause)
                pause = min(2 * pause, 0.02)

    async def _once(self, call: Callable[[Store], T]) -> T:
        if self._thread:
            return await asyncio.wrap_future(self._thread.submit(self._ask, call))
        return self._ask(call)

    def _ask(self, call: Callable[[Store], T]) -> T:
        if self.fault:  # found by a call that was ahead of this one
            raise StoreError(self._fault)
        try:
            answer = call(self._store)
        except StoreError as error:
            if not isinstance(error, StoreBusy):
                self._leave_alone(str(error))
            raise
        self._answered_at = time.monotonic()
        return answer

    def _leave_alone(self, fault: str) -> None:
        self._fault, self._retry_at = fault, time.monotonic() + _RETRY_SECONDS

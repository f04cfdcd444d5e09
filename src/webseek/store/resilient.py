"""Async access to the store, with timeouts and an in-memory fallback, so that it never fails a search."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

from webseek.store import Batch, CacheEntry, Lookup, Namespace, Receipt, Store, StoreBusy, StoreError
from webseek.store.sqlite import SqliteStore

T = TypeVar("T")

STORE_TIMEOUT_SECONDS = 2.0
_RETRY_SECONDS = 5.0  # how long a store that failed is left alone
_MOST_PIPELINED = 64


class SharedState:
    """A store behind a timeout, with this process's memory to fall back on."""

    def __init__(self, store: Store) -> None:
        self.remote = store.remote
        self._store = store
        self._memory = SqliteStore(None)
        self._fault = ""
        self._retry_at = 0.0
        self._answered_at = 0.0
        self._retrying = asyncio.Lock()
        self._thread = ThreadPoolExecutor(1, "webseek-store") if store.remote else None
        self._waiting: deque[tuple[Batch, asyncio.Future[Receipt]]] = deque()
        self._sender: asyncio.Task[None] | None = None

    @property
    def fault(self) -> str:
        """Why the store is suspended after a failure, or "" if it is in use."""
        return self._fault if time.monotonic() < self._retry_at else ""

    async def call(self, work: Callable[[Store], T], timeout: float = STORE_TIMEOUT_SECONDS) -> T:
        """`work` on the real store within `timeout` seconds, or StoreError."""
        if not self._thread:
            with suppress(StoreBusy):  # the usual case, which needs no timer
                return self._run(work)
        return await self._within(timeout, partial(self._when_free, work))

    async def call_or_memory(self, work: Callable[[Store], T], timeout: float = STORE_TIMEOUT_SECONDS) -> T:
        """`work` on the real store, or else on one that only this process sees."""
        try:
            return await self.call(work, timeout)
        except StoreError:
            return work(self._memory)

    async def transact(self, batch: Batch, timeout: float = STORE_TIMEOUT_SECONDS) -> Receipt:
        if self._thread:
            return await self._within(timeout, partial(self._queue, batch))
        return await self.call(lambda store: store.transact(batch), timeout)

    async def transact_or_memory(self, batch: Batch, timeout: float = STORE_TIMEOUT_SECONDS) -> Receipt:
        try:
            return await self.transact(batch, timeout)
        except StoreError:
            return self.transact_in_memory(batch)

    def transact_in_memory(self, batch: Batch) -> Receipt:
        return self._memory.transact(batch)

    async def cached(self, namespace: Namespace, key: str, max_age: float) -> bytes | None:
        return (await self.transact_or_memory(Batch(lookup=Lookup(namespace, key, max_age)))).cached

    async def cache(self, namespace: Namespace, key: str, value: bytes, ttl: int) -> None:
        await self.transact_or_memory(Batch(entry=CacheEntry(namespace, key, value, ttl)))

    async def clear(self) -> int:
        self._memory.clear()
        return await self.call(lambda store: store.clear())

    def close(self) -> None:
        if self._thread:
            self._thread.shutdown(cancel_futures=True)  # waits for one call at most, which has a socket timeout
        self._store.close()
        self._memory.close()

    async def _within(self, timeout: float, ask: Callable[[], Awaitable[T]]) -> T:
        if self.fault:
            raise StoreError(self._fault)
        asked_at = time.monotonic()
        try:
            async with asyncio.timeout(timeout):
                return await ask()
        except TimeoutError:
            if self._thread and self._answered_at > asked_at:  # a long queue is no fault of the store's
                raise StoreError("the store has too many calls waiting") from None
            self._suspend("the store is locked or does not answer")
            raise StoreError(self._fault) from None

    def _queue(self, batch: Batch) -> asyncio.Future[Receipt]:
        """Queue a batch for the remote store. Batches go together, since a thread switch costs more CPU than one."""
        self._waiting.append((batch, receipt := asyncio.get_running_loop().create_future()))
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send_waiting())
        return receipt

    async def _send_waiting(self) -> None:
        while self._waiting:
            front = [self._waiting.popleft() for _ in range(min(len(self._waiting), _MOST_PIPELINED))]
            if wanted := {receipt: batch for batch, receipt in front if not receipt.cancelled()}:
                await self._send(wanted)

    async def _send(self, batches: dict[asyncio.Future[Receipt], Batch]) -> None:
        try:
            answers = await self._submit(lambda store: store.transact_all(list(batches.values())))
        except Exception as error:
            for receipt in batches:
                if not receipt.cancelled():
                    receipt.set_exception(error)
        else:
            for receipt, answer in zip(batches, answers, strict=True):
                if not receipt.cancelled():
                    receipt.set_result(answer)

    async def _when_free(self, work: Callable[[Store], T]) -> T:
        with suppress(StoreBusy):
            return await self._submit(work)
        async with self._retrying:  # one call polls a busy store, and the rest wait behind it
            pause = 0.001
            while True:
                with suppress(StoreBusy):
                    return await self._submit(work)
                await asyncio.sleep(pause)
                pause = min(2 * pause, 0.02)

    async def _submit(self, work: Callable[[Store], T]) -> T:
        if self._thread:
            return await asyncio.wrap_future(self._thread.submit(self._run, work))
        return self._run(work)

    def _run(self, work: Callable[[Store], T]) -> T:
        if self.fault:  # found by a call that was ahead of this one
            raise StoreError(self._fault)
        try:
            answer = work(self._store)
        except StoreError as error:
            if not isinstance(error, StoreBusy):
                self._suspend(str(error))
            raise
        self._answered_at = time.monotonic()
        return answer

    def _suspend(self, fault: str) -> None:
        self._fault, self._retry_at = fault, time.monotonic() + _RETRY_SECONDS

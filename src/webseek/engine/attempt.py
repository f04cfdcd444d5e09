"""One provider's try at one query: take a slot, ask, and sort out what came back."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import httpx2
import msgspec

from webseek.core import limits
from webseek.core.errors import WebseekError
from webseek.core.masking import Masker
from webseek.core.model import Attempt, Hit, Status
from webseek.core.text import clean
from webseek.engine import explain, hits
from webseek.engine.adapt import adapt
from webseek.engine.health import Health
from webseek.engine.pacing import NoSlot, Slot
from webseek.engine.plan import Plan
from webseek.providers.base import Failure, Found, Provider, Reply, Request
from webseek.store.resilient import PATIENCE_SECONDS, SharedState
from webseek.system import net


class Resources:
    """What attempts share within a process."""

    def __init__(self, state: SharedState, network: net.Network, masker: Masker) -> None:
        self.state = state
        self.network = network
        self.masker = masker
        self.queues: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # for slots, by provider


class Try:
    """It is also the `Call` that the provider is lent."""

    def __init__(
        self, provider: Provider, known: Health, plan: Plan, resources: Resources, seconds_left: float
    ) -> None:
        self.provider = provider
        self.known = known
        self.session = known.session
        self.network = resources.network
        self.status: Status = "cancelled"
        self.detail = ""
        self.hits: list[Hit] = []
        self.answer: str | None = None
        self.notes: list[str] = []
        self.removed = 0  # by domain rules
        self.failure: Failure | None = None
        self.postponed = False  # skipped only because others could be asked sooner
        self.started = self.ended = time.monotonic()
        self.asked: float | None = None
        self._plan = plan
        self._resources = resources
        self._stated_rate: float | None = None
        self._slot = Slot(provider, resources.state, min(PATIENCE_SECONDS, seconds_left / 4))

    async def run(self, slot_wait: float | None) -> None:
        """`slot_wait` bounds the wait for a rate slot; None means that no other provider is left."""
        query, self.notes = adapt(self._plan.query, self.provider)
        try:
            if self.provider.url:
                self.network.pool(self.provider.url)  # its imports and roots must not come between slot and send
            await self._take_slot(slot_wait)
            self.asked = time.monotonic()
            async with asyncio.timeout(self.provider.time_limit):
                self._accept(await self.provider.search(query, self))
        except NoSlot as skip:
            self.status, self.detail, self.postponed = "skipped", skip.why, skip.for_now
        except Exception as error:
            self.fail(_as_failure(error, self.provider))
        finally:
            self.ended = time.monotonic()

    async def send(self, request: Request) -> Reply:
        url = httpx2.URL(request.url)
        if params := _present(request.params):
            url = url.copy_merge_params(params)
        headers, body = {"Accept": "application/json", **request.headers}, None
        if request.json is not None:
            headers["Content-Type"], body = "application/json", msgspec.json.encode(_present(request.json))
        pacing = (self._slot.renew, self._slot.sent) if self.known.pace(self.provider) else None
        async with self.network.open(request.method, url, headers, body, around_sending=pacing) as response:
            content = await net.read_body(response, limits.MAX_REPLY_BYTES)
            return Reply(response.status_code, dict(response.headers), content)

    def fail(self, failure: Failure) -> None:
        self.status, self.failure = failure.kind, failure
        failure.detail = self._resources.masker.known(failure.detail)
        self.detail = explain.cause(self.provider, failure.kind, failure.detail)

    def report(self, search_began: float) -> Attempt:
        ms, start_ms = round(1000 * (self.ended - self.started)), round(1000 * (self.started - search_began))
        return Attempt(self.provider.name, self.status, ms, start_ms, self.detail)

    def record(self, record: Health) -> None:
        """Write what this try showed into the provider's record."""
        assert self.asked is not None
        seconds = self.ended - self.asked
        record.tally(self.status)
        if self.status in ("ok", "empty"):
            record.answered(self.provider, seconds, self._stated_rate)
        elif self.failure:
            record.failed(self.failure)
        elif seconds >= self.known.hedge_delay(self.provider):  # cut short sooner, it has shown nothing
            record.lost_to_hedge()

    def _accept(self, found: Found) -> None:
        masker = self._resources.masker
        self.hits, self.removed = hits.admit(found.hits, self.provider.name, self._plan.domains, masker)
        if found.hits and not (self.hits or self.removed):
            raise Failure("bad_reply", "none of its results had a usable address")
        if found.answer and not self.removed:  # or it would retell a page that the rules keep out
            self.answer = masker.known(clean(found.answer[: hits.MAX_TEXT_CHARS])).strip()
        self.status, self._stated_rate = "ok" if self.hits else "empty", found.rate

    async def _take_slot(self, wait: float | None) -> None:
        queue = self._resources.queues[self.provider.name] if self.known.pace(self.provider) else asyncio.Lock()
        await self._slot.take(queue, self._plan.timeout if wait is None else wait, last_resort=wait is None)
        self.session = self._slot.session


def _as_failure(error: Exception, provider: Provider) -> Failure:
    match error:
        case Failure():
            return error
        case TimeoutError():
            return Failure("timeout", f"no answer within {provider.time_limit:g} s")
        case net.BodyError():
            return Failure("bad_reply", str(error))
        case net.NetworkError():
            return Failure("unavailable", str(error), sent=error.connected, offline=error.offline)
        case WebseekError():  # a setting on this side, such as `ca_file`
            return Failure("unavailable", str(error).rstrip("."), sent=False, offline=True)
        case msgspec.DecodeError() | RecursionError():
            return Failure("bad_reply")
    # A fault in one adapter, ours or a third party's, must not end the search. Its text may quote the reply.
    return Failure("bad_reply", f"its adapter raised {type(error).__name__}")


def _present(members: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: _present(value) if isinstance(value, Mapping) else value
        for name, value in members.items()
        if value is not None
    }

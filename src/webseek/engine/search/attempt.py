"""One request to a source: take a slot, ask, sort out what came back, and note what that showed."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import httpx2
import msgspec

from webseek.core import limits
from webseek.core.errors import ReadError, WebseekError
from webseek.core.model import Attempt, Status
from webseek.core.text import clean, one_line, shorten
from webseek.engine.resources import Resources
from webseek.engine.search import hits
from webseek.engine.search.adapt import adapt
from webseek.engine.search.plan import Plan
from webseek.engine.state import records
from webseek.engine.state.health import SLOW, Health
from webseek.engine.state.pacing import Skipped, Slot
from webseek.engine.status import explain
from webseek.providers.base import Failure, Found, Provider, Reply, Request
from webseek.providers.source import Source
from webseek.store import Batch, Patch
from webseek.store.resilient import STORE_TIMEOUT_SECONDS
from webseek.system import net

SLOT_WAIT_SECONDS = 1.2  # one turn at one request a second; any longer and the next source is quicker
_MOST_NOTES = 5
_NOTE_WEIGHT = 400


class SourceCall:
    """The `Call` that a source is lent: HTTP through the user's network settings, paced by one slot."""

    def __init__(self, slot: Slot, resources: Resources) -> None:
        self.network = resources.network
        self.session = resources.ledger.health(slot.source).session
        self.rate: float | None = None  # set by a reader whose reply states the key's allowance
        self._slot = slot

    async def send(self, request: Request) -> Reply:
        url = httpx2.URL(request.url)
        if params := _present(request.params):
            url = url.copy_merge_params(params)
        headers, body = {"Accept": "application/json", **request.headers}, None
        if request.json is not None:
            headers["Content-Type"], body = "application/json", msgspec.json.encode(_present(request.json))
        pacing = (self._slot.renew, self._slot.sent) if self._slot.gap else None
        async with self.network.open(request.method, url, headers, body, around_sending=pacing) as response:
            content = await net.read_body(response, limits.MAX_REPLY_BYTES)
            return Reply(response.status_code, dict(response.headers), content)


class ProviderAttempt:
    """One provider's part in one search, while it runs. `report` gives the `Attempt` that the caller sees."""

    def __init__(self, provider: Provider, slot: Slot, plan: Plan, resources: Resources) -> None:
        self.provider = provider
        self.slot = slot
        self.status: Status = "cancelled"
        self.detail = ""
        self.admitted = hits.Admitted()
        self.answer: str | None = None
        self.notes: list[str] = []  # on what the query had to lose
        self.own_notes: list[str] = []  # from the provider
        self.cached = False  # by a team server
        self.failure: Failure | None = None
        self.hedge = False  # it was started because another was overdue
        self.postponed = False  # skipped only because others could be asked sooner
        self.started = self.ended = time.monotonic()
        self.asked: float | None = None
        self.hedge_delay = resources.ledger.health(provider).hedge_delay(provider)
        self._plan = plan
        self._resources = resources
        self._stated_rate: float | None = None

    async def run(self, slot_wait: float | None) -> None:
        """`slot_wait` bounds the wait for a rate slot; None means that no other provider is left."""
        query, self.notes = adapt(self._plan.query, self.provider)
        try:
            if self.provider.url:
                self._resources.network.pool(self.provider.url)  # its imports must not come between slot and send
            await self.slot.take(self._plan.timeout if slot_wait is None else slot_wait, last_resort=slot_wait is None)
            self.asked = time.monotonic()
            async with asyncio.timeout(self.provider.time_limit):
                with net.resends_approved_by(self.slot.take_another):
                    self._accept(await self.provider.search(query, SourceCall(self.slot, self._resources)))
        except Skipped as skip:
            self.status, self.detail, self.postponed = "skipped", skip.why, skip.for_now
        except Exception as error:
            self.failure = failure = as_failure(error, self.provider)
            failure.detail = self._resources.config.masker.known(failure.detail)
            self.status, self.detail = failure.kind, explain.cause(self.provider, failure.kind, failure.detail)
        finally:
            self.ended = time.monotonic()

    def miss_deadline(self) -> None:
        """End as a timeout. That counts against the provider, unless it started late or the caller was in a hurry."""
        self.status, self.detail = "timeout", f"{explain.PAST_DEADLINE} {self._plan.timeout:.3g} s"
        seconds = 0 if self.asked is None else self.ended - self.asked
        overdue = seconds >= self.hedge_delay
        if overdue or (self._plan.query.timeout is None and seconds >= self._plan.timeout / 2):
            self.failure = Failure("timeout", self.detail, cooldown=overdue)

    def report(self, search_began: float) -> Attempt:
        ms, start_ms = round(1000 * (self.ended - self.started)), round(1000 * (self.started - search_began))
        wait_ms = round(1000 * (self.asked - self.started)) if self.asked else 0
        return Attempt(self.provider.name, self.status, ms, start_ms, self.detail, wait_ms, self.hedge)

    def patches(self) -> list[Patch]:
        """What this attempt showed, for the provider's records."""
        if self.asked is None:
            return [] if self.slot.taken_at is None else [self.slot.refund()]
        seconds, user = self.ended - self.asked, self._plan.query.caller.user
        overtaken = self.status == "cancelled" and seconds >= self.hedge_delay  # cut short sooner, it shows nothing

        def learn(health: Health) -> None:
            if self.status in ("ok", "empty"):
                empty = self.admitted == hits.Admitted()
                health.answered(
                    self.provider, seconds, self._stated_rate, None if empty and self._plan.narrowed else empty
                )
            elif self.failure:
                health.failed(self.failure, user)
            elif overtaken:
                health.lost_to_hedge(user)

        sent = self.failure is None or self.failure.sent
        tally = _tally(self.slot, SLOW if overtaken else self.status, sent)
        return [
            self._resources.ledger.change_health(self.provider, learn),
            *tally,
            *_shared_waits(self.provider, self.failure),
        ]

    def _accept(self, found: Found) -> None:
        masker, plan = self._resources.config.masker, self._plan
        wanted = plan.query.count if plan.width == 1 else None  # a merge ranks them all
        self.admitted = hits.admit(found.hits, self.provider.name, plan.domains, masker, plan.query.since, wanted)
        if found.hits and self.admitted == hits.Admitted():
            raise Failure("bad_reply", "none of its results had a usable address")
        if found.answer and not self.admitted.ruled_out:  # or it would retell a page that the rules keep out
            self.answer = masker.known(clean(found.answer[: hits.MAX_TEXT_CHARS])).strip()
        self.own_notes = [shorten(masker.known(one_line(note)), _NOTE_WEIGHT) for note in found.notes[:_MOST_NOTES]]
        self.status = "ok" if self.admitted.hits else "empty"
        self._stated_rate, self.cached = found.rate, found.cached


@asynccontextmanager
async def metered(
    source: Source, resources: Resources, user: str = "", wait: float = SLOT_WAIT_SECONDS, last_resort: bool = False
) -> AsyncIterator[SourceCall]:
    """One request outside a search, under the pace, limit and cooldown of the provider with the same name and key.

    Raises Skipped, or whatever went wrong inside as a Failure or a ReadError. Only a refusal starts a cooldown: any
    other failure may be one page's. A `last_resort` is asked even then, as in a search.
    """
    ledger = resources.ledger
    await ledger.begin(Batch(), [source])
    if (health := ledger.health(source)).cooldown and health.refused and not last_resort:
        raise Skipped(explain.cooldown(source, health))
    slot = Slot(source, ledger, user, STORE_TIMEOUT_SECONDS)
    await slot.take(wait, last_resort=last_resort)
    call, patches, began = SourceCall(slot, resources), [], time.monotonic()

    def served(status: Status) -> list[Patch]:
        learnt = ledger.change_health(source, lambda health: health.served(time.monotonic() - began, call.rate))
        return [*_tally(slot, status, sent=True), learnt]

    try:
        with net.resends_approved_by(slot.take_another):
            yield call
        patches = served("ok")
    except ReadError:
        patches = served("empty")
        raise
    except Exception as error:
        failure = as_failure(error, source)
        failure.detail = resources.config.masker.known(failure.detail)
        patches = _tally(slot, failure.kind, failure.sent)
        patches.append(ledger.change_health(source, lambda health: health.failed_to_serve(failure, user)))
        patches += _shared_waits(source, failure)
        raise failure from None
    finally:
        if patches:
            await resources.state.transact_or_memory(Batch(patches=patches))


def _shared_waits(source: Source, failure: Failure | None) -> list[Patch]:
    """The cooldowns that `failure` starts for the vendor's other rate-limit resources."""
    if failure is None or not failure.binds:
        return []
    (health := Health()).failed(failure, "")
    wait = {field: getattr(health, field) for field in ("cause", "detail", "cooldown_until", "only_for")}
    return [Patch(records.health(source, each), set=wait) for each in failure.binds if each != source.rate_resource]


def _tally(slot: Slot, status: str, sent: bool) -> list[Patch]:
    tally = Patch(records.tally(slot.source, records.this_month()), add={status: 1, records.today(): int(sent)})
    return [tally] if sent else [tally, slot.refund()]


def as_failure(error: Exception, source: Source) -> Failure:
    match error:
        case Failure():
            return error
        case TimeoutError():
            return Failure("timeout", f"no answer within {source.time_limit:g} s")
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

"""One request to a provider or a reader: sending it within the rate limits, and recording how it ended."""

import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import httpx2
import msgspec

from webseek.core import limits
from webseek.core.deadline import Deadline
from webseek.core.errors import ReadError, WebseekError
from webseek.core.model import Status
from webseek.engine.resources import Resources
from webseek.engine.state import records
from webseek.engine.state.health import Health
from webseek.engine.state.pacing import Skipped, Slot
from webseek.engine.status import explain
from webseek.providers.base import Failure, Reply, Request
from webseek.providers.source import Source
from webseek.store import Batch, Patch
from webseek.store.resilient import STORE_TIMEOUT_SECONDS
from webseek.system import net

SLOT_WAIT_SECONDS = 1.2  # one slot at one request a second; any longer and the next source is quicker


class SourceCall:
    """The `Call` that a source is given: HTTP through the user's network settings, within one rate slot."""

    def __init__(self, slot: Slot, resources: Resources) -> None:
        self.network = resources.network
        self.session = resources.ledger.health(slot.source).session
        self.rate: float | None = None  # set by a reader whose reply states the key's allowance
        self._slot = slot

    async def send(self, request: Request) -> Reply:
        url = httpx2.URL(request.url)
        if params := _without_none(request.params):
            url = url.copy_merge_params(params)
        headers, body = {"Accept": "application/json", **request.headers}, None
        if request.json is not None:
            headers["Content-Type"], body = "application/json", msgspec.json.encode(_without_none(request.json))
        pacing = (self._slot.renew, self._slot.sent) if self._slot.gap else None
        async with self.network.open(request.method, url, headers, body, around_sending=pacing) as response:
            content = await net.read_body(response, limits.MAX_REPLY_BYTES)
            return Reply(response.status_code, dict(response.headers), content)


@asynccontextmanager
async def metered(
    source: Source, resources: Resources, user: str = "", slot_by: Deadline | None = None, last_resort: bool = False
) -> AsyncIterator[SourceCall]:
    """Make one request outside a search, under the source's rate limit, monthly limit and cooldown.

    Raises Skipped, or whatever went wrong inside as a Failure or a ReadError. Only a refusal starts a cooldown: any
    other failure may be one page's. A `last_resort` is asked even then, as in a search.
    """
    ledger = resources.ledger
    await ledger.begin(Batch(), [source])
    if (health := ledger.health(source)).cooldown and health.refused and not last_resort:
        raise Skipped(explain.cooldown(source, health))
    slot = Slot(source, ledger, user, STORE_TIMEOUT_SECONDS)
    await slot.take(slot_by or Deadline.after(SLOT_WAIT_SECONDS), last_resort=last_resort)
    call, patches, began = SourceCall(slot, resources), [], time.monotonic()

    def served(status: Status) -> list[Patch]:
        health_patch = ledger.change_health(source, lambda health: health.served(time.monotonic() - began, call.rate))
        return [*usage_patches(slot, status, sent=True), health_patch]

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
        patches = usage_patches(slot, failure.kind, failure.sent)
        patches.append(ledger.change_health(source, lambda health: health.failed_to_serve(failure, user)))
        patches += shared_cooldowns(source, failure)
        raise failure from None
    finally:
        if patches:
            await resources.state.transact_or_memory(Batch(patches=patches))


def shared_cooldowns(source: Source, failure: Failure | None) -> list[Patch]:
    """The cooldowns that `failure` starts for the vendor's other rate-limit resources."""
    if failure is None or not failure.binds:
        return []
    (health := Health()).failed(failure, "")
    wait = {field: getattr(health, field) for field in ("cause", "detail", "cooldown_until", "only_for")}
    return [Patch(records.health(source, each), set=wait) for each in failure.binds if each != source.rate_resource]


def usage_patches(slot: Slot, status: str, sent: bool) -> list[Patch]:
    """The patches that count a request by status and day. One that was never sent is refunded."""
    tally = Patch(records.tally(slot.source, records.this_month()), add={status: 1, records.today(): int(sent)})
    return [tally] if sent else [tally, slot.refund()]


def as_failure(error: Exception, source: Source) -> Failure:
    """The Failure that an exception from a source's adapter amounts to."""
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


def _without_none(members: Mapping[str, Any]) -> dict[str, Any]:
    """`members` without those that are None, at any depth."""
    return {
        name: _without_none(value) if isinstance(value, Mapping) else value
        for name, value in members.items()
        if value is not None
    }

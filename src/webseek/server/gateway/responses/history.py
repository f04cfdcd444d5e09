"""What earlier turns found. A `web_search_call` has no field for its text, so that is kept here under its id."""

import asyncio
import hashlib
import secrets
from typing import TypeVar

import msgspec
from msgspec import Struct

from webseek.core.data import dig
from webseek.core.limits import MIB
from webseek.core.model import Caller
from webseek.server.gateway.responses.sources import Source, Sources
from webseek.server.gateway.responses.toolset import Toolset
from webseek.server.gateway.responses.wire import CLIENT_CALLS, OWN_ITEM, Json, is_own
from webseek.server.service import Service
from webseek.store import Batch, CacheEntry, Lookup, Namespace

T = TypeVar("T")

KEPT = Namespace("hosted", budget=64 * MIB)
_GONE = "This result is no longer kept. If you still need it, call the tool again."


class KeptCall(Struct, frozen=True):
    """One call of our tools, and its output."""

    tool: str
    call_id: str
    arguments: str
    output: str
    sources: list[Source] = []

    def call_item(self, toolset: Toolset) -> Json:
        name = toolset.names[self.tool]
        return {"type": "function_call", "call_id": self.call_id, "name": name, "arguments": self.arguments}

    def output_item(self) -> Json:
        return {"type": "function_call_output", "call_id": self.call_id, "output": self.output}


class Continuation(Struct, frozen=True):
    """Where a response ended at an upstream that stores them. The client knows only the id of its first round."""

    response_id: str
    unsent: list[Json]  # the outputs of our calls in the last round
    sources: list[Source]


def item_ids(count: int) -> list[str]:
    """Ids for the calls of one round. They share a prefix, so that later turns can group them as the model did."""
    prefix = OWN_ITEM + secrets.token_hex(16)
    return [f"{prefix}_{number}" for number in range(count)]


class History:
    """One client's kept results, for `cache_ttl` seconds."""

    def __init__(self, service: Service, caller: Caller) -> None:
        self._service = service
        self._caller = caller
        self.has_read_memory = False  # it has returned something that may not be stored

    async def keep(self, name: str, value: KeptCall | Continuation, may_store: bool) -> None:
        """Keep `value`. What a provider's terms forbid storing stays in this process's memory."""
        async with self._service.engine(self._caller) as engine:
            if ttl := engine.config.settings.cache_ttl:
                batch = Batch(entry=CacheEntry(KEPT, self._key(name), msgspec.json.encode(value), ttl))
                if may_store:
                    await engine.state.transact_or_memory(batch)
                else:
                    engine.state.transact_in_memory(batch)

    async def get(self, name: str, kind: type[T]) -> T | None:
        async with self._service.engine(self._caller) as engine:
            if not (ttl := engine.config.settings.cache_ttl):
                return None
            batch = Batch(lookup=Lookup(KEPT, self._key(name), ttl))
            kept = engine.state.transact_in_memory(batch).cached
            self.has_read_memory |= bool(kept)
            kept = kept or (await engine.state.transact_or_memory(batch)).cached
        try:
            return msgspec.json.decode(kept or b"", type=kind)
        except (msgspec.DecodeError, UnicodeError):
            return None

    async def replay(self, items: list[Json], toolset: Toolset, sources: Sources) -> list[Json]:
        """The input for the upstream, with each `web_search_call` as a function call and its output."""
        searches = {index: item for index, item in enumerate(items) if _is_search(item)}
        kept = dict(zip(searches, await asyncio.gather(*map(self._recall, searches.values())), strict=True))
        replayed: list[Json] = []
        outputs: list[Json] = []  # they wait until the round's other calls are in
        for index, item in enumerate(items):
            call = kept.get(index)
            is_new_round = index - 1 in kept and _round(items[index - 1]) != _round(item)
            if is_new_round if call else item.get("type") not in CLIENT_CALLS:
                replayed += outputs
                outputs = []
            replayed.append(call.call_item(toolset) if call else toolset.for_upstream(item))
            if call:
                outputs.append(call.output_item())
                sources.add(call.sources)
        return replayed + outputs

    async def _recall(self, item: Json) -> KeptCall:
        if is_own(item) and (kept := await self.get(item["id"], KeptCall)):
            return kept
        query, url = dig(item, "action", "query") or dig(item, "action", "queries", 0), dig(item, "action", "url")
        tool, arguments = ("web_read", {"url": url}) if url else ("web_search", {"query": query or ""})
        call_id = str(item.get("id") or item_ids(1)[0])
        return KeptCall(tool, call_id, msgspec.json.encode(arguments).decode(), _GONE)

    def _key(self, name: str) -> str:
        return hashlib.sha256(msgspec.json.encode((self._caller.user, self._caller.trusted, name))).hexdigest()


def _is_search(item: Json) -> bool:
    return item.get("type") == "web_search_call" or is_own(item)  # the latter may be an `item_reference`


def _round(item: Json) -> str:
    return str(item.get("id")).rpartition("_")[0]

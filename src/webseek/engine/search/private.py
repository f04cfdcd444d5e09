"""Keeping a query from the providers when it names a private host, whose name and topic are nobody else's business."""

import asyncio

from msgspec.structs import replace

from webseek.core.errors import UsageError
from webseek.engine.resources import Resources
from webseek.engine.search.plan import Plan
from webseek.engine.search.targets import start_of
from webseek.fetch.guard import Guard, is_private
from webseek.providers.registry import TEAM


async def without_providers_if_private(plan: Plan, resources: Resources) -> Plan:
    """`plan`, with no provider but the team's own server if it names a private host. Raises if nothing is left."""
    caller = plan.query.caller
    guard = Guard(resources.config.settings.read.allow_hosts, caller.trusted)
    # A look-up reaches the name's own servers, so it is only for a host that may be contacted.
    contacted = {target.start.host for target in plan.sites.direct}
    starts = [start_of(rule) for rule in plan.sites.named]
    verdicts = await asyncio.gather(*(is_private(each, guard, resolve=each.host in contacted) for each in starts))
    host = next((start.host for start, verdict in zip(starts, verdicts, strict=True) if verdict), None)
    if host is None:
        return plan
    servers = [each for each in plan.providers if resources.chain.type_of(each.name) == TEAM]
    if not (servers or plan.sites.direct or plan.has_local_sources):
        why = (
            " ".join(plan.sites.refusals) or "To search it, name it alone with `search_sites` on, or add it to `docs`."
        )
        raise UsageError(f"{host} is a private host, so no provider was asked. {why}")
    return replace(plan, providers=servers, unusable=[], cache_key=None)

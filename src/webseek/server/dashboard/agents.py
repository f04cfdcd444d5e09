"""The Agents view: doctor's checks of each agent, using recorded provider health instead of test searches."""

import asyncio

from msgspec.structs import replace

from webseek.agents.catalog import AGENTS
from webseek.config.load import Config
from webseek.core.errors import DisabledError
from webseek.doctor.agents import agent_verdicts
from webseek.doctor.report import Check, Verdict, pasteable
from webseek.engine.status import reports, validation
from webseek.engine.status.reports import ProviderReport
from webseek.engine.status.verdict import State
from webseek.system import loop

_UNTESTED = "No provider is known to answer yet. Test one under Providers, or run `webseek doctor`."


async def examine(config: Config, providers: list[ProviderReport]) -> dict[str, object]:
    """The data for the Agents view. The checks run on their own event loop, since they block on many file reads."""
    verdicts = await asyncio.to_thread(loop.run, agent_verdicts(config))
    search = pasteable(Check("providers", "chain", *_search_verdict(config, providers)), config.masker)
    found = [
        replace(
            each,
            state="fail" if search.verdict == "fail" and each.state != "not_set_up" else each.state,
            checks=[pasteable(check, config.masker) for check in each.checks],
        )
        for each in verdicts
    ]
    names = {each.name for each in verdicts}
    others = [each.label for each in AGENTS if not (each.name in names or each.on_request)]
    return {"search": search, "found": found, "others": others}


def _search_verdict(config: Config, providers: list[ProviderReport]) -> tuple[Verdict, str]:
    try:
        config.require_enabled()
    except DisabledError as error:
        return "fail", str(error)
    failed: tuple[State, ...] = ("needs_setup", "held_back", "resting", "failing", "empty")
    if cause := validation.warning(config) or reports.outage(providers, failed):
        return "fail", cause
    if any(each.asked and each.state == "ready" for each in providers):
        return "ok", "A provider answered its last search."
    return "note", _UNTESTED

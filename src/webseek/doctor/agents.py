"""Checks each agent's installation: that it starts, is up to date, gets enough time and keys, and has no conflicts."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from webseek.agents import search_servers
from webseek.agents.base import Agent, ModelRoute, Remark, Start
from webseek.agents.catalog import AGENTS
from webseek.agents.environment import lost_variables
from webseek.agents.hosts import ccs
from webseek.agents.launch import Launch, launch_for
from webseek.agents.setup.operations import Install
from webseek.agents.setup.receipt import Receipt
from webseek.config.load import Config
from webseek.core.errors import ConfigError
from webseek.doctor.model_route import check_route
from webseek.doctor.probes import Probe, probe
from webseek.doctor.report import Check, Verdict

_WORST_FIRST: tuple[Verdict, ...] = ("fail", "warn", "ok", "note")


class AgentVerdict(Struct, frozen=True):
    """The result of checking one agent. `state`, `words` and `fix` come from its most severe check."""

    name: str
    label: str
    state: Literal["ok", "warn", "fail", "not_set_up"]
    words: str
    fix: str
    checks: list[Check]
    searched: bool = False  # whether a search succeeded by every route; "ok" alone means that they start


class AgentChecks(Struct, frozen=True):
    checks: list[Check]
    set_up: list[AgentVerdict]


async def check_agents(config: Config, search: bool) -> AgentChecks:
    verdicts = await agent_verdicts(config, search)
    checks = [check for verdict in verdicts for check in verdict.checks]
    if not checks:
        checks = [Check("agents", "none", "note", "No agent was found. `webseek setup AGENT` sets one up by name.")]
    try:
        Receipt.load()
    except ConfigError as error:
        checks.insert(0, Check("agents", "setup", "warn", str(error)))
    return AgentChecks(checks, [each for each in verdicts if each.state != "not_set_up"])


async def agent_verdicts(config: Config, search: bool = False) -> list[AgentVerdict]:
    """A verdict on each agent that is installed or set up. Starts their servers, and searches only if `search`."""
    launch, receipt = launch_for(config), Receipt()
    with suppress(ConfigError):
        receipt = Receipt.load()
    agents = [each for each in AGENTS if each.found or receipt.names(each) or (each.on_request and each.set_up)]
    starts = [(agent, start) for agent in agents if agent.set_up for start in agent.starts()]
    probes = await _probe_all([start for _, start in starts], search, launch)
    verdicts = []
    for agent in agents:
        own = [(start, found) for (owner, start), found in zip(starts, probes, strict=True) if owner is agent]
        # One at a time: a local server holds one model.
        routes = [(each, await check_route(each, config.settings, search)) for each in agent.model_routes() if own]
        checks = list(dict.fromkeys(_AgentChecker(agent, config, launch, receipt).checks(own, routes)))
        worst = min(checks, key=lambda check: _WORST_FIRST.index(check.verdict))
        state = worst.verdict if worst.verdict != "note" and (own or worst.verdict == "fail") else "not_set_up"
        shown = checks[0] if state == "not_set_up" else worst
        words = shown.message.removesuffix(shown.fix).strip()
        searched = state in ("ok", "warn") and all(found.searched and not found.declined for _, found in own)
        searched = searched and not any(problem for _, problem in routes)
        verdicts.append(AgentVerdict(agent.name, agent.label, state, words, shown.fix, checks, searched))
    return verdicts


async def _probe_all(starts: list[Start], search: bool, launch: Launch) -> list[Probe]:
    """Probe all processes concurrently. The first search runs alone to fill the cache, so the rest spend no quota."""
    deadline = launch.deadline
    waiting = [
        partial(probe, _uncached_if_env_differs(each, launch), search and each.searches, deadline) for each in starts
    ]
    first = [await waiting.pop(0)()] if search and waiting else []
    probes = first + await asyncio.gather(*(each() for each in waiting))
    for at, (start, found) in enumerate(zip(starts, probes, strict=True)):
        if len(starts) > 1 and _is_late(start, found):  # perhaps only because the others were starting too
            alone = await probe(start, False, deadline)
            probes[at] = found if alone.start_error else replace(found, ms=alone.ms)
    return probes


def _uncached_if_env_differs(start: Start, launch: Launch) -> Start:
    """`start` with the cache off if its keys or proxy differ from this shell's, where a hit would prove nothing."""
    alike = all(start.env.get(name, "") == os.environ.get(name, "") for name in (*launch.keys, *launch.variables))
    return start if alike else replace(start, env=start.env | {"WEBSEEK_CACHE_TTL": "0"})


def _is_late(start: Start, found: Probe) -> bool:
    return start.startup_wait is not None and found.ms > 1000 * start.startup_wait


class _AgentChecker:
    """Produces the checks for one agent."""

    def __init__(self, agent: Agent, config: Config, launch: Launch, receipt: Receipt) -> None:
        self._agent, self._config, self._launch, self._receipt = agent, config, launch, receipt
        self._repair = f"Run `webseek setup {agent.name}`."

    def checks(
        self, probed: list[tuple[Start, Probe]], routes: list[tuple[ModelRoute, Remark | None]]
    ) -> Iterator[Check]:
        was_set_up = bool(self._receipt.of(self._agent))
        try:
            for start, found in probed:
                yield from self._start(start, found)
            for route, problem in routes:
                yield self._route(route, problem)
            if starts := self._agent.starts():
                for remark in lost_variables(starts[0], self._config, self._launch):
                    yield self._check("warn", remark.text, remark.fix)
                for remark in self._agent.conflicts(self._config):
                    yield self._check("warn", remark.text, remark.fix)
                yield from self._files()
            elif was_set_up:
                yield self._check("fail", "The configuration that setup wrote is gone.", self._repair)
            else:
                yield self._check("note", "It is not set up.", self._repair)
            yield from self._other_config(bool(starts))
        except ConfigError as error:
            yield self._check("fail" if was_set_up else "warn", str(error))

    def _start(self, start: Start, found: Probe) -> Iterator[Check]:
        if found.start_error:
            yield self._check("fail", f"Its {start.kind} is broken: {found.start_error}.", self._repair)
            return
        session = f" {start.session}" if start.session else ""
        if found.error:
            failed = f"Its {start.kind} starts, but cannot search{session}: {found.error}"
            yield self._check("fail", failed, ms=found.ms)
        elif found.declined:
            fix = next((remark.fix for remark in self._agent.conflicts(self._config)), "")
            aside = f"Its {start.kind} starts, but does not answer{session}."
            yield self._check("warn" if start.assumed else "fail", aside, fix, found.ms)
        else:
            did = f"Its {start.kind} {'starts' if start.kind == 'MCP server' else 'runs'} in {found.ms} ms"
            searched = f", and searches{session}." if found.searched else f"{session}. No search was sent."
            yield self._check("ok", did + searched, ms=found.ms)
        if _is_late(start, found):
            late = f"{self._agent.label} waits only {start.startup_wait:g} s, so its first turn goes without search."
            yield self._check("warn", late, start.startup_fix)
        if start.timeout and start.timeout <= (deadline := self._launch.deadline):
            short = f"Its call timeout is {start.timeout:g} s, and a search may take {deadline:g} s."
            yield self._check("warn", short, f"{self._repair} If you chose that limit, raise it.")

    def _route(self, route: ModelRoute, problem: Remark | None) -> Check:
        if problem:
            return self._check("fail" if problem.fatal else "warn", problem.text, problem.fix)
        return self._check("ok", f"With `{route.session}`, tools reach {route.model} through {route.provider}.")

    def _files(self) -> Iterator[Check]:
        install = Install(self._agent, self._launch, self._receipt)
        if stale := install.preview():
            differs = "differs from what setup writes; setup keeps a copy" if stale[0].backup else "is out of date"
            yield self._check("warn", f"{stale[0].path} {differs}.", self._repair)
        for offer in (each for each in install.open_offers() if each.default):  # the others repeat a route's fix
            yield self._check("note", f"`webseek setup {self._agent.name}` offers: {offer.question}")
        for error in install.errors:
            yield self._check("warn", error)
        for line in [] if self._agent.model_routes() else self._agent.advice():  # a route's check says more
            yield self._check("note", line)

    def _other_config(self, set_up: bool) -> Iterator[Check]:
        for remark in self._agent.remarks():
            yield self._check("fail" if remark.fatal and set_up else "warn", remark.text, remark.fix)
        for server in search_servers.find(self._agent):
            fix = "" if server.name == ccs.SERVER else "Remove it, or let `webseek setup` make it a provider."
            yield self._check(
                "warn" if set_up else "note", f"Another search tool: {server.name} in {server.file}.", fix
            )

    def _check(self, verdict: Verdict, words: str, fix: str = "", ms: int | None = None) -> Check:
        return Check("agents", self._agent.name, verdict, f"{words} {fix}".strip(), ms, fix)

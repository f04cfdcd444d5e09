"""Each agent's installation: alive, current, patient enough, given its keys, and alone."""

from collections.abc import Iterator
from functools import partial

from webseek.agents.base import Agent, Start
from webseek.agents.catalog import AGENTS
from webseek.agents.hosts import ccs
from webseek.agents.launch import Launch, launch_for
from webseek.agents.setup import rivals
from webseek.agents.setup.reach import lost_variables
from webseek.agents.setup.receipt import Receipt
from webseek.agents.setup.run import Install
from webseek.config.load import Config
from webseek.core.errors import ConfigError
from webseek.doctor.probes import Dead, probe
from webseek.doctor.report import Check
from webseek.system import loop


def check_agents(config: Config, search: bool) -> Iterator[Check]:
    launch = launch_for(config)
    try:
        receipt = Receipt.load()
    except ConfigError as error:
        receipt = Receipt()
        yield Check("agents", "setup", "warn", str(error))
    recorded = {(record.agent, record.folder) for record in receipt.records}
    agents = [each for each in AGENTS if each.found or each.set_up or (each.name, str(each.folder)) in recorded]
    if not agents:
        yield Check("agents", "none", "note", "No agent was found. `webseek setup AGENT` sets one up by name.")
    for agent in agents:
        was_set_up = (agent.name, str(agent.folder)) in recorded
        try:
            starts = agent.starts()
            for start in starts:
                yield from _check_start(agent, start, launch, search)
            if starts:
                for line in lost_variables(starts[0], config, launch):
                    yield Check("agents", agent.name, "warn", line)
                yield from _check_files(Install(agent, launch, receipt))
            else:
                state = "What setup put in is gone" if was_set_up else "It is not set up"
                yield Check("agents", agent.name, "fail" if was_set_up else "note", f"{state}. {_repair(agent)}")
            yield from _check_neighbours(agent, bool(starts))
        except ConfigError as error:
            yield Check("agents", agent.name, "fail" if was_set_up else "warn", str(error))


def _check_start(agent: Agent, start: Start, launch: Launch, search: bool) -> Iterator[Check]:
    check = partial(Check, "agents", agent.name)
    try:
        found = loop.run(probe(start, search and not agent.on_request, launch.deadline))
    except Dead as dead:
        yield check("fail", f"Its {start.kind} is a dead entry: {dead}. {_repair(agent)}")
        return
    if found.error:
        yield check("fail", f"Its {start.kind} starts, but cannot search: {found.error}", found.ms)
    else:
        did = f"Its {start.kind} {'starts' if start.kind == 'MCP server' else 'runs'} in {found.ms} ms"
        yield check("ok", did + (", and searches." if found.searched else "."), found.ms)
    if start.patience and found.ms > 1000 * start.patience:
        late = f"{agent.label} waits only {start.patience:g} s, so its first turn goes without search."
        yield check("warn", f"{late} {start.hurry}")
    if start.timeout and start.timeout <= launch.deadline:
        impatient = f"It allows a call {start.timeout:g} s, and a search may take {launch.deadline:g} s."
        yield check("warn", f"{impatient} {_repair(agent)} If you chose that limit, raise it.")


def _check_files(job: Install) -> Iterator[Check]:
    check = partial(Check, "agents", job.agent.name)
    if stale := job.preview():
        yield check("warn", f"{stale[0].path} is out of date. {_repair(job.agent)}")
    for offer in job.open_offers():
        yield check("note", f"`webseek setup {job.agent.name}` offers: {offer.question}")
    for error in job.errors:
        yield check("warn", error)
    for line in job.agent.advice():
        yield check("note", line)


def _check_neighbours(agent: Agent, set_up: bool) -> Iterator[Check]:
    check = partial(Check, "agents", agent.name)
    for remark in agent.remarks():
        yield check("fail" if remark.fatal and set_up else "warn", remark.text)
    for server in rivals.search_servers(agent):
        fix = "" if server.name == ccs.SERVER else " Remove it, or let `webseek setup` make it a provider."
        yield check("warn" if set_up else "note", f"A rival search tool: {server.name} in {server.file}.{fix}")


def _repair(agent: Agent) -> str:
    return f"Run `webseek setup {agent.name}`."

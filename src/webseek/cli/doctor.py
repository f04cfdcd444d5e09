"""`webseek doctor`: runs the checks and prints the report."""

import argparse
import itertools
import os
import platform
from contextlib import suppress

from webseek.cli import asking, output
from webseek.config.keys import Keys
from webseek.config.load import Config
from webseek.core.errors import ConfigError, WebseekError
from webseek.core.masking import Masker
from webseek.core.model import SearchError
from webseek.core.version import __version__
from webseek.doctor.agents import AgentVerdict, check_agents
from webseek.doctor.packages import check_packages
from webseek.doctor.providers import check_providers, paid_providers
from webseek.doctor.report import Check, Report, pasteable
from webseek.doctor.settings import check_settings
from webseek.doctor.sites import check_sites
from webseek.engine.search.chain import Chain
from webseek.system import loop

EXAMPLE = "webseek doctor --yes"

_STYLES = {"ok": "green", "note": "dim", "warn": "yellow", "fail": "bold red"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-y", "--yes", action="store_true", help="also try the providers that spend money or quota")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    checks: list[Check] = []
    agents: list[AgentVerdict] = []
    masker = Masker(os.environ)
    with suppress(ConfigError):
        masker = Masker(Keys().everything())
    try:
        config = Config()
        masker = config.masker
        checks += check_settings(config)
        code, agents = _run_checks(config, args, checks)
    except WebseekError as error:
        checks.append(Check("settings", "settings", "fail", str(error)))
        code = error.exit_code
    checks = [pasteable(check, masker) for check in checks]
    report = Report(code == 0, code, __version__, platform.python_version(), platform.system(), checks)
    if args.json:
        output.print_json(report)
    else:
        _print(report, agents)
    return code


def _run_checks(config: Config, args: argparse.Namespace, checks: list[Check]) -> tuple[int, list[AgentVerdict]]:
    """Append all but the settings' checks to `checks`. Returns the exit code and the agents that are set up."""
    config.require_enabled()
    chain, spend = Chain(config), args.yes
    if (paid := paid_providers(chain)) and not spend and asking.can_ask():
        spend = asking.confirm(f"Try {', '.join(each.name for each in paid)} too? That spends some quota.", False)
    with output.index_progress() as on_index:
        providers = loop.run(check_providers(config, chain, spend, on_index))
    agents = loop.run(check_agents(config, providers.may_search))
    checks += [*providers.checks, *check_sites(config), *loop.run(check_packages(config)), *agents.checks]
    if not providers.works:
        return SearchError.exit_code, agents.set_up
    return ConfigError.exit_code if any(check.verdict == "fail" for check in agents.checks) else 0, agents.set_up


def _print(report: Report, agents: list[AgentVerdict]) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True, highlight=False, force_terminal=output.on_terminal())
    console.print(f"webseek {report.version}, Python {report.python}, {report.system}")
    for section, group in itertools.groupby(report.checks, lambda check: check.section):
        checks = list(group)
        width = max(len(check.subject) for check in checks)
        console.print(Text(f"\n{section.capitalize()}", "bold"))
        for check in checks:
            verdict = (f"{check.verdict:<4}", _STYLES[check.verdict])
            console.print(Text.assemble("  ", verdict, f"  {check.subject:<{width}}  {check.message}"))
    tried = any(check.section == "providers" and check.verdict == "ok" for check in report.checks)
    fine = _success_summary(agents) if tried else "Nothing is known to be wrong, but no provider answered a test."
    broken = f"Search does not work{' everywhere' if tried else ''}. The lines marked fail say why."
    console.print(f"\n{fine if report.ok else broken}")


def _success_summary(agents: list[AgentVerdict]) -> str:
    if not agents:
        return "Search works from the command line. No agent is set up."
    if unproven := [each.label for each in agents if not each.searched]:
        return f"Search works from the command line. It was not shown to work in: {', '.join(unproven)}."
    doubts = any(each.state == "warn" for each in agents)
    return "The test searches were answered, but see the lines marked warn." if doubts else "Search works."

import argparse

from webseek.cli import output
from webseek.cli.state import reports
from webseek.engine.explain import duration
from webseek.engine.status import ProviderReport

EXAMPLE = "webseek providers --json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    providers = reports()
    if args.json:
        output.print_json({"providers": providers})
        return 0
    rows = [
        (number if each.in_chain else "-", each.name, each.recipient, _key(each), f"{each.latency_ms} ms", _state(each))
        for number, each in enumerate(providers, 1)
    ]
    output.print_table(("#", "provider", "sees the queries", "key", "usual", "state"), rows)
    return 0


def _key(report: ProviderReport) -> str:
    return "keyless" if report.keyless else report.key_env or "-"


def _state(report: ProviderReport) -> str:
    if report.problem:
        return report.problem
    if report.rest_cause:
        return f"resting for {duration(report.resting_seconds)}: {report.rest_cause}"
    if report.monthly_limit is not None and (report.used is None or report.used >= report.monthly_limit):
        return "held back by its monthly_limit"
    return "ready" if report.in_chain else "not in the chain"

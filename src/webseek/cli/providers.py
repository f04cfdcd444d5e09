"""`webseek providers`: shows the chain, the readers and their health."""

import argparse

from webseek.cli import output
from webseek.cli.state import reports
from webseek.config.load import Config
from webseek.engine.status.reports import ProviderReport, summary

EXAMPLE = "webseek providers --json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    config = Config()
    providers, readers = reports(config)
    if args.json:
        output.print_json({"providers": providers, "readers": readers})
        return 0
    rows = [(number if each.asked else "-", *_row(each)) for number, each in enumerate(providers, 1)]
    output.print_table(("#", "provider", "sees the queries", "key", "latency", "state"), rows)
    print(f"{summary(config, providers).order}\n")
    output.print_table(("reader", "sees the address", "key", "latency", "state"), [*map(_row, readers)])
    return 0


def _row(report: ProviderReport) -> tuple[str, ...]:
    key = "keyless" if report.keyless else report.key_env or "-"
    latency = f"{report.latency_ms} ms" + ("" if report.timings_ms else " expected")
    state = f"{report.verdict}: {report.cause}. {report.fix}" if report.cause else report.verdict
    return report.name, report.recipient, key, latency, state

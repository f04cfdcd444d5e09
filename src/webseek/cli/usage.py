"""`webseek usage`: shows this month's request counts and limits."""

import argparse

from webseek.cli import output
from webseek.cli.state import reports, with_store
from webseek.config.load import Config
from webseek.engine.search.chain import Chain
from webseek.engine.state.records import this_month
from webseek.engine.status.reports import ProviderReport, resume_counting

EXAMPLE = "webseek usage"
_SHOWN = ("name", "month", "used", "monthly_limit", "statuses", "days")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reset", action="store_true", help="after store damage, resume from the surviving counts")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    config = Config()
    if args.reset:
        with_store(config, lambda store: resume_counting(Chain(config), store))
    providers, readers = reports(config)
    if args.json:
        output.print_json({"providers": [*map(_fields, providers)], "readers": [*map(_fields, readers)]})
    else:
        columns = (f"requests in {this_month()}", "limit", "outcomes")
        output.print_table(("provider", *columns), [*map(_row, providers)])
        print()
        output.print_table(("reader", *columns), [*map(_row, readers)])
    return 0


def _fields(report: ProviderReport) -> dict[str, object]:
    return {name: getattr(report, name) for name in _SHOWN}


def _row(report: ProviderReport) -> tuple[object, ...]:
    used = "lost; see --reset" if report.used is None else report.used
    outcomes = ", ".join(f"{count} {status}" for status, count in report.statuses.items())
    return report.name, used, "-" if report.monthly_limit is None else report.monthly_limit, outcomes or "-"

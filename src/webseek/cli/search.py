"""`webseek search`: searches the web, local docs and installed packages."""

import argparse
import os
from contextlib import nullcontext

from webseek.cli import output
from webseek.config.load import Config
from webseek.core import limits
from webseek.core.model import Caller, Outcome, Query, SearchError
from webseek.engine.once import render_once, search_once
from webseek.tools.arguments import to_packages, to_period, to_rules

EXAMPLE = 'webseek search "asyncio TaskGroup cancellation" --allow docs.python.org --read'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("query", nargs="+", metavar="QUERY", help="what to look for; put -- before a query that starts with a dash")
    add("--allow", action="append", default=[], metavar="DOMAIN", help="only results from this domain or path")
    add("--block", action="append", default=[], metavar="DOMAIN", help="no results from this domain or path")
    add("-n", type=int, default=Query("").count, metavar="N", help=f"how many results, up to {limits.MAX_COUNT}")
    add("--since", metavar="day|week|month|year", help="only recent pages")
    add("--provider", action="append", default=[], metavar="NAME", help="ask this provider instead of the chain")
    add("--merge", action="store_true", help="ask several providers at once and fuse their rankings")
    add("--docs", action="append", default=[], metavar="DIR|URL", help="also search this folder, site or repository")
    add("--package", action="append", default=[], metavar="NAME[@VERSION]", help="search this package's docs first")
    add("--offline", action="store_true", help="search only local docs and stored indexes")
    add("--read", action="store_true", help="read the top pages and return the passages that answer the query")
    add("--tokens", type=int, metavar="N", help="maximum size of the output, in tokens")
    add("--timeout", type=float, metavar="S", help="seconds for the whole search")
    add("--no-cache", action="store_true", help="neither use nor fill the cache")
    add("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    with output.json_on_error(args.json, lambda error: Outcome("", error=error)):
        config = Config()
        query = Query(
            " ".join(args.query),
            allowed=to_rules(args.allow),
            blocked=to_rules(args.block),
            count=args.n,
            since=to_period(args.since),
            read=args.read,
            tokens=args.tokens,
            timeout=args.timeout,
            providers=tuple(name.strip().lower() for names in args.provider for name in names.split(",")),
            merge=args.merge,
            docs=tuple(args.docs),
            packages=to_packages(args.package),
            caller=Caller(project=os.curdir, any_package=True),
            offline=args.offline,
            cache=not args.no_cache,
        )
        with (
            output.index_progress()
            if query.docs or query.packages or config.settings.docs
            else nullcontext() as on_index
        ):
            outcome = search_once(query, config, on_index)
    if args.json:
        output.print_json(outcome)
    if outcome.error:
        raise SearchError(outcome)
    if args.json:
        return 0
    if output.on_terminal():
        output.print_for_a_person(outcome)
        for note in outcome.notes:
            output.warn(note)
    else:
        print(render_once(outcome, query.tokens, config))
    return 0

"""`webseek capabilities`: shows which agents can search, and how."""

import argparse

from webseek.agents.capabilities import Capabilities, capabilities
from webseek.cli import output

EXAMPLE = "webseek capabilities --json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    with output.json_on_error(args.json, lambda error: Capabilities(error=error)):
        found = capabilities()
    if args.json:
        output.print_json(found)
        return 0
    print(
        f"webseek searches by this route: {found.route}"
        if found.route
        else "webseek has no route. Run `webseek doctor`."
    )
    rows = [
        (agent.name, "yes" if agent.set_up else "no", agent.route or "none", ", ".join(agent.capabilities))
        for agent in found.agents
    ]
    if rows:
        output.print_table(("agent", "set up", "route", "capabilities"), rows)
    else:
        print("No agent was found.")
    return 0

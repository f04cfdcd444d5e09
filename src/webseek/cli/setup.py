"""`webseek setup`: installs webseek into agents, or removes it."""

import argparse

from webseek.agents import catalog, places
from webseek.agents.setup.run import Setup, Terminal
from webseek.cli import asking, output
from webseek.core.errors import UsageError
from webseek.core.text import clean

EXAMPLE = "webseek setup claude codex --yes"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    names = ", ".join(agent.name for agent in catalog.AGENTS)
    add("agents", nargs="*", metavar="AGENT", help=f"{names}; without a name, all that are found")
    add(
        "-y",
        "--yes",
        action="store_true",
        help="do not ask; this chooses no hosted reader, and no provider that spends a key or a plan",
    )
    add("--dry-run", action="store_true", help="show the changes and make none")
    add("--server", metavar="URL", help="search through your team's `webseek serve`")
    add("--remove", action="store_true", help="undo setup's changes")
    add("--purge", action="store_true", help="with --remove: delete webseek's own settings, keys and state too")


def run(args: argparse.Namespace) -> int:
    typed = [name for word in args.agents for name in word.split(",") if name.strip()]
    named = list(dict.fromkeys(map(catalog.named, typed)))
    if args.purge and (named or not args.remove):
        raise UsageError("--purge deletes state that all agents share. Run `webseek setup --remove --purge`.")
    if args.remove and args.server is not None:
        raise UsageError("--server does not go with --remove. To leave one: `webseek config unset providers.team`.")
    setup = Setup(Terminal(_say, output.warn, _confirm if asking.can_ask() else None), args.yes, args.dry_run)
    return setup.remove(named, args.purge) if args.remove else setup.install(named, args.server)


def _say(text: str) -> None:
    print(places.shown(clean(text)), flush=True)


def _confirm(question: str, default: bool) -> bool:
    return asking.confirm(places.shown(clean(question)), default)

"""`webseek keys`: lists, sets and removes API keys."""

import argparse
import getpass
import os
import re
import sys

from webseek.cli import asking, output
from webseek.config.check import VARIABLE_NAME
from webseek.config.keys import store_key
from webseek.config.load import Config
from webseek.core.errors import UsageError
from webseek.providers import registry
from webseek.system import paths

EXAMPLE = "webseek keys set brave"
_MAX_KEY_CHARS = 8_192


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", default="list", metavar="set|remove", help="omit to list the keys that are set"
    )
    parser.add_argument("name", nargs="?", metavar="NAME", help="a provider, or the name of a variable")
    parser.add_argument("stray", nargs="*", help=argparse.SUPPRESS)  # caught here, since argparse would echo it


def run(args: argparse.Namespace) -> int:
    if args.stray or "=" in f"{args.action}{args.name}":
        raise UsageError(
            "A key is never an argument, where others can see it. Run `webseek keys set NAME` to be asked."
        )
    variables = _variables(config := Config())
    if args.action == "list":
        rows = [
            (name, config.keys.name(*own) or own[0], config.keys.place(*own) or "-") for name, own in variables.items()
        ]
        output.print_table(("provider", "variable", "set in"), rows)
        return 0
    action, name = (args.action, args.name) if args.action in ("set", "remove") else ("show", args.action)
    candidates = _candidates(name or "", variables)
    variable = (config.keys.name(*candidates) or candidates[0]).upper()
    if action == "set":
        store_key(variable, _ask(variable))
        print(f"Saved {variable} in {paths.env_file()}.")
    elif action == "remove":
        print(f"Removed {variable}." if store_key(variable, None) else f"{variable} is not in {paths.env_file()}.")
    else:
        print(f"{variable} is set in {place}." if (place := config.keys.place(variable)) else f"{variable} is not set.")
    if action != "show" and os.environ.get(variable, "").strip():
        output.warn(f"{variable} is also set in the environment, which comes first. Unset it there.")
    return 0


def _variables(config: Config) -> dict[str, tuple[str, ...]]:
    """The names of the variables that may hold each provider's key."""
    variables = {name: row.keys for name, row in registry.ROWS.items()}
    for name, table in config.settings.providers.items():
        variables[name] = (table.key_env,) if table.key_env else variables.get(table.type or name, ())
    return {name: own for name, own in variables.items() if own}


def _candidates(name: str, variables: dict[str, tuple[str, ...]]) -> tuple[str, ...]:
    if name.lower() in variables:
        return variables[name.lower()]
    if "_" in name and VARIABLE_NAME.fullmatch(name):
        return (name,)
    raise UsageError(f"Give a variable's name, such as BRAVE_API_KEY, or one of: {', '.join(variables)}.")


def _ask(variable: str) -> str:
    try:
        typed = (
            getpass.getpass(f"{variable} (hidden): ") if asking.can_ask() else sys.stdin.readline(_MAX_KEY_CHARS + 1)
        )
    except (EOFError, UnicodeError):
        typed = ""
    key = typed.lstrip("\ufeff").strip().removeprefix("export ").removeprefix(f"{variable}=").strip("\"'")
    if not re.fullmatch(rf"[!-~]{{1,{_MAX_KEY_CHARS - 1}}}", key):
        raise UsageError("That is not a key, which is one line without spaces. Nothing was saved.")
    return key

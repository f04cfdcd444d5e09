"""Completion scripts, which shtab generates from the commands' own arguments."""

import argparse
import re
import shlex
from importlib import import_module
from typing import Any

import shtab

from webseek.agents.catalog import AGENTS
from webseek.cli.dispatch import COMMANDS
from webseek.config.settings import Settings
from webseek.providers.registry import DOCS, ROWS

EXAMPLE = 'eval "$(webseek completion bash)"      (fish: webseek completion fish | source)'

# Completions for arguments that have no argparse `choices`, by command and argument.
_KNOWN = {
    ("webseek search", "provider"): [*ROWS, DOCS],
    ("webseek setup", "agents"): [agent.name for agent in AGENTS],
    ("webseek keys", "name"): [name for name, row in ROWS.items() if row.keys],
    ("webseek config", "key"): [*Settings.__struct_fields__, "read.allow_hosts", "read.readers"],
}
_ZSH_PREAMBLE = "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }"


class _Parser(argparse.ArgumentParser):
    """A parser that attaches completion values to each argument."""

    def add_argument(self, *names: str, **options: Any) -> argparse.Action:
        action: Any = super().add_argument(*names, **options)
        metavar = str(action.metavar)
        if "FILE" in metavar or "DIR" in metavar:
            action.complete = shtab.FILE if "FILE" in metavar else shtab.DIRECTORY
        spelt_out = metavar.split("|") if "|" in metavar and metavar.islower() else None
        action.choices = action.choices or _KNOWN.get((self.prog, action.dest), spelt_out)
        return action  # type: ignore[no-any-return]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "shell", choices=["bash", "zsh", "fish", "powershell"], help="put the example in its start-up file"
    )


def run(args: argparse.Namespace) -> int:
    parser = _Parser(prog="webseek")
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers()
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        import_module(f"webseek.cli.{name}").add_arguments(command)
        command.add_argument("--debug", action="store_true", help="trace each attempt")
    script = shtab.complete(parser, args.shell)
    if args.shell == "zsh":
        # shtab 1.14 completes only the first of repeated words, and registers under `eval` but not under `source`.
        script = re.sub(r'(?m)^  "\(\*\):+(?=.*[^:]"$)', '  "*:', script)
        script = f"{_ZSH_PREAMBLE}\neval {shlex.quote(script)}"
    print(script)
    return 0

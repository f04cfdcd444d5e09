"""Completion scripts, generated from the commands' own parsers."""

import argparse

from msgspec import Struct

from webseek.agents.catalog import AGENTS
from webseek.cli.dispatch import COMMANDS, parser_for
from webseek.config.settings import Settings
from webseek.providers.registry import DOCS, ROWS

EXAMPLE = 'eval "$(webseek completion bash)"      (fish: webseek completion fish | source)'

# Values that the parsers leave for the commands to check, by command and argument.
_KNOWN = {
    ("search", "provider"): [*ROWS, DOCS],
    ("setup", "agents"): [agent.name for agent in AGENTS],
    ("keys", "name"): [name for name, row in ROWS.items() if row.keys],
    ("config", "key"): list(Settings.__struct_fields__),
}
_BASH = """\
_webseek() {{
  local offers current=${{COMP_WORDS[COMP_CWORD]}}
  case "$COMP_CWORD ${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD-1]}} $current" in
    "1 "*) offers="{commands} --help --version" ;;
{cases}
  esac
  COMPREPLY=($(compgen -W "$offers" -- "$current"))
}}
complete -o default -F _webseek webseek"""
_ZSH_PREAMBLE = """\
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
autoload -Uz bashcompinit && bashcompinit"""


class _Grammar(Struct):
    """What may follow one command. An empty list of values leaves the shell to offer files."""

    switches: list[str] = []
    options: dict[str, list[str]] = {}
    first: list[str] = []  # the word right behind the command
    later: list[str] = []


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh", "fish"], help="put the example in its start-up file")


def run(args: argparse.Namespace) -> int:
    grammars = {command: _grammar(command) for command in COMMANDS}
    if args.shell == "zsh":
        print(_ZSH_PREAMBLE)
    print(_fish(grammars) if args.shell == "fish" else _bash(grammars))
    return 0


def _grammar(command: str) -> _Grammar:
    grammar, places = _Grammar(), []
    for action in parser_for(command)._actions:
        metavar = str(action.metavar)
        spelt_out = metavar.split("|") if metavar.islower() else []
        values = list(action.choices or _KNOWN.get((command, action.dest), spelt_out))
        if not action.option_strings:
            places += [values, values] if action.nargs == "*" else [values]
        elif action.nargs == 0:
            grammar.switches += action.option_strings
        else:
            grammar.options |= dict.fromkeys(action.option_strings, values)
    grammar.first, grammar.later, *_ = [*places, [], []]
    return grammar


def _bash(grammars: dict[str, _Grammar]) -> str:
    cases = []
    for command, grammar in grammars.items():
        patterns = {f'*" {command} {flag} "*': values for flag, values in grammar.options.items()} | {
            f'*" {command} "*" -"*': [*grammar.switches, *grammar.options],
            f'"2 {command} "*': grammar.first,
            f'*" {command} "*': grammar.later,
        }
        cases += [f'    {pattern}) offers="{" ".join(offers)}" ;;' for pattern, offers in patterns.items()]
    return _BASH.format(commands=" ".join(COMMANDS), cases="\n".join(cases))


def _fish(grammars: dict[str, _Grammar]) -> str:
    lines = []
    for command, grammar in grammars.items():
        lines.append(f'-f -n __fish_use_subcommand -a {command} -d "{COMMANDS[command]}"')
        within = f"-n 'contains -- {command} (commandline -opc)[2]'"
        for flag in (*grammar.switches, *grammar.options):
            spelt = f"-l {flag[2:]}" if flag.startswith("--") else f"-s {flag[1:]}"
            values = grammar.options.get(flag)
            takes = "" if values is None else f" -x -a '{' '.join(values)}'" if values else " -r"
            lines.append(f"{within} {spelt}{takes}")
        for comparison, words in (("-eq", grammar.first), ("-gt", grammar.later)):
            if words:
                lines.append(f"{within} -n 'test (count (commandline -opc)) {comparison} 2' -f -a '{' '.join(words)}'")
    return "\n".join(f"complete -c webseek {line}" for line in lines)

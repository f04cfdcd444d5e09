"""Completion scripts, generated from the commands' own parsers."""

import argparse

from webseek.cli.dispatch import COMMANDS, parser_for
from webseek.providers.registry import DOCS, ROWS

EXAMPLE = 'eval "$(webseek completion bash)"'

_VALUES = {"--since": "day week month year", "--provider": " ".join([*ROWS, DOCS]), "--mode": "answer search raw"}
_BASH = """\
_webseek() {{
  local words
  case "${{COMP_WORDS[COMP_CWORD-1]}}" in
{values}
    *) case "$COMP_CWORD:${{COMP_WORDS[1]}}" in
      1:*) words="{commands}" ;;
{arguments}
    esac ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "${{COMP_WORDS[COMP_CWORD]}}"))
}}
complete -o default -F _webseek webseek"""
_ZSH_PREAMBLE = (
    "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }\nautoload -Uz bashcompinit && bashcompinit"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh", "fish"])


def run(args: argparse.Namespace) -> int:
    words = {command: _words(parser_for(command)) for command in COMMANDS}
    print(_fish(words) if args.shell == "fish" else _bash(words, zsh=args.shell == "zsh"))
    return 0


def _words(parser: argparse.ArgumentParser) -> list[str]:
    """A command's flags, and the fixed words that it takes."""
    words: list[str] = []
    for action in parser._actions:
        spelt_out = (
            str(action.metavar).split("|") if str(action.metavar).islower() and "|" in str(action.metavar) else []
        )
        words += action.option_strings or action.choices or spelt_out
    return words


def _bash(words: dict[str, list[str]], zsh: bool) -> str:
    script = _BASH.format(
        values="\n".join(f'    {flag}) words="{values}" ;;' for flag, values in _VALUES.items()),
        commands=" ".join(COMMANDS),
        arguments="\n".join(f'      *:{command}) words="{" ".join(own)}" ;;' for command, own in words.items()),
    )
    return f"{_ZSH_PREAMBLE}\n{script}" if zsh else script


def _fish(words: dict[str, list[str]]) -> str:
    lines = []
    for command, own in words.items():
        lines.append(f'complete -c webseek -f -n __fish_use_subcommand -a {command} -d "{COMMANDS[command]}"')
        for word in own:
            what = f"-l {word[2:]}" if word.startswith("--") else f"-s {word[1:]}" if word[0] == "-" else f"-a {word}"
            values = f" -x -a '{_VALUES[word]}'" if word in _VALUES else ""
            lines.append(f"complete -c webseek -n '__fish_seen_subcommand_from {command}' {what}{values}")
    return "\n".join(lines)

"""Parses the arguments, runs the command, and turns its errors into one line and an exit code.

A command's module has `EXAMPLE`, `add_arguments(parser)` and `run(args) -> int`.
"""

import argparse
import errno
import io
import os
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import NoReturn

from webseek.core.errors import UsageError, WebseekError
from webseek.core.version import __version__

COMMANDS = {
    "search": "Search the web, and local docs.",
    "read": "Read pages or files as Markdown, or just the passages that answer a question.",
    "setup": "Add search to the coding agents on this machine, or remove it.",
    "doctor": "Check that search works, and say how to fix what does not.",
    "providers": "Show the chain, and each provider's health.",
    "usage": "Show this month's requests against their limits.",
    "capabilities": "Show which agents can search, and by what route.",
    "config": "Open the dashboard, or get and set settings.",
    "keys": "Show, set or remove providers' keys.",
    "cache": "Clear the cache and the search history.",
    "mcp": "Serve web_search and web_read over MCP on stdio.",
    "serve": "Serve the dashboard, the HTTP API, MCP and the gateway.",
    "hook": "Answer Claude Code's PreToolUse event for WebSearch.",
    "grounded": "Ask a grounded model, as agent-flow's web-search.sh does.",
    "completion": "Print a shell completion script.",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def parser_for(command: str) -> Parser:
    module = import_module(f"webseek.cli.{command}")
    parser = Parser(
        prog=f"webseek {command}",
        description=COMMANDS[command],
        epilog=f"example:\n  {module.EXAMPLE}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    module.add_arguments(parser)
    parser.add_argument("--debug", action="store_true", help="trace each attempt on stderr, without secrets")
    return parser


def dispatch(argv: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")  # whatever the console's code page
    try:
        code = _run(argv)
        sys.stdout.flush()
        return code
    except WebseekError as error:
        from webseek.cli.output import warn

        warn(str(error))
        return error.exit_code
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        if not _is_broken_pipe(error):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


def _is_broken_pipe(error: OSError) -> bool:
    """Whether the reader of stdout has exited, as in `webseek search …

    head`.
    """
    if sys.platform == "win32" and error.errno == errno.EINVAL:
        from webseek.system.windows import stdout_has_no_reader

        return stdout_has_no_reader()
    return isinstance(error, BrokenPipeError)


def _run(argv: list[str]) -> int:
    if argv[:1] == ["--debug"] and len(argv) > 1:
        argv = [argv[1], "--debug", *argv[2:]]
    command, *rest = argv or ["--help"]
    if command in ("-h", "--help", "help"):
        print(_overview())
        return 0
    if command == "--version":
        print(f"webseek {__version__}")
        return 0
    if command not in COMMANDS:
        from webseek.config.check import suggestion
        from webseek.core.text import quoted

        raise UsageError(f"{quoted(command)} is not a command. {suggestion(command, COMMANDS)}")
    module = import_module(f"webseek.cli.{command}")
    if hasattr(module, "run_unparsed"):  # it keeps another tool's argument syntax
        return int(module.run_unparsed(rest))
    args = _parse(parser_for(command), rest)
    if args.debug:
        os.environ["WEBSEEK_DEBUG"] = "1"
    return int(module.run(args))


def _parse(parser: Parser, argv: list[str]) -> argparse.Namespace:
    """Parse the arguments. Flags may come between positional words, but not after `--`."""
    argv = list(_join_text_options(argv))
    return parser.parse_args(argv) if "--" in argv else parser.parse_intermixed_args(argv)


def _join_text_options(argv: list[str]) -> Iterator[str]:
    """`argv` with `--about X` joined to `--about=X`, since argparse would read an X such as `--force` as a flag."""
    words = iter(argv)
    for word in words:
        text = next(words, None) if word in ("--about", "--find") else None
        yield word if text is None else f"{word}={text}"
        if word == "--":
            yield from words


def _overview() -> str:
    commands = "\n".join(f"  {name:<14}{summary}" for name, summary in COMMANDS.items())
    return (
        "usage: webseek COMMAND [--help] ...\n\nWeb search for every coding agent, on any model.\n\n"
        f"commands:\n{commands}\n\noptions:\n  --version     Print the version.\n\n"
        'example:\n  webseek setup\n  webseek search "asyncio TaskGroup cancellation"'
    )

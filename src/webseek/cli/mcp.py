"""`webseek mcp`: the MCP server on stdio."""

import argparse
import os
import signal
import sys
from contextlib import suppress

EXAMPLE = "codex mcp add webseek -- webseek mcp      (`webseek setup` does this, and what else each agent needs)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--claude-plugin", action="store_true", help="serve Claude Code's plugin and its hook")


def run(args: argparse.Namespace) -> int:
    from webseek.server.mcp.stdio import Session, Wire

    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    project = ""
    with suppress(OSError):  # the folder may have been deleted
        project = os.getcwd()  # noqa: PTH109 - pathlib is 5 ms
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as output, suppress(KeyboardInterrupt):
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a provider's plugin prints must not reach the client
        Session(Wire(output), args.claude_plugin, project).serve(sys.stdin.buffer)
    return 0

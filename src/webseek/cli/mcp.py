import argparse
import gc
import os
from contextlib import suppress

EXAMPLE = "codex mcp add webseek -- webseek mcp      (`webseek setup` does this, and what else each agent needs)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--claude-plugin", action="store_true", help="serve Claude Code's plugin and its hook")


def run(args: argparse.Namespace) -> int:
    gc.disable()  # the SDK's imports make no garbage, and Codex waits only a second for them
    import pydantic

    pydantic.BaseModel.model_config["defer_build"] = True  # of its hundreds of models, a session uses a dozen
    from webseek.server.mcp.stdio import serve
    from webseek.system import loop

    gc.freeze()
    gc.enable()
    with suppress(SystemExit, KeyboardInterrupt):
        loop.run(serve(args.claude_plugin))
    os._exit(0)  # a thread may still be waiting on stdin, and tearing the SDK down takes a quarter of a second

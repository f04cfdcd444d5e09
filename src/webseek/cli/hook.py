"""`webseek hook`: Claude Code's PreToolUse hook. It always exits 0, since status 2 would block the search."""

from __future__ import annotations

import gc
import os
import sys

from webseek.claude import session
from webseek.core.limits import MAX_REQUEST_BYTES

TYPE_CHECKING = False  # avoids importing `typing`
if TYPE_CHECKING:
    import argparse
    from typing import NoReturn

EXAMPLE = """echo '{"tool_name": "WebSearch", "tool_input": {"query": "httpx timeouts"}}' | webseek hook"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--plugin", action="store_true", help="answer the plugin's function hook instead")


def answer_and_exit() -> NoReturn:
    gc.disable()  # most of this process's short life is imports, which make no garbage
    try:
        if "--debug" in sys.argv:
            os.environ["WEBSEEK_DEBUG"] = "1"
        sys.stdout.buffer.write(answer(sys.stdin.buffer.read(MAX_REQUEST_BYTES), for_plugin="--plugin" in sys.argv))
        sys.stdout.flush()
    except Exception as error:
        print(f"webseek: the hook was skipped after {type(error).__name__}. Run `webseek doctor`.", file=sys.stderr)
    finally:
        os._exit(0)  # interpreter shutdown would take a fifth of the run


def answer(event: bytes, for_plugin: bool) -> bytes:
    # The plugin's function hook sets this variable, where the version of Claude Code can run it.
    if session.surely_not_ours() or (os.environ.get("WEBSEEK_FUNCTION_HOOK") and not for_plugin):
        return b"{}" if for_plugin else b""
    from webseek.claude import hook

    event = event.decode("utf-8-sig", "replace").encode()
    return hook.for_plugin(event) if for_plugin else hook.for_classic_hook(event)

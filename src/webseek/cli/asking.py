"""Interactive prompts. They go to stderr, so that stdout holds only the result."""

import sys

from webseek.config.check import SWITCH

_ANSWERS = SWITCH | {"y": True, "n": False}


def can_ask() -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        return False
    if sys.platform == "win32" and sys.stdin is sys.__stdin__:
        from webseek.system.windows import stdin_is_console

        return stdin_is_console()
    return True


def confirm(question: str, default: bool) -> bool:
    """Ask a yes-or-no question. End of input counts as no."""
    while True:
        print(f"{question} {'[Y/n]' if default else '[y/N]'} ", end="", file=sys.stderr, flush=True)
        line = ""
        try:
            line = sys.stdin.readline()
        finally:
            if not line:  # Ctrl-C and Ctrl-D print no newline
                print(file=sys.stderr)
        if not line.strip():
            return default and bool(line)
        if (answer := _ANSWERS.get(line.strip().lower())) is not None:
            return answer

"""The command line: one module for each command, imported only when that command runs."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        # Claude Code starts this for every search, so it skips argparse for speed and ignores unknown flags.
        from webseek.cli.hook import answer_and_exit

        answer_and_exit()
    from webseek.cli.dispatch import dispatch

    sys.exit(dispatch(sys.argv[1:]))

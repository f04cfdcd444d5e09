import argparse

from webseek.cli.state import with_store
from webseek.config.load import Config

EXAMPLE = "webseek cache clear"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["clear"])


def run(_args: argparse.Namespace) -> int:
    cleared = with_store(Config(), lambda store: store.clear())
    print(f"Forgot {cleared} cached {'search or page' if cleared == 1 else 'searches or pages'}, and the history.")
    return 0

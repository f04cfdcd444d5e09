import argparse

from webseek.cli.state import with_store
from webseek.config.load import Config
from webseek.corpora.storage import user_storage

EXAMPLE = "webseek cache clear"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["clear"])


def run(_args: argparse.Namespace) -> int:
    config = Config()
    cleared = with_store(config, lambda store: store.clear())
    print(f"Forgot {cleared} cached {'search or page' if cleared == 1 else 'searches or pages'}, and the history.")
    deleted, busy = user_storage(config).clear()
    if deleted:
        print(f"Deleted {deleted} {'index' if deleted == 1 else 'indexes'} of docs.")
    if busy:
        print(f"Kept {busy} {'index that is' if busy == 1 else 'indexes that are'} in use. Run this again later.")
    return 0

"""Choosing between SQLite and Valkey. Only the chosen one is imported."""

from webseek.store import Store
from webseek.system import paths


def open_store(url: str) -> Store:
    """The store that the `store` setting names. Nothing is opened until the first call."""
    if url:
        from webseek.store.valkey import ValkeyStore

        return ValkeyStore(url)
    from webseek.store.sqlite import SqliteStore

    return SqliteStore(paths.make_home() / "state.db")

"""Access to the shared state store for commands that show or clear it."""

from collections.abc import Callable
from typing import TypeVar

from webseek.config.load import Config
from webseek.core.errors import ConfigError
from webseek.engine.search.chain import Chain
from webseek.engine.status.reports import ProviderReport, provider_reports, reader_reports
from webseek.store import Store, StoreError
from webseek.store.backends import open_store
from webseek.store.resilient import SharedState
from webseek.system import loop

T = TypeVar("T")


def with_store(config: Config, call: Callable[[Store], T]) -> T:
    """Run `call` on the store. Unlike a search, these commands cannot work without it, so a failure is an error."""
    state = SharedState(open_store(config.settings.store))
    try:
        return loop.run(state.call(call))
    except StoreError as error:
        raise ConfigError(f"The shared state cannot be used: {error}. Fix that, then try again.") from None
    finally:
        state.close()


def reports(config: Config) -> tuple[list[ProviderReport], list[ProviderReport]]:
    """The health reports of the providers, and those of the readers."""
    chain = Chain(config)
    return with_store(
        config, lambda store: (provider_reports(config, chain, store), reader_reports(config, chain, store))
    )

"""The engine of a long-lived process, which follows the settings as they are saved."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from webseek.config import file
from webseek.config.load import Config
from webseek.core.errors import ConfigError
from webseek.engine.engine import Engine
from webseek.engine.search.chain import Chain
from webseek.engine.state.ledger import Ledger
from webseek.store.backends import open_store
from webseek.store.resilient import SharedState

log = logging.getLogger("webseek")


class ReloadingEngine:
    """Lends an engine for the current settings, or for the last good ones while a file is broken or half-saved."""

    def __init__(self, overrides: Mapping[str, Any] | None = None) -> None:
        self._overrides = overrides
        self._files: dict[Path, file.Snapshot] = {}  # as they were when the current engine's settings were read
        self._broken: dict[Path, file.Snapshot] | None = None  # as they were when they last failed to load
        self._reloading = asyncio.Lock()
        self._current: Engine | None = None
        self._calls: Counter[Engine] = Counter()  # in flight
        self._ledgers: dict[str, Ledger] = {}  # by the `store` setting

    @asynccontextmanager
    async def use(self) -> AsyncIterator[Engine]:
        """The engine for the settings as they are now. One that has been replaced closes after its last call."""
        if self._current is None:
            config = Config(self._overrides)
            self._current, self._files = self._engine_for(Chain(config), config), file.snapshots(config.files)
        elif self._current.config.stale:
            async with self._reloading:
                await self._reload(self._current)
        engine = self._current
        self._calls[engine] += 1
        try:
            yield engine
        finally:
            self._calls[engine] -= 1
            for old in [each for each, calls in self._calls.items() if not calls and each is not self._current]:
                if self._calls.pop(old, None) is not None:
                    await asyncio.shield(old.aclose())

    async def aclose(self) -> None:
        self._current = None
        while self._calls:
            await self._calls.popitem()[0].aclose()
        while self._ledgers:
            self._ledgers.popitem()[1].state.close()

    async def _reload(self, old: Engine) -> None:
        if not old.config.stale:  # an earlier call has reloaded
            return None
        files = file.snapshots(old.config.files)
        if files == self._broken:
            return None
        if cause := file.unfinished_save(self._files, files):
            return _keep_settings(old, cause)
        try:
            config = await asyncio.to_thread(old.config.reloaded)
            chain = Chain(config)
            if config.settings.enabled:
                chain.check()
            if file.snapshots(old.config.files) != files:
                return _keep_settings(old, "The settings are being saved.")
            self._current, self._files = self._engine_for(chain, config), file.snapshots(config.files) | files
        except ConfigError as error:
            self._broken = files
            _keep_settings(old, str(error))

    def _engine_for(self, chain: Chain, config: Config) -> Engine:
        if (url := config.settings.store) not in self._ledgers:
            self._ledgers[url] = Ledger(SharedState(open_store(url)))
        return Engine(config, chain, ledger=self._ledgers[url])


def _keep_settings(engine: Engine, cause: str) -> None:
    """Warn, once for each cause, that the engine's settings are not the ones on disk."""
    if (warning := f"{cause} The last good settings are still in use.") != engine.warning:
        engine.warning = warning
        log.warning(warning)

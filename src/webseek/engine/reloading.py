"""The engine of a long-lived process, which follows the settings as they are saved."""

import asyncio
import logging
import os
import time
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple

from webseek.config.load import Config
from webseek.core.errors import ConfigError
from webseek.core.limits import MAX_SETTINGS_BYTES
from webseek.engine.engine import Engine
from webseek.engine.search.chain import Chain
from webseek.engine.state.ledger import Ledger
from webseek.store.backends import open_store
from webseek.store.resilient import SharedState

_SAVE_SECONDS = 10.0  # a file that was cut short in place, and has stayed so for this long, is meant that way

log = logging.getLogger("webseek")


class _File(NamedTuple):
    """A file of settings at one moment. One that is missing has no content."""

    content: bytes = b""
    inode: int = 0
    modified: float = 0


class ReloadingEngine:
    """It keeps its last good settings while the ones on disk are broken, half-saved or gone."""

    def __init__(self, overrides: Mapping[str, Any] | None = None) -> None:
        self._overrides = overrides
        self._files: dict[Path, _File] = {}  # as they were when the current engine's settings were read
        self._broken: dict[Path, _File] | None = None  # as they were when they last failed to load
        self._reloading = asyncio.Lock()
        self._current: Engine | None = None
        self._calls: Counter[Engine] = Counter()  # in flight
        self._ledgers: dict[str, Ledger] = {}  # by the `store` setting

    @asynccontextmanager
    async def use(self) -> AsyncIterator[Engine]:
        """The engine for the settings as they are now. One that has been replaced closes after its last call."""
        if self._current is None:
            config = Config(self._overrides)
            self._current, self._files = self._engine_for(Chain(config), config), _look_at(config.files)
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
        if not old.config.stale:  # the call ahead has done it
            return None
        files = _look_at(old.config.files)
        if files == self._broken:
            return None
        if doubt := _unfinished_save(self._files, files):
            return _keep(old, doubt)
        try:
            config = await asyncio.to_thread(old.config.reloaded)
            chain = Chain(config)
            if config.settings.enabled:
                chain.check()
            if _look_at(old.config.files) != files:
                return _keep(old, "The settings are being saved.")
            self._current, self._files = self._engine_for(chain, config), _look_at(config.files) | files
        except ConfigError as error:
            self._broken = files
            _keep(old, str(error))

    def _engine_for(self, chain: Chain, config: Config) -> Engine:
        if (url := config.settings.store) not in self._ledgers:
            self._ledgers[url] = Ledger(SharedState(open_store(url)))
        return Engine(config, chain, ledger=self._ledgers[url])


def _keep(engine: Engine, cause: str) -> None:
    if (warning := f"{cause} The last good settings are still in use.") != engine.warning:
        engine.warning = warning
        log.warning(warning)


def _unfinished_save(before: dict[Path, _File], after: dict[Path, _File]) -> str:
    """Why the files cannot be taken at their word, or "". What a file has lost may be what kept queries private."""
    for path, new in after.items():
        old = before.get(path, _File())
        if old.content.strip() and not new.content.strip():
            return f"{path} is empty or missing; if that is meant, restart webseek."
        cut_short = new.inode == old.inode and old.content.startswith(new.content) and old.content != new.content
        if cut_short and abs(time.time() - new.modified) < _SAVE_SECONDS:
            return f"{path} was cut short just now, as if it were being saved."
    return ""


def _look_at(paths: list[Path]) -> dict[Path, _File]:
    files = {}
    for path in paths:
        try:
            with path.open("rb") as file:
                content, status = file.read(MAX_SETTINGS_BYTES), os.fstat(file.fileno())
            files[path] = _File(content, status.st_ino, status.st_mtime)
        except OSError:
            files[path] = _File()
    return files

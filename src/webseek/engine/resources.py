"""What searches and reads share within a process."""

import asyncio

from webseek.config.load import Config
from webseek.engine.search.chain import Chain
from webseek.engine.state.ledger import Ledger
from webseek.system.net import Network


class Resources:
    """The settings, providers, shared state and connections of one engine."""

    def __init__(self, config: Config, chain: Chain, ledger: Ledger) -> None:
        self.config = config
        self.chain = chain
        self.ledger = ledger
        self.state = ledger.state
        self.network = Network(config.settings.proxy, config.settings.ca_file)
        self._adopted: set[asyncio.Task[object]] = set()

    def adopt(self, task: asyncio.Task[object]) -> None:
        """Keep a task that may outlast its call, until it ends or the engine closes."""
        self._adopted.add(task)
        task.add_done_callback(self._adopted.discard)

    async def aclose(self) -> None:
        for task in self._adopted:
            task.cancel()
        await asyncio.gather(*self._adopted, return_exceptions=True)
        await self.network.aclose()

    def limit_of(self, user: str) -> int | None:
        """The number of calls that a client may make in a month, or None."""
        table = self.config.settings.users.get(user)
        return table.monthly_limit if table else None

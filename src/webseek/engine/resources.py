"""What searches and reads share within a process."""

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

    def limit_of(self, user: str) -> int | None:
        """The number of calls that a client may make in a month, or None."""
        table = self.config.settings.users.get(user)
        return table.monthly_limit if table else None

"""One agent's part in a run of setup. A fault in its files is its own, and stops no other agent."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from webseek.agents.base import Agent, Offer
from webseek.agents.launch import Launch
from webseek.agents.setup import changes
from webseek.agents.setup.changes import Change
from webseek.agents.setup.receipt import Receipt
from webseek.core.errors import ConfigError


class Job:
    def __init__(self, agent: Agent, launch: Launch, receipt: Receipt) -> None:
        self.agent = agent
        self.errors: list[str] = []
        self._launch = launch
        self._receipt = receipt

    def preview(self) -> list[Change]:
        with self._noting_errors():
            return [change for change in self._changes() if change.needed]
        return []

    def carry_out(self) -> None:
        """The files are read again: an agent may have saved its own while the user was being asked."""
        with self._noting_errors():
            changes.carry_out(self._changes(), self._receipt)

    def _changes(self) -> list[Change]:
        raise NotImplementedError

    @contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except ConfigError as error:
            if str(error) not in self.errors:
                self.errors.append(str(error))


class Install(Job):
    def __init__(self, agent: Agent, launch: Launch, receipt: Receipt) -> None:
        super().__init__(agent, launch, receipt)
        self.accepted: list[Offer] = []

    def open_offers(self) -> list[Offer]:
        """The offers that would change something."""
        offers = []
        for offer in self.agent.offers():
            with self._noting_errors():
                planned = changes.installing(self.agent.name, self.agent.folder, offer.wants, self._receipt)
                if any(change.needed and change.stays for change in planned):
                    offers.append(offer)
        return offers

    def _changes(self) -> list[Change]:
        wants = [*self.agent.wants(self._launch), *(want for offer in self.accepted for want in offer.wants)]
        return changes.installing(self.agent.name, self.agent.folder, wants, self._receipt)


class Removal(Job):
    """`everywhere` also covers the agent's other folders: other projects, other values of CLAUDE_CONFIG_DIR."""

    def __init__(self, agent: Agent, launch: Launch, receipt: Receipt, everywhere: bool) -> None:
        super().__init__(agent, launch, receipt)
        self._everywhere = everywhere

    def _changes(self) -> list[Change]:
        name, folder = self.agent.name, self.agent.folder
        ours = [record for record in self._receipt.records if record.agent == name]
        records = [record for record in ours if self._everywhere or record.folder == str(folder)]
        if not ours and not (self._everywhere and self.agent.on_request):
            with suppress(ConfigError):
                records = changes.recognised(name, folder, self.agent.wants(self._launch))
        planned = []
        for record in records:
            with self._noting_errors():
                planned.append(changes.removing(record))
        return planned

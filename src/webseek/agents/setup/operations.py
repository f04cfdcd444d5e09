"""Installation or removal for one agent. An error in its files does not stop the other agents."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from webseek.agents.base import Agent, Offer
from webseek.agents.launch import Launch
from webseek.agents.setup import changes
from webseek.agents.setup.changes import Change
from webseek.agents.setup.receipt import Receipt
from webseek.core.errors import ConfigError
from webseek.system import files, lock


class Operation:
    """The planned changes for one agent. Errors are collected in `errors` instead of raised."""

    def __init__(self, agent: Agent, launch: Launch, receipt: Receipt) -> None:
        self.agent = agent
        self.errors: list[str] = []
        self._launch = launch
        self._receipt = receipt

    def preview(self) -> list[Change]:
        with self._collecting_errors():
            return [change for change in self._changes(self._receipt) if change.needed]
        return []

    def apply(self) -> None:
        """Make the changes. They are planned again, since the files may have changed while the user was asked."""
        with self._collecting_errors():
            receipt = Receipt.load()
            if all(
                not each.needed and each.keep_record == (each.record in receipt.records)
                for each in self._changes(receipt)
            ):
                return
            with lock.editing():
                receipt = Receipt.load()
                changes.apply(self._changes(receipt), receipt)

    def _changes(self, receipt: Receipt) -> list[Change]:
        raise NotImplementedError

    @contextmanager
    def _collecting_errors(self) -> Iterator[None]:
        try:
            yield
        except ConfigError as error:
            if str(error) not in self.errors:
                self.errors.append(str(error))


class Install(Operation):
    def __init__(self, agent: Agent, launch: Launch, receipt: Receipt) -> None:
        super().__init__(agent, launch, receipt)
        self.accepted: list[Offer] = []

    def open_offers(self) -> list[Offer]:
        """The offers that would change something."""
        offers = []
        for offer in self.agent.offers():
            with self._collecting_errors():
                planned = changes.plan_install(self.agent, offer.edits, self._receipt)
                if _writable([change for change in planned if change.needed and change.keep_record]):
                    offers.append(offer)
        return offers

    def _changes(self, receipt: Receipt) -> list[Change]:
        edits = [*self.agent.edits(self._launch), *(edit for offer in self.accepted for edit in offer.edits)]
        return _writable(changes.plan_install(self.agent, edits, receipt))


class Removal(Operation):
    """Removal from one agent.

    `everywhere` also covers the agent's other folders: other projects, and other values of CLAUDE_CONFIG_DIR.
    """

    def __init__(self, agent: Agent, launch: Launch, receipt: Receipt, everywhere: bool) -> None:
        super().__init__(agent, launch, receipt)
        self._everywhere = everywhere
        self._recorded = any(record.agent == agent.name for record in receipt.records) or bool(receipt.of(agent))

    def _changes(self, receipt: Receipt) -> list[Change]:
        agent = self.agent
        records = (
            [each for each in receipt.records if each.agent == agent.name] if self._everywhere else receipt.of(agent)
        )
        if not self._recorded and not (self._everywhere and agent.on_request):
            with suppress(ConfigError):
                records = changes.recover_records(agent, agent.edits(self._launch))
        planned = []
        for record in records:
            with self._collecting_errors():
                planned += _writable([changes.plan_removal(record)])
        return planned


def _writable(planned: list[Change]) -> list[Change]:
    for change in planned:
        if change.needed:
            files.require_writable(change.path)
    return planned

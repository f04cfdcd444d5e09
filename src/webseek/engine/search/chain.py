"""The providers that one configuration names, and the order in which they are asked."""

from collections.abc import Iterable
from functools import cached_property

from webseek.config.load import Config
from webseek.config.settings import ProviderSettings
from webseek.core.errors import ConfigError, UsageError
from webseek.core.model import Query
from webseek.providers import registry
from webseek.providers.base import Provider
from webseek.providers.source import Source


class Chain:
    """The configured providers. This class alone decides which of them see a query."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._tables = config.settings.providers
        self.built: dict[str, Provider] = {}

    def get(self, name: str) -> Provider:
        """The provider that a caller asks for by name."""
        if name not in self.built:
            table = self._tables.get(name, ProviderSettings())
            try:
                self.built[name] = registry.build(name, table, self._config.keys, known=self._tables)
            except LookupError as error:
                raise (self._bad_table(name, error) if name in self._tables else UsageError(str(error))) from None
        return self.built[name]

    @cached_property
    def names(self) -> list[str]:
        """The chain: as written, or else the preferred providers and then all that are set up."""
        settings = self._config.settings
        for name in self._tables:
            self._row(name)  # a misspelt table would otherwise be passed over in silence
        key, written = ("chain", settings.chain) if settings.chain else ("prefer", settings.prefer)
        for name in written:
            try:
                if name not in (registry.DOCS, *self._tables):
                    registry.row(name, known=self._tables)
            except LookupError as error:
                raise ConfigError(f"{self._config.sources[key]}: {key}: {error}") from None
        return list(dict.fromkeys(settings.chain or self._team or [*settings.prefer, *self._automatic()]))

    @cached_property
    def providers(self) -> list[Provider]:
        """Every provider in the chain. Local docs are searched beside it."""
        return self._build(self.names)

    @property
    def asked(self) -> list[Provider]:
        """The providers that a search without options may be sent to."""
        return [provider for provider in self.for_query(Query("")) if not self.problem(provider)]

    @property
    def configured(self) -> list[Provider]:
        """The chain, then the providers that have a table but are not in it."""
        return self._build([*self.names, *self._tables])

    def for_query(self, query: Query) -> list[Provider]:
        """The providers to ask for `query`, in order. Some may have a `problem`."""
        settings = self._config.settings
        if query.offline:
            return []
        providers = self._build(query.providers) if query.providers else self.providers
        if not (settings.fallback or query.merge or query.providers):
            return providers[:1]
        if not query.since:
            return providers
        # Those that filter by date go first, but a keyless service that joined by itself never passes a chosen one.
        named = {*query.providers, *settings.chain, *settings.prefer}
        return sorted(providers, key=lambda each: (each.keyless and each.name not in named, not each.supports.since))

    def check(self) -> None:
        """Raise ConfigError if the settings name a provider that cannot be built."""
        self._build(self.names)

    def type_of(self, name: str) -> str:
        return self._config.settings.type_of(name)

    @property
    def has_team_server(self) -> bool:
        return bool(self._team)

    @property
    def keyless_allowed(self) -> bool:
        """Whether keyless services may be asked. A team server implies not, so its outage sends no query elsewhere."""
        return self._config.settings.keyless and (not self._team or "keyless" in self._config.sources)

    def problem(self, provider: Source) -> str | None:
        """Why the source cannot be asked, or None."""
        if provider.keyless and not self.keyless_allowed:
            return "has no key, and keyless services are switched off; set its key or `keyless = true`"
        return provider.problem()

    @cached_property
    def _team(self) -> list[str]:
        return [name for name in self._tables if self.type_of(name) == registry.TEAM]

    def _build(self, names: Iterable[str]) -> list[Provider]:
        return [self.get(name) for name in dict.fromkeys(names) if name != registry.DOCS]

    def _automatic(self) -> Iterable[str]:
        """The chain when none is written: the providers that are set up, then the keyless services."""
        rows = {name: self._row(name) for name in (*self._tables, *registry.ROWS)}
        yield from (name for name, row in rows.items() if row.joins == "first" and name in self._tables)
        keyed = [name for name, row in rows.items() if row.joins == "when_set" and self._is_set(name, row)]
        place = {kind: at for at, kind in enumerate(registry.ROWS)}  # a table that only tunes one does not move it
        yield from sorted(keyed, key=lambda name: place.get(self.type_of(name), -1))
        if self.keyless_allowed:
            for kind in registry.KEYLESS:
                yield from (name for name in rows if self.type_of(name) == kind)

    def _is_set(self, name: str, row: registry.Row) -> bool:
        """Whether the user has set this provider up, by a table or a variable."""
        table = self._tables.get(name)
        if table and table.keyless:
            return False
        if table and (table.key_env or self.type_of(name) not in registry.KEYLESS):
            return True  # even without its key: the user is then told that it is missing
        # A variable serves the user's own table of that type, not a second copy under the type's name.
        taken = table is None and any(self.type_of(other) == name for other in self._tables)
        return not taken and self._config.keys.name(*row.keys, *row.urls) is not None

    def _row(self, name: str) -> registry.Row:
        try:
            return registry.row(self.type_of(name))
        except LookupError as error:
            raise self._bad_table(name, error) from None

    def _bad_table(self, name: str, error: LookupError) -> ConfigError:
        prefix = f"providers.{name}."
        source = next((place for key, place in self._config.sources.items() if key.startswith(prefix)), "config.toml")
        if name == registry.DOCS:
            return ConfigError(f'{source}: local docs need no [providers.docs] table. Write docs = ["FOLDER"].')
        return ConfigError(f"{source}: [providers.{name}] needs a known `type`: {error}")

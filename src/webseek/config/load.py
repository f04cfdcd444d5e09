"""Merges the settings layers: defaults, other tools' settings, `config.toml`, `WEBSEEK_<KEY>`, then overrides."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from webseek.config import file
from webseek.config.check import bare_domain_warnings, checked
from webseek.config.compat import agent_flow, babysitter, ccs
from webseek.config.compat.layer import Layer
from webseek.config.docs import site_address
from webseek.config.keys import Keys
from webseek.config.settings import Settings
from webseek.core.domains import DomainFilter, parse_rules
from webseek.core.errors import ConfigError, DisabledError
from webseek.core.masking import Masker
from webseek.core.urls import Address
from webseek.system import paths

CALLER = "Client(...)"  # the source of settings that a program passes in
_TABLES = ("providers", "read", "users")


class Config:
    """The effective settings, the source of each, and the API keys.

    `overrides` has the shape of `config.toml`, and takes precedence over every layer. `text` replaces the file, to
    preview a save.
    """

    def __init__(self, overrides: Mapping[str, Any] | None = None, *, text: str | None = None) -> None:
        self._overrides = checked(overrides or {}, CALLER, strict=True)
        path, ccs_path = paths.config_file(), ccs.config_file()
        self.files = [path, paths.env_file(), ccs_path]
        self._stamp = _stamp(self.files)
        own = Layer(str(path), file.read_settled()[1] if text is None else file.parse_toml(text, path))
        layers = [*_imported_layers(), own, *_variable_layers(), Layer(CALLER, self._overrides)]
        values: dict[str, Any] = {}
        self.saved: dict[str, Any] = {}  # the merged values, without WEBSEEK_ variables and overrides
        self.sources: dict[str, str] = {}  # by dotted key; a default has no entry
        for layer in layers:
            _merge(values, normalized := checked(layer.values, layer.source))
            self.sources |= dict.fromkeys(file.flatten(normalized), layer.source)
            if layer is own:
                _merge(self.saved, values)
        self.settings = settings = msgspec.convert(values, Settings)
        self.domain_warnings = [
            f"{layer.source}: {warning}"
            for layer in layers
            for key in ("allowed_domains", "blocked_domains")
            if self.sources.get(key) == layer.source
            for warning in bare_domain_warnings(key, layer.values)
        ]
        self.notes = [note for layer in layers for note in layer.notes] + self.domain_warnings
        self.keys = Keys({layer.source: layer.keys for layer in layers if layer.keys})
        self.domains = DomainFilter().narrowed(
            parse_rules(settings.allowed_domains), parse_rules(settings.blocked_domains)
        )
        self.masker = Masker(
            self.keys.everything(),
            named=[name for table in settings.providers.values() for name in (table.key_env, *table.pass_env)],
            addresses=[settings.proxy, settings.store, *(table.url for table in settings.providers.values())],
        )
        if text is None:
            file.watch(
                ccs_path, file.CCS_SEEN_NAME, any(layer.values and layer.source == str(ccs_path) for layer in layers)
            )
            file.watch(paths.env_file(), file.KEYS_SEEN_NAME, self.keys.has_stored)
            file.remember(own.values)

    def reloaded(self) -> "Config":
        """A new Config from the current files, with the same overrides."""
        return Config(self._overrides)

    @property
    def docs(self) -> list[Path]:
        """The folders in the `docs` setting."""
        return [paths.expand(entry, paths.home()) for entry in self.settings.docs if not site_address(entry)]

    @property
    def docs_sites(self) -> list[Address]:
        """The sites and repositories in the `docs` setting."""
        return [address for entry in self.settings.docs if (address := site_address(entry))]

    @property
    def stale(self) -> bool:
        """Whether a file has changed since it was read. Long-lived processes then load again."""
        return _stamp(self.files) != self._stamp

    def require_enabled(self) -> None:
        if not self.settings.enabled:
            source = self.sources["enabled"]
            fixes = {"WEBSEEK_ENABLED": f"Unset {source}", CALLER: f"Pass enabled=True to {source}"}
            fix = fixes.get(source, "Run `webseek config set enabled true`")
            raise DisabledError(f"webseek is switched off. {fix} to switch it on.")


def _imported_layers() -> list[Layer]:
    """The layers from other tools, lowest precedence first. Their `prefer` lists are concatenated, not replaced."""
    found = [layer for layer in (*ccs.layers(), agent_flow.layer(), babysitter.layer()) if layer]
    preferred: list[str] = []
    for layer in found:
        if "prefer" in layer.values:
            preferred = layer.values["prefer"] = list(dict.fromkeys([*preferred, *layer.values["prefer"]]))
    return found


def _variable_layers() -> Iterator[Layer]:
    for key in Settings.__struct_fields__:
        value = os.environ.get(variable := f"WEBSEEK_{key.upper()}", "").strip()
        # WEBSEEK_TOKENS is also a team server's list of name:token pairs, and WEBSEEK_VERSION is a build script's.
        if value and key not in (*_TABLES, "version") and (key != "tokens" or ":" not in value):
            if key == "tokens" and not value.isdecimal():
                raise ConfigError(f"{variable} must be a number (the reply's size) or a server's NAME:TOKEN pairs.")
            yield Layer(variable, {key: value})


def _merge(below: dict[str, Any], above: Mapping[str, Any]) -> None:
    for key, value in above.items():
        if isinstance(value, Mapping):
            _merge(below.setdefault(key, {}), value)
        else:
            below[key] = value


def _stamp(watched: list[Path]) -> list[object]:
    def mark(path: Path) -> object:
        try:
            status = path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size, status.st_ino

    return [mark(path) for path in watched]

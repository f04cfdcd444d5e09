"""Stacking the layers: defaults, other tools' settings, `config.toml`, then `WEBSEEK_<KEY>` variables."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from webseek.config.check import checked
from webseek.config.compat import imported
from webseek.config.compat.layer import Layer
from webseek.config.keys import Keys
from webseek.config.settings import Settings
from webseek.core.domains import DomainFilter, parse_rules
from webseek.core.errors import ConfigError, DisabledError
from webseek.core.masking import Masker
from webseek.system import files, paths

_TABLES = ("providers", "read", "users")


class Config:
    """The settings in force, where each came from, and the keys."""

    def __init__(self) -> None:
        self._files = [paths.config_file(), paths.env_file(), *imported.watched_files()]
        self._stamp = _stamp(self._files)
        layers = [*imported.layers(), _file_layer(), *_variable_layers()]
        values: dict[str, Any] = {}
        self.sources: dict[str, str] = {}  # by dotted key; a default has no entry
        for layer in layers:
            _merge(values, tidy := checked(layer.values, layer.source))
            self.sources |= dict.fromkeys(flatten(tidy), layer.source)
        self.settings = settings = msgspec.convert(values, Settings)
        self.notes = [note for layer in layers for note in layer.notes]
        self.keys = Keys({layer.source: layer.keys for layer in layers if layer.keys})
        self.domains = DomainFilter().narrowed(
            parse_rules(settings.allowed_domains), parse_rules(settings.blocked_domains)
        )
        self.masker = Masker(
            self.keys.everything(),
            named=[name for table in settings.providers.values() for name in (table.key_env, *table.pass_env)],
            addresses=[settings.proxy, settings.store, *(table.url for table in settings.providers.values())],
        )

    @property
    def docs(self) -> list[Path]:
        return [paths.expand(folder, paths.home()) for folder in self.settings.docs]

    @property
    def stale(self) -> bool:
        """Whether a file has changed since it was read. Long-lived processes then load again."""
        return _stamp(self._files) != self._stamp

    def require_enabled(self) -> None:
        if not self.settings.enabled:
            source = self.sources["enabled"]
            fix = f"Unset {source}" if source.startswith("WEBSEEK_") else "Run `webseek config set enabled true`"
            raise DisabledError(f"webseek is switched off. {fix} to switch it on.")


def flatten(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as one table of dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = "Text needs \"quotes\", a Windows path 'single quotes', and true and false are lower case."
        raise ConfigError(f"{path} is not valid TOML: {error}. {hint}") from None
    except (RecursionError, ValueError):
        raise ConfigError(f"{path} holds a value too deep or too long to be a setting. Remove it.") from None


def _file_layer() -> Layer:
    path = paths.config_file()
    text = files.read_text(path)
    return Layer(str(path), parse_toml(text, path) if text else {})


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

"""An editable settings file. Each edit is verified by parsing the result."""

import copy
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from webseek.core.data import dig
from webseek.core.errors import ConfigError
from webseek.core.limits import MAX_SETTINGS_BYTES
from webseek.formats.splice import Keys, Splicer
from webseek.system import files


class Document:
    """A settings file's text, and the data parsed from it."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.text = text
        self._splicer = _splicer_for(path)
        try:
            self.data = self._splicer.load(text)
        except RecursionError:
            raise ConfigError(f"{path} is nested too deeply to be a settings file. Fix it.") from None
        except ValueError as error:
            fix = files.paste_hint(text) or "Fix the file, then run this again."
            raise ConfigError(f"{path}, {error}. {fix}") from None
        self.require((), dict)

    @classmethod
    def read(cls, path: Path, max_bytes: int = MAX_SETTINGS_BYTES) -> "Document":
        return cls(path, files.read_text(path, max_bytes) or "")

    def get(self, *keys: str | int) -> Any:
        return dig(self.data, *keys)

    def table(self, *keys: str | int) -> dict[str, Any]:
        """The table at `keys`, or an empty one if something else is there."""
        return found if isinstance(found := self.get(*keys), dict) else {}

    def items(self, *keys: str | int) -> list[Any]:
        return found if isinstance(found := self.get(*keys), list) else []

    def require(self, keys: Keys, kind: type) -> None:
        if not isinstance(self.get(*keys), kind):
            what, wanted = dotted(keys) or "the top level", "a list" if kind is list else "a table of names and values"
            raise ConfigError(f"{self.path}: {what} must be {wanted}. Fix the file, then run this again.")

    def source(self, keys: Keys) -> str | None:
        """The source text of the value at `keys`."""
        span = self._splicer.span(self.text, keys)
        return self.text[slice(*span)] if span else None

    def put(self, keys: Keys, value: Any) -> None:
        """Set a member of an existing container. An index past the end of a list appends to it."""
        expected = copy.deepcopy(self.data)
        container = dig(expected, *keys[:-1])
        if isinstance(container, list):
            container.append(value)
        else:
            container[keys[-1]] = value
        if span := self._splicer.span(self.text, keys):
            text = self._spliced(span, self._splicer.serialize(value, self.text[slice(*span)]))
        else:
            text = self._splicer.add(self.text, keys, value)
        self._accept(text, keys, lambda data: data == expected)

    def restore(self, keys: Keys, source: str | None) -> None:
        """Replace the source text of the value at `keys`, or delete the member if `source` is None."""
        if source is None:
            text = self._splicer.drop(self.text, keys)
        else:
            span = self._splicer.span(self.text, keys)
            text = self._spliced(span, source) if span else self.text
        self._accept(text, keys, lambda data: _without_path(data, keys) == _without_path(self.data, keys))

    def _spliced(self, span: tuple[int, int], source: str) -> str:
        head, tail = self.text[: span[0]], self.text[span[1] :]
        if span[0] == span[1]:  # YAML's `key:` with no value
            return f"{head} {source}{tail}" if source else self.text
        return (head if source else head.removesuffix(" ")) + source + tail

    def _accept(self, text: str, keys: Keys, is_right: Callable[[Any], bool]) -> None:
        with suppress(ValueError, RecursionError):  # YAML can be self-referential
            if is_right(data := self._splicer.load(text)):
                self.text, self.data = text, data
                return
        raise ConfigError(f"{self.path}: {dotted(keys)} is written in a way that is not safe to edit. Simplify it.")


def dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))


def _without_path(data: Any, keys: Keys) -> Any:
    """`data` without what is at `keys`, and without the tables that this leaves empty."""
    if not (keys and isinstance(data, dict)):
        return None
    rest = {key: value for key, value in data.items() if key != keys[0]}
    inner = _without_path(data.get(keys[0]), keys[1:])
    return rest | {keys[0]: inner} if inner else rest


def _splicer_for(path: Path) -> Splicer:
    if path.suffix == ".toml":
        from webseek.formats import toml

        return toml
    if path.suffix == ".yaml":
        from webseek.formats import yaml

        return yaml
    from webseek.formats import jsonc

    return jsonc

"""API keys, from the environment or else webseek's `.env`, since several agents strip their servers' variables."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from webseek.core.errors import ConfigError
from webseek.system import files, paths

_NO_KEYS = "# Keys, one NAME=value a line.\n"  # an empty file would look like an interrupted save
# python-dotenv's grammar. Its own reader skips a wrong line, which would send a query to a keyless service, and adds
# a tenth to a cache hit. Its writer loses comments, line endings and links.
_STATEMENT = re.compile(
    r"""[^\S\r\n]*+ (?:export[^\S\r\n]++)?+ (?:
        (?P<name> '[^']++' | [^'=\#\s][^=\#\s]*+ ) [^\S\r\n]*+ =
        (?P<value>
            [^\S\r\n]*+ (?: '(?:\\.|[^'\\])*+' | "(?:\\.|[^"\\])*+" )
            | (?![^\S\r\n]*+['"]) (?:[^\S\r\n]++[^\s\#]|\S)*+
        )
    )? [^\S\r\n]*+ (?:\#[^\r\n]*+)? (?:\r\n?|\n|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = {"'": r"\\[\\']", '"': r"\\[\\'\"abfnrtv]"}  # by the quote around them


def read_env_file(path: Path) -> dict[str, str]:
    """The variables in a `.env` file, taken literally: `$` in a key is part of the key."""
    return {_name(found): _unquoted(found["value"]) for found in _assignments(files.read_text(path) or "", path)}


def _assignments(text: str, path: Path) -> Iterator[re.Match[str]]:
    at = 0
    while at < len(text):
        if (found := _STATEMENT.match(text, at)) is None:
            line = text.count("\n", 0, at) + 1
            raise ConfigError(f"{path}, line {line}: this is not NAME=value. Fix or remove the line.")
        if found["name"]:
            yield found
        at = found.end()


def _name(assignment: re.Match[str]) -> str:
    name = assignment["name"]
    return name[1:-1] if name.startswith("'") else name


def _unquoted(value: str) -> str:
    value = value.strip()
    if escapes := _ESCAPES.get(value[:1]):
        return re.sub(escapes, lambda escape: escape[0].encode().decode("unicode-escape"), value[1:-1])
    return value


class Keys:
    """Looks variables up in the environment, `.env` and imported settings, in that order. Blank counts as unset."""

    def __init__(self, imported: Mapping[str, Mapping[str, str]] | None = None) -> None:
        own = {name.upper(): value for name, value in read_env_file(paths.env_file()).items()}
        self.has_stored = bool(own)
        places = {"the environment": os.environ, str(paths.env_file()): own, **(imported or {})}
        self._found = {
            name: (value.strip(), place)
            for place, variables in reversed(places.items())
            for name, value in variables.items()
            if value.strip()
        }

    def name(self, *candidates: str) -> str | None:
        """The first of `candidates` that is set."""
        return next((name for each in candidates for name in (each, each.upper()) if name in self._found), None)

    def get(self, *candidates: str) -> str | None:
        """The value of the first of `candidates` that is set."""
        name = self.name(*candidates)
        return self._found[name][0] if name else None

    def place(self, *candidates: str) -> str | None:
        """The source that defines the first of `candidates` that is set."""
        name = self.name(*candidates)
        return self._found[name][1] if name else None

    def everything(self) -> dict[str, str]:
        return {name: value for name, (value, _) in self._found.items()}


def store_key(name: str, value: str | None) -> bool:
    """Write `name` to our `.env`, or remove it if `value` is None. Returns whether it was there before."""
    from webseek.formats.splice import append_lines
    from webseek.system import lock

    path = paths.env_file()
    source = "'" + re.sub(r"(['\\])", r"\\\1", value or "") + "'"
    with lock.editing():
        before = text = files.read_text(path) or ""
        existing = [found for found in _assignments(text, path) if _name(found).upper() == name]
        for found in reversed(existing):
            start, end = found.span() if value is None else found.span("value")
            text = text[:start] + ("" if value is None else source) + text[end:]
        if value is not None and not existing:
            text = append_lines(text, f"{name}={source}")
            text += "" if text.endswith("\n") else "\n"  # or `echo >>` would append to the key
        if value is not None or text != before:
            files.write_text(path, text if text.strip() else _NO_KEYS, mode=0o600)
    return bool(existing)

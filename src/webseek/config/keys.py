"""Keys: from the environment, else from webseek's own `.env`, since several agents strip their servers' variables."""

import io
import os
import re
from collections.abc import Mapping
from pathlib import Path

from webseek.core.errors import ConfigError
from webseek.system import files, paths


def read_env_file(path: Path) -> dict[str, str]:
    """The variables in a `.env` file, taken literally: `$` in a key is part of the key."""
    text = files.read_text(path)
    if not text:
        return {}
    from dotenv.parser import parse_stream

    found = {}
    for binding in parse_stream(io.StringIO(text)):
        if binding.error or (binding.key and binding.value is None):
            before = binding.original.string[: -len(binding.original.string.lstrip())]
            line = binding.original.line + before.count("\n")
            raise ConfigError(f"{path}, line {line}: this is not NAME=value. Mend or remove the line.")
        if binding.key:
            found[binding.key] = binding.value or ""
    return found


class Keys:
    """Variables by name, from the first place that has them. A blank one counts as unset."""

    def __init__(self, imported: Mapping[str, Mapping[str, str]] | None = None) -> None:
        own = {name.upper(): value for name, value in read_env_file(paths.env_file()).items()}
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
        name = self.name(*candidates)
        return self._found[name][0] if name else None

    def place(self, *candidates: str) -> str | None:
        name = self.name(*candidates)
        return self._found[name][1] if name else None

    def everything(self) -> dict[str, str]:
        return {name: value for name, (value, _) in self._found.items()}


def store_key(name: str, value: str | None) -> bool:
    """Write `name` to our `.env`, or remove it if `value` is None. Says whether it was there before."""
    from dotenv.parser import parse_stream

    bindings = list(parse_stream(io.StringIO(files.read_text(paths.env_file()) or "")))
    kept = [binding.original.string for binding in bindings if (binding.key or "").upper() != name]
    text = "".join(kept)
    if value is not None:
        escaped = re.sub(r"(['\\])", r"\\\1", value)
        text += ("" if not text or text.endswith("\n") else "\n") + f"{name}='{escaped}'\n"
    paths.make_home()
    files.write_text(paths.env_file(), text, mode=0o600)
    return len(kept) < len(bindings)

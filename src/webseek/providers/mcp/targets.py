"""Resolves an MCP server's command or URL, from our settings or from an agent's config file."""

import re
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

import msgspec
from msgspec import Struct

from webseek.config.keys import Keys
from webseek.core import urls
from webseek.core.data import dig
from webseek.core.errors import ConfigError
from webseek.core.limits import MIB
from webseek.core.text import quoted
from webseek.system import files, paths

_MAX_BYTES = 64 * MIB  # .claude.json also holds the history of every project
_TABLES = ("mcpServers", "servers", "context_servers")
_REFERENCE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}|^\$([A-Z_][A-Z0-9_]*)$|(?<=Bearer )\$([A-Z_][A-Z0-9_]*)$")


class Unusable(Exception):
    """The server is misconfigured. The message continues a sentence that starts with the provider's name."""


class Command(Struct, frozen=True):
    argv: list[str]
    env: Mapping[str, str] = {}
    folder: str = ""

    @property
    def is_webseek(self) -> bool:
        names = [re.split(r"[@\[=]", PureWindowsPath(word).stem.lower())[0] for word in self.argv]
        return "webseek" in names and "mcp" in self.argv


class Address(Struct, frozen=True):
    url: str
    headers: Mapping[str, str] = {}
    sse: bool = False  # the transport from before 2025-03


class _ServerConfig(Struct, rename="camel"):
    type: str = ""
    command: str = ""
    args: list[str | int] = []
    env: dict[str, str | int] = {}
    cwd: str = ""
    url: str = ""
    http_url: str = ""
    server_url: str = ""
    headers: dict[str, str] = {}


def address(url: str, headers: Mapping[str, str], sse: bool = False) -> Address:
    return Address(url, headers, sse or url.partition("?")[0].rstrip("/").endswith("/sse"))


def described_in(reference: str, keys: Keys) -> Command | Address:
    """The server that `FILE#NAME` points to. Its keys stay in that file, and no message repeats them."""
    typed, _, name = reference.rpartition("#")
    if not (typed and name):
        raise Unusable('has a `server` without a name; write it as "FILE#NAME"')
    path = paths.expand(typed.strip(), paths.home())
    place = f"the server {quoted(name := name.strip())} in {path}"
    try:
        document = _load(files.read_text(path, _MAX_BYTES) or "{}")
        found = next(filter(None, (dig(document, table, name) for table in _TABLES)), None)
        if found is None:
            raise Unusable(f"does not find {place}; correct its `server`")
        entry = msgspec.convert(
            {field: value for field, value in dict(found).items() if value is not None}, _ServerConfig
        )
    except ConfigError as error:
        raise Unusable(f"cannot read its server: {str(error).rstrip('.')}") from None
    except (ValueError, TypeError, RecursionError):
        raise Unusable(f"cannot read {place}; fix that file's JSON") from None

    def value_of(found: re.Match[str]) -> str:
        variable = found[1] or found[3] or found[4]
        if (value := keys.get(variable) or found[2]) is None:
            raise Unusable(f"needs {variable} for {place}; run `webseek keys set {variable}`")
        return value

    def expanded(text: object) -> str:
        return _REFERENCE.sub(value_of, str(text))

    if entry.command:
        env = {variable: expanded(value) for variable, value in entry.env.items()}
        return Command([expanded(word) for word in (entry.command, *entry.args)], env, expanded(entry.cwd))
    if not urls.parse(url := expanded(entry.http_url or entry.server_url or entry.url).strip()):
        raise Unusable(f"finds no command or address for {place}; give it one there")
    return address(url, {field: expanded(value).strip() for field, value in entry.headers.items()}, entry.type == "sse")


def _load(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:
        from webseek.formats import jsonc

        return jsonc.load(text)

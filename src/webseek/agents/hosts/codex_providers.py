"""The model servers in Codex's settings, and the changes that put the gateway in front of each.

Codex sends MCP tools as a `namespace`, which many servers drop or refuse.
"""

import json
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from webseek.agents.base import NAME, ModelRoute
from webseek.agents.edits import Setting
from webseek.core import urls
from webseek.core.errors import ConfigError
from webseek.core.masking import shown_url
from webseek.formats.document import Document

_LOCAL_PORTS = {"ollama": 11434, "lmstudio": 1234}  # built in: Codex refuses a table with one of these names
_OPENAI_HOSTS = ("api.openai.com", "chatgpt.com")
_GATEWAYS = [f"http://127.0.0.1:{port}" for port in range(7335, 7345)]  # one for each model server
_PROFILE_SUFFIX = ".config.toml"
_CREDENTIALS = ("env_key", "experimental_bearer_token", "auth", "aws", "requires_openai_auth")
_EXTRAS = ("http_headers", "env_http_headers", "query_params")  # which may hold a key too


class _Layers:
    """A profile's file on top of config.toml, or config.toml alone."""

    def __init__(self, *documents: Document) -> None:
        self._documents = documents

    def get(self, *keys: str) -> Any:
        return self._source(keys).get(*keys)

    def change(self, *keys: str, to: object) -> Setting:
        """The edit of the file that has this setting, or else of the top one."""
        return Setting(self._source(keys).path, keys, to, force=True)

    def add(self, *keys: str, to: object) -> Setting:
        """The edit of the top file."""
        return Setting(self._documents[0].path, keys, to, force=True)

    def _source(self, keys: tuple[str, ...]) -> Document:
        return next((each for each in self._documents if each.get(*keys) is not None), self._documents[0])


def model_routes(file: Path) -> list[ModelRoute]:
    """The servers other than OpenAI's that Codex uses by default, with `--oss`, or with a profile."""
    servers: dict[tuple[object, ...], tuple[str, _Layers, str, str, str]] = {}
    for session, layers, key in _sessions(file):
        provider = str(layers.get(key) or "openai")
        url = _base_url(layers, provider)
        if (address := urls.parse(url)) and address.host not in _OPENAI_HOSTS:
            same = (provider, url, layers.get("web_search") == "disabled", layers.change(key, to="").path)
            servers.setdefault(same, (session, layers, key, provider, url))
    taken = [url.replace("//localhost:", "//127.0.0.1:") for *_, url in servers.values()]
    free = (each for each in _GATEWAYS if not any(url.startswith(each) for url in taken))
    gateways: dict[str, str] = {}
    routes = []
    for session, layers, key, provider, url in servers.values():
        route = _route(session, layers, provider, url)
        if not route.via_gateway and url not in gateways:
            gateways[url] = next(free, "")
        routes.append(_with_fix(route, layers, key, gateways.get(url, "")))
    return routes


def old_profiles(file: Path) -> list[str]:
    """The `[profiles.NAME]` tables that choose a provider. Codex now refuses to use them."""
    document = Document.read(file)
    return [name for name in document.table("profiles") if document.get("profiles", name, "model_provider")]


def _sessions(file: Path) -> Iterator[tuple[str, _Layers, str]]:
    """Each way to start Codex: its command, its settings, and the key that names its provider."""
    base = Document.read(file)
    commands = {"codex": _Layers(base)}
    for path in sorted(file.parent.glob(f"*{_PROFILE_SUFFIX}")):
        try:
            commands[f"codex -p {path.name.removesuffix(_PROFILE_SUFFIX)}"] = _Layers(Document.read(path), base)
        except ConfigError:
            continue  # Codex cannot start with it either, and says why
    for command, layers in commands.items():
        yield command, layers, "model_provider"
        if layers.get("oss_provider"):
            yield f"{command} --oss", layers, "oss_provider"


def _base_url(layers: _Layers, provider: str) -> str:
    if provider in _LOCAL_PORTS:
        port = os.environ.get("CODEX_OSS_PORT", "").strip() or _LOCAL_PORTS[provider]
        url = os.environ.get("CODEX_OSS_BASE_URL", "").strip() or f"http://localhost:{port}/v1"
    else:
        url = layers.get("openai_base_url") if provider == "openai" else layers.get(*_table(provider), "base_url")
    return str(url or "").strip().rstrip("/")


def _route(session: str, layers: _Layers, provider: str, url: str) -> ModelRoute:
    has_key = provider == "openai" or any(layers.get(*_table(provider), key) for key in _CREDENTIALS + _EXTRAS)
    return ModelRoute(
        session,
        provider,
        url,
        model=str(layers.get("model") or ""),
        has_key=has_key or shown_url(url) != url,
        offers_hosted_search=layers.get("web_search") != "disabled",
        via_gateway=url.replace("//localhost:", "//127.0.0.1:").removesuffix("/v1") in _GATEWAYS,
    )


def _with_fix(route: ModelRoute, layers: _Layers, key: str, gateway: str) -> ModelRoute:
    """`route` with the command, the lines and the edits that put `gateway` in front of it, if there is one."""
    edits = [] if route.offers_hosted_search else [layers.change("web_search", to="cached")]
    if not gateway or shown_url(route.url) != route.url:
        return replace(route, fix=f"Set {_as_lines(edits)}." if edits else "")
    port = "" if gateway == _GATEWAYS[0] else f" --port {gateway.rpartition(':')[2]}"
    command = f"webseek serve --upstream {shlex.quote(route.url)} --hosted-search{port}"
    url = f"{gateway}/v1" if route.url.endswith("/v1") else gateway
    if route.provider in _LOCAL_PORTS and key == "oss_provider":  # another provider would not download the model
        lines = ", and ".join(filter(None, [f"`CODEX_OSS_BASE_URL={url}` in Codex's environment", _as_lines(edits)]))
        return replace(route, fix=f"Keep `{command}` running, and set {lines}.")
    if route.provider in ("openai", *_LOCAL_PORTS):
        name = f"{NAME}-{route.provider}"
        edits.append(layers.add(key, to=name))
        edits += [layers.add(*_table(name), "name", to=name), layers.add(*_table(name), "base_url", to=url)]
        if route.provider == "openai":
            edits.append(layers.add(*_table(name), "requires_openai_auth", to=True))
    else:
        edits.append(layers.change(*_table(route.provider), "base_url", to=url))
    return replace(route, fix=f"Keep `{command}` running, and set {_as_lines(edits)}.", edits=edits)


def _as_lines(edits: list[Setting]) -> str:
    """The edits as lines of TOML, each with the place where it belongs."""
    places: dict[str, list[str]] = {}
    for edit in edits:
        *table, name = edit.keys
        header = ".".join(key if re.fullmatch(r"[\w-]+", key, re.ASCII) else json.dumps(key) for key in table)
        place = f"under `[{header}]` in {edit.path}" if table else f"at the top of {edit.path}"
        places.setdefault(place, []).append(f"`{name} = {json.dumps(edit.value)}`")
    return ", and ".join(f"{', '.join(lines)} {place}" for place, lines in places.items())


def _table(provider: str) -> tuple[str, str]:
    return "model_providers", provider

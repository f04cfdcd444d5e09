"""CCS's `config.yaml` and variables, in the layout with one `provider` and in the newer one with `providers`."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from webseek.config.check import SWITCH
from webseek.config.compat.layer import Layer
from webseek.config.keys import Keys
from webseek.core import limits, urls
from webseek.core.data import dig
from webseek.core.errors import ConfigError
from webseek.core.text import quoted
from webseek.system import files, paths

RECEIPT_NAME, MAX_RECEIPT_BYTES = "setup.json", 16 * limits.MIB
SEARCH_SWITCH = ("websearch", "enabled")  # setup offers to make it false
_GEMINI, _PRIME = "gemini-cli", "web-search-prime"
_KEYS = {"exa": "EXA_API_KEY", "tavily": "TAVILY_API_KEY", "brave": "BRAVE_API_KEY"}
_ORDER = ("exa", "tavily", "brave", "searxng", "duckduckgo", "gemini")
_OLDER_ORDER = (_PRIME, "brave", "tavily")
_MAX_RESULTS = 10  # CCS's own cap


def config_file() -> Path:
    if folder := os.environ.get("CCS_DIR", "").strip():
        return paths.expand(folder) / "config.yaml"
    return paths.expand(os.environ.get("CCS_HOME", "").strip() or "~") / ".ccs" / "config.yaml"


def layers() -> list[Layer]:
    """The layers from CCS's file and from its variables, in that order."""
    variables = Layer("CCS's variables", keys=_renamed_keys(os.environ))
    if _is_on("CCS_DEBUG"):
        variables.values["debug"] = True
    if timeout := _Section({"CCS_GEMINI_TIMEOUT": os.environ.get("CCS_GEMINI_TIMEOUT")}).number("CCS_GEMINI_TIMEOUT"):
        variables.values["providers"] = {_GEMINI: {"timeout": min(timeout, limits.MAX_TIMEOUT_SECONDS)}}
    path = config_file()
    document = _read(path) if os.path.isfile(path) else None  # noqa: PTH113
    switched_off_by_setup = document is not None and _undo_setups_edit(document, path)
    if _is_on("CCS_WEBSEARCH_SKIP") and not switched_off_by_setup:  # CCS exports it for any `enabled: false`
        variables.values["claude_hook"] = "never"
    return [variables] if document is None else [_LayerBuilder(document, path, variables.keys).layer, variables]


def _undo_setups_edit(document: dict[Any, Any], path: Path) -> bool:
    """Revert in `document` the `enabled: false` that setup wrote for CCS alone. Returns whether it was there."""
    section, name = SEARCH_SWITCH
    if SWITCH.get(str(dig(document, section, name)).lower(), True) or (step := _setups_step(path)) is None:
        return False
    document[section][name] = (step.get("former") or "").strip("\"'")
    return True


def _setups_step(path: Path) -> dict[str, Any] | None:
    """The undo step in setup's receipt for the switch in this file. `agents/setup/receipt.py` has the format."""
    with suppress(ConfigError, msgspec.DecodeError, TypeError, KeyError):
        receipt = msgspec.json.decode(files.read_text(paths.home() / RECEIPT_NAME, MAX_RECEIPT_BYTES) or "{}")
        for record in receipt["records"]:
            for step in dig(record, "marks") or ():
                if step["keys"] == list(SEARCH_SWITCH) and os.path.realpath(record["path"]) == os.path.realpath(path):
                    return dict(step)
    return None


def _read(path: Path) -> dict[Any, Any]:
    from webseek.formats import yaml  # 20 ms, which only CCS's users pay

    text = files.read_text(path) or ""
    try:
        document = yaml.load(text, typed=False)
    except RecursionError:
        raise ConfigError(f"{path} is nested too deeply to be a settings file. Fix it.") from None
    except ValueError as error:
        raise ConfigError(f"{path}, {error}. {files.paste_hint(text) or 'Fix it.'}") from None
    if not isinstance(document, dict):
        raise ConfigError(f"{path} does not hold `name: value` settings. Fix or remove it.")
    return document


def _is_on(variable: str) -> bool:
    return SWITCH.get(os.environ.get(variable, "").strip().lower(), False)


def _renamed_keys(variables: Mapping[str, str]) -> dict[str, str]:
    """The keys in `CCS_WEBSEARCH_*` variables, under their conventional names."""
    return {name: key for name in _KEYS.values() if (key := variables.get(f"CCS_WEBSEARCH_{name}", "").strip())}


class _Section:
    """A YAML mapping whose errors name the setting and never its value."""

    def __init__(self, raw: Mapping[Any, Any], place: str = "") -> None:
        self.place = place
        self.given = {str(name): value for name, value in raw.items() if value not in (None, "", "~", "null")}
        self._values = {name.strip().lower(): value for name, value in self.given.items()}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._values

    def section(self, name: str) -> "_Section":
        value = self._values.get(name.lower(), {})
        if not isinstance(value, Mapping):
            raise self.error_for(name, "a section with `name: value` lines indented under it")
        return _Section(value, f"{self.place}{name}.")

    def text(self, name: str) -> str:
        value = self._values.get(name.lower(), "")
        if not isinstance(value, str):
            raise self.error_for(name, "a single value")
        return value.strip()

    def switch(self, name: str, default: bool) -> bool:
        if (typed := self.text(name).lower()) and typed not in SWITCH:
            raise self.error_for(name, "true or false")
        return SWITCH.get(typed, default)

    def number(self, name: str) -> float:
        """A numeric setting. Zero means the default, as in CCS."""
        if not (found := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?s?", self.text(name) or "0", re.ASCII)):
            raise self.error_for(name, "a number above 0")
        return float(found[1])

    def error_for(self, name: str, expected: str) -> ConfigError:
        return ConfigError(f"{self.place}{name} must be {expected}. Correct it.")


class _LayerBuilder:
    """Builds the settings layer for CCS's `config.yaml`."""

    def __init__(self, document: dict[Any, Any], path: Path, other_keys: Mapping[str, str]) -> None:
        file = _Section(document, f"{path}: ")
        self.layer = Layer(str(path), keys=self._global_keys(file.section("global_env")))
        self._keys = Keys({"file": self.layer.keys, "variables": other_keys})
        self._search = search = file.section("websearch")
        self._chosen: dict[str, dict[str, object]] = {}
        fallback = search.switch("fallback", True)
        if not (enabled := search.switch("enabled", True)):
            self.layer.values["claude_hook"] = "never"

        if "providers" in search:
            self._add_providers(search.section("providers"))
        elif search.given and (enabled or len(search.given) > 1):
            self._add_gemini(_Section({}), default=True)
        if "provider" in search or "webSearchPrimeUrl" in search or (search.given and "providers" not in search):
            self._add_older_chain(fallback)
        if search.given.get("customMcp"):
            self._note("customMcp", "describe each server in a [providers.NAME] table of webseek's own settings")

        if self._chosen:
            self.layer.values["prefer" if fallback else "chain"] = list(self._chosen)
            self.layer.values["providers"] = {name: table for name, table in self._chosen.items() if table}
        elif not fallback:  # its only provider was skipped, and keyless services must not replace it
            self.layer.values["keyless"] = False

    @staticmethod
    def _global_keys(section: _Section) -> dict[str, str]:
        given = section.section("env").given if section.switch("enabled", True) else {}
        held = {name: value for name, value in given.items() if isinstance(value, str)}
        return _renamed_keys(held) | held

    def _add_providers(self, providers: _Section) -> None:
        for name in _ORDER:
            entry = providers.section(name)
            if name == "gemini":
                self._add_gemini(entry, default=False)
            elif entry.switch("enabled", name == "duckduckgo"):
                self._add_engine(name, entry)
        for name in providers.given:
            if name.lower() not in _ORDER and providers.section(name).switch("enabled", False):
                self._note(quoted(name), "webseek has no such provider")

    def _add_engine(self, name: str, entry: _Section) -> None:
        most = min(int(entry.number("max_results")), _MAX_RESULTS)
        table: dict[str, object] = {"max_results": most} if most else {}
        if name == "duckduckgo":
            from importlib.util import find_spec

            if not find_spec("ddgs"):
                return self._note(name, "install webseek with its extra, as `webseek[ddgs]`, to use it")
            name = "ddgs"
        elif name == "searxng":
            url = entry.text("url") or self._keys.get("CCS_WEBSEARCH_SEARXNG_URL") or ""
            if not urls.parse(url) or "\\" in url:
                return self._note(name, "give its `url` a full URL that starts with http:// or https://")
            table["url"] = url.rstrip("/").removesuffix("/search")
        self._chosen[name] = table
        return None

    def _add_gemini(self, entry: _Section, default: bool) -> None:
        older = self._search.section("gemini")
        if entry.switch("enabled", older.switch("enabled", default)) and not _is_on("CCS_GEMINI_SKIP"):
            timeout = min(entry.number("timeout") or older.number("timeout"), limits.MAX_TIMEOUT_SECONDS)
            table = {"timeout": timeout, "model": entry.text("model")}
            self._chosen[_GEMINI] = {name: value for name, value in table.items() if value}

    def _add_older_chain(self, fallback: bool) -> None:
        """Add the older layout's providers: the named one, then the others that have a key."""
        from webseek.config.compat.glm import plan_host

        named = self._search.text("provider").lower() or "auto"
        if named not in ("auto", *_OLDER_ORDER):
            raise self._search.error_for("provider", f"one of auto, {', '.join(_OLDER_ORDER)}")
        url = self._search.text("webSearchPrimeUrl")
        if url and (not urls.parse(url) or "\\" in url):
            self._note("webSearchPrimeUrl", "give a full URL that starts with http:// or https://")
            url = ""
        has_prime = url or self._keys.name("ZAI_API_KEY", "Z_AI_API_KEY") or plan_host(self._keys)
        if named == "auto" and not has_prime:
            self._note(_PRIME, "it needs a Coding Plan key; run `webseek keys set ZAI_API_KEY`")
        ready = [name for name in _OLDER_ORDER if (has_prime if name == _PRIME else self._keys.name(_KEYS[name]))]
        names = ready if named == "auto" else [named, *ready]
        if not fallback:
            names = names[:1] or [_PRIME]  # an empty chain would mean the automatic one
        for name in names:
            self._chosen.setdefault(name, {"url": url} if name == _PRIME and url else {})

    def _note(self, entry: str, why: str) -> None:
        self.layer.notes.append(f"CCS's {entry} is left out: {why}.")

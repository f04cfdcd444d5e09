"""Saves settings from the dashboard, with conflict detection, confirmation prompts and undo."""

import re
from collections.abc import Container, Mapping, Set
from contextlib import suppress
from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct

from webseek.agents.timeouts import timeout_warning
from webseek.config import edit, file
from webseek.config.load import Config
from webseek.core.errors import ConfigError
from webseek.core.text import quoted
from webseek.engine.search.chain import Chain
from webseek.engine.status import change_warnings, validation
from webseek.engine.status.change_warnings import Reports
from webseek.server.dashboard import settings, undo
from webseek.server.exchange import Refusal
from webseek.system import files, lock


class Change(Struct):
    """New values by dotted key, saved atomically. None removes a key from the file."""

    values: dict[str, Any]
    seen: dict[str, Any] = {}  # the values that the page showed, to detect conflicts
    agreed: list[str] = []  # the questions that the user has said yes to
    undoes: str = ""  # the id of the save to undo


class ListChange(Struct):
    """A change to one list item, applied to the list's current value."""

    key: Literal["chain", "allowed_domains", "blocked_domains"]
    action: Literal["add", "remove", "up", "down", "prefer", "automatic"]
    item: str = ""
    agreed: list[str] = []


class Result(Struct):
    """The result of a save. If `questions` need confirmation, nothing was saved."""

    questions: list[str] = []
    saved: bool = False
    effects: list[str] = []
    warnings: list[str] = []
    undo: Change | None = None


def require_choice(name: object, choices: Container[str]) -> None:
    if not (isinstance(name, str) and name in choices):
        raise Refusal(403, f"{quoted(name)} is not set up as a provider. Add it with `webseek config set` first.")


def save(change: Change | ListChange, running: Config, users: list[str], known: Set[str], reports: Reports) -> Result:
    """Apply a change, blocking while another process saves. `known` are former chain members, which may be re-added."""
    try:
        with lock.editing():
            editor = _Editor(running, users, known, reports)
            return editor.set(change) if isinstance(change, Change) else editor.change_list(change)
    except ConfigError as error:
        typed: dict[str, Any] = change.values if isinstance(change, Change) else {change.key: change.item}
        raise Refusal(400, _field_error(str(error), typed)) from None


def _require_files(running: Config) -> None:
    """Refuse to save if a settings file in use has vanished. The save would bring back the default providers."""
    for path in running.files:
        if str(path) in running.sources.values() and not (files.read_text(path) or "").strip():
            raise ConfigError(f"{path} is gone or empty. Restore it, or restart webseek to use the defaults.")


class _Editor:
    """One save, based on the settings as read under the lock."""

    def __init__(self, running: Config, users: list[str], known: Set[str], reports: Reports) -> None:
        self._users = users
        self._reports = reports
        self._text = file.read_settled()[0]
        self._fault = edit.first_error(self._text, validation.check_chain)
        _require_files(running)
        self._config = running if self._fault else running.reloaded()
        self._chain = Chain(self._config)
        self._values = settings.values(self._chain, self._config, users)
        self._choices = known | {*settings.choices(self._chain, self._config)}

    def set(self, change: Change) -> Result:
        for key, value in change.values.items():
            self._require_editable(key)
            if key in change.seen and _as_in_javascript(change.seen[key]) != _as_in_javascript(self._values[key]):
                raise Refusal(409, f"Not saved: it was changed elsewhere meanwhile, to {_shown(self._values[key])}.")
            if key in settings.ORDERS and value is not None:
                for name in value if isinstance(value, list) else [value]:
                    require_choice(name, self._choices)
        values = change_warnings.with_overrides(change.values, self._config) if not change.undoes else change.values
        text = edit.edited(self._text, values, validation.check_chain)
        if change.undoes:
            text = self._restored(change.undoes, text)
        if self._fault and (fault := edit.first_error(text, validation.check_chain)):
            if fault == self._fault:
                raise Refusal(400, f"Not saved: {fault.removeprefix('Not saved: ')} Correct that first.")
            edit.write(text)
            return Result(saved=True, warnings=[f"Another mistake is left. {fault.removeprefix('Not saved: ')}"])
        questions = change_warnings.questions(self._config, Config(text=text), bool(self._users), self._reports)
        if not {*questions} <= {*change.agreed}:
            return Result(questions)
        if values and text != self._text:
            edit.write(text)
        return self._result([*values])

    def change_list(self, change: ListChange) -> Result:
        self._require_editable(change.key)
        if change.key == "chain":
            return self.set(Change(self._reordered(change.action, change.item), agreed=change.agreed))
        if change.action == "add":  # a comma with no space after it is more likely a mistyped dot
            edit.add(change.key, re.split(r"[,;]?\s+", change.item.strip().rstrip(",;")), validation.check_chain)
        elif change.action == "remove" and change.item in self._values[change.key]:
            edit.remove(change.key, [change.item], validation.check_chain)
        return self._result([change.key])

    def _restored(self, save_id: str, by_value: str) -> str:
        """The text that undoes a save. `by_value` has the right settings, but not the comments that went with them."""
        if (last := undo.recall(save_id)) is None or not last.before.strip():
            return by_value
        if self._text == last.after:
            return last.before
        with suppress(ConfigError):
            if (text := last.reverted(self._text)) and Config(text=text).saved == Config(text=by_value).saved:
                return text
        return by_value

    def _reordered(self, action: str, name: str) -> dict[str, Any]:
        names, now = self._chain.names, self._config.settings
        if action == "automatic":  # an empty list overrides another tool's
            below = self._preview(dict.fromkeys(settings.ORDERS)).settings
            return {key: [] if getattr(below, key) else None for key in settings.ORDERS}
        require_choice(name, self._choices)
        others = [each for each in names if each != name]
        if action == "prefer":
            self._require_usable(name)
            if now.chain or self._chain.has_team_server:
                return {"chain": [name, *others]}
            return {"prefer": list(dict.fromkeys([name, *now.prefer]))}
        if action == "add":
            return {} if name in names else {"chain": [*names, name]}
        if name not in names:
            return {}
        if action != "remove":
            others.insert(max(0, names.index(name) + (1 if action == "down" else -1)), name)
        if not others:
            raise Refusal(400, f"Not saved: {name} is the last in the chain. Add another first, or switch search off.")
        return {} if others == names else {"chain": others}

    def _require_editable(self, key: str) -> None:
        if key not in self._values:
            raise Refusal(403, f"{quoted(key)} cannot be changed over HTTP. Use `webseek config set`.")
        if settings.is_locked(self._config, key):
            raise Refusal(409, f"{key} is set by {self._config.sources[key]}. Unset that and start the server again.")

    def _require_usable(self, name: str) -> None:
        if problem := next((self._chain.problem(each) for each in self._chain.configured if each.name == name), None):
            raise Refusal(400, f"Not saved: {name} {problem}.")

    def _preview(self, changes: Mapping[str, Any]) -> Config:
        return Config(text=edit.edited(self._text, changes, validation.check_chain))

    def _result(self, keys: list[str]) -> Result:
        if (text := file.read_settled()[0]) == self._text:
            return Result()
        before = {key: self._values[key] if settings.is_saved(self._config, key) else None for key in keys}
        after = Config()
        now = settings.values(Chain(after), after, self._users)
        warnings = (change_warnings.stoppage(after, self._reports), timeout_warning(after, keys))
        seen = {key: now[key] for key in keys if key in now}
        return Result(
            saved=True,
            effects=change_warnings.effects(after, keys),
            warnings=[each for each in warnings if each],
            undo=None if self._fault else Change(before, seen, undoes=undo.remember(self._text, text)),
        )


def _field_error(message: str, changes: Mapping[str, Any]) -> str:
    """An error message for display beside its field, without the setting's key."""
    if not message.startswith("Not saved"):  # it is about a file, and not about what was typed
        return f"Not saved: {message}"
    for key, value in changes.items():
        message = message.replace(f"{key} must", "it must").replace(f"{key}: ", "")
        if key.rpartition(".")[2] in settings.NUMBERS and re.search(r"\d[^\d.]", str(value)):
            message += " Write it without commas, spaces or units."
    return message


def _as_in_javascript(value: object) -> object:
    """`value` rounded for comparison with the page's copy, since JavaScript holds every number as a float."""
    return f"{Decimal(value):.14e}" if isinstance(value, int | float) else value


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float):
        return f"{value:.15g}"
    if value is None or value in ("", []):
        return "its default"
    return ", ".join(value) if isinstance(value, list) else str(value)

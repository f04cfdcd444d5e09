"""`webseek config`: gets and sets settings, or opens the dashboard."""

import argparse
import os
import tomllib
from collections.abc import Collection
from contextlib import suppress

import msgspec

from webseek.cli import output
from webseek.config import edit
from webseek.config.check import suggestion
from webseek.config.file import flatten
from webseek.config.load import Config
from webseek.config.settings import ProviderSettings
from webseek.core.errors import ConfigError, UsageError, WebseekError
from webseek.core.masking import shown_url
from webseek.core.text import quoted
from webseek.engine.search.chain import Chain
from webseek.engine.status import change_warnings, validation
from webseek.engine.status.reports import ProviderReport
from webseek.system import paths

EXAMPLE = "webseek config add blocked_domains pinterest.com quora.com"
_PATHS = ("docs", "ca_file", "tokens_file")
_CHOOSE_PROVIDERS = ("chain", "prefer", "fallback", "keyless", "providers")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = ["get", "set", "unset", "add", "remove", "path"]
    parser.add_argument("action", nargs="?", choices=actions, help="add and remove are for lists; none: the dashboard")
    parser.add_argument("key", nargs="?", metavar="KEY", help="such as timeout or providers.brave.rate")
    parser.add_argument("values", nargs="*", metavar="VALUE", help="a list takes several, or commas")


def run(args: argparse.Namespace) -> int:
    if args.action is None:
        from webseek.server.dashboard.open import open_dashboard

        return open_dashboard()
    if args.action == "path":
        print(paths.config_file())
    elif args.action == "get":
        _get(args.key)
    elif not args.key or bool(args.values) == (args.action == "unset"):
        raise UsageError(f"Write `webseek config {args.action} KEY{'' if args.action == 'unset' else ' VALUE'}`.")
    else:
        _change(args.action, ".".join(edit.split_key(args.key)), _parse_value(args.values) if args.values else None)
    return 0


def _change(action: str, key: str, value: object) -> None:
    if key in _PATHS and value:
        value = [_saved_path(each) for each in value] if isinstance(value, list) else _saved_path(value)
    changes = {key: value}
    if action == "add":
        edit.add(key, value, validation.check_chain)
    elif action == "remove":
        edit.remove(key, value, validation.check_chain)
    else:
        with suppress(ConfigError):  # this change may be the one that corrects the settings
            changes = change_warnings.with_overrides(changes, Config())
        edit.save(changes, validation.check_chain)
    try:
        warnings = _warnings(Config(), key, changes)
    except ConfigError as error:
        warnings = [f"Saved, but the settings have another error. {error}"]
    for warning in warnings:
        output.warn(warning)


def _warnings(config: Config, key: str, changed: Collection[str]) -> list[str]:
    """Warnings about the side effects of a saved change."""
    from webseek.agents.timeouts import timeout_warning

    if (source := config.sources.get(key, "")).startswith("WEBSEEK_"):
        return [f"Saved, but {source} is set in the environment and comes first."]
    Chain(config).check()
    found = [change_warnings.stoppage(config, _reports)] if key.startswith(_CHOOSE_PROVIDERS) else []
    if len(changed) > 1 or key not in _CHOOSE_PROVIDERS:  # an explicit choice needs no report
        found += change_warnings.effects(config, changed)
    return [f"Saved. {each}" for each in (*found, timeout_warning(config, changed)) if each]


def _reports(config: Config) -> list[ProviderReport]:
    from webseek.cli.state import reports

    try:
        return reports(config)[0]
    except WebseekError:  # the store is down, but the save has succeeded
        return []


def _saved_path(typed: object) -> object:
    """A path from the command line as it should be saved.

    A saved relative path is resolved against webseek's home, so one that names a file in the working directory is made
    absolute.
    """
    if not isinstance(typed, str):
        return typed
    here, saved = paths.expand(typed), paths.expand(typed, paths.home())
    is_here = here != saved and os.path.lexists(here) and (typed.startswith(".") or not os.path.lexists(saved))
    return os.path.normpath(here) if is_here else typed


def _get(typed: str | None) -> None:
    config = Config()
    values = flatten(msgspec.to_builtins(config.settings))
    unset = msgspec.to_builtins(ProviderSettings())

    def shown(key: str) -> str:
        value = values[key]
        if isinstance(value, str):
            return shown_url(value) if "://" in value else value
        if isinstance(value, float):
            return f"{value:.15g}"
        return "" if value is None else config.masker.known(msgspec.json.encode(value).decode())

    key = ".".join(edit.split_key(typed or ""))
    if key in values:
        print(shown(key))
        return
    if key.startswith("providers.") and key.count(".") > 1 and key.rpartition(".")[2] in unset:
        print()
        return
    under = [each for each in values if not key or each.startswith(f"{key}.")]
    if not under and key not in ("providers", "users"):
        raise ConfigError(f"{quoted(key)} is not a setting. {suggestion(key, values)}")
    worth_showing = [each for each in under if each in config.sources or not each.startswith("providers.")]
    sources = dict(config.sources)
    for name, restriction in change_warnings.restrictions(config).items():
        sources[name] = f"{sources.get(name, 'default')}, but {restriction.source} {restriction.effect}"
    output.print_table(("key", "value", "from"), [(k, shown(k), sources.get(k, "default")) for k in worth_showing])


def _parse_value(values: list[str]) -> object:
    """The value of the command-line words: a list or table if they are one, else text for the setting to convert."""
    if len(values) > 1:
        return [value.strip(",") for value in values]
    if not values[0].lstrip().startswith(("[", "{")):
        return values[0]
    try:
        return tomllib.loads(f"value = {values[0]}")["value"]
    except (ValueError, RecursionError):
        return values[0].strip("[] ")  # a list whose quotes the shell removed

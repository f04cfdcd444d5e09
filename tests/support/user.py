"""Using webseek as its users do: through its settings file and its command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import tomlkit

from webseek.config.load import Config
from webseek.core.model import Caller, Query
from webseek.engine.once import search_once

ROOT = Path(__file__).resolve().parents[2]
WEBSEEK = [sys.executable, "-m", "webseek"]


def webseek_home():
    return Path(os.environ.get("WEBSEEK_HOME") or Path.home() / ".webseek")


def configure(**settings):
    """Write config.toml."""
    webseek_home().mkdir(parents=True, exist_ok=True)
    (webseek_home() / "config.seen").unlink(missing_ok=True)  # or a setting that is dropped would be waited for
    (webseek_home() / "config.toml").write_text(tomlkit.dumps(settings or {"version": 1}), encoding="utf-8")


def chain(*fakes, extra=None, **settings):
    """Configure the fakes as SearXNG providers named a, b, c. `extra` adds settings to them by name."""
    providers = {
        name: {"type": "searxng", "url": getattr(fake, "url", fake), **(extra or {}).get(name, {})}
        for name, fake in zip("abcdefgh", fakes, strict=False)
    }
    configure(chain=list(providers), providers=providers, **settings)


def cli(*arguments, stdin="", env=None, cwd=None, timeout=120):
    """Run `webseek` in a new process."""
    return subprocess.run(
        [*WEBSEEK, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=timeout,
    )


def cli_json(*arguments, **options):
    done = cli(*arguments, "--json", **options)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def statuses(outcome):
    """An Outcome's attempts, or those in its JSON, as {provider: status}."""
    if isinstance(outcome, dict):
        return {each["provider"]: each["status"] for each in outcome["attempts"]}
    return {each.provider: each.status for each in outcome.attempts}


def with_caller(fields):
    """`fields`, with those that belong to a Caller gathered into one."""
    own = {name: value for name, value in fields.items() if name in Caller.__struct_fields__}
    return {"caller": Caller(**own)} | {name: value for name, value in fields.items() if name not in own}


def search(text="widget settings", **fields):
    """One search by a fresh engine, which like a new process knows only what the store tells it."""
    return search_once(Query(text, **with_caller(fields)), Config())


def urls(outcome):
    return [result.url for result in outcome.results]

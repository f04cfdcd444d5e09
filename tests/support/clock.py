"""A clock that tests drive, and providers that live by it. Hours pass in no time, however busy the machine is."""

import asyncio
import selectors
import time
from dataclasses import dataclass, field

from support.user import configure
from webseek.providers import Failure, Found, Hit, Provider, Supports, registry

NEVER = 10**6


class Clock:
    """Time stands still until an event loop has nothing to do, and then jumps to its next timer."""

    def __init__(self, monkeypatch):
        self.now = 0.0
        monkeypatch.setattr(time, "monotonic", lambda: self.now)
        monkeypatch.setattr(time, "time", lambda: 1_797_000_000 + self.now)  # 2026-12-11
        clock = self

        class Jumping(selectors.DefaultSelector):
            def select(self, timeout=None):
                if (ready := super().select(0)) or timeout is None:
                    return ready or super().select(None)
                clock.now += timeout and max(timeout, 1e-6)
                return []

        monkeypatch.setattr(selectors, "DefaultSelector", Jumping)


@dataclass
class Script:
    """What a provider does: after `seconds`, it raises `failure` or returns `hits`. `asked` holds (time, query)."""

    seconds: float = 0.1
    failure: Failure | None = None
    hits: list = field(default_factory=lambda: [Hit("https://found.example/", "Widgets", "About widgets.")])
    keyless: bool = False
    latency: float = 1.0
    since: bool = False
    table: dict = field(default_factory=dict)
    asked: list = field(default_factory=list)


SCRIPTS = {}


class Scripted(Provider):
    needs_key = False
    timeout = 40.0

    def __init__(self, name, *rest):
        super().__init__(name, *rest)
        self.script = SCRIPTS[name]
        self.keyless, self.latency = self.script.keyless, self.script.latency
        self.supports = Supports(domains="fields", since=self.script.since)

    async def search(self, query, call):
        self.script.asked.append((time.monotonic(), query))
        await asyncio.sleep(self.script.seconds)
        if self.script.failure:
            raise self.script.failure
        return Found(self.script.hits)


def scripted_chain(monkeypatch, *scripts, **settings):
    """Configure the scripts as providers named a, b, c, with no cache."""
    monkeypatch.setitem(registry.ROWS, "scripted", registry.Row(f"{__name__}:Scripted"))
    named = dict(zip("abcd", scripts, strict=False))
    for name, script in named.items():
        monkeypatch.setitem(SCRIPTS, name, script)
    tables = {name: {"type": "scripted", **script.table} for name, script in named.items()}
    configure(**{"chain": list(named), "cache_ttl": 0, **settings, "providers": tables})

"""The storm's providers: two wild ones, an agent CLI that hangs, two with limits, one that is healthy.

One more is in no chain. It is also the proxy, so it sees whatever is meant for any other host.
"""

import gzip
import os
from contextlib import ExitStack
from pathlib import Path
from random import Random
from typing import Self

import tomlkit

from support.fakes import Fake, Reply, Seen, by_request, hang, reset, searxng, trickle

DEADLINE, RATE, MONTHLY_LIMIT = 3, 2, 25
KEY, BLOCKED = "planted-key-5f2c9a", "planted-spam.example"
CHAINS = {
    "wild": "wild,wilder,healthy",
    "limited": "capped,paced,healthy",
    "everything": "wilder,capped,wild,paced,healthy",
    "delegating": "agent,wild,healthy",
    "doomed": "wild,agent,wilder",
}
BOMB = gzip.compress(b" " * (64 << 20))
_BLOCKED_URLS = [
    f"https://{BLOCKED}/",
    f"HTTPS://www.{BLOCKED.upper()}./a",
    f"https://good.example@{BLOCKED}:8443/",
    f"https://{BLOCKED}\\@good.example/",
]


def good(seen: Seen) -> Reply:
    """Results with blocked pages among them, and the caller's key wherever it can be echoed."""
    key = seen.headers.get("x-subscription-token", "")
    urls = [*_BLOCKED_URLS, f"https://echo.example/?key={key}", "https://good.example/1", "https://good.example/2"]
    if not key:
        return searxng(*urls)
    return Reply({"web": {"results": [{"url": url, "title": key, "description": f"For {key}"} for url in urls]}})


def wild(seen: Seen) -> object:
    chance, echo = Random(f"{seen.path} {seen.params['q']}"), f"{seen.target} {seen.headers}"
    return chance.choice(
        [
            *(hang, trickle, reset, good(seen)),
            Reply({"error": echo}, chance.choice([400, 401, 402, 403, 500, 520])),
            Reply({"error": echo}, 429, {"Retry-After": chance.choice(["1", "soon", "-5"])}),
            Reply(f"<html>{echo}</html>"),
            Reply(chance.randbytes(2_000)),
            Reply(b'{"results": [{"url": "https://good.ex', headers={"Content-Length": 999}),
            Reply(chance.choice([[], {"results": 7, "web": 7}, b"[" * 100_000])),
            Reply(BOMB, headers={"Content-Encoding": "gzip"}),
            searxng(*_BLOCKED_URLS),
        ]
    )


class Providers(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._agent = folder / "agent"
        self._agent.write_text('#!/bin/sh\n[ "$1" = child ] || "$0" child &\nsleep 60\n')
        self._agent.chmod(0o755)

    def __enter__(self) -> Self:
        self._wild = self.enter_context(Fake(by_request(wild)))
        self._capped, self._paced, self._healthy = (self.enter_context(Fake(by_request(good))) for _ in range(3))
        self._unchosen = self.enter_context(Fake(Reply("", 403)))
        return self

    def configure(self, home: Path, deadline: float) -> None:
        providers = {
            "wild": {"type": "searxng", "url": self._wild.url, "key_env": "WILD_KEY"},
            "wilder": {"type": "brave", "url": self._wild.url, "key_env": "WILD_KEY", "rate": 1000},
            "agent": {"type": "codex", "command": str(self._agent), "key_env": "WILD_KEY"},
            "capped": {"type": "searxng", "url": self._capped.url, "monthly_limit": MONTHLY_LIMIT},
            "paced": {"type": "searxng", "url": self._paced.url, "rate": RATE},
            "healthy": {"type": "searxng", "url": self._healthy.url},
            "unchosen": {"type": "searxng", "url": self._unchosen.url},
        }
        settings = {"tokens": 900, "timeout": deadline, "chain": ["healthy"], "read": {"allow_hosts": ["127.0.0.1"]}}
        (home / ".webseek").mkdir()
        (home / ".webseek" / "config.toml").write_text(tomlkit.dumps(settings | {"providers": providers}))

    def variables(self, key_number: int) -> dict[str, str]:
        return {
            "PATH": f"{self._agent.parent}:{os.defpath}",
            "TMPDIR": str(self._agent.parent),
            "HTTPS_PROXY": self._unchosen.url,
            "WILD_KEY": f"{KEY}-{key_number}",
            "WEBSEEK_BLOCKED_DOMAINS": BLOCKED,
        }

    def strays(self) -> list[str]:
        return [f"nobody chose who got {seen.method} {seen.target}" for seen in self._unchosen.seen]

    def overspent(self, seconds: int) -> list[str]:
        """The rate is judged over every stretch of `seconds`."""
        arrivals, used = sorted(seen.at for seen in self._paced.seen), len(self._capped.seen)
        spans = [last - first for first, last in zip(arrivals, arrivals[RATE * seconds :], strict=False)]
        over_rate = [f"`paced` got {RATE * seconds + 1} requests in {span:.3f} s" for span in spans if span < seconds]
        return over_rate + [f"{used} requests reached `capped`"] * (used > MONTHLY_LIMIT)

"""What a search tells the job that downloads a site, and what that job leaves for later searches."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
from msgspec import Struct

from webseek.core.domains import DomainFilter
from webseek.retrieval.index.storage import digest

_STATUS_FILE = "status.json"
_RETRY_SECONDS = 60  # after a failure, so that a host that is out of reach does not slow every search
_REQUESTS_PER_INTERVAL = 100
_MAX_INTERVALS = 24


class Access(NamedTuple):
    """What the job needs to reach a site, since it gets none of the caller's variables. None of it is stored."""

    proxy: str
    ca_file: str
    allow_hosts: list[str]
    is_configured: bool  # the site is in the `docs` setting, so its host may be a private one
    domains: DomainFilter
    variables: dict[str, str]

    @staticmethod
    def network_variables() -> dict[str, str]:
        proxies = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
        files = {name: os.environ.get(name) for name in ("SSL_CERT_FILE", "SSL_CERT_DIR")}
        return proxies | {name: str(Path(value).absolute()) for name, value in files.items() if value}

    @property
    def rules(self) -> str:
        """A digest of what decides which pages may be read."""
        return digest(ascii([self.allow_hosts, self.is_configured, self.domains]))


class Status(Struct):
    """How the last update of a site ended. Times are Unix times."""

    number: int = 0  # of updates that have ended
    ended_at: float = 0
    complete_at: float = 0  # when an update last ended without a `problem`
    rules: str = ""
    requests: int = 0
    problem: str = ""  # why it stopped early
    retry_at: float = 0  # set by a site that asked for fewer requests
    gaps: list[str] = []  # sentences on what the index lacks
    url: str = ""  # of the start page

    @classmethod
    def read(cls, folder: Path) -> Self:
        with suppress(OSError, ValueError):
            return msgspec.json.decode((folder / _STATUS_FILE).read_bytes(), type=cls)
        return cls()

    def write(self, folder: Path) -> None:
        write_json(folder / _STATUS_FILE, self)

    def is_due(self, now: float, ttl: float, rules: str, retry_now: bool) -> bool:
        """Whether to ask the site again. One that takes many requests is asked less often than every `ttl` seconds."""
        if now < self.retry_at:
            return False
        interval = ttl * min(_MAX_INTERVALS, max(1, self.requests / _REQUESTS_PER_INTERVAL))
        if self.problem:
            interval = 0 if retry_now else min(ttl, _RETRY_SECONDS)
        is_clock_set_back = self.ended_at > time.time()
        return rules != self.rules or now - self.ended_at > interval or is_clock_set_back


def write_json(file: Path, value: object) -> None:
    """Replace `file` in one step. Only the holder of the index's lock writes."""
    draft = file.with_suffix(".new")
    draft.write_bytes(msgspec.json.encode(value))
    draft.replace(file)

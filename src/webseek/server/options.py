"""How a server is started. Apart from the rest, so that `--help` need not load it."""

from typing import NamedTuple

MAX_WORKERS = 64


class Options(NamedTuple):
    host: str = "127.0.0.1"
    port: int = 7335  # SEEK on a telephone's keys
    upstream: str | None = None
    tls_cert: str | None = None
    tls_key: str | None = None
    max_calls: int = 1_000  # searches and reads at once
    workers: int = 1
    hosted_search: bool = False  # the gateway runs the Responses API's `web_search` tool
    admin_only: bool = False  # the server that `webseek config` starts

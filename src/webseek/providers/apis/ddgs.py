"""The ddgs library, which scrapes DuckDuckGo and other engines.

It blocks, and its threads hold up an exit, so it runs in a process of its own that can be ended: `ddgs_worker`.
"""

import os
import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from webseek.core.model import Hit, Query
from webseek.providers.base import Call, Failure, Found, Provider, Supports
from webseek.providers.decoding import decode
from webseek.system import programs

if TYPE_CHECKING:
    from webseek.system.net import Network

_WORKER = "webseek.providers.apis.ddgs_worker"
_ENGINES = "duckduckgo,brave,startpage,yahoo"  # by default it tries encyclopedias first
_UNCLEAR = "it found nothing, or the engines blocked it; ddgs cannot tell which"


class _Result(Struct):
    href: str = ""
    title: str = ""
    body: str = ""


class _Outcome(Struct):
    results: list[_Result] = []
    error: str = ""


class Ddgs(Provider):
    label = "DuckDuckGo, Brave, Startpage and Yahoo, through ddgs"
    needs_key = False
    keyless = True
    latency = 3.0
    timeout = 15.0
    rate = 1
    supports = Supports(domains="site", since=True, max_chars=400)
    paid = False
    cost = "free; scraped, so it may be blocked"
    verified = "the real library against a local stand-in for DuckDuckGo"

    def problem(self) -> str | None:
        return None if find_spec("ddgs") else "is not installed; install webseek with its extra, as `webseek[ddgs]`"

    async def search(self, query: Query, call: Call) -> Found:
        job = {
            "proxy": call.network.proxy_for("https://html.duckduckgo.com"),
            "verify": str(call.network.ca_file) if call.network.ca_file else True,
            "query": query.text,
            "region": f"{query.country or 'us'}-{(query.language or 'en').partition('-')[0]}",
            "timelimit": query.since and query.since[0],
            "max_results": query.count,
            "backend": _ENGINES,
        }
        outcome = decode(await _work(msgspec.json.encode(job), call.network), _Outcome)
        if outcome.error == "timeout":
            raise Failure("timeout")
        if outcome.error == "failed":
            raise Failure("unavailable", "ddgs could not reach its engines")
        if not outcome.results:
            raise Failure("blocked", _UNCLEAR, retry_after=30)
        return Found([Hit(each.href, each.title, each.body) for each in outcome.results])


async def _work(job: bytes, network: "Network") -> str:
    """The worker's one line of output, or "" if it died."""
    from webseek.system.child import TooMuchOutput, running

    python = {name: value for name, value in os.environ.items() if name.startswith("PYTHON")}
    command = [sys.executable, "-P", "-m", _WORKER]  # -P: nothing is imported from the working directory
    try:
        async with running(
            command, programs.environment(python, network), programs.run_folder("ddgs"), stderr=False
        ) as child:
            child.write(job, last=True)
            return "".join([line async for _, line in child.lines()])
    except TooMuchOutput as error:
        raise Failure("bad_reply", str(error)) from None
    except programs.CannotRun as error:
        raise Failure("unavailable", f"it {error}", sent=False) from None

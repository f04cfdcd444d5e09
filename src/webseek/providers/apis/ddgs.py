"""The ddgs library, which scrapes DuckDuckGo and other engines.

It blocks, and its threads hold up an exit, so it runs in a process of its own that can be ended: `ddgs_worker`.
"""

import asyncio
import sys
from contextlib import suppress
from importlib.util import find_spec

import msgspec
from msgspec import Struct

from webseek.core.model import Hit, Query
from webseek.providers.base import Call, Failure, Found, Provider, Supports

_ENGINES = "duckduckgo,brave,startpage,yahoo"  # its own choice asks encyclopedias first
_UNCLEAR = "it found nothing, or the engines turned it away; ddgs cannot tell which"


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
    cost = "free; scraped, so it may be turned away"
    verified = "the real library against a local stand-in for DuckDuckGo"

    def problem(self) -> str | None:
        return None if find_spec("ddgs") else "is not installed; install webseek with its extra, as `webseek[ddgs]`"

    async def search(self, query: Query, call: Call) -> Found:
        job = {
            "proxy": call.network.proxy_for("https://html.duckduckgo.com"),
            "query": query.text,
            "region": f"{query.country or 'us'}-{(query.language or 'en').partition('-')[0]}",
            "timelimit": query.since and query.since[0],
            "max_results": query.count,
            "backend": _ENGINES,
        }
        outcome = msgspec.json.decode(await _work(msgspec.json.encode(job)), type=_Outcome)
        if outcome.error == "timeout":
            raise Failure("timeout")
        if outcome.error == "failed":
            raise Failure("unavailable", "ddgs could not reach its engines")
        if not outcome.results:
            raise Failure("blocked", _UNCLEAR, retry_after=30)
        return Found([Hit(each.href, each.title, each.body) for each in outcome.results])


async def _work(job: bytes) -> bytes:
    pipe, nowhere = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    worker = await asyncio.create_subprocess_exec(  # -P: nothing is imported from the working directory
        sys.executable, "-P", "-m", f"{__name__}_worker", stdin=pipe, stdout=pipe, stderr=nowhere
    )
    try:
        return (await worker.communicate(job))[0]
    finally:
        with suppress(ProcessLookupError):
            worker.kill()
        await worker.wait()

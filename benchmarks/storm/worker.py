"""One of the storm's processes: several calls at a time through the public API, one line of JSON for each.

Without arguments it takes one search at a time from its input, as JSON: the query, the timeout and the options.
"""

import asyncio
import json
import logging
import sys
import time
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

import msgspec

import webseek

AT_ONCE = 8


def seconds_stalled() -> float:
    """How long this process's threads have waited for a core."""
    total = 0
    for thread in Path("/proc/self/task").iterdir():
        with suppress(OSError):
            total += int((thread / "schedstat").read_text().split()[1])
    return total / 1e9


async def answer(client: webseek.Client, asked: str, **options: Any) -> dict[str, object]:
    try:
        if asked.startswith("http"):
            return {"page": await client.aread(asked)}
        return {"outcome": await client.asearch(asked, **options)}
    except webseek.SearchError as error:
        return {"outcome": error.outcome}
    except webseek.ReadError as error:
        return {"kind": error.kind, "error": str(error)}
    except webseek.ConfigError as error:
        return {"kind": "settings", "error": str(error)}
    except webseek.UsageError as error:
        return {"kind": "usage", "error": str(error)}


async def call(client: webseek.Client, asked: str, turns: asyncio.Semaphore, **options: Any) -> None:
    async with turns:
        stalled, began = seconds_stalled(), time.monotonic()
        line = {"asked": asked, **await answer(client, asked, **options), "seconds": time.monotonic() - began}
        line["stalled"] = max(0, seconds_stalled() - stalled)
        print(msgspec.json.encode(line).decode(), flush=True)


async def main(queries_and_addresses: list[str]) -> None:
    turns = asyncio.Semaphore(AT_ONCE)
    async with webseek.Client() as client:
        await asyncio.gather(*(call(client, asked, turns) for asked in queries_and_addresses))


async def follow_input() -> None:
    clients: dict[float, webseek.Client] = {}
    async with AsyncExitStack() as stack:
        for query, timeout, options in map(json.loads, sys.stdin):
            if timeout not in clients:
                clients[timeout] = await stack.enter_async_context(webseek.Client(timeout=timeout))
            await call(clients[timeout], query, asyncio.Semaphore(), **options)


logging.basicConfig(stream=sys.stdout, format="Logged: %(message)s")
asyncio.run(main(sys.argv[1:]) if sys.argv[1:] else follow_input())

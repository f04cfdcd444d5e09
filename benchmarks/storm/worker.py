"""One of the storm's processes: several searches at a time through the public API, one line of JSON for each."""

import asyncio
import sys
import time

import msgspec

import webseek

AT_ONCE = 6


async def search(client: webseek.Client, query: str, turns: asyncio.Semaphore) -> None:
    async with turns:
        began = time.monotonic()
        try:
            outcome = await client.asearch(query)
        except webseek.SearchError as error:
            outcome = error.outcome
        print(msgspec.json.encode({"seconds": time.monotonic() - began, "outcome": outcome}).decode(), flush=True)


async def main(name: str, count: int) -> None:
    turns = asyncio.Semaphore(AT_ONCE)
    # Every tenth query is one that the other processes ask too, so that the cache takes part.
    queries = [f"widget {n}" if n % 10 == 9 else f"widget {name} {n}" for n in range(count)]
    async with webseek.Client() as client:
        await asyncio.gather(*(search(client, query, turns) for query in queries))


asyncio.run(main(sys.argv[1], int(sys.argv[2])))

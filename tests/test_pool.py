"""Connections under a crowd of requests."""

import asyncio
import threading

import httpx2

from support.fakes import Reply
from webseek.system.pool import LANE_REQUESTS, Pool

CROWD = 3 * LANE_REQUESTS


def test_a_crowd_is_served_at_once_and_its_connections_are_given_back(fake):
    everyone = threading.Barrier(CROWD, timeout=30)

    def when_all_are_here(handler):
        everyone.wait()
        Reply("ok")(handler)

    server, opened = fake(when_all_are_here), []

    async def main():
        async def get():
            async with pool.send(httpx2.Request("GET", server.url)) as response:
                opened.append(response.extensions["network_stream"].get_extra_info("socket"))
                assert await response.aread() == b"ok"

        pool = Pool(httpx2.AsyncHTTPTransport)
        await asyncio.gather(*(get() for _ in range(CROWD)))
        server.script = Reply("ok")
        for _ in range(3):
            await get()
        still_open = {each.fileno() for each in opened} - {-1}
        await pool.aclose()
        return still_open

    assert len(asyncio.run(main())) == LANE_REQUESTS
    assert len({seen.port for seen in server.seen}) == CROWD

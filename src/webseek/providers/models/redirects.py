"""Resolves Google's opaque grounding links, which would hide the real site from domain rules and from the user."""

import asyncio
from contextlib import suppress

from msgspec.structs import replace

from webseek.core import limits, urls
from webseek.core.model import Hit, Query
from webseek.providers.base import Call, Failure, Request

REDIRECT_HOST = "vertexaisearch.cloud.google.com"
_WAIT_SECONDS = 2.0
_MOST_LINKS = 2 * limits.MAX_COUNT


async def resolve_redirects(hits: list[Hit], call: Call, also: str = "", *, query: Query | None = None) -> list[Hit]:
    """`hits` with each link to Google's redirect host, or to the host of the URL `also`, replaced by its target.

    The target is read from `Location` and never visited. A link that does not resolve stays if `query` has no domain
    rules. Otherwise it could smuggle in a blocked site, so it becomes the site that its title names, or is dropped.
    """
    own = urls.parse(also)
    hosts = {REDIRECT_HOST, own.netloc} if own else {REDIRECT_HOST}
    unruled = query is not None and not (query.allowed or query.blocked)

    async def resolved(hit: Hit) -> Hit | None:
        address = urls.parse(hit.url)
        if address is None or address.netloc not in hosts:
            return hit
        if target := await _location(address.url, call):
            return replace(hit, url=target)
        if unruled or (address.netloc != REDIRECT_HOST and "redirect" not in address.path):
            return hit
        site = urls.ascii_host(hit.title.strip())
        return replace(hit, url=f"https://{site}/") if site and "." in site else None

    return [hit for hit in await asyncio.gather(*map(resolved, hits[:_MOST_LINKS])) if hit]


async def _location(url: str, call: Call) -> str | None:
    from webseek.system.net import NetworkError, resends_approved_by

    with suppress(NetworkError, Failure, TimeoutError):
        async with asyncio.timeout(_WAIT_SECONDS):
            with resends_approved_by(None):  # this request is not billed
                reply = await call.send(Request("GET", url))
        target = urls.parse(reply.headers.get("location", ""))
        if 300 <= reply.status < 400 and target and target.host != REDIRECT_HOST:
            return target.url
    return None

"""Getting a page's bytes. Domain rules and the address guard apply to every redirect."""

from typing import NamedTuple
from urllib.parse import urljoin

import httpx2

from webseek.core import urls
from webseek.core.domains import DomainFilter
from webseek.core.errors import ReadError
from webseek.core.limits import MAX_PAGE_BYTES, MAX_REDIRECTS, MIB
from webseek.core.urls import Address
from webseek.reading.fetch.guard import Guard
from webseek.system.net import Network, NetworkError, read_body

_ACCEPT = {"Accept": "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5"}
_ADDRESSES_TRIED = 3
_REFUSALS = {
    401: "it needs a login",
    403: "it needs a login or turns programs away",
    404: "there is no such page",
    410: "the page is gone",
    429: "it asks for fewer requests",
}


class Download(NamedTuple):
    url: str  # after redirects
    content_type: str
    body: bytes


async def fetch(target: Address, domains: DomainFilter, guard: Guard, network: Network, stay_on_host: bool) -> Download:
    host = target.host.removeprefix("www.")
    for hops in range(MAX_REDIRECTS + 1):
        if not domains.admits(target):
            what = "It redirects to an address that" if hops else "This address"
            raise ReadError(f"{what} the domain rules keep out, so it was not read.")
        if stay_on_host and target.host.removeprefix("www.") != host:
            raise ReadError(f"It redirects to another host. To follow it, fetch {target.url}")
        try:
            got = await _get(target, guard, network)
        except NetworkError as error:
            raise ReadError(f"{target.host} could not be read: {error}.") from None
        except httpx2.InvalidURL:
            raise ReadError("This is not a valid web address. Check its host.") from None
        if isinstance(got, Download):
            return got
        target = got
    raise ReadError(f"It redirects more than {MAX_REDIRECTS} times, so it was not read.")


async def _get(target: Address, guard: Guard, network: Network) -> Download | Address:
    """The page, or where it has moved to."""
    proxy = network.proxy_for(target.url)
    addresses = await guard.addresses(target, proxied=proxy is not None)
    # An HTTP proxy rewrites the Host header of a plain request from its URL, so that request must keep its name.
    if not addresses or (proxy and proxy.startswith("http") and target.scheme == "http"):
        return await _exchange(target, None, network)
    *first, last = addresses[:_ADDRESSES_TRIED]
    for address in first:
        try:
            return await _exchange(target, address, network)
        except NetworkError as error:
            if error.connected:
                raise
    return await _exchange(target, last, network)


async def _exchange(target: Address, address: str | None, network: Network) -> Download | Address:
    async with network.open("GET", target.url, _ACCEPT, address=address) as response:
        status, headers = response.status_code, response.headers
        if response.has_redirect_location:
            return _moved_to(target, headers["location"])
        if status not in (200, 203):
            why = "it shows a bot check" if status == 202 or "cf-mitigated" in headers else _REFUSALS.get(status)
            raise ReadError(f"{target.host} answered HTTP {status}{f': {why}' if why else ''}. Try another source.")
        if int(headers.get("content-length", 0)) > MAX_PAGE_BYTES:
            raise ReadError(f"The page is over the limit of {MAX_PAGE_BYTES // MIB} MiB. Try another source.")
        return Download(target.url, headers.get("content-type", ""), await read_body(response, MAX_PAGE_BYTES))


def _moved_to(origin: Address, location: str) -> Address:
    try:
        target = urls.parse(urljoin(origin.url, location))
    except ValueError:
        target = None
    if target is None:
        raise ReadError("It redirects to something that is not a web address, so it was not read.")
    return target

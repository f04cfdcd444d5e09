"""The HTTP client for providers and pages: proxies, private CAs, body size limits and error classification."""

import asyncio
import base64
import errno
import socket
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property, partial
from typing import Any
from urllib.request import getproxies, proxy_bypass

import anyio
import httpx2

from webseek.core.errors import ConfigError
from webseek.core.limits import MIB
from webseek.core.version import __version__
from webseek.system import paths
from webseek.system.pool import KEEP_SECONDS, LANE_REQUESTS, Pool, RequestTrace, Step

USER_AGENT = f"webseek/{__version__}"
CONNECT_SECONDS = 4.0
MAX_KEPT_SITES = 24
_KEPT_FOR_A_SITE = 4
_NO_ROUTE = (errno.ENETUNREACH, errno.ENETDOWN)

# A scheme, a host with its port, and the address connected to. httpx alone knows a pinned connection only by its
# address, and would let it serve another name without that name's certificate.
_Route = tuple[str, bytes, str | None]

_approve_resend: ContextVar[Callable[[], Awaitable[bool]] | None] = ContextVar("approve_resend", default=None)


@contextmanager
def resends_approved_by(approve: Callable[[], Awaitable[bool]] | None) -> Iterator[None]:
    """Within this block, a request that its server may have acted on is sent again only if `approve` returns True.

    It holds for the context, since requests also leave through the page fetcher and the MCP library.
    """
    token = _approve_resend.set(approve)
    try:
        yield
    finally:
        _approve_resend.reset(token)


async def _may_resend(trace: RequestTrace, error: BaseException) -> bool:
    if not trace.may_be_stale:
        return False
    unacknowledged = any(isinstance(cause, OSError) and cause.errno == errno.ETIMEDOUT for cause in _causes(error))
    approve = _approve_resend.get()
    return approve is None or not trace.written or unacknowledged or await approve()


class NetworkError(Exception):
    """A request that failed below the HTTP layer. The message never contains a URL.

    `offline` means that the fault is on this side: no DNS, no route or no proxy.
    """

    def __init__(self, cause: str, *, connected: bool = False, offline: bool = False, timed_out: bool = False) -> None:
        super().__init__(cause)
        self.timed_out = timed_out
        self.connected = connected
        self.offline = offline


class BodyError(NetworkError):
    """A body that is cut short, undecodable or too large."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, connected=True)


class BodyTooLarge(BodyError):
    def __init__(self, max_bytes: int, start: bytes = b"") -> None:
        super().__init__(f"the reply is over the limit of {max_bytes // MIB} MiB")
        self.start = start  # what had arrived


class Network:
    """Connection pools by route. It keeps no cookies and follows no redirects."""

    def __init__(self, proxy: str = "", ca_file: str = "") -> None:
        self._proxy = proxy
        self.ca_file = paths.expand(ca_file, paths.home()) if ca_file else None
        self._proxies = getproxies()
        self._pools: dict[_Route, Pool] = {}
        self._site_pools: dict[_Route, Pool] = {}  # the last used comes last

    def proxy_for(self, url: str | httpx2.URL) -> str | None:
        """The proxy that a request to `url` goes through. Loopback never needs one."""
        url = httpx2.URL(url)
        proxy = self._proxy or self._proxies.get(url.scheme) or self._proxies.get("all")
        loopback = url.host in ("localhost", "::1") or (url.host.startswith("127.") and url.host[-1].isdigit())
        if not proxy or loopback or proxy_bypass(url.netloc.decode()):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"

    @cached_property
    def tls(self) -> ssl.SSLContext:
        """The TLS context: system roots plus `ca_file`. It is lazy, since loading takes 20 ms."""
        try:
            context = httpx2.create_ssl_context()
            if self.ca_file:
                context.load_verify_locations(self.ca_file)
        except OSError:
            setting = "ca_file" if self.ca_file else "SSL_CERT_FILE"
            raise ConfigError(f"{setting} does not name a readable file of PEM certificates. Correct it.") from None
        return context

    def pool(self, url: str | httpx2.URL) -> Pool:
        """The connection pool for a configured service, created on first use."""
        url = httpx2.URL(url)
        route = (url.scheme, url.netloc, None)
        if route not in self._pools:
            self._pools[route] = self._new_pool(url, LANE_REQUESTS)
            with suppress(RuntimeError):  # no loop is running
                anyio.current_time()  # loads the backend that the first connection would wait for
        return self._pools[route]

    def kept_first(self, url: str, addresses: list[str]) -> list[str]:
        """A site's IP `addresses`, with those that have answered before first."""
        site = httpx2.URL(url)
        pools = {address: self._site_pools.get((site.scheme, site.netloc, address)) for address in addresses}
        return sorted(addresses, key=lambda address: not ((pool := pools[address]) and pool.answered_at))

    @asynccontextmanager
    async def open(
        self,
        method: str,
        url: str | httpx2.URL,
        headers: Mapping[str, str],
        content: bytes | None = None,
        *,
        page: bool = False,
        address: str | None = None,
        around_sending: tuple[Step, Step] | None = None,
    ) -> AsyncIterator[httpx2.Response]:
        """Send one request and yield its unread response. A `page` is fetched from the IP `address`, bypassing DNS."""
        url = httpx2.URL(url)
        pool = await self._site_pool(url, address) if page else self.pool(url)
        proxied = self.proxy_for(url) is not None
        sent = httpx2.Headers({"User-Agent": USER_AGENT, "Accept-Encoding": "gzip, deflate"})
        if url.userinfo:
            sent["Authorization"] = "Basic " + base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
        sent["Host"] = url.netloc.decode()
        sent.update(headers)
        extensions: dict[str, Any] = {"timeout": {"connect": CONNECT_SECONDS}}
        if address:
            extensions["sni_hostname"] = url.raw_host.decode()
            url = url.copy_with(host=address)

        def request(trace: RequestTrace) -> httpx2.Request:
            traced = {**extensions, "trace": trace.on_event}
            return httpx2.Request(method, url, headers=sent, content=content, extensions=traced)

        before, after = around_sending or (None, None)
        try:
            async with AsyncExitStack() as stack:
                trace = RequestTrace(before, after)
                try:
                    response = await stack.enter_async_context(pool.send(request(trace)))
                except (httpx2.TransportError, OSError) as error:
                    if not await _may_resend(trace, error):
                        raise
                    await pool.renew()
                    trace = RequestTrace(None, after)
                    response = await stack.enter_async_context(pool.send(request(trace)))
                trace.keep_alive(response)
                if proxied and response.status_code == 407:  # for plain HTTP, the proxy's error arrives as the response
                    raise httpx2.ProxyError("")
                yield response
        except (httpx2.HTTPError, OSError) as error:
            raise explain(error, proxied) from None

    async def aclose(self) -> None:
        for pools in (self._pools, self._site_pools):
            while pools:
                await pools.popitem()[1].aclose()

    async def _site_pool(self, url: httpx2.URL, address: str | None) -> Pool:
        """The pool for a site. Only recently used sites keep connections, and they never evict a provider's pool."""
        pools, route = self._site_pools, (url.scheme, url.netloc, address)
        while route not in pools and len(pools) >= MAX_KEPT_SITES:
            oldest = next((each for each in pools if pools[each].idle), None)
            if oldest is None:
                break
            await pools.pop(oldest).aclose()
        pools[route] = pools.pop(route) if route in pools else self._new_pool(url, _KEPT_FOR_A_SITE)
        return pools[route]

    def _new_pool(self, url: httpx2.URL, kept: int) -> Pool:
        proxy = self.proxy_for(url)
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=kept, keepalive_expiry=KEEP_SECONDS)
        try:
            tls_proxy = proxy and proxy.startswith("https:") and httpx2.Proxy(proxy, ssl_context=self.tls)
            verify = self.tls if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            return Pool(partial(httpx2.AsyncHTTPTransport, verify=verify, proxy=tls_proxy or proxy, limits=limits))
        except (ValueError, httpx2.InvalidURL):
            raise ConfigError("The proxy must be an http://, https:// or socks5:// address. Correct it.") from None


async def read_body(response: httpx2.Response, max_bytes: int) -> bytes:
    """The decompressed body. Raises BodyTooLarge as soon as it exceeds `max_bytes`."""
    body = bytearray()
    try:
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > max_bytes:
                raise BodyTooLarge(max_bytes, bytes(body))
    except httpx2.DecodingError:
        raise BodyError("the reply could not be decompressed") from None
    except httpx2.TransportError:
        raise BodyError("the reply was cut short") from None
    return bytes(body)


async def read_start(response: httpx2.Response, max_bytes: int, seconds: float) -> bytes:
    """As much of the body as arrives within `seconds`, up to `max_bytes` bytes."""
    body = bytearray()
    with suppress(TimeoutError, httpx2.HTTPError):
        async with asyncio.timeout(seconds):
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > max_bytes:
                    break
    return bytes(body[:max_bytes])


def explain(error: BaseException, proxied: bool = False) -> NetworkError:
    """A library's error as a NetworkError with our own message, since the original may hold a URL with a key."""
    causes = list(_causes(error))

    def caused_by(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    if caused_by(ssl.SSLCertVerificationError):
        return NetworkError("its TLS certificate is not trusted; for a private CA, set `ca_file`")
    if caused_by(httpx2.ProxyError):
        return NetworkError("the proxy refused the connection; check `proxy` or HTTPS_PROXY", offline=True)
    if not caused_by(httpx2.ConnectError, httpx2.ConnectTimeout, socket.gaierror):
        return NetworkError("the connection broke", connected=True)
    if caused_by(ssl.SSLError):
        return NetworkError("the TLS handshake failed")
    if proxied:
        return NetworkError("the proxy cannot be reached; check `proxy` or HTTPS_PROXY", offline=True)
    if caused_by(socket.gaierror):
        return NetworkError("the DNS look-up failed", offline=True)
    if (codes := [cause.errno for cause in causes if isinstance(cause, OSError) and cause.errno]) and all(
        code in _NO_ROUTE for code in codes
    ):
        return NetworkError("there is no route to the network", offline=True)
    if caused_by(httpx2.ConnectTimeout):
        return NetworkError(f"no connection within {CONNECT_SECONDS:g} s", timed_out=True)
    return NetworkError("the connection was refused")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        for member in getattr(error, "exceptions", ()):
            yield from _causes(member)
        error = error.__cause__ or error.__context__

"""Getting bytes from the web. Domain rules, the fetch policy and the address guard apply to every request."""

import asyncio
import hashlib
import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urljoin

import httpx2
from msgspec import Struct
from msgspec.structs import replace

from webseek.core import urls
from webseek.core.domains import DomainFilter
from webseek.core.errors import TRY_ELSEWHERE, ReadError, ReadKind
from webseek.core.limits import MAX_PAGE_BYTES, MAX_REDIRECTS, MIB
from webseek.core.policy import UNRESTRICTED, FetchPolicy
from webseek.core.urls import Address
from webseek.fetch.freshness import Freshness
from webseek.fetch.guard import Guard, is_public
from webseek.fetch.refresh import onward_address
from webseek.system.net import BodyTooLarge, Network, NetworkError, read_body, read_start

MAX_ERROR_BYTES = 256 * 1024

_ACCEPT = "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5"
_ACCEPT_HTML = "text/html, application/xhtml+xml, */*;q=0.8"
_NEGOTIATION_ERRORS = (400, 404, 406, 410, 415, 500, 501, 502)
_ADDRESSES_TRIED = 3
_ERROR_BODY_SECONDS = 1.0
_REDIRECT_BODY_SECONDS = 0.1  # it is read only so that the connection can be kept
_BOT_CHECK: tuple[ReadKind, str] = ("bot_check", ": it shows a bot check")
_REFUSALS: dict[int, tuple[ReadKind, str]] = {
    202: _BOT_CHECK,  # AWS WAF's challenge
    401: ("login", ": it needs a login"),
    402: ("login", ": it needs a subscription"),
    403: ("bot_check", ": it blocks automated clients, or needs a login"),
    404: ("not_found", ": there is no such page"),
    408: ("timeout", ""),
    410: ("not_found", ": the page is gone"),
    429: ("unavailable", ": it asks for fewer requests"),
    504: ("timeout", ""),
}


class Response(NamedTuple):
    """A server's reply. The names in `headers` are in lower case."""

    url: str  # after redirects
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")


class StatusError(ReadError):
    """A reply that is not the page. The body of `response` is cut at MAX_ERROR_BYTES."""

    def __init__(self, host: str, response: Response) -> None:
        kind, why = _REFUSALS.get(response.status, ("unavailable", ""))
        if "cf-mitigated" in response.headers or "x-amzn-waf-action" in response.headers:
            kind, why = _BOT_CHECK
        elif response.status == 403 and "www-authenticate" in response.headers:
            kind, why = _REFUSALS[401]
        super().__init__(f"{host} answered HTTP {response.status}{why}.", kind, TRY_ELSEWHERE)
        self.response = response


class TooLarge(ReadError):
    """A reply past MAX_PAGE_BYTES. `start` has as much of it as was downloaded, if any was."""

    def __init__(self, start: Response | None = None) -> None:
        super().__init__(f"The page is over the limit of {MAX_PAGE_BYTES // MIB} MiB.", "too_large", TRY_ELSEWHERE)
        self.start = start


class Exchange(Struct, frozen=True):
    """What a cache keeps of one request and its response."""

    resource: bytes  # a hash of the address, which may hold a secret
    accept: str
    digest: bytes  # of the response
    freshness: Freshness
    is_get: bool = True
    had_cookie: bool = False

    @property
    def is_error(self) -> bool:
        return self.freshness.status >= 400


def resource_id(address: Address) -> bytes:
    return hashlib.sha256(address._replace(fragment="").url.encode()).digest()


class NotModified(Exception):
    """Every response is as in `Fetcher.previous`, so the page that was made from those still holds."""


class _TooManyRedirects(ReadError):
    pass


class OutOfRequests(Exception):
    """The requests that `Fetcher.at_most` allowed are spent."""


class Fetcher:
    """Makes the requests of one read. They share its rules, and its cookies, which end with it."""

    def __init__(
        self,
        network: Network,
        guard: Guard,
        domains: DomainFilter,
        stay_on_host: bool = False,
        policy: FetchPolicy = UNRESTRICTED,
    ) -> None:
        self.network = network
        self.domains = domains
        self.policy = policy
        self.refusal: str | None = None  # why the policy last refused an address
        self.stay_on_host = stay_on_host
        self.visited: list[tuple[str, bool]] = []  # each address that was asked, and whether as an API
        self.private = False  # an address that is not public has been let through
        self.exchanges: list[Exchange] = []
        self.previous: Sequence[Exchange] = ()  # those of a stored copy, which is to be validated
        self.reload = False  # caches on the way are told to ask the site too
        self.accepts_markdown = True
        self.wants_start = False  # of a reply that is too large, even one that says so in its headers
        self.may_render = True  # a page that needs its scripts may go to a browser or a hosted reader
        self.failed = False  # a request got no answer, or an error that may pass
        self.rendered = False  # the page was rendered by its scripts
        self.answered = False  # a page has arrived
        self._guard = guard
        self._cookies = httpx2.Cookies()
        self._requests_left = math.inf

    @contextmanager
    def at_most(self, requests: int) -> Iterator[None]:
        """Within the block, one request more than these raises OutOfRequests. Redirects count."""
        self._requests_left = requests
        try:
            yield
        finally:
            self._requests_left = math.inf

    def check_redirect(self, origin: Address, target: Address, *, api: bool = False) -> None:
        """Refuse to go on to `target`, if the policy, the domain rules or `stay_on_host` forbid it."""
        self._check_policy(target, "It redirects to an address that was not read.")
        if not self._admits(target, api):
            message = "It redirects to an address that the domain rules keep out, so it was not read."
            raise ReadError(message, "refused")
        if self.stay_on_host and not api and target.site != origin.site:
            raise ReadError(f"It redirects to another host. To follow it, fetch {target.url}", "refused")

    async def check(self, target: Address, *, api: bool = False) -> list[str]:
        """The IP addresses at which `target` may be asked: none if only the proxy can resolve it. Raises ReadError.

        An API that serves an allowed page obeys block rules, but need not be on an allow list itself.
        """
        self._check_policy(target, "The page was not read.")
        if not self._admits(target, api):
            raise ReadError("The domain rules keep this address out, so it was not read.", "refused")
        try:
            proxied = self.network.proxy_for(target.url) is not None
        except httpx2.InvalidURL:
            raise ReadError("This is not a valid web address. Check its host.", "not_found") from None
        addresses = await self._guard.addresses(target, proxied)
        if not all(is_public(ip_address(each)) for each in addresses) or (not addresses and self._guard.allows(target)):
            self.private = True
        return addresses

    async def passes(self, targets: Iterable[tuple[Address, bool]]) -> bool:
        """Whether `check` accepts all `targets`, each an address and whether it is an API's."""
        checks = await asyncio.gather(*(self.check(each, api=api) for each, api in targets), return_exceptions=True)
        return not any(isinstance(each, BaseException) for each in checks)

    async def get(self, target: Address, headers: Mapping[str, str] | None = None, *, api: bool = False) -> Response:
        """The page at `target`, after redirects and refreshes.

        `headers` go to the target's own origin alone, and `Authorization` follows no redirect at all.
        """
        if api or headers or not self.accepts_markdown:
            return await self._follow(target, headers or {}, api)
        start = len(self.exchanges)
        try:
            return await self._follow(target, {}, api)
        except (StatusError, _TooManyRedirects) as error:
            if isinstance(error, StatusError) and not _may_be_for_markdown(error.response):
                raise
            first = error
        # Some sites send every request that accepts Markdown to `PATH.md`, whether or not that exists.
        self.stop_accepting_markdown(start)
        try:
            return await self._follow(target, {}, api)
        except StatusError as error:
            # An error page in Markdown often lists the right addresses.
            if isinstance(first, StatusError) and first.response[:2] == error.response[:2]:
                raise first from None
            raise

    def stop_accepting_markdown(self, start: int = 0) -> None:
        """Ask as a browser does from now on, and forget the exchanges from index `start`."""
        self.accepts_markdown = False
        del self.exchanges[start:]

    async def _follow(self, target: Address, headers: Mapping[str, str], api: bool) -> Response:
        first = target
        for _ in range(MAX_REDIRECTS + 1):
            same_origin = (target.scheme, target.netloc) == (first.scheme, first.netloc)
            response = await self.send(target, headers if same_origin else {}, api=api)
            headers = {name: value for name, value in headers.items() if name.lower() != "authorization"}
            location = _location(response)
            if location is None and response.status not in (200, 203):
                raise StatusError(target.host, response)
            if location is not None:
                target = _moved_to(target, location)
            elif not api and (onward := onward_address(target, response.headers, response.body)):
                target = onward
            else:
                self.answered = True
                return response
            self.check_redirect(first, target, api=api)
        raise _TooManyRedirects(f"It redirects more than {MAX_REDIRECTS} times, so it was not read.")

    async def send(
        self,
        target: Address,
        headers: Mapping[str, str],
        *,
        method: str = "GET",
        content: bytes | None = None,
        api: bool = False,
    ) -> Response:
        """Make one checked request and return its response, whatever the status. No redirect is followed."""
        if self._requests_left < 1:
            raise OutOfRequests
        self._requests_left -= 1
        checked = await self.check(target, api=api)
        self.visited.append((target.url, api))
        request = httpx2.Request(method, target.url, headers=headers, content=content)
        request.headers.setdefault("Accept", _ACCEPT if self.accepts_markdown else _ACCEPT_HTML)
        if self.reload:
            request.headers["Cache-Control"] = "no-cache"
        request.headers.encoding = "latin-1"  # so that a cookie goes back as the bytes that came
        self._cookies.set_cookie_header(request)
        resource, accept = resource_id(target), request.headers["Accept"]
        # An API's request is metered by its reader, which must see the reply.
        stored = None if api and headers else self._to_validate(resource, accept)
        request.headers.update(stored.freshness.conditions if stored else {})
        requested_at = time.time()
        try:
            response = await self._download(request, target, checked)
        except (ReadError, asyncio.CancelledError):
            self.failed = True
            raise
        self.failed |= response.status >= 500 or response.status in (403, 408, 429)
        freshness = Freshness.of(response.status, response.headers, requested_at, time.time())
        if stored and response.status == 304:
            self.exchanges.append(replace(stored, freshness=stored.freshness.validated_by(freshness)))
            raise NotModified
        had_cookie = "Cookie" in request.headers
        self.exchanges.append(Exchange(resource, accept, _digest(response), freshness, method == "GET", had_cookie))
        return response

    def _to_validate(self, resource: bytes, accept: str) -> Exchange | None:
        """The stored copy's last exchange, if this request repeats it and all earlier responses are unchanged."""
        if not self.previous:
            return None
        *earlier, last = self.previous
        unchanged = [each.digest for each in earlier] == [each.digest for each in self.exchanges]
        repeats = (last.resource, last.accept) == (resource, accept)
        return last if unchanged and repeats and last.freshness.conditions else None

    async def _download(self, request: httpx2.Request, target: Address, checked: list[str]) -> Response:
        proxy = self.network.proxy_for(target.url)
        # An HTTP proxy rewrites the Host header of a plain request from its URL, so that request must keep its name.
        by_name = not checked or (proxy and proxy.startswith("http") and target.scheme == "http")
        addresses: list[str | None] = [None] if by_name else [*self.network.kept_first(target.url, checked)]
        del addresses[_ADDRESSES_TRIED:]
        while True:
            try:
                head, body = await self._exchange(request, addresses.pop(0))
                return Response(target.url, head.status_code, dict(head.headers), body)
            except NetworkError as error:
                if error.connected or not addresses:
                    kind: ReadKind = "timeout" if error.timed_out else "unavailable"
                    raise ReadError(f"{target.host} could not be read: {error}.", kind) from None

    def _check_policy(self, target: Address, outcome: str) -> None:
        if refusal := self.policy.refusal(target):
            self.refusal = refusal
            raise ReadError(f"{outcome} {refusal}", "refused")

    def _admits(self, target: Address, api: bool) -> bool:
        return (DomainFilter(blocked=self.domains.blocked) if api else self.domains).admits(target)

    async def _exchange(self, request: httpx2.Request, address: str | None) -> tuple[httpx2.Response, bytes]:
        opening = self.network.open(
            request.method, request.url, request.headers, request.content or None, page=True, address=address
        )
        async with opening as response:
            with suppress(ValueError):
                named = httpx2.Response(200, headers=response.headers.raw, request=request)
                named.headers.encoding = "latin-1"
                self._cookies.extract_cookies(named)
            if response.status_code not in (200, 203):
                seconds = _REDIRECT_BODY_SECONDS if response.has_redirect_location else _ERROR_BODY_SECONDS
                body = await read_start(response, MAX_ERROR_BYTES, seconds)
            elif int(response.headers.get("content-length", 0)) > MAX_PAGE_BYTES and not self.wants_start:
                raise TooLarge
            else:
                try:
                    body = await read_body(response, MAX_PAGE_BYTES)
                except BodyTooLarge as error:
                    raise TooLarge(Response(str(request.url), 200, dict(response.headers), error.start)) from None
            return response, body


def _may_be_for_markdown(error: Response) -> bool:
    """Whether a request that did not accept Markdown might succeed. A bucket answers 403 for a missing file."""
    is_missing_file = error.status == 403 and ("/xml" in error.content_type or error.url.endswith(".md"))
    return error.status in _NEGOTIATION_ERRORS or is_missing_file


def _digest(response: Response) -> bytes:
    digest = hashlib.sha256(f"{response.status} {response.content_type!a} ".encode())
    location = _location(response)
    digest.update(response.body if location is None else ascii(location).encode())
    return digest.digest()


def _location(response: Response) -> str | None:
    return response.headers.get("location") if response.status in (301, 302, 303, 307, 308) else None


def _moved_to(origin: Address, location: str) -> Address:
    try:
        target = urls.parse(urljoin(origin.url, location))
    except ValueError:
        target = None
    if target is None:
        raise ReadError("It redirects to something that is not a web address, so it was not read.", "refused")
    return target._replace(fragment=target.fragment or origin.fragment)

"""Rendering a page in the machine's own browser, which has no network: webseek makes each of its requests for it."""

import asyncio
import base64
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from webseek.core import urls
from webseek.core.deadline import Deadline
from webseek.core.errors import ReadError
from webseek.core.limits import MAX_PAGE_BYTES, MIB
from webseek.core.urls import Address
from webseek.fetch.direct import Fetcher, Response, StatusError
from webseek.fetch.guard import Guard
from webseek.system import programs

if TYPE_CHECKING:
    from playwright.async_api import CDPSession, Page

MAX_BROWSER_REQUESTS = 300  # for one page
MAX_BROWSER_BYTES = 50 * MIB

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge", "msedge")
_MAC_APPS = ("Google Chrome", "Chromium", "Microsoft Edge")
_WINDOWS_PATHS = ("Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe")
_SWITCHES = (
    # Interception sees no WebSocket, preconnect, DNS prefetch or WebRTC. So no name or address resolves, whatever
    # is left must go to a proxy that therefore cannot be reached, and WebRTC may not use UDP around that proxy.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://no-network.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--js-flags=--max-old-space-size=512",
)
_NEEDED = {"Document", "Script", "Stylesheet", "XHR", "Fetch", "Preflight", "Other"}  # to show text
_OWN_HEADERS = ("user-agent", "sec-", "accept-encoding", "cookie", "host", "content-length", "if-", "proxy-")
_DROPPED_HEADERS = ("content-encoding", "content-length", "transfer-encoding", "set-cookie", "alt-svc")
_CONCURRENT_REQUESTS = 6
_POLL_SECONDS = 0.1
_BUSY_SECONDS = 0.4  # a poll that takes longer has waited for the page's scripts
_QUIET_SECONDS = 0.5
_QUIET_SECONDS_IF_BARE = 3.0
_BARE_CHARS = 250
_LONGEST_SETTLING = 12.0
_SNAPSHOT_SECONDS = 1.5

_TEXT_LENGTH = "document.body ? document.body.innerText.length : 0"
# Open shadow roots are written in place, with what is slotted into them, since `outerHTML` leaves them out.
_SNAPSHOT = """(most => {
    const inert = document.implementation.createHTMLDocument();
    const copy = node => {
        const clone = inert.importNode(node, false);
        const slotted = node.assignedNodes?.() ?? [];
        for (const child of slotted.length ? slotted : (node.shadowRoot ?? node).childNodes)
            if (child.localName !== "noscript") clone.appendChild(copy(child));
        return clone;
    };
    return ("<!doctype html>" + copy(document.documentElement).outerHTML).slice(0, most + 1);
})"""


class NoBrowser(Exception):
    """The browser did not start. The message follows its name, and names the fix."""


def find_browser() -> str | None:
    """The full path of a Chrome, Chromium or Edge."""
    roots = filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")))
    installed = [
        *(f"/Applications/{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS),
        *(str(Path(root, path)) for root in roots for path in _WINDOWS_PATHS),
    ]
    return next(filter(None, map(programs.find_program, (*_NAMES, *installed))), None)


class Renderer:
    """Renders one page in a browser of its own, with a throwaway profile."""

    def __init__(self, shell: Response, fetcher: Fetcher, deadline: Deadline) -> None:
        self.settled = False
        self.refused: set[str] = set()  # hosts that the rules or the guard kept out
        self.failed: dict[str, str] = {}  # the cause, for each address whose data or script did not arrive
        self.frames: list[str] = []  # the addresses of frames, which are not loaded
        self.wanted_socket = False
        self.data: dict[str, int] = {}  # the size of each JSON or YAML document that the page loaded
        self._shell: Response | None = shell
        self._url = shell.url
        self._fetcher = fetcher
        # `read.allow_hosts` is for the user's addresses, not for those that a public page's scripts choose.
        self._for_scripts = (
            fetcher if fetcher.private else Fetcher(fetcher.network, Guard(()), fetcher.domains, policy=fetcher.policy)
        )
        self._deadline = deadline
        self._for_scripts.exchanges = fetcher.exchanges  # the page is only as fresh as what its scripts load
        self._for_scripts.reload = fetcher.reload
        self._requests = self._bytes = 0
        self._pending: set[asyncio.Task[None]] = set()
        self._request_slots = asyncio.Semaphore(_CONCURRENT_REQUESTS)
        self._last_activity = time.monotonic()
        self._main_frame = ""
        self._navigation_error: ReadError | None = None  # why the page that it navigated to was not loaded

    async def render(self, program: str) -> Response:
        """The page as its scripts leave it. Raises NoBrowser, ReadError or TimeoutError."""
        from playwright.async_api import Error, async_playwright

        # Cancelled while it starts, Playwright would leave its driver running.
        starting = asyncio.ensure_future(async_playwright().start())
        try:
            playwright = await asyncio.shield(starting)
            try:
                browser = await playwright.chromium.launch(
                    executable_path=program,
                    args=_SWITCHES,
                    chromium_sandbox=True,
                    env={**programs.environment({}, self._fetcher.network)},
                    handle_sigint=False,
                )
            except Error as error:
                raise NoBrowser(_launch_failure(error.message)) from None
            session = await browser.new_browser_cdp_session()  # it sees the requests of every frame and worker
            session.on("Fetch.requestPaused", lambda event: self._intercept(session, event))
            await session.send("Fetch.enable")
            return await self._watch(await browser.new_page(service_workers="block", accept_downloads=False))
        except Error:
            raise self._navigation_error or ReadError(
                "The browser could not render the page.", "needs_script"
            ) from None
        finally:
            await asyncio.shield(self._end(starting))

    async def _end(self, starting: "asyncio.Future[Any]") -> None:
        """Stop the driver, which closes its browser and deletes the profile."""
        try:
            await (await starting).stop()
        finally:
            for task in self._pending:
                task.cancel()

    async def _watch(self, page: "Page") -> Response:
        from playwright.async_api import Error

        session = await page.context.new_cdp_session(page)
        page.on("websocket", lambda _: setattr(self, "wanted_socket", True))
        await page.goto(self._url, wait_until="commit", timeout=0)
        give_up, length = min(self._deadline.at - _SNAPSHOT_SECONDS, time.monotonic() + _LONGEST_SETTLING), 0
        while not (self.settled or self._navigation_error) and time.monotonic() < give_up:
            await asyncio.sleep(_POLL_SECONDS)
            asked = time.monotonic()
            with suppress(Error):  # it is navigating to another address
                before, length = length, await self._evaluate(session, _TEXT_LENGTH) or 0
                if length != before or self._pending or time.monotonic() - asked > _BUSY_SECONDS:
                    self._last_activity = time.monotonic()
            quiet = _QUIET_SECONDS if length > _BARE_CHARS else _QUIET_SECONDS_IF_BARE
            self.settled = time.monotonic() - self._last_activity > quiet
        if self._navigation_error:
            raise self._navigation_error
        html = (await self._evaluate(session, f"{_SNAPSHOT}({MAX_PAGE_BYTES})") or "").encode("utf-8", "replace")
        if len(html) > MAX_PAGE_BYTES:
            raise ReadError(f"The rendered page is over the limit of {MAX_PAGE_BYTES // MIB} MiB.", "too_large")
        final = urls.parse(page.url)
        return Response(final.url if final else self._url, 200, {"content-type": "text/html; charset=utf-8"}, html)

    async def _evaluate(self, session: "CDPSession", expression: str) -> Any:
        """Evaluate JavaScript in an isolated world, where the page's scripts cannot have replaced what it calls."""
        world = await session.send("Page.createIsolatedWorld", {"frameId": self._main_frame, "worldName": "webseek"})
        call = {"expression": expression, "contextId": world["executionContextId"], "returnByValue": True}
        return (await session.send("Runtime.evaluate", call))["result"].get("value")

    def _intercept(self, session: "CDPSession", event: dict[str, Any]) -> None:
        task = asyncio.create_task(self._answer(session, event))
        self._pending.add(task)
        task.add_done_callback(self._pending.discard)

    async def _answer(self, session: "CDPSession", event: dict[str, Any]) -> None:
        from playwright.async_api import Error

        reply = await self._reply(event)
        self._last_activity = time.monotonic()
        with suppress(Error):  # the page no longer waits for it
            if reply is None:
                await session.send("Fetch.failRequest", {"requestId": event["requestId"], "errorReason": "Aborted"})
                return
            headers = [{"name": name, "value": value} for name, value in reply.headers.items()]
            fulfilment = {
                "requestId": event["requestId"],
                "responseCode": reply.status,
                "responseHeaders": [header for header in headers if header["name"] not in _DROPPED_HEADERS],
                "body": base64.b64encode(reply.body).decode(),
            }
            await session.send("Fetch.fulfillRequest", fulfilment)

    async def _reply(self, event: dict[str, Any]) -> Response | None:
        request, is_document = event["request"], event["resourceType"] == "Document"
        address = urls.parse(request["url"])
        if self._shell and is_document and address and address.identity == urls.identity(self._url.partition("#")[0]):
            shell, self._shell, self._main_frame = self._shell, None, event["frameId"]
            return shell
        navigates = is_document and event["frameId"] == self._main_frame
        needed = event["resourceType"] in _NEEDED and (navigates or not is_document)  # a frame's text is not taken
        is_icon = request["headers"].get("Accept", "").startswith("image/")
        if address and is_document and not navigates:
            self.frames.append(address.url)
        if address is None or not needed or is_icon or not self._main_frame:
            return None
        name = f"{address.host}{address.path}"
        may_hold_text = event["resourceType"] in ("XHR", "Fetch", "Script", "Preflight")
        try:
            reply = await (self._navigate(address, request) if navigates else self._send(address, request))
        except ReadError as error:
            if navigates:
                self._navigation_error = error
            elif error.kind == "refused":
                self.refused.add(address.host)
            elif may_hold_text:
                self.failed[name] = "over the limit" if error.kind == "too_large" else "no answer"
            return None
        if reply.status >= 400 and may_hold_text:
            self.failed[name] = f"HTTP {reply.status}"
        else:
            self.failed.pop(name, None)  # the page tried again
        return reply

    async def _navigate(self, address: Address, request: dict[str, Any]) -> Response:
        """Follow a script's redirect, under the rules for any other."""
        self._fetcher.check_redirect(urls.parse(self._url) or address, address)
        reply = await self._send(address, request)
        self._fetcher.visited.append((address.url, False))
        if reply.status >= 400 or reply.status == 202:
            raise StatusError(address.host, reply)
        return reply

    async def _send(self, address: Address, request: dict[str, Any]) -> Response:
        headers = {
            name: value
            for name, value in request["headers"].items()
            if not name.lower().startswith(_OWN_HEADERS) and value.isascii()
        }
        body = b"".join(base64.b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
        async with self._request_slots:
            self._requests += 1
            if self._requests > MAX_BROWSER_REQUESTS or self._bytes > MAX_BROWSER_BYTES:
                raise ReadError("The page asks for more than the browser may load.", "too_large")
            if request["method"] not in ("GET", "HEAD", "OPTIONS", "POST"):  # GraphQL reads with POST
                raise ReadError("The page asks to change something.")
            reply = await self._for_scripts.send(address, headers, method=request["method"], content=body or None)
        if request["method"] == "GET" and reply.status == 200 and re.search("json|ya?ml|openapi", reply.content_type):
            self.data[address.url] = len(reply.body)
        self._bytes += len(body) + len(reply.body)
        return reply


def _launch_failure(log: str) -> str:
    if "sandbox" in log.lower().replace("chromiumsandbox", ""):
        return "cannot start its sandbox, which stays on; run webseek as a user who is not root, with user namespaces"
    return "does not start; try it by hand"

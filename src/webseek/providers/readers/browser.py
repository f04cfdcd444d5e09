"""The machine's own Chrome, Chromium or Edge, for pages that need JavaScript."""

import asyncio
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Self
from weakref import WeakKeyDictionary

from webseek.config.load import Config
from webseek.core.deadline import Deadline
from webseek.core.errors import ReadError
from webseek.core.text import shorten
from webseek.extract.parsing import parse
from webseek.fetch.browser import NoBrowser, Renderer, find_browser
from webseek.fetch.frames import listed
from webseek.fetch.page import FetchedPage
from webseek.providers.base import Failure
from webseek.providers.readers.base import ReadContext, Reader

MAX_BROWSERS = 2  # at once, in one process

_HOSTS_NAMED = 3
_ADDRESS_CHARS = 80
_HOSTED_INSTEAD = "; to send such addresses to Firecrawl instead, run `webseek config add read.readers firecrawl`"
_BROWSER_SLOTS: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


class Browser(Reader):
    label = "The browser"
    latency = 3.0
    timeout = 25.0
    reads = "a page that needs JavaScript"
    verified = "real Chromium, with Swagger UI"

    _alone = True  # no hosted reader is named

    @classmethod
    def build(cls, name: str, config: Config) -> Self:
        reader = super().build(name, config)
        reader._alone = set(config.settings.read.readers or ()) <= {name}
        return reader

    def problem(self) -> str | None:
        if find_browser() is None:
            return "needs a Chrome, Chromium or Edge on this machine" + (_HOSTED_INSTEAD if self._alone else "")
        return None if find_spec("playwright") else f"needs the extra `webseek[browser]`: run `{_install_command()}`"

    async def read(self, context: ReadContext) -> FetchedPage | None:
        program, shell = find_browser(), await context.page()
        assert program
        async with context.calling(self):
            renderer = Renderer(shell, context.fetcher, Deadline.after(context.step_seconds))
            async with _BROWSER_SLOTS.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(MAX_BROWSERS)):
                try:
                    rendered = await renderer.render(program)
                except NoBrowser as error:
                    raise Failure("unavailable", str(error)) from None
        gaps = _gaps(renderer)
        context.fetcher.failed |= bool(renderer.failed or renderer.refused) or not renderer.settled
        try:
            document = await parse(rendered.body, rendered.url, rendered.content_type)
        except ReadError as error:
            if error.kind not in ("needs_script", "unavailable"):
                raise
            state = "stayed empty" if renderer.settled else "was still loading when the time ran out"
            raise Failure("bad_reply", ", and ".join([f"the page {state}", *gaps])) from None
        notes = [f"Parts may be missing: {gap}." for gap in gaps]
        if not renderer.settled:
            notes.append("The page was still loading, so parts may be missing.")
        if renderer.data and b'aria-expanded="false"' in rendered.body:  # as each operation is in Swagger UI
            largest = max(renderer.data, key=renderer.data.__getitem__)
            notes.append(f"Collapsed parts were not opened. The page loads data from {largest}")
        document.notes = [*document.notes, *notes]
        return FetchedPage(rendered.url, document)


def _gaps(renderer: Renderer) -> list[str]:
    """What the page asked for and did not get, as clauses."""
    gaps = []
    if renderer.failed:
        failures = [f"{shorten(name, _ADDRESS_CHARS)} ({cause})" for name, cause in renderer.failed.items()]
        gaps.append(f"its requests failed for {listed(failures)}")
    if hosts := ", ".join(sorted(renderer.refused)[:_HOSTS_NAMED]):
        gaps.append(f"the domain rules or the address guard kept out its requests to {hosts}")
    if renderer.frames:
        gaps.append(
            f"its frames ({listed([shorten(url, 2 * _ADDRESS_CHARS) for url in renderer.frames])}) were not read"
        )
    if renderer.wanted_socket:
        gaps.append("its WebSocket was not connected")
    return gaps


def _install_command() -> str:
    """What adds the extra's one package to the environment that webseek runs in."""
    prefix = Path(sys.prefix)
    if (prefix / "pipx_metadata.json").exists():
        return "pipx inject webseek playwright"
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"{python} -m pip install playwright" if find_spec("pip") else f"uv pip install --python {python} playwright"

"""Getting one web page as a document."""

import asyncio
from urllib.parse import unquote

from webseek.config.load import Config
from webseek.core import urls
from webseek.core.domains import DomainFilter
from webseek.core.errors import ReadError, UsageError
from webseek.core.text import quoted
from webseek.core.urls import Address
from webseek.engine.resources import Resources
from webseek.reading.extract.formats import extract
from webseek.reading.fetch.direct import Fetcher, fetch
from webseek.reading.fetch.guard import Guard
from webseek.reading.markdown import Document
from webseek.reading.parsing import parse
from webseek.system.net import Network


async def load_page(
    url: str, domains: DomainFilter, config: Config, network: Network, seconds: float, stay_on_host: bool = False
) -> tuple[str, Document]:
    """A web page's final address and its content, within `seconds` in all."""
    target, mask = urls.parse(url), config.masker.known
    if target is None:
        raise UsageError(f"{quoted(mask(url))} is not a web address. Give one like https://example.com/page.")
    if mask(plain := unquote(url)) != plain:
        raise ReadError("The address holds one of this machine's credentials, so it was not read.")
    try:
        async with asyncio.timeout(seconds):
            page = await fetch(target, domains, Guard(config.settings.read.allow_hosts), network, stay_on_host)
            document = await asyncio.to_thread(extract, page.body, page.url, page.content_type)
    except TimeoutError:
        raise ReadError(f"{target.host} was not read within {seconds:.3g} s. Try another source.") from None
    return mask(page.url), Document(mask(document.title), mask(document.text))


async def load_document(
    target: Address,
    fetcher: Fetcher,
    resources: Resources,
    deadline: float,
    *,
    user: str = "",
    verbatim: bool = False,
    suggest: bool = True,
) -> tuple[str, Document, str]:
    """The whole page at `target`: its final address, its content and the reader that served it."""
    page = await fetcher.get(target)
    return page.url, await parse(page.body, page.url, page.content_type, verbatim=verbatim), ""

"""Services that render a page on their own machines. They learn its address, so only `read.readers` enables them."""

import re

from msgspec import Struct
from msgspec.structs import replace

from webseek.core import urls
from webseek.core.errors import TRY_ELSEWHERE, ReadError
from webseek.core.text import one_line
from webseek.core.urls import Address
from webseek.extract.parsing import parse
from webseek.fetch.direct import Response, StatusError
from webseek.fetch.page import MAX_FRESH_SECONDS, FetchedPage
from webseek.providers.base import Failure, Reply, Request
from webseek.providers.readers.base import ReadContext, VendorReader


class _Rendered(Struct):
    markdown: str
    title: str
    url: str  # after redirects
    status: int  # the site's, which arrives inside a 200
    bot_check: bool = False


class HostedReader(VendorReader):
    hosted = True
    paid = True
    latency = 5.0
    timeout = 25.0
    reads = "a page that needs JavaScript"

    def request(self, address: Address, seconds: float) -> Request:
        raise NotImplementedError

    def parse(self, reply: Reply) -> _Rendered:
        raise NotImplementedError

    async def read(self, context: ReadContext) -> FetchedPage | None:
        address = urls.parse((await context.page()).url) or context.target
        service = urls.parse(self.url)
        if service and any(rule.covers(service) for rule in context.fetcher.domains.blocked):
            raise Failure("unavailable", "the domain rules keep it out")
        if service and context.fetcher.policy.refusal(service):
            raise Failure("unavailable", "the agent's rules against fetching keep it out")
        async with context.calling(self) as call:
            request = self.request(address._replace(fragment=address.route), context.step_seconds)
            rendered = self.parse(await call.send(request))
        final = urls.parse(rendered.url) or address
        if rendered.status >= 400:
            raise StatusError(final.host, Response(final.url, rendered.status, {}, b""))
        if rendered.bot_check:
            raise ReadError("The site answered with a bot check, not the page.", "bot_check", TRY_ELSEWHERE)
        if not rendered.markdown.strip():
            raise Failure("bad_reply", "the page stayed empty")
        document = await parse(rendered.markdown.encode(), final.url, "text/markdown; charset=utf-8")
        return FetchedPage(final.url, replace(document, title=one_line(rendered.title) or document.title))


class _Metadata(Struct, rename="camel"):
    title: str | list[str] = ""
    url: str = ""
    status_code: int = 200


class _Scraped(Struct):
    markdown: str
    metadata: _Metadata


class _Scrape(Struct):
    data: _Scraped


class FirecrawlReader(HostedReader):
    """POST https://api.firecrawl.dev/v2/scrape"""

    label = "Firecrawl"
    base_url = "https://api.firecrawl.dev"
    verified = "SDK source, docs, recorded refusals"

    def request(self, address: Address, seconds: float) -> Request:
        body = {
            "url": address.url,
            "formats": ["markdown"],
            "timeout": max(1_000, round(1_000 * seconds)),
            # By default it serves a copy up to two days old, keeps the page in its index, takes any certificate,
            # and answers a bot check by trying again in disguise (its API reference).
            "maxAge": 1_000 * MAX_FRESH_SECONDS,
            "storeInCache": False,
            "skipTlsVerification": False,
            "proxy": "basic",
        }
        return Request("POST", self.vendor.endpoint("/v2/scrape"), self.vendor.bearer(), json=body)

    def parse(self, reply: Reply) -> _Rendered:
        if reply.status == 403:  # also for a site that it does not serve, which says nothing of the next page
            raise Failure("unavailable", "it refuses this page, or requests from here")
        self.vendor.check(reply)
        page = reply.decode(_Scrape).data
        title = page.metadata.title
        first_title = title if isinstance(title, str) else "".join(title[:1])
        return _Rendered(page.markdown, first_title, page.metadata.url, page.metadata.status_code)


class _Content(Struct):
    content: str
    title: str = ""
    url: str = ""
    warning: str = ""


class _Read(Struct):
    data: _Content


class JinaReader(HostedReader):
    """GET https://r.jina.ai/ADDRESS, as in its server's source, jina-ai/reader."""

    label = "Jina"
    base_url = "https://r.jina.ai"
    verified = "server source, docs, quoted refusals"

    def request(self, address: Address, seconds: float) -> Request:
        base = self.url.replace("//s.jina.ai", "//r.jina.ai")  # the table's `url` is the one for search
        headers = {**self.vendor.bearer(), "DNT": "1", "X-Cache-Tolerance": str(MAX_FRESH_SECONDS)}
        if address.fragment:  # an address cannot carry another's fragment
            return Request("POST", f"{base}/", headers, json={"url": address.url})
        return Request("GET", f"{base}/{address.url}", headers)

    def parse(self, reply: Reply) -> _Rendered:
        if reply.status == 401 and not self.key:  # a network with a bad reputation
            raise Failure("blocked")
        if reply.status == 403:  # for an address that keeps failing, or that robots.txt closes. A bad key gets a 401
            raise Failure("unavailable", "it refuses this page")
        self.vendor.check(reply)
        page = reply.decode(_Read).data
        status = re.search(r"Target URL returned error (\d{3})", page.warning)
        return _Rendered(
            page.content, page.title, page.url, int(status[1]) if status else 200, "CAPTCHA" in page.warning
        )

"""z.ai's REST search: POST https://api.z.ai/api/paas/v4/web_search, or the same path on open.bigmodel.cn

It bills the cash balance, and filters by one domain at most (zai-sdk 0.2.3). The China host has an engine of its own,
and takes 70 characters.
"""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from webseek.config.keys import Keys
from webseek.config.settings import ProviderSettings
from webseek.core import urls
from webseek.core.data import dig
from webseek.core.model import Hit, Query
from webseek.providers.base import Failure, Found, Reply, Request, Supports
from webseek.providers.fields import domain_fields
from webseek.providers.http import HttpProvider, error_body, retry_after
from webseek.providers.refusals import zai_failure

_CHINA_HOST = "open.bigmodel.cn"
_NO_BALANCE = "its cash balance is used up; a Coding Plan covers only the `web-search-prime` provider, so use that"


class _Result(Struct):
    link: str = ""
    title: str = ""
    content: str = ""
    publish_date: str | None = None


class _Results(Struct):
    created: int | None = None
    search_result: list[_Result] | None = None


class Zai(HttpProvider):
    label = "z.ai"
    base_url = "https://api.z.ai"
    latency = 2.5
    timeout = 15.0
    supports = Supports(domains="fields", since=True)
    cost = "$10 per 1,000, from the cash balance"
    verified = "SDK source, quoted refusals"

    def __init__(self, name: str, settings: ProviderSettings, keys: Keys, variables: Sequence[str] = ()) -> None:
        super().__init__(name, settings, keys, variables)
        address = urls.parse(self.url)
        self._china = address is not None and address.host == _CHINA_HOST
        if self._china:
            self.supports = replace(self.supports, max_chars=70)

    def request(self, query: Query) -> Request:
        hosts = domain_fields(query, "allow", "", most=1).get("allow")
        body = {
            "search_engine": "search_std" if self._china else "search-prime",
            "search_query": query.text,
            "count": query.count,
            "search_domain_filter": hosts and hosts[0],
            "search_recency_filter": query.since and f"one{query.since.title()}",
        }
        return Request("POST", self.endpoint("/api/paas/v4/web_search"), self.bearer(), json=body)

    def parse(self, reply: Reply) -> Found:
        body = error_body(reply)
        code = dig(body, "error", "code") or dig(body, "code")  # the second is its gateway's, with HTTP 200
        if str(code) == "1113":
            raise Failure("quota", _NO_BALANCE)
        if failure := zai_failure(code, retry_after(reply)):
            raise failure
        self.check(reply)
        answered = reply.decode(_Results)
        if answered.search_result is None and answered.created is None:
            raise Failure("bad_reply")
        results = answered.search_result or ()
        return Found([Hit(each.link, each.title, each.content, each.publish_date) for each in results])

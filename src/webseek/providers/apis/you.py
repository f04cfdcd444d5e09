"""You.com's search: POST https://ydc-index.io/v1/search

It takes one domain list, and returns web pages and news apart (youdotcom 3.6). A wrong key is a 403.
"""

from msgspec import Struct

from webseek.core.model import Hit, Query
from webseek.providers.base import Failure, Found, Reply, Request, Supports
from webseek.providers.fields import domain_fields, spellings, without_markup
from webseek.providers.http import HttpProvider, retry_after

_COUNTRIES = (
    "ar at au be br ca ch cl cn de dk es fi fr gb hk id in it jp kr mx my nl no nz ph pl pt ru sa se tr tw us za"
)
_LANGUAGES = (
    "ar bg bn ca cs da de el en en-gb es et eu fi fr gl gu he hi hr hu is it ja kn ko lt lv ml mr ms nb nl pa pl "
    "pt-br pt-pt ro ru sk sl sr sv ta te th tr uk vi zh-hans zh-hant"
)
_OWN_SPELLINGS = {"no": "nb", "pt": "pt-br", "zh": "zh-hans", "zh-tw": "zh-hant", "zh-hk": "zh-hant"}


class _Result(Struct):
    url: str = ""
    title: str = ""
    description: str = ""
    snippets: list[str] | None = None
    page_age: str | None = None

    def hit(self) -> Hit:
        text = "\n\n".join(self.snippets or ())
        return Hit(self.url, without_markup(self.title), without_markup(self.description), self.page_age, text)


class _Sections(Struct):
    web: list[_Result] | None = None
    news: list[_Result] | None = None


class _Results(Struct):
    results: _Sections


class You(HttpProvider):
    label = "You.com"
    base_url = "https://ydc-index.io"
    latency = 1.0
    rate = 10
    supports = Supports(
        domains="fields",
        since=True,
        countries=spellings(_COUNTRIES, upper=True),
        languages=spellings(_LANGUAGES, _OWN_SPELLINGS, upper=True),
    )
    cost = "$5 per 1,000; the first $100 free"
    verified = "SDK source, recorded replies"

    def request(self, query: Query) -> Request:
        body = {
            "query": query.text,
            "count": query.count,
            "freshness": query.since,
            "country": query.country,
            "language": query.language,
            **domain_fields(query, "include_domains", "exclude_domains"),
        }
        return Request("POST", self.endpoint("/v1/search"), {"X-API-Key": self.key}, json=body)

    def parse(self, reply: Reply) -> Found:
        if reply.status == 429 and reply.peek("error") == "spend_cap_exceeded":
            raise Failure("quota", retry_after=retry_after(reply))
        self.check(reply)
        sections = reply.decode(_Results).results
        return Found([each.hit() for each in (*(sections.web or ()), *(sections.news or ()))])

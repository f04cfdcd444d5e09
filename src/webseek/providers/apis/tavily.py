"""Tavily's search, with a key or without: POST https://api.tavily.com/search

Its domain lists take paths, and endings written `*.org`. The keyless header, `language`, and the statuses 432 and 433
for a used-up plan are as in tavily-python 0.8.5.
"""

from msgspec import Struct

from webseek.core.data import dig
from webseek.core.model import Hit, Query
from webseek.providers.base import Failure, Found, Reply, Request, Supports
from webseek.providers.fields import COMMON_LANGUAGES, domain_fields, spellings
from webseek.providers.http import HttpProvider, error_body, retry_after, seconds

# Tavily takes a country's name, not its code.
_NAMES = """
ae united arab emirates, ar argentina, at austria, au australia, bd bangladesh, be belgium, bg bulgaria, br brazil,
ca canada, ch switzerland, cl chile, cn china, co colombia, cz czech republic, de germany, dk denmark, ee estonia,
eg egypt, es spain, fi finland, fr france, gb united kingdom, gr greece, hr croatia, hu hungary, id indonesia,
ie ireland, il israel, in india, it italy, jp japan, ke kenya, kr south korea, lt lithuania, lv latvia, mx mexico,
my malaysia, ng nigeria, nl netherlands, no norway, nz new zealand, pe peru, ph philippines, pk pakistan, pl poland,
pt portugal, ro romania, rs serbia, ru russia, sa saudi arabia, se sweden, sg singapore, sk slovakia, th thailand,
tr turkey, tw taiwan, ua ukraine, us united states, vn vietnam, za south africa
"""
_LANGUAGES = spellings(f"{COMMON_LANGUAGES} zh", {"nb": "no"})
COUNTRIES = {pair[:2]: pair[3:] for pair in map(str.strip, _NAMES.split(","))}


class _Result(Struct):
    url: str = ""
    title: str = ""
    content: str = ""
    published_date: str | None = None


class _Results(Struct):
    results: list[_Result]


class Tavily(HttpProvider):
    label = "Tavily"
    base_url = "https://api.tavily.com"
    supports = Supports(domains="fields", since=True, max_chars=400, countries=COUNTRIES, languages=_LANGUAGES)
    cost = "$8 per 1,000; 1,000 a month free"
    verified = "SDK source, recorded replies"

    def request(self, query: Query) -> Request:
        body = {
            "query": query.text,
            "max_results": query.count,
            "search_depth": "basic",
            "time_range": query.since,
            "country": query.country,
            "language": query.language,
            **domain_fields(query, "include_domains", "exclude_domains", paths=True, ending="*."),
        }
        headers = self.bearer() or {"X-Tavily-Access-Mode": "keyless"}
        return Request("POST", self.endpoint("/search"), {**headers, "X-Client-Source": "webseek"}, json=body)

    def parse(self, reply: Reply) -> Found:
        if reply.status in (432, 433):
            raise Failure("quota")
        limit = dig(error_body(reply), "error")  # a keyless limit, which tavily-python looks for under any status
        spent = str(dig(limit, "code")).endswith("cap_reached")
        if spent or reply.status == 429:
            wait = retry_after(reply) or seconds(dig(limit, "retry_after_seconds"))
            raise Failure("quota" if spent else "rate_limited", retry_after=wait)
        self.check(reply)
        results = reply.decode(_Results).results
        return Found([Hit(each.url, each.title, each.content, each.published_date) for each in results])


class TavilyKeyless(Tavily):
    needs_key = False
    keyless = True
    paid = False
    cost = "free; daily cap unpublished"
    verified = "SDK source, a recorded refusal"

"""Stack Overflow and its sister sites: GET https://api.stackexchange.com/2.3/search/advanced

A second request fetches the answers, which the search leaves out. Each address gets 300 requests a day, and a reply's
`backoff` must be obeyed.
"""

import asyncio
import re
from contextlib import suppress

import msgspec
from msgspec import Struct

from webseek.core.data import dig
from webseek.core.model import Hit, Query
from webseek.providers.base import Call, Failure, Found, Reply, Request, Supports
from webseek.providers.fields import day_of, start_time, without_markup
from webseek.providers.http import HttpProvider, error_body
from webseek.providers.sites.keywords import keywords

SITE = re.compile(
    r"(\w+\.){0,2}(stackoverflow|superuser|serverfault|askubuntu|stackapps)\.com|(meta\.)?mathoverflow\.net"
    r"|(?!(api|chat|data)\.)\w+\.(meta\.)?stackexchange\.com"
)
_RATE = 10.0  # it bans an address at 30 a second
_LONGEST_BACKOFF = 86_400
_LARGEST_PAGE = 100
_ANSWERS_SECONDS = 3.0
_ANSWERS_KEPT = 3  # of each question


class _Post(Struct):
    question_id: int = 0
    link: str = ""
    title: str = ""
    body: str = ""
    creation_date: int | None = None


class _Posts(Struct):
    items: list[_Post]
    backoff: float = 0  # seconds before this method may be called again


class StackExchange(HttpProvider):
    label = "Stack Exchange"
    base_url = "https://api.stackexchange.com"
    needs_key = False
    keyless = True
    rate = _RATE
    supports = Supports(domains="fields", since=True, keywords=True)
    paid = False
    cost = "free; 150 searches a day"
    verified = "quoted replies"

    async def search(self, query: Query, call: Call) -> Found:
        from webseek.system.net import NetworkError

        questions, answers = self._posts(await call.send(self.request(query))), _Posts([])
        if questions.items and not questions.backoff:
            ids = ";".join(str(each.question_id) for each in questions.items if each.question_id)
            request = self._get(f"/2.3/questions/{ids}/answers", query, sort="votes", pagesize=_LARGEST_PAGE)
            # The questions alone are still useful.
            with suppress(Failure, NetworkError, TimeoutError, msgspec.DecodeError):
                async with asyncio.timeout(_ANSWERS_SECONDS):
                    answers = self._posts(await call.send(request))
        rate = rate_after(max(questions.backoff, answers.backoff))
        return Found([_hit(each, answers) for each in questions.items], rate=rate)

    def request(self, query: Query) -> Request:
        search = {"q": keywords(query.text), "answers": 1, "fromdate": start_time(query)}
        return self._get("/2.3/search/advanced", query, sort="relevance", pagesize=query.count, **search)

    def _get(self, path: str, query: Query, **params: object) -> Request:
        hosts = (rule.host.removeprefix("www.") for rule in query.allowed)
        site = next(filter(SITE.fullmatch, hosts), "stackoverflow")
        return Request(
            "GET", self.endpoint(path), params={"site": site, "order": "desc", "filter": "withbody", **params}
        )

    def check(self, reply: Reply) -> None:
        body = error_body(reply)
        if dig(body, "error_name") == "throttle_violation":  # sent with HTTP 400
            stated = re.search(r"(\d{1,9}) seconds", str(dig(body, "error_message")))
            wait = int(stated[1]) if stated else 60
            raise Failure("quota" if wait > 600 else "rate_limited", retry_after=wait)
        super().check(reply)

    def _posts(self, reply: Reply) -> _Posts:
        self.check(reply)
        posts = reply.decode(_Posts)
        return _Posts(posts.items[:_LARGEST_PAGE], posts.backoff)


def rate_after(backoff: float) -> float:
    """The requests a second that may follow a reply with this `backoff`."""
    return 1 / min(max(backoff, 1 / _RATE), _LONGEST_BACKOFF)


def _hit(question: _Post, answers: _Posts) -> Hit:
    from webseek.extract.html.fragment import fragment_markdown

    best = [each for each in answers.items if each.question_id == question.question_id][:_ANSWERS_KEPT]
    posts = [*(("Answer", each) for each in best), ("Question", question)]
    text = "\n\n".join(f"{kind}:\n{fragment_markdown(post.body, question.link)}" for kind, post in posts if post.body)
    return Hit(question.link, without_markup(question.title), "", day_of(question.creation_date), text)

"""A question on Stack Overflow or a sister site, whose pages block automated clients: https://api.stackexchange.com/docs"""

import re
import time
from contextlib import suppress
from html import unescape
from urllib.parse import urlencode

from msgspec import Struct

from webseek.core.errors import ReadError
from webseek.core.urls import Address
from webseek.extract.document import Document
from webseek.extract.parsing import isolated, parse
from webseek.extract.thread import Post, Thread, thread_document
from webseek.fetch.page import FetchedPage
from webseek.providers.base import Failure
from webseek.providers.fields import day_of
from webseek.providers.readers.base import UNEXPECTED, ReadContext, VendorReader
from webseek.providers.sites.stackexchange import SITE, StackExchange, rate_after

MAX_API_PAGES = 3  # of 100 items, for one list

_MOST_IDS = 100  # in one request
_ROUTE = re.compile(
    r"/(?:questions/(?P<question>\d{1,10})(?:/[^/]*(?:/(?P<within>\d{1,10}))?)?"
    r"|q/(?P<short>\d{1,10})(?:/\d+)?|a/(?P<answer>\d{1,10})(?:/\d+)?)/?"
)


class _Owner(Struct):
    display_name: str = ""
    user_type: str = ""


class _Item(Struct):
    """A question, an answer or a comment."""

    body: str | None = None
    owner: _Owner | None = None
    creation_date: int | None = None
    score: int | None = None
    question_id: int = 0
    answer_id: int = 0
    comment_id: int = 0
    post_id: int = 0  # of a comment
    is_accepted: bool = False
    title: str = ""  # the rest: of a question
    link: str = ""
    tags: list[str] = []
    answer_count: int = 1
    closed_reason: str = ""


class _Items(Struct):
    items: list[_Item]
    has_more: bool = False
    backoff: float = 0


class StackExchangeReader(VendorReader):
    label = "Stack Exchange"
    base_url = StackExchange.base_url
    rate = StackExchange.rate
    reads = "a question on Stack Exchange"
    verified = "docs, recorded replies without bodies"
    lacks = "comments may be missing"

    @classmethod
    def handles(cls, address: Address) -> bool:
        return bool(SITE.fullmatch(address.site) and _ROUTE.fullmatch(address.path) and not address.port)

    async def read(self, context: ReadContext) -> FetchedPage | None:
        place = _ROUTE.fullmatch(context.target.path)
        assert place
        number, answer = place["question"] or place["short"], place["answer"] or place["within"]
        try:
            question, answer = await self._question(number, answer, context)
        except Failure as failure:
            if number and (feed := await _from_feed(number, failure, context)):
                return feed
            raise
        number = question.question_id
        notes: list[str] = []
        answers: list[_Item] = []
        if question.answer_count:
            answers = await self._every(f"/questions/{number}/answers", "votes", context, notes, "answers")
        comments = await self._every(f"/questions/{number}/comments", "creation", context, notes, "comments")
        if ids := ";".join(str(each.answer_id) for each in answers[:_MOST_IDS]):
            comments += await self._every(f"/answers/{ids}/comments", "creation", context, notes, "comments")
        if len(answers) > _MOST_IDS:
            notes.append(f"Comments are given for the first {_MOST_IDS} answers only.")
        url, fragment = f"https://{context.target.site}/questions/{number}", context.target.fragment or answer
        document = await isolated(_document, question, answers, comments, list(dict.fromkeys(notes)), url)
        link = question.link.replace("http://", "https://") or url
        return FetchedPage(f"{link}#{fragment}" if fragment else link, document)

    async def _question(self, number: str | None, answer: str | None, context: ReadContext) -> tuple[_Item, str | None]:
        """The question, and the answer to land on. One series numbers both, and a link of either form takes either."""
        if number and (question := await self._one(f"/questions/{number}", context)):
            return question, answer
        if post := await self._one(f"/answers/{answer or number}", context):
            if question := await self._one(f"/questions/{post.question_id}", context):
                return question, answer or number
        elif not number and (question := await self._one(f"/questions/{answer}", context)):
            return question, None
        raise ReadError(f"{context.target.site} has no such post: it never existed, or was deleted.", "not_found")

    async def _one(self, path: str, context: ReadContext) -> _Item | None:
        items = (await self._ask(path, context)).items
        if items and items[0].body is None:
            raise Failure("bad_reply", UNEXPECTED)
        return next(iter(items), None)

    async def _every(self, path: str, sort: str, context: ReadContext, notes: list[str], what: str) -> list[_Item]:
        items: list[_Item] = []
        order = "desc" if sort == "votes" else "asc"
        for number in range(1, MAX_API_PAGES + 1):
            try:
                page = await self._ask(path, context, sort=sort, order=order, pagesize=100, page=number)
            except Failure as failure:
                notes.append(f"Some {what} may be missing. Stack Exchange's API: {failure.detail}.")
                break
            items += page.items
            if not page.has_more:
                break
        else:
            notes.append(f"The {what} after the first {len(items)} are left out.")
        return items

    async def _ask(self, path: str, context: ReadContext, **params: object) -> _Items:
        query = urlencode({"site": context.target.site, "filter": "withbody", **params})
        async with context.calling(self) as call:
            sent = time.monotonic()
            reply = await context.api(f"{self.base_url}/2.3{path}?{query}", {"Accept": "application/json"})
            self.vendor.check(reply)
            page = reply.decode(_Items)
            call.rate = rate_after(page.backoff and page.backoff + time.monotonic() - sent)  # it runs from the reply
        return page


async def _from_feed(number: str, failure: Failure, context: ReadContext) -> FetchedPage | None:
    """The question's feed, for when both the API and the page refuse."""
    with suppress(ReadError):
        await context.page()
        return None
    with suppress(ReadError):
        feed = await context.get(f"https://{context.target.site}/feeds/question/{number}")
        if "xml" in feed.content_type:
            document = await parse(feed.body, feed.url, feed.content_type)
            note = "This is the question's feed: comments, the accepted mark and some answers may be missing."
            document.notes = [*document.notes, f"{note} Stack Exchange's API: {failure.detail}."]
            return FetchedPage(context.target.url, document)
    return None


def _document(question: _Item, answers: list[_Item], comments: list[_Item], notes: list[str], url: str) -> Document:
    from webseek.extract.html.fragment import fragment_markdown

    def post(item: _Item, *anchors: str) -> Post:
        owner = item.owner or _Owner()
        return Post(
            body=fragment_markdown(item.body or "", url),
            author=unescape(owner.display_name),
            date=day_of(item.creation_date) or "",
            score=item.score,
            role="moderator" if owner.user_type == "moderator" else "",
            accepted=item.is_accepted,
            anchors=list(anchors),
        )

    posts = {question.question_id: post(question, "question")}
    posts |= {each.answer_id: post(each, str(each.answer_id), f"answer-{each.answer_id}") for each in answers}
    for each in comments:
        if each.post_id in posts:
            each.score = each.score or None
            anchors = f"comment{each.comment_id}_{each.post_id}", f"comment-{each.comment_id}"
            posts[each.post_id].comments.append(post(each, *anchors))
    facts = [f"tags: {', '.join(question.tags)}"] if question.tags else []
    if question.closed_reason:
        facts.append(f"closed: {unescape(question.closed_reason)}")
    if not question.answer_count:
        facts.append("no answers")
    title = unescape(question.title)
    return thread_document(Thread(title=title, posts=list(posts.values()), facts=facts, reply="Answer", notes=notes))

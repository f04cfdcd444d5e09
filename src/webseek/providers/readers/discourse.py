"""A topic on any Discourse forum, past the 20 posts that its page holds: https://docs.discourse.org/#tag/Topics"""

import re
from typing import Any

import msgspec
from msgspec import Struct

from webseek.core import urls
from webseek.core.data import dig
from webseek.core.errors import ReadError
from webseek.core.limits import MAX_PAGE_BYTES
from webseek.core.urls import Address
from webseek.extract.document import Document
from webseek.extract.parsing import isolated
from webseek.extract.thread import thread_document
from webseek.fetch.page import FetchedPage
from webseek.providers.base import Failure, Reply
from webseek.providers.readers.base import UNEXPECTED, ReadContext, Reader

MAX_TOPIC_POSTS = 600
MAX_TOPIC_REQUESTS = 30  # a forum allows 50 in 10 s by default

_AT_ONCE = 60  # ids in one address
_AROUND = 40
_ROUTE = re.compile(r"(?P<base>(?:/[\w-]+)*?)/t/(?:(?!\d+/)[^/]+/)?(?P<topic>\d{1,10})(?:/(?P<post>\d{1,6}|last))?/?")
_GENERATOR = re.compile(rb"<meta\s[^<>]{0,40}content=[\"']Discourse\b")


class _Stream(Struct):
    posts: list[dict[str, Any]]
    stream: list[int] = []  # the id of every post


class _Topic(Struct):
    post_stream: _Stream


class Discourse(Reader):
    label = "Discourse"
    metered = False  # one forum's limit says nothing of another's
    reads = "a topic on a Discourse forum"
    verified = "docs, recorded replies and pages"

    @classmethod
    def handles(cls, address: Address) -> bool:
        return _ROUTE.fullmatch(address.path) is not None

    async def read(self, context: ReadContext) -> FetchedPage | None:
        try:
            page = await context.page()
        except ReadError:
            return None
        address = urls.parse(page.url)
        place = address and _ROUTE.fullmatch(address.path)
        if not (address and place and _GENERATOR.search(page.body)):
            return None
        base = f"{address.scheme}://{address.netloc}{place['base']}/t/{place['topic']}"
        first = await _ask(f"{base}.json", context)
        topic, stream = first.decode(dict[str, Any]), first.decode(_Topic).post_stream
        linked = int(place["post"]) if (place["post"] or "").isdigit() else 0
        wanted = _most_wanted(stream.stream, [linked, *_accepted(topic)])
        posts = await _all_posts(base, stream, wanted, context)
        topic["post_stream"]["posts"] = posts
        document = await isolated(_document, msgspec.json.encode(topic), page.url)
        if document is None or not posts:
            raise Failure("bad_reply", UNEXPECTED)
        if len(stream.stream) > len(posts):
            document.notes.append(_missing_posts_note(base, stream.stream, posts))
        linked = posts[-1].get("post_number", 0) if place["post"] == "last" else linked
        fragment = address.fragment or (f"post_{linked}" if linked > 1 else "")
        return FetchedPage(address._replace(fragment=fragment).url, document)


async def _all_posts(base: str, stream: _Stream, wanted: list[int], context: ReadContext) -> list[dict[str, Any]]:
    """The `wanted` posts, in order. The first refusal ends the requests, so some may be missing."""
    posts = {str(post.get("id")): post for post in stream.posts}
    size = 0
    for _ in range(MAX_TOPIC_REQUESTS):
        missing = [str(each) for each in wanted if str(each) not in posts][:_AT_ONCE]
        if not missing or size > MAX_PAGE_BYTES:
            break
        try:
            reply = await _ask(f"{base}/posts.json?" + "&".join(f"post_ids%5B%5D={each}" for each in missing), context)
            size += len(reply.body)
            posts |= {str(post.get("id")): post for post in reply.decode(_Topic).post_stream.posts}
        except (Failure, msgspec.DecodeError):
            break
        if not posts.keys() & missing:
            break
    order = {str(each): place for place, each in enumerate(stream.stream)}
    return [posts[each] for each in sorted(posts, key=lambda each: order.get(each, 0))]


def _accepted(topic: dict[str, Any]) -> list[int]:
    """The numbers of the accepted answers. Older forums name one, and newer ones a list."""
    several = topic.get("accepted_answers")
    answers = [topic.get("accepted_answer"), *(several if isinstance(several, list) else ())]
    return [number for each in answers if isinstance(number := dig(each, "post_number"), int)]


def _most_wanted(ids: list[int], numbers: list[int]) -> list[int]:
    """The ids of the posts to fetch: those around these `numbers`, then the start, then the end."""
    around: list[int] = []
    for number in filter(None, numbers):  # deletions move a post up the stream
        around += ids[max(0, min(number, len(ids)) - _AROUND) : number + _AROUND // 2]
    half = MAX_TOPIC_POSTS // 2
    return list(dict.fromkeys([*around, *ids[:half], *ids[-half:]]))


def _missing_posts_note(base: str, ids: list[int], posts: list[dict[str, Any]]) -> str:
    leading = sum(each == post.get("id") for each, post in zip(ids, posts, strict=False))
    last = posts[max(leading - 1, 0)]["post_number"]
    return f"The first that is missing follows post {last}. For those around post N, read {base}/N"


async def _ask(url: str, context: ReadContext) -> Reply:
    reply = await context.api(url, {"Accept": "application/json"}, follow=False)
    if reply.status != 200:
        raise Failure("unavailable", f"it answered HTTP {reply.status}")
    return reply


def _document(topic: bytes, url: str) -> Document | None:
    from webseek.extract.forums.discourse import discourse_thread

    try:
        return thread_document(discourse_thread(msgspec.json.decode(topic), url))
    except msgspec.ValidationError:
        return None

"""Gemini's grounding metadata, whether it comes from Google or through a gateway."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct

from webseek.core import limits, urls
from webseek.core.model import Hit, Query
from webseek.providers.base import Call, Found
from webseek.providers.models.base import MAX_MENTIONS, grounded, merged
from webseek.providers.models.redirects import resolve_redirects
from webseek.providers.source import Terms

GOOGLE_TERMS = Terms(may_cache=False, may_mix=False, may_read_links=False)
_MOST_SUPPORTS = 200
_MARKED_BYTES = 100_000  # of an answer; each support is looked for in them


class _Web(Struct):
    uri: str | None = None
    title: str | None = None


class _Chunk(Struct):
    web: _Web | None = None


class _Segment(Struct, rename="camel"):
    """Offsets count UTF-8 bytes within one part of the answer."""

    start_index: int | None = None
    end_index: int | None = None
    text: str | None = None

    def end_in(self, answer: bytes) -> int | None:
        if self.text:
            words = self.text.encode()
            start = answer.find(words, self.start_index or 0, _MARKED_BYTES)
            return start + len(words) if start >= 0 else None
        end = self.end_index or 0
        inside_a_character = b"\x80" <= answer[end : end + 1] < b"\xc0"
        return end if 0 < end <= len(answer) and not inside_a_character else None


class _Support(Struct, rename="camel"):
    segment: _Segment | None = None
    grounding_chunk_indices: list[int] | None = None


class Grounding(Struct, rename="camel"):
    web_search_queries: list[str] | None = None
    # A malformed chunk becomes None, since supports refer to indexes.
    grounding_chunks: list[_Chunk | None] | None = None
    grounding_supports: list[_Support] | None = None

    @property
    def sources(self) -> list[Hit]:
        """A hit for each chunk. It has no page text, since a support's text is the model's."""
        chunks = (self.grounding_chunks or ())[:MAX_MENTIONS]
        pages = (chunk.web if chunk and chunk.web else _Web() for chunk in chunks)
        return [Hit(page.uri or "", page.title or "") for page in pages]


async def cited_answer(found: Found, groundings: Sequence[Grounding], query: Query, call: Call, own_url: str) -> Found:
    """`found` with its sources' real addresses, and each supported sentence followed by its sources' numbers."""
    links = found.hits[: 2 * limits.MAX_COUNT]
    targets = await asyncio.gather(*(resolve_redirects([hit], call, own_url, query=query) for hit in links))
    hits = merged(hit for target in targets for hit in target if urls.parse(hit.url))
    number = {urls.identity(hit.url): n for n, hit in enumerate(hits[: query.count], 1)}
    numbers = {
        urls.identity(link.url): number[page]
        for link, target in zip(links, targets, strict=True)
        if target and (page := urls.identity(target[0].url)) in number
    }
    # The answer may paraphrase a source that was dropped because the domain rules could not be applied to it.
    answer = _with_markers(found.answer or "", groundings, numbers) if all(targets) else ""
    return grounded(hits, answer, searched=True)


def _with_markers(answer: str, groundings: Sequence[Grounding], numbers: Mapping[str, int]) -> str:
    raw = answer.encode()
    cited: defaultdict[int, set[int]] = defaultdict(set)
    for grounding in groundings:
        by_chunk = {at: numbers.get(urls.identity(hit.url)) for at, hit in enumerate(grounding.sources)}
        for support in (grounding.grounding_supports or ())[:_MOST_SUPPORTS]:
            if support.segment and (end := support.segment.end_in(raw)):
                cited[end].update(filter(None, map(by_chunk.get, support.grounding_chunk_indices or ())))
    for end in sorted(cited, reverse=True):
        raw = raw[:end] + "".join(f"[{n}]" for n in sorted(cited[end])).encode() + raw[end:]
    return raw.decode()

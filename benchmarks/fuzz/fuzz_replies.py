"""Damaged replies for the providers' parsers. Each must end soon, as results or as a classified failure."""

import asyncio
import json
from datetime import date
from functools import partial

import msgspec

from providers import replies
from providers.contract import URLS
from webseek.config.keys import Keys
from webseek.config.settings import ProviderSettings
from webseek.core import limits
from webseek.core.domains import DomainFilter
from webseek.core.masking import Masker
from webseek.core.model import Query
from webseek.engine.search import hits
from webseek.providers import Failure, Reply, registry
from webseek.providers.models.redirects import REDIRECT_HOST

LINKED = f"設定。See [the guide]({URLS[0]}) and [b](https://two.example/a_(b) 'B').[1]"
PIECES = [
    *'[]()<>&"\\{}:/ \n\r\x00\x85\u2028\ufeff\ud800é全😀',
    *("\n\n", "\r\n", "data:", "event: message\n", "retry: ", "id: ", "\n\n---\n\n", "Title: ", "\nURL: ", "N/A"),
    *("\nPublished: ", "\nHighlights:", "No search results found", "tool ", "rate limit", " not found", " seconds"),
    *("](", "![", "[a](https://", "https://", "http://[", "(a)", "%", "xn--", f"https://{REDIRECT_HOST}/r/"),
    *("<b ", "<pre ", "</code></pre>", "&#", "&#x", "&amp", "9", "0", "-", "٣", "2026-02-31", "2026/1/2", "Feb 30, "),
    *("Mon, 2 Mar 2026", " days ago", "0 May 1999", "nan", "inf", "1e999"),
]
HEADERS = ["retry-after", "x-ratelimit-limit", "x-ratelimit-reset", "x-ratelimit-remaining", "content-type"]
MODELS = ("litellm", "gemini", "openai", "anthropic", "openrouter")


def _rpc(text, **members):
    return {"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": text}], **members}}


_RECORDS = "\n\n---\n\n".join(f"Title: A\nURL: {url}\nPublished: 2026-03-04\nHighlights:\nB\n---" for url in URLS)
_SUPPORTS = [
    {"segment": {"endIndex": 9}, "groundingChunkIndices": [0, 1]},
    {"segment": {"startIndex": 9, "endIndex": 12, "text": "See"}, "groundingChunkIndices": [1]},
]
_ERROR = {"error": {"code": -32000, "message": "rate limit", "details": [{"retryDelay": "7s"}]}}
_PLAIN = [kind for kind in registry.ROWS if hasattr(replies, kind) and kind not in MODELS]
# Each target's sound replies, as (provider, keyless, body).
_SAMPLES = {
    "event-streams": [
        ("exa", True, _rpc(_RECORDS)),
        ("exa", True, _rpc(json.dumps(replies.exa(URLS)), _meta={})),
        ("exa", True, _rpc("tool x not found", isError=True)),
        ("parallel", True, _rpc(json.dumps(replies.parallel(URLS)))),
        ("parallel", True, _rpc("", structuredContent=replies.parallel(URLS))),
        ("parallel", True, _ERROR),
    ],
    "citations": [
        *((kind, False, getattr(replies, kind)(URLS)) for kind in MODELS),
        *((kind, False, getattr(replies, kind)(URLS, LINKED, supports=_SUPPORTS)) for kind in MODELS[:2]),
        ("litellm", False, replies.completion(LINKED, usage={"server_tool_use": {"web_search_requests": 1}})),
        ("gemini", False, _ERROR),
    ],
    "json-replies": [  # dates, waits and markup
        *((kind, False, getattr(replies, kind)(URLS)) for kind in _PLAIN),
        ("stackexchange", False, replies.stackexchange(URLS) | {"backoff": 10}),
        ("stackexchange", False, {"error_name": "throttle_violation", "error_message": "in 30 seconds"}),
    ],
}


class _Replay:
    """The `Call` of one case. Whatever is asked gets the same reply."""

    session = "fuzz"

    def __init__(self, reply):
        self.reply = reply

    async def send(self, request):
        return self.reply


async def _ask(samples, random):
    kind, keyless, body = random.choice(samples)
    for _ in range(random.randint(0, 3)):
        body = random.damaged(body, PIECES)
    text, headers = json.dumps(body, ensure_ascii=random.random() < 0.5), {}
    if keyless and random.random() < 0.7:
        text, headers = f": ping\n\nevent: message\ndata: {text}\n\n", {"content-type": "text/event-stream"}
    if random.random() < 0.2:
        text = random.spliced(text, PIECES)
    if random.random() < 0.2:
        headers[random.choice(HEADERS)] = random.spliced(random.choice(["1, 2", "Mon, 2 Mar 2026 10:00 GMT"]), PIECES)[
            :2_000
        ]
    content = text.encode(errors="surrogatepass")[: limits.MAX_REPLY_BYTES]
    reply = Reply(random.choice([200] * 12 + [302, 400, 403, 429]), headers, content)

    provider = registry.load(registry.KEYLESS[kind] if keyless else registry.ROWS[kind].target)
    settings = ProviderSettings(url="http://localhost:1", model="m")
    try:
        found = await provider(kind, settings, Keys()).search(Query("widget frobnication"), _Replay(reply))
    except Failure as failure:
        assert failure.retry_after is None or abs(failure.retry_after) < float("inf")
        return
    except (msgspec.DecodeError, RecursionError):
        return
    admitted = hits.filter_hits(found.hits, kind, DomainFilter(), Masker({})).hits
    msgspec.json.encode([admitted, found.answer])
    for hit in admitted:
        assert hit.published is None or date.fromisoformat(hit.published)
    assert found.rate is None or 0 <= found.rate < float("inf"), found.rate


def _case(samples, random):
    asyncio.run(_ask(samples, random))


TARGETS = {name: partial(_case, samples) for name, samples in _SAMPLES.items()}

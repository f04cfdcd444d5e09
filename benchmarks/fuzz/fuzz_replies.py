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
from webseek.engine import hits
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
VALUES = [None, True, 0, -1, 9, 429, 2**31, 2**63, -(2**63), 10**30, 1e308, 1e-320, "", "429", [], {}, [[]], [None]]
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


def _spliced(text, random, most):
    for _ in range(random.randint(1, 3)):
        start = random.choice([0, random.randint(0, len(text))])
        end = random.choice([start, start, random.randint(start, len(text)), len(text)])
        piece = "".join(random.choices([*PIECES, text[start : start + 60]], k=random.randint(0, 4)))
        times = most // (len(piece) + 1) if random.random() < 0.05 else 1
        text = text[:start] + piece * times + text[end:]
    return text


def _damaged(value, random, most):
    """`value` with one of its parts changed."""
    roll = random.random()
    if isinstance(value, str) and roll < 0.9:
        return _spliced(value, random, most)
    if isinstance(value, list) and value and roll < 0.05:
        return value * (most // len(json.dumps(value)) + 1)
    if isinstance(value, dict | list) and value and roll < 0.95:
        at, copy = random.choice(list(value) if isinstance(value, dict) else range(len(value))), value.copy()
        copy[at] = _damaged(value[at], random, most)
        return copy
    return random.choice(VALUES)


class _Replay:
    """The `Call` of one case. Whatever is asked gets the same reply."""

    session = "fuzz"

    def __init__(self, reply):
        self.reply = reply

    async def send(self, request):
        return self.reply


async def _ask(samples, random, most):
    """`most` is the size to which a piece may be repeated."""
    kind, keyless, body = random.choice(samples)
    for _ in range(random.randint(0, 3)):
        body = _damaged(body, random, most)
    text, headers = json.dumps(body, ensure_ascii=random.random() < 0.5), {}
    if keyless and random.random() < 0.7:
        text, headers = f": ping\n\nevent: message\ndata: {text}\n\n", {"content-type": "text/event-stream"}
    if random.random() < 0.2:
        text = _spliced(text, random, most)
    if random.random() < 0.2:
        headers[random.choice(HEADERS)] = _spliced(random.choice(["1, 2", "Mon, 2 Mar 2026 10:00 GMT"]), random, 2_000)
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
    admitted, _ = hits.admit(found.hits, kind, DomainFilter(), Masker({}))
    msgspec.json.encode([admitted, found.answer])
    for hit in admitted:
        assert hit.published is None or date.fromisoformat(hit.published)
    assert found.rate is None or 0 <= found.rate < float("inf"), found.rate


def _case(samples, random):
    asyncio.run(_ask(samples, random, most=1_000_000 if random.random() < 0.02 else 2_000))


TARGETS = {name: partial(_case, samples) for name, samples in _SAMPLES.items()}

"""The two ends of `serve.py`'s load. They speak bare HTTP/1.1, to leave the processor to the server between them."""

import asyncio
import json
import multiprocessing
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self
from urllib.parse import urlsplit

_SNIPPET = "The widget daemon reads its port from the settings file, and falls back on the usual one. " * 3
_RESULTS = [{"url": f"https://site{n}.example/widgets", "title": f"Widgets {n}", "content": _SNIPPET} for n in range(8)]
_USAGE = {"input_tokens": 1, "output_tokens": 20}
_MESSAGE = {"id": "msg_1", "type": "message", "role": "assistant", "model": "some-model", "usage": _USAGE}
_EVENTS = [
    {"type": "message_start", "message": _MESSAGE | {"content": []}},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    *[{"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "word "}}] * 20,
    {"type": "content_block_stop", "index": 0},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": _USAGE},
    {"type": "message_stop"},
]


class Connection:
    def __init__(self, url: str) -> None:
        self._address = urlsplit(url)

    async def __aenter__(self) -> Self:
        self._reader, self._writer = await asyncio.open_connection(self._address.hostname, self._address.port)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._writer.close()

    async def post(self, path: str, body: bytes, headers: dict[str, str]) -> tuple[int, bytes]:
        sent = {"host": self._address.netloc, "content-type": "application/json", "content-length": len(body)}
        lines = "".join(f"{name}: {value}\r\n" for name, value in (sent | headers).items())
        self._writer.write(f"POST {path} HTTP/1.1\r\n{lines}\r\n".encode() + body)
        head, reply = await _read(self._reader)
        return int(head.split()[1]), reply


@contextmanager
def backend(url: str) -> Iterator[None]:
    """A process that is both an Anthropic-style API and a SearXNG, which under /slow takes 1 s."""
    with socket.create_server(("127.0.0.1", urlsplit(url).port), backlog=2_048) as listening:
        process = multiprocessing.Process(target=_run, args=(listening,), daemon=True)
        process.start()
    try:
        yield
    finally:
        process.kill()


def _run(listening: socket.socket) -> None:
    async def serve() -> None:
        await (await asyncio.start_server(_answer, sock=listening, backlog=2_048)).serve_forever()

    asyncio.run(serve())


async def _answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    def reply(kind: str, parts: list[str]) -> None:
        writer.write(f"HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\ntransfer-encoding: chunked\r\n\r\n".encode())
        for part in [*parts, ""]:
            writer.write(f"{len(part):x}\r\n{part}\r\n".encode())

    writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        while True:
            head, body = await _read(reader)
            if b" /v1/messages" not in head:
                await asyncio.sleep(1 if b" /slow" in head else 0)
                reply("application/json", [json.dumps({"results": _RESULTS})])
            elif re.search(rb'"stream": ?true', body):
                reply("text/event-stream", [f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in _EVENTS])
            else:
                whole = {"content": [{"type": "text", "text": "word " * 20}], "stop_reason": "end_turn"}
                reply("application/json", [json.dumps(_MESSAGE | whole)])
    writer.close()


async def _read(reader: asyncio.StreamReader) -> tuple[bytes, bytes]:
    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    if length := re.search(rb"content-length: (\d+)", head):
        return head, await reader.readexactly(int(length[1]))
    body, more = b"", b"chunked" in head
    while more:
        more = size = int(await reader.readline(), 16)
        body += (await reader.readexactly(size + 2))[:-2]
    return head, body

"""A scripted HTTP server on a real loopback socket, and ready-made replies for it."""

import json
import socket
import struct
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Seen:
    """One request, as the fake received it."""

    method: str
    target: str
    headers: dict
    body: bytes
    at: float
    port: int  # the client's, which tells a reused connection from a new one

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def params(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """`body` is bytes, text, or anything else as JSON."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0

    def __call__(self, handler):
        handler.server.closing.wait(self.delay)
        body, kind = self.body, "text/html"
        if not isinstance(body, bytes | str):
            body, kind = json.dumps(body), "application/json"
        body = body.encode() if isinstance(body, str) else body
        handler.send_response(self.status)
        given = {name.lower(): value for name, value in self.headers.items()}
        for name, value in {"content-type": kind, "content-length": len(body), **given}.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(body)
        handler.close_connection = "content-length" in given


def hang(handler):
    """Accept the request and say nothing until the client hangs up."""
    handler.connection.settimeout(0.05)
    while not handler.server.closing.is_set():
        try:
            if not handler.connection.recv(1):
                break
        except TimeoutError:
            continue
    handler.server.hung_up.set()
    handler.close_connection = True


def trickle(handler):
    """Send a body one byte at a time, without end."""
    handler.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/html\r\n\r\n")
    while not handler.server.closing.wait(0.05):
        handler.wfile.write(b" ")
    handler.close_connection = True


def endless(handler):
    """Send a body as fast as the client reads it, without end."""
    handler.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/html\r\n\r\n")
    while not handler.server.closing.is_set():
        handler.wfile.write(b"x" * (1 << 20))
    handler.close_connection = True


def reset(handler):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    handler.connection.close()
    handler.close_connection = True


def searxng(*urls, content="What the page says about widgets.", **reply):
    """A SearXNG reply with one result for each URL."""
    results = [{"url": url, "title": f"Widget page {n}", "content": content} for n, url in enumerate(urls, 1)]
    return Reply({"results": results, "unresponsive_engines": []}, **reply)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        at, headers = time.monotonic(), {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        self.seen = Seen(self.command, self.path, headers, body, at, self.client_address[1])
        self.server.seen.append(self.seen)
        self.server.script(self)

    do_GET = do_POST = do_HEAD = do_DELETE = do_CONNECT = serve

    def log_message(self, *_):
        pass


class Fake(ThreadingHTTPServer):
    """Answers every request with `script`, which may be replaced at any time.

    A script is called with the request's handler: a Reply, `hang`, `trickle`, `reset`, or `by_request(...)`.
    """

    request_queue_size = 1024

    def __init__(self, script, tls=None, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.script = script
        self.seen = []
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.closing, self.hung_up = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # hanging up is the client's right
            super().handle_error(request, client_address)

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


def by_request(choose):
    """A script that picks another script by looking at the request."""
    return lambda handler: choose(handler.seen)(handler)


def by_path(scripts):
    return by_request(lambda seen: scripts.get(seen.path, Reply("no such page", 404)))


def unused_url():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{probe.getsockname()[1]}"

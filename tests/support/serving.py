"""`webseek serve` for tests: on a thread of this process, or as a process of its own."""

import os
import re
import subprocess
import threading
from contextlib import contextmanager

import httpx2

from support.user import WEBSEEK
from webseek.server.listener import Listener
from webseek.server.options import Options
from webseek.server.tokens import admin_token

ANN, BOB = "ann-0123456789abcdef", "bob-0123456789abcdef"
TOKENS = f"ann:{ANN},bob:{BOB}"


class Client(httpx2.Client):
    def __init__(self, url, verify=False):
        super().__init__(base_url=url, trust_env=False, timeout=60, verify=verify)
        self.url = url

    def search(self, query="widget facts", token=None, **arguments):
        return self.post("/v1/search", json={"query": query, **arguments}, headers=bearer(token))

    def admin(self, method, name, body=None):
        return self.request(method, f"/dashboard/api/{name}", json=body, headers=bearer(admin_token()))


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


@contextmanager
def server_thread(verify=False, **options):
    listener = Listener(Options(port=0, **options))
    thread = threading.Thread(target=listener.run, daemon=True)
    thread.start()
    try:
        with Client(listener.url, verify) as client:
            yield client
    finally:
        listener.stop()
        thread.join(20)


@contextmanager
def server_process(*arguments, env=None):
    """A client with the server's `process`, and after the end its `log`."""
    command = [*WEBSEEK, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, env={**os.environ, **(env or {})}, stderr=subprocess.PIPE, text=True) as process:
        try:
            first = process.stderr.readline()
            address = re.search(r"serving on (\S+)", first)
            assert address, first
            with Client(address[1]) as client:
                client.process = process
                client.get("/healthz")
                yield client
        finally:
            process.terminate()
        client.log = first + process.stderr.read()


def search_subrequest(query="widget facts", stream=False, tool=None, **more):
    """The body with which Claude Code asks its backend to search."""
    text = f"Perform a web search for the query: {query}"
    return {
        "model": "some-model",
        "max_tokens": 1000,
        "system": [{"type": "text", "text": "You search."}],
        "messages": [{"role": "user", "content": [{"type": "text", "text": text}]}],
        "tools": [{"type": "web_search_20250305", "name": "web_search", "max_uses": 8, **(tool or {})}],
        "stream": stream,
        **more,
    }

"""`webseek serve` for tests: on a thread of this process, or as a process of its own."""

import json
import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx2

from support.servers import running
from support.tools import LITELLM, VALKEY_SERVER
from support.user import WEBSEEK
from webseek.server.listener import Listener
from webseek.server.options import Options
from webseek.server.users import admin_token

ANN, BOB = "ann-0123456789abcdef", "bob-0123456789abcdef"
TOKENS = f"ann:{ANN},bob:{BOB}"
LITELLM_KEY = "sk-made-up-0123456789"


class Client(httpx2.Client):
    def __init__(self, url, verify=False):
        super().__init__(base_url=url, trust_env=False, timeout=60, verify=verify)
        self.url = url

    def search(self, query="widget facts", token=None, **arguments):
        return self.post("/v1/search", json={"query": query, **arguments}, headers=bearer(token))

    def admin(self, method, name, body=None):
        return self.request(method, f"/dashboard/api/{name}", json=body, headers=bearer(admin_token()))

    def begin(self, path, body, *headers):
        """A bare socket on which a POST has been sent, for a test that hangs up or reads piece by piece."""
        body = json.dumps(body).encode()
        lines = [f"POST {path} HTTP/1.1", "Host: localhost", f"Content-Length: {len(body)}", *headers, "", ""]
        connection = socket.create_connection((self.base_url.host, self.base_url.port), timeout=60)
        connection.sendall("\r\n".join(lines).encode() + body)
        return connection

    def metrics(self, token=None):
        """Each sample's value, by its name and labels without the prefix."""
        lines = self.get("/metrics", headers=bearer(token)).raise_for_status().text.splitlines()
        samples = (line.removeprefix("webseek_").rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in samples}


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


@contextmanager
def server_thread(verify=False, **options):
    listener = Listener(Options(**{"port": 0, **options}))
    thread = threading.Thread(target=listener.run, daemon=True)
    thread.start()
    try:
        with Client(listener.url, verify) as client:
            yield client
    finally:
        listener.stop()
        thread.join(20)


@contextmanager
def server_process(*arguments, env=None, prelude=""):
    """A client with the server's `process`, and after the end its `log`. That process first runs `prelude`."""
    program = [sys.executable, "-c", f"{prelude}\nimport webseek.__main__"] if prelude else WEBSEEK
    command = [*program, "serve", "--port", "0", *map(str, arguments)]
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


def valkey(url, folder, *options):
    """The real Valkey at `url`. At the end it is killed, with no chance to save."""
    command = [VALKEY_SERVER, "--bind", "127.0.0.1", "--port", url.rpartition(":")[2], "--save", "", *options]
    return running(command, url, folder, {})


def litellm(url, folder, backend):
    """The real LiteLLM proxy at `url`, which sends every model's requests to the Anthropic-style `backend`."""
    route = {"model": "anthropic/claude-sonnet-4-5", "api_key": "made-up", "api_base": backend}
    settings = {
        "model_list": [{"model_name": "*", "litellm_params": route}],
        "general_settings": {"master_key": LITELLM_KEY},
    }
    (folder / "config.yaml").write_text(json.dumps(settings))
    command = [LITELLM, "--config", "config.yaml", "--host", "127.0.0.1", "--port", url.rpartition(":")[2]]
    return running(command, url, folder, {"LITELLM_LOCAL_MODEL_COST_MAP": "True"})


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

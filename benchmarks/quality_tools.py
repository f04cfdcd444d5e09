"""webseek's tools as a model calls them: `webseek mcp` in a throwaway home, with a web of our own on 127.0.0.1."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

_SETTINGS = """
chain = ["local"]
cache_ttl = {cache_ttl}
read = {{ allow_hosts = ["127.0.0.1"], readers = [] }}
providers.local = {{ type = "searxng", url = "{origin}" }}
"""


class Page(NamedTuple):
    path: str
    content_type: str
    body: bytes
    title: str = ""


class _Web(ThreadingHTTPServer):
    """Serves `pages`, and a SearXNG search that finds them in their order."""

    request_queue_size = 64
    pages: Sequence[Page] = ()

    @property
    def origin(self) -> str:
        return f"http://127.0.0.1:{self.server_port}"

    def url(self, page: Page) -> str:
        return f"{self.origin}/{quote(page.path)}"


class _Handler(BaseHTTPRequestHandler):
    server: _Web

    def do_GET(self) -> None:
        web = self.server
        results = [{"url": web.url(page), "title": page.title} for page in web.pages]
        search = Page("search", "application/json", json.dumps({"results": results}).encode())
        page = next((each for each in [search, *web.pages] if f"/{quote(each.path)}" == urlsplit(self.path).path), None)
        if page is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", page.content_type)
        self.send_header("Content-Length", str(len(page.body)))
        self.end_headers()
        self.wfile.write(page.body)

    def log_message(self, *_: object) -> None:
        pass


class Tools:
    def __init__(self, web: _Web, process: subprocess.Popen[str]) -> None:
        self._web, self._process, self._id = web, process, 0
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "q", "version": "1"})

    def reply(self, question: str, pages: Sequence[Page], tokens: int) -> str:
        """What `web_read` says about one page, or `web_search` with `read` about several."""
        self._web.pages = pages
        if len(pages) == 1:
            name, arguments = "web_read", {"url": self._web.url(pages[0]), "about": question}
        else:
            name, arguments = "web_search", {"query": question, "read": True, "count": min(20, len(pages))}
        return self._call(name, arguments | {"tokens": tokens})

    def search(self, question: str, tokens: int, **arguments: object) -> str:
        """What `web_search` says when the web has no results, so from the `docs` folder or a package alone."""
        self._web.pages = ()
        return self._call("web_search", {"query": question, "tokens": tokens, **arguments})

    def _call(self, name: str, arguments: dict[str, object]) -> str:
        result = self._ask("tools/call", name=name, arguments=arguments)
        if result.get("isError"):
            print(f"{arguments}: {result['content'][0]['text']}", file=sys.stderr)
        return "".join(block["text"] for block in result["content"])

    def _ask(self, method: str, **params: object) -> Any:
        self._id += 1
        request = {"jsonrpc": "2.0", "id": self._id, "method": method, "params": params}
        print(json.dumps(request), file=self._process.stdin, flush=True)
        for line in self._process.stdout:
            if (message := json.loads(line)).get("id") == self._id:
                return message["result"]
        sys.exit(f"webseek mcp ended during {method}.")


@contextmanager
def running(docs: Path | None = None, project: Path | None = None, cache_ttl: int = 0) -> Iterator[Tools]:
    with _Web(("127.0.0.1", 0), _Handler) as web, tempfile.TemporaryDirectory() as home:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        settings = _SETTINGS.format(origin=web.origin, cache_ttl=cache_ttl) + (
            f"docs = [{json.dumps(str(docs))}]" if docs else ""
        )
        Path(home, "config.toml").write_text(settings, "utf-8")
        environment = {"PATH": os.environ["PATH"], "HOME": home, "WEBSEEK_HOME": home}
        command = [sys.executable, "-m", "webseek", "mcp"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        try:
            with subprocess.Popen(command, env=environment, cwd=project or home, encoding="utf-8", **pipes) as process:
                yield Tools(web, process)
        finally:
            web.shutdown()

"""Real host names on loopback: a proxy that ends each tunnel itself, with a certificate from a CA of the test's own."""

import asyncio
import ssl
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
import trustme

import webseek
from support.fakes import Fake, Reply
from support.user import configure, with_caller
from webseek.config.load import Config
from webseek.core.model import ReadRequest
from webseek.engine.engine import Engine

AUTHORITY = trustme.CA()


@cache
def _context(host):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    AUTHORITY.issue_cert(host).configure_cert(context)
    return context


def text(body, kind="text/plain; charset=utf-8", status=200):
    return Reply(body, status, {"content-type": kind})


def moved(to):
    return Reply(status=301, headers={"location": to})


class Web(Fake):
    """Serves `pages`, a dict from `host/path` to a script. Whatever else is asked gets a 404."""

    def __init__(self, folder, port=0):
        super().__init__(self._serve, port=port)
        self.pages = {}
        self.requests = []
        self.ca_file = str(folder / "ca.pem")
        AUTHORITY.cert_pem.write_to_path(self.ca_file)

    def configure(self, **settings):
        configure(**{"proxy": self.url, "ca_file": self.ca_file, "cache_ttl": 0, **settings})

    def asked(self, host=""):
        """Each `host/path` that was asked, in order."""
        return [_place(seen) for seen in self.requests if seen.headers["host"].startswith(host)]

    def _serve(self, handler):
        if handler.command != "CONNECT":
            self.requests.append(handler.seen)
            return self.pages.get(_place(handler.seen), Reply({"message": "Not Found"}, 404))(handler)
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        outer = handler.connection, handler.rfile, handler.wfile
        context = _context(urlsplit(f"//{handler.path}").hostname)
        with (
            context.wrap_socket(handler.connection.dup(), server_side=True) as handler.connection,
            handler.connection.makefile("rb") as handler.rfile,
            handler.connection.makefile("wb") as handler.wfile,
        ):
            try:
                handler.close_connection = False
                while not handler.close_connection:
                    handler.handle_one_request()
            finally:
                handler.connection, handler.rfile, handler.wfile = outer
                handler.close_connection = True


def _place(seen):
    return seen.headers["host"] + unquote(seen.path)


def read(url, **options):
    return webseek.read(url if "://" in url else f"https://{url}", **{"tokens": 100_000, **options})


def refusal(url, **options):
    with pytest.raises(webseek.ReadError) as raised:
        read(url, **options)
    return raised.value


def read_as(url, **fields):
    """A read with the fields that only a server or a hook sets."""

    async def run():
        engine = Engine(Config())
        try:
            return await engine.read(ReadRequest(f"https://{url}", **with_caller(fields)))
        finally:
            await engine.aclose()

    return asyncio.run(run())

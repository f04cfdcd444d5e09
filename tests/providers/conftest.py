import pytest

from providers import replies
from providers.cases_http import setup
from providers.contract import URLS
from support.asking import only


@pytest.fixture
def serve(fake, monkeypatch):
    """`serve(kind, script)` makes a fake of that provider the whole chain. By default it finds two pages."""

    def start(kind, script=None, keyless=False, settings=None, **table):
        script = getattr(replies, kind)(URLS) if script is None else script
        server = fake(script if callable(script) else replies.as_reply(script))
        only(kind, setup(kind, server.url, keyless, **table), monkeypatch, **(settings or {}))
        return server

    return start

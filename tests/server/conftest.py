from contextlib import ExitStack

import pytest

from support.fakes import searxng
from support.serving import TOKENS, server_thread
from support.user import chain


@pytest.fixture
def provider(fake):
    """A fake that is the whole chain, under the name `a`."""
    provider = fake(searxng("https://a.example/1", "https://b.example/2", content="The widget port is 7311."))
    chain(provider)
    return provider


@pytest.fixture
def start(provider):
    """`start(**options)` gives the client of a server that ends with the test."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(server_thread(**options))


@pytest.fixture
def server(start):
    return start()


@pytest.fixture
def team(start, monkeypatch):
    """A server with the tokens of ann and bob."""
    monkeypatch.setenv("WEBSEEK_TOKENS", TOKENS)
    return start()

import pytest

from support.web import Web


@pytest.fixture
def web(tmp_path, monkeypatch):
    """The web, with no provider."""
    monkeypatch.setenv("PATH", "")  # no browser of the developer's is found
    monkeypatch.setattr("webseek.engine.search.sites.WAIT_SECONDS", 60)  # so that a busy machine loses no result
    with Web(tmp_path) as web:
        monkeypatch.setenv("SSL_CERT_FILE", web.ca_file)  # the system's roots take long to load
        web.configure(keyless=False)
        yield web

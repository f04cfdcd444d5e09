"""A long-lived process while its settings are being saved."""

import os
import time

import pytest

import webseek
from support.fakes import searxng
from support.user import statuses, webseek_home


@pytest.fixture
def files(fake):
    """A private provider that needs a key, and a public one that any loss of settings would let in."""
    private, public = fake(searxng("https://private.example/")), fake(searxng("https://public.example/"))
    webseek_home().mkdir()
    config, env = webseek_home() / "config.toml", webseek_home() / ".env"
    tables = f'providers.public = {{type = "searxng", url = "{public.url}"}}\n'
    tables += f'providers.private = {{type = "searxng", url = "{private.url}", key_env = "OWN_KEY"}}\n'
    config.write_text(f'cache_ttl = 0\nkeyless = false\n{tables}chain = ["private"]\n')
    env.write_text("OTHER=1\nOWN_KEY=made-up\n")
    yield {"config": config, "env": env, "private": private}
    assert not public.seen


@pytest.fixture
def client(files):
    with webseek.Client() as client:
        assert client.search("widgets").notes == []
        yield client


def assert_unchanged(client, files):
    outcome = client.search("widgets")
    assert statuses(outcome) == {"private": "ok"}
    assert files["private"].seen[-1].headers["authorization"] == "Bearer made-up"
    assert "last good settings" in outcome.notes[0]


@pytest.mark.parametrize("name", ["config", "env"])
def test_no_first_part_of_a_file_is_taken_for_the_whole(client, files, name):
    whole = files[name].read_bytes()
    for length in range(0, len(whole) - 1, 1 if name == "env" else 7):
        files[name].write_bytes(whole[:length])
        assert_unchanged(client, files)
    files[name].write_bytes(whole[: whole.rindex(b"\n", 0, -1) + 1])
    assert_unchanged(client, files)
    files[name].write_bytes(whole)
    assert client.search("widgets").notes == []


@pytest.mark.parametrize("name", ["config", "env"])
def test_a_file_that_is_gone(client, files, name):
    files[name].unlink()
    assert_unchanged(client, files)


@pytest.mark.parametrize("text", ["chain = [", 'chain = ["brvae"]', 'keyless = "perhaps"', "# only a comment"])
def test_settings_that_do_not_load_and_their_repair(client, files, text, caplog):
    whole = files["config"].read_text()
    files["config"].write_text(text)
    for _ in range(2):
        assert_unchanged(client, files)
    assert len(caplog.records) == 1
    files["config"].write_text(f'blocked_domains = ["private.example"]\n{whole}')
    assert client.search("widgets").results == []


def test_a_file_that_stays_shorter_is_meant_so(client, files):
    files["env"].write_text("OTHER=1\n")
    os.utime(files["env"], (time.time() - 11,) * 2)
    client.search("widgets")
    assert "authorization" not in files["private"].seen[-1].headers


def test_ccss_file_is_watched_too(fake, home):
    (file := home / ".ccs" / "config.yaml").parent.mkdir()
    url = fake(searxng("https://private.example/")).url
    file.write_text(whole := f"websearch:\n  providers:\n    searxng:\n      enabled: true\n      url: {url}\n")
    with webseek.Client(cache_ttl=0, keyless=False) as client:
        for text in (whole, "", whole[:11], whole[:24]):
            file.write_text(text)
            assert statuses(client.search("widgets"))["searxng"] == "ok"

"""Names that only the proxy can resolve."""

import pytest

import webseek
from support.fakes import Reply
from support.user import configure

PAGE = Reply("The port is 7311.", headers={"Content-Type": "text/plain"})


@pytest.mark.parametrize("host", ["10.0.0.1.dns.example", "app.127.0.0.1.dns.example", "app-192-168-1-9.dns.example"])
def test_one_that_spells_a_private_address_is_refused_unless_it_is_allowed(fake, host):
    proxy = fake(PAGE)
    configure(proxy=proxy.url)
    with pytest.raises(webseek.ReadError, match="allow_hosts"):
        webseek.read(f"http://{host}/")
    assert not proxy.seen
    configure(proxy=proxy.url, read={"allow_hosts": [host]})
    assert "7311" in webseek.read(f"http://{host}/").text


@pytest.mark.parametrize("host", ["v10-2-3-4.docs.example", "2024-10-1-2.docs.example", "10-2-3.docs.example"])
def test_other_numbers_in_one_are_no_address(fake, host):
    configure(proxy=fake(PAGE).url)
    assert "7311" in webseek.read(f"http://{host}/").text

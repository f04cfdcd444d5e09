import pytest
from hypothesis import given
from hypothesis import strategies as st

from webseek.core import urls
from webseek.core.domains import DomainFilter, Rule, parse_rules
from webseek.core.errors import UsageError

labels = st.text("abcxyz019", min_size=1, max_size=6)
hosts = st.lists(labels, min_size=1, max_size=3).map(lambda parts: ".".join([*parts, "example"]))
paths = st.lists(labels, max_size=3).map(lambda parts: "".join(f"/{part}" for part in parts))


def admits(url, allowed=(), blocked=()):
    return DomainFilter().narrowed(parse_rules(allowed), parse_rules(blocked)).admits(urls.parse(url))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("HTTPS://Docs.Python.org/", "docs.python.org"),
        ("*.example.com", "example.com"),
        (" .example.com. ", "example.com"),
        ("site:example.com", "example.com"),
        ("github.com/org/", "github.com/org"),
        ("github.com/org/*", "github.com/org"),
        ("medium.com/@ada", "medium.com/@ada"),
        ("example.com:8443/a?b=c#d", "example.com/a"),
        ("Bücher.example", "xn--bcher-kva.example"),
        ("faß.de", "xn--fa-hia.de"),
        ("my_host.example", "my_host.example"),
        (".gov", ".gov"),
        ("*.RU", ".ru"),
        ("site:gov", ".gov"),
        ("localhost", "localhost"),
        ("wiki.example/My%20Page", "wiki.example/My%20Page"),
        ("http://[::1]:8080/a", "[::1]/a"),
    ],
)
def test_domains_mean_what_they_look_like(typed, meant):
    assert str(Rule.parse(typed)) == meant
    assert Rule.parse(meant)[:2] == Rule.parse(typed)[:2]
    assert Rule.parse(Rule.parse(typed).in_full) == Rule.parse(typed)


@pytest.mark.parametrize(
    "typed",
    ["", "*", "a b.example", "a..example", "a.*.example", "ftp://a.example", "me@a.example", "a.example:x", "<b>"],
)
def test_a_malformed_domain_is_refused(typed):
    with pytest.raises(UsageError, match="is not a domain"):
        Rule.parse(typed)


@pytest.mark.parametrize(
    "url",
    [
        "https://good.example.evil.example/",
        "https://notgood.example/",
        "https://good.example@evil.example/",
        "https://evil.example\\@good.example/",
        "https://evil.example/good.example",
        "https://evil.example/#@good.example",
        "https://gοod.example/",
    ],
)
def test_a_look_alike_is_not_allowed(url):
    assert not admits(url, allowed=["good.example"])


@pytest.mark.parametrize(
    "url",
    [
        "https://BAD.example./old",
        "https://bad.example:8443/old/x",
        "https://%62ad.example/old",
        "https://ｂad。example/old",
        "https://bad.example/new/../old",
        "https://bad.example//%6Fld/",
        "https://bad.example/OLD",
    ],
)
def test_another_spelling_does_not_escape_a_block(url):
    assert not admits(url, blocked=["bad.example/old"])


def test_a_block_inside_an_allowed_area_wins():
    rules = {"allowed": ["docs.example/guide"], "blocked": ["docs.example/guide/old"]}
    verdicts = [admits(f"https://docs.example{path}", **rules) for path in ("/guide/new", "/guide/old/x", "/guidebook")]
    assert verdicts == [True, False, False]


def test_a_caller_cannot_widen_the_settings_allow_list():
    rules = DomainFilter().narrowed(parse_rules(["a.example"]), ()).narrowed(parse_rules(["b.example"]), ())
    assert not rules.admits(urls.parse("https://b.example/"))


@given(hosts, paths, labels, paths)
def test_a_rule_covers_what_is_under_it_and_no_neighbour(host, path, label, deeper):
    assert admits(f"https://{label}.{host}{path}{deeper}", allowed=[host + path])
    assert not admits(f"https://{label}{host}{path}", allowed=[host + path])
    assert not admits(f"https://{host}{path}{deeper}", allowed=[host], blocked=[host + path])


@given(st.text() | st.builds("{}/{}".format, hosts, st.text("a/.%20*?#é ")))
def test_any_text_is_a_rule_that_reads_back_the_same_or_a_usage_error(typed):
    try:
        rule = Rule.parse(typed)
    except UsageError:
        return
    assert Rule.parse(str(rule)) == rule


@given(hosts, paths)
def test_spellings_of_one_page_have_one_identity(host, path):
    spellings = [
        f"https://{host}{path}?a=1&b=2",
        f"http://www.{host.upper()}:80{path}/?b=2&utm_medium=x&a=1#part",
        f"https://user@{host}./x/..{path}?a=1&gclid=9&b=2",
    ]
    assert len({urls.identity(url) for url in spellings}) == 1


@given(hosts, paths, labels)
def test_different_pages_have_different_identities(host, path, extra):
    page = f"https://{host}{path}"
    others = [page, f"{page}/{extra}", f"{page}?id={extra}", f"{page}#/{extra}", f"https://{extra}.{host}{path}"]
    assert len({urls.identity(url) for url in others}) == len(others)


@given(st.builds("{}{}".format, st.sampled_from(["https://", "http://a.example/", ""]), st.text()))
def test_a_parsed_url_is_plain_ascii_and_parses_to_itself(text):
    if address := urls.parse(text):
        assert address.url.isascii()
        assert address.url.isprintable()
        assert " " not in address.url
        assert urls.parse(address.url) == address


@pytest.mark.parametrize("url", ["http://[::1]@-[:99999/", "http://[::1]@x[1:2/", "http://[fe80::1%25eth0]/"])
def test_a_host_with_a_colon_must_be_an_ipv6_address(url):
    assert urls.parse(url) is None


def test_an_ipv6_address_is_blocked_however_it_is_spelt():
    assert not admits("http://[2001:DB8:0:0::0001]/", blocked=["[2001:db8::1]"])

"""What users and models type: URLs, domain rules, queries, tool arguments and settings."""

import string
import tomllib
from contextlib import suppress
from random import Random

import httpx2

from webseek.config import edit
from webseek.config.check import checked
from webseek.config.file import flatten
from webseek.config.settings import ProviderSettings, Settings
from webseek.core import urls
from webseek.core.domains import Rule
from webseek.core.errors import WebseekError
from webseek.core.limits import MAX_QUERY_CHARS
from webseek.core.masking import Masker
from webseek.core.model import Caller
from webseek.core.text import clean, one_line, shorten, text_size
from webseek.engine.search.hits import iso_date
from webseek.engine.search.operators import take_site_rules
from webseek.tools.arguments import to_addresses, to_query, to_read_requests

ODD = [*" \t\n\r\0\x1b\x85\u200d\u202e\ufeff\ud800ßİ。／＠℀設😀\"'\\", "\r\n", "9" * 5_000]
URL_PARTS = [
    *["http://", "https://", "HTTPS://", "file://", "site:", "*.", "www.", "a.example", "B.Example", "bücher", "xn--"],
    *["127.0.0.1", "0x7f", "[::1]", "[", "]", ":80", ":443", ":99999", "%2e", "%2F", "%00", "%ff", "%25", "..", "#/"],
    *["utm_source=x", "k=v", *"./:@?#&=%*-_!;,"],
]
LOG_PARTS = [
    *[
        "Bearer ",
        "token=",
        "api_key: ",
        "sk-",
        "eyJ",
        "://u:",
        "-----BEGIN ",
        "PRIVATE KEY-----",
        "password",
        "Cookie: ",
    ],
    *["curl -u ", "--secret ", "<key>", '\\"', "=>", "${", "aB3", *"a1.@-_ =:;&()[]'\"/"],
]
LABELLED = [
    *["DB_PASSWORD={}", '"SecretAccessKey": "{}"', "api_key = '{}'", "Authorization: Token {}", "curl -u admin:{}"],
    *["https://me:{}@a.example", "<password>{}</password>", "--token {}", "https://a.example/?access_token={}&b=1"],
]
TERMS = [
    "site:a.example",
    "-site:b.example/c",
    'SITE:"a.example"',
    "site:deploy",
    "site:",
    "OR",
    "|",
    "(",
    ")",
    '"',
    "-",
]
DATE_PARTS = ["2026", "0000", "02", "13", "31", "00", "5", "days", "week", " ago", "Feb", "march", *"-/, T"]
SECRET = "k-CANARY-0123456789"
ARGUMENTS = ["query", "Q", "url", "allowedDomains", "exclude_domains", "count", "since", "read", "tokens", "offset"]
SETTINGS = [
    *Settings.__struct_fields__,
    *(f"providers.home.{key}" for key in ProviderSettings.__struct_fields__),
    *["providers.brave.rate", "providers.my.box.url", "read.allow_hosts", "users.ci.monthly_limit", "Cache-TTL", "a.b"],
]
VALUES = [None, True, 0, -1, 5, 500, 2.5, 1e400, float("nan"), 10**30, "de", "on", "week", "brave", "http://h.example"]
LISTS = [[], ["brave"], ["exa", "brave"], ["b.example"], ["c.example", "a.example"]]
LINES = [
    *[
        "",
        "# KEEP",
        "tokens = 900 # KEEP",
        "Country = 'de'",
        'chain = [\n  "brave", # KEEP\n]',
        "read.allow_hosts = []",
        'blocked_domains = [ # KEEP\n  "a.example", "B.example" # KEEP\n  # KEEP\n]',
    ],
    *[
        "[providers.home]",
        "[providers.Brave] # KEEP",
        "[providers]",
        "[read]",
        "rate = 1",
        "home.rate = 2",
        "timeout=9",
    ],
    *["providers = {home = {rate = 1}}", "providers.brave.rate = 3", '[providers."my.box"]', "brave = {}"],
]


def mixed(chance: Random, parts: list[str], most: int = 12) -> str:
    """Some of `parts`, with now and then an odd character, or one stretch repeated at length."""
    text = "".join(chance.choice(ODD if chance.random() < 0.06 else parts) for _ in range(chance.randint(0, most)))
    return (text * 400)[:4_000] if chance.random() < 0.02 else text


def any_value(chance: Random, depth: int = 2) -> object:
    if depth and chance.random() < 0.25:
        members = [any_value(chance, depth - 1) for _ in range(chance.randint(0, 3))]
        return members if chance.random() < 0.7 else {chance.choice(["url", "a", ""]): each for each in members}
    return chance.choice(VALUES) if chance.random() < 0.7 else mixed(chance, URL_PARTS, 4)


def url_case(chance: Random) -> None:
    text = chance.choice(["https://", "http://a.example", ""]) + mixed(chance, URL_PARTS)
    if address := urls.parse(text):
        assert urls.parse(address.url) == address
        assert urls.identity(address.url) == urls.identity(text)
        sent = httpx2.URL(address.url)
        assert (sent.raw_host.decode(), sent.userinfo) == (address.host, b"")
    with suppress(WebseekError):
        rule = Rule.parse(text)
        assert Rule.parse(str(rule)) == rule  # settings keep a rule as its text
        assert not rule.covers(urls.Address("https", f"x{rule.host}", None, rule.path, "", ""))


def text_case(chance: Random) -> None:
    text = mixed(chance, LOG_PARTS, 40) + chance.choice(["", SECRET]) + mixed(chance, LOG_PARTS, 40)
    assert SECRET not in Masker({"SOME_KEY": SECRET}).query(text)
    assert clean(clean(text)) == clean(text)
    assert text_size(shorten(clean(text), most := chance.randint(0, 60)).encode().decode()) <= most
    if date := iso_date(mixed(chance, DATE_PARTS, 6)):
        assert tomllib.loads(f"date = {date}")


def masking_case(chance: Random) -> None:
    """A labelled secret goes whole, whatever log stands around it."""
    value = "aZ7" + "".join(chance.choices(string.ascii_letters + string.digits, k=chance.randint(17, 37)))
    before, after = (mixed(chance, LOG_PARTS, 20)[: MAX_QUERY_CHARS // 2] for _ in range(2))
    masked = Masker({}).query(f"{before} and then {chance.choice(LABELLED).format(value)} fails {after}")
    assert not any(value[at : at + 8] in masked for at in range(len(value) - 7)), "a secret is left"


def operators_case(chance: Random) -> None:
    """Site terms become rules, and every other word is still asked."""
    words = [f"word{at}" if chance.random() < 0.4 else chance.choice(TERMS) for at in range(chance.randint(1, 9))]
    rest, allowed, blocked = take_site_rules(" ".join(words))
    assert rest and "\0" not in rest
    assert [each for each in rest.split() if "word" in each] == [each for each in words if "word" in each]
    if '"' not in words:
        assert bool(blocked) == (TERMS[1] in words) and bool(allowed) == bool({TERMS[0], TERMS[2]} & set(words))
    with suppress(WebseekError):
        assert "\0" not in take_site_rules(one_line(mixed(chance, [*TERMS, *URL_PARTS, " ", " "], 20)))[0]


def arguments_case(chance: Random) -> None:
    given = {name: any_value(chance) for name in chance.sample(ARGUMENTS, chance.randint(0, 3))}
    for convert, first in ((to_query, "query"), (to_read_requests, "url")):
        try:
            convert({first: "widgets", **given}, Caller(project="."))
        except WebseekError as error:
            assert str(error).isprintable()
    typed = mixed(chance, [*URL_PARTS, "https://", " ", ",", '["', '"]', '", "'], 20)
    with suppress(WebseekError):
        assert all(address in typed for address in to_addresses(typed))


def settings_case(chance: Random) -> None:
    text = chance.choice(["\n", "\r\n"]).join(chance.choices(LINES, k=chance.randint(0, 6)))
    key, value = chance.choice(SETTINGS), any_value(chance)
    if chance.random() < 0.2:
        key, value = chance.choice(["chain", "blocked_domains"]), chance.choice(LISTS)
    try:
        before = flatten(checked(tomllib.loads(text), "file"))
    except (tomllib.TOMLDecodeError, WebseekError):
        before = None
    try:
        result = edit.edited(text, {key: value})
    except WebseekError as error:
        assert str(error).isprintable()
        return
    result.encode()
    if before is not None:
        after, key = flatten(checked(tomllib.loads(result), "file")), ".".join(edit.split_key(key))

        def others(flat: dict[str, object]) -> dict[str, object]:
            return {name: each for name, each in flat.items() if name != "version" and not f"{name}.".startswith(key)}

        assert others(after) == others(before)
        assert value is not None or key not in after or not text
        assert key in before or value is None or isinstance(value, dict) or result.count("KEEP") == text.count("KEEP")


TARGETS = {
    "urls": url_case,
    "text": text_case,
    "masking": masking_case,
    "operators": operators_case,
    "arguments": arguments_case,
    "settings": settings_case,
}

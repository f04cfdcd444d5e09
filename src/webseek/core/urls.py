"""What a URL points at, judged as a browser would judge it."""

import posixpath
import re
from ipaddress import IPv6Address
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from webseek.core.limits import MAX_URL_CHARS

PACKAGE_SCHEME = "pkg:"  # of the addresses in a package's docs and source

_HOST = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
_TRACKING = re.compile(r"(utm_\w+|gclid|fbclid|msclkid|mc_[ce]id)(=|$)")
_PAGE_FORM = re.compile(r"(?:/index)?(?:\.html?)?(?:\.mdx?)?(?=\?)")
_URL_PUNCTUATION = "%/:?#[]@!$&'()*+,;=~"


class Address(NamedTuple):
    """A web address in a form that every parser reads alike: no login, an ASCII host, no raw spaces."""

    scheme: str
    host: str
    port: int | None
    path: str
    query: str
    fragment: str

    @property
    def parent(self) -> "Address":
        """The folder that holds this page or folder, without the query. The root's is the root."""
        return self._replace(path=re.sub(r"[^/]+/?$", "", self.path), query="")

    @property
    def netloc(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port is None else f"{host}:{self.port}"

    @property
    def site(self) -> str:
        return self.host.removeprefix("www.")

    @property
    def route(self) -> str:
        """The fragment, if it is a single-page app's own path and so names another page."""
        if self.path.endswith((".json", ".yaml", ".yml")):  # there it is a JSON Pointer
            return ""
        return self.fragment if self.fragment.startswith(("/", "!")) else ""

    @property
    def url(self) -> str:
        query = self.query and f"?{self.query}"
        fragment = self.fragment and f"#{self.fragment}"
        return f"{self.scheme}://{self.netloc}{self.path}{query}{fragment}"

    @property
    def identity(self) -> str:
        """A key that is equal for addresses that show the same page."""
        query = "&".join(sorted(pair for pair in self.query.split("&") if pair and not _TRACKING.match(pair)))
        return f"{self.netloc.removeprefix('www.')}{quote(plain_path(self.path))}?{query}#{self.route}"


def ascii_host(name: str) -> str | None:
    """`name` in lower-case ASCII without a final dot, or None if it is no host name."""
    if ":" in name:
        try:
            return None if "%" in name else IPv6Address(name).compressed
        except ValueError:
            return None
    if not name.isascii():
        import idna  # the standard library's codec turns faß.de into another domain

        try:
            name = idna.encode(name, uts46=True).decode()
        except UnicodeError:
            return None
    name = name.lower().removesuffix(".")
    return name if len(name) <= 253 and _HOST.fullmatch(name) else None


def parse(url: str) -> Address | None:
    """`url` as an Address, or None unless it is a well-formed http(s) URL of a sane length."""
    if len(url) > MAX_URL_CHARS:
        return None
    # Browsers read a backslash as a slash, so https://evil.example\@good.example is evil.example.
    before, mark, after = url.strip().partition("?")
    try:
        parts = urlsplit(before.replace("\\", "/") + mark + after)
        host, port = ascii_host(unquote(parts.hostname or "")), parts.port
        path, query, fragment = (quote(part, _URL_PUNCTUATION) for part in parts[2:])
    except ValueError:
        return None
    if host is None or parts.scheme not in ("http", "https"):
        return None
    if (parts.scheme, port) in (("http", 80), ("https", 443)):
        port = None
    address = Address(parts.scheme, host, port, path, query, fragment)
    return address if len(address.url) <= MAX_URL_CHARS else None


def plain_path(path: str) -> str:
    """`path` with escapes, dot segments and spare slashes resolved; the root is the empty string."""
    return posixpath.normpath("/" + unquote(path).lstrip("/")).rstrip("/")


def identity(url: str) -> str:
    address = parse(url)
    return address.identity if address else url


def page_key(url: str) -> str:
    """A key that is equal for one page's addresses in all their forms: a folder, its `index.html`, its Markdown."""
    return _PAGE_FORM.sub("", identity(url))

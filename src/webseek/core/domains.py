"""Domain rules: which hosts, and which paths on them, a result or a page may come from."""

import re
from collections.abc import Iterable
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import NamedTuple, Self
from urllib.parse import quote

from webseek.core import urls
from webseek.core.errors import UsageError
from webseek.core.text import clean, quoted

_LEAD = re.compile(r"^(site:)?(https?://)?(\*?\.)?", re.IGNORECASE)
_MISTAKES = (
    (r"^[-*•](\s|$)|^-", "it starts with a dash or a bullet"),
    (r"^[^/]*[,;]", "it has a comma or a semicolon"),
    (r"\s", "it has a space"),
    (r"^[^/]*@", "it looks like an email address"),
    (r"\*", "a * can stand only at its start or end"),
)


class Rule(NamedTuple):
    """A host with its subdomains, narrowed to a path if there is one. Or an ending, written `.ru`."""

    host: str
    path: str = ""
    # These two match nothing. They say where a direct search of the site starts.
    port: int | None = None
    scheme: str = ""  # "http", if that was typed

    @classmethod
    def parse(cls, typed: str, strict: bool = True) -> Self:
        """A rule from what people type: `HTTPS://Docs.Python.org/`, `*.example.com`, `github.com/org`, `.ru`.

        Unless `strict`, a bare word is an ending too, as in `site:gov` and in settings that are already saved.
        """
        text = clean(typed).strip()
        bare = _LEAD.sub("", text).removesuffix("*")
        address = None if re.search(r"\s|\*|://|^[^/]*@", bare) else urls.parse(f"https://{bare}")
        refusal = f"{quoted(typed)} is not a domain"
        if address is None or (strict and re.search(r"^-|-$", address.host)):
            cause = next((f": {cause}" for pattern, cause in _MISTAKES if re.search(pattern, bare)), "")
            raise UsageError(f"{refusal}{cause}. Write it like example.com or github.com/org.")
        scheme = "http" if re.match(r"(?i)(site:)?http://", text) else ""
        rule = cls(address.host, urls.plain_path(address.path), address.port, scheme)
        if strict and rule.is_ending and _LEAD.sub("", text) == text:
            raise UsageError(
                f"{refusal}: it has no dot. Write a site like example.com, or a whole ending with its dot, like .ru."
            )
        return rule

    @property
    def is_ending(self) -> bool:
        """Whether it names a top-level domain, which `host` holds without the dot."""
        return not self.path and self.host != "localhost" and not re.search("[.:]", self.host)

    def covers(self, address: urls.Address) -> bool:
        if address.host != self.host and not address.host.endswith(f".{self.host}"):
            return False
        return not self.path or f"{urls.plain_path(address.path)}/".lower().startswith(f"{self.path}/".lower())

    @property
    def in_full(self) -> str:
        """As `str`, but with its scheme and port, which a search provider would not understand."""
        host, slash, path = str(self).partition("/")
        return f"{self.scheme and 'http://'}{host}{f':{self.port}' if self.port else ''}{slash}{path}"

    def __str__(self) -> str:
        """As it can be typed again, and as it can stand in a query: with no space, quote or bracket in its path."""
        if self.is_ending:
            return f".{self.host}"
        return (f"[{self.host}]" if ":" in self.host else self.host) + quote(self.path, "/@:=+")


def parse_rules(typed: Iterable[str]) -> tuple[Rule, ...]:
    return tuple(dict.fromkeys(map(Rule.parse, typed)))


def parse_allowance(entry: str) -> IPv4Network | IPv6Network | Rule:
    """One entry of `read.allow_hosts`: a host, an address or a range."""
    try:
        return ip_network(entry, strict=False)
    except ValueError:
        return Rule.parse(entry, strict=False)  # a private host may have no dot


class DomainFilter(NamedTuple):
    """Every rule that binds one call. A URL must pass each allow list, and a block beats an allow."""

    allow_lists: tuple[tuple[Rule, ...], ...] = ()
    blocked: tuple[Rule, ...] = ()

    def narrowed(self, allowed: tuple[Rule, ...], blocked: tuple[Rule, ...]) -> "DomainFilter":
        return DomainFilter((*self.allow_lists, allowed) if allowed else self.allow_lists, blocked + self.blocked)

    def admits(self, address: urls.Address) -> bool:
        if any(rule.covers(address) for rule in self.blocked):
            return False
        return all(any(rule.covers(address) for rule in allowed) for allowed in self.allow_lists)

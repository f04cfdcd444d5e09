"""Which addresses a page may be read from. URLs come from models and from the web, so only public ones."""

import asyncio
import ipaddress
import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network

from webseek.config.docs import is_under
from webseek.core.domains import Rule, parse_allowance
from webseek.core.errors import ReadError
from webseek.core.urls import Address

Ip = IPv4Address | IPv6Address

_LOOK_UP_SECONDS = 2.0
_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_IETF_PROTOCOLS = IPv4Network("192.0.0.0/24")  # older Pythons call most of it global
_VPN_FAKE_ADDRESSES = IPv4Network("198.18.0.0/15")
# No dot, a suffix for private use, or a number in one of the spellings that resolvers take for an address.
_LOCAL_NAME = re.compile(r"[^.]*|.*\.(localhost|localdomain|local|internal|intranet|lan|home|corp|arpa|\d+|0x[\da-f]*)")
# Wildcard DNS services resolve a name such as `app.10-0-0-1.dns.example` to the address in it.
_OCTET = r"(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_SPELLED_ADDRESS = re.compile(rf"(?a)(?<!\w)(?={'[.-]'.join([_OCTET] * 4)}(?!\w))")


def is_public(ip: Ip) -> bool:
    if isinstance(ip, IPv4Address):
        return ip.is_global and not ip.is_multicast and ip not in _IETF_PROTOCOLS
    inner = IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
    return is_public(inner) if inner else ip.is_global and ip in _GLOBAL_UNICAST


class Guard:
    """Lets through public addresses and, for a `trusted` caller, `allow_hosts` and the pages of `docs` sites."""

    def __init__(self, allow_hosts: Iterable[str], trusted: bool = True, docs: Iterable[Address] = ()) -> None:
        # Whoever owns a public name can point it anywhere. Over TLS, the certificate shows that it is still that host.
        self._docs = [each for each in docs if trusted and (each.scheme == "https" or _LOCAL_NAME.fullmatch(each.host))]
        self._allowances = [parse_allowance(entry) for entry in allow_hosts if trusted]
        self._trusted = trusted

    def names(self, target: Address) -> bool:
        return any(isinstance(rule, Rule) and rule.covers(target) for rule in self._allowances)

    async def addresses(self, target: Address, proxied: bool) -> list[str]:
        """The checked addresses to connect to. None at all means that only the proxy can resolve the name."""
        try:
            found = await _resolve(target.host)
        except (OSError, UnicodeError):
            if not proxied:
                raise ReadError(f"{target.host} cannot be found in DNS. Check the address and the network.") from None
            if _LOCAL_NAME.fullmatch(target.host) and not self.allows(target):
                raise self._refusal(target.host, "is a local name", target.host) from None
            self._check(target, [IPv4Address(".".join(octets)) for octets in _SPELLED_ADDRESS.findall(target.host)])
            return []
        self._check(target, found)
        return [str(ip) for ip in found]

    def allows(self, target: Address) -> bool:
        """Whether `target` may be read whatever its host resolves to."""
        return self.names(target) or any(is_under(target, each) for each in self._docs)

    def _check(self, target: Address, found: Iterable[Ip]) -> None:
        named = self.allows(target)
        for ip in found:
            if named or is_public(ip) or any(not isinstance(net, Rule) and ip in net for net in self._allowances):
                continue
            if ip in _VPN_FAKE_ADDRESSES:
                why = "has a placeholder address, as some VPN clients hand out"
                raise self._refusal(target.host, why, str(_VPN_FAKE_ADDRESSES))
            raise self._refusal(target.host, "is not a public address", target.host)

    def _refusal(self, host: str, why: str, entry: str) -> ReadError:
        if self._trusted:
            fix = f"To allow it, the user runs `webseek config add read.allow_hosts {entry}`."
        else:
            fix = "A caller with no API token reads the public web only."
        return ReadError(f"{host} {why}, so it was not read. {fix}", "refused")


async def is_private(target: Address, guard: Guard, *, resolve: bool = True) -> bool:
    """Whether the host is private: by its name, by `allow_hosts`, or with `resolve` by its addresses in DNS."""
    try:
        found = [ipaddress.ip_address(target.host)]
    except ValueError:
        if _LOCAL_NAME.fullmatch(target.host) or guard.names(target):
            return True
        found = []
        with suppress(OSError, UnicodeError):
            async with asyncio.timeout(_LOOK_UP_SECONDS):
                found = await _resolve(target.host) if resolve else []
    return any(not is_public(ip) and ip not in _VPN_FAKE_ADDRESSES for ip in found)


async def _resolve(host: str) -> list[Ip]:
    try:
        return [ipaddress.ip_address(host)]
    except ValueError:
        records = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        return list(dict.fromkeys(ipaddress.ip_address(record[4][0]) for record in records))

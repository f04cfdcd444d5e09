"""The entries of the `docs` setting and of `--docs`, each a folder or a web address."""

from webseek.core import urls
from webseek.core.errors import UsageError
from webseek.core.urls import Address


def site_address(entry: str) -> Address | None:
    """The site or repository that `entry` names, or None if it names a folder. Raises UsageError."""
    scheme, is_url, rest = entry.strip().partition("://")
    if not is_url or scheme.lower() not in ("http", "https"):
        return None
    # The messages never repeat the entry, which may hold a password or a token.
    if (address := urls.parse(entry)) is None:
        raise UsageError("A docs address is not valid. Write it like https://docs.example.com/guide/.")
    if "@" in rest.partition("/")[0] or address.query:
        raise UsageError("A docs address cannot have a login or a query string. Give only its host and path.")
    return address._replace(path=address.path or "/", fragment="")


def normalized(entry: str) -> str:
    address = site_address(entry)
    return address.url if address else entry

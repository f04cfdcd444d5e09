"""The entries of the `docs` setting and of `--docs`, each a folder or a web address."""

import re

from webseek.core import urls
from webseek.core.errors import UsageError
from webseek.core.urls import Address

_PAGE = re.compile(r"(?i)\.(?:x?html?|php|aspx?|md|txt|xml)$")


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


def folder_of(site: Address) -> str:
    """The path under which a site's docs are. An address that names a page stands for the page's folder."""
    path = urls.plain_path(site.path)
    return path.rpartition("/")[0] if _PAGE.search(path) else path


def is_under(address: Address, site: Address) -> bool:
    """Whether `address` is among the docs at `site`, with the same scheme, host and port."""
    return address[:3] == site[:3] and f"{urls.plain_path(address.path)}/".startswith(f"{folder_of(site)}/")


def is_in_index(address: Address, site: Address) -> bool:
    """Whether the index of `site` covers `address`. That of a repository has one ref, and no issues."""
    if not is_under(
        address._replace(scheme=site.scheme, host=site.host) if address.site == site.site else address, site
    ):
        return False
    rest = urls.plain_path(address.path).removeprefix(folder := folder_of(site))
    is_repository = site.site == "github.com" and folder.count("/") == 2
    return not (is_repository and rest) or f"{rest}/".startswith(("/tree/HEAD/", "/blob/HEAD/"))


def normalized(entry: str) -> str:
    address = site_address(entry)
    return address.url if address else entry

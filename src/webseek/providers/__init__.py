"""Search providers, one file each. The names exported here are all that a provider in another package needs."""

from webseek.core.model import Hit, Query
from webseek.providers.base import Call, Failure, Found, Provider, Reply, Request, Supports, Terms
from webseek.providers.http import HttpProvider

__all__ = [
    "Call",
    "Failure",
    "Found",
    "Hit",
    "HttpProvider",
    "Provider",
    "Query",
    "Reply",
    "Request",
    "Supports",
    "Terms",
]

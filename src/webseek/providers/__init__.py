"""Search providers, one file each. The names exported here are all that a provider in another package needs."""

from webseek.core.model import Hit, Query
from webseek.providers.base import Call, Failure, Found, Provider, Reply, Request, Supports
from webseek.providers.http import HttpProvider
from webseek.providers.source import Terms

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

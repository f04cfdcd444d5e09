"""Detects z.ai's GLM Coding Plan, whose model API token is also the key for the plan's search."""

from webseek.config.keys import Keys
from webseek.core import urls

HOSTS = ("api.z.ai", "open.bigmodel.cn")
TOKEN = "ANTHROPIC_AUTH_TOKEN"
_BASE_URL = "ANTHROPIC_BASE_URL"


def plan_host(keys: Keys) -> str | None:
    """The z.ai host of the user's API token, or None.

    The token and the base URL must come from the same source; otherwise the token may be another vendor's.
    """
    address = urls.parse(keys.get(_BASE_URL) or "")
    together = keys.place(TOKEN) == keys.place(_BASE_URL)
    return address.host if address and address.host in HOSTS and together else None

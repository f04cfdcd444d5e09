"""The base class for providers that make one HTTP request, and the mapping from HTTP statuses to failures."""

import re
import time

from webseek.core.data import dig
from webseek.core.model import FailureKind, Query
from webseek.providers.base import Call, Failure, Found, Provider, Reply, Request

_KIND_OF_STATUS: dict[int, FailureKind] = {
    400: "bad_request",
    401: "auth",
    402: "quota",
    403: "auth",
    413: "bad_request",
    414: "bad_request",
    422: "bad_request",
    429: "rate_limited",
}
_FIREWALL_STATUSES = (403, 406, 418, 451)
_MAX_ERROR_BYTES = 4_096


class HttpProvider(Provider):
    """A provider that builds one request and parses its reply."""

    def request(self, query: Query) -> Request:
        raise NotImplementedError

    def parse(self, reply: Reply) -> Found:
        """The results in a reply of any status. Handle the vendor's own error signals first, then call `check`."""
        raise NotImplementedError

    async def search(self, query: Query, call: Call) -> Found:
        return self.parse(await call.send(self.request(query)))

    def endpoint(self, path: str) -> str:
        """The URL of `path`. Users often include part of the path in the base URL, and it is not repeated."""
        base, mark, query = self.url.partition("?")
        shared = path
        while not base.partition("://")[2].endswith(shared):
            shared = shared.rpartition("/")[0]
        return base + path.removeprefix(shared) + mark + query

    def bearer(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    def check(self, reply: Reply) -> None:
        """Raise the failure that the reply's status usually means, or that an error inside a 200 states."""
        status = _wrapped_status(reply) if reply.status == 200 else reply.status
        if status == 200:
            return
        if status in _FIREWALL_STATUSES and reply.body.lstrip().startswith(b"<"):
            # An API's errors are JSON. HTML comes from a firewall, which mistakes `../` or SQL in a query for an
            # attack.
            raise Failure("blocked", f"a firewall in front of it refused this query (HTTP {status})", cooldown=False)
        kind = _KIND_OF_STATUS.get(status, "unavailable")
        if status == 202 or (status == 403 and not self.key) or (status == 401 and self.keyless):
            kind = "blocked"  # typical responses to bots
        if kind == "auth" and self.variables and not self.key:
            raise Failure(kind, f"it needs a key or an API token; run `webseek keys set {self.variables[0]}`")
        if kind == "auth" and not self.key:
            raise Failure(kind, "it asks for a login; set its `key_env`, or put user:password@ in its `url`")
        detail = f"HTTP {status}" if kind in ("unavailable", "bad_request") else ""
        if status in (404, 405) or 300 <= status < 400:
            detail += "; check its `url`"
        raise Failure(kind, detail, retry_after(reply))


def error_body(reply: Reply) -> object:
    """The decoded body if it may be an error, whatever the status. A long 200 reply is not decoded twice."""
    return reply.peek() if reply.status != 200 or len(reply.body) <= _MAX_ERROR_BYTES else None


def _wrapped_status(reply: Reply) -> int:
    """The HTTP status of an error wrapped in a 200 reply, or 200. Only error fields are read, never results."""
    body = error_body(reply)
    for code in (dig(body, "error", "code"), dig(body, "statusCode"), dig(body, "code")):
        if re.fullmatch(r"40[0-3]|429|5\d\d", str(code), re.ASCII):
            return int(code)
    message = " ".join(str(dig(body, field)) for field in ("error", "errors", "detail", "message"))
    return 429 if re.search(r"rate.?limit|too.many.requests", message, re.IGNORECASE) else 200


def seconds(value: object) -> float | None:
    """A stated wait or rate as a number, or None if it is not one."""
    try:
        number = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return None
    return number if 0 <= number < float("inf") else None


def retry_after(reply: Reply) -> float | None:
    """The wait in the Retry-After header, which is either seconds or a date."""
    stated = reply.headers.get("retry-after", "")
    if not stated:
        return None
    if (wait := seconds(stated)) is not None:
        return wait
    from email.utils import parsedate_to_datetime

    try:
        return parsedate_to_datetime(stated).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None

"""What the routes share: the engine, who is calling, and whether there is room for the call."""

import asyncio
import base64
import ipaddress
import logging
import re
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress

from msgspec.structs import replace
from starlette.requests import Request

from webseek.config.load import Config
from webseek.core.errors import ConfigError, DisabledError
from webseek.core.model import Caller
from webseek.core.policy import DOCS_ONLY
from webseek.engine.engine import Engine
from webseek.engine.reloading import ReloadingEngine
from webseek.engine.state.ledger import LimitReached
from webseek.providers.team import SITE_ACCESS, SITES_HEADER
from webseek.server import users
from webseek.server.exchange import Refusal
from webseek.server.options import Options
from webseek.server.tally import Tally
from webseek.server.users import ClientTokens

GATEWAY_HEADER = "x-webseek-token"
ADMIN = Caller()
_CALLS_A_TURN = 4

log = logging.getLogger("webseek")


class Service:
    def __init__(self, config: Config, options: Options, tally: Tally) -> None:
        self.engines = ReloadingEngine()
        self.tokens = ClientTokens(config, public=not is_loopback(options.host))
        self.tally = tally
        self._options = options
        self._turns: defaultdict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_CALLS_A_TURN))
        self._config = config  # the last that could be loaded

    @property
    def is_personal(self) -> bool:
        """Whether this is a user's own server on their machine, and not a team's."""
        return self._options.admin_only or not self.tokens.required

    async def check_origin(self, request: Request, any_site: bool = False) -> None:
        """Refuse requests that a web page could make the user's browser send."""
        with suppress(ConfigError):  # an error in the settings must not cut off the model traffic that passes through
            async with self.engines.use() as engine:
                self._config = engine.config
        self.tokens.follow(self._config)
        host = request.headers.get("host", "").lower()
        # A page can point its own name at 127.0.0.1. That gains it nothing where every call needs a token.
        if not self.tokens.required and not is_loopback(re.sub(r":\d+$", "", host)):
            raise Refusal(403, "This server has no tokens, so it answers only as localhost. Set WEBSEEK_TOKENS.")
        origin = request.headers.get("origin")
        foreign_origin = origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}")
        foreign_site = request.headers.get("sec-fetch-site") in ("cross-site", "same-site") and not any_site
        if foreign_origin or foreign_site:
            raise Refusal(403, "Requests from other web pages are refused. Call this server from a program.")

    def caller(self, request: Request, gateway: bool = False) -> Caller:
        """Who sent the request, and which sites its search may contact. The gateway knows no agent's permissions."""
        sites = DOCS_ONLY if gateway else SITE_ACCESS.get(request.headers.get(SITES_HEADER, "any"), DOCS_ONLY)
        return replace(self._sender(request, gateway), sites=sites)

    def _sender(self, request: Request, gateway: bool) -> Caller:
        """Where the server has no tokens, the sender is the admin or any user of this machine."""
        token = presented_token(request, gateway)
        if self.is_personal:
            if users.is_admin(token):
                return ADMIN
            if not self._options.admin_only:
                return Caller(trusted=False)
        elif name := self.tokens.name_of(token):
            return Caller(name)
        self.tally.refuse("token")
        if self._options.admin_only:
            raise Refusal(
                401, "`webseek config` started this server for its dashboard. For others, run `webseek serve`."
            )
        header = "X-Webseek-Token: TOKEN" if gateway else "Authorization: Bearer TOKEN"
        other_way = "" if gateway else ", or as the password of HTTP Basic"
        raise Refusal(401, f"This webseek server needs one of its tokens. Send it as `{header}`{other_way}.")

    @asynccontextmanager
    async def call(self, caller: Caller) -> AsyncIterator[Engine]:
        """Yield the engine for one search or read. If too many are in flight, refuse at once."""
        with self.tally.room("call", caller.user, self._options.max_calls):
            await self._take_turn(caller.user)
            async with self.engine(caller) as engine:
                limit = engine.resources.limit_of(caller.user) if self._options.workers > 1 else None
                try:
                    with nullcontext() if limit is None else self.tally.charge(caller.user, limit):
                        yield engine
                except LimitReached as error:
                    self.tally.refuse("quota")
                    raise Refusal(429, str(error), "quota") from None

    async def _take_turn(self, user: str) -> None:
        """Start a client's calls a few at a time, one iteration of the event loop apart.

        Calls that start together advance in lockstep, so none would reach its provider until all were ready to.
        """
        async with self._turns[user]:
            await asyncio.sleep(0)

    @asynccontextmanager
    async def engine(self, caller: Caller) -> AsyncIterator[Engine]:
        """Yield the engine. Errors in the settings name the server's files, so only the admin sees their text."""
        try:
            async with self.engines.use() as engine:
                yield engine
        except ConfigError as error:
            if caller.trusted and not caller.user:
                raise
            if isinstance(error, DisabledError):
                raise DisabledError("Search is switched off on this server. Ask its admin.") from None
            log.warning(str(error))
            raise ConfigError("This server's settings are wrong. Its admin will find the cause in its log.") from None


def presented_token(request: Request, gateway: bool = False) -> str:
    """The request's API token. At the gateway, `Authorization` belongs to the upstream and is not used."""
    authorization = "" if gateway else request.headers.get("authorization", "")
    return request.headers.get(GATEWAY_HEADER, _token_in(authorization)).strip()


def _token_in(authorization: str) -> str:
    """A bearer token, or the password of HTTP Basic, which a client makes from `http://user:TOKEN@host`."""
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).decode().partition(":")[2]
    return value if scheme.lower() == "bearer" else ""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"

"""What the routes share: the engine, who is calling, and whether there is room for the call."""

import ipaddress
import logging
import re
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

from starlette.requests import Request

from webseek.config.load import Config
from webseek.core.errors import ConfigError, DisabledError, UsageError
from webseek.engine.engine import Engine, LiveEngine
from webseek.server import usage
from webseek.server.exchange import Refusal
from webseek.server.users import ClientTokens

GATEWAY_HEADER = "x-webseek-token"
_TOKEN_SHARE = 0.75  # of the calls in flight, so that one client cannot shut the others out

log = logging.getLogger("webseek")


class Service:
    def __init__(self, config: Config, public: bool, max_calls: int) -> None:
        self.live = LiveEngine()
        self.tokens = ClientTokens(config, public)
        self.calls: Counter[str] = Counter()  # in flight, by the token's name
        self.refused: Counter[str] = Counter()  # by cause
        self._config = config  # the last that could be loaded
        self._max_calls = max_calls

    async def screen(self, request: Request, any_site: bool = False) -> None:
        """Turn away what a web page could make the user's browser send."""
        with suppress(ConfigError):  # a slip in the settings must not cut off the model traffic that passes through
            async with self.live.use() as engine:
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

    def caller(self, request: Request, gateway: bool = False) -> str:
        """The name of the request's token, or "" on a server that has none."""
        if not self.tokens.required:
            return ""
        token = request.headers.get(GATEWAY_HEADER, "" if gateway else bearer(request))
        if (name := self.tokens.name_of(token.strip())) is None:
            self.refused["token"] += 1
            header = "X-Webseek-Token: TOKEN" if gateway else "Authorization: Bearer TOKEN"
            raise Refusal(401, f"This webseek server needs one of its tokens. Send it as `{header}`.")
        return name

    @asynccontextmanager
    async def call(self, user: str) -> AsyncIterator[Engine]:
        """The engine for one search or read, which is counted against the token. Nothing waits for room."""
        full = self.calls.total() >= self._max_calls
        if full or (user and self.calls[user] >= _TOKEN_SHARE * self._max_calls):
            self.refused["busy"] += 1
            raise Refusal(503 if full else 429, "There are too many searches at once. Try again shortly.", "busy", 1)
        self.calls[user] += 1
        try:
            async with self.engine(user) as engine:
                await self._charge(engine, user)
                try:
                    yield engine
                except (UsageError, ConfigError):
                    if user:
                        await engine.state.somehow(partial(usage.count, name=user, calls=-1))
                    raise
        finally:
            self.calls[user] -= 1

    @asynccontextmanager
    async def engine(self, user: str) -> AsyncIterator[Engine]:
        """The engine, for a client. Faults in the settings name the server's files, so a token is not told them."""
        try:
            async with self.live.use() as engine:
                yield engine
        except ConfigError as error:
            if not user:
                raise
            if isinstance(error, DisabledError):
                raise DisabledError("Search is switched off on this server. Ask its admin.") from None
            log.warning(str(error))
            raise ConfigError("This server's settings are wrong. Its admin will find the cause in its log.") from None

    async def _charge(self, engine: Engine, user: str) -> None:
        table = engine.config.settings.users.get(user)
        limit = table.monthly_limit if table else None
        if user and not await engine.state.somehow(partial(usage.count, name=user, calls=1, limit=limit)):
            self.refused["quota"] += 1
            raise Refusal(429, f"{user} has used this month's {limit} calls. Ask the server's admin for more.", "quota")


def bearer(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"

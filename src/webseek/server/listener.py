"""The server's socket and its life, from the checks before it listens to a clean stop."""

import asyncio
import errno
import gc
import logging
import socket
import sys
from contextlib import suppress

import uvicorn

from webseek.config.load import Config
from webseek.core.errors import ConfigError, UsageError
from webseek.core.text import quoted
from webseek.server.app import App
from webseek.server.gateway.relay import Relay
from webseek.server.options import Options
from webseek.server.service import Service, is_loopback
from webseek.server.users import admin_token
from webseek.system import loop

_BACKLOG = 2_048
_OPEN_FILES = 8_192
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # the usual 700 keeps going through the searches that are in flight
_IDLE_SECONDS = 75  # longer than clients and balancers keep a connection, so that they are the ones to close it
_GRACE_SECONDS = 8  # within the 10 s that a container gets to stop


class PortTaken(ConfigError):
    """Another program listens there."""


class Listener:
    """It listens from the moment it is made, so a client may connect before `run`."""

    def __init__(self, options: Options) -> None:
        config = Config()
        self.service = Service(config, public=not is_loopback(options.host), max_calls=options.max_calls)
        self.relay = relay = Relay(options.upstream, config.settings) if options.upstream else None
        if relay and is_loopback(relay.upstream.host) and relay.upstream.port == options.port:
            raise UsageError("--upstream is this server's own address. Give the backend that Claude Code used before.")
        admin_token()
        self._server = uvicorn.Server(_uvicorn_config(App(self.service, relay), options))
        self._socket = _listen(options.host, options.port)
        host, port = self._socket.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = f"{'https' if options.tls_cert else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"

    def run(self) -> None:
        """Serve until a signal or `stop`."""
        _allow_more_files()
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        with self._socket, asyncio.Runner(loop_factory=loop.new_loop) as runner:
            runner.run(self._server.serve([self._socket]))

    def stop(self) -> None:
        self._server.should_exit = True


def log_to_stderr() -> None:
    """Warnings only. There is no access log, and no line holds a query or a token."""
    logging.basicConfig(format="webseek: %(message)s", level=logging.WARNING)
    # That is how the relay passes on an upstream's broken connection.
    logging.getLogger("uvicorn.error").addFilter(lambda record: "without completing response" not in str(record.msg))


def _uvicorn_config(app: App, options: Options) -> uvicorn.Config:
    config = uvicorn.Config(
        app,
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,  # these two would be added to the upstream's own
        date_header=False,
        backlog=_BACKLOG,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=_GRACE_SECONDS,
        ssl_certfile=options.tls_cert,
        ssl_keyfile=options.tls_key,
    )
    try:
        config.load()
    except OSError:
        raise ConfigError("--tls-cert and --tls-key must name a PEM certificate and its key. Check both.") from None
    return config


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listening = socket.create_server((host.strip("[]"), port), family=family, backlog=_BACKLOG)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise PortTaken(f"Port {port} is in use. Stop what listens there, or choose another --port.") from None
        raise ConfigError(f"Cannot listen on {quoted(host)}, port {port}. Check --host and --port.") from None
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio sets it only on sockets that it made
    return listening


def _allow_more_files() -> None:
    """A search holds two sockets or more, and the usual allowance is 1,024, or 256 on macOS."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))

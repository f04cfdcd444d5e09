"""The server's socket and lifecycle, from the checks before it listens to a clean stop."""

import asyncio
import errno
import logging
import socket
import sys
import time
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

import msgspec
import uvicorn

from webseek.config.load import Config
from webseek.core.errors import ConfigError, UsageError, WebseekError
from webseek.core.text import quoted
from webseek.extract import parsing
from webseek.providers import team
from webseek.server import connections, workers
from webseek.server.app import App, refused
from webseek.server.gateway.relay import MAX_RELAYS, Relay
from webseek.server.options import Options
from webseek.server.service import Service, is_loopback, log
from webseek.server.stopping import GracePeriod
from webseek.server.tally import Tally
from webseek.server.users import admin_token
from webseek.system import files, loop, paths
from webseek.system.worker import collect_less_often

_BACKLOG = 2_048
_OPEN_FILES = 8_192
_OWN_FILES = 64  # the store, the parsing workers, the docs index and the like
_GRACE_SECONDS = 8  # within the 10 s that a container gets to stop
_REPEAT_SECONDS = 60


class PortTaken(ConfigError):
    """Another program listens there."""


class Record(msgspec.Struct):
    """Where this user's latest server listens, or did."""

    url: str
    version: int = 1


class _Server(connections.Server):
    def __init__(self, config: uvicorn.Config, listening: socket.socket, most: int, grace_period: GracePeriod) -> None:
        super().__init__(config, listening, most)
        self._grace_period = grace_period

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._grace_period.start(_GRACE_SECONDS)
        await super().shutdown(sockets)


class Listener:
    """A server that listens from the moment it is made, so a client may connect before `run`."""

    def __init__(self, options: Options, listening: socket.socket | None = None, tally_path: str = ":memory:") -> None:
        """A worker is given the socket and the tally that it shares."""
        self._options = options
        config = Config()
        relay = Relay(options.upstream, config.settings) if options.upstream else None
        if relay and is_loopback(relay.upstream.host) and relay.upstream.port == options.port:
            raise UsageError("--upstream is this server's own address. Give the backend that the agent used before.")
        admin_token()
        most_connections = _room_for_connections(options)
        # Calls and relays that hung on every connection would leave none for another client, or for /healthz.
        room = most_connections * options.workers * 9 // (20 if relay else 10)
        with ExitStack() as unless_started:
            self._tally = unless_started.enter_context(closing(Tally(tally_path)))
            self.service = Service(config, options._replace(max_calls=min(options.max_calls, room)), self._tally)
            app = GracePeriod(App(self.service, relay, min(MAX_RELAYS, room), options.hosted_search), refused)
            settings = _uvicorn_config(app, options)
            self._socket = listening or _listen(options.host, options.port)
            unless_started.pop_all()
        self._server = _Server(settings, self._socket, most_connections, app)
        self.upstream = relay.upstream if relay else None
        host, port = self._socket.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = f"{'https' if options.tls_cert else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"

    def record(self) -> None:
        """Save the server's URL for `webseek config` to find. A read-only home is no error."""
        with suppress(ConfigError):
            files.write_text(record_file(), msgspec.json.encode(Record(self.url)).decode())

    def run(self) -> None:
        """Serve until a signal."""
        if self._options.workers == 1:
            self.serve_here()
            return
        with closing(self._tally):
            work = partial(_work, self._options, self._socket, team.THIS_PROCESS)
            workers.supervise(work, self._options.workers, self._socket, _GRACE_SECONDS + 1.5)

    def serve_here(self) -> None:
        """Serve in this process, until a signal or `stop`."""
        parsing.isolate_everything()
        collect_less_often()
        with self._socket, closing(self._tally), asyncio.Runner(loop_factory=loop.new_loop) as runner:
            runner.run(self._server.serve(sockets=[]))

    def stop(self) -> None:
        self._server.should_exit = True


def record_file() -> Path:
    return paths.home() / "server.json"


def log_to_stderr() -> None:
    """Log warnings and failed providers, each at most once a minute. No line holds a query or a token."""
    logged_at: dict[tuple[str, str], float] = {}

    def is_new(record: logging.LogRecord) -> bool:
        line, now = (record.name, str(record.msg)), time.monotonic()
        for old in [each for each, at in logged_at.items() if now - at > _REPEAT_SECONDS]:
            del logged_at[old]
        if line in logged_at:
            return False
        logged_at[line] = now
        return "without completing response" not in line[1]  # how the relay passes on a broken connection

    handler = logging.StreamHandler()
    handler.addFilter(is_new)
    logging.basicConfig(format="webseek: %(message)s", level=logging.WARNING, handlers=[handler])
    log.setLevel(logging.INFO)


def _work(options: Options, listening: socket.socket, sender: str, tally_path: str) -> None:
    """The main function of a worker process."""
    log_to_stderr()
    team.THIS_PROCESS = sender  # so that any worker knows a search that the server has sent to itself
    try:
        listener = Listener(options, listening, tally_path)
        workers.when_orphaned(listener.stop)
        listener.serve_here()
    except WebseekError as error:
        log.warning(str(error))
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        pass


def _uvicorn_config(app: GracePeriod, options: Options) -> uvicorn.Config:
    config = uvicorn.Config(
        connections.watched(app),
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,  # these two would be added to the upstream's own
        date_header=False,
        timeout_keep_alive=connections.IDLE_SECONDS,
        timeout_graceful_shutdown=_GRACE_SECONDS + 1,  # time for the last replies to be sent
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


def _room_for_connections(options: Options) -> int:
    """How many connections may be open, at two sockets each. The limit on open files is raised if it can be."""
    allowed = max(_OPEN_FILES, 5 * options.max_calls)
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        allowed = allowed if hard == resource.RLIM_INFINITY else min(allowed, hard)
        if soft != resource.RLIM_INFINITY and soft < allowed:
            try:
                resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
            except (ValueError, OSError):
                allowed = soft
    return max(allowed - _OWN_FILES, _OWN_FILES // 4) // 2

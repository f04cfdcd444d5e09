"""`webseek serve`: runs the HTTP server."""

import argparse
import sys

from webseek.core.errors import UsageError
from webseek.server.options import MAX_WORKERS, Options

EXAMPLE = "webseek serve --upstream http://localhost:4000"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, defaults = parser.add_argument, Options()
    add(
        "--host",
        default=defaults.host,
        metavar="H",
        help="address; all but loopback need API tokens (default: %(default)s)",
    )
    add("--port", type=int, default=defaults.port, metavar="P", help="port; 0 picks a free one (default: %(default)s)")
    add("--upstream", metavar="URL", help="be a gateway in front of this model API")
    add("--hosted-search", action="store_true", help="run the Responses API's web_search tool for the upstream")
    add("--tls-cert", metavar="FILE", help="serve HTTPS with this PEM certificate")
    add("--tls-key", metavar="FILE", help="the private key, unless the certificate file holds it")
    add(
        "--max-calls", type=int, default=defaults.max_calls, metavar="N", help="searches at once (default: %(default)s)"
    )
    add(
        "--workers",
        type=int,
        default=defaults.workers,
        metavar="N",
        help="processes, one per core (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    if not 0 <= args.port <= 65_535:
        raise UsageError("--port must be from 0 to 65535.")
    if args.max_calls < 1:
        raise UsageError("--max-calls must be 1 or more.")
    if not 1 <= args.workers <= MAX_WORKERS:
        raise UsageError(f"--workers must be from 1 to {MAX_WORKERS}.")
    if args.workers > 1 and sys.platform == "win32":
        raise UsageError("On Windows, workers cannot share a port. Leave out --workers.")
    if args.tls_key and not args.tls_cert:
        raise UsageError("--tls-key needs its certificate. Add --tls-cert FILE.")
    if args.upstream == "":
        raise UsageError("--upstream is empty. Give the address of the backend.")
    if args.hosted_search and not args.upstream:
        raise UsageError("--hosted-search needs the model's server. Add --upstream URL.")
    from webseek.server.listener import Listener, log_to_stderr
    from webseek.server.service import is_loopback

    log_to_stderr()
    options = Options(args.host.strip(), args.port, args.upstream, args.tls_cert, args.tls_key)
    listener = Listener(
        options._replace(max_calls=args.max_calls, workers=args.workers, hosted_search=args.hosted_search)
    )
    listener.record()
    url, tokens = listener.url, listener.service.tokens
    access = f"clients: {', '.join(tokens.names) or 'none yet'}" if tokens.required else "this machine, public web only"
    lines = [
        f"webseek is serving on {url} ({access})",
        "  dashboard  run `webseek config`",
        f"  HTTP API   {url}/v1/search",
        f"  MCP        {url}/mcp",
    ]
    if not (args.tls_cert or is_loopback(options.host)):
        lines.insert(
            1, f"  It listens on {options.host} without TLS, so other machines send their tokens in the clear."
        )
    if listener.upstream:
        lines.append(f"  gateway    ANTHROPIC_BASE_URL={url}, in front of {listener.upstream}")
    if args.hosted_search:
        lines.append(f'             base_url = "{url}/v1" for Codex and other clients of the Responses API')
    print("\n".join(lines), file=sys.stderr, flush=True)
    listener.run()
    return 0

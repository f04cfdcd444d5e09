import argparse

from webseek.core.errors import UsageError
from webseek.server.options import Options

EXAMPLE = "webseek serve --upstream http://localhost:4000"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, usual = parser.add_argument, Options()
    add("--host", default=usual.host, metavar="H", help="any address but loopback needs tokens (default: %(default)s)")
    add("--port", type=int, default=usual.port, metavar="P", help="0 takes a free one (default: %(default)s)")
    add("--upstream", metavar="URL", help="be a gateway in front of this Anthropic-style API")
    add("--tls-cert", metavar="FILE", help="serve HTTPS with this PEM certificate")
    add("--tls-key", metavar="FILE", help="its key, unless the same file holds it")
    add("--max-calls", type=int, default=usual.max_calls, metavar="N", help="searches at once (default: %(default)s)")


def run(args: argparse.Namespace) -> int:
    if not 0 <= args.port <= 65_535:
        raise UsageError("--port must be from 0 to 65535.")
    if args.max_calls < 1:
        raise UsageError("--max-calls must be 1 or more.")
    if args.tls_key and not args.tls_cert:
        raise UsageError("--tls-key needs its certificate. Add --tls-cert FILE.")
    if args.upstream == "":
        raise UsageError("--upstream is empty. Give the address of the backend.")
    from webseek.server.dashboard.open import serve

    return serve(Options(args.host.strip(), args.port, args.upstream, args.tls_cert, args.tls_key, args.max_calls))

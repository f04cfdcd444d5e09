"""A loopback relay that gives each connection a round trip of 100 ms, TCP's own handshake included."""

import socket
import threading
import time
from contextlib import suppress
from queue import SimpleQueue
from socketserver import BaseRequestHandler, ThreadingTCPServer

ROUND_TRIP_SECONDS = 0.1


class Relay(ThreadingTCPServer):
    """Passes bytes to and from `port`. It is a CONNECT proxy too, which leads every name there."""

    daemon_threads = True
    block_on_close = False

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Line)
        self.port = port
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Line(BaseRequestHandler):
    def handle(self) -> None:
        near = self.request
        time.sleep(ROUND_TRIP_SECONDS)  # SYN and SYN-ACK
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.port)) as far:
            if near.recv(7, socket.MSG_PEEK) == b"CONNECT":
                near.recv(65536)
                near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            back = threading.Thread(target=_carry, args=(far, near), daemon=True)
            back.start()
            _carry(near, far)
            back.join()


def _carry(source: socket.socket, sink: socket.socket) -> None:
    """Each chunk arrives half a round trip after it was sent, however many are on their way."""
    on_the_way: SimpleQueue[tuple[float, bytes]] = SimpleQueue()

    def take() -> None:
        with suppress(OSError):
            while chunk := source.recv(1 << 20):
                on_the_way.put((time.monotonic(), chunk))
        on_the_way.put((time.monotonic(), b""))

    threading.Thread(target=take, daemon=True).start()
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while True:
            sent_at, chunk = on_the_way.get()
            time.sleep(max(0, sent_at + ROUND_TRIP_SECONDS / 2 - time.monotonic()))
            if not chunk:
                return sink.shutdown(socket.SHUT_WR)
            sink.sendall(chunk)

"""Keeps a Python process on loopback. The suite loads it, and puts it on the path of every process it starts.

To the code under test, any other host looks as it does on a machine with no network.
"""

import errno
import socket
import sys


def _is_loopback(host):
    host = host.decode() if isinstance(host, bytes) else host
    return host in (None, "", "localhost", "::1") or (host.startswith("127.") and host.replace(".", "").isdigit())


def _refuse_outside(event, args):
    if event in ("socket.getaddrinfo", "socket.gethostbyname") and not _is_loopback(args[0]):
        raise socket.gaierror(socket.EAI_NONAME, "tests resolve no outside name")
    if event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple) and not _is_loopback(args[1][0]):
        raise OSError(errno.ENETUNREACH, "tests reach no outside address")


sys.addaudithook(_refuse_outside)

"""Starting a real server program for a test."""

import socket
import subprocess
import time
from contextlib import contextmanager
from urllib.parse import urlsplit


@contextmanager
def running(command, url, folder, env, seconds=240):
    """Run `command` in `folder`, with only `env` and that folder as its home, until it listens at `url`."""
    log = folder / "server.log"
    env = {"PATH": "/usr/bin:/bin", "HOME": str(folder), **env}
    with log.open("w") as out, subprocess.Popen(command, cwd=folder, env=env, stdout=out, stderr=out) as process:
        try:
            give_up = time.monotonic() + seconds
            while not _listens(urlsplit(url).port):
                assert process.poll() is None and time.monotonic() < give_up, log.read_text()
                time.sleep(0.1)
            yield
        finally:
            process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

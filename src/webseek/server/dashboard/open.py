"""Opens the dashboard: finds or starts its server, and passes the admin token to the browser."""

import hmac
import html
import os
import secrets
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import httpx2
import msgspec

from webseek.server import users
from webseek.server.dashboard.routes import PROOF_PATH
from webseek.server.listener import Listener, PortTaken, Record, log_to_stderr, record_file
from webseek.server.options import Options
from webseek.server.service import is_loopback
from webseek.system import files, paths

_BROWSER_SECONDS = 3


def open_dashboard() -> int:
    """Open the dashboard of the server that is running, or else run one until Ctrl-C."""
    if url := _running_server():
        _show(url).join(_BROWSER_SECONDS)
        return 0
    log_to_stderr()
    try:
        listener = Listener(Options(admin_only=True))
    except PortTaken:
        listener = Listener(Options(port=0, admin_only=True))
    listener.record()
    _show(listener.url)
    _say("Press Ctrl-C to stop it.")
    listener.run()
    return 0


def _running_server() -> str | None:
    """The recorded server's URL, if it proves to be ours. Another user could have taken the port since."""
    nonce = secrets.token_hex(16)
    with suppress(msgspec.DecodeError, httpx2.HTTPError, httpx2.InvalidURL):
        url = httpx2.URL(msgspec.json.decode(files.read_text(record_file()) or "", type=Record).url)
        if url.scheme == "http" and is_loopback(url.host):
            reply = httpx2.get(url.join(PROOF_PATH), params={"nonce": nonce}, timeout=2, trust_env=False)
            if hmac.compare_digest(reply.content, msgspec.json.encode(users.proof(nonce, url.host, url.port or 80))):
                return str(url)
    return None


def _show(url: str) -> threading.Thread:
    """Open the dashboard through a private redirect file, since other users could see a token in arguments."""
    target = html.escape(f"{url}/#token={quote(users.admin_token())}")
    page = paths.home() / "dashboard.html"
    files.write_text(page, f'<!doctype html>\n<meta http-equiv="refresh" content="0; url={target}">\n', mode=0o600)
    print(f"{url}/", flush=True)
    _say(f"If the dashboard does not open, go to that address and paste the token from {users.admin_token_file()}.")
    opener = threading.Thread(target=_open_in_browser, args=(page,), daemon=True)  # some browsers never return
    opener.start()
    return opener


def _open_in_browser(page: Path) -> None:
    """Open `page`, unless there is no display: a text browser would take over the terminal."""
    if sys.platform in ("win32", "darwin") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        # A browser outlives us, and would keep whoever captures our output waiting.
        command, null = [sys.executable, "-I", "-m", "webbrowser", page.as_uri()], subprocess.DEVNULL
        subprocess.run(command, stdin=null, stdout=null, stderr=null, start_new_session=True, check=False)


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)

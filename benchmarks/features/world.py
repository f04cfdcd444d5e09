"""What the jobs talk to: a provider, docs sites and GitHub behind the slow line, and a package registry beside it."""

import mimetypes
import os
import ssl
import tempfile
from contextlib import ExitStack
from pathlib import Path

import trustme
from relay import Relay

from support.fakes import Fake, Reply, Seen, by_request
from support.tools import TOOLS

INPUTS = TOOLS / "feature-inputs"
SITES = {
    "attrs.example": INPUTS / "usr/share/doc/python-attr-doc/html",
    "cmake.example": INPUTS / "usr/share/doc/cmake-data/html",
    "r.example": INPUTS / "usr/share/R/doc/manual",
}
# Two providers, then where a repository and the packages' release notes are looked for. The proxy leads all to us.
_OTHER_HOSTS = ["few.example", "many.example", "github.com", "*.github.com", "*.githubusercontent.com", "networkx.org"]
_MISSING = Reply("no such page", 404)


class World(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.replies: dict[str, Reply] = {}  # by host and path, beside the files of SITES
        authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(*SITES, *_OTHER_HOSTS).configure_cert(tls)
        self._roots = f"{self.enter_context(tempfile.TemporaryDirectory())}/roots.pem"
        authority.cert_pem.write_to_path(self._roots)
        self.far = self.enter_context(Fake(by_request(self._far), tls=tls))
        self._proxy = self.enter_context(Relay(self.far.server_port)).address
        self._near = self.enter_context(Fake(by_request(_near))).url
        self.registry = f"{self._near}/simple/"

    def user(self, home: str, settings: dict[str, str]) -> dict[str, str]:
        """Write a user's settings in `home`, and return that user's environment."""
        lines = {"chain": '["web"]', "providers.web.type": '"searxng"', "providers.web.url": f'"{self._near}"'}
        lines |= {"ca_file": f'"{self._roots}"'} | settings
        Path(home, ".webseek").mkdir()
        Path(home, ".webseek/config.toml").write_text("".join(f"{name} = {value}\n" for name, value in lines.items()))
        Path(home, ".config/pip").mkdir(parents=True)
        Path(home, ".config/pip/pip.conf").write_text(f"[global]\nindex-url = {self.registry}\n")
        path = os.pathsep.join([str(TOOLS / "python-registry/bin"), "/usr/bin"])
        return {"PATH": path, "HOME": home, "LANG": "C.UTF-8", "HTTPS_PROXY": f"http://{self._proxy}"}

    def _far(self, seen: Seen) -> Reply:
        host = seen.headers["host"]
        if host not in SITES:
            return self.replies.get(host + seen.path, _MISSING)
        file = SITES[host] / seen.path.lstrip("/")
        file = file / "index.html" if file.is_dir() else file
        kind = mimetypes.guess_type(file)[0] or "application/octet-stream"
        return Reply(file.read_bytes(), headers={"content-type": kind}) if file.is_file() else _MISSING


def _near(seen: Seen) -> Reply:
    """A provider that finds nothing, and a registry of the wheels."""
    wheels = {file.name: file for file in (INPUTS / "wheels").iterdir()}
    match seen.path.strip("/").split("/"):
        case ["search"]:
            return Reply({"results": [], "unresponsive_engines": []})
        case ["simple", project]:
            return Reply("".join(f'<a href="/{name}">{name}</a>' for name in wheels if name.startswith(f"{project}-")))
        case [name] if name in wheels:
            return Reply(wheels[name].read_bytes(), headers={"content-type": "application/octet-stream"})
    return _MISSING

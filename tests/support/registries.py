"""Real package registries on loopback (pypiserver and verdaccio), and a user whose package managers point at them.

They hold the packages that `.ci/tools` downloads into `registry/`. A test adds its own with `publish_wheel` and
`publish_npm`. Run them under `scripts/offline`.
"""

import base64
import hashlib
import io
import json
import os
import re
import shutil
import socket
import tarfile
import urllib.request
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from uuid import uuid4

from support.archives import tarball, wheel
from support.servers import running
from support.tools import NODE_BIN, TOOLS, npm_bin
from support.waiting import eventually

PYTHON_BIN = TOOLS / "python-registry" / "bin"  # pip, uv and pypi-server
PACKAGES = TOOLS / "registry"  # wheels in python/, and tarballs in npm/

_VERDACCIO = """
storage: ./storage
max_body_size: 100mb
web: {enable: false}
packages: {"**": {access: $all, publish: $all}}
log: {type: stdout, format: pretty, level: http}
"""


class Registries(NamedTuple):
    pypi: str
    npm: str
    folder: Path

    def use(self, home, managers=("pip", "npm")):
        """Write the user-level settings of `managers` in `home`. Returns a PATH that has those and no others."""
        settings = {
            "pip": (".config/pip/pip.conf", f"[global]\nindex-url = {self.pypi}\n"),
            "uv": (".config/uv/uv.toml", f'[[index]]\nurl = "{self.pypi}"\ndefault = true\n'),
            "npm": (".npmrc", f"registry={self.npm}\n"),
        }
        programs = home / "bin"
        programs.mkdir(parents=True, exist_ok=True)
        for name in managers:
            file, text = settings[name]
            (home / file).parent.mkdir(parents=True, exist_ok=True)
            (home / file).write_text(text)
            for program in (NODE_BIN / "npm", NODE_BIN / "node") if name == "npm" else [PYTHON_BIN / name]:
                (programs / program.name).unlink(missing_ok=True)
                (programs / program.name).symlink_to(program)
        return str(programs)

    def requests(self):
        """Every path that either server has been asked for, one a line."""
        return "\n".join([*self._paths("pypi", self.pypi), *self._paths("npm", self.npm)])

    def _paths(self, name, url):
        """A server logs a request after answering it, so a request of our own marks where the log is complete."""
        marker, log = f"marker-{uuid4().hex}", self.folder / name / "server.log"
        with closing(HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
            connection.request("GET", f"{urlsplit(url).path}{marker}/")
            connection.getresponse().read()
        assert eventually(lambda: marker in log.read_text())
        return [path for path in re.findall(r"GET ([^\s'>]+)", log.read_text()) if "marker-" not in path]

    def publish_wheel(self, name, version, files, **options):
        file, content = wheel(name, version, files, **options)
        (self.folder / "pypi" / "packages" / file).write_bytes(content)

    def publish_npm(self, name, version, files, **manifest):
        self.publish_tarball(tarball(name, version, files, **manifest))

    def publish_tarball(self, content):
        """As `npm publish` does, without the half second that npm takes to start. The last published is `latest`."""
        manifest = _manifest(content)
        name, version = manifest["name"], manifest["version"]
        file = f"{name.rpartition('/')[2]}-{version}.tgz"
        dist = {"tarball": f"{self.npm}{name}/-/{file}", "shasum": hashlib.sha1(content).hexdigest()}
        document = {
            "_id": name,
            "name": name,
            "dist-tags": {"next" if "-" in version else "latest": version},
            "versions": {version: manifest | {"_id": f"{name}@{version}", "dist": dist}},
            "_attachments": {file: {"data": base64.b64encode(content).decode(), "length": len(content)}},
        }
        url, headers = self.npm + name.replace("/", "%2f"), {"Content-Type": "application/json"}
        urllib.request.urlopen(
            urllib.request.Request(url, json.dumps(document).encode(), headers, method="PUT")
        ).close()


@contextmanager
def registries(folder, packages=PACKAGES):
    """Start both servers in `folder`, filled with the wheels and tarballs under `packages`."""
    pypi_port, npm_port = _free_ports(2)
    found = Registries(f"http://127.0.0.1:{pypi_port}/simple/", f"http://127.0.0.1:{npm_port}/", folder)
    shutil.copytree(packages / "python", folder / "pypi" / "packages")
    (folder / "npm").mkdir()
    (folder / "npm" / "config.yaml").write_text(_VERDACCIO)
    # Without --disable-fallback, it redirects an unknown name to the public registry.
    pypi = [
        PYTHON_BIN / "pypi-server",
        "run",
        "-v",
        "--disable-fallback",
        "-i",
        "127.0.0.1",
        "-p",
        str(pypi_port),
        "packages",
    ]
    npm = [npm_bin("verdaccio", "npm-registry"), "--config", "config.yaml", "--listen", f"127.0.0.1:{npm_port}"]
    with ExitStack() as stack:
        stack.enter_context(running(pypi, found.pypi, folder / "pypi", {"PYTHONUNBUFFERED": "1"}))
        stack.enter_context(running(npm, found.npm, folder / "npm", {"PATH": f"{NODE_BIN}{os.pathsep}/usr/bin"}))
        for content in sorted((file.read_bytes() for file in (packages / "npm").glob("*.tgz")), key=_release):
            found.publish_tarball(content)
        yield found


def _manifest(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        member = next(each for each in archive if each.name.partition("/")[2] == "package.json")
        return json.load(archive.extractfile(member))


def _release(content):
    return [int(part) for part in _manifest(content)["version"].partition("-")[0].split(".")]


def _free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]

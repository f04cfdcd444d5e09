"""A repository on GitHub, served as its archive, its listing and its raw files."""

import hashlib
import io
import tarfile

from support.fakes import Reply, by_request
from support.sites import RAW, REST
from support.web import text
from webseek.core.limits import MAX_PAGE_BYTES, MIB

ARCHIVE = "codeload.github.com/acme/widget/tar.gz"
FILES = {
    "README.md": "# Widget\n\n<!-- a hidden remark -->\nWidgets for all. Install it with the kettle.\n",
    "CHANGELOG.md": "# Changelog\n\n## 2.0.0\n\nDropped the teapot backend.\n\n## 1.0.0\n\nFirst release.\n",
    "docs/networking.md": "# Networking\n\n## Listening port\n\nThe daemon listens on port 7311.\n",
    "docs/themes.rst": "Themes\n======\n\nThe default colour is ochre.\n",
    "tests/data/ports.md": "# Fixture\n\nThe daemon listens on port 1.\n",
    "src/port.py": "PORT = 7311\n",
}


def tarball(files, links=(), level=6):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=level, pax_headers={"comment": "0123abc"}) as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(f"widget-main/{path}")
            member.size = len(body := content.encode())
            archive.addfile(member, io.BytesIO(body))
        for path, target in links:
            member = tarfile.TarInfo(f"widget-main/{path}")
            member.type, member.linkname = tarfile.SYMTYPE, target
            archive.addfile(member)
    return packed.getvalue()


def listing(files):
    return {
        "sha": "0123abc",
        "tree": [
            {"path": path, "mode": "100644", "type": "blob", "sha": _hash(content), "size": len(content)}
            for path, content in files.items()
        ],
        "truncated": False,
    }


def validated(body, **headers):
    """A reply with an ETag, which is a 304 for a request that has it."""
    headers["etag"] = f'"{_hash(repr(body))}"'
    fresh, same = Reply(body, headers=headers), Reply(status=304, headers=headers)
    return by_request(lambda seen: same if seen.headers.get("if-none-match") == headers["etag"] else fresh)


def small(files=FILES, ref="HEAD", **headers):
    return {f"{ARCHIVE}/{ref}": validated(tarball(files), **headers)}


def large(files=FILES, ref="HEAD", first=0):
    """Only the `first` files come before the limit on the archive's size."""
    padded = dict(list(files.items())[:first]) | {"a.bin": "x" * (MAX_PAGE_BYTES + MIB)} | files
    return {
        f"{ARCHIVE}/{ref}": Reply(tarball(padded, level=0)),
        f"{REST}/git/trees/{ref}": validated(listing(files)),
        **{f"{RAW}/{ref}/{path}": text(content) for path, content in files.items()},
    }


def _hash(content):
    return hashlib.sha256(content.encode()).hexdigest()[:40]

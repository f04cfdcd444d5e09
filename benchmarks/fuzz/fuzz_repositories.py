"""A repository's archive and its listing."""

import gzip
import json
from contextlib import suppress

from support.repositories import FILES, listing, tarball
from webseek.core import urls
from webseek.core.errors import ReadError
from webseek.corpora.repository.files import Repository, listed, unpack

PIECES = ["../", "/", "docs/", ".md", "README", "%", "#", "?", "\\", "\0", "\n", " ", "é", "0", "7"]


def repository_files(chance):
    """Whatever comes, each file that is taken has an address inside the repository."""
    repository = Repository("acme/widget", "main", chance.choice(["", "docs"]))
    files = FILES | {chance.jumble(PIECES, 8) + ".md": "# A"}
    with suppress(ReadError):
        if chance.random() < 0.5:
            tar = gzip.decompress(tarball(files)).decode("latin-1")
            tar = chance.spliced(tar, PIECES) if chance.random() < 0.7 else tar
            found = unpack(repository, gzip.compress(tar.encode("latin-1"), 1))
        else:
            found = listed(repository, json.dumps(chance.damaged(listing(files), PIECES)).encode())
        for path in found.contents:
            assert urls.plain_path(urls.parse(repository.page(path)).path).startswith("/acme/widget/blob/main/"), path


TARGETS = {"repository-files": repository_files}

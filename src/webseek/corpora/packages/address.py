"""The short addresses of a package's docs and source, which `web_read` opens.

`pkg:httpx#Client.get` is an API entry, `pkg:httpx/README.md#features` a section, and `pkg:httpx/_config.py#L10-L16`
lines of source. The package is named as in the `package` argument, and looked up in the caller's project again.
"""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from webseek.core.urls import PACKAGE_SCHEME

REGISTRIES = {"python": "pypi", "node": "npm"}  # the prefix for each ecosystem

_ADDRESS = re.compile(rf"(?is){PACKAGE_SCHEME}(?://)?((?:\w+:)?(?:@[^/#]+/)?[^/#]*)/?([^#]*)#?(.*)")


class PackageAddress(NamedTuple):
    spec: str  # `httpx`, `npm:debug` or `httpx@0.27.2`
    path: str = ""  # percent-encoded, as is the anchor
    anchor: str = ""

    @classmethod
    def parse(cls, text: str) -> "PackageAddress | None":
        found = _ADDRESS.fullmatch(text)
        return found and cls(unquote(found[1]), found[2], found[3])

    def __str__(self) -> str:
        path, anchor = self.path and f"/{self.path}", self.anchor and f"#{self.anchor}"
        return f"{PACKAGE_SCHEME}{quote(self.spec, safe='@/:+')}{path}{anchor}"

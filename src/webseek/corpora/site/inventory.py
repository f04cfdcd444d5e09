"""Sphinx's inventory, `objects.inv`: the pages, labels and API names. It serves where `searchindex.js` cannot."""

import re
import zlib

from webseek.core.limits import MAX_PAGE_BYTES
from webseek.corpora.site.base import IndexFile, ListedPage, SiteIndex, StartPage
from webseek.corpora.site.sphinx import root_of

_MAX_LINE_CHARS = 1_000
_FIELDS = re.compile(r" (\S++) -?\d++ (\S*+) ")  # the role and the address. The name before them may have spaces


def locate(page: StartPage) -> list[IndexFile]:
    return [IndexFile("inventory", f"{root}objects.inv")] if (root := root_of(page)) else []


def parse(file: IndexFile, body: bytes) -> SiteIndex:
    if not body.startswith(b"# Sphinx inventory version 2"):
        raise ValueError("not an inventory")
    lines = zlib.decompressobj().decompress(body.split(b"\n", 4)[4], MAX_PAGE_BYTES).decode("utf-8", "replace")
    pages: dict[str, ListedPage] = {}
    for line in lines.splitlines():
        if fields := _FIELDS.search(line, 0, _MAX_LINE_CHARS):
            name, label, url = line[: fields.start()], line[fields.end() :], fields[2].partition("#")[0]
            page = pages.setdefault(url, ListedPage("./" + (url[:-1] + name if url.endswith("$") else url)))
            if fields[1] == "std:doc":
                page.title = label
            else:
                page.headings.append(name if label == "-" else f"{name} {label}")
    return SiteIndex(list(pages.values()))

"""Javadoc's search indexes: the names of members, or else only of types."""

import msgspec

from webseek.corpora.site.base import IndexFile, ListedPage, SiteIndex, StartPage


class _Name(msgspec.Struct):
    label: str = msgspec.field(name="l")
    module: str = msgspec.field(name="m", default="")
    package: str = msgspec.field(name="p", default="")
    owner: str = msgspec.field(name="c", default="")  # a type has none


def locate(page: StartPage) -> list[IndexFile]:
    root = page.folder_in(r'\bpathtoroot = "([^"]*+)"')
    return [IndexFile("javadoc", f"{root}{names}-search-index.js") for names in ("member", "type") if root]


def parse(file: IndexFile, body: bytes) -> SiteIndex:
    pages: dict[str, ListedPage] = {}
    for name in msgspec.json.decode(body[body.index(b"[") : body.rindex(b"]") + 1], type=list[_Name]):
        if name.package:  # others are links such as "All Classes"
            folders = [name.module, *name.package.removeprefix("<Unnamed>").split(".")]
            url = "/".join(filter(None, [".", *folders, f"{name.owner or name.label}.html"]))
            page = pages.setdefault(url, ListedPage(url, name.owner or name.label))
            page.headings.append(name.label.partition("(")[0])
    return SiteIndex(list(pages.values()))

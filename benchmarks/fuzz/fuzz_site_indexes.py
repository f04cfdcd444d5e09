"""The indexes that sites publish, and their start pages. Damage must raise nothing, and lead to no other host."""

import json

from support.docs_sites import HOST, INDEXES, QUESTION, ROOT
from webseek.core.domains import DomainFilter
from webseek.core.masking import Masker
from webseek.corpora.site import catalog, kinds
from webseek.corpora.site.base import IndexFile
from webseek.corpora.site.survey import survey_of
from webseek.fetch.direct import Response

PIECES = [
    *'{}[]()<>,:"\'\\#\n ', "-1", "99", "null", "../", "//evil.example/", "http://[", "<a ", "<a href=", "<meta ",
    "<loc>", "<pre>", "\n---\n", "\n# a\n", "url: /", "```\n", "_static/", "href=\"", "<script ", "\\ud800", "a_",
]  # fmt: skip


def _bytes(reply):
    body = reply.body if isinstance(reply.body, bytes | str) else json.dumps(reply.body)
    return body if isinstance(body, bytes) else body.encode()


def _damaged(chance, reply):
    return chance.spliced(chance.spliced(_bytes(reply).decode("latin-1"), PIECES), PIECES).encode("latin-1")


def site_index(chance):
    name = chance.choice(list(INDEXES))
    start, files = INDEXES[name]
    survey = survey_of(Response(f"https://{ROOT}/", 200, {}, _damaged(chance, start)), [], Masker({}))
    found, addresses = [survey.links], [each.url for each in survey.declared + survey.guessed]
    for path, reply in files.items():
        index = kinds.parse(IndexFile(name.partition(",")[0], f"https://{ROOT}/{path}"), _damaged(chance, reply))
        found.append(catalog.catalog_of(index, Masker({})))
    addresses += [each.url for each in catalog.choose(QUESTION, found, [], DomainFilter()).listed]
    assert all(url.startswith(f"https://{HOST}/") for url in addresses), "an address is on another host"


TARGETS = {"site_index": site_index}

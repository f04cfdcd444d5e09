"""Docs sites that hang, fail or serve a hostile index. Each is searched directly, or indexed whole."""

import gzip
import zlib
from functools import cache, partial

from episodes import PATIENCE, Episode, run_episodes
from providers_in_trouble import BOMB, KEY

from support.docs_sites import ANSWER, INDEXES, QUESTION, html, site, sitemap
from support.fakes import Fake, Reply, by_path, endless, hang, reset, trickle

_STALLS = {"hang": hang, "trickle": trickle}
_FAILURES = {
    **_STALLS,
    "reset": reset,
    "503": Reply(f"Down. {KEY}", 503),
    "cut short": Reply("<", headers={"Content-Length": 999}),
    "endless": endless,
    "compressed": Reply(BOMB, headers={"Content-Encoding": "gzip"}),
}
_PLACES = {"start page": "/v2/", "page": "/v2/descale.html"}
_DECLARED = ("sphinx", "inventory", "javadoc", "mkdocs", "mdbook")  # the start page says that the site has one
_WITHOUT_TEXT = ("sphinx", "inventory", "llms")
_TROUBLES = [
    *(("index", name) for name in (*_FAILURES, "huge", "nested", "garbage", "bomb inside", "redirect", "elsewhere")),
    ("index", "endless sitemaps"),
    *((place, name) for place in _PLACES for name in ("hang", "503", "endless")),
]
CASES = [(way, *trouble) for way in ("direct", "whole") for trouble in _TROUBLES]


@cache
def _hostile_index(trouble: str) -> Reply:
    if trouble == "bomb inside":
        return Reply(b"# Sphinx inventory version 2\n#\n#\n#\n" + zlib.compress(bytes(64 << 20)))
    bodies = {"huge": b"{" + b" " * (11 << 20), "nested": b'{"docs":' + b"[" * 500_000 + b"]}", "garbage": BOMB[9:999]}
    return Reply(bodies[trouble])


class _EndlessSitemaps(dict):
    """A site on which each sitemap names only two more."""

    def get(self, path: str, default: object = None) -> object:
        if not path.endswith(".xml"):
            return super().get(path, default)
        return Reply(gzip.compress(sitemap([f"{path}.{n}.xml" for n in "ab"], "sitemap").body.encode()))


def play(episode: Episode, way: str, place: str, trouble: str) -> None:
    chance = episode.chance
    kinds = _WITHOUT_TEXT if place != "index" else (*_DECLARED, "llms") if trouble in _FAILURES else _DECLARED
    kind = {"bomb inside": "inventory", "elsewhere": "llms", "endless sitemaps": "llms"}.get(trouble)
    kind = kind or chance.choice(kinds)
    sound, (index,) = site(kind, "/v2"), (f"/v2/{name}" for name in INDEXES[kind][1])
    sound["/v2/descale.html"] = Reply(html("Descaling", f"<h1>Descaling</h1><p>{ANSWER} Its key is {KEY}.</p>"))
    if chance.random() < 0.5:  # a link that does not lead to the answer
        sound["/v2/"] = Reply(sound["/v2/"].body + '<a href="install.html">Installing</a>')
    with Fake(Reply(ANSWER)) as elsewhere, Fake(by_path(sound)) as served:
        if trouble == "endless sitemaps":
            troubled = _EndlessSitemaps(sound | {index: Reply("", 404)})
        elif trouble == "elsewhere":
            links = f"\n- [Descale the kettle]({elsewhere.url}/v2/descale.html)\n- [All]({elsewhere.url}/llms-full.txt)"
            troubled = sound | {index: Reply(sound[index].body + links)}
        elif trouble == "redirect":
            troubled = sound | {index: Reply("", 302, {"Location": elsewhere.url + index})}
        else:
            troubled = sound | {_PLACES.get(place, index): _FAILURES.get(trouble) or _hostile_index(trouble)}
        start = f"{served.url}/v2/"
        options = {"query": f"site:{start} {QUESTION}"} if way == "direct" else {"docs": start}
        served.script = by_path(troubled)
        episode.search(**options)
        if trouble not in _STALLS:
            episode.search(PATIENCE, **options)
        served.script = by_path(sound)
        served.closing.set()  # which ends the replies that hang
        episode.recover(**options)
        episode.require(not elsewhere.seen, "another site was contacted")


run = partial(run_episodes, play)

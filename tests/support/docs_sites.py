"""Small docs sites, each with one kind of index in its real structure. All have the same three pages."""

import json
import zlib

from support.fakes import Reply
from support.web import text

HOST = "docs.example.org"
ROOT = f"{HOST}/v2"
QUESTION = "how do I descale the kettle"
ANSWER = "Descale the kettle with citric acid every month."
# The name, title, anchor, heading and text of each page.
PAGES = [
    ("install", "Installing", "plug", "The plug", "Put the plug in a socket with an earth."),
    ("descale", "Descaling", "acid", "With acid", ANSWER),
    ("brew", "Brewing", "green", "Green tea", "Green tea wants water at 80 degrees."),
]


def html(title, body, head=""):
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body><main>{body}</main></body></html>"


def pages(root=ROOT, **options):
    return {
        f"{root}/{name}.html": Reply(
            html(title, f'<h1>{title}</h1><h2 id="{id}">{heading}</h2><p>{said}</p>'), **options
        )
        for name, title, id, heading, said in PAGES
    }


def home(head="", body=""):
    return Reply(html("Kettle", f"<h1>Kettle</h1><p>Welcome to the manual of our appliance.</p>{body}", head))


def sphinx_index(bare_keys=False):
    index = {
        "docnames": [name for name, *_ in PAGES],
        "titles": [title for _, title, *_ in PAGES],
        "terms": {"plug": 0, "descal": 1, "citric": 1, "kettl": [1, 2], "green": 2, "degre": 2},
        "titleterms": {"instal": 0, "descal": 1, "brew": 2},
        "objects": {"kettle": {"boil": [2, 0, 1, ""]} if bare_keys else [[2, 0, 1, "", "boil"]]},
    }
    written = json.dumps(index, separators=(",", ":"))
    for key in [*index, *index["terms"]] if bare_keys else ():
        written = written.replace(f'"{key}":', f"{key}:")
    return text(f"Search.setIndex({written})", "text/javascript")


def _inventory():
    rows = "".join(f"{name} std:doc -1 {name}.html {title}\n" for name, title, *_ in PAGES)
    head = b"# Sphinx inventory version 2\n# Project: Kettle\n# Version: 2\n# The rest is compressed with zlib.\n"
    return text(
        head + zlib.compress(f"{rows}kettle.boil py:function 1 brew.html#$ -\n".encode()), "binary/octet-stream"
    )


def _mkdocs(form):
    docs = []
    for name, title, anchor, heading, said in PAGES:
        docs.append({"location": f"{name}.html", "title": title, "text": said if form == "{}" else ""})
        docs.append({"location": f"{name}.html#{anchor}", "title": heading, "text": form.format(said)})
    return Reply({"config": {"lang": ["en"]}, "docs": docs})


def _mdbook():
    docs = {at: {"id": str(at), "title": page[3], "body": f"{page[4]} It's so."} for at, page in enumerate(PAGES)}
    index = {"doc_urls": [f"{page[0]}.html#{page[2]}" for page in PAGES], "index": {"documentStore": {"docs": docs}}}
    quoted = json.dumps(index).replace("'", "\\'")
    return text(f"window.search = Object.assign(window.search, JSON.parse('{quoted}'));", "text/javascript")


def _llms_full(start):
    example = "```\n# Example\nSource: /v2/example.html\n```"
    parts = (
        start.format(title=title, url=f"https://{ROOT}/{name}.html")
        + f"\n\n## {heading} {{#{anchor}}}\n\n{said}\n\n{example}"
        for name, title, anchor, heading, said in PAGES
    )
    return text("\n\n".join(parts))


def sitemap(urls, tag="url"):
    listed = "".join(f"<{tag}><loc>{url}</loc></{tag}>" for url in urls)
    outer = "urlset" if tag == "url" else "sitemapindex"
    return text(f'<?xml version="1.0"?><{outer}>{listed}</{outer}>', "application/xml")


_SPHINX = '<script src="_static/documentation_options.js?v=1"></script>'
_MATERIAL = (
    '<meta name="generator" content="mkdocs-1.6.1, mkdocs-material-9.6"><script id="__config">{"base": "."}</script>'
)
_MDBOOK = '<!-- Book generated using mdBook --><script>window.path_to_searchindex_js = "searchindex-1a.js";</script>'
_MEMBERS = [{"p": "<Unnamed>", "c": name, "l": f"{name}Now(int)", "u": f"{name}Now(int)"} for name, *_ in PAGES]
_URLS = [f"https://{ROOT}/{name}.html" for name, *_ in PAGES]

# By a name that starts with the kind: the start page, and the files beside it.
INDEXES = {
    "llms_full": (home(), {"llms-full.txt": _llms_full("# {title}\nSource: {url}")}),
    "llms_full, front matter": (home(), {"llms-full.txt": _llms_full("---\nurl: {url}\ntitle: {title}\n---")}),
    "llms_full, in headings": (home(), {"llms-full.txt": _llms_full("# {title} ({url})")}),
    "mkdocs": (home('<script>var base_url = ".";</script>'), {"search/search_index.json": _mkdocs("{}")}),
    "mkdocs, Material": (
        home(_MATERIAL),
        {"search/search_index.json": _mkdocs("<p>{}</p> <pre><code>a\nb</code></pre>")},
    ),
    "mdbook": (home(_MDBOOK), {"searchindex-1a.js": _mdbook()}),
    "sphinx": (home(_SPHINX), {"searchindex.js": sphinx_index()}),
    "sphinx, version 3": (home(_SPHINX), {"searchindex.js": sphinx_index(bare_keys=True)}),
    "inventory": (home(_SPHINX), {"objects.inv": _inventory()}),
    "javadoc": (
        home('<script>var pathtoroot = "./";</script>'),
        {"member-search-index.js": text(f"memberSearchIndex = {json.dumps(_MEMBERS)};updateSearchResults();")},
    ),
    "llms": (home(), {"llms.txt": text("# Kettle\n" + "".join(f"\n- [{p[1]}]({p[0]}.html): {p[3]}" for p in PAGES))}),
    "sitemap": (home(), {"sitemap.xml": sitemap(_URLS)}),
    "contents": (home(body="".join(f"<A HREF={name}.html>{title}</A>" for name, title, *_ in PAGES)), {}),
}


def site(kind="sphinx", root=ROOT):
    start, files = INDEXES[kind]
    return {f"{root}/": start, **{f"{root}/{name}": reply for name, reply in files.items()}, **pages(root)}

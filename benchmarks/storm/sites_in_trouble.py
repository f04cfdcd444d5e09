"""The pages that the storm reads, by name: those of a site that misbehaves, hostile ones, and apps for the browser."""

import os
from functools import cache
from pathlib import Path

from providers_in_trouble import BLOCKED, BOMB, KEY

from support import hostile_pdfs, pdfs
from support.fakes import Reply, Seen, hang, reset, trickle

ANSWER = "The widget listens on port 7311."
PLAIN = ("good", "good", "hang", "trickle", "reset", "compressed", "to-blocked", "loop")
HOSTILE = ("good", "pdf", "nested-forms", "text-runs", "reopened", "huge")
APPS = ("app", "spinning-app", "greedy-app")


def _app(script: str) -> Reply:
    return Reply(
        f'<title>App</title><div id="root"></div><noscript>Enable JavaScript.</noscript><script>{script}</script>'
    )


@cache
def _pages() -> dict[str, object]:
    draw = f'root.innerHTML = "<p>{f"{ANSWER} " * 10}";'
    return {
        "hang": hang,
        "trickle": trickle,
        "reset": reset,
        "compressed": Reply(BOMB, headers={"Content-Encoding": "gzip"}),
        "to-blocked": Reply("", 302, {"Location": f"https://{BLOCKED}/"}),
        "loop": Reply("", 302, {"Location": "/loop"}),
        "pdf": Reply(pdfs.pdf(pdfs.lines(ANSWER))),
        "nested-forms": Reply(hostile_pdfs.nested_forms()),
        "text-runs": Reply(hostile_pdfs.text_runs()),
        "reopened": Reply("".join(f"<b id={n}>" for n in range(450)).join(["<p>", "<p>" * 400_000])),
        "huge": Reply(f"<p>{ANSWER}</p>" * 200_000),
        "app": _app(draw),
        "spinning-app": _app("for (;;);"),
        "greedy-app": _app(f"{draw} setInterval(() => fetch('/hang'), 10)"),
    }


def site(seen: Seen) -> object:
    """A good page also quotes the reader's key, whose number is in its address."""
    good = Reply(f"<title>Widget</title><main><p>{ANSWER} Its key is {KEY}-{seen.params.get('n')}.</p></main>")
    return good if seen.path == "/good" else _pages()[seen.path[1:]]


def prepare(folder: Path) -> None:
    """Build the pages, and put a Chromium in `folder`. Its sandbox cannot start as root."""
    _pages()
    switch = "--no-sandbox" if os.geteuid() == 0 else ""
    (folder / "chromium").write_text(f'#!/bin/sh\nexec /usr/bin/chromium {switch} "$@"\n')
    (folder / "chromium").chmod(0o755)

"""The rows. Each has a first call, then new questions on the same input, and the text that each reply must have."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import floors
from floors import Floor, floor
from interfaces import Arguments
from world import INPUTS, SITES, World

from support.fakes import Reply
from support.repositories import tarball
from support.tools import TOOLS


class Call(NamedTuple):
    tool: str
    arguments: Arguments
    expected: str


class Job(NamedTuple):
    name: str
    floor: Floor
    calls: list[Call]
    settings: dict[str, str] = {}  # noqa: RUF012 - never changed
    project: str = ""


# Questions, each with a word that its answer has and that it has not.
ATTRS = {
    "make instances immutable": "frozen",
    "run code after the generated initializer": "__attrs_post_init__",
    "convert an instance to a dict": "asdict",
    "keyword-only attributes": "kw_only",
}
CMAKE = {
    "download a dependency at configure time": "FetchContent",
    "generate compile_commands.json": "EXPORT_COMPILE_COMMANDS",
    "set a timeout for a test": "TIMEOUT",
    "add precompiled headers to a target": "target_precompile_headers",
}
R_DATA = {
    "read fixed-width-format files": "read.fwf",
    "read SPSS save files": "read.spss",
    "push text back on to a connection": "pushBack",
    "send a query to an ODBC database": "sqlQuery",
}
R_EXTS = {
    "protect an object from garbage collection in C": "UNPROTECT",
    "register native routines": "R_registerRoutines",
    "exclude files from the built package": "Rbuildignore",
    "allow interrupts in long-running C code": "R_CheckUserInterrupt",
}
TENACITY = {
    "wait with exponential backoff": "wait_exponential",
    "stop after a number of attempts": "stop_after_attempt",
    "retry on a type of exception": "retry_if_exception_type",
    "log before sleeping": "before_sleep_log",
}
NETWORKX = {
    "shortest weighted path with Dijkstra": "dijkstra_path",
    "minimum spanning tree": "minimum_spanning_tree",
    "nodes in topological order": "topological_sort",
    "write a graph as GraphML": "write_graphml",
}


def jobs(world: World) -> Iterator[Job]:
    yield from _searches(world)
    yield from _reads()
    yield from _manuals(world)
    yield from _packages(world)


def _searches(world: World) -> Iterator[Job]:
    prose = (SITES["cmake.example"] / "_sources/manual/cmake.1.rst.txt").read_text("utf-8")
    for name, host, count, length in (("3 snippets", "few", 3, 200), ("20 texts of 2 KB", "many", 20, 2000)):
        hits = [
            {"url": f"https://{n}.example/found", "title": f"Page {n}", "content": prose[n * length :][:length]}
            for n in range(count)
        ]
        world.replies[f"{host}.example/search"] = Reply({"results": hits, "unresponsive_engines": []})
        calls = [Call("search", {"query": question, "count": count}, ".example/found") for question in CMAKE]
        yield Job(f"Search: {name}", floor(3, 1), calls, {"providers.web.url": f'"https://{host}.example"'})


def _reads() -> Iterator[Job]:
    pages = (("attrs.example", "examples.html", "80 KB", ATTRS), ("r.example", "R-exts.html", "1 MB", R_EXTS))
    for host, name, size, questions in pages:
        url, least = f"https://{host}/{name}", floor(3, 0, partial(floors.html, [SITES[host] / name]))
        windows = [Call("read", {"url": url, "tokens": 1000, "offset": 4000 * n}, "offset") for n in range(4)]
        yield Job(f"Read: {size}", least, windows)
        yield Job(f"`about`: {size}", least, _about(url, questions))
        yield Job(
            f"`find`: {size}", least, [Call("read", {"url": url, "find": each}, each) for each in questions.values()]
        )
    for name, size, questions in (("R-data.pdf", "41 pages", R_DATA), ("R-exts.pdf", "236 pages", R_EXTS)):
        least = floor(3, 0, partial(floors.pdf, SITES["r.example"] / name))
        yield Job(f"PDF: {size}", least, _about(f"https://r.example/{name}", questions))


def _about(url: str, questions: dict[str, str]) -> list[Call]:
    return [Call("read", {"url": url, "about": question}, answer) for question, answer in questions.items()]


def _asking(questions: dict[str, str], prefix: str = "", **arguments: str) -> list[Call]:
    return [Call("search", {"query": prefix + text, **arguments}, answer) for text, answer in questions.items()]


def _manuals(world: World) -> Iterator[Job]:
    for host, size, questions in (("attrs.example", "15 pages", ATTRS), ("cmake.example", "1,934 pages", CMAKE)):
        folder = SITES[host]
        least = floor(0, 0, partial(floors.html, sorted(folder.rglob("*.html"))))
        yield Job(f"Folder: {size}", least, _asking(questions), {"docs": f'["{folder}"]'})
        # A new connection's robots.txt, the start page, the index, then the chosen pages.
        yield Job(
            f"Site: {size}", floor(6, 1, partial(floors.sphinx_index, folder)), _asking(questions, f"site:{host} ")
        )
        sources = {
            f"docs/{file.relative_to(folder / '_sources').with_suffix('')}": file
            for file in (folder / "_sources").rglob("*.txt")
        }
        archive = tarball({name: file.read_text("utf-8") for name, file in sorted(sources.items())})
        world.replies[f"codeload.github.com/acme/{host}/tar.gz/HEAD"] = Reply(archive)
        least = floor(3, 0, partial(floors.archive, archive))
        yield Job(f"Repository: {size}", least, _asking(questions, f"site:github.com/acme/{host} "))


def _packages(world: World) -> Iterator[Job]:
    project = str(TOOLS / "feature-project")
    for name, old, new, questions in (("tenacity", "8.2.3", "9.1.2", TENACITY), ("networkx", "3.1", "3.4.2", NETWORKX)):
        parse_old, parse_new = (
            partial(floors.python, INPUTS / f"wheels/{name}-{v}-py3-none-any.whl") for v in (old, new)
        )
        yield Job(f"Package: {name}", floor(0, 0, parse_old), _asking(questions, package=name), project=project)
        least = floor(0, 0, partial(floors.download, world.registry, f"{name}=={new}"), parse_old, parse_new)
        topics = dict.fromkeys(
            ["what changed", "deprecations", "removed names", "new parameters"], f"pkg:{name}@..{new}"
        )
        yield Job(f"Upgrade: {name}", least, _asking(topics, package=f"{name}@..{new}"), project=project)

"""Indexing jobs of a folder, a package and a site, killed once they have used a seeded amount of CPU time."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from episodes import PATIENCE, Episode, run_episodes
from providers_in_trouble import KEY

from support.docs_sites import html
from support.fakes import Fake, Reply, by_path
from support.projects import install_python, write

# A search replaces a killed job once, so two kills outlast it.
CASES = [(corpus, f"{kills} killed") for corpus in ("folder", "package", "site") for kills in (1, 1, 2, 3)]

_DOCUMENTS = 200
_SAMPLES = 12  # documents that are looked for afterwards
_LATEST_KILL = 0.4  # seconds of CPU, a little less than a job takes
_FILLER = "The widget has many parts, and each of them is described in its own place. " * 30


def _answer(number: int) -> str:
    return f"The valve gasket{number}x is brass."


def _cpu_seconds(pid: int) -> float:
    """Raises ProcessLookupError or FileNotFoundError if the process has been reaped."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _corpus(episode: Episode, corpus: str, stack: ExitStack) -> dict[str, str]:
    """Make the corpus, and return the options that search it."""
    if corpus == "package":
        modules = {
            f"pot/part{n}.py": f'def fit{n}():\n    """{_answer(n)}\n\n{_FILLER}"""\n' for n in range(_DOCUMENTS)
        }
        install_python(episode.project, "pot", "1.0", {"pot/__init__.py": "", **modules}, f"Its key is {KEY}.")
        return {"package": "pot"}
    body = "<h1>Part {}</h1><p>{} Its key is {}.</p><h2>More</h2><p>{}</p>"
    pages = {f"{n}.html": html(f"Part {n}", body.format(n, _answer(n), KEY, _FILLER)) for n in range(_DOCUMENTS)}
    if corpus == "folder":
        return {"docs": str(write(episode.folder / "docs", pages))}
    pages[""] = html("Parts", "".join(f'<a href="{name}">{name}</a> ' for name in pages))
    served = stack.enter_context(Fake(by_path({f"/{name}": Reply(page) for name, page in pages.items()})))
    return {"docs": f"{served.url}/"}


def play(episode: Episode, corpus: str, killed: str) -> None:
    moments = [episode.chance.uniform(0, _LATEST_KILL) for _ in range(int(killed.split()[0]))]
    samples = [_DOCUMENTS - 1, *episode.chance.sample(range(_DOCUMENTS), _SAMPLES - 1)]
    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        options = _corpus(episode, corpus, stack)
        asked = [{"query": f"gasket{number}x", "answer": _answer(number), **options} for number in samples]
        searching = pool.submit(lambda: [episode.search(deadline, **asked[0]) for deadline in (1, PATIENCE)])
        dead = set()
        while moments and not searching.done():
            for pid in set(episode.jobs()) - dead:
                with suppress(OSError):
                    if moments and _cpu_seconds(pid) >= moments[0]:
                        episode.kill(pid)
                        dead.add(pid)
                        del moments[0]
            time.sleep(0.01)
        searching.result()
        episode.recover(**asked[0])
        for each in asked[1:]:
            episode.require(episode.search(PATIENCE, **each)[0], f"the index lacks {each['query']}")


run = partial(run_episodes, play)

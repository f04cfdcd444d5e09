"""Writing a package's manual: its own docs and its public API, as a folder of Markdown that can be searched and read.

`python -m` runs this in a process of its own, which is capped in time and memory. It goes on after a search that could
not wait for it, so that the next one finds the manual.
"""

import faulthandler
import os
import pickle
import re
import shutil
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from webseek.core.limits import MAX_PACKAGE_MEMORY, MAX_PACKAGE_SECONDS, MIB
from webseek.core.masking import Masker
from webseek.core.text import clean, one_line
from webseek.corpora.packages.base import Package, Symbol
from webseek.corpora.packages.search import ECOSYSTEMS, NAMES, status_file
from webseek.corpora.packages.secrets import marker, masked
from webseek.corpora.search import search_folders
from webseek.extract.markdown import code_blocks, fenced
from webseek.system.worker import cap_memory

_PAGE_CHARS = MIB  # a longer module is written in parts
_UNUSED_SECONDS = 90 * 24 * 60 * 60
_LISTED_MEMBERS = 200


class _Manual:
    def __init__(self, package: Package, folder: Path, masker: Masker) -> None:
        self.progress = 0, 0
        self._package = package
        self._ecosystem = ECOSYSTEMS[package.ecosystem]
        self._folder = folder
        self._masker = masker
        self._draft = folder.with_name(f".{folder.name}.{os.getpid()}")

    def write(self) -> None:
        """The folder appears whole, or not at all."""
        names: dict[str, tuple[str, str]] = {}
        try:
            for path, body in self._ecosystem.documents(self._package):
                self._save(path if "." in Path(path).name else f"{path}.rst", body)
            for number, (module, symbols) in enumerate(self._ecosystem.api(self._package, self._report)):
                stem = re.sub(r"[^\w.-]+", ".", module).strip(".")[:100]
                for part, (text, named) in enumerate(self._pages(module, symbols), 1):
                    path = f"api/{stem}.md"
                    if (self._draft / path).exists():  # as an earlier part, or under a name in another letter case
                        path = f"api/{stem}-{number}-{part}.md"
                    self._save(path, text.encode())
                    for each in named:
                        names |= {name: (each.name, path) for name in (each.name, *each.aliases) if name not in names}
            self._save(NAMES, msgspec.json.encode(names))
            marker(self._draft, self._masker).touch()
            with suppress(OSError):  # another process was quicker
                self._draft.rename(self._folder)
        finally:
            shutil.rmtree(self._draft, ignore_errors=True)

    def _report(self, done: int, total: int) -> None:
        self.progress = done, total

    def _save(self, path: str, body: bytes) -> None:
        (self._draft / path).parent.mkdir(parents=True, exist_ok=True)
        (self._draft / path).write_bytes(masked(body, self._masker))

    def _pages(self, module: str, symbols: Iterable[Symbol]) -> Iterator[tuple[str, list[Symbol]]]:
        """Each page of a module, with the symbols on it."""
        title = f"# {one_line(module)} ({one_line(str(self._package))})\n"
        text = title
        named: list[Symbol] = []
        for symbol in symbols:
            if len(text) > _PAGE_CHARS:
                yield text, named
                text, named = title, []
            text += clean("".join(f"\n{block}\n" for block in self._entry(symbol, 2)))
            named += (symbol, *symbol.members)
        yield text, named

    def _entry(self, symbol: Symbol, level: int) -> Iterator[str]:
        yield f"{'#' * level} {symbol.name} {{#{symbol.name}}}"
        if symbol.signature:
            yield fenced(symbol.signature, self._ecosystem.LANGUAGE)
        if symbol.doc:
            yield _prose(clean(symbol.doc))
        if members := [member.name.rpartition(".")[2] for member in symbol.members[:_LISTED_MEMBERS]]:
            yield f"Members: {', '.join(members)}{', …' if len(symbol.members) > _LISTED_MEMBERS else ''}"
        for member in symbol.members:
            yield from self._entry(member, level + 1)


def _prose(doc: str) -> str:
    """A doc comment with nothing in it that would start a section, or leave a fence open."""
    parts, at = [], 0
    for start, end in (*code_blocks(f"{doc}\n."), (len(doc), len(doc))):
        text = re.sub(r"(?m)(?<=\S):?\n(?:-{3,}|={3,})[ \t]*$", ":", doc[at:start])
        parts += [re.sub(r"(?m)^(?=#{1,6}[ \t])", " ", text), doc[start:end]]
        if end > len(doc):
            parts[-1] = fenced(doc[start:].partition("\n")[2])
        at = end
    return "".join(parts)


def _remove_outdated(folder: Path) -> None:
    """Those of other versions in the same place, and any that has long gone unused."""
    place = folder.name.rsplit("-", 2)[1]
    for other in folder.parent.iterdir():
        with suppress(OSError):
            is_replaced = other != folder and other.name[0] != "." and f"-{place}-" in other.name
            limit = MAX_PACKAGE_SECONDS if other.name[0] == "." else _UNUSED_SECONDS
            if is_replaced or time.time() - other.stat().st_mtime > limit:
                shutil.rmtree(other) if other.is_dir() else other.unlink()


def main(package: Package, folder: Path, index_dir: Path, masker: Masker) -> None:
    faulthandler.dump_traceback_later(MAX_PACKAGE_SECONDS, exit=True)
    cap_memory(MAX_PACKAGE_MEMORY)
    manual, finished = _Manual(package, folder, masker), threading.Event()

    def beat() -> None:
        while not finished.wait(0.2):
            with suppress(OSError):
                status_file(folder).write_text(" ".join(map(str, manual.progress)))
        with suppress(OSError):  # Windows deletes no file that a search is reading; it goes with the outdated
            status_file(folder).unlink()

    heart = threading.Thread(target=beat)
    heart.start()
    try:
        _remove_outdated(folder)  # first, so that their indexes go when this manual's is made
        manual.write()
    finally:
        finished.set()
        heart.join()
    search_folders(package.name, [folder], index_dir, 1, masker=masker)


if __name__ == "__main__":
    main(
        msgspec.json.decode(sys.argv[1], type=Package),
        Path(sys.argv[2]),
        Path(sys.argv[3]),
        pickle.load(sys.stdin.buffer),
    )

"""Searching the manuals of installed packages. A manual is written on first use, and again after an upgrade."""

import hashlib
import os
import pickle
import re
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec
from msgspec.structs import replace

from webseek.core.limits import MAX_PACKAGE_MEMORY, MAX_PACKAGE_SECONDS, MIB
from webseek.core.masking import Masker
from webseek.core.model import Hit
from webseek.core.text import one_line, quoted, shorten
from webseek.core.version import __version__
from webseek.corpora.packages.base import Ecosystem, Package, Progress
from webseek.corpora.packages.node import environment as node
from webseek.corpora.packages.python import environment as python
from webseek.corpora.packages.secrets import mask_manual
from webseek.corpora.search import Found, mentions, search_folders
from webseek.system import paths

ECOSYSTEMS: dict[str, Ecosystem] = {"python": python, "node": node}
NAMES = "names.json"  # in a manual: each name of each symbol, with the name and the page that it stands under

_SILENT_SECONDS = 10  # a writer that has not reported for this long has died
_POLL_SECONDS = 0.02
_DAY_SECONDS = 24 * 60 * 60
_MENTIONS = 3  # of a symbol, after its own entry
_TITLE_WEIGHT = 70
_SNIPPET_WEIGHT = 1_200


def installed(name: str, project: Path) -> list[Package]:
    """What `name` means in this project: nothing, one package, or one of each ecosystem."""
    return [package for ecosystem in ECOSYSTEMS.values() if (package := ecosystem.find(name, project))]


def not_installed(name: str, project: Path) -> str:
    """The note for a name that means nothing here."""
    if node.is_damaged(name, project):
        return f"{quoted(name)} was not searched: its package.json is not valid JSON. Correct it, or install it again."
    names = {each for ecosystem in ECOSYSTEMS.values() for each in ecosystem.names(project) if each[0] != "."}
    if not names:
        return f"{quoted(name)} was not searched: this project has no .venv, venv or node_modules with packages."
    nearest = get_close_matches(name.lower(), names, cutoff=0.5)
    hint = f" The nearest names are {', '.join(map(quoted, nearest))}." if nearest else ""
    return f"{quoted(name)} is not installed in this project.{hint}"


def search_packages(
    question: str, packages: Sequence[Package], count: int, progress: Progress | None, wait: float, *, masker: Masker
) -> Found:
    """The best `count` sections and symbols, each package in turn. Waits up to `wait` seconds for first manuals."""
    deadline = time.monotonic() + wait
    writers = [_Writer(package, masker) for package in packages]
    rankings, notes, complete = [], [], True
    for package, writer in zip(packages, writers, strict=True):
        label = shorten(one_line(str(package)), _TITLE_WEIGHT)
        if writer.wait(deadline, progress):
            found = _search(question, writer.folder, count, progress, max(0, deadline - time.monotonic()), masker)
            rankings.append([_labelled(hit, label) for hit in found.hits])
            is_ready = found.complete
            if is_ready and not found.hits:
                notes.append(f"The docs of {label} have nothing on this.")
        elif is_ready := writer.has_failed:
            limits = f"{MAX_PACKAGE_SECONDS:g} s and {MAX_PACKAGE_MEMORY // MIB} MiB"
            notes.append(
                f"The docs of {label} could not be read within {limits}, or not be saved in {writer.folder.parent}."
            )
        if not is_ready:
            notes.append(f"The docs of {label} are still being indexed. Search again in a few seconds.")
        complete &= is_ready
    hits = [ranking[place] for place in range(count) for ranking in rankings if place < len(ranking)]
    return Found(hits[:count], notes, complete)


def status_file(folder: Path) -> Path:
    """While a manual is being written: how many of how many files are done."""
    return folder.with_name(f".{folder.name}.status")


class _Writer:
    """The process that writes a manual, unless that is there or another process is at it."""

    def __init__(self, package: Package, masker: Masker) -> None:
        label = re.sub(r"[^\w.]+", "-", str(package)).strip("-.")[:80]
        place, state = _digest(package.place + package.name), _digest(__version__ + package.version + package.stamp)
        self.folder = paths.make_home() / "packages" / f"{label}-{place}-{state}"
        self.has_failed = False
        self._package = package
        self._masker = masker
        self._process: subprocess.Popen[bytes] | None = None
        with suppress(OSError):
            if time.time() - self.folder.stat().st_mtime > _DAY_SECONDS:
                os.utime(self.folder)  # it is in use
        self._keep_going()

    def wait(self, deadline: float, progress: Progress | None) -> bool:
        """Whether the manual is there by `deadline`."""
        while not (self.has_failed or self.folder.is_dir()) and time.monotonic() < deadline:
            self._keep_going()
            with suppress(OSError, ValueError):
                done, total = map(int, status_file(self.folder).read_text().split())
                if progress and total:
                    progress(done, total + 1)  # the index is still to come
            time.sleep(_POLL_SECONDS)
        return self.folder.is_dir()

    def _keep_going(self) -> None:
        """Another search's writer that falls silent is replaced. Only our own can fail."""
        try:
            if self._is_at_work() or self.folder.is_dir():
                return
            if self._process:
                self.has_failed = True
            else:
                self._start(self._package)
        except OSError:
            self.has_failed = True

    def _is_at_work(self) -> bool:
        if self._process:
            return self._process.returncode is None
        try:
            return time.time() - status_file(self.folder).stat().st_mtime < _SILENT_SECONDS
        except OSError:
            return False

    def _start(self, package: Package) -> None:
        from webseek.system.workers import start_module

        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        status_file(self.folder).touch()
        arguments = msgspec.json.encode(package).decode(), str(self.folder), str(paths.home() / "docs")
        self._process = start_module(f"{__package__}.manual", *arguments, stdin=subprocess.PIPE)
        threading.Thread(target=self._process.wait, daemon=True).start()
        assert self._process.stdin
        with self._process.stdin as pipe:  # other users can see arguments
            pickle.dump(self._masker, pipe)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]


def _search(question: str, manual: Path, count: int, progress: Progress | None, wait: float, masker: Masker) -> Found:
    """A question that is a symbol's name gets that symbol's entry, and then the best few that mention it."""
    with suppress(OSError):  # the next search tries again
        mask_manual(manual, masker)
    index_dir = paths.home() / "docs"
    found = search_folders(question, [manual], index_dir, count, progress, wait, is_reference=True, masker=masker)
    name = question.strip("`() ")
    try:
        entry = _entry_named(name, manual)
    except (OSError, ValueError, msgspec.DecodeError):  # an upgrade has just replaced the manual
        entry = None
    if entry is None:
        return found
    others = [hit for hit in found.hits if unquote(hit.url) != unquote(entry.url) and mentions(hit.text, name)]
    return found._replace(hits=[entry, *others[:_MENTIONS]][:count])


def _entry_named(typed: str, manual: Path) -> Hit | None:
    """A symbol's entry, from the end of any of its names: `Client.get`, `z.object`."""
    if not re.fullmatch(r"[\w$@/:.-]+", typed):
        return None
    names = msgspec.json.decode((manual / NAMES).read_bytes(), type=dict[str, tuple[str, str]])

    def nearest(ending: str) -> tuple[str, str] | None:
        meant = [name for name in names if name.endswith(ending) and name[: -len(ending)][-1:] in ("", ".", ":")]
        return names[min(meant, key=lambda name: (name.count("."), name != names[name][0]))] if meant else None

    owner, _, member = typed.rpartition(".")
    place = nearest(typed)
    if not place and owner and (owners_place := nearest(owner)):
        place = names.get(f"{owners_place[0]}.{member}")
    if not place:
        return None
    name, page = place[0], manual.resolve() / place[1]
    text = page.read_text("utf-8")
    start = text.index(f" {{#{name}}}\n")
    body = re.split(r"\n\n#{2,3} \S+ \{#", text[text.index("\n", start) :], maxsplit=1)[0].strip()
    url = f"{page.as_uri()}#{quote(name, '/:@$')}"
    return Hit(url, name, shorten(body, _SNIPPET_WEIGHT), text=f"## {name}\n\n{body}")


def _labelled(hit: Hit, label: str) -> Hit:
    return replace(hit, title=f"{shorten(hit.title.partition(' · ')[0], _TITLE_WEIGHT)} · {label}")

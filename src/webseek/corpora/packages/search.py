"""Finding the packages that a project has installed, and searching their docs."""

import time
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from webseek.core.masking import Masker
from webseek.core.text import one_line, quoted, shorten
from webseek.corpora.packages import ranking
from webseek.corpora.packages.base import Package
from webseek.corpora.packages.corpus import ECOSYSTEMS, PackageDocs
from webseek.corpora.packages.node import environment as node
from webseek.corpora.search import Matches, Source, search_corpora
from webseek.retrieval.index.corpus import Progress
from webseek.retrieval.index.storage import Storage

_LABEL_SIZE = 70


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
    question: str,
    packages: Sequence[Package],
    storage: Storage,
    count: int,
    progress: Progress | None,
    wait: float,
    *,
    masker: Masker,
) -> Matches:
    """The best `count` sections and symbols. Waits up to `wait` seconds for docs that are not indexed yet."""
    deadline = time.monotonic() + wait
    storage = storage.writable()
    labels = [shorten(one_line(str(package)), _LABEL_SIZE) for package in packages]
    sources = [
        Source(PackageDocs(package, storage), f"The package {label}", label)
        for package, label in zip(packages, labels, strict=True)
    ]
    matches = search_corpora(question, sources, storage, count, progress, deadline, masker, ranking.search)
    if matches.complete and matches.searched and not matches.hits:
        matches.notes.insert(0, f"The docs of {' and '.join(labels)} have nothing on this.")
    return matches

"""Finding the packages that a project has installed, and searching their docs."""

import sys
import time
from collections.abc import Sequence
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from webseek.core.masking import Masker
from webseek.core.text import quoted
from webseek.corpora.packages import ranking
from webseek.corpora.packages.address import REGISTRIES, PackageAddress
from webseek.corpora.packages.base import Package
from webseek.corpora.packages.corpus import ECOSYSTEMS, PackageDocs, import_name, is_large, label_of
from webseek.corpora.packages.lookup import listing
from webseek.corpora.packages.node import environment as node
from webseek.corpora.packages.python import environment as python
from webseek.corpora.packages.python.generated_names import has_compiled_api, makes_api_from_data
from webseek.corpora.packages.source_search import has_entry, with_source
from webseek.corpora.search import Matches, Source, search_corpora
from webseek.retrieval.hits import SectionHit
from webseek.retrieval.index.corpus import Progress
from webseek.retrieval.index.storage import Storage
from webseek.retrieval.question import parse_question
from webseek.retrieval.weights import WEIGHTS, Weights

_MADE_AT_RUN_TIME = (
    "{} makes classes and methods at run time, from data files, so its docs here lack those. "
    "For one of them, search the web, or the package's stubs if the project has them."
)
_COMPILED = "Part of {} is compiled and has no stubs, so its docs here lack that part. For it, search the web."
_FIRST_LOOK_SECONDS = 0.7  # in which the indexing job starts, and may index a README and the likeliest modules


def installed(name: str, project: Path) -> list[Package]:
    """What `name` means in this project: nothing, one package, or one of each ecosystem."""
    return [package for ecosystem in ECOSYSTEMS.values() if (package := ecosystem.find(name, project))]


def not_installed(name: str, project: Path) -> str:
    """The note for a name that means nothing here. It says where the name was looked for."""
    if node.is_damaged(name, project):
        return f"{quoted(name)} was not searched: its package.json is not valid JSON. Correct it, or install it again."
    if name.startswith("node:"):
        return f"{quoted(name)} was not searched: Node's modules are read from @types/node, which is not installed."
    places = [place for ecosystem in ECOSYSTEMS.values() for place in ecosystem.environments(project)]
    if name in sys.stdlib_module_names and python.environments(project):
        return f"{quoted(name)} was not searched: this module of Python's standard library has no source here."
    if not (looked := listing((place.path for place in places if place.role in ("own", "guess")), project)):
        return (
            f"{quoted(name)} was not searched: this project has no environment. Looked for a virtual environment and"
            " node_modules in it, for one that Poetry, Pipenv, PDM, Hatch or conda keeps, and for an active one."
        )
    names = {each for ecosystem in ECOSYSTEMS.values() for each in ecosystem.names(project) if each[0] != "."}
    if name in names:
        return (
            f"{quoted(name)} was not searched: in {looked} it has no package.json, or is a link that git tracks"
            " or that does not lead to your own checkout of that name."
        )
    nearest = get_close_matches(name.lower(), names, cutoff=0.5)
    hint = f" The nearest names are {', '.join(map(quoted, nearest))}." if nearest else ""
    return f"{quoted(name)} is not installed in this project (looked in {looked}).{hint}"


def search_packages(
    question: str,
    packages: Sequence[Package],
    storage: Storage,
    count: int,
    progress: Progress | None,
    wait: float,
    *,
    masker: Masker,
    is_patient: bool = False,
    weights: Weights = WEIGHTS,
) -> Matches:
    """The best `count` entries, sections and lines of source. Waits up to `wait` seconds for docs to be indexed.

    Unless `is_patient`, a large package is not waited for when its source or the start of its index has an answer.
    """
    began = time.monotonic()
    storage, packages = storage.writable(), _told_apart(packages)
    sources = [
        Source(PackageDocs(each, storage, question), f"The package {label_of(each)}", label_of(each))
        for each in packages
    ]
    search = partial(ranking.search, weights=weights)

    def in_docs(seconds: float) -> Matches:
        return search_corpora(question, sources, storage, count, progress, began + seconds, masker, search)

    def completed(docs: Matches) -> Matches:
        is_indexed = docs.complete and docs.searched
        hits, notes = with_source(question, docs.hits, packages, count, masker, is_indexed=is_indexed, weights=weights)
        hits = [_with_short_address(hit, packages) for hit in hits]
        if is_indexed and not hits:
            notes.insert(0, f"The docs of {' and '.join(map(label_of, packages))} have nothing on this.")
        doubts = [note for each in packages for note in each.notes]
        notes += (
            _MADE_AT_RUN_TIME.format(label_of(each)) for each in packages if makes_api_from_data(each, python.files)
        )
        if is_indexed and not (hits and all(has_entry(hits, name) for name in parse_question(question).names)):
            notes += (_COMPILED.format(label_of(each)) for each in packages if has_compiled_api(each, python.files))
        return docs._replace(hits=hits, notes=doubts + docs.notes + notes, searched=docs.searched or bool(hits))

    docs = in_docs(min(wait, _FIRST_LOOK_SECONDS))
    if not (docs.complete or is_patient) and any(map(is_large, packages)) and (early := completed(docs)).hits:
        return early._replace(is_enough=True)
    return completed(docs if docs.complete else in_docs(wait))


def _told_apart(packages: Sequence[Package]) -> list[Package]:
    """`packages`, with the registry in the addresses of those that have the same name."""
    specs = [(each.spec or each.name).lower() for each in packages]
    return [
        replace(each, spec=f"{REGISTRIES[each.ecosystem]}:{spec}") if specs.count(spec) > 1 else each
        for each, spec in zip(packages, specs, strict=True)
    ]


def _with_short_address(hit: SectionHit, packages: Sequence[Package]) -> SectionHit:
    """An API entry needs no page in its address, nor the package's name a second time."""
    if not (ranking.is_api_entry(hit) and (address := PackageAddress.parse(hit.url))):
        return hit
    name = next(import_name(each) for each in packages if (each.spec or each.name) == address.spec)
    return replace(hit, url=str(PackageAddress(address.spec, anchor=address.anchor.removeprefix(f"{name}."))))

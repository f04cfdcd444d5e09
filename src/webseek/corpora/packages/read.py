"""Finding what a `pkg:` address names: a page of a package's docs, or one of its own source files."""

import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from webseek.core.errors import ReadError, UsageError
from webseek.core.masking import Masker
from webseek.core.text import quoted
from webseek.corpora.packages.address import PackageAddress
from webseek.corpora.packages.base import Package, read_plain
from webseek.corpora.packages.corpus import PackageDocs, import_name
from webseek.corpora.packages.registry.spec import parse
from webseek.corpora.packages.search import installed, not_installed
from webseek.corpora.packages.sources import is_source_path, source_files
from webseek.retrieval.index import database
from webseek.retrieval.index.candidates import OpenIndex, load, named_entries
from webseek.retrieval.index.live import LiveIndex, wait_for
from webseek.retrieval.index.storage import Storage
from webseek.retrieval.names import last_part
from webseek.retrieval.question import parse_question

_RETRY_SECONDS = 0.1
_ENTRY = """
    SELECT address, anchor FROM names JOIN sections ON section = sections.id JOIN documents ON document = documents.id
    WHERE name = ? AND anchor IN (?, ?) ORDER BY length(anchor) DESC
"""
_PAGE = "SELECT address, '' FROM documents WHERE address = ?"
_FIRST_PAGE = "SELECT address, '' FROM documents ORDER BY address NOT LIKE 'readme%', id"


class PackageFile(NamedTuple):
    address: PackageAddress  # with its anchor in full
    package: Package
    file: Path
    body: bytes
    is_source: bool = False


def open_address(
    address: PackageAddress, project: Path, storage: Storage, masker: Masker, deadline: float
) -> PackageFile:
    """The file at `address`. Docs that are not indexed yet are waited for until `deadline`."""
    packages = _packages(address.spec, project, storage)
    if is_source_path(path := unquote(address.path)):
        return _source_file(address, path, packages)
    storage = storage.writable()
    indexes = {package: LiveIndex(PackageDocs(package, storage), storage, masker) for package in packages}
    while True:
        wait_for(list(indexes.values()), min(deadline, time.monotonic() + _RETRY_SECONDS))
        is_final = all(index.is_complete or index.has_failed for index in indexes.values())
        for package, index in indexes.items():
            with suppress(sqlite3.DatabaseError, OSError), database.reading(index.files) as db:
                if found := _find(db, address, package, may_guess=is_final):
                    page, anchor = found
                    file = index.files.folder / unquote(page)
                    shown = address._replace(anchor=quote(anchor, "$/@:")) if anchor else address._replace(path=page)
                    return PackageFile(shown, package, file, file.read_bytes())
        names, part = " and ".join(map(str, packages)), quoted(unquote(address.path or address.anchor))
        if is_final:
            raise ReadError(f"The docs of {names} have no {part}. Search the package for it.", "not_found")
        if time.monotonic() >= deadline:
            raise ReadError(f"{names} is still being indexed, and has no {part} yet. Try again shortly.", "timeout")


def _packages(spec: str, project: Path, storage: Storage) -> list[Package]:
    try:
        wanted = parse(spec)
        if wanted.version:
            from webseek.corpora.packages.registry.resolve import on_disk

            if packages := [each.package for _, each in on_disk(spec, project, storage) if each.package]:
                return packages
            raise ReadError(f"{quoted(spec)} is not on disk. Search that version first.", "not_found")
    except UsageError as error:
        raise ReadError(str(error), "not_found") from None
    if not wanted.name:
        raise ReadError("The address names no package. Write it as a search result gives it.", "not_found")
    if packages := [each for each in installed(wanted.name, project) if wanted.ecosystem in ("", each.ecosystem)]:
        return packages
    raise ReadError(not_installed(wanted.name, project), "not_found")


def _source_file(address: PackageAddress, path: str, packages: list[Package]) -> PackageFile:
    for package in packages:
        if (file := source_files(package).get(path)) and (body := read_plain(file)):
            return PackageFile(address, package, file, body, is_source=True)
    if checkout := next((each for each in packages if each.is_checkout), None):
        raise ReadError(f"{checkout} is a checkout, so only its signatures and docs are read.", "refused")
    raise ReadError(f"{quoted(path)} is not one of the source files of {packages[0]}.", "not_found")


def _find(
    db: sqlite3.Connection, address: PackageAddress, package: Package, *, may_guess: bool
) -> tuple[str, str] | None:
    """The page for `address`, and the full anchor if it names an entry. A guess is an alias, or the end of a name."""
    found: tuple[str, str] | None
    if address.path:
        found = db.execute(_PAGE, [quote(unquote(address.path))]).fetchone()
    elif not (name := unquote(address.anchor)):
        found = db.execute(_FIRST_PAGE).fetchone()
    else:
        found = db.execute(_ENTRY, [last_part(name), f"{import_name(package)}.{name}", name]).fetchone()
        guesses = named_entries(parse_question(name), [OpenIndex(db)], [], api_only=True) if may_guess else ()
        found = found or next(((each.address, each.hit.anchor) for each in map(load, guesses)), None)
    return found

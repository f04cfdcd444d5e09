"""A package's own source files: the only ones that are searched, or read for a caller."""

import re
from pathlib import Path

from webseek.corpora.packages.base import Package, files_under
from webseek.corpora.packages.corpus import ECOSYSTEMS, import_name

_SOURCE = re.compile(r"\.(?:pyi?|[cm]?[jt]sx?)$")
_NOT_OWN = re.compile(
    r"(?i)(?:^|/)(?:\.\.|node_modules|_{0,2}(?:tests?|mocks|fixtures)_{0,2}|_?vendor(?:ed)?|compiled|third_party"
    r"|examples?|benchmarks?|coverage)/|\.(?:min|test|spec|test-d|tst)\.\w+$"
)


def is_source_path(path: str) -> bool:
    return bool(_SOURCE.search(path))


def source_files(package: Package) -> dict[str, Path]:
    """Each source file by the path in its address. A checkout has none, since it may hold its owner's secrets."""
    if package.is_checkout:
        return {}
    place = Path(package.place)
    if package.ecosystem == "node":  # the docs are generated from its declarations alone
        files = {path: place / path for path in files_under(place)}
    else:
        files = ECOSYSTEMS[package.ecosystem].files(package)
    own = {path: file for path, file in files.items() if is_source_path(path) and not _NOT_OWN.search(path)}
    top = f"{import_name(package)}/"
    return {path if path.removeprefix(top) in own else path.removeprefix(top): file for path, file in own.items()}

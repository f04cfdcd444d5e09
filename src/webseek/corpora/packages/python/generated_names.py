"""The parts of an API that are not in a package's source: those made at run time, and those that are compiled."""

import re
from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import Path

from webseek.corpora.packages.base import Package, listed, text_of

_MIN_DATA_FILES = 5
_MAX_SEARCHED_FILES = 100  # such a package has little source of its own
_MAKES_NAMES = re.compile(r"[ (]type\(\s*(?:str\()?\w*name\)?,")
_COMPILED = re.compile(r"(?m)^([\w/]+)(?:\.[\w-]+)?\.(?:so|pyd),")
_STAR_IMPORT = re.compile(r"(?m)^ *from (\w+) import \*")


def compiled_modules(package: Package) -> set[str]:
    """The dotted names of a distribution's extension modules."""
    return {path.replace("/", ".") for path in _COMPILED.findall(text_of(Path(package.place, "RECORD")))}


def has_compiled_api(package: Package, files: Callable[[Package], Mapping[str, Path]]) -> bool:
    """Whether public names come from a compiled module with neither source nor stubs, as `lxml.etree`'s do."""
    if package.ecosystem != "python" or not (package.is_stdlib or compiled_modules(package)):
        return False
    sources = files(package)
    if package.is_stdlib:
        present = {name.removesuffix(".py") for name in listed(Path(package.place).parent)}
        return any(name not in present for file in sources.values() for name in _STAR_IMPORT.findall(text_of(file)))
    readable = {path.rpartition(".")[0].replace("-stubs/", "/").replace("/", ".") for path in sources}
    return any("._" not in f".{name}" and "__mypyc" not in name for name in compiled_modules(package) - readable)


def makes_api_from_data(package: Package, files: Callable[[Package], Mapping[str, Path]]) -> bool:
    """Whether it ships JSON files and builds classes whose names are not in its source."""
    if package.ecosystem != "python" or text_of(Path(package.place, "RECORD")).count(".json") < _MIN_DATA_FILES:
        return False
    sources = (file for path, file in files(package).items() if path.endswith(".py"))
    return any(_MAKES_NAMES.search(text_of(file)) for file in islice(sources, _MAX_SEARCHED_FILES))

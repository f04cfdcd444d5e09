"""Telling a package that makes its API at run time, as boto3 does, so that a reply can say what the docs lack."""

import re
from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import Path

from webseek.corpora.packages.base import Package, text_of

_MIN_DATA_FILES = 5
_MAX_SEARCHED_FILES = 100  # such a package has little source of its own
_MAKES_NAMES = re.compile(r"[ (]type\(\s*(?:str\()?\w*name\)?,")


def makes_api_from_data(package: Package, files: Callable[[Package], Mapping[str, Path]]) -> bool:
    """Whether it ships JSON files and builds classes whose names are not in its source."""
    if package.ecosystem != "python" or text_of(Path(package.place, "RECORD")).count(".json") < _MIN_DATA_FILES:
        return False
    sources = (file for path, file in files(package).items() if path.endswith(".py"))
    return any(_MAKES_NAMES.search(text_of(file)) for file in islice(sources, _MAX_SEARCHED_FILES))

"""Which installed packages a query asks for: by the `package` argument, and by `package:NAME` among its words."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from webseek.core.errors import UsageError
from webseek.core.limits import MAX_PACKAGES

if TYPE_CHECKING:
    from webseek.core.model import Query
    from webseek.corpora.packages.base import Package

PACKAGE = "package"  # the `provider` of such a result, and of the attempt

_OPERATOR = re.compile(r"(?<!\S)package:((?:@[\w.~-]+/)?[\w.~-]*[\w~])[,;]?(?!\S)", re.IGNORECASE)


class PackageRequest(NamedTuple):
    words: str  # the query without the operators that counted
    packages: list[Package]
    notes: list[str]


def take_packages(words: str, query: Query) -> PackageRequest:
    """The operator counts only for a name that is installed. Any other, such as Dart's `package:http`, is text."""
    operators = list(dict.fromkeys(_OPERATOR.findall(words)))[:MAX_PACKAGES]
    if not (query.caller.project and query.caller.trusted and (query.packages or operators)):
        return PackageRequest(words, [], [])
    if len(query.packages) > MAX_PACKAGES:
        raise UsageError(f"Give at most {MAX_PACKAGES} packages.")
    from webseek.corpora.packages.search import installed, not_installed

    try:
        project = Path(os.path.realpath(query.caller.project))
    except OSError:
        return PackageRequest(words, [], ["No package was searched: the working directory has been deleted."])
    found = {name: installed(name.strip()[:214], project) for name in (*query.packages, *operators)}
    notes = [not_installed(name, project) for name in query.packages if not found[name]]
    rest = " ".join(_OPERATOR.sub(lambda operator: "" if found.get(operator[1]) else operator[0], words).split())
    packages = list(dict.fromkeys(package for each in found.values() for package in each))
    return PackageRequest(rest or " ".join(operators), packages, notes)

"""Which packages a query asks for: by the `package` argument, and by `package:NAME` among its words."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from webseek.core.errors import UsageError
from webseek.core.limits import MAX_PACKAGES

if TYPE_CHECKING:
    from webseek.core.model import Query
    from webseek.corpora.packages.base import Package
    from webseek.corpora.packages.registry.request import VersionRequest
    from webseek.corpora.packages.registry.spec import Spec

PACKAGE = "package"  # the `provider` of such a result, and of the attempt

_OPERATOR = re.compile(
    r"(?<!\S)package:((?:pypi:|npm:)?(?:@[\w.~-]+/)?[\w.~-]*[\w~](?:(?:@|==)\S*?(?:\.\.|[^\s.,;?]))?)[.,;?]?(?!\S)",
    re.IGNORECASE,
)


class PackageRequest(NamedTuple):
    words: str  # the query without the operators that counted
    packages: list[Package | VersionRequest]
    notes: list[str]


def take_packages(words: str, query: Query) -> PackageRequest:
    """The operator counts for a name that is installed or has a version. Another, as Dart's `package:http`, is text."""
    operators = list(dict.fromkeys(_OPERATOR.findall(words)))[:MAX_PACKAGES]
    if not (query.caller.project and query.caller.trusted and (query.packages or operators)):
        return PackageRequest(words, [], [])
    if len(query.packages) > MAX_PACKAGES:
        raise UsageError(f"Give at most {MAX_PACKAGES} packages.")
    from webseek.corpora.packages.registry.spec import parse
    from webseek.corpora.packages.search import not_installed

    try:
        project = Path(os.path.realpath(query.caller.project))
    except OSError:
        return PackageRequest(words, [], ["No package was searched: the working directory has been deleted."])
    found: dict[str, Sequence[Package | VersionRequest]] = {}
    names, notes = [], []
    for typed in dict.fromkeys((*query.packages, *operators)):
        try:
            spec = parse(typed)
            found[typed] = _find(spec, project)
        except UsageError as error:
            notes.append(str(error))
            continue
        names.append(spec.name)
        if typed in query.packages and not found[typed]:
            notes.append(not_installed(spec.name, project))
    rest = " ".join(_OPERATOR.sub(lambda operator: "" if found.get(operator[1]) else operator[0], words).split())
    packages = list(dict.fromkeys(package for each in found.values() for package in each))
    return PackageRequest(rest or " ".join(names), packages, notes)


def with_names(words: str, packages: Sequence[Package | VersionRequest]) -> str:
    """The query for a web search, which knows nothing of `packages`. The project's own code is not named."""
    from webseek.corpora.packages.base import Package

    terms = []
    for each in packages:
        if not isinstance(each, Package):
            if not each.is_local:
                terms += [each.name, " to ".join(filter(None, each.wanted))]
        elif not each.is_checkout:
            name = each.name.replace("@types/node", "node")
            terms += ["python", name] if each.is_stdlib else [name]
    typed = set(re.split(r"[\s,;:?`'\"]+", words.lower()))
    return " ".join([*(term for term in dict.fromkeys(terms) if term.lower() not in typed), words])


def _find(spec: Spec, project: Path) -> Sequence[Package | VersionRequest]:
    if spec.version:
        from webseek.corpora.packages.registry.request import requests_for

        return requests_for(spec, project)
    from webseek.corpora.packages.search import installed

    return [each for each in installed(spec.name, project) if spec.ecosystem in ("", each.ecosystem)]

"""Which packages a query asks for: by the `package` argument, and by `package:NAME` among its words."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from webseek.core.errors import UsageError
from webseek.core.limits import MAX_PACKAGES
from webseek.core.text import quoted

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


def with_names(words: str, packages: Sequence[Package | VersionRequest], project: Path) -> tuple[str, list[str]]:
    """The query for a web search, with the names of those `packages` that are public, and a note on the others."""
    from webseek.corpora.packages.base import Package
    from webseek.corpora.packages.registry.visibility import is_public

    typed = set(re.split(r"[\s,;:?`'\"]+", words.lower()))
    terms, withheld = [], []
    for each in packages:
        installed = each if isinstance(each, Package) else each.installed
        name = each.name.replace("@types/node", "node")
        if name.lower() not in typed and not is_public(each.name, each.ecosystem, installed, project):
            withheld.append(name)
        elif isinstance(each, Package):
            terms += ["python", name] if each.is_stdlib else [name]
        else:
            terms += [name, " to ".join(filter(None, each.wanted))]
    notes = [
        f"The web was searched without the name {quoted(name)}, which is not known to be public. "
        "Put it in the query to send it."
        for name in dict.fromkeys(withheld)
    ]
    return " ".join([*(term for term in dict.fromkeys(terms) if term.lower() not in typed), words]), notes


def _find(spec: Spec, project: Path) -> Sequence[Package | VersionRequest]:
    if spec.version:
        from webseek.corpora.packages.registry.request import requests_for

        return requests_for(spec, project)
    from webseek.corpora.packages.search import installed

    return [each for each in installed(spec.name, project) if spec.ecosystem in ("", each.ecosystem)]

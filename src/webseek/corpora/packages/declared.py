"""What a project's lock files and manifests say about a dependency, whether or not it is installed."""

from pathlib import Path

from webseek.corpora.packages.base import Declared
from webseek.corpora.packages.node import manifests as node
from webseek.corpora.packages.project import members, upward
from webseek.corpora.packages.python import manifests as python


def declared(name: str, project: Path) -> list[Declared]:
    """Every mention of `name`. In each ecosystem, exact versions come first, and then the nearest folder."""
    found: list[Declared] = []
    for ecosystem in (python, node):
        folders = (*upward(project), *members(project, ecosystem.FILES))
        mentions = [each for folder in folders for each in ecosystem.declared_in(name, folder)]
        found += sorted(mentions, key=lambda each: each.source == "registry" and not each.version)
    return found

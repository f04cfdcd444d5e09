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
        mentions = [each for folder in upward(project) for each in ecosystem.declared_in(name, folder)]
        others = (each for folder in members(project, ecosystem.FILES) for each in ecosystem.declared_in(name, folder))
        # Another folder's manifest that cannot be parsed is likely a template or a test's fixture.
        mentions += (each for each in others if each.source != "unknown" or "lock" in Path(each.file).name)
        found += sorted(mentions, key=lambda each: each.source == "registry" and not each.version)
    return found


def declared_for(name: str, ecosystem: str, project: Path) -> list[Declared]:
    """The mentions of `name` in one ecosystem's files."""
    return [each for each in declared(name, project) if each.ecosystem == ecosystem]


def declaring_files(ecosystem: str, project: Path) -> list[Path]:
    """The files that `declared` reads for one ecosystem, the nearest first."""
    manifests = python if ecosystem == "python" else node
    folders = (*upward(project), *members(project, manifests.FILES))
    return [file for folder in folders for file in manifests.files_in(folder)]

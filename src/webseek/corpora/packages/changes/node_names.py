"""Whether a dotted name can be imported from one version of an npm package, even though its API does not list it."""

from webseek.corpora.packages.base import Package
from webseek.corpora.packages.changes.model import GONE, WORKS, Verdict
from webseek.corpora.packages.corpus import import_name
from webseek.corpora.packages.node import environment
from webseek.corpora.packages.node.imports import Origin, Program
from webseek.corpora.packages.node.resolution import Tree, trees_of
from webseek.corpora.packages.node.scopes import WHOLE


def api_tree(package: Package) -> Tree | None:
    """The files from which its API is read."""
    return next((tree for tree in trees_of(package) if tree.entries()), None)


class NodeNames:
    """Follows exports and namespaces. The members of classes and interfaces are not looked at."""

    def __init__(self, package: Package) -> None:
        self._name, self._tree, self._program = import_name(package), api_tree(package), Program(environment.dependency)
        self.modules = {self._name + path[1:] for path in (self._tree.entries() if self._tree else ())}

    def look_up(self, name: str) -> Verdict:
        path, *rest = name.removeprefix(self._name).split(".")
        if not (self._tree and name.startswith(self._name)):
            return GONE
        while rest and rest[0] in ("js", "mjs", "cjs"):
            path += f".{rest.pop(0)}"
        if not (file := self._tree.entry(f".{path}")):
            return GONE
        origin: Origin | None = Origin(self._program.scope(self._tree, file), WHOLE)
        for step in rest:
            if not (origin and (inside := origin.inside) and step in self._program.providers(inside)):
                return GONE
            origin = self._program.exported(inside, step)
        return WORKS

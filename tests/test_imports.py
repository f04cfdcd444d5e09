"""No module imports itself by way of others. Imports inside functions and under TYPE_CHECKING count."""

import ast
from graphlib import TopologicalSorter

from support.user import ROOT

SOURCE = ROOT / "src"
FILES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.glob("webseek/**/*.py")
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = (f"{node.module}.{each.name}" for each in node.names)
            yield from (name if name in FILES else node.module for name in names)


def test_there_is_no_import_cycle():
    graph = {module: set(imports(path)) for module, path in FILES.items()}
    assert "webseek.server.mcp.runner" in graph["webseek.server.mcp.stdio"]  # a late import is seen
    TopologicalSorter(graph).prepare()  # raises CycleError, which names the modules

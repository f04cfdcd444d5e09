"""The dependencies that an unpacked package's API is made of, found before any of them is on disk.

The API extractors can follow an import only into a package that is there, so this goes by the imports' text.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from webseek.core.data import dig
from webseek.corpora.packages.base import Package, files_under, text_of
from webseek.corpora.packages.corpus import ECOSYSTEMS
from webseek.corpora.packages.node.resolution import manifest_of
from webseek.corpora.packages.python.metadata import metadata_of
from webseek.corpora.packages.registry.manager import Dependency
from webseek.corpora.packages.registry.spec import is_name

_RANGE = re.compile(r"[\w.^~<>=|*+ -]{1,200}", re.ASCII)
_EXPORT_FROM = re.compile(r"""\bexport\s+(?:type\s+)?(?:\*(?:\s+as\s+[\w$]+)?|\{[^{}]*\})\s*from\s*["']([^"'\n]+)""")
_IMPORT = re.compile(r"""\bimport\s+([\w$\s{},*]{1,2000}?)\s*(?:\bfrom|=\s*require\()\s*["']([^"'\n]+)""")
_EXPOSED = re.compile(
    r"\b(?:extends|typeof|export\s+default)\s+([\w$]+)|=\s*([\w$]+)|\bexport\s+(?:type\s+)?\{([^{}]*)\}"
)
_DECLARATIONS = re.compile(r"\.d\.[cm]?ts$")


def reexported(package: Package) -> list[Dependency]:
    """The declared dependencies whose names `package` exports or inherits from. Each is a registry's."""
    return list(_python(package) if package.ecosystem == "python" else _node(Path(package.place)))


def has_types(package: Package) -> bool:
    return any(map(_DECLARATIONS.search, files_under(Path(package.place))))


def types_name(name: str) -> str:
    return "@types/" + name.lower().removeprefix("@").replace("/", "__")


def _python(package: Package) -> Iterator[Dependency]:
    from packaging.requirements import Requirement

    by_module = {}
    for line in metadata_of(package).get_all("Requires-Dist", []):
        with suppress(ValueError):
            each = Requirement(str(line))
            is_plain = not each.url and is_name(each.name, "python") and "===" not in str(each.specifier)
            if is_plain and (not each.marker or each.marker.evaluate({"extra": ""})):
                module = re.sub(r"[-.]", "_", each.name.lower())
                by_module[module] = by_module[re.sub(r"^py(?:thon_)?", "", module)] = each
    by_module.pop("typing_extensions", None)  # its classes are bases of many, and part of no API
    mentions = re.compile(rf"\b(?:from|import) (?:{'|'.join(by_module)})\b", re.IGNORECASE)
    modules: set[str] = set()
    for path, file in ECOSYSTEMS["python"].files(package).items() if by_module else ():
        if path.endswith((".py", ".pyi")) and mentions.search(source := text_of(file)):
            modules |= _exposed_modules(source, is_init=file.stem == "__init__")
    used = (each for module, each in by_module.items() if module in modules)
    return iter(dict.fromkeys(Dependency(each.name, str(each.specifier)) for each in used))


def _exposed_modules(source: str, is_init: bool) -> set[str]:
    """The top-level modules from which `source` re-exports a name, or takes a base class."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return set()
    bases = (base for node in nodes if isinstance(node, ast.ClassDef) for base in node.bases)
    exposed = {name.id for base in bases for name in ast.walk(base) if isinstance(name, ast.Name)}
    for node in nodes:
        if isinstance(node, ast.Assign) and any(getattr(target, "id", "") == "__all__" for target in node.targets):
            exposed |= {str(each.value) for each in ast.walk(node.value) if isinstance(each, ast.Constant)}
    modules = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            modules |= {each.name for each in node.names if (each.asname or each.name.partition(".")[0]) in exposed}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names = node.names
            if is_init or any(
                each.name in ("*", each.asname) or (each.asname or each.name) in exposed for each in names
            ):
                modules.add(node.module)
    return {module.partition(".")[0].lower() for module in modules}


def _node(root: Path) -> Iterator[Dependency]:
    import nodesemver

    imported: set[str] = set()
    for path in filter(_DECLARATIONS.search, files_under(root)):
        source = text_of(root / path)
        imported |= set(_EXPORT_FROM.findall(source))
        if imports := [(names, module) for names, module in _IMPORT.findall(source) if module[0] != "."]:
            exposed = {word for groups in _EXPOSED.findall(source) for word in re.findall(r"[\w$]+", " ".join(groups))}
            exposed -= {"as", "type"}
            imported |= {module for names, module in imports if exposed.intersection(re.findall(r"[\w$]+", names))}
    names = {"/".join(module.split("/")[: 2 if module[0] == "@" else 1]) for module in imported}
    manifest = manifest_of(root)
    for name in sorted(name for name in names if is_name(name, "node")):
        for each in (types_name(name), name):
            wanted = dig(manifest, "dependencies", each) or dig(manifest, "peerDependencies", each)
            # Anything but a range would be git, a path or an address, where npm may run a script.
            if (
                isinstance(wanted, str)
                and _RANGE.fullmatch(wanted)
                and (plain := nodesemver.valid_range(wanted, False))
            ):
                if not re.search(r"(?i)\.(?:tgz|tar|gz)$", plain):
                    yield Dependency(each, plain)
                break

"""Which file of declarations serves each path that can be imported from a package."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from webseek.corpora.packages.base import Package, files_under, is_file, listed, table, text_of

_EXTENSION = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
_TYPED = (".d.ts", ".d.mts", ".d.cts", "/index.d.ts", ".ts", ".tsx", ".mts", "/index.ts", "/index.tsx")
_UNTYPED = (".js", ".mjs", ".cjs", "/index.js")
_MAX_CONDITION_NESTING = 8
_MAX_SCRIPTS_BESIDE_TYPES = 100  # each file that may be read is hashed before the first search


def manifest_of(root: Path) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text_of(root / "package.json"), type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return {}


class Tree:
    """The files of one package, or of the `@types` package that describes it."""

    def __init__(self, package: Package, root: Path, is_typed: bool = True, is_dependency: bool = False) -> None:
        self.package, self.root, self.is_typed = package, root, is_typed
        self._manifest = manifest_of(root)
        label = (
            str(package)
            if root == Path(package.place)
            else f"{self._manifest.get('name')} {self._manifest.get('version')}"
        )
        self.source = label if is_dependency else ""
        self.shows_values = not package.is_checkout

    def file(self, target: str) -> str | None:
        """The file to read for a path inside the package. A workspace may have only its source."""
        stem = posixpath.normpath(_EXTENSION.sub("", target))
        if re.search(r"^/|[:\\\0]|(?:^|/)(?:\.(?!$)|node_modules/)", stem):
            return None
        if not (self.is_typed or self._has_javascript):
            return None
        endings = _TYPED if self.is_typed else _UNTYPED
        preferred = [each for each in endings if target[-3:-2] in ("m", "c") and each[-3] == target[-3]]
        for ending in (*preferred, *endings):
            if is_file(self.root / (stem + ending)):
                return posixpath.normpath(stem + ending)
        return None

    def entry(self, subpath: str) -> str | None:
        """The file that the newest TypeScript reads for "." or "./path", or None if that cannot be imported."""
        targets: list[str] = []
        if self._exports and not (targets := _mapped(self._exports, subpath)):
            return None
        mains = (self._manifest.get(field) for field in ("types", "typings", "main"))
        paths = [*(each for each in mains if isinstance(each, str)), "index"] if subpath == "." else [subpath]
        for path in map(posixpath.normpath, paths):
            targets += [*_mapped(self._types_versions, path), *([path] if subpath == "." or not self._exports else [])]
        if subpath == "." and self.package.is_checkout:
            targets.append("src/index")  # it may not have been built
        return next(filter(None, map(self.file, targets)), None)

    def entries(self) -> dict[str, str]:
        """The file of each path that is meant to be imported."""
        patterns = self._exports or {"./" + path: to for path, to in self._types_versions.items()}
        subpaths = [".", *(path for pattern, to in patterns.items() for path in self._expanded(pattern, to))]
        if not self._exports and self.is_typed:
            subpaths += (f"./{name[:-5]}" for name in listed(self.root) if name.endswith(".d.ts"))
        return {path: file for path in subpaths if path != "./index" and (file := self.entry(path))}

    def _expanded(self, pattern: str, conditions: object) -> Iterator[str]:
        if "*" not in pattern:
            yield pattern
            return
        ending = r"\.d\.[cm]?ts" if self.is_typed else r"\.[cm]?js"
        # Without a pattern in `exports`, every file of a folder can be imported, but only its top ones are meant to be.
        is_explicit = pattern in table(self._manifest, "exports")
        wildcard = "(.+?)" if is_explicit else "([^/]+?)" if self._exports else "([^/]+?)(?:/index)?"
        for target in _targets(conditions):
            stem = re.escape(_EXTENSION.sub("", target.removeprefix("./"))).replace(r"\*", wildcard, 1)
            matches = filter(None, map(re.compile(stem + ending).fullmatch, self._files))
            yield from (pattern.replace("*", found[1]) for found in matches if found.lastindex)

    @cached_property
    def _files(self) -> list[str]:
        return files_under(self.root)

    @cached_property
    def _has_javascript(self) -> bool:
        return bool(documented_javascript(self.package, self._files))

    @cached_property
    def _exports(self) -> dict[str, object]:
        exports = self._manifest.get("exports")
        if isinstance(exports, dict) and all(path.startswith(".") for path in exports):
            folders = {path: to for path, to in exports.items() if path.endswith("/")}  # `"./": "./"` is `"./*": "./*"`
            patterns = {f"{path}*": [f"{each}*" for each in _targets(to)] for path, to in folders.items()}
            return patterns | {path: to for path, to in exports.items() if path not in folders}
        return {".": exports} if exports else {}

    @cached_property
    def _types_versions(self) -> dict[str, object]:
        ranges = self._manifest.get("typesVersions")
        found = (paths for each, paths in ranges.items() if _admits_newest(each)) if isinstance(ranges, dict) else ()
        return next((paths for paths in found if isinstance(paths, dict)), {})


def documented_javascript(package: Package, paths: list[str]) -> list[str]:
    """Of a package's files, the JavaScript whose JSDoc may be read. A large package with types has none."""
    scripts = [path for path in paths if path.endswith(_UNTYPED)]
    has_types = package.stubs or any(path.endswith(_TYPED[:3]) for path in paths)
    return [] if has_types and len(scripts) > _MAX_SCRIPTS_BESIDE_TYPES else scripts


def trees_of(package: Package, is_dependency: bool = False) -> Iterator[Tree]:
    """Where a package's API may be, the best first: its own types, those in `@types`, and its JavaScript."""
    for root in filter(None, (package.place, package.stubs)):
        yield Tree(package, Path(root), True, is_dependency)
    yield Tree(package, Path(package.place), False, is_dependency)


def _admits_newest(versions: str) -> bool:
    """Whether a range of TypeScript versions has no upper bound."""
    return any(all(part[0] in ">*" for part in each.replace("= ", "=").split()) for each in versions.split("||"))


def _mapped(mapping: dict[str, object], path: str) -> list[str]:
    """The targets of the most specific key that matches `path`. One that is closed with `null` has none."""
    if path in mapping:
        return _targets(mapping[path])
    for key in sorted((key for key in mapping if "*" in key), key=lambda key: (-key.index("*"), -len(key))):
        before, _, after = key.partition("*")
        if path.startswith(before) and path.endswith(after) and len(path) >= len(key):
            return [each.replace("*", path[len(before) : len(path) - len(after)]) for each in _targets(mapping[key])]
    return []


def _targets(conditions: object, depth: int = 0) -> list[str]:
    """The files of one entry of `exports`, the best first: declarations, then what they may stand beside."""
    if isinstance(conditions, dict):
        names = (name for name in conditions if not name.startswith("types@") or _admits_newest(name[6:]))
        order = sorted(names, key=lambda name: (not name.startswith("types"), name not in ("import", "default")))
        conditions = [conditions[name] for name in order]
    if isinstance(conditions, list) and depth < _MAX_CONDITION_NESTING:
        return [target for each in conditions for target in _targets(each, depth + 1)]
    return [conditions] if isinstance(conditions, str) else []

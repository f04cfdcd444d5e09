"""What package.json and the lock files of npm, pnpm, yarn and bun say about a dependency."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from webseek.corpora.packages.base import Declared, Mention, listed, parsed, table, text_of

_GROUPS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_EXACT = re.compile(r"=?v?(\d+\.\d+\.\d+(?:[-+][\w.+-]+)?)")


def files_in(folder: Path) -> list[Path]:
    """The lock files and the manifest in `folder`, lock files first."""
    present = listed(folder)
    return [folder / file for file in FILES if file in present]


def declared_in(name: str, folder: Path) -> list[Declared]:
    """What the files in `folder` say about `name`: lock files first, and in each the direct dependency first."""
    wanted = next(_ranges(name, parsed(text_of(folder / "package.json"), json.loads)), "")
    return [
        Declared("node", name, version, str(file), origin, registry)
        for file in files_in(folder)
        for version, origin, registry in mentions(name, file.name, text_of(file), wanted)
    ]


def mentions(name: str, file: str, text: str, wanted: str = "") -> list[Mention]:
    """What the text of the file called `file` says about `name`. `wanted` is the range in package.json."""
    try:
        return list(dict.fromkeys(FILES[file](name, text, wanted))) if name in text else []
    except (ValueError, RecursionError):
        return [Mention(origin="unknown")] if f'"{name}"' in text or f'node_modules/{name}"' in text else []


def _mention(specifier: str) -> Mention:
    """From a range, a version or a location, as all these files write them."""
    if exact := _EXACT.fullmatch(specifier):
        return Mention(exact[1])
    if specifier.startswith("workspace:"):
        return Mention(origin="workspace")
    if specifier.startswith(("file:", "link:", "portal:", ".", "/", "~/")):
        return Mention(origin="path")
    if re.match(r"git\b|github:|gitlab:|bitbucket:|ssh:|[\w.-]+/[\w.-]+(?:#|$)|.*(?:\.git\b|//codeload\.)", specifier):
        return Mention(origin="git")
    # An alias (`npm:other@1`) is not the registry's package of this name.
    return Mention(origin="url" if re.match(r"https?:|jsr:|(?:npm:)?@?[a-z][\w./-]*@", specifier) else "registry")


def _ranges(name: str, manifest: dict[str, Any]) -> Iterator[str]:
    if manifest.get("name") == name:
        yield "workspace:."
    yield from (str(group[name]).strip() for key in _GROUPS if name in (group := table(manifest, key)))


def _in_manifest(name: str, text: str, wanted: str) -> Iterator[Mention]:
    return map(_mention, _ranges(name, table(json.loads(text))))


def _in_npm(name: str, text: str, wanted: str) -> Iterator[Mention]:
    lock = table(json.loads(text))
    packages = table(lock, "packages")
    paths = sorted((path for path in packages if f"/{path}".endswith(f"/node_modules/{name}")), key=len)
    for entry in filter(None, [table(packages, path) for path in paths] or [table(lock, "dependencies", name)]):
        resolved = str(entry.get("resolved", ""))
        if entry.get("link"):
            yield Mention(origin="path" if resolved.startswith("..") else "workspace")
        elif entry.get("name", name) != name:
            yield Mention(origin="url")
        elif resolved and "/-/" not in resolved:  # a registry keeps its archives under NAME/-/
            yield _mention(resolved)
        else:
            yield _mention(str(entry.get("version", "")))._replace(registry=resolved)


def _in_pnpm(name: str, text: str, wanted: str) -> Iterator[Mention]:
    """Read by line, since a YAML parser takes seconds on a large lock file."""
    key, text = re.escape(name), text.replace('"', "'")  # as Prettier rewrites it
    for specifier, version in re.findall(rf"(?m)^ +'?{key}'?:\n +specifier: '?(.*?)'?\n +version: '?([^\s(']+)", text):
        yield _mention(specifier if specifier.startswith("workspace:") else version)
    yield from map(_mention, re.findall(rf"(?m)^  '?/?{key}[@/](\d[^\s(_':]*|[a-z+]+:[^\s(']+)", text))


def _in_yarn(name: str, text: str, wanted: str) -> Iterator[Mention]:
    entries = re.findall(rf'(?m)^("?{re.escape(name)}@.*): *\n((?:  .*\n?)+)', text)
    asked = re.compile(rf'[@:]{re.escape(wanted)}(?:[",]|$)')
    for head, body in sorted(entries, key=lambda entry: not asked.search(entry[0])):
        specifier = re.split(r'[",]', head.lstrip('"')[len(name) + 1 :])[0]
        origin = _mention(specifier).origin
        version = re.search(r'(?m)^  version:? "?([^\s"]+)', body)
        resolved = re.search(r'(?m)^  resolved "?([^\s"]+)', body)
        yield Mention(version[1] if version and origin == "registry" else "", origin, resolved[1] if resolved else "")


def _in_bun(name: str, text: str, wanted: str) -> Iterator[Mention]:
    key = re.escape(name)
    entries = re.findall(rf'"((?:[^"\n]+/)?){key}": ?\[\s*"{key}@([^"\n]+)"(?:,\s*"(http[^"\n]*)")?', text)
    for _, specifier, registry in sorted(entries, key=lambda entry: len(entry[0])):
        yield _mention(specifier)._replace(registry=registry)


FILES: dict[str, Callable[[str, str, str], Iterator[Mention]]] = {
    "pnpm-lock.yaml": _in_pnpm,
    "bun.lock": _in_bun,
    "yarn.lock": _in_yarn,
    "npm-shrinkwrap.json": _in_npm,
    "package-lock.json": _in_npm,
    "package.json": _in_manifest,
}

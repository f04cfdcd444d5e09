"""Which file of declarations serves each path that can be imported from a package."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from webseek.corpora.packages.base import files_under, listed, text_of


def manifest_of(root: Path) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text_of(root / "package.json"), type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return {}


def entry_points(root: Path) -> Iterator[tuple[str, str]]:
    """Each path that can be imported, with a file that may serve it. Of two for one path, the later is the better."""
    manifest = manifest_of(root)
    exports = manifest.get("exports")
    if not (isinstance(exports, dict) and all(path.startswith(".") for path in exports)):
        exports = {".": exports}
    for main in ("index", manifest.get("main"), manifest.get("typings"), manifest.get("types")):
        if isinstance(main, str):
            yield ".", main
    if "exports" not in manifest:
        yield from (
            (f"./{name[:-5]}", name) for name in listed(root) if name.endswith(".d.ts") and name != "index.d.ts"
        )
    for path, conditions in exports.items():
        for target in reversed(_targets(conditions, 0)):
            if "*" not in path:
                yield path, target
                continue
            pattern = re.escape(re.sub(r"(?:\.d)?\.[cm]?[jt]sx?$", "", target[2:])).replace(r"\*", "(.+?)", 1)
            matches = (re.fullmatch(rf"{pattern}\.d\.[cm]?ts", file) for file in files_under(root))
            yield from ((path.replace("*", found[1]), found[0]) for found in matches if found and found.lastindex)


def _targets(conditions: object, depth: int) -> list[str]:
    """The files of one entry of `exports`, the best first: declarations, then what they may stand beside."""
    if isinstance(conditions, dict):
        conditions = [
            conditions[name]
            for name in sorted(conditions, key=lambda name: (name != "types", name not in ("import", "default")))
        ]
    if isinstance(conditions, list) and depth < 8:
        return [target for each in conditions for target in _targets(each, depth + 1)]
    return [conditions] if isinstance(conditions, str) else []

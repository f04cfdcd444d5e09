"""What two versions of a package require of their environment."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from webseek.core.text import one_line, shorten
from webseek.corpora.packages.base import Package
from webseek.corpora.packages.node.resolution import manifest_of
from webseek.corpora.packages.python.metadata import metadata_of

_NODE_TABLES = {"engines": "", "peerDependencies": "peer dependency", "dependencies": "dependency"}
_LINE_SIZE = 160
_ANY = "any"


class RequirementChange(NamedTuple):
    text: str
    is_major: bool  # it concerns the runtime, a peer dependency or an extra, which the project itself must provide


def changed_requirements(old: Package, new: Package) -> list[RequirementChange]:
    """The requirements that were added, dropped or changed, the major ones first."""
    before, after = (_python(each) if each.ecosystem == "python" else _node(each) for each in (old, new))
    changes = []
    for kind, name in dict.fromkeys([*after, *before]):
        was, now = before.get((kind, name)), after.get((kind, name))
        if was != now and (kind != "extra" or was):
            how = "dropped" if now is None else f"{now} (new)" if was is None else f"{now} (was {was})"
            changes.append(
                RequirementChange(shorten(one_line(f"{kind} {name}: {how}"), _LINE_SIZE), kind != "dependency")
            )
    return sorted(changes, key=lambda each: not each.is_major)


def became_esm_only(old: Package, new: Package) -> bool:
    return _is_esm_only(new) and not _is_esm_only(old)


def _python(package: Package) -> dict[tuple[str, str], str]:
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    metadata = metadata_of(package)
    found = {("", "Python"): str(metadata["Requires-Python"] or _ANY).replace(" ", "")}
    found |= {("extra", canonicalize_name(str(each))): _ANY for each in metadata.get_all("Provides-Extra", [])}
    for line in metadata.get_all("Requires-Dist", []):
        with suppress(ValueError, RecursionError):
            each = Requirement(str(line))
            if "extra" not in str(each.marker):
                key = "dependency", canonicalize_name(each.name)
                wanted = f"{each.specifier or _ANY}{f' if {each.marker}' if each.marker else ''}"
                found[key] = f"{found[key]}, or {wanted}" if key in found else wanted
    return found


def _node(package: Package) -> dict[tuple[str, str], str]:
    manifest = manifest_of(Path(package.place))
    tables = ((kind, manifest.get(field)) for field, kind in _NODE_TABLES.items())
    found = {
        (kind, name): str(wanted) for kind, table in tables if isinstance(table, dict) for name, wanted in table.items()
    }
    return {("", "module format"): "ES module only" if _is_esm_only(package) else "CommonJS"} | found


def _is_esm_only(package: Package) -> bool:
    manifest = manifest_of(Path(package.place))
    targets = str(manifest.get("exports") or manifest.get("main"))
    return manifest.get("type") == "module" and "'require'" not in targets and ".cjs" not in targets

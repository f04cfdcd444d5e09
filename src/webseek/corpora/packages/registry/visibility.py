"""Whether a package is public, so that a search provider may be told its name. In doubt, it is not."""

import os
import re
from pathlib import Path

from webseek.core.data import dig
from webseek.corpora.packages.base import Package
from webseek.corpora.packages.node.resolution import manifest_of
from webseek.corpora.packages.project import home
from webseek.corpora.packages.python.metadata import metadata_of
from webseek.corpora.packages.registry.project import UnreadableSettings, named_registries, registries_in, scope_of
from webseek.corpora.packages.registry.request import is_local

_OPEN_SOURCE = re.compile(r"\b(?:OSI Approved|MIT|0?BSD|Apache|ISC|MPL|[AL]?GPL|EPL|PSF|Unlicense|CC0|BlueOak|Zlib)\b")
_VARIABLES = {
    "python": re.compile(r"(?i)(?:PIP|UV)_(?:(?:EXTRA_|DEFAULT_)?INDEX(?:_URL)?|FIND_LINKS|CONFIG_FILE)"),
    "node": re.compile(r"(?i)(?:NPM_CONFIG|YARN|YARN_NPM)_(?:REGISTRY(?:_SERVER)?|USERCONFIG)"),
}


def is_public(name: str, ecosystem: str, installed: Package | None, project: Path) -> bool:
    """Whether `name` is open source, and can only have come from its ecosystem's default registry.

    Neither is enough alone: a project template may leave a licence in a private package, and a registry
    may be given on one command line.
    """
    if installed and installed.is_stdlib:
        return True
    # npm's own registry holds private packages too, all of them scoped.
    is_offered = is_open_source(installed) if installed else not scope_of(name)
    return is_offered and not (is_local(name, ecosystem, project) or _has_other_registry(name, ecosystem, project))


def is_open_source(package: Package) -> bool:
    """Whether its metadata names an open-source licence, and does not restrict who may download it."""
    if package.ecosystem == "node":
        manifest = manifest_of(Path(package.place))
        is_restricted = (
            scope_of(package.name) not in ("", "@types") and dig(manifest, "publishConfig", "access") != "public"
        )
        return not is_restricted and bool(_OPEN_SOURCE.search(str(manifest.get("license"))))
    metadata = metadata_of(package)
    fields = [
        str(each) for key in ("License-Expression", "License", "Classifier") for each in metadata.get_all(key, [])
    ]
    return any(map(_OPEN_SOURCE.search, fields)) and not any(each.startswith("Private ::") for each in fields)


def _has_other_registry(name: str, ecosystem: str, project: Path) -> bool:
    """Whether the project's or the user's settings name a registry that may serve `name`."""
    if any(value and _VARIABLES[ecosystem].fullmatch(variable) for variable, value in os.environ.items()):
        return True
    try:
        named = named_registries(name, ecosystem, project)
        named += (each for folder in _settings_folders() for each in registries_in(folder, ecosystem))
    except UnreadableSettings:
        return True
    return any(each.scope in ("", scope_of(name)) for each in named if not each.is_lock)  # a lock names any registry


def _settings_folders() -> list[Path]:
    """Where package managers keep the user's and the system's settings."""
    roots = [home() / ".config", home() / "Library/Application Support", Path("/etc")]
    roots += (Path(path) for name in ("XDG_CONFIG_HOME", "APPDATA", "PROGRAMDATA") if (path := os.environ.get(name)))
    return [home(), home() / ".pip", Path("/etc"), *(root / manager for root in roots for manager in ("pip", "uv"))]

"""Whether a package is public, so that a search provider may be told its name. In doubt, it is not."""

import os
import re
from pathlib import Path

from webseek.core.data import dig
from webseek.corpora.packages.base import Package
from webseek.corpora.packages.declared import declared_for
from webseek.corpora.packages.node.resolution import manifest_of
from webseek.corpora.packages.project import home
from webseek.corpora.packages.python.metadata import metadata_of
from webseek.corpora.packages.registry.project import UnreadableSettings, registries_in, scope_of, settings_folders
from webseek.corpora.packages.registry.request import origin_of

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
    if not is_offered:
        return False
    entries = declared_for(name, ecosystem, project)
    if origin_of(name, ecosystem, installed, entries):
        return False
    return not _has_other_registry(name, ecosystem, [*settings_folders(project, entries), *_user_folders()])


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


def _has_other_registry(name: str, ecosystem: str, folders: list[Path]) -> bool:
    """Whether the environment or the settings in `folders` name a registry that may serve `name`."""
    if any(value and _VARIABLES[ecosystem].fullmatch(variable) for variable, value in os.environ.items()):
        return True
    try:
        return any(each.scope in ("", scope_of(name)) for each in registries_in(folders, ecosystem))
    except UnreadableSettings:
        return True


def _user_folders() -> list[Path]:
    """Where package managers keep the user's and the system's settings."""
    roots = [home() / ".config", home() / "Library/Application Support", Path("/etc")]
    roots += (Path(path) for name in ("XDG_CONFIG_HOME", "APPDATA", "PROGRAMDATA") if (path := os.environ.get(name)))
    return [home(), home() / ".pip", Path("/etc"), *(root / manager for root in roots for manager in ("pip", "uv"))]

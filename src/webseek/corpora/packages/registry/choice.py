"""Choosing the package manager that downloads for a project."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from webseek.corpora.packages.registry.environment import Program
from webseek.corpora.packages.registry.manager import Manager
from webseek.corpora.packages.registry.npm import Npm
from webseek.corpora.packages.registry.project import project_folders


async def choose_manager(programs: Mapping[str, Program], project: Path, scratch: Path) -> Manager:
    """npm; or of pip and uv, the one that the user has given a registry, else the one that the project uses."""
    if Npm.NAME in programs:
        return Npm(*programs[Npm.NAME], scratch)
    from webseek.corpora.packages.registry.pip import Pip
    from webseek.corpora.packages.registry.uv import Uv

    kinds: list[type[Pip | Uv]] = [Pip, Uv]
    if any((folder / "uv.lock").exists() for folder in project_folders(project)):
        kinds.reverse()
    found = [kind(*programs[kind.NAME], scratch) for kind in kinds if kind.NAME in programs]
    loaded = await asyncio.gather(*(each.load_settings() for each in found), return_exceptions=True)
    if True in loaded:
        return found[loaded.index(True)]
    # One that fails may be the one with the user's mirror, so the other's default registry is no substitute.
    if error := next((each for each in loaded if isinstance(each, BaseException)), None):
        raise error
    return found[0]

"""Reports what a package search sees from the working folder, and how versions are downloaded. No request is made."""

import asyncio
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from webseek.agents import places
from webseek.config.load import Config
from webseek.corpora.packages.corpus import ECOSYSTEMS
from webseek.corpora.packages.declared import declaring_files
from webseek.corpora.packages.lookup import listing
from webseek.corpora.packages.project import real
from webseek.corpora.packages.registry import failures
from webseek.corpora.packages.registry.choice import choose_manager
from webseek.corpora.packages.registry.environment import find_programs
from webseek.corpora.packages.registry.request import DownloadError
from webseek.corpora.storage import user_storage
from webseek.doctor.report import Check, origin, with_fix
from webseek.engine.status.explain import duration

_MANAGER_SECONDS = 30
_ROLES = {
    "own": "Searched: {}.",
    "guess": "Searched, though perhaps not this project's: {}.",
    "foreign": "Active, but not this project's, and so not searched: {}.",
}
_DOWNLOADS = {
    "project": "Agents may download other versions of the packages that this project has or declares.",
    "any": "Agents may download any package.",
    "none": 'No version is downloaded, since `downloads` is "none".',
}


async def check_packages(config: Config) -> list[Check]:
    project, downloads = real(places.working_folder()), config.settings.downloads
    used = {name: check for name in ECOSYSTEMS if (check := _check_environments(name, project))}
    if not used:
        words = f"{project} has no Python or Node environment, lock file or manifest."
        checks = [with_fix("packages", "project", "note", words, "To check a project, run doctor in its folder.")]
    else:
        checks = [Check("packages", "project", "note", f"{project}. {_DOWNLOADS[downloads]}"), *used.values()]
    if downloads != "none":
        checks += await asyncio.gather(*(_check_manager(name, project) for name in used))
    return [*checks, *_failed_downloads(config, project)]


def _check_environments(name: str, project: Path) -> Check | None:
    """One ecosystem's environments and files, or None if the project has neither."""
    ecosystem, files = ECOSYSTEMS[name], declaring_files(name, project)
    environments = ecosystem.environments(project)
    sentences = [
        words.format(listing(paths, project))
        for role, words in _ROLES.items()
        if (paths := [each.path for each in environments if each.role == role])
    ]
    if files:
        sentences.append(f"Dependencies are read from {listing(files, project)}.")
    if count := len({each for each in ecosystem.names(project) if not each.startswith(".")}):
        installed = f"{count:,} {'package is' if count == 1 else 'packages are'} installed."
        return Check("packages", name, "ok", " ".join([installed, *sentences]))
    if not files and all(each.role == "foreign" for each in environments):
        return None
    words = " ".join(["No installed package was found.", *sentences])
    return with_fix("packages", name, "warn", words, "Install the dependencies, or search for NAME@VERSION.")


async def _check_manager(ecosystem: str, project: Path) -> Check:
    """The program that a download would run, and the registries in its settings."""
    subject = f"{ecosystem} downloads"
    try:
        programs = find_programs(ecosystem, project)
        with tempfile.TemporaryDirectory(prefix="webseek-", ignore_cleanup_errors=True) as scratch:
            async with asyncio.timeout(_MANAGER_SECONDS):
                manager = await choose_manager(programs, project, Path(scratch))
                registries = ", ".join(origin(url) if "://" in url else url for url in await manager.registries())
    except DownloadError as error:
        return Check("packages", subject, "warn", str(error))
    except TimeoutError:
        words = f"{' or '.join(programs)} did not show its settings within {_MANAGER_SECONDS} s."
        return with_fix("packages", subject, "warn", words, "Run it yourself to see why.")
    except OSError as error:
        return with_fix("packages", subject, "warn", f"No temporary file: {error.strerror}.", "Check the disk.")
    return Check("packages", subject, "ok", f"By {manager.NAME} ({programs[manager.NAME].path}), from {registries}.")


def _failed_downloads(config: Config, project: Path) -> Iterator[Check]:
    for failure in failures.recent(user_storage(config), project):
        words = f"{failure.spec} was not downloaded {duration(time.time() - failure.at)} ago. {failure.message}"
        fix = f"To try again: `webseek search QUERY --package {failure.spec}`."
        yield with_fix("packages", "failed download", "warn", words, fix)

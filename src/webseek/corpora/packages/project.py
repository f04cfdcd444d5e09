"""The folders that make up a project, and the links that may be followed out of it."""

import os
import sys
from collections import deque
from collections.abc import Collection, Iterator
from pathlib import Path

from webseek.core.limits import MAX_PROJECT_DEPTH, MAX_PROJECT_FOLDERS
from webseek.corpora.packages.git_index import is_tracked, repository_root

_INSTALLED = frozenset(("node_modules", "site-packages", "__pycache__"))
_HOLDS_NO_MEMBERS = frozenset(("pyvenv.cfg", "conda-meta", "__init__.py", "CACHEDIR.TAG"))


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(str(path).replace("\0", "")))


def home() -> Path:
    return real(os.path.expanduser("~"))  # noqa: PTH111 - Path.home() raises for a user who has none


def upward(project: Path) -> list[Path]:
    """`project` and those of its parents that are this user's, as far as the repository's root."""
    root = repository_root(project)
    parents = (each for each in project.parents if not root or each.is_relative_to(root))
    return [project, *filter(is_ours, parents)]


def members(project: Path, markers: Collection[str]) -> list[Path]:
    """The other folders of a monorepo that hold one of `markers`: those below `project` first, and shallow first."""
    above = upward(project)
    starts = [folder for folder in (above if repository_root(project) else [project]) if not _holds_projects(folder)]
    found: list[Path] = []
    seen: set[Path] = set()
    for start in starts:
        for folder, names in _walk(start, seen):
            if folder not in above and not names.isdisjoint(markers) and is_ours(folder):
                found.append(folder)
    return found


def _holds_projects(folder: Path) -> bool:
    """Whether it is the home folder or above it, where each subfolder is a project of its own."""
    return home().is_relative_to(folder) and (folder == home() or repository_root(folder) != folder)


def _walk(start: Path, seen: set[Path]) -> Iterator[tuple[Path, set[str]]]:
    """Each folder and the names in it, breadth first, without hidden folders, links and other repositories."""
    queue = deque([(start, 0)])
    while queue and len(seen) < MAX_PROJECT_FOLDERS:
        folder, depth = queue.popleft()
        if folder in seen:
            continue
        seen.add(folder)
        try:
            with os.scandir(folder) as entries:
                is_folder = {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}
        except OSError:
            continue
        if depth and ".git" in is_folder:
            continue
        yield folder, set(is_folder)
        if depth < MAX_PROJECT_DEPTH and not (depth and _HOLDS_NO_MEMBERS & is_folder.keys()):
            inner = sorted(name for name in is_folder if is_folder[name] and name[0] != "." and name not in _INSTALLED)
            queue += ((folder / name, depth + 1) for name in inner)


def is_ours(path: Path) -> bool:
    if sys.platform == "win32":
        return path.parent != path  # any user may make a folder in the root of a drive
    try:
        return path.stat().st_uid == os.getuid()
    except OSError:
        return False


def subfolder(folder: Path, name: str, project: Path) -> Path | None:
    """The real path of the environment `name` in `folder`. Outside `project` itself, it must be this user's."""
    path = folder / name
    if not os.path.isdir(path) or not (folder == project or is_ours(path)):  # noqa: PTH112
        return None
    return real(path) if real(path).is_relative_to(folder) or not has_tracked_link(path) else None


def has_tracked_link(path: Path) -> bool:
    """Whether git tracks a link on the way to `path`. A hostile clone's are tracked, an installer's are not."""
    for _ in range(40):  # as many links as Linux follows
        link = next((each for each in (*reversed(path.parents), path) if os.path.islink(each)), None)  # noqa: PTH114
        if link is None:
            return False
        if is_tracked(link):
            return True
        path = link.parent / link.readlink() / path.relative_to(link)
    return True


def shown(path: Path, project: Path) -> str:
    """`path` for a message: relative to `project` if it is in the same repository, and else to the home folder."""
    if path.is_relative_to(repository_root(project) or project):
        return Path(os.path.relpath(path, project)).as_posix()
    return f"~/{path.relative_to(home()).as_posix()}" if path.is_relative_to(home()) else str(path)

"""A project's own source files, without its environments, dependencies, vendored code and build output."""

import os
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from webseek.core.limits import MAX_USE_FILE_BYTES, MAX_USE_FOLDERS

_SOURCES = {
    "python": re.compile(r".+\.pyi?"),
    "node": re.compile(r"(?!.*\.(?:min|bundle)\.).+\.(?:[cm]?[jt]sx?|vue|svelte|astro)"),
}
_NOT_OURS = re.compile(
    r"(?i)\..*|node_modules|bower_components|(?:site|dist)-packages|__pycache__|__pypackages__"
    r"|_?vendor(?:ed|s)?|third[-_]?party|.*\.egg"
)
_OUTPUT = frozenset(["build", "dist", "out", "coverage", "target"])  # if they stand beside a manifest
_MANIFESTS = frozenset(["package.json", "pyproject.toml", "setup.py"])
_ENVIRONMENT_MARKERS = frozenset(["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"])


class ProjectFiles:
    """Iterates over the files, shallow first. Links are not followed."""

    def __init__(self, project: Path, ecosystem: str) -> None:
        self._project, self._source = project, _SOURCES[ecosystem]
        self.is_cut = False  # there were more folders than the limit
        self.too_large = 0

    def __iter__(self) -> Iterator[Path]:
        queue = deque([self._project])
        for _ in range(MAX_USE_FOLDERS):
            if not queue:
                return
            folder = queue.popleft()
            try:
                with os.scandir(folder) as listing:
                    entries = {entry.name: entry for entry in sorted(listing, key=lambda each: each.name)}
                if folder == self._project or _ENVIRONMENT_MARKERS.isdisjoint(entries):
                    yield from self._take(entries, queue)
            except OSError:
                continue
        self.is_cut = bool(queue)

    def _take(self, entries: dict[str, os.DirEntry[str]], queue: deque[Path]) -> Iterator[Path]:
        for name, entry in entries.items():
            if entry.is_dir(follow_symlinks=False):
                if not (_NOT_OURS.fullmatch(name) or (name in _OUTPUT and not _MANIFESTS.isdisjoint(entries))):
                    queue.append(Path(entry))
            elif self._source.fullmatch(name) and entry.is_file(follow_symlinks=False):
                if entry.stat().st_size <= MAX_USE_FILE_BYTES:
                    yield Path(entry)
                else:
                    self.too_large += 1

"""Keeping a folder's index up to date in the background, once for all the searches of this process."""

import atexit
import functools
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

from webseek.core.errors import UsageError
from webseek.core.masking import Masker
from webseek.core.text import quoted
from webseek.corpora.folder import list_files
from webseek.retrieval.index import storage as schema

_running: dict[Path, "Indexing"] = {}
_starting = threading.Lock()


class Indexing(threading.Thread):
    """One update of an index. It may end with the process at any moment, and the next goes on from there."""

    def __init__(self, root: Path, file: Path, masker: Masker) -> None:
        super().__init__(name="webseek-indexing", daemon=True)
        self.root = root
        self.file = file  # the index, which moves if its folder will not do
        self.progress = (0, 0)  # how many files are done, of those that are new, changed or gone
        self.problem = ""
        self._masker = masker
        self._key = file

    @classmethod
    def of(cls, root: Path, index_dir: Path, masker: Masker) -> "Indexing":
        """The update of the index of `root` that is under way, or a new one."""
        file = schema.file_for(root, index_dir)
        with _starting:
            if file not in _running:
                indexing = cls(root, file, masker)
                indexing.start()
                _running[file] = indexing
            return _running[file]

    def run(self) -> None:
        try:
            self._update_somewhere(list_files(self.root))
        except UsageError as error:
            self.problem = str(error)
        except (OSError, sqlite3.Error) as error:
            self.problem = f"The docs folder {quoted(self.root)} cannot be indexed: {error}. Check the disk."
        finally:
            with _starting:
                del _running[self._key]

    def _update_somewhere(self, files: dict[str, str]) -> None:
        try:
            try:
                self._update(files)
            except sqlite3.DatabaseError as error:
                schema.delete_if_damaged(self.file, error)
                self._update(files)
        except (OSError, sqlite3.Error, schema.NewerFormat):
            self.file = _spare_folder() / self.file.name
            self._update(files)

    def _update(self, files: dict[str, str]) -> None:
        with closing(schema.open_to_write(self.file, self.root, self._masker)) as db:
            for progress in schema.refresh(db, self.root, files, self._masker):
                self.progress = progress


@functools.cache
def _spare_folder() -> Path:
    """Where indexes go, for as long as the process lives, when their own folder cannot be written."""
    import shutil
    import tempfile

    folder = tempfile.mkdtemp(prefix="webseek-docs-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)

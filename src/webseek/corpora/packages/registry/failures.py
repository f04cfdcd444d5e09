"""The last failed download of each package for each project, which `webseek doctor` reports."""

import time
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from webseek.corpora.packages.registry.order import Order
from webseek.corpora.packages.registry.store import SHELF_KIND, read_json, write_json
from webseek.retrieval.index.storage import IndexFiles, Storage, digest

_RECENT_SECONDS = 7 * 24 * 60 * 60


class FailedDownload(Struct, frozen=True):
    at: float
    spec: str  # as it was asked for: `httpx@0.27`
    message: str


def record(order: Order, message: str) -> None:
    """Leave the cause for the search that waits for `order`, which deletes it, and a copy for doctor."""
    with suppress(OSError):
        failure = FailedDownload(time.time(), str(order.request), message)
        write_json(_file(order.shelf.files, order.request.project), failure)
    write_json(order.failure_file, message)


def forget(order: Order) -> None:
    with suppress(OSError):
        _file(order.shelf.files, order.request.project).unlink()


def recent(storage: Storage, project: Path) -> list[FailedDownload]:
    """The project's failures of the last week that no download of the same package has followed, the latest first."""
    found = (read_json(_file(shelf, str(project)), FailedDownload) for shelf in storage.stored(f"{SHELF_KIND}-"))
    failures = [each for each in found if each and time.time() - each.at < _RECENT_SECONDS]
    return sorted(failures, key=lambda each: -each.at)


def _file(shelf: IndexFiles, project: str) -> Path:
    return shelf.folder / f"failed-{digest(project)}.json"

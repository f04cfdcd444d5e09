"""Reports whether sites are searched directly, and the state of each site's stored index. No request is made."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import suppress

from webseek.config.load import Config
from webseek.core.limits import MIB
from webseek.corpora.remote.corpus import KEY_PREFIX, key_of
from webseek.corpora.remote.status import Status
from webseek.corpora.storage import user_storage
from webseek.doctor.report import Check, Verdict, with_fix
from webseek.engine.status.explain import duration
from webseek.retrieval.index import database
from webseek.retrieval.index.storage import IndexFiles


def check_sites(config: Config) -> Iterator[Check]:
    if config.settings.search_sites:
        direct = "A site that a search names, as in `site:docs.python.org`, is searched directly too."
    else:
        direct = "Only the sites in `docs` are searched directly, since `search_sites` is off."
    yield Check("sites", "search", "note", direct)
    storage = user_storage(config)
    if storage.writable() != storage:
        lost = f"{storage.root} cannot be written, so indexes and downloads are made again by every process."
        yield with_fix("sites", "indexes", "warn", lost, "Check its permissions and the disk.")
    configured = {storage.files(key_of(start)): start.url for start in config.docs_sites}
    for files, url in configured.items():
        yield _check_index(files, url, is_configured=True)
    for files in storage.stored(KEY_PREFIX):
        if files not in configured and (url := Status.read(files.folder).url):
            yield _check_index(files, url, is_configured=False)


def _check_index(files: IndexFiles, url: str, is_configured: bool) -> Check:
    """One that is not in `docs` serves only a search that names it, so its faults are no warning."""
    status, pages, fix = Status.read(files.folder), 0, ""
    with suppress(sqlite3.DatabaseError), database.reading(files) as db:
        pages = len(database.stamps(db))
    held = f"{pages:,} {'page' if pages == 1 else 'pages'}, {files.size() / MIB:.1f} MiB"
    age = f"{duration(time.time() - status.complete_at)} ago"
    state = "Not indexed." if not pages else f"{held}, updated {age}." if status.complete_at else f"{held} so far."
    again = f"`webseek search QUERY --docs {url} --no-cache`"
    verdict: Verdict = "warn" if is_configured else "note"
    if _is_being_written(files):
        verdict, state = "note", f"{state} It is being indexed now."
    elif status.problem:
        state = f"{state} The last update failed: {status.problem}"
        wait = status.retry_at - time.time()
        fix = f"It is left alone for {duration(wait)}." if wait > 0 else f"Check the address, then run {again}."
    elif not (pages and status.complete_at):
        fix = f"Run {again}."
    else:
        verdict, state = "note" if status.gaps else "ok", " ".join([state, *status.gaps])
    return with_fix("sites", "index", verdict, f"{url}{'' if is_configured else ' (not in `docs`)'}: {state}", fix)


def _is_being_written(files: IndexFiles) -> bool:
    with suppress(OSError), files.locked() as is_free:
        return not is_free
    return False

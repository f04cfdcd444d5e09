"""The network's part in the indexing job of a site or repository. It yields documents as they arrive."""

import asyncio
import time
from collections.abc import Iterator

from webseek.core.errors import WebseekError
from webseek.core.urls import Address
from webseek.corpora.remote.github import download_repository
from webseek.corpora.remote.site import download_site
from webseek.corpora.remote.status import Access, Status
from webseek.corpora.remote.sync import Sync
from webseek.corpora.repository.client import GitHubClient
from webseek.corpora.repository.files import Repository
from webseek.extract.document import Document
from webseek.fetch.guard import Guard
from webseek.fetch.polite import RateLimited, SiteClient
from webseek.retrieval.index.corpus import Refresh
from webseek.system.loop import new_loop
from webseek.system.net import Network

_COOLDOWN_SECONDS = 15 * 60  # after a 429
_NAMED_PAGES = 3


def download(
    start: Address, access: Access, number: int, refresh: Refresh, documents: dict[str, Document]
) -> Iterator[tuple[str, str]]:
    """Each document's URL and stamp. Those that have changed are put in `documents` first."""
    sync = Sync(refresh, documents)
    status = Status(number, complete_at=Status.read(refresh.folder).complete_at, rules=access.rules, url=start.url)
    with asyncio.Runner(loop_factory=new_loop) as runner:
        task = runner.get_loop().create_task(_update(start, access, sync, status))
        task.add_done_callback(lambda _: sync.queue.put_nowait(None))
        while listed := runner.run(sync.queue.get()):
            yield listed
        task.result()
    sync.save(is_complete=not status.problem)
    status.ended_at, status.requests = time.time(), sync.requests
    status.problem, *status.gaps = map(refresh.masker.known, [status.problem, *_gaps(sync, status)])
    if not status.problem:
        status.complete_at = status.ended_at
    status.write(refresh.folder)


async def _update(start: Address, access: Access, sync: Sync, status: Status) -> None:
    """List the site's documents. If that stops early, the index keeps those that it has."""
    network = Network(access.proxy, access.ca_file)
    guard = Guard(access.allow_hosts, docs=[start._replace(path="/")] if access.is_configured else [])  # for robots.txt
    try:
        if repository := Repository.at(start):
            await download_repository(repository, GitHubClient(network, guard, access.domains), sync)
        else:
            await download_site(SiteClient(network, guard, access.domains, start), sync)
        if sync.if_empty and not sync.listed:
            raise sync.if_empty
    except WebseekError as error:
        status.problem = error.cause
        if isinstance(error, RateLimited):
            status.retry_at = time.time() + _COOLDOWN_SECONDS
        sync.keep(sync.known)
    finally:
        await network.aclose()


def _gaps(sync: Sync, status: Status) -> list[str]:
    if status.problem or not sync.unread:
        return sync.gaps
    more = f" and {len(sync.unread) - _NAMED_PAGES:,} more" if len(sync.unread) > _NAMED_PAGES else ""
    return [*sync.gaps, f"These pages could not be read: {', '.join(sync.unread[:_NAMED_PAGES])}{more}."]

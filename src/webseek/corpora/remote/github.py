"""Downloading all the docs of a repository on GitHub."""

from collections import deque
from contextlib import suppress
from functools import partial

from webseek.core.errors import ReadError
from webseek.core.limits import MAX_INDEXED_PAGES
from webseek.core.urls import Address
from webseek.corpora.remote.sync import Sync, in_parallel
from webseek.corpora.repository.client import GitHubClient, at_its_ref
from webseek.corpora.repository.files import Files, Repository, listed, unpack
from webseek.extract.parsing import isolated
from webseek.fetch.direct import TooLarge
from webseek.fetch.polite import MAX_AT_ONCE, RateLimited
from webseek.retrieval.index.storage import digest


async def download_repository(repository: Repository, client: GitHubClient, sync: Sync) -> None:
    """List the repository's docs in `sync`. Raises ReadError."""
    client.require_access(repository)
    await at_its_ref(repository, lambda reading: _Download(reading, client, sync).run())


class _Download:
    def __init__(self, repository: Repository, client: GitHubClient, sync: Sync) -> None:
        self._repository, self._client, self._sync = repository, client, sync
        self._stamps: dict[str, str] = {}

    async def run(self) -> None:
        if self._repository.tree.url not in self._sync.previous:  # else it is known to be large
            with suppress(TooLarge):
                return await self._from(self._repository.archive)
        return await self._from(self._repository.tree)

    async def _from(self, source: Address) -> None:
        repository, sync = self._repository, self._sync
        response, stored = await sync.get(source, self._client.get)
        if response is None:
            sync.gaps += stored.gaps
            return
        is_archive = source == repository.archive
        files = await isolated(unpack if is_archive else listed, repository, response.body)
        if is_archive and not files.is_whole:
            raise TooLarge
        sync.gaps += (gaps := files.gaps(MAX_INDEXED_PAGES))
        paths = deque(list(files.contents)[:MAX_INDEXED_PAGES])
        await in_parallel(MAX_AT_ONCE, partial(self._add_each, paths, files, is_archive))
        stored.stamps, stored.gaps = self._stamps, gaps
        if sync.unread:  # they are to be tried again, even if the listing is unchanged
            stored.freshness.headers.clear()
        sync.current[source.url] = stored

    async def _add_each(self, paths: deque[str], files: Files, is_archive: bool) -> None:
        repository, sync = self._repository, self._sync
        while paths:
            path = paths.popleft()
            url, content = repository.page(path), files.contents[path]
            stamp = digest(content.decode("latin-1"))
            if not repository.is_admitted(path, self._client.domains):
                continue
            if content and sync.known.get(url) == stamp:
                sync.keep([url])
                self._stamps[url] = stamp
                continue
            try:
                if not is_archive:
                    content = await self._raw(path)
                if content.strip():
                    self._stamps |= sync.add(url, await isolated(repository.document, path, content), stamp)
            except RateLimited:
                raise
            except ReadError:
                sync.keep([url])
                sync.unread.append(url)
            sync.report(len(paths))

    async def _raw(self, path: str) -> bytes:
        response, _ = await self._sync.get(self._repository.raw(path), self._client.get)
        return response.body if response else b""

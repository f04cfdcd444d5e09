"""Searching the user's docs: folders, and sites and repositories that are indexed whole. All are ranked together."""

from collections.abc import Sequence
from pathlib import Path

from webseek.config.load import Config
from webseek.core.domains import DomainFilter
from webseek.core.model import Query
from webseek.core.urls import Address
from webseek.corpora.remote.corpus import key_of
from webseek.corpora.remote.source import remote_source
from webseek.corpora.search import Matches, search_folders
from webseek.corpora.storage import user_storage
from webseek.retrieval.index.corpus import Progress


def search_docs(
    query: Query,
    docs: Sequence[Path | Address],
    domains: DomainFilter,
    config: Config,
    progress: Progress | None,
    began: float,
    wait: float,
) -> Matches:
    """The best sections of `docs`, after up to `wait` seconds of indexing.

    `began` is the Unix time at which the call began, so that asking again does not start another refresh.
    """
    storage = user_storage(config).writable()
    folders = [each for each in docs if isinstance(each, Path)]
    starts = {key_of(each): each for each in docs if isinstance(each, Address)}
    sites = [remote_source(each, query, domains, config, storage, began) for each in starts.values()]
    return search_folders(query.text, folders, storage, query.count, progress, wait, masker=config.masker, sites=sites)

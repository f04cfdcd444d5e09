"""A site or repository as a source for a search: when its index is refreshed, and what the reader is told of it."""

import time
from functools import cache, partial
from pathlib import Path

from webseek.config.load import Config
from webseek.core import urls
from webseek.core.domains import DomainFilter
from webseek.core.model import Query
from webseek.core.policy import FetchPolicy
from webseek.core.urls import Address
from webseek.corpora.remote.corpus import RemoteCorpus, key_of
from webseek.corpora.remote.status import Access, Status
from webseek.corpora.search import Source
from webseek.retrieval.index.live import LiveIndex
from webseek.retrieval.index.storage import Storage
from webseek.system import paths

_QUICK_REQUESTS = 100  # a refresh that takes more is not waited for
_GITHUB_DOWNLOADS = ("codeload.github.com", "api.github.com", "raw.githubusercontent.com")


def remote_source(
    start: Address, query: Query, domains: DomainFilter, config: Config, storage: Storage, now: float
) -> Source:
    """The source for `start`. The settings' domain rules bind its download, and `domains` what this search shows."""
    settings, is_configured = config.settings, key_of(start) in storage.pinned
    ca_file = settings.ca_file and str(paths.expand(settings.ca_file, paths.home()).absolute())
    variables = Access.network_variables()
    access = Access(settings.proxy, ca_file, settings.read.allow_hosts, is_configured, config.domains, variables)
    folder = storage.files(key_of(start)).folder
    status = Status.read(folder)
    ttl = settings.cache_ttl if query.cache or query.caller.user else 0  # a server's client cannot force a crawl
    refusal = _refusal(start, query.caller.policy)
    may_update = not (query.offline or refusal)
    is_due = may_update and status.is_due(now, ttl, access.rules, retry_now=not is_configured)
    # Searches that find an update due agree on its number, so one job serves them all.
    corpus = RemoteCorpus(start, access, status.number + is_due)
    subject = f"The docs at {start.url}"
    admits = cache(partial(_is_admitted, start, domains)) if any(domains) else None
    is_slow_refresh = status.complete_at > 0 and status.requests > _QUICK_REQUESTS and query.cache
    explain = partial(_explain, subject, folder, refusal)
    return Source(corpus, subject, admits=admits, may_update=may_update, explain=explain, is_usable=is_slow_refresh)


def _refusal(start: Address, policy: FetchPolicy) -> str:
    """Why the caller's agent forbids this call to start a download, or ""."""
    hosts = _GITHUB_DOWNLOADS if start.site == "github.com" else ()
    return next(filter(None, map(policy.refusal, [start, *(start._replace(host=host) for host in hosts)])), "")


def _is_admitted(start: Address, domains: DomainFilter, url: str) -> bool:
    if start.site == "github.com":
        from webseek.corpora.repository.files import Repository

        if (address := urls.parse(url)) and (file := Repository.at(address)):
            return file.is_admitted(file.path, domains)
    return (address := urls.parse(url)) is not None and domains.admits(address)


def _explain(subject: str, folder: Path, refusal: str, index: LiveIndex, is_empty: bool) -> str:
    """What the reader must know about the part of a site that was not searched, or that may be out of date."""
    status = Status.read(folder)
    copy = f"the copy of {time.strftime('%Y-%m-%d %H:%M UTC', time.gmtime(status.complete_at))}"
    has_copy = status.complete_at and not is_empty
    if not index.is_settled:
        done, total = index.progress
        state = f" ({done:,} of {total:,} pages found so far)" if done < total else ""
        if has_copy:
            return f"{subject} are being refreshed, so results are from {copy}."
        return f"{subject} are still being indexed{state}, so results may be missing. Search again shortly."
    if index.is_stopped and not has_copy:
        extent = "have not been indexed yet" if is_empty else "are indexed only in part"
        return f"{subject} {extent}. {refusal or 'Search them once without --offline.'}"
    if status.problem and has_copy:
        return f"{subject} could not be refreshed, so results are from {copy}. {status.problem}"
    if status.problem:
        return f"{subject} {'could not be indexed' if is_empty else 'are indexed only in part'}. {status.problem}"
    if is_empty:
        return " ".join([f"{subject} have no page with text in it.", *status.gaps])
    return f"{subject}: {' '.join(status.gaps)}" if status.gaps else ""

"""Checking a query against the settings, and deciding everything that needs no network."""

from __future__ import annotations

import hashlib
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from webseek.config.docs import folder_of, site_address
from webseek.config.load import Config
from webseek.core import limits
from webseek.core.domains import DomainFilter, Rule
from webseek.core.errors import ConfigError, UsageError
from webseek.core.model import Attempt, Query
from webseek.core.text import clean, one_line, quoted, without_colour
from webseek.core.urls import Address
from webseek.core.version import __version__
from webseek.engine.search.chain import Chain
from webseek.engine.search.operators import take_site_rules
from webseek.engine.search.packages import take_packages, with_names
from webseek.engine.search.targets import SitePlan, plan_sites
from webseek.providers.base import Provider
from webseek.providers.registry import DOCS, TEAM
from webseek.system import paths

if TYPE_CHECKING:
    from webseek.corpora.packages.base import Package
    from webseek.corpora.packages.registry.request import VersionRequest

DEFAULT_TIMEOUT_SECONDS = 50.0
_FALLBACK_SECONDS = 5.0  # what a default deadline adds to the longest provider timeout
_PATIENT_SECONDS = 60
_MERGE_WIDTH = 3
_MAX_TRACE_CHARS = 64_000
_NARROWING_TERM = r'"[^"]+"|\b(?:filetype|ext|intitle|inurl|intext|before|after|repo|label|is):\S'


class Plan(Struct, frozen=True):
    """Everything that is decided about a search before any request is sent."""

    typed: str  # the query's text, masked
    query: Query  # masked, without operators, and with the settings' rules, tokens, country and language filled in
    provider_query: Query  # the same, with the names of its packages
    providers: list[Provider]
    unusable: list[Attempt]  # named, but they cannot be asked
    width: int  # how many good answers are wanted
    domains: DomainFilter
    docs: list[Path | Address]  # folders, and sites and repositories that are indexed whole
    packages: list[Package | VersionRequest]
    tokens: int
    timeout: float
    cache_key: str | None
    cache_ttl: int
    history: bool
    notes: list[str]
    narrowed: bool = False  # by filters or operators, so finding nothing is no sign of a broken provider
    sites: SitePlan = SitePlan()
    is_patient: bool = False  # its timeout was set so long that a whole answer is wanted rather than a quick one

    @property
    def has_local_sources(self) -> bool:
        return bool(self.docs or self.packages)


def make_plan(query: Query, config: Config, chain: Chain) -> Plan:
    """Validate and mask the query, and choose its sources. Raises UsageError or ConfigError."""
    config.require_enabled()
    _check(query)
    settings = config.settings
    typed, masked, notes = _searchable_text(query, config)
    if any(config.masker.query(str(rule)) != str(rule) for rule in query.allowed + query.blocked):
        raise UsageError("A domain rule holds a credential. Give only a host and a path.")
    words, sites, blocked_sites = take_site_rules(masked)
    words, packages, not_installed = take_packages(words, query)
    notes += not_installed
    if query.caller.trusted and not query.caller.user:  # these name local files, so only their owner sees them
        notes += config.domain_warnings
    domains = config.domains.narrowed(query.allowed, query.blocked).narrowed(sites, blocked_sites)
    filters = (domains.allow_lists, query.blocked, blocked_sites, query.since, query.country, query.language)
    named = (*sites, *query.allowed)
    query = replace(query, allowed=query.allowed or sites)
    wanted = chain.for_query(query)
    problems = {provider.name: problem for provider in wanted if (problem := chain.problem(provider))}
    providers = [provider for provider in wanted if provider.name not in problems]
    docs = _docs(query, config, domains, notes, not providers, bool(packages)) if query.caller.trusted else []
    has_server = any(chain.type_of(provider.name) == TEAM for provider in providers)
    indexed = [each for each in docs if isinstance(each, Address)]
    site_plan = plan_sites(query, named, domains, config, indexed, has_server=has_server)
    if not (providers or docs or packages or site_plan.direct):
        if not_installed and not problems:
            raise UsageError(" ".join(not_installed))
        error = _nothing_to_ask(query, chain, problems)
        raise type(error)(" ".join([str(error), *not_installed, *site_plan.refusals]))

    tokens = settings.reply_tokens(query.tokens)
    sent = replace(
        query,
        text=words,
        tokens=tokens,
        allowed=domains.allow_lists[-1] if domains.allow_lists else (),
        blocked=domains.blocked,
        country=query.country or settings.country or None,
        language=query.language or settings.language or None,
        caller=replace(query.caller, sites=site_plan.on_server),
    )
    for_providers = sent
    if packages and providers:
        with_packages, withheld = with_names(words, packages, Path(query.caller.project).resolve())
        for_providers = replace(sent, text=config.masker.query(with_packages))
        notes += withheld
    slowest = max((provider.time_limit for provider in providers), default=0)
    cached = query.cache and settings.cache_ttl > 0 and bool(providers)
    return Plan(
        typed=typed,
        query=sent,
        provider_query=for_providers,
        providers=providers,
        unusable=[Attempt(name, "skipped", 0, detail=problem) for name, problem in problems.items()],
        width=(len(providers) if query.providers else _MERGE_WIDTH) if query.merge else 1,
        domains=domains,
        docs=docs,
        packages=packages,
        tokens=tokens,
        timeout=query.timeout or settings.timeout or max(DEFAULT_TIMEOUT_SECONDS, slowest + _FALLBACK_SECONDS),
        cache_key=_cache_key(for_providers, domains, providers, settings.read) if cached else None,
        cache_ttl=settings.cache_ttl,
        history=settings.keeps_history(for_client=bool(query.caller.user)),
        notes=notes,
        narrowed=any(filters) or re.search(_NARROWING_TERM, words) is not None,
        sites=site_plan,
        is_patient=(query.timeout or settings.timeout or 0) >= _PATIENT_SECONDS,
    )


def _searchable_text(query: Query, config: Config) -> tuple[str, str, list[str]]:
    """The query's text to show and to search for, both masked and on one line, and notes on what was changed."""
    plain = clean(without_colour(query.text))
    lines = config.masker.query(plain)  # with its line ends, which delimit some secrets

    def flattened(text: str) -> str:
        return text if text == one_line(text) else config.masker.query(one_line(text))

    typed = text = flattened(lines)
    notes = ["A credential in the query was masked before it was sent."] if typed != one_line(plain) else []
    has_frames = False
    if re.search(r"[\n/\\]|:\d|, line \d", lines):  # others are spared compiling its patterns
        from webseek.engine.search.error_output import condense

        # A secret that only shows once the lines are joined must not be parted from what marks it.
        source = lines if typed == one_line(lines) else typed
        condensed, has_frames = condense(source, (query.caller.project, os.path.expanduser("~")))  # noqa: PTH111
        if condensed != source and len(one_line(condensed)) >= limits.MIN_QUERY_CHARS:
            text = flattened(condensed)[: limits.MAX_QUERY_CHARS]
            dropped = "stack frames and local folders" if has_frames else "local folders"
            notes.append(f"The query was shortened: {dropped} were left out.")
    if len(query.text) > limits.MAX_QUERY_CHARS and not has_frames:
        raise _too_long()
    return text if has_frames else typed, text, notes


def _too_long() -> UsageError:
    return UsageError(f"The query is over {limits.MAX_QUERY_CHARS:,} characters. Keep only its key words.")


def _check(query: Query) -> None:
    if len(query.text) > _MAX_TRACE_CHARS:
        raise _too_long()
    if len(one_line(query.text)) < limits.MIN_QUERY_CHARS:
        raise UsageError(f"The query is too short. Give {limits.MIN_QUERY_CHARS} characters or more.")
    if not 1 <= query.count <= limits.MAX_COUNT:
        raise UsageError(f"count must be from 1 to {limits.MAX_COUNT}.")
    if query.timeout is not None and not 0 < query.timeout <= limits.MAX_TIMEOUT_SECONDS:
        raise UsageError(f"timeout must be above 0 and at most {limits.MAX_TIMEOUT_SECONDS} seconds.")


def _docs(
    query: Query, config: Config, domains: DomainFilter, notes: list[str], alone: bool, has_packages: bool
) -> list[Path | Address]:
    """The docs folders and sites to search. Missing folders are added to `notes`."""
    docs = [_named_docs(typed, config) for typed in query.docs]
    # A call that names its sites, providers or packages has not asked for the configured docs, but for those sites'.
    is_general = query.offline or not (query.providers or (query.allowed and not alone))
    wants_all = DOCS in query.providers or (is_general and not has_packages)
    for folder in config.docs if wants_all else ():
        if paths.is_folder(folder):
            docs.append(folder)
        else:
            notes.append(f"The docs folder {one_line(str(folder))} is missing; correct `docs` in the settings.")
    if wants_all or (query.allowed and not query.providers):
        docs += [site for site in config.docs_sites if _has_pages_in(site, domains)]
    return list(dict.fromkeys(docs))


def _named_docs(typed: str, config: Config) -> Path | Address:
    if address := site_address(typed):
        if config.masker.known(address.url) != address.url:
            raise UsageError("A docs address holds a credential. Give only its host and path.")
        return address
    if not (typed and paths.is_folder(folder := paths.expand(typed))):
        raise UsageError(
            f"{quoted(typed)} is not a folder. Give --docs a folder of HTML, Markdown or text files, "
            "or a web address, such as https://docs.example.com/."
        )
    return folder


def _has_pages_in(site: Address, domains: DomainFilter) -> bool:
    """Whether the domain rules admit `site`, or some folder of it."""
    whole = Rule(site.host, folder_of(site))
    folders = [site._replace(path=rule.path) for rules in domains.allow_lists for rule in rules]
    return any(whole.covers(each) and domains.admits(each) for each in [site, *folders])


def _nothing_to_ask(query: Query, chain: Chain, problems: dict[str, str]) -> Exception:
    if problems:
        return ConfigError(" ".join(f"{name} {problem}." for name, problem in problems.items()))
    if not query.caller.trusted:
        return UsageError(
            "A caller with no API token can search only the web, and no provider is set up for that here."
        )
    if query.offline and query.allowed:
        return UsageError("With --offline, a site can be searched only if it was indexed. Name it in --docs.")
    if query.offline or query.providers or chain.names:
        return UsageError(
            "There are no local docs to search. Add --docs FOLDER, or set `docs` to a folder that exists."
        )
    return ConfigError("No provider is set up, and keyless services are switched off. Run `webseek keys set NAME`.")


def _cache_key(query: Query, domains: DomainFilter, providers: list[Provider], *more: object) -> str:
    """A digest of everything that affects the web results."""
    sources = [(type(provider).__name__, provider.name, provider.settings) for provider in providers]
    web_part = replace(
        query, docs=(), packages=(), timeout=None, caller=replace(query.caller, project="", any_package=False)
    )
    shape = (__version__, web_part, domains, sources, more)
    return hashlib.sha256(msgspec.json.encode(shape)).hexdigest()

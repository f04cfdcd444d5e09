"""Which sites a search contacts directly. That is a fetch of an address that a model chose, so it needs permission."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from msgspec import Struct

from webseek.config.docs import is_in_index
from webseek.config.load import Config
from webseek.core.domains import DomainFilter, Rule
from webseek.core.model import Query
from webseek.core.policy import ANY_SITE, DOCS_ONLY, NAMED_BY_RESULTS, SiteAccess
from webseek.core.urls import Address, plain_path

SITE = "site"  # the provider that such results name
MAX_SEARCHED_SITES = 3

_FILE = re.compile(r"(?i)\.(?:html?|mdx?|txt|php|aspx)$")
_LOOPBACK = re.compile(r"localhost|.*\.localhost|127(\.\d+){3}|::1")


class SiteTarget(Struct, frozen=True):
    """One site to search."""

    start: Address
    in_docs: bool = False  # its host is in the `docs` setting
    is_scheme_guessed: bool = False
    within_root: bool = False  # no rule says how much of the host is meant, so only the start page's own docs are


class SitePlan(Struct, frozen=True):
    """What a search does about the sites that its call names."""

    named: tuple[Rule, ...] = ()  # if one is private, no provider is asked
    direct: list[SiteTarget] = []
    by_results: list[Rule] = []  # searched only from the addresses of a provider's results
    on_server: SiteAccess = DOCS_ONLY  # what a team's server may do in this caller's place
    refusals: list[str] = []  # why the others are not searched


def plan_sites(
    query: Query,
    named: Sequence[Rule],
    domains: DomainFilter,
    config: Config,
    indexed: Sequence[Address],
    *,
    has_server: bool,
) -> SitePlan:
    """The plan for the rules that the call itself has `named`. The settings' domain lists start no direct search.

    A site that is `indexed` whole for this call needs none either.
    """
    named = tuple(rule for rule in named if not rule.is_ending)
    starts = {start: rule for rule in named if domains.admits(start := start_of(rule))}
    hosts = {start.netloc for start in starts}
    caller, is_on = query.caller, config.settings.search_sites
    if query.offline or query.providers:
        return SitePlan(named)
    if len(hosts) > MAX_SEARCHED_SITES:
        advice = f"The sites themselves were not searched. For that, name at most {MAX_SEARCHED_SITES}."
        return SitePlan(named, refusals=[advice] if is_on and caller.sites != DOCS_ONLY else [])
    if has_server:
        # The server cannot apply this caller's fetch rules.
        if not (starts and is_on) or caller.policy.restricts:
            return SitePlan(named)
        otherwise = NAMED_BY_RESULTS if caller.sites.from_results else DOCS_ONLY
        return SitePlan(named, on_server=ANY_SITE if all(map(caller.sites.grants, starts)) else otherwise)
    direct, by_results, refusals = [], [], []
    for start, rule in list(starts.items())[: 2 * MAX_SEARCHED_SITES]:
        listed = caller.trusted and in_docs(start, config)
        if not (is_on or listed) or any(is_in_index(start, site) for site in indexed):
            continue
        if refusal := caller.policy.refusal(start):
            refusals.append(f"{start.host} itself was not searched. {refusal}")
        elif listed or caller.sites.grants(start):
            scheme = next((each.scheme for each in config.docs_sites if listed and _same_host(each, start)), "")
            start = start._replace(scheme=rule.scheme or scheme or start.scheme)
            direct.append(SiteTarget(start, listed, is_scheme_guessed=not (rule.scheme or scheme)))
        else:
            by_results += [rule] if caller.sites.from_results else []
            fix = f"allows WebFetch(domain:{start.host}), or " if caller.sites.from_results else ""
            refusals.append(f"{start.host} itself was not searched. For that, the user {fix}adds it to `docs`.")
    return SitePlan(named, direct, by_results, refusals=refusals)


def start_of(rule: Rule) -> Address:
    """The address of the folder or the page that `rule` names."""
    scheme = rule.scheme or ("http" if _LOOPBACK.fullmatch(rule.host) else "https")
    path = quote(rule.path, "/@:=+") + ("" if _FILE.search(rule.path) else "/")
    return Address(scheme, rule.host, rule.port, path, "", "")


def in_docs(address: Address, config: Config) -> bool:
    """Whether `docs` has the host of `address`. On GitHub, which is many people's, it must have the repository."""
    if address.site == "github.com":
        return any(_holds(each, address) for each in config.docs_sites)
    return any(_same_host(each, address) for each in config.docs_sites)


def _holds(site: Address, start: Address) -> bool:
    return _same_host(site, start) and Rule(start.host, plain_path(site.path)).covers(start)


def _same_host(one: Address, other: Address) -> bool:
    return (one.site, one.port) == (other.site, other.port)

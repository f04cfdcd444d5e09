"""Fitting a query to what one provider can be asked."""

from collections.abc import Mapping

from msgspec.structs import replace

from webseek.core.model import Query
from webseek.providers.base import Provider

_MAX_SITE_TERMS = 5


def adapt(query: Query, provider: Provider) -> tuple[Query, list[str], list[str]]:
    """The query as `provider` should get it, notes on how its text was shortened, and notes on dropped filters."""
    supports, shortened, dropped = provider.supports, [], []
    terms = _site_terms(query, supports.domains, room=supports.max_chars // 2)
    text = _cut(query.text, supports.max_chars - len(terms), supports.max_words - len(terms.split()))
    if text != query.text:
        shortened.append(f"The query was shortened to its first {len(text)} characters for {provider.name}.")
    if supports.keywords:
        from webseek.providers.sites.keywords import keywords

        if (kept := keywords(text)) != keywords(text, most=len(text), chars=len(text)):
            shortened.append(f"The query was shortened to these words for {provider.name}: {kept}")
    if query.since and not supports.since:
        dropped.append(f"{provider.name} cannot filter by date, so these results may be older.")

    def spelt(setting: str, code: str | None, spellings: Mapping[str, str] | None) -> str | None:
        if code is None or spellings is None:
            return code
        own = spellings.get(code) or spellings.get(code.partition("-")[0])
        if own is None:
            dropped.append(f'{provider.name} does not know the {setting} "{code}", so it was left out.')
        return own

    # Filters are missing, one-way or leaky at most providers, so ask for more than will be left.
    leaky = (query.allowed or query.blocked) and not supports.filters_exactly
    count = 2 * query.count if leaky else query.count
    adapted = replace(
        query,
        text=text + terms,
        count=min(count, supports.max_count, provider.settings.max_results or count),
        since=query.since if supports.since else None,
        country=spelt("country", query.country, supports.countries),
        language=spelt("language", query.language, supports.languages),
    )
    return adapted, shortened, dropped


def _site_terms(query: Query, style: str, room: int) -> str:
    if query.allowed and style in ("site", "site_allow"):
        sites = list(dict.fromkeys(f"site:{rule}" for rule in query.allowed))
        terms = f" {sites[0]}" if len(sites) == 1 else f" ({' OR '.join(sites)})"
        return terms if len(sites) <= 2 * _MAX_SITE_TERMS and len(terms) <= room else ""
    terms = ""
    if style == "site":
        for rule in [rule for rule in query.blocked if not rule.path][:_MAX_SITE_TERMS]:
            if len(longer := f"{terms} -site:{rule.host}") <= room:
                terms = longer
    return terms


def _cut(text: str, chars: int, words: int) -> str:
    text = " ".join(text.split(" ")[:words])
    if len(text) <= chars:
        return text
    whole_words = text[: chars + 1].rpartition(" ")[0]
    return whole_words if len(whole_words) > chars // 2 else text[:chars]

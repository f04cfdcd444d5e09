"""The request, reply and error formats of SearXNG, Tavily and LiteLLM, whose format is also Perplexity's.

Tavily's and LiteLLM's requests can be identical, so one JSON body serves both. A field that only tunes the original
service is ignored: its clients send such fields unasked.
"""

import re
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from webseek.core.errors import UsageError
from webseek.core.limits import MAX_COUNT, MAX_QUERIES
from webseek.core.model import Caller, Outcome, Query, Result, Since
from webseek.providers.apis.tavily import COUNTRIES
from webseek.tools.arguments import to_period, to_rules

T = TypeVar("T")

_PAGE_SIZE = 10
_DAYS: dict[Since, int] = {"day": 1, "week": 7, "month": 31, "year": 366}
_COUNTRY_CODES = {name: code for code, name in COUNTRIES.items()} | {"uk": "gb"}
_ERROR_TYPES = {400: "invalid_request_error", 401: "auth_error", 403: "permission_error", 429: "rate_limit_error"}


class SearxngResult(Struct):
    url: str
    title: str
    content: str
    score: float
    engine: str
    engines: list[str]
    published: str | None = msgspec.field(name="publishedDate")
    category: str = "general"


class SearxngReply(Struct):
    query: str
    number_of_results: int
    results: list[SearxngResult]
    answers: list[str]
    notes: list[str]
    corrections: list[str] = []
    infoboxes: list[str] = []
    suggestions: list[str] = []
    unresponsive_engines: list[str] = []


class SearxngError(Struct):
    error: str


class SearxngRequest(Struct):
    """SearXNG's parameters."""

    q: str
    format: Literal["json"] = "json"
    pageno: Annotated[int, Meta(ge=1)] = 1
    language: str = "all"
    time_range: str | None = None

    def queries(self, caller: Caller) -> list[Query]:
        """The search, or none for a page past the most results that a search gives."""
        count, since = self.pageno * _PAGE_SIZE, _period(self.time_range)
        query = Query(self.q, count=count, since=since, language=_language(self.language), caller=caller)
        return [query] if count <= MAX_COUNT else []

    def reply(self, outcome: Outcome, seconds: float) -> SearxngReply:
        results = [
            SearxngResult(
                each.url, each.title, each.snippet, _score(at), each.provider, [each.provider], each.published
            )
            for at, each in enumerate(outcome.results)
        ]
        page = results[(self.pageno - 1) * _PAGE_SIZE :]
        return SearxngReply(self.q, len(results), page, [outcome.answer] if outcome.answer else [], outcome.notes)


class JsonResult(Struct):
    """Tavily's clients read `content` and `published_date`, and LiteLLM's `snippet` and `date`."""

    url: str
    title: str
    score: float
    content: str
    snippet: str
    published_date: str | None
    date: str | None
    raw_content: None = None


class JsonReply(Struct):
    query: str
    answer: str | None
    results: list[JsonResult]
    response_time: float
    notes: list[str]
    images: list[str] = []
    object: Literal["search"] = "search"


class LitellmError(Struct):
    message: str
    type: str
    code: int  # Tavily's SDK takes a text code for the limit of its keyless plan


class JsonError(Struct):
    """Tavily's clients read `detail.error`, and LiteLLM's `error.message`."""

    detail: SearxngError
    error: LitellmError


class JsonRequest(Struct):
    """Tavily's and LiteLLM's fields."""

    query: str | Annotated[list[str], Meta(min_length=1, max_length=MAX_QUERIES)]
    max_results: Annotated[int, Meta(ge=0, le=MAX_COUNT)] = Query("").count
    include_domains: list[str] = []
    include_domains_mode: Literal["restrict", "prefer"] = "restrict"
    exclude_domains: list[str] = []
    search_domain_filter: Annotated[list[str], Meta(description="A leading - excludes the domain")] = []
    time_range: str | None = None
    search_recency_filter: str | None = None
    days: Annotated[int, Meta(ge=1, le=36_500)] | None = None
    start_date: date | None = None
    end_date: date | None = None
    country: Annotated[str, Meta(description="Two letters, or the English name")] = ""
    language: str = ""
    search_depth: Annotated[str, Meta(description="With advanced, the top pages are read for passages")] = "basic"
    include_raw_content: Annotated[bool | str, Meta(description="The same as search_depth advanced")] = False

    @property
    def _texts(self) -> list[str]:
        return [self.query] if isinstance(self.query, str) else list(dict.fromkeys(self.query))

    @property
    def _start(self) -> date | None:
        return self.start_date or (date.today() - timedelta(self.days) if self.days else None)

    def queries(self, caller: Caller) -> list[Query]:
        listed = [each.strip() for each in self.search_domain_filter]
        included = self.include_domains if self.include_domains_mode == "restrict" else []
        query = Query(
            "",
            allowed=to_rules([*included, *(each for each in listed if not each.startswith("-"))]),
            blocked=to_rules([*self.exclude_domains, *(each[1:] for each in listed if each.startswith("-"))]),
            count=max(self.max_results, 1),
            since=_period(self.time_range or self.search_recency_filter) or _period_covering(self._start),
            country=self._country_code(),
            language=_language(self.language),
            read=self.search_depth == "advanced" or bool(self.include_raw_content),
            caller=caller,
        )
        return [msgspec.structs.replace(query, text=text) for text in self._texts]

    def reply(self, outcome: Outcome, seconds: float) -> JsonReply:
        kept = [each for each in outcome.results if self._is_in_range(each)][: self.max_results]
        results = [
            JsonResult(each.url, each.title, _score(at), each.snippet, each.snippet, each.published, each.published)
            for at, each in enumerate(kept)
        ]
        notes = outcome.notes
        if self.country and not self._country_code():
            notes = [*notes, "The country is not known, and was ignored. Give two letters, such as de."]
        return JsonReply(" ".join(self._texts), outcome.answer, results, round(seconds, 3), notes)

    def _country_code(self) -> str | None:
        typed = self.country.strip().lower()
        return _COUNTRY_CODES.get(typed) or (typed if re.fullmatch("[a-z]{2}", typed) else None)

    def _is_in_range(self, result: Result) -> bool:
        """Whether the result's date is within the request's. One without a date is kept."""
        first, last = self._start or date.min, self.end_date or date.max
        return not result.published or first.isoformat() <= result.published[:10] <= last.isoformat()


def parse(fields: Mapping[str, Any], kind: type[T]) -> T:
    """The request in `fields`. An empty field counts as absent."""
    given = {name: value for name, value in fields.items() if value not in (None, "")}
    try:
        return msgspec.convert(given, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise UsageError(f"{str(error).replace('$.', '')}. See /openapi.json.") from None


def json_error(status: int, message: str) -> JsonError:
    return JsonError(SearxngError(message), LitellmError(message, _ERROR_TYPES.get(status, "api_error"), status))


def _score(position: int) -> float:
    """A score that falls with the rank, since clients sort by it. It stays above 0.5, a common cutoff."""
    return round(1 - position / (2 * MAX_COUNT), 3)


def _period(typed: str | None) -> Since | None:
    try:
        return "day" if typed == "hour" else to_period(typed)
    except UsageError:
        raise UsageError(f"The time range must be one of {', '.join(_DAYS)}.") from None


def _period_covering(start: date | None) -> Since | None:
    return next((period for period, days in _DAYS.items() if start and (date.today() - start).days <= days), None)


def _language(typed: str) -> str | None:
    """The language with its region or script, or None for any."""
    if (typed := typed.strip().lower().replace("_", "-")) in ("", "all", "auto"):
        return None
    if not (code := re.fullmatch(r"([a-z]{2,3}(?:-[a-z]{2,4})?)(?:-[a-z0-9]+)*", typed)):
        raise UsageError("language is not valid. Give a code such as de or pt-BR.")
    return code[1]

"""Finding the cheapest thing that a site offers, in few requests."""

import asyncio
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urljoin

from webseek.core import urls
from webseek.core.errors import ReadError
from webseek.core.masking import Masker
from webseek.core.urls import Address
from webseek.corpora.site import kinds
from webseek.corpora.site.base import IndexFile
from webseek.corpora.site.catalog import Catalog, catalog_of
from webseek.corpora.site.survey import Survey, survey_of
from webseek.extract.parsing import get_ready, isolated
from webseek.fetch.direct import OutOfRequests, Response, StatusError
from webseek.fetch.freshness import Freshness
from webseek.fetch.listings import docs_root
from webseek.fetch.polite import MAX_AT_ONCE, Disallowed, SiteClient
from webseek.fetch.site_cache import DAY_SECONDS, SiteCache

MAX_FRUITLESS_REQUESTS = 5
MAX_REQUESTS = 16  # of one search, with every redirect

_GUESSES = 3  # in one search. The others are left to later ones
_MAX_SITEMAPS = 2
_NOTHING = "It has no index, sitemap or contents page to search by."


class Offer(NamedTuple):
    """What a site can be searched by."""

    survey: Survey
    indexes: list[Catalog]  # empty if there are only the start page's links
    problem: str = ""  # why pages that an index would list are missing


class Discovery:
    """Finds a site's indexes, from the cache where it can."""

    def __init__(self, client: SiteClient, cache: SiteCache, masker: Masker) -> None:
        self._client = client
        self._cache = cache
        self._masker = masker
        self._problems: dict[IndexFile, str] = {}  # of the indexes that could not be used

    async def offer(self) -> Offer:
        """What the site offers. Raises ReadError if that is nothing. One with no index is left alone for a day."""
        client, start = self._client, self._client.start
        for place in [start.url] if docs_root(start.path) else [start.url, start.netloc]:
            if why := await self._cache.get("fruitless", place, str, DAY_SECONDS):
                raise ReadError(why)
        client.limit = MAX_FRUITLESS_REQUESTS
        try:
            survey = await self._survey(start)
        except OutOfRequests:
            raise await self._give_up(start.url, "It redirects too often.") from None
        except (Disallowed, StatusError) as error:
            if isinstance(error, StatusError) and error.response.status >= 500:
                raise
            raise await self._give_up(start.url, str(error).removesuffix(" Try another source.")) from None
        if survey.is_forum:
            is_whole_host = survey.root == urljoin(survey.root, "/") and not docs_root(start.path)
            raise await self._give_up(start.netloc if is_whole_host else start.url, _NOTHING)
        if survey.links.size or survey.declared:
            client.limit = MAX_REQUESTS
        indexes = await self._indexes(survey)
        replaced = [*survey.declared, *survey.guessed] if indexes else []  # each of these stands for the whole site
        problem = next((why for file, why in self._problems.items() if file not in replaced), "")
        if not (indexes or survey.links.size):
            raise ReadError(problem) if problem else await self._give_up(start.url, _NOTHING)
        client.limit = MAX_REQUESTS
        return Offer(survey, indexes, problem)

    async def _give_up(self, place: str, why: str) -> ReadError:
        await self._cache.put("fruitless", place, why, DAY_SECONDS)
        return ReadError(why)

    async def _survey(self, start: Address) -> Survey:
        if survey := await self._cache.get("survey", start.url, Survey):
            return survey
        get_ready(__name__, "webseek.corpora.site.pages", heavy=True, pages=MAX_AT_ONCE)  # an index is often large
        response = await self._start_page(start)
        robots = await self._client.robots(urls.parse(response.url) or start)
        survey = await isolated(_survey_of, response.body, response._replace(body=b""), robots.sitemaps, self._masker)
        if _is_storable(response):
            await self._cache.put("survey", start.url, survey)
        return survey

    async def _start_page(self, start: Address) -> Response:
        """The page at `start`. A folder may have none, and then the one above it serves."""
        try:
            return await self._client.get(start)
        except StatusError as error:
            above = start.parent
            if error.response.status not in (403, 404) or above.path == start.path:
                raise
            with suppress(ReadError):
                return await self._client.get(above)
            if error.response.status == 403:
                raise
            return error.response._replace(body=b"")  # there may still be an index

    async def _indexes(self, survey: Survey) -> list[Catalog]:
        for file in survey.declared:
            if found := await self._with_further(await self._load(file), survey):
                return found
        known = {file: await self._cache.get("index", file.url, Catalog) for file in survey.guessed}
        self._problems |= {file: each.problem for file, each in known.items() if each and each.problem}
        untried = [file for file, catalog in known.items() if catalog is None]
        if not any(catalog and (catalog.size or catalog.further) for catalog in known.values()):
            count = 1 if survey.is_plain_contents and self._client.requests else _GUESSES
            known.update(zip(untried, await asyncio.gather(*map(self._load, untried[:count])), strict=False))
        found = [catalog for catalog in known.values() if catalog and catalog.size]
        if not any(each.has_documents and each.size > 1 for each in found):
            for catalog in filter(None, known.values()):
                found += await self._further(catalog, survey)
        return found

    async def _with_further(self, catalog: Catalog, survey: Survey) -> list[Catalog]:
        return [each for each in [catalog, *await self._further(catalog, survey)] if each.size]

    async def _further(self, catalog: Catalog, survey: Survey) -> list[Catalog]:
        """The indexes that `catalog` names. Of a large site's many sitemaps, only those that are named for the docs."""
        files = catalog.further
        if len(files) > _MAX_SITEMAPS:
            folder = survey.root.removeprefix(urljoin(survey.root, "/")).strip("/") or "docs"
            files = [each for each in files if folder in each.url.split("/", 3)[3]][:_MAX_SITEMAPS]
        loaded = await asyncio.gather(*map(self._load, files))
        for file, each in zip(files, loaded, strict=True):
            if each.further and not each.size:
                self._problems[file] = "Its sitemaps could not be followed to their end."
        return [each for each in loaded if each.size]

    async def _load(self, file: IndexFile) -> Catalog:
        """The index, which is empty if the site has none there."""
        catalog = await self._cache.get("index", file.url, Catalog) or await self._download(file)
        if catalog.problem:
            self._problems[file] = catalog.problem
        return catalog

    async def _download(self, file: IndexFile) -> Catalog:
        is_storable = True
        try:
            response = await self._client.get(urls.parse(file.url) or self._client.start, {"Accept": "*/*"})
            is_storable = _is_storable(response)
            catalog = await isolated(_catalog_of, file, response.body, self._masker)
        except OutOfRequests:
            return Catalog()
        except ReadError as error:
            catalog = Catalog(problem=kinds.problem(file, error))
            is_missing = isinstance(error, StatusError) and error.response.status < 500
            is_storable &= is_missing or error.kind == "too_large"
        if is_storable:
            await self._cache.put("index", file.url, catalog)
        return catalog


def _is_storable(response: Response) -> bool:
    return Freshness.of(response.status, response.headers, 0, 0).storable


def _survey_of(body: bytes, response: Response, sitemaps: list[str], masker: Masker) -> Survey:
    return survey_of(response._replace(body=body), sitemaps, masker)  # `isolated` must see the body, to judge it


def _catalog_of(file: IndexFile, body: bytes, masker: Masker) -> Catalog:
    index = kinds.parse(file, body)
    return catalog_of(index, masker) if index.pages or index.further else Catalog(problem=kinds.problem(file))

"""What GitHub's readers share: its addresses, its pages' embedded JSON, and its REST API.

https://docs.github.com/en/rest/using-the-rest-api/best-practices-for-using-the-rest-api
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar, Self, TypeVar
from urllib.parse import quote

import msgspec
from msgspec import Struct

from webseek.config.load import Config
from webseek.config.settings import ProviderSettings
from webseek.core import urls
from webseek.core.errors import ReadError
from webseek.core.urls import Address
from webseek.extract.markdown import code_blocks
from webseek.fetch.direct import Response
from webseek.fetch.page import FetchedPage
from webseek.providers.base import Failure, Reply
from webseek.providers.readers.base import UNEXPECTED, ReadContext, VendorReader
from webseek.providers.sites.github import GitHub, check_limits

T = TypeVar("T")

API = "https://api.github.com"
MAX_API_PAGES = 10  # of 100 items, for one list

# GitHub's own pages have the shape of a repository's address.
_OWN_PAGES = (
    "about|advisories|apps|collections|customer-stories|enterprise|features|login|marketplace|orgs|readme|resources"
    "|security|settings|site|solutions|sponsors|topics|trending|user-attachments|users"
)
REPOSITORY = rf"/(?!(?:{_OWN_PAGES})/)(?P<repo>[\w-]+/[\w.-]+?)(?:\.git)?"
_EMBEDDED = re.compile(rb'data-target="react-(?:app|partial)\.embeddedData"[^<>]*>([^<]*(?:<(?!/script)[^<]*)*+)')
# Indented code and code spans are matched only to step over them.
_HIDDEN = re.compile(
    r"^(?: {4}|\t)[^\n]*+|(?<!`)(`{1,3}+)[^`\n]*+\1|(?P<comment><!--(?:(?!<!--|-->).)*+-->(?:[ \t]*+\n)?)",
    re.DOTALL | re.MULTILINE,
)


class User(Struct):
    login: str = ""


class Repository(Struct):
    full_name: str
    private: bool
    default_branch: str = "HEAD"
    description: str | None = None
    archived: bool = False


class GitHubReader(VendorReader):
    """One kind of address on GitHub. `route` is matched against its host and path."""

    label = "GitHub"
    base_url = API
    rate_resource = "core"  # its x-ratelimit-resource. The provider's is `search`
    route: ClassVar[re.Pattern[str]]

    @classmethod
    def build(cls, name: str, config: Config) -> Self:
        reader = super().build(name, config)
        # With a `url` of its own the provider is GitHub Enterprise, whose token and allowance are not github.com's.
        return reader if reader.url == API else cls.beside(GitHub("github.com", ProviderSettings(), config.keys))

    @classmethod
    def match(cls, address: Address) -> re.Match[str] | None:
        return None if address.port else cls.route.fullmatch(address.site + quote(urls.plain_path(address.path)))

    @classmethod
    def handles(cls, address: Address) -> bool:
        return cls.match(address) is not None

    async def read(self, context: ReadContext) -> FetchedPage | None:
        place = self.match(context.target)
        assert place
        return await self.read_place(place, context, Api(self, context, place.groupdict().get("repo") or ""))

    async def read_place(self, place: re.Match[str], context: ReadContext, api: "Api") -> FetchedPage | None:
        raise NotImplementedError


class Api:
    """The requests of one read. The token only raises the quota: it asks nothing of a repository that is not public."""

    def __init__(self, reader: GitHubReader, context: ReadContext, repo: str) -> None:
        self.repo = repo  # OWNER/NAME
        self.page_is_missing = False
        self._reader = reader
        self._context = context
        self._token = "" if reader.problem() else reader.key
        self._public = False
        self._repository: Repository | None = None

    @property
    def home(self) -> str:
        return f"https://github.com/{self.repo}"

    async def page(self) -> Response | None:
        """The target's page, if GitHub shows it without a login, which also proves the repository public."""
        try:
            page = await self._context.page()
        except ReadError as error:
            if error.kind == "refused":
                raise
            self.page_is_missing = error.kind == "not_found"  # or throttled, so the API has the last word
            return None
        shown = re.match(rf"https://github\.com{REPOSITORY}(?:[/?#]|$)", page.url)
        if shown:
            self.repo, self._public = shown["repo"], True  # it may have been renamed
        return page if shown else None

    async def repository(self) -> Repository:
        if self._repository is None:
            self._repository = (await self._ask(f"/repos/{self.repo}")).decode(Repository)
        if self._repository.private:
            raise _absent()
        self.repo, self._public = quote(self._repository.full_name), True
        return self._repository

    async def get(self, path: str, shape: type[T]) -> T:
        """Decode the API's reply for `path`, which is under the repository, if any. Raises Failure or ReadError."""
        return (await self._ask(await self._full(path))).decode(shape)

    async def outside(self, path: str, shape: type[T]) -> T:
        """As `get`, for a `path` that is not under the repository and lists nothing private."""
        return (await self._ask(path)).decode(shape)

    async def every(self, path: str, shape: type[T], notes: list[str], what: str, *, needed: bool = False) -> list[T]:
        """Fetch a paginated list. Of a very long one the middle is left out, since the end has the latest state.

        A note says what is missing. If the list is `needed`, a failure of its first page is raised.
        """
        items: list[T] = []
        number, last = 1, 0
        for asked in range(1, MAX_API_PAGES + 1):
            try:
                reply = await self._ask(f"{await self._full(path)}?per_page=100&page={number}")
                items += reply.decode(list[shape])  # type: ignore[valid-type]
            except (Failure, ReadError, msgspec.DecodeError) as error:
                if needed and not items:
                    raise
                why = error.detail if isinstance(error, Failure) else UNEXPECTED
                notes.append(f"{'Later' if items else 'Some'} {what} may be missing. GitHub's API: {why}.")
                break
            links = reply.headers.get("link", "")
            if 'rel="next"' not in links:
                break
            if stated := re.search(r'[?&]page=(\d{1,6})[^<>]*>; rel="last"', links):
                last = int(stated[1])
            number += 1
            if asked == MAX_API_PAGES // 2 and last > MAX_API_PAGES:
                notes.append(f"{100 * (last - MAX_API_PAGES):,} {what} after the first {len(items)} are left out.")
                number += last - MAX_API_PAGES
        else:
            notes.append(f"The {what} after the first {len(items):,} are left out.")
        return items

    async def _full(self, path: str) -> str:
        if self.repo and self._token and not self._public:
            await self.repository()
        return f"/repos/{self.repo}{path}" if self.repo else path

    async def _ask(self, path: str) -> Reply:
        headers = {"Accept": "application/vnd.github+json"}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        reply = None
        try:
            async with self._context.calling(self._reader):
                reply = await self._context.api(API + path, headers)
                check_limits(reply)
        except Failure:
            if reply is None or reply.status in (403, 429):  # else it was the hour's last request, and was answered
                raise
        assert reply
        if reply.status in (401, 403) and self._token:  # an expired or unwelcome token must not be worse than none
            self._token = ""
            return await self._ask(path)
        if reply.status in (404, 410, 422):
            raise _absent()
        if reply.status != 200:
            raise Failure("unavailable", f"it answered HTTP {reply.status}")
        return reply


def _absent() -> ReadError:
    return ReadError("GitHub has no such page, or it is private.", "not_found")


def embedded(page: bytes) -> Iterator[dict[str, Any]]:
    """Every object in a page's embedded JSON. GitHub moves them about, so they are found by their members."""
    pending: list[Any] = []
    for script in _EMBEDDED.findall(page):
        with suppress(msgspec.DecodeError, RecursionError):
            pending.append(msgspec.json.decode(script))
    for value in pending:
        if isinstance(value, dict):
            yield value
        if isinstance(value, dict | list):
            members = value.values() if isinstance(value, dict) else value
            pending += [member for member in members if isinstance(member, dict | list)]


def shown(markdown: str | None) -> str:
    """What GitHub shows of someone's Markdown: not its HTML comments, such as a template's advice."""
    text, parts, start = (markdown or "").replace("\r\n", "\n"), [], 0
    if "<!--" not in text:
        return text.strip("\n")
    for code, after in [*code_blocks(text), (len(text), len(text))]:
        parts += [_HIDDEN.sub(_without_comment, text[start:code]), text[code:after]]
        start = after
    return "".join(parts).strip("\n")


def _without_comment(found: re.Match[str]) -> str:
    if not found["comment"]:
        return found[0]
    starts_line = found.string[found.start() - 1 : found.start()] in ("", "\n")
    return "\n" if found[0].endswith("\n") and not starts_line else ""

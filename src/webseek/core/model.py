"""The requests and results of searches and reads."""

from typing import Literal

from msgspec import Struct

from webseek.core.domains import Rule
from webseek.core.errors import ReadKind, WebseekError
from webseek.core.policy import ANY_SITE, UNRESTRICTED, FetchPolicy, SiteAccess

Since = Literal["day", "week", "month", "year"]
FailureKind = Literal[
    "auth", "quota", "rate_limited", "timeout", "unavailable", "blocked", "bad_reply", "bad_request", "no_search"
]
Status = Literal["ok", "empty", "cancelled", "skipped"] | FailureKind


class Caller(Struct, frozen=True):
    """Who makes a call, and what they may reach. The surface sets it, and no tool argument can change it."""

    user: str = ""  # the client's name on a team server
    trusted: bool = True  # the owner, or a client with an API token; others get the public web only
    project: str = ""  # the folder in which the caller works. Over HTTP there is none
    policy: FetchPolicy = UNRESTRICTED  # restricts the pages that are read, and hides no search result
    any_file: bool = False  # may read any file, as the user's own command may, and not only those in `docs`
    any_package: bool = False  # may download any package, as the user may, and not only the project's
    sites: SiteAccess = ANY_SITE  # those that its searches may contact directly


class Query(Struct, frozen=True):
    """One search, as a surface asks for it. None means that the settings decide."""

    text: str
    allowed: tuple[Rule, ...] = ()
    blocked: tuple[Rule, ...] = ()
    count: int = 8
    since: Since | None = None
    country: str | None = None
    language: str | None = None
    read: bool = False
    tokens: int | None = None
    timeout: float | None = None
    providers: tuple[str, ...] = ()
    merge: bool = False
    docs: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()  # installed in the project, to be searched ahead of the web
    offline: bool = False
    cache: bool = True
    caller: Caller = Caller()


class Hit(Struct, frozen=True):
    """One page as its source describes it. `text` is the page's own text, where the source has it."""

    url: str
    title: str = ""
    snippet: str = ""
    published: str | None = None
    text: str = ""
    provider: str = ""  # filled in by the engine
    whole: bool = False  # `text` is the whole page, not excerpts of it
    package: str = ""  # the name and version of the package that it is from


class Result(Struct, frozen=True, omit_defaults=True):
    """One page that a search found. `published` is an ISO date."""

    title: str
    url: str
    snippet: str
    published: str | None
    provider: str
    package: str = ""  # the name and version of the package that it is from


class Attempt(Struct, frozen=True, omit_defaults=True):
    """One provider's part in a search: it began `start_ms` into the search and took `ms`."""

    provider: str
    status: Status
    ms: int
    start_ms: int = 0
    detail: str = ""
    wait_ms: int = 0  # the part of `ms` before the provider was asked, as for a rate slot
    hedge: bool = False  # it began because another was overdue
    past_deadline: bool = False  # its `timeout` was the whole search's, not its own


class PageRead(Struct, frozen=True, omit_defaults=True):
    """The attempt to read one result's page, timed on the same clock as the providers' attempts."""

    url: str
    status: Literal["ok"] | ReadKind
    ms: int
    start_ms: int = 0
    reader: str = ""
    failed_readers: list[Attempt] = []


class Outcome(Struct, frozen=True):
    """A finished search. `answer` is a model's own text, where the provider is a model."""

    query: str
    answer: str | None = None
    cached: bool = False
    error: str | None = None
    results: list[Result] = []
    attempts: list[Attempt] = []
    notes: list[str] = []
    pages: list[PageRead] = []


class SearchError(WebseekError):
    """Every provider failed. `outcome.attempts` says how."""

    exit_code = 4

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome)
        self.outcome = outcome

    def __str__(self) -> str:
        return str(self.outcome.error)


class Page(Struct, frozen=True):
    """A page, or part of one, as Markdown. Read on from `next_offset` if there is one."""

    url: str
    title: str = ""
    text: str = ""
    next_offset: int | None = None
    error: str | None = None
    notes: list[str] = []
    kind: ReadKind | None = None  # of `error`
    reader: str | None = None  # the site reader, browser or hosted reader that served it
    context: str = ""  # what `text` stands under: its headings, and the opening of a block or table that it continues
    outline: str = ""  # the sections that can be read by `#anchor`; it comes with the first part of a long page
    elsewhere: list[Result] = []  # passages from other pages of the site, if `about` was put to the wrong page
    share: float | None = None  # of the page that `text` is, if that is one stretch of it and not the whole


class ReadRequest(Struct, frozen=True):
    """One page to read, as a surface asks for it."""

    url: str
    about: str = ""
    tokens: int | None = None
    offset: int = 0
    find: str = ""
    stay_on_host: bool = False  # a redirect to another host is reported, not followed
    cache: bool = True
    caller: Caller = Caller()

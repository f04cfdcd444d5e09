"""Reading one or more addresses at once, within one budget, one deadline and the client's limit."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from webseek.config.load import Config
from webseek.core.deadline import Deadline
from webseek.core.errors import ConfigError, ReadError, UsageError
from webseek.core.limits import MAX_URL_CHARS, MIN_TOKENS
from webseek.core.model import Page, ReadRequest
from webseek.core.reply_limit import ReplyLimit
from webseek.core.text import count_tokens, one_line
from webseek.engine.read.run import LoadedPage, load
from webseek.engine.read.selection import grown_budget
from webseek.engine.render import PART_TOKENS, render_page, render_pages
from webseek.engine.resources import Resources
from webseek.engine.state.ledger import LimitReached
from webseek.store import Batch

_LOADING_SHARE = 0.9  # of the deadline. The rest is for sharing the budget after an address has timed out
_AT_LIMIT = "This is the largest result that your client accepts, so raising `tokens` gives no more."


class _Part(NamedTuple):
    """One address's result for the whole budget. One that failed has `error`, and no `loaded`."""

    page: Page
    loaded: LoadedPage | None = None
    error: Exception | None = None

    @property
    def tokens(self) -> int:
        return count_tokens(render_page(self.page))


async def read_all(
    requests: Sequence[ReadRequest], resources: Resources, deadline: Deadline, limit: ReplyLimit
) -> list[Page]:
    """The pages, for requests that differ only in address and file access. A lone one raises if it fails."""
    asked = requests[0].tokens
    config = resources.config
    wanted = config.settings.reply_tokens(asked)
    if asked is None and requests[0].about and "tokens" not in config.sources:
        wanted = asked = grown_budget(requests[0].about, wanted, config.settings.max_tokens)
    total = limit.cap(wanted)
    is_capped = total < wanted
    several = len(requests) > 1
    loading = Deadline(deadline.seconds * _LOADING_SHARE, deadline.began) if several else deadline
    tokens = total if is_capped else asked
    parts = await asyncio.gather(*(_read(replace(each, tokens=tokens), resources, loading) for each in requests))
    _raise_common_error(parts)

    pages = await _share(parts, total, deadline) if several else [parts[0].page]
    while True:
        # A part with an offset already says how to get the rest. Passages have none.
        is_cut = is_capped and requests[0].about and count_tokens(render_pages(pages)) > total // 2
        shown = [*pages[:-1], replace(pages[-1], notes=[*pages[-1].notes, _AT_LIMIT])] if is_cut else pages
        smaller = limit.reduced(total, render_pages(shown))
        if smaller is None:
            return shown
        if total <= MIN_TOKENS:
            raise UsageError("The reply is over your client's limit on a tool result. Give fewer addresses.")
        total, is_capped = max(MIN_TOKENS, smaller), True
        pages = await _share(parts, total, deadline)


async def _read(request: ReadRequest, resources: Resources, deadline: Deadline) -> _Part:
    """Read one address, which counts as one call of a team server's client."""
    user = request.caller.user
    try:
        if user:
            await resources.ledger.begin(Batch(), user=user, limit=resources.limit_of(user))
        loaded = await load(request, resources, deadline)
        return _Part(await loaded.select(request.tokens, deadline), loaded)
    except (ReadError, UsageError, ConfigError, LimitReached) as error:
        if user and isinstance(error, UsageError | ConfigError):
            await resources.ledger.refund(user)
        return _Part(failed_page(request.url, error, resources.config), error=error)


def failed_page(url: str, error: Exception, config: Config) -> Page:
    """The page that stands for an address which could not be read."""
    url = config.masker.query(one_line(url[:MAX_URL_CHARS]))
    return Page(url, error=str(error), kind=error.kind if isinstance(error, ReadError) else None)


def _raise_common_error(parts: Sequence[_Part]) -> None:
    """Raise a lone address's error, or one that is about the call and so the same for every address."""
    error = parts[0].error
    is_common = not isinstance(error, ReadError) and all(part.page.error == str(error) for part in parts)
    if error and (len(parts) == 1 or is_common):
        raise error


async def _share(parts: Sequence[_Part], total: int, deadline: Deadline) -> list[Page]:
    """The pages within `total` tokens. The shortest go first, so the room that they leave goes to the others."""
    pages = [part.page for part in parts]
    order = sorted(range(len(parts)), key=lambda index: (bool(parts[index].loaded), parts[index].tokens))
    left = total - PART_TOKENS * len(parts) * (len(parts) > 1)
    for done, index in enumerate(order):
        part, share = parts[index], max(MIN_TOKENS, left // (len(parts) - done))
        if part.loaded and part.tokens > share:
            # A larger selection from this page has finished in time, so a timeout now would only lose it.
            pages[index] = await part.loaded.select(share, Deadline.after(deadline.seconds))
        left -= count_tokens(render_page(pages[index]))
    return pages

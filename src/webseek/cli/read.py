import argparse
import asyncio
import os
import sys
from collections import Counter
from collections.abc import Callable

from msgspec.structs import replace

from webseek.cli import output
from webseek.config.load import Config
from webseek.core import limits
from webseek.core.errors import ReadError, UsageError
from webseek.core.model import Caller, Page, ReadRequest
from webseek.core.text import one_line, shorten
from webseek.engine.engine import Engine
from webseek.engine.once import with_engine
from webseek.engine.read.several import failed_page
from webseek.engine.render import render_page
from webseek.extract.trace import MAX_STEPS, Step, tracing
from webseek.tools.arguments import to_addresses

EXAMPLE = 'webseek read https://docs.python.org/3/library/asyncio-task.html --about "cancel a task group"'
_EXCERPT_SIZE = 80


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("places", nargs="+", metavar="URL|FILE", help="HTML, PDF or text; add #section, #L10-L20 or #page=7 for a part")
    add("--about", default="", metavar="QUESTION", help="return only the passages that answer this")
    add("--find", default="", metavar="TEXT", help="return each place where this text occurs")
    add("--tokens", type=int, metavar="N", help="the size of the output, shared by all the pages")
    add("--offset", type=int, default=0, metavar="N", help="read on from here")
    add("--no-cache", action="store_true", help="download the page again")
    add("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    with output.json_on_error(args.json, lambda error: {"pages": [Page("", error=error)]}):
        cache = not (args.no_cache or args.debug)  # a stored page has been extracted already
        caller = Caller(project=os.curdir, any_file=True)
        asked = ReadRequest("", args.about, args.tokens, args.offset, args.find, cache=cache, caller=caller)
        requests = [replace(asked, url=place) for place in to_addresses(args.places)]
        pages = with_engine(lambda engine: (_explain_all if args.debug else _read_all)(requests, engine), Config())
    read = [page for page in pages if not page.error]
    if args.json:
        output.print_json({"pages": pages})
    elif read and output.on_terminal() and len(pages) == 1:
        _print_for_a_person(read[0])
    elif read:
        print("\n\n".join(render_page(page, alone=len(pages) == 1) for page in read))
    for page in pages:
        if page.error:
            output.warn(f"{page.url}: {page.error}" if len(pages) > 1 else page.error)
    return 0 if read else ReadError.exit_code


def _print_for_a_person(page: Page) -> None:
    print("\n".join(filter(None, [page.context, page.text.rstrip("\n")])))
    for note in page.notes:
        output.warn(note)
    if page.outline:
        print(f"\nIts parts:\n{page.outline}")
    if page.next_offset:
        output.warn(f"There is more. Read on with --offset {page.next_offset}, or raise --tokens.")


async def _read_all(requests: list[ReadRequest], engine: Engine, *, among_others: bool = False) -> list[Page]:
    """The pages, read together. One that fails carries its error."""
    try:
        return await engine.read_all(requests)
    except (ReadError, UsageError) as error:
        if isinstance(error, UsageError) and not among_others:
            raise
        return [failed_page(requests[0].url, error, engine.config)]


async def _explain_all(requests: list[ReadRequest], engine: Engine) -> list[Page]:
    """The pages, each read under a trace of its own and so with an equal share of the budget."""
    several = len(requests) > 1
    share = max(limits.MIN_TOKENS, engine.config.settings.reply_tokens(requests[0].tokens) // len(requests))

    async def explain(request: ReadRequest) -> Page:
        with tracing() as steps:
            [page] = await _read_all(
                [replace(request, tokens=share) if several else request], engine, among_others=several
            )
        print(_explanation(page.url, steps, engine.config.masker.known), file=sys.stderr)
        return page

    return await asyncio.gather(*map(explain, requests))


def _explanation(url: str, steps: list[Step], mask: Callable[[str], str]) -> str:
    """A line for each step of extraction. Repeats, such as a permalink in every heading, are counted."""

    def brief(text: str) -> str:
        return shorten(one_line(mask(text)), _EXCERPT_SIZE)

    lines = [f"Extraction of {url}"]
    for step, count in Counter(steps).items():
        subject = f': {brief(step.element) or "text"}, {step.chars:,} characters, "{brief(step.text)}"'
        lines.append(f"  {step.action} [{step.rule}]{subject if step.text else ''}{f' ({count} times)' * (count > 1)}")
    if not steps:
        lines.append("  No rule applied. Rules apply only to HTML.")
    if len(steps) >= MAX_STEPS:
        lines.append(f"  Only the first {MAX_STEPS:,} steps are listed.")
    return "\n".join(lines)

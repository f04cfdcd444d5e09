"""Command output: results on stdout and messages on stderr, styled on a terminal and plain in a pipe."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import msgspec

from webseek.core.errors import WebseekError
from webseek.core.model import Outcome
from webseek.core.text import one_line


def on_terminal() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def warn(message: str) -> None:
    print(f"webseek: {one_line(message)}", file=sys.stderr)


def print_json(value: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(value), indent=2 if on_terminal() else 0).decode())


@contextmanager
def json_on_error(wanted: bool, shape: Callable[[str], object]) -> Iterator[None]:
    """Under --json, print an error in the command's usual JSON shape too, so that callers parse one format."""
    try:
        yield
    except WebseekError as error:
        if wanted:
            print_json(shape(one_line(str(error))))
        raise


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [[one_line(str(cell)) for cell in row] for row in rows]
    if on_terminal():
        from rich.console import Console
        from rich.table import Table
        from rich.text import Text

        table = Table(*headings, box=None, pad_edge=False, header_style="bold dim")
        for row in cells:
            table.add_row(*map(Text, row))
        Console().print(table)
        return
    widths = [max(map(len, column)) for column in zip(headings, *cells, strict=True)]
    for line in (headings, *cells):
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def print_for_a_person(outcome: Outcome) -> None:
    from rich.console import Console
    from rich.padding import Padding
    from rich.text import Text

    console = Console(highlight=False)
    console.width = min(console.width, 110)
    if outcome.answer:
        console.print(Text.assemble(("A model's answer\n", "bold"), outcome.answer, "\n"))
    for number, result in enumerate(outcome.results, 1):
        console.print(
            Text.assemble((f"{number}. ", "dim"), (result.title, "bold"), (f"  {result.published or ''}", "dim"))
        )
        console.print(Text(f"   {result.url}", "cyan"), soft_wrap=True)
        if result.snippet:
            console.print(Padding(Text(result.snippet), (0, 0, 0, 3), expand=False))
        console.print()
    if not outcome.results:
        console.print("Nothing found. Try fewer or other words.")
    trail = [f"{each.provider} {each.status}" + (f" {each.ms} ms" if each.ms else "") for each in outcome.attempts]
    console.print(Text(" · ".join(["from the cache", *trail] if outcome.cached else trail), "dim"))


@contextmanager
def index_progress() -> Iterator[Callable[[int, int], None]]:
    """A callback that shows the indexing of local docs: a bar on a terminal, one line in a log."""
    if not sys.stderr.isatty():
        said = False

        def say_once(_done: int, total: int) -> None:
            nonlocal said
            if total >= 100 and not said:
                warn(f"indexing {total} files; later searches reuse the index")
            said = True

        yield say_once
        return

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True), transient=True)
    task = bar.add_task("Indexing docs")

    def advance(done: int, total: int) -> None:
        bar.start()
        bar.update(task, completed=done, total=total)

    try:
        yield advance
    finally:
        bar.stop()

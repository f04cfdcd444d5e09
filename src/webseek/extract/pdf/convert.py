"""A PDF as Markdown: headings from its outline or its type sizes, paragraphs, tables and code."""

import re
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby, islice, pairwise, zip_longest
from typing import NamedTuple
from unicodedata import normalize

import pypdfium2  # type: ignore[import-untyped]

from webseek.core.errors import ReadError
from webseek.core.limits import MAX_PAGE_BYTES, MAX_PDF_PAGES, MIB
from webseek.core.text import one_line
from webseek.extract.cjk import has_cjk, unified, unstretched, wrap_space
from webseek.extract.document import Document
from webseek.extract.markdown import fenced
from webseek.extract.pdf.hyphens import Vocabulary
from webseek.extract.pdf.lines import Line, read_lines
from webseek.extract.pdf.rules import Rules, read_rules
from webseek.extract.pdf.tables import Table, find_tables

_PDFIUM = threading.Lock()  # PDFium is not thread-safe, even across documents
_MOST_BOOKMARKS = 20_000
_MARGIN = 0.15  # of a page's height, at its top and at its bottom: where running headers stand
_LARGER = 1.15  # than the body's type: a heading
_HEADING_LINES, _HEADING_CHARS = 3, 150
_NUMBERING = re.compile(r"(?i)(?:(?:chapter|part|appendix|section)\s*)?(?:[\divxlc]+|[a-z])?(?:\.\d+)*[.:)]?\s*")
_ITEM = re.compile(r"[•◦▪‣∙*–-]\s|\(?(?:\d{1,3}|[a-z])[.)]\s")
_LIGATURES = {code: normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_AS_TYPED = _LIGATURES | {ord("−"): "-"}  # groff sets the dashes of a flag as minus signs


class _Page(NamedTuple):
    lines: list[Line]
    height: float
    rules: Rules


class _Heading(NamedTuple):
    level: int
    text: str
    lines: int  # how many of the page's lines it takes the place of


_Headings = defaultdict[int, list[_Heading]]  # of one page, by the index of the line where they stand


def read_pdf(body: bytes) -> Document:
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(body)) as pdf:
            title, pages, outline = unified(pdf.get_metadata_value("Title")), list(_pages(pdf)), _outline(pdf)
    except (pypdfium2.PdfiumError, UnicodeError) as error:
        if getattr(error, "err_code", None) in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise ReadError("The PDF is encrypted. Use a copy that needs no password.", "login") from None
        raise ReadError("The PDF is damaged or cut short. Try another copy.") from None
    blank = [number for number, page in enumerate(pages, 1) if not page.lines]
    if len(blank) == len(pages):
        raise ReadError("The PDF has no text, only images. Run it through OCR first.")
    sizes: Counter[float] = Counter()
    for line in (line for page in pages for line in page.lines):
        sizes[line.size] += len(line.text)
    body_size = sizes.most_common(1)[0][0]
    _remove_running_headers(pages, body_size)
    levels = sorted((size for size in sizes if size >= _LARGER * body_size), reverse=True)
    vocabulary = Vocabulary(line.text for page in pages for line in page.lines)

    blocks: list[str] = []
    targets: dict[str, int] = {}
    line_count = 0
    last: str | Table = ""
    for index, page in enumerate(pages):
        headings = _bookmarked(page.lines, outline[index]) if outline else _by_size(page.lines, levels)
        mark = f"[Page {index + 1}]" if outline or levels else f"## Page {index + 1}"
        targets[f"page={index + 1}"] = line_count
        found = [mark, *_blocks(page, headings, vocabulary, last if isinstance(last, Table) else None)]
        for block in found:
            blocks.append(block.markdown() if isinstance(block, Table) else block)
            line_count += blocks[-1].count("\n") + 2
        last = found[-1]
    notes = [f"{len(blank)} of its {len(pages)} pages hold no text; any images on them are not read."] if blank else []
    return Document(title or _largest_text(pages[0].lines, levels), "\n\n".join(blocks), notes, targets)


def _pages(pdf: pypdfium2.PdfDocument) -> Iterator[_Page]:
    if len(pdf) > MAX_PDF_PAGES:
        raise ReadError(
            f"The PDF has over {MAX_PDF_PAGES:,} pages. Split it, or look for an HTML version.", "too_large"
        )
    size = 0
    hides_spaces = "Ghostscript" in pdf.get_metadata_value("Producer")  # it sets some as the spacing of two letters
    for index in range(len(pdf)):
        with closing(pdf[index]) as page:  # here, under the lock, and not by the garbage collector on some thread
            rules = read_rules(page)
            lines, height = read_lines(page, rules, hides_spaces=hides_spaces), page.get_height()
        for line in lines:
            for part in line.parts():
                part.text = one_line(part.text if part.text.isascii() else unified(part.text.translate(_AS_TYPED)))
            line.cells = [cell for cell in line.cells if cell.text]
            size += len(line.text)
        if size > MAX_PAGE_BYTES:
            raise ReadError(f"The PDF holds over {MAX_PAGE_BYTES // MIB} MiB of text. Split it.", "too_large")
        yield _Page([line for line in lines if line.text], height, rules)


def _outline(pdf: pypdfium2.PdfDocument) -> defaultdict[int, list[_Heading]]:
    """The bookmarks, by the index of their page."""
    outline = defaultdict(list)
    for bookmark in islice(pdf.get_toc(), _MOST_BOOKMARKS):
        if (place := bookmark.get_dest()) and (title := one_line(unified(bookmark.get_title()))):
            outline[place.get_index()].append(_Heading(bookmark.level + 1, title, 0))
    return outline


def _remove_running_headers(pages: Sequence[_Page], body_size: float) -> None:
    """Removes headers and footers: lines in the margin that recur or count the pages."""
    bands: defaultdict[int, list[tuple[int, Line]]] = defaultdict(list)
    for index, page in enumerate(pages):
        heights = sorted({round(line.baseline) for line in page.lines})
        outermost = {*heights[:2], *heights[-2:]}
        in_tables = _table_rows(page.lines)
        for line in page.lines:
            in_margin = not _MARGIN < line.baseline / page.height < 1 - _MARGIN
            if (
                id(line) not in in_tables
                and in_margin
                and round(line.baseline) in outermost
                and line.size < _LARGER * body_size
            ):
                bands[round(line.baseline)].append((index, line))
    headers: set[int] = set()
    for band in bands.values():
        traits = [_traits(index, line.text) for index, line in band]
        seen = Counter(trait for each in traits for trait in each)
        running = [line for (_, line), own in zip(band, traits, strict=True) if any(seen[each] > 1 for each in own)]
        if len(running) > len(band) / 2 and len(running) >= len(pages) / 4:
            headers.update(map(id, running))
    for page in pages:
        if rest := [line for line in page.lines if id(line) not in headers]:
            page.lines[:] = rest


def _table_rows(lines: Sequence[Line]) -> set[int]:
    """The ids of the lines in cells that stand close to another such: a table's header recurs on each page too."""
    rows = [line for line in lines if len(line.cells) > 1]
    close = [(a, b) for a, b in pairwise(rows) if 0 < a.baseline - b.baseline < 3 * a.size]
    return {id(line) for pair in close if max(len(line.cells) for line in pair) > 2 or len(rows) > 4 for line in pair}


def _traits(page: int, text: str) -> set[object]:
    """What a header shares with those of other pages: its text, or a number that keeps step with the page."""
    words = text.split()
    if re.fullmatch(r"[ivxl]{1,6}", text):
        return {"a Roman page number"}
    numbers = [word for word in (*words[:2], *words[-3:]) if word.isdecimal() and len(word) < 6]
    return {text, *(int(number) - page for number in numbers)}


def _bookmarked(lines: Sequence[Line], bookmarks: Sequence[_Heading]) -> _Headings:
    """Each bookmark in place of the lines that spell it. One that no line spells stands after the one before it."""
    headings: _Headings = defaultdict(list)
    after = 0
    letters = [_letters(line.text) for line in lines] if bookmarks else []
    for bookmark in bookmarks:
        wanted = _letters(bookmark.text[_numbering(bookmark.text) :])
        found = [
            (lines[start].size, -start, text, count)
            for start in range(after, len(lines))
            for count in range(1, min(_HEADING_LINES, len(lines) - start) + 1)
            if "".join(letters[start : start + count]).endswith(wanted)
            and (text := _joined([line.text for line in lines[start : start + count]]))
            and wanted in (_letters(text), _letters(text[_numbering(text) :]))
        ]
        if found:
            _, start, text, count = max(found)
            headings[-start].append(_Heading(bookmark.level, text, count))
            after = count - start
        else:
            headings[after].append(bookmark)
    return headings


def _numbering(title: str) -> int:
    """The length of a title's "Chapter 3." or "2.1"."""
    number = _NUMBERING.match(title)
    return number.end() if number and number[0].endswith(" ") else 0


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _by_size(lines: Sequence[Line], levels: Sequence[float]) -> _Headings:
    headings: _Headings = defaultdict(list)
    start = 0
    for size, same in groupby(lines, lambda line: line.size):
        texts = [line.text for line in same]
        text = _joined(texts)
        if size in levels and len(texts) <= _HEADING_LINES and len(text) <= _HEADING_CHARS and len(_letters(text)) > 2:
            headings[start].append(_Heading(levels.index(size) + 1, text, len(texts)))
        start += len(texts)
    return headings


def _largest_text(lines: Sequence[Line], levels: Sequence[float]) -> str:
    headings = [heading for each in _by_size(lines, levels).values() for heading in each]
    return min(headings, key=lambda heading: heading.level).text if headings else ""


def _joined(texts: Sequence[str]) -> str:
    return texts[0] + "".join(wrap_space(above, text) + text for above, text in pairwise(texts))


def _blocks(page: _Page, headings: _Headings, vocabulary: Vocabulary, previous: Table | None) -> Iterator[str | Table]:
    """A page's Markdown blocks. `previous` is the table that ended the page before."""
    start = 0
    for stop in sorted({*headings, len(page.lines)}):
        lines, done = page.lines[start:stop], 0
        for table in find_tables(lines, page.rules, vocabulary, None if start else previous):
            yield from _text_blocks(lines[done : table.start], vocabulary)
            yield table
            done = table.stop
        yield from _text_blocks(lines[done:], vocabulary)
        yield from (f"{'#' * min(heading.level, 6)} {heading.text}" for heading in headings[stop])
        start = stop + sum(heading.lines for heading in headings[stop])


def _text_blocks(lines: Sequence[Line], vocabulary: Vocabulary) -> Iterator[str]:
    for is_code, same in groupby(_whole_words(lines, vocabulary), lambda line: line.fixed_width):
        block = list(same)
        yield from [_code(block)] if is_code else map(unstretched, _paragraphs(block))


def _whole_words(lines: Sequence[Line], vocabulary: Vocabulary) -> Iterator[Line]:
    """`lines`, with the start of each word that a hyphen breaks moved to the line where it ends."""
    for line, following in zip_longest(lines, lines[1:]):
        if line.broken and following:
            line.text, _, start = line.text.rpartition(" ")
            joint = "-" if line.fixed_width or vocabulary.has_hyphen(start, following.text.split()[0]) else ""
            following.text = f"{start}{joint}{following.text}"
        elif line.broken:
            line.text += "-"
        if line.text:
            yield line


def _code(lines: Sequence[Line]) -> str:
    margin = min(line.left for line in lines)
    longest = max(lines, key=lambda line: len(line.text))
    column = max(1, (longest.right - longest.left) / len(longest.text))
    rows = []
    for above, line in pairwise([lines[0], *lines]):
        if above.baseline - line.baseline > 1.8 * line.size:
            rows.append("")
        rows.append(" " * min(round((line.left - margin) / column), 80) + line.text)
    return fenced("\n".join(rows))


def _paragraphs(lines: Sequence[Line]) -> Iterator[str]:
    """Joins wrapped lines into paragraphs. Lines that stop short, as in a list, stay apart."""
    edge = max(line.right for line in lines)
    steps = [above.baseline - line.baseline for above, line in pairwise(lines)]
    usual = Counter(round(step * 2) / 2 for step in steps if step > 0.8 * lines[0].size)
    leading = min((step for step, count in usual.items() if 4 * count > max(usual.values())), default=0)
    parts = [_as_text(lines[0].text)]
    for (above, line), step in zip(pairwise(lines), steps, strict=True):
        word = re.match(r"[!-~]*", line.text) if has_cjk(line.text) else None  # a wrap may follow any other character
        first_word = 0.6 * line.size * (len(word[0]) + 4 if word else len(line.text.split()[0]) + 1)
        is_full = above.right + first_word > edge and len(above.text) > (10 if has_cjk(above.text) else 40)
        if above.broken:
            parts += [" ", line.text]
        elif not 0 < step < min(1.15 * leading, 2.5 * line.size) or not 0.8 < above.size / line.size < 1.25:
            yield "".join(parts)
            parts = [_as_text(line.text)]
        elif is_full and not _ITEM.match(line.text) and min(len(above.cells), len(line.cells)) < 2:
            parts += ["" if re.search(r"\w_$", above.text[-2:]) else wrap_space(above.text, line.text), line.text]
        else:
            parts += ["\n", _as_text(line.text)]
    yield "".join(parts)


def _as_text(line: str) -> str:
    """The line, escaped if Markdown would take it for a heading or a fence."""
    return f"\\{line}" if re.match(r"#{1,6} |```|~~~|={3,}$|-{3,}$", line) else line

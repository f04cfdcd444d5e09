"""The passages chosen from one page: what comes with each, what it costs, and how they are shown."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import pairwise, zip_longest

from webseek.core.text import shorten, text_size
from webseek.extract.markdown import slug
from webseek.retrieval.budget import QUOTE, quoted_size, shorten_quoted
from webseek.retrieval.split import COLONS, PASSAGE_SIZE, Heading, Passage, SplitPage

_GAP = "…"
# Such a line opens many entries, and says nothing without the text after it.
_VERSION_NOTE = re.compile(r"(?:New in|Added in|Since|Released)\b.{0,40}\d\.?")
_HEADING_SIZE = 160
_PARENT_SIZE = 60
_MAX_LEAD_INS = 4  # in a chain, as from a nested item to the paragraph that announces its list


class Excerpt:
    """Passages of a page, in its order. `named` headings are shown in full, and `listed` ones briefly."""

    def __init__(self, page: SplitPage, named: Container[Heading], listed: Container[Heading] = ()) -> None:
        self.chosen: list[int] = []
        self._passages = page.passages
        self._named = named
        self._listed = listed
        self._hidden = page.hidden
        self._lengths: dict[int, int] = {}  # of the passages of which only the start is shown
        self._lines: dict[tuple[Heading, ...], dict[Heading, str]] = {}

    def take(self, index: int, room: int, most: int) -> int | None:
        """Adds a passage with all that it leads to if that costs at most `most`. Returns the cost, or None."""
        most = min(room, most)
        cost = self._take_group(index, self._whole(index, most), most)
        return self._take_group(index, self._least(index), room) if cost is None else cost

    def take_alone(self, index: int, room: int, length: int | None = None) -> int | None:
        """Adds a passage, or its first `length` characters, without what it leads to. Returns the cost, or None."""
        passage = self._passages[index]
        if passage.block.kind == "code" or passage.line:  # code is not cut
            if length is None or passage.line or (length and len(passage.text) <= _HEADING_SIZE):
                return self._take_group(index, [index], room)
            length = 0
        if length is not None and length >= len(passage.text.rstrip()) - len(_GAP) - 1:
            length = None
        if self.has(index) and (index not in self._lengths or (length is not None and length <= self._lengths[index])):
            return 0
        return self._take_group(index, [index], room, length)

    def size(self) -> int:
        """How many characters of the page's passages are shown."""
        return sum(self._lengths.get(index, len(self._passages[index].text)) for index in self.chosen)

    def has_all_of(self, index: int) -> bool:
        return self.has(index) and index not in self._lengths

    def _take_group(self, index: int, group: Iterable[int], room: int, length: int | None = None) -> int | None:
        lead_ins = (
            [] if length == 0 else [each for each in self._lead_ins(index) if length is None or not self.has(each)]
        )
        lead_ins = [each for each in lead_ins if not self.has_all_of(each)]
        new = sorted({*lead_ins, *(each for each in group if not self.has_all_of(each))})
        if length is None and sum(len(self._passages[at].text) - self._lengths.get(at, 0) for at in new) > room:
            return None  # seen without laying it out
        chosen, lengths = self.chosen[:], {at: self._lengths.get(at) for at in new}
        if (cost := sum(self._add(at, length if at == index else None) for at in new)) <= room:
            return cost
        self.chosen = chosen
        for at, before in lengths.items():
            self._set_length(at, before)
        return None

    def touches(self, index: int) -> bool:
        return self.has(index - 1) or self.has(index + 1)

    def code_beside(self, index: int) -> list[Passage]:
        """If this passage is code, the chosen code of other blocks that is right before or after it."""
        block = self._passages[index].block
        beside = [self._passages[each] for each in (index - 1, index + 1) if block.after and self.has(each)]
        return [passage for passage in beside if passage.block.kind == "code" and passage.block is not block]

    def text(self) -> str:
        return self._stretch(None, self.chosen, None).strip("\n") if self.chosen else ""

    def squeezed(self, index: int, room: int) -> str:
        """As much as `room` holds of one passage that is too long for it, under its headings if those are short."""
        text, block, *_ = self._passages[index]
        above = self._joint(None, index).lstrip("\n")
        below = f"\n{block.after}" if block.after else ""
        if quoted_size(above + below) > room // 2:
            above = below = ""
        return above + shorten_quoted(text.rstrip(), room - _quoted_part(above + below)) + below

    def _lead_ins(self, index: int) -> list[int]:
        chain: list[int] = []
        while self._passages[index].lead and len(chain) < _MAX_LEAD_INS:
            index -= self._passages[index].lead
            chain.append(index)
        return chain

    def _whole(self, index: int, room: int) -> range:
        """A passage with the rest of its code and all that it leads to, or with enough of that to overflow `room`."""
        first = last = index
        while room >= 0 and first and self._is_cut_code(first - 1):
            first -= 1
            room -= len(self._passages[first].text)
        prose = PASSAGE_SIZE if self.chosen else room  # only the best passage brings a long list with it
        while room >= 0 and last + 1 < len(self._passages):
            following = self._passages[last + 1]
            hangs_from_it = 0 < following.lead <= last + 1 - index
            if not (hangs_from_it or self._is_cut_code(last) or self._announces(last)):
                break
            if following.block.kind != "code" and (prose := prose - len(following.text)) < 0:
                return range(first, self._least(index).stop)
            last += 1
            room -= len(following.text)
        return range(first, last + 1)

    def _least(self, index: int) -> range:
        """A passage with the start of what it leads to."""
        last = index
        while last + 1 < len(self._passages) and last - index < _MAX_LEAD_INS:
            if self._passages[last + 1].lead != 1 and not self._announces(last):
                break
            last += 1
        return range(index, last + 1)

    def _announces(self, index: int) -> bool:
        passage = self._passages[index]
        if _VERSION_NOTE.fullmatch(passage.text) and index + 1 < len(self._passages):
            return self._passages[index + 1].block.path is passage.block.path and self._opens_section(index)
        return passage.block.kind != "code" and passage.text.rstrip().endswith(COLONS)

    def _opens_section(self, index: int) -> bool:
        return not index or self._passages[index - 1].block.path is not self._passages[index].block.path

    def _is_cut_code(self, index: int) -> bool:
        """Whether this passage is code that goes on in the next."""
        return self._passages[index].block.kind == "code" and self._block_goes_on(index)

    def _block_goes_on(self, index: int) -> bool:
        return 0 <= index < len(self._passages) - 1 and self._passages[index].block is self._passages[index + 1].block

    def has(self, index: int) -> bool:
        place = bisect_left(self.chosen, index)
        return self.chosen[place : place + 1] == [index]

    def _add(self, index: int, length: int | None) -> int:
        """Chooses a passage, or more of it, and returns the cost. Only the stretch between its neighbours changes."""
        place, is_new = bisect_left(self.chosen, index), not self.has(index)
        before = self.chosen[place - 1] if place else None
        after = next(iter(self.chosen[place + (not is_new) : place + 2]), None)
        old = self._stretch(before, [] if is_new else [index], after) if self.chosen else ""
        if is_new:
            self.chosen.insert(place, index)
        self._set_length(index, length)
        return _quoted_part(self._stretch(before, [index], after)) - _quoted_part(old)

    def _set_length(self, index: int, length: int | None) -> None:
        if length is None:
            self._lengths.pop(index, None)
        else:
            self._lengths[index] = length

    def _shown(self, index: int) -> str:
        text = self._passages[index].text
        if (length := self._lengths.get(index)) is None:
            return text.rstrip()
        return f"{text[:length].rstrip()} {_GAP}" if length else ""

    def _stretch(self, before: int | None, indexes: Iterable[int], after: int | None) -> str:
        """The text from the end of one passage to the start of another. None is an end of the excerpt."""
        parts = []
        for one, other in pairwise([before, *indexes, after]):
            parts += [self._joint(one, other), "" if other is None else self._shown(other)]
        return "".join(parts[:-1])

    def _joint(self, one: int | None, other: int | None) -> str:
        """What stands between two passages that are shown in a row: fences, marks for gaps, and headings."""
        last = None if one is None else self._passages[one]
        following = None if other is None else self._passages[other]
        is_next = other == (0 if one is None else one + 1)
        is_bare = self._lengths.get(-1 if one is None else one) == 0  # only its heading is shown
        goes_on = last and following and (last.block is following.block or _runs_on(last, following))
        if last and goes_on and is_next and not is_bare:
            return last.text[len(last.text.rstrip()) :] or ("\n" if one in self._lengths else "")
        if self._passages[0].line:
            ending = f"\n{_GAP}" if one is not None and self._block_goes_on(one) else ""
            return f"\n{_place(following)}\n" if following else ending
        if last and following and last.block is following.block and not is_bare:
            return f"\n{_GAP}\n"
        lines = [
            *([] if one is None else self._closing(one, other)),
            *([] if other is None else self._opening(one, other)),
        ]
        lines = [line for above, line in pairwise(["", *lines]) if not above == line == _GAP]
        return "".join(f"\n{line}" for line in lines) + (
            "\n" if other is not None and self._lengths.get(other) != 0 else ""
        )

    def _closing(self, one: int, other: int | None) -> list[str]:
        block = self._passages[one].block
        if one in self._lengths:  # its own mark stands for the gap
            return []
        if self._is_cut_code(one):
            return [_GAP, block.after]
        if other is None:  # at the end, only the rest of this section counts as missing
            is_gap = one + 1 < len(self._passages) and self._passages[one + 1].block.path is block.path
        else:
            is_gap = self._passages[one + 1].block is not self._passages[other].block
        return [line for line in (block.after, _GAP if is_gap else "") if line]

    def _opening(self, one: int | None, other: int) -> list[str]:
        block = self._passages[other].block
        known = {} if one is None else self._headings(one)
        lines = [line for heading, line in self._headings(other).items() if heading not in known]
        if self._lengths.get(other) == 0:
            return lines
        is_cut = self._block_goes_on(other - 1)
        follows_gap = other > 0 and one != other - 1 and self._passages[other - 1].block.path is block.path
        follows_gap &= one not in self._lengths or self._passages[one].block.path is not block.path
        if block.before and is_cut:
            return [*lines, block.before, _GAP]
        return [*lines, *([_GAP] if follows_gap else []), *([block.before] if block.before else [])]

    def _headings(self, index: int) -> dict[Heading, str]:
        """The lines over a passage, the nearest with its anchor."""
        path = self._passages[index].block.path
        if path not in self._lines:
            self._lines[path] = dict(self._heading_lines(path))
        return self._lines[path]

    def _heading_lines(self, path: Sequence[Heading]) -> Iterator[tuple[Heading, str]]:
        level = 0
        for heading, inner in zip_longest(path, path[1:]):
            is_asked_for = not inner or heading in self._named
            is_other_signature = inner and inner.level == heading.level and not is_asked_for
            if heading in self._hidden or is_other_signature:
                continue
            level = level or heading.level
            if inner and inner.text.startswith(f"{heading.text}."):
                continue  # `Client.get` says that it is under `Client`, and takes its place
            most = _PARENT_SIZE if inner else _HEADING_SIZE
            text = heading.text if heading in self._named else shorten(heading.text, most)
            has_anchor = is_asked_for and heading.anchor and not (heading in self._listed and _says_anchor(heading))
            yield heading, f"{'#' * level} {text}" + (f" {{#{heading.anchor}}}" if has_anchor else "")
            level = 0


def _says_anchor(heading: Heading) -> bool:
    """Whether a reader can tell the anchor from the heading."""
    return heading.anchor in heading.text or heading.anchor == slug(heading.text)


def _quoted_part(text: str) -> int:
    """What `text` adds to the size of a quotation."""
    return text_size(text) + len(QUOTE) * text.count("\n")


def _runs_on(last: Passage, following: Passage) -> bool:
    """Whether a verbatim file goes from one passage straight to the other, under the same headings."""
    return last.block.path is following.block.path and 0 < following.line == last.line + last.text.count("\n")


def _place(passage: Passage) -> str:
    """The line that says where a passage of a verbatim file is."""
    path = " > ".join(shorten(heading.text, _PARENT_SIZE) for heading in passage.block.path)
    return f"{_GAP} {path} {{#L{passage.line}}}" if path else f"{_GAP} {{#L{passage.line}}}"

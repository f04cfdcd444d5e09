"""Filling a budget with the passages that an agenda offers."""

from collections.abc import Iterator, Sequence
from heapq import heapify, heappop, heappush
from itertools import pairwise

from webseek.retrieval.agenda import Agenda, Pick, Queue
from webseek.retrieval.excerpt import Excerpt
from webseek.retrieval.split import Passage

_REPEAT = 0.75  # the share of a passage's word pairs that, once shown, make it a repeat
_MAX_MISSES = 40  # passages of one queue that did not fit, before the budget counts as full
_USUAL_COST = 300  # of a passage
_LARGEST_SHARE = 2  # times its equal share: the most that one part may spend at once on a whole example or list


class Filling:
    """The excerpt of each page: the best passages that fit in `room`, less what another page has said."""

    def __init__(self, agenda: Agenda, line_costs: Sequence[int], room: int) -> None:
        self._ranking, self._scorer = agenda.ranking, agenda.ranking.scorer
        self._line_costs, self.room = line_costs, room
        self._beyond_short = max(0, room - self._scorer.weights.short_reply)
        self._most = room * _LARGEST_SHARE // (agenda.parts + 1)
        self.excerpts = [Excerpt(page, self._ranking.named, agenda.brief) for page in self._scorer.pages]
        self._said: dict[tuple[str, str], int] = {}  # each pair of words, with the page that showed it first
        self._squeezed: dict[int, str] = {}
        for queues in agenda.rounds:
            self._serve(queues)

    def texts(self) -> list[str]:
        return [self._squeezed.get(page) or excerpt.text() for page, excerpt in enumerate(self.excerpts)]

    def _serve(self, queues: Sequence[Queue]) -> None:
        costs = list(map(self._costs, queues))
        waiting = [(_USUAL_COST / queue.share, number) for number, queue in enumerate(queues)]
        heapify(waiting)
        while waiting and not self._squeezed:
            spent, number = heappop(waiting)
            if (cost := next(costs[number], None)) is not None:
                heappush(waiting, (spent + cost / queues[number].share, number))

    def _costs(self, queue: Queue) -> Iterator[int]:
        """Takes the picks of `queue` one by one, and yields what each cost."""
        misses = 0
        for pick in queue.picks:
            if (cost := self._take(pick)) is not None:
                yield cost
            elif self._squeezed or (misses := misses + 1) > _MAX_MISSES:
                return

    def _take(self, pick: Pick) -> int | None:
        page, index = self._scorer.places[pick.at]
        excerpt, passage = self.excerpts[page], self._scorer.passages[pick.at]
        if not pick.alone and pick.at in self._ranking.asides and not excerpt.touches(index):
            return 0
        beside = excerpt.code_beside(index)  # the same example again, as for another kind of module
        pairs = _word_pairs(passage) if beside or len(self.excerpts) > 1 else set()
        known = {pair for pair in pairs if self._said.get(pair, page) != page}
        if len(known.union(*(pairs & _word_pairs(other) for other in beside))) > _REPEAT * len(pairs):
            return 0
        line_cost = 0 if excerpt.chosen else self._line_costs[page]
        room = self.room - line_cost
        if pick.is_doubtful and len(self.excerpts) == 1:
            room -= self._beyond_short
        cost = excerpt.take_alone(index, room, pick.length) if pick.alone else excerpt.take(index, room, self._most)
        if cost is not None:
            self.room -= cost + line_cost
            self._said.update(dict.fromkeys(pairs.difference(self._said), page))
        elif not any(each.chosen for each in self.excerpts):  # part of the best is worth more than all of another
            self._squeezed[page], self.room = excerpt.squeezed(index, room), 0
        return cost


def _word_pairs(passage: Passage) -> set[tuple[str, str]]:
    return set(pairwise([*passage.text.lower().split(), ""]))

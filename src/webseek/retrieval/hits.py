"""Search hits that carry what extraction or an index knows of their text, as far as passage selection."""

from collections.abc import Callable

from msgspec import field
from msgspec.structs import replace

from webseek.core.model import Hit
from webseek.core.text import clean
from webseek.extract.document import Document, Mark
from webseek.retrieval.score import TermStatistics
from webseek.retrieval.split import TITLE_LEVEL, UNMARKED, Heading, SplitPage, split_section


class PageHit(Hit, frozen=True):
    """A hit whose page was read. `text` and these fields are its `Document`'s."""

    verbatim: bool = False
    marks: dict[str, Mark] = field(default_factory=dict)

    @classmethod
    def of(cls, hit: Hit, document: Document) -> "PageHit":
        page = cls(hit.url, hit.title, hit.snippet, hit.published, document.text, hit.provider, whole=True)
        return replace(page, verbatim=document.verbatim, marks=document.marks)


class SectionHit(Hit, frozen=True):
    """A section from an index. `text` is its body, without its heading."""

    page_title: str = ""
    parents: tuple[str, ...] = ()  # the headings between the page's title and its own
    heading: str = ""
    level: int = 0  # 0 if it has no heading to show
    anchor: str = ""
    mark: Mark = UNMARKED
    heading_in_title: bool = False  # `title` has all of the heading
    statistics: TermStatistics | None = None  # of the indexes that were searched

    def split(self, prior: float = 1) -> SplitPage:
        title = Heading(TITLE_LEVEL, self.page_title)
        above = [title, *(Heading(0, parent) for parent in self.parents)]
        own = [Heading(self.level, self.heading, self.anchor, self.mark)] if self.heading else []
        hidden = frozenset([*above, *own] if self.heading_in_title or not self.level else above)
        return SplitPage(self.page_title, split_section(clean(self.text), (*above, *own)), hidden, prior)

    def masked(self, mask: Callable[[str], str]) -> "SectionHit":
        """This hit with `mask` applied to every text that may be shown."""
        shown = ("url", "title", "snippet", "text", "heading", "anchor", "package")
        return replace(self, **{name: mask(getattr(self, name)) for name in shown})


class ReportHit(SectionHit, frozen=True):
    """A hit whose snippet was written to fit the reply, and is shown as it is."""


def without_text(hit: Hit, snippet: str) -> Hit:
    """A plain hit that shows `snippet`, and holds nothing else of its page."""
    return Hit(hit.url, hit.title, snippet, hit.published, provider=hit.provider, whole=hit.whole, package=hit.package)

"""The interface between a collection of documents and its index."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol
from urllib.parse import quote

if TYPE_CHECKING:
    from webseek.core.masking import Masker
    from webseek.extract.document import Document

Progress = Callable[[int, int], None]  # files done, and files in all


class RawDocument(NamedTuple):
    """A file or a response that has not been parsed yet. The job parses it in a worker."""

    body: bytes
    url: str


class Refresh(NamedTuple):
    """What a corpus is told when its index is updated."""

    known: Mapping[str, str]  # the stamps in the index, such as validators for conditional requests
    folder: Path  # for files that the corpus generates or downloads: they are counted and evicted with the index
    masker: Masker  # for those files; the job masks documents itself
    progress: Progress  # for slow work before the first stamp


class Corpus(Protocol):
    """A folder, a site, a repository, or a package at a version. It is pickled to reach the indexing job."""

    @property
    def key(self) -> str:
        """The name of its index, usable as a file name. Corpora with the same key share one index."""

    @property
    def revision(self) -> str:
        """A value that changes when the stamps may have. An index that was completed at this revision is current."""

    def is_quick(self, known: Mapping[str, str]) -> bool:
        """Whether updating an index that has these stamps takes less time than starting a process."""

    def stamps(self, refresh: Refresh, /) -> Iterable[tuple[str, str]]:
        """Each document's address, relative to `base`, with a value that changes when the document does.

        This may be slow. Documents are indexed as they are yielded, so the most useful should come first.
        """

    def load(self, address: str) -> Document | RawDocument:
        """One document. Several threads call this. OSError or ReadError leaves the document out, with a note."""

    def base(self, folder: Path, /) -> str:
        """What a document's URL has before its address, if anything. `folder` is that of `Refresh`."""


def address_of(path: str) -> str:
    """The address of a file, from its relative path."""
    return quote(os.fsencode(path))


def folder_url(folder: Path) -> str:
    return folder.as_uri().removesuffix("/") + "/"

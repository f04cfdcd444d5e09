"""A site or repository as a corpus. Only the indexing job contacts it, so a search imports no HTTP client."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from webseek.core.urls import Address
from webseek.corpora.remote.status import Access
from webseek.extract.document import Document
from webseek.retrieval.index.corpus import Refresh
from webseek.retrieval.index.storage import digest

KEY_PREFIX = "site-"


class RemoteCorpus:
    """The pages under `start`, as update `number` leaves them. Their addresses are whole URLs."""

    def __init__(self, start: Address, access: Access, number: int) -> None:
        self.start, self.access, self.number = start, access, number
        self.key = key_of(start)
        self.revision = str(number)
        self.documents: dict[str, Document] = {}  # in the job: downloaded, and not yet indexed

    def is_quick(self, _known: Mapping[str, str]) -> bool:
        return False

    def stamps(self, refresh: Refresh) -> Iterator[tuple[str, str]]:
        from webseek.corpora.remote.job import download

        os.environ.update(self.access.variables)
        return download(self.start, self.access, self.number, refresh, self.documents)

    def load(self, address: str) -> Document:
        return self.documents.pop(address)

    def base(self, _folder: Path) -> str:
        return ""


def key_of(start: Address) -> str:
    return f"{KEY_PREFIX}{digest(f'{start.scheme} {start.identity}')}"

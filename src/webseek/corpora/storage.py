"""The user's indexes."""

import os
from pathlib import Path

from webseek.config.load import Config
from webseek.corpora import folder
from webseek.corpora.remote import corpus
from webseek.retrieval.index.storage import Storage, default_root


def user_storage(config: Config) -> Storage:
    """The storage of the user's indexes, with those of the `docs` setting pinned."""
    folders = [folder.key_of(Path(os.path.realpath(each))) for each in config.docs]
    return Storage(default_root(), [*folders, *map(corpus.key_of, config.docs_sites)])

"""Keeping this machine's secrets out of packages' manuals."""

import os
import tempfile
from pathlib import Path

from webseek.core.masking import Masker
from webseek.retrieval.index.storage import mark


def masked(body: bytes, masker: Masker) -> bytes:
    return masker.known(body.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def marker(manual: Path, masker: Masker) -> Path:
    """The empty file which says that `manual` holds none of these secrets."""
    return manual / f".masked-{mark(masker)}"


def mask_manual(manual: Path, masker: Masker) -> None:
    """Mask the secrets that were set after `manual` was written. Addresses inside it stay valid."""
    if marker(manual, masker).exists():
        return
    for file in manual.rglob("[!.]*"):
        if file.is_file() and (safe := masked(body := file.read_bytes(), masker)) != body:
            handle, draft = tempfile.mkstemp(prefix=".", dir=manual.parent)
            with os.fdopen(handle, "wb") as stream:
                stream.write(safe)
            Path(draft).replace(file)
    marker(manual, masker).touch()

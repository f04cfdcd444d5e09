"""The headers of a Python distribution's metadata."""

from email import message_from_string
from email.message import Message
from pathlib import Path

from webseek.corpora.packages.base import Package, text_of


def metadata_of(package: Package) -> Message:
    text = text_of(Path(package.place) / "METADATA") or text_of(Path(package.place) / "PKG-INFO")
    return message_from_string(text.partition("\n\n")[0])

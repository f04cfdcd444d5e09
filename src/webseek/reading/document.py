"""What every format is read into."""

from msgspec import Struct


class Document(Struct):
    """A page's title and its main content, as Markdown."""

    title: str
    text: str

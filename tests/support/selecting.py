"""Passage selection on a page given as text."""

from webseek.extract.document import Document
from webseek.retrieval import select as selection


def select(question, text, tokens, *, title="", verbatim=False, marks=None, start=0, end=None):
    document = Document(title, text, verbatim=verbatim, marks=marks or {})
    return selection.select(question, selection.split_page(document, start, end), tokens)

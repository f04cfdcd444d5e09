"""A Jupyter notebook as its cells in order: prose, code and what the code printed."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from webseek.core.data import dig
from webseek.core.text import clean, without_colour
from webseek.extract.document import Document
from webseek.extract.markdown import fenced

_EMBEDDED_IMAGE = re.compile(r"data:image/[\w+.-]+;base64,[\w+/=]+")


class _Cell(Struct):
    cell_type: str
    source: str | list[str] = ""
    id: str = ""
    outputs: list[dict[str, Any]] = []


class _Notebook(Struct):
    cells: list[_Cell]
    metadata: dict[str, Any] = {}


def read_notebook(text: str) -> Document | None:
    """The notebook as a document, or None unless it is of format 4."""
    try:
        notebook = msgspec.convert(json.loads(text), _Notebook)  # Jupyter writes NaN, which msgspec refuses
    except (ValueError, RecursionError):
        return None
    language = dig(notebook.metadata, "language_info", "name") or dig(notebook.metadata, "kernelspec", "language")
    blocks: list[str] = []
    targets: dict[str, int] = {}
    lines = 0
    for number, cell in enumerate(notebook.cells, 1):
        targets |= dict.fromkeys(filter(None, [f"cell={number}", cell.id]), lines)
        for block in _blocks(cell, re.sub(r"[^\w+#-]", "", str(language or ""))):
            blocks.append(block)
            lines += block.count("\n") + 2
    return Document("", "\n\n".join(blocks), targets=targets)


def _blocks(cell: _Cell, language: str) -> Iterator[str]:
    if source := _joined(cell.source):
        if cell.cell_type == "markdown":
            yield _EMBEDDED_IMAGE.sub("", source)
        else:
            yield fenced(source, language if cell.cell_type == "code" else "")
    if printed := "\n".join(filter(None, map(_printed, cell.outputs))):
        yield f"Output:\n{fenced(printed)}"


def _printed(output: dict[str, Any]) -> str:
    if isinstance(traceback := output.get("traceback"), list):
        return _joined([f"{line}\n" for line in traceback]) or f"{output.get('ename')}: {output.get('evalue')}"
    if not isinstance(forms := output.get("data"), dict):
        return _joined(output.get("text"))
    if any(form.startswith("image/") for form in forms):
        return "[an image]"
    plain = next((forms[form] for form in ("text/markdown", "text/latex", "text/plain") if form in forms), None)
    return _joined(plain) or f"[{', '.join(forms)}]"


def _joined(lines: object) -> str:
    """A cell's text, from a string or a list of lines. Of a progress bar, only the last state is kept."""
    text = "".join(map(str, lines)) if isinstance(lines, list) else str(lines or "")
    shown = (line.rstrip("\r").rpartition("\r")[2] for line in without_colour(text).split("\n"))
    return clean("\n".join(shown)).strip("\n").rstrip()

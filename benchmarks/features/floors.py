"""The least that each job needs: its round trips, and the time that the underlying parser takes by itself."""

import ast
import io
import json
import re
import subprocess
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

import pypdfium2
import turbohtml
from relay import ROUND_TRIP_SECONDS

from support.tools import TOOLS

Floor = Callable[[], tuple[float, float]]  # cold and warm, in milliseconds


def floor(cold_trips: int, warm_trips: int, *work: Callable[[], object]) -> Floor:
    def measured() -> tuple[float, float]:
        began = time.perf_counter()
        for step in work:
            step()
        seconds = time.perf_counter() - began
        return 1000 * (cold_trips * ROUND_TRIP_SECONDS + seconds), 1000 * warm_trips * ROUND_TRIP_SECONDS

    return measured


def html(files: Iterable[Path]) -> None:
    for file in files:
        turbohtml.parse(file.read_text("utf-8")).to_markdown()


def pdf(file: Path) -> None:
    for page in pypdfium2.PdfDocument(file):
        page.get_textpage().get_text_range()


def sphinx_index(folder: Path) -> None:
    index = (folder / "searchindex.js").read_text("utf-8").partition("(")[2].rpartition(")")[0]
    json.loads(index if index.startswith('{"') else re.sub(r"(?<=[{,])(\w+):", r'"\1":', index))  # before Sphinx 5


def archive(content: bytes) -> None:
    with tarfile.open(fileobj=io.BytesIO(content)) as members:
        for member in members:
            members.extractfile(member).read()


def python(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as files:
        for name in files.namelist():
            if name.endswith(".py") and "/tests/" not in name:
                ast.parse(files.read(name))


def download(registry: str, requirement: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        pip = [TOOLS / "python-registry/bin/pip", "download", "--quiet", "--no-deps", "--index-url", registry]
        subprocess.run([*pip, "--disable-pip-version-check", requirement], cwd=folder, env={"HOME": folder}, check=True)

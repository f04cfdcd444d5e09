"""Instructions and queries as agents type them, on Debian's manuals."""

import re
from pathlib import Path

import pytest

from webseek.core.model import Page, ReadRequest
from webseek.engine.read.selection import select_part
from webseek.extract.formats import extract

MANUALS = Path("/usr/share/doc")
SECRETS = "python3.11/html/library/secrets.html"


def read(path, about="", fragment="", tokens=1500):
    document = extract((MANUALS / path).read_bytes(), f"https://docs.example/{path}", "text/html")
    return select_part(
        document, Page("https://docs.example/", document.title), fragment, ReadRequest("", about), tokens
    ).page


def test_a_page_that_fits_comes_whole():
    assert read(SECRETS, "Summarize this page", tokens=4000) == read(SECRETS, tokens=4000)


@pytest.mark.parametrize("tokens", [400, 1500])
def test_all_functions(tokens):
    text = read(SECRETS, "List ALL functions available in this module", tokens=tokens).text
    names = ["choice", "randbelow", "randbits", "token_bytes", "token_hex", "token_urlsafe", "compare_digest"]
    assert [name for name in names if f"secrets.{name}(" not in text] == []


def test_an_operator():
    assert "The -> and ->> operators" in read("sqlite3/json1.html", "->>", tokens=500).text


def test_letter_case():
    path = "openjdk-17-doc/api/java.base/java/time/format/DateTimeFormatter.html"
    text = read(path, "yyyy vs YYYY", tokens=500).text
    assert "| y | year-of-era" in text
    assert "| Y | week-based-year" in text


def test_a_range_of_versions():
    text = read("sqlite3/changes.html", "what changed between 3.35.0 and 3.38.0").text
    patches = [f"3.35.{n}" for n in (5, 4, 3, 2, 1)]
    assert re.findall(r"(?m)^#+ \S+ \((.+?)\)", text) == ["3.38.0", "3.37.2", "3.37.1", "3.37.0", "3.36.0", *patches]


def test_an_anchor_inside_a_section():
    text = read("sqlite3/pragma.html", fragment="pragma_busy_timeout").text
    assert text.startswith("PRAGMA busy_timeout;")
    assert "cache_size" not in text

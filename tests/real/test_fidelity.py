"""Whole pages of Debian's manuals, each by another generator."""

import re
from pathlib import Path

import pytest
import turbohtml

import webseek
from webseek.extract.formats import extract
from webseek.extract.markdown import split_sections

MANUALS = Path("/usr/share/doc")


def read(path):
    return webseek.read(MANUALS / path, tokens=100_000).text


def letters(text):
    return re.sub(r"[\W_]+", "", re.sub(r"\]\(\S+\)", "]", text)).lower()


@pytest.mark.parametrize(
    "path", ["postgresql-doc-15/html/runtime-config-resource.html", "python-django-doc/html/ref/request-response.html"]
)
def test_every_term_stands_over_its_own_text(path):
    text = extract((MANUALS / path).read_bytes(), "https://example.org/page.html").text
    sections = {it.anchor: text[it.body : it.end] for it in split_sections(text)}
    terms = turbohtml.parse((MANUALS / path).read_bytes()).select("dt[id]:has(+ dd > p:first-child)")
    assert len(terms) > 30
    for term in terms:
        definition = next(it for it in term.next_siblings if isinstance(it, turbohtml.Element))
        assert letters(sections[term.attr("id")]).startswith(letters(definition.select_one("p").text)[:30])


@pytest.mark.parametrize("path", ["python3.11/html/tutorial/controlflow.html", "git-doc/git-rebase.html"])
def test_code_keeps_its_indentation(path):
    text = read(path)
    blocks = [pre.text.strip("\n").rstrip() for pre in turbohtml.parse((MANUALS / path).read_bytes()).select("pre")]
    indented = [block for block in blocks if "\n    " in block]
    assert len(indented) > 5
    for block in indented:
        lines = [re.escape(line) for line in block.split("\n")]
        pattern = rf"(?m)^( *){lines[0]}" + "".join(rf"\n\1{line}" if line else r"\n" for line in lines[1:])
        assert re.search(pattern, text), block


def test_git_keeps_its_glossary_and_its_section_on_sharing():
    text = read("git-doc/user-manual.html")
    assert "Git Glossary" in text
    assert "which is not reachable even from other unreachable objects" in text
    assert "Sharing development with others" in text


def test_node_has_neither_its_menu_nor_permalink_signs():
    text = read("nodejs/api/fs.html")
    assert "Assertion testing" not in text
    assert not re.search(r"(?m)^#+ .*#( \{#\S+\})?$", text)

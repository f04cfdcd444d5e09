"""What a package search reads without a parser: source files, a README's badges, doc comments and addresses."""

from webseek.corpora.packages.address import PackageAddress
from webseek.corpora.packages.generated import api_pages
from webseek.corpora.packages.prose import without_badges
from webseek.corpora.packages.source_lines import SourceFile
from webseek.corpora.packages.symbols import Symbol

SOURCE = '''POT_SIZE = 2
/** Brews the tea. */
def brew(pot_size=POT_SIZE):
    """Brews.

    :param pot_size: Of the pot.
    """
    if not pot_size:
        raise Error("the pot is empty")
'''
SYNTAX = [*"()[]{}'\"`#*:=,|<>\r\n İ", '"""', "def ", "pot_size", "the pot is", "![a](b)", "<img ", "Args:\n ", "```"]


def source_lines(chance):
    """Every place shows lines that the file has."""
    text = chance.spliced(chance.spliced(SOURCE, SYNTAX), SYNTAX)
    file = SourceFile(text, is_python=chance.choice([True, False]))
    places = [*file.messages(["pot is empty"], {"pot", "empty"}), *file.definitions("pot_size")]
    places += [*file.declarations("brew"), *file.clusters({"pot": 1, "brew": 2}, with_docstrings=False)]
    for code, first, last in map(file.shown, places):
        assert 1 <= first <= last <= text.count("\n") + 1
        assert all(line.startswith("…") or line.endswith("…") or line in text for line in code.split("\n"))


def package_prose(chance):
    text = chance.spliced(chance.spliced(SOURCE, SYNTAX), SYNTAX)
    assert b"Kept." in without_badges(f"Kept.\n{text}".encode(errors="replace"))
    (page,) = api_pages("pot", [Symbol("pot.brew", text, text)], "python")
    assert "{#pot.brew}" in page.text


def package_address(chance):
    assert PackageAddress.parse("pkg:" + chance.spliced("npm:@tea/pot@1.0/lib/a.js#L1-L2", [*"@/#:%\n", "..", "%2F"]))


TARGETS = {"source-lines": source_lines, "package-prose": package_prose, "package-address": package_address}

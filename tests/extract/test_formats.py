"""Everything but HTML and PDF."""

import json
import math
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from support.saved import SAVED
from webseek.core.errors import ReadError
from webseek.extract.document import Document, Mark
from webseek.extract.formats import extract, format_of
from webseek.extract.markdown import split_sections


def read(name, text, content_type="", **options):
    return extract(text.encode(), f"https://example.org/{name}", content_type, **options)


def sections(document):
    return {each.heading: document.text[each.body : each.end].strip() for each in split_sections(document.text)}


def code_lines(document):
    return [line for block in re.findall(r"(?ms)^```+\w+\n(.*?)\n```+$", document.text) for line in block.split("\n")]


@pytest.mark.parametrize(
    ("name", "content_type", "body", "expected"),
    [
        ("a.md", "text/plain", "Tea", "markdown"),
        ("llms.txt", "text/plain", "Tea", "markdown"),
        ("raw/7", "text/plain", "# Tea\n\nHot\n## Use", "markdown"),
        ("a.py", "text/plain", "# Tea\n\nHot\n## Use", "text"),
        ("index.rst.txt", "text/plain", "Tea", "rst"),
        ("a.html", "text/plain", "<html><p>Source", "text"),
        ("a.HTM", "", "<h1>Tea</h1>", "html"),
        ("a", "", "<!-- x --><!DOCTYPE html><p>Tea", "html"),
        ("a.pdf", "application/pdf", "<!DOCTYPE html><p>Sign in", "html"),
        ("a.py", "text/html", "<p>A page about a.py", "html"),
        ("a.ts", "video/mp2t", "let tea = 1", "text"),
        ("install.sh", "application/octet-stream", "#!/bin/sh", "text"),
        ("a", "application/vnd.oai.openapi+json", "{}", "json"),
        ("a.ipynb", "application/json", "{}", "notebook"),
        ("feed", "text/html", '<?xml version="1.0"?>\n<rss version="2.0">', "xml"),
        ("a.txt", "text/plain", "%PDF-1.4", "pdf"),
    ],
)
def test_the_format_is_told_by_the_bytes_the_header_and_the_name(name, content_type, body, expected):
    assert format_of(body.encode(), f"https://example.org/{name}", content_type) == expected


@pytest.mark.parametrize("content_type", ["", "text/plain", "text/html"])
def test_binary_is_refused_whatever_it_is_called(content_type):
    with pytest.raises(ReadError, match="binary"):
        extract(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(40)), "https://example.org/a.txt", content_type)


def test_nothing_but_invisible_characters_is_empty():
    with pytest.raises(ReadError, match="empty"):
        read("a", " \n\u200b", "text/plain")


def test_source_keeps_every_line_at_its_number():
    document = read("a.py", "\r\n# Tea\r\n\x0c\r\n\x1b[1mbrew()\x1b[0m  # \u2028hot\r\n")
    assert document == Document("", "\n# Tea\n \nbrew()  #  hot", verbatim=True)


def test_any_text_file_can_be_had_line_for_line():
    source = "---\ntitle: Tea\n---\n# Hot"
    assert read("a.md", source, verbatim=True) == Document("", source, verbatim=True)


def test_front_matter_gives_the_title_and_loses_nothing():
    assert read("a.md", '---\ntitle: "Tea"\n---\nHot') == Document("Tea", "Hot")
    assert read("a.md", "---\ntitle: Tea\nsince: 2.1\n---\n\nHot").text == "```yaml\nsince: 2.1\n```\n\nHot"


@pytest.mark.parametrize(
    ("front", "rest"),
    [
        ("---\n# Copyright\ntitle: Tea\n---", "```yaml\n# Copyright\n```\n\n"),
        ("---\n\ntitle: Tea\n---", ""),
        ('+++\n# Order\ntitle = "Tea"\nweight = 3\n+++', "```toml\n# Order\nweight = 3\n```\n\n"),
    ],
    ids=["comment", "blank line", "TOML"],
)
def test_front_matter_may_be_toml_or_start_with_a_comment_or_a_blank_line(front, rest):
    assert read("a.md", f"{front}\nHot") == Document("Tea", f"{rest}Hot")


def test_text_between_two_rules_is_not_front_matter():
    assert read("a.md", slides := "---\n\n# Tea\n\nNote: it is hot.\n\n---\n\nPour") == Document("Tea", slides)


def test_rest_gets_headings_code_and_labels():
    source = (
        "===\nTea\n===\n\n.. _how to:\n\nUse\n---\n\nCall :func:`~brew` 2\\ :sup:`8` times::\n\n  # now\n  brew()\n\n"
        ".. code-block:: sh\n   :caption: a.sh\n\n   brew\n\n.. function:: brew(n)\n\n   Brews ``n``."
    )
    assert read("a.rst", source) == Document(
        "Tea",
        "# Tea\n\n## Use\n\nCall `brew` 2^8 times:\n\n```\n# now\nbrew()\n```\n\n"
        ":caption: a.sh\n```sh\nbrew\n```\n\n##### brew(n)\n\n   Brews `n`.",
        targets={"how-to": 2},
        marks={"brewn": Mark("entry", ("brew",))},
    )


def operation(name):
    return {"summary": f"Work on {name}. " * 30, "parameters": [{"name": "size", "in": "query"}]}


API = {
    "openapi": "3.1.0",
    "paths": {f"/{name}": {verb: operation(name) for verb in ("get", "put", "post", "delete")} for name in "abcd"},
    "components": {"schemas": {f"Pot{n}": {"type": "object", "x": "y" * 50} for n in range(40)}},
}


@pytest.mark.parametrize(
    ("name", "text"), [("a.json", json.dumps(API)), ("a.json", json.dumps(API, indent=2)), ("a.yml", yaml.dump(API))]
)
def test_openapi_is_cut_at_its_operations(name, text):
    document = read(name, text)
    body = sections(document)["paths./b.put"]
    assert "Work on b." in body
    assert body.count("summary") == 1
    assert "{#/paths/~1b/put}" in document.text
    block = "\n".join(document.text.split("\n")[document.targets["/components/schemas/Pot39"] :])
    assert "Pot39" in block.split("```")[1]
    assert document.title == ""


def test_json_values_stay_as_written():
    text = f'{{"pad": "{"x" * 4_000}", "n": [1.10, 1E2], "n": {"9" * 5_000}, "n": "\\u00e9"}}'
    assert code_lines(read("a.json", text))[1:] == ['"n": [1.10, 1E2]', f'"n": {"9" * 5_000}', '"n": "\\u00e9"']


def test_yaml_keeps_its_comments_anchors_and_documents():
    steps = "".join(f"    # Step {n}\n    - run: {'make ' * 20}{n}\n" for n in range(20))
    text = f"# Head\njobs: # all\n  build: &build\n{steps}  again: *build\n---\nother:\n{steps}"
    document = read("a.yaml", text)
    kept = [line.strip() for line in code_lines(document)]
    assert kept == [line.strip() for line in text.splitlines() if line not in ("---", "other:")]
    assert "[0].jobs.again" in sections(document)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"short": true}'),
        ("a.json", '// A comment\n{"a": "' + "x" * 5_000 + '"}'),
        ("a.json", "[" * 500_000 + "]" * 500_000),
        ("a.yaml", "{{- if .Values.tea }}\n" + "a: b\n" * 1_000),
        ("a.yaml", "a: " + "[" * 5_000 + "]" * 5_000),
        ("a.ipynb", '{"worksheets": []}'),
        ("a.xml", "<urlset><url/></urlset>"),
    ],
    ids=range(7),
)
def test_what_is_short_or_does_not_parse_is_shown_as_it_is(name, text):
    assert read(name, text) == Document("", text.rstrip(), verbatim=True)


WORDS = st.integers(0, 10**6).map(lambda n: f"v{n}" + "x" * (n % 400))
TREES = st.recursive(
    WORDS,
    lambda inner: (
        st.lists(inner, max_size=6) | st.dictionaries(WORDS.map(lambda word: f"k{word[1:8]}"), inner, max_size=6)
    ),
)


@settings(max_examples=40)
@given(st.lists(TREES, min_size=1, max_size=5))
def test_no_value_is_lost_doubled_or_moved(trees):
    data = {"pad": "p" * 4_000, "trees": trees}
    for name, text in ("a.json", json.dumps(data)), ("a.yaml", yaml.dump(data)):
        assert re.findall(r"v\d+x*", "\n".join(code_lines(read(name, text)))) == re.findall(r"v\d+x*", text)


def test_a_notebook_is_its_cells_and_what_they_printed():
    outputs = [
        {"output_type": "stream", "text": ["10%\r100%\n"]},
        {"output_type": "display_data", "data": {"image/png": "AAAA", "text/plain": "<Figure>"}, "y": math.nan},
        {"output_type": "error", "traceback": ["\x1b[31mValueError\x1b[0m: cold"]},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Tea\n", "![pot](data:image/png;base64,AAAA)"]},
        {"cell_type": "code", "id": "ab", "source": "# now\nbrew()", "outputs": outputs},
    ]
    document = read("a.ipynb", json.dumps({"cells": cells, "metadata": {"language_info": {"name": "python"}}}))
    assert document == Document(
        "Tea",
        "# Tea\n![pot]()\n\n```python\n# now\nbrew()\n```\n\nOutput:\n```\n100%\n[an image]\nValueError: cold\n```",
        targets={"cell=1": 0, "cell=2": 3, "ab": 3},
    )


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_a_notebook_is_read_however_it_was_saved(saved):
    body = saved(json.dumps({"cells": [{"cell_type": "markdown", "source": "# Thé"}]}, indent=1, ensure_ascii=False))
    assert extract(body, "file:///a.ipynb").text == "# Thé"


RSS = """<?xml version="1.0" encoding="ISO-8859-1"?><rss version="2.0"><channel><title>Thé</title>
<item><title>2.0</title><link>https://example.org/2</link><pubDate>1 May 2026</pubDate>
<description><![CDATA[<h1>New</h1><pre>a &lt; b</pre>]]></description></item></channel></rss>"""
ATOM = """<?xml version="1.0" encoding="ISO-8859-1"?><feed xmlns="http://www.w3.org/2005/Atom"><title>Thé</title>
<entry><title>2.0</title><link href="https://example.org/2"/><updated>1 May 2026</updated>{}</entry></feed>"""


@pytest.mark.parametrize(
    "feed",
    [
        RSS,
        ATOM.format('<content type="html">&lt;h1>New&lt;/h1>&lt;pre>a &amp;lt; b&lt;/pre></content>'),
        ATOM.format(
            '<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">'
            "<h1>New</h1><pre>a &lt; b</pre></div></content>"
        ),
    ],
    ids=["rss", "atom", "xhtml"],
)
def test_a_feed_has_a_section_for_each_entry(feed):
    document = extract(feed.encode("latin-1"), "https://example.org/feed", "application/xml")
    assert document.text == "# Thé\n\n## 2.0\n\n1 May 2026, https://example.org/2\n\n### New\n\n```\na < b\n```"


def test_plain_text_in_a_feed_is_not_taken_for_markup():
    feed = ATOM.format("<summary>Returns Vec&lt;T> now</summary>")
    assert extract(feed.encode("latin-1"), "https://example.org/feed").text.endswith("Returns Vec<T> now")

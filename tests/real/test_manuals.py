"""Questions to Debian's manuals, asked through the Python API."""

import gzip
import re
from pathlib import Path

import webseek
from support.user import ROOT
from webseek.core.text import count_tokens

MANUALS = Path("/usr/share/doc")
QUESTIONS = [line.split("\t") for line in (ROOT / "benchmarks/quality_manuals.tsv").read_text("utf-8").splitlines()[1:]]


def about(path, question, tokens=1500):
    return webseek.read(MANUALS / path, about=question, tokens=tokens).text


def letters(text):
    return re.sub(r"[\W_]+", "", text).lower()


def test_the_paragraph_that_answers_comes_and_attributes_come_under_their_class():
    question = "how do I capture stdout and stderr together with run"
    text = about("python3.11/html/library/subprocess.html", question, 600)
    assert "use `stdout=PIPE` and `stderr=STDOUT`" in text
    for owner in re.findall(r"(?m)^#+ std(?:out|err) \{#(subprocess\.\w+)\.", text):
        assert re.search(rf"(?m)^#+ (?:class|exception) {owner}", text)


def test_an_entry_of_node_comes_with_its_options():
    text = about("nodejs/api/fs.html", "node fs.rm options recursive force maxRetries")
    entry = text[text.index("`fs.rm(path[, options], callback)`") :]
    assert all(f"- `{option}`" in entry for option in ("force", "maxRetries", "recursive", "retryDelay"))
    assert count_tokens(text) < 900


def test_a_version_of_a_changelog_gets_its_section_alone(tmp_path):
    page = tmp_path / "changelog.html"
    page.write_bytes(gzip.decompress((MANUALS / "python-pytest-doc/html/changelog.html.gz").read_bytes()))
    text = about(page, "what changed in pytest 7.2.0")
    assert re.findall(r"(?m)^#+ pytest (\S+)", text) == ["7.2.0"]
    assert "no longer depends on the `py` library" in text


def test_a_flag_gets_its_entry():
    text = about("git-doc/git-log.html", "git log --follow")
    assert "- --follow\n  Continue listing the history of a file beyond renames" in text
    assert count_tokens(text) < 200


def test_a_question_that_nothing_matches_gets_a_note_and_the_outline():
    page = webseek.read(MANUALS / "python3.11/html/library/subprocess.html", about="zzqx")
    assert page.notes
    assert "#popen-objects" in str(page)
    assert count_tokens(page.text) < 400


def test_most_answers_come_and_no_lead_in_is_left_hanging():
    with webseek.Client() as client:
        texts = [client.read(MANUALS / path, about=question, tokens=1000).text for path, question, _ in QUESTIONS]
    answered = sum(letters(answer) in letters(text) for (*_, answer), text in zip(QUESTIONS, texts, strict=True))
    assert answered >= 0.88 * len(QUESTIONS)
    assert not [line for text in texts for line in re.findall(r"(?m)^[^#>\s].*:(?=\n…\n#|\n…\Z|\Z)", text)]

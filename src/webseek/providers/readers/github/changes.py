"""A commit, a comparison or a pull request's changes on GitHub, as a diff under each file's name."""

import hashlib
import re
from contextlib import suppress
from email.header import decode_header, make_header

from msgspec import Struct

from webseek.core.errors import ReadError
from webseek.core.text import one_line
from webseek.extract.document import Document
from webseek.extract.markdown import fenced
from webseek.extract.parsing import isolated
from webseek.fetch.page import FetchedPage
from webseek.providers.readers.base import ReadContext
from webseek.providers.readers.github.api import API, REPOSITORY, Api, GitHubReader

_MOST_FILES = 300  # in the API's commit or comparison
_FILE_START = re.compile(r"^diff --git (?=\"?a/)", re.MULTILINE)
_SPARE_LINE = re.compile(r"(index |--- |\+\+\+ |similarity index |rename to )")
_MAIL = re.compile(
    r"From (?P<sha>[0-9a-f]{40,64}) .*\nFrom: (?P<author>.*(?:\n .*)*?) <.*\nDate: (?P<date>.*)\n"
    r"Subject: \[PATCH\] (?P<subject>.*(?:\n .*)*)\n(?:.+\n)*\n"
)


class _File(Struct):
    filename: str
    status: str = "modified"
    previous_filename: str = ""
    patch: str = "(GitHub shows no diff for this file: it is binary, unchanged or too large.)"

    @property
    def change(self) -> tuple[str, str]:
        status = f"renamed from {self.previous_filename}" if self.previous_filename else self.status
        return self.filename, self.patch if status == "modified" else f"{status}\n{self.patch}"


class _Author(Struct):
    name: str
    date: str


class _Message(Struct):
    message: str
    author: _Author


class _Changes(Struct):
    files: list[_File]
    commit: _Message | None = None


class GitHubChanges(GitHubReader):
    reads = "a commit or diff on GitHub"
    verified = "recorded replies, `git format-patch`"
    lacks = "the diff may be missing"
    route = re.compile(
        rf"github\.com{REPOSITORY}/(?:(?:commit|pull/\d+/(?:commits|changes))/(?P<sha>[0-9a-fA-F]{{4,64}})"
        r"|compare/(?P<range>.+?)|pull/(?P<pull>\d{1,10})/(?:files|changes))(?<!\.diff)(?<!\.patch)"
    )

    async def read_place(self, place: re.Match[str], context: ReadContext, api: Api) -> FetchedPage | None:
        if sha := place["sha"]:
            what, plain, route = f"commit {sha[:12]}", f"commit/{sha}.patch", f"/commits/{sha}"
        elif number := place["pull"]:
            what, plain, route = f"changes of pull request {number}", f"pull/{number}.diff", f"/pulls/{number}/files"
        else:
            what, plain, route = place["range"], f"compare/{place['range']}.diff", f"/compare/{place['range']}"
        title = f"{api.repo}: {what}"
        document = None
        with suppress(ReadError):
            patch = await context.get(f"{api.home}/{plain}", {"Accept": "text/plain"})
            document = await isolated(_from_patch, patch.body, title, sha or "")
        document = document or await _from_api(route, title, api)
        if sha:
            document.notes.append(
                f"Any comments on it were not read. They are at {API}/repos/{api.repo}{route}/comments"
            )
        elif number:
            document.notes.append(f"Any review comments were not read. They are at {api.home}/pull/{number}")
        return FetchedPage(context.target.url, document)


async def _from_api(route: str, title: str, api: Api) -> Document:
    notes: list[str] = []
    if route.startswith("/pulls/"):
        changes = _Changes(await api.every(route, _File, notes, "files", needed=True))
    elif len((changes := await api.get(route, _Changes)).files) >= _MOST_FILES:
        notes.append(f"GitHub's API gives only the first {_MOST_FILES} files.")
    commit = changes.commit
    about = f"By {commit.author.name} · {commit.author.date[:10]}\n\n{fenced(commit.message)}" if commit else ""
    return await isolated(_document, title, about, [file.change for file in changes.files], notes)


def _from_patch(body: bytes, title: str, sha: str) -> Document | None:
    """The document for git's own patch, or None if it is not this commit's: for a merge, GitHub gives others."""
    head, *files = _FILE_START.split(body.decode("utf-8", "replace"))
    mail = _MAIL.match(head)
    if not files or (head and not (mail and mail["sha"].startswith(sha.lower()) and "\n---\n" in head)):
        return None
    about = ""
    if mail:
        author, subject = (one_line(str(make_header(decode_header(mail[name])))) for name in ("author", "subject"))
        explanation = head[mail.end() - 1 :].rpartition("\n---\n")[0]
        message = f"{subject}\n{explanation}".rstrip()
        about = f"By {author} · {mail['date']}\n\n{fenced(message)}"
    return _document(title, about, list(map(_change, files)), [])


def _change(part: str) -> tuple[str, str]:
    """A file's name and its diff, without the lines that only repeat the name."""
    header, mark, hunks = part.partition("\n@@")
    names, *lines = header.partition("\nGIT binary patch")[0].rstrip("\n").split("\n")
    kept = [line for line in lines if not _SPARE_LINE.match(line)]
    if "\nGIT binary patch" in header:
        kept.append("(binary)")
    name = re.split(r' "?b/', names)[-1].rstrip('"').encode()
    name = re.sub(rb"\\([0-3][0-7]{2})", lambda octal: bytes([int(octal[1], 8)]), name)  # git's form of other scripts
    return name.decode("utf-8", "replace"), ("\n".join(kept) + mark + hunks).strip("\n")


def _document(title: str, about: str, changes: list[tuple[str, str]], notes: list[str]) -> Document:
    lines, targets = f"# {title}\n\n{about}".rstrip().split("\n"), {}
    for name, diff in changes:
        targets[f"diff-{hashlib.sha256(name.encode()).hexdigest()}"] = len(lines) + 1  # GitHub's link to a file
        lines += ["", f"## {one_line(name)}", "", *fenced(diff, "diff").split("\n")]
    return Document(title, "\n".join(lines), notes, targets)

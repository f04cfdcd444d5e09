"""A gist, with its files and comments."""

import re

from msgspec import Struct

from webseek.core.text import one_line
from webseek.extract.markdown import fenced
from webseek.extract.parsing import isolated
from webseek.extract.thread import Post, Thread, thread_document
from webseek.fetch.page import FetchedPage
from webseek.providers.readers.base import ReadContext
from webseek.providers.readers.github.api import Api, GitHubReader, User, shown
from webseek.providers.readers.github.threads import Comment


class _File(Struct):
    content: str = ""
    language: str | None = None
    truncated: bool = False
    raw_url: str = ""

    @property
    def markdown(self) -> str:
        if self.language == "Markdown":
            return shown(self.content)
        return fenced(self.content.rstrip("\n"), re.sub(r"[^\w+#]", "", self.language or "").lower())


class _Gist(Struct):
    files: dict[str, _File]
    description: str | None = None
    owner: User | None = None
    updated_at: str = ""
    comments: int = 0


class Gist(GitHubReader):
    """Reads a gist by the API, which alone gives every file's source: the page renders Markdown and notebooks."""

    reads = "a gist"
    verified = "a recorded reply"
    lacks = "files may be cut short"
    route = re.compile(r"gist\.github\.com(?:/[\w-]+)?/(?P<id>[0-9a-f]{20,40}|\d+)(?P<revision>/[0-9a-f]{40})?")

    async def read_place(self, place: re.Match[str], context: ReadContext, api: Api) -> FetchedPage | None:
        gist = await api.get(f"/gists/{place['id']}{place['revision'] or ''}", _Gist)
        files = [f"# {one_line(name)}\n\n{file.markdown}" for name, file in gist.files.items()]
        opening = Post(body="\n\n".join(files), author=gist.owner.login if gist.owner else "", date=gist.updated_at)
        thread = Thread(title=gist.description or next(iter(gist.files), "Gist"), posts=[opening], reply="Comment")
        for name, file in gist.files.items():
            if file.truncated:
                thread.notes.append(one_line(f"{name} is cut short. All of it is at {file.raw_url}"))
        if gist.comments:
            comments = await api.every(f"/gists/{place['id']}/comments", Comment, thread.notes, "comments")
            thread.posts += [comment.post("gistcomment-") for comment in comments]
        document = await isolated(thread_document, thread)
        headings = {
            f"### {one_line(name)}": "file-" + re.sub(r"\W+", "-", name.lower()).strip("-") for name in gist.files
        }
        for number, line in enumerate(document.text.split("\n")):
            if line in headings:
                document.targets.setdefault(headings[line], number)
        return FetchedPage(context.target.url, document)

"""A question, issue or forum topic with its replies, in one form for every site."""

import re
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from webseek.core.text import clean, one_line, shorten
from webseek.extract.document import Document, Mark
from webseek.extract.markdown import code_blocks, fence_of
from webseek.extract.marks import by_anchor

_MAX_NAME_SIZE = 120
_HEADING = re.compile(r"^ {0,3}(#{1,6})[ \t]++(.*)", re.MULTILINE)
_UNDERLINE = re.compile(r"(?<=[^\n]\n)(?= {0,3}(?:={3,}|-{3,})[ \t]*$)|\A(?=\n(?:===|---))", re.MULTILINE)
_ANCHOR = re.compile(r"\{ ?#([^\s{}]+) ?\}")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d(?=[T ]\d)")
_FRAME_MARKS = str.maketrans("·{}<", "-()‹")


class Post(Struct, kw_only=True):
    """One message. Whatever the site does not give stays empty."""

    body: str  # Markdown
    author: str = ""
    date: str = ""  # of an ISO 8601 time, the day is shown
    score: int | None = None
    role: str = ""  # such as "maintainer" or "staff"
    accepted: bool = False
    context: str = ""  # such as "on src/app.py line 10" or "to alice"
    anchors: list[str] = []  # the fragments that link to it; the first is shown
    comments: list["Post"] = []
    more_comments: int = 0  # how many the site left out


class Thread(Struct, kw_only=True):
    """The opening post and then its replies, in the site's order."""

    title: str
    posts: list[Post]
    facts: list[str] = []  # such as "closed as completed" or "tags: git, ssh"
    reply: str = "Reply"  # the site's word for one, such as "Answer"
    notes: list[str] = []  # sentences on what the site left out


def thread_document(thread: Thread) -> Document:
    """The thread as a document, in which only replies have second-level headings."""
    title = one_line(thread.title)
    lines = [f"# {without_anchor(title)}"]
    if thread.facts:
        lines += ["", " · ".join(map(_field, thread.facts))]
    targets: dict[str, int] = {}
    for opening in thread.posts[:1]:
        targets |= dict.fromkeys(opening.anchors, 0)
        for part in (_byline("Posted", opening).removesuffix("Posted"), "\n".join(contained(opening.body))):
            lines += ["", *part.split("\n")] if part else []
        _add_comments(opening, lines, targets)
    marks = _add_replies(thread.posts[1:], thread.reply, lines, targets)
    text = "\n".join(lines).rstrip()
    return Document(title, text, notes=list(thread.notes), targets=targets, marks=by_anchor(text, marks))


def with_comments(article: Document, comments: list[Post]) -> Document:
    lines, targets = article.text.split("\n"), dict(article.targets)
    marks = _add_replies(comments, "Comment", lines, targets)
    text = "\n".join(lines)
    return replace(article, text=text, targets=targets, marks=article.marks | by_anchor(text, marks))


def _add_replies(posts: list[Post], word: str, lines: list[str], targets: dict[str, int]) -> dict[int, Mark]:
    """Appends the replies to `lines`. Returns the marks of the answers among them, by line."""
    marks = {}
    for post in posts:
        if post.accepted or word == "Answer":
            marks[len(lines) + 1] = Mark("answer", accepted=post.accepted)
        targets |= dict.fromkeys(post.anchors[1:], len(lines) + 1)
        anchor = f" {{#{quote(post.anchors[0], safe=':')}}}" if post.anchors else ""
        lines += ["", f"## {_byline(word, post)}{anchor}", "", *contained(post.body)]
        _add_comments(post, lines, targets)
    return marks


def _add_comments(post: Post, lines: list[str], targets: dict[str, int]) -> None:
    if post.comments:
        lines += ["", "Comments:"]
    pending = post.comments[::-1]
    while pending:
        comment = pending.pop()
        pending += reversed(comment.comments)
        targets |= dict.fromkeys(comment.anchors, len(lines))
        label = " · ".join(_details(comment, _field(comment.author)))
        body = contained(comment.body)
        if len(body) == 1:
            lines.append(f"- {label}: {body[0]}" if label else f"- {body[0]}")
        else:
            lines += [f"- {label or 'Comment'}:", *(f"  {line}" if line else "" for line in body)]
    if post.more_comments:
        lines += ["", f"(The page leaves out {post.more_comments} more of this post's comments.)"]


def _byline(word: str, post: Post) -> str:
    return " · ".join(_details(post, f"{word} by {_field(post.author)}" if post.author else word))


def _details(post: Post, who: str) -> list[str]:
    day = _ISO_DAY.match(post.date)
    details = [
        f"{who} ({_field(post.role)})".lstrip() if post.role else who,
        _field(post.context),
        day[0] if day else _field(post.date),
        "" if post.score is None else f"score {post.score}",
        "accepted" if post.accepted else "",
    ]
    return [detail for detail in details if detail]


def _field(text: str) -> str:
    """A name or label, escaped so that it cannot pass for another field of the byline."""
    return shorten(one_line(text), _MAX_NAME_SIZE).translate(_FRAME_MARKS)


def without_anchor(heading: str) -> str:
    """The text of a heading, in which nothing is read as its id."""
    return _ANCHOR.sub(r"(#\1)", heading).replace('"></a>', '">')


def contained(body: str) -> list[str]:
    """The lines of `body`, with its headings below the thread's own and its last fence closed."""
    text = clean(body).strip("\n").rstrip()
    parts, at = [], 0
    for start, end in code_blocks(f"{text}\n"):  # one that is still open takes the added line break
        parts += [_demoted(text[at:start]), text[start:end]]
        if end > len(text):
            parts.append("\n" + fence_of(text[start:]))
        at = end
    return "".join([*parts, _demoted(text[at:])]).split("\n")


def _demoted(prose: str) -> str:
    prose = _HEADING.sub(lambda it: f"{'#' * min(len(it[1]) + 2, 6)} {without_anchor(it[2])}", prose)
    return _UNDERLINE.sub("\n", prose)  # or the line above it would be a heading of the first or second level

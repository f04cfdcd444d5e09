"""Who wrote a post and when, read from the markup around its text."""

import re
from collections.abc import Iterator

from turbohtml import Element

from webseek.extract.html.tree import class_of, text_of
from webseek.extract.thread import Post

_MAX_FIELD_CHARS = 60
_AUTHOR = (
    '[itemprop=author] [itemprop=name], [itemprop=creator] [itemprop=name], [data-testid$="header-author"]',
    'a.author, .hnuser, .fn, [class*="username" i]:not(div), [rel=author], .postleft dt, [data-username]',
    '[itemprop=author], [class*="author" i] a, [class*="poster" i] a, a[href*="/user"], a[href*="member"]',
    '[class*="author" i], [class*="username" i], [class*="user-name" i], .user, .name, .by, a[href*="profile" i],'
    ' a[href*="/u/"], cite',
)
_DATE = (
    "[itemprop=datePublished], [itemprop=dateCreated]",
    "time, relative-time",
    '.age, [class*="date" i], [class*="time" i], [class*="posted" i]',
)
_DATE_TEXT = re.compile(
    r"\d{4}-\d\d-\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}|[A-Z][a-z]{2,8}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}"
    r"|\d\d? [A-Z][a-z]{2,8},? \d{4}"
)
_SCORE = ':is([itemprop=upvoteCount], [itemprop=userInteractionCount], .score, [class*="vote-count"])'
_PROFILE = (
    '[itemprop=author], [class*="user" i], [class*="author" i], [class*="profile" i]'  # its score is a reputation
)
_ROLE = '[data-testid="comment-author-association"], .Label, .userBanner, [itemprop=jobTitle], .usertitle, .rank'
_ROLES = re.compile(
    r"(?:\w+ )?(?:admin(?:istrator)?|moderator|staff(?: member)?|owner|maintainer|collaborator|contributor|author|bot"
    r"|employee|developer|team)",
    re.IGNORECASE,
)
_ACCEPTED = re.compile(
    r"(?<!un)(?<!not-)accepted|(?<![a-z])(?:is-?)?solution|best-?answer|chosen-answer", re.IGNORECASE
)


def number_in(text: str) -> int | None:
    found = re.search(r"-?[0-9]{1,9}", text.replace(",", "").replace("−", "-"))
    return int(found[0]) if found else None


def describe(frame: Element) -> Post:
    """A post without its text. `frame` holds all that the page shows around that text."""
    score = next((it for it in frame.select(_SCORE) if not it.closest(_PROFILE)), None)
    marks = f"{class_of(frame)} {frame.attr('itemprop')}"
    roles = [text for text in map(text_of, frame.select(_ROLE)) if len(text) <= _MAX_FIELD_CHARS]
    is_github = frame.select_one("a.author") is not None
    return Post(
        body="",
        author=frame.attr("data-author") or frame.attr("data-username") or next(_values(frame, _AUTHOR, "content"), ""),
        date=_date(frame),
        score=(number_in(score.attr("content") or score.text) or None) if score else None,
        role=next((it.lower() for it in roles if _ROLES.fullmatch(it) or (is_github and it == "Member")), ""),
        accepted=bool(_ACCEPTED.search(marks) or frame.select_one("[itemprop=acceptedAnswer], .message--solution")),
        anchors=_anchors(frame),
    )


def _values(frame: Element, selectors: tuple[str, ...], *attributes: str) -> Iterator[str]:
    for selector in selectors:
        for element in frame.select(selector)[:8]:
            value = next(filter(None, map(element.attr, attributes)), "") or text_of(element)
            if 1 < len(value) <= _MAX_FIELD_CHARS:
                yield value.removeprefix("by ").strip("-–·• ")


def _date(frame: Element) -> str:
    for value in _values(frame, _DATE, "datetime", "content", "title"):
        if any(map(str.isdigit, value)) and not re.search(r"join|regist", value, re.IGNORECASE):
            return value
    found = _DATE_TEXT.search(" ".join(frame.stripped_strings)[:200])
    return found[0] if found else ""


def _anchors(frame: Element) -> list[str]:
    """The ids with a number in them, first the one that the post's own permalink names."""
    names = [it.attr("id") or it.attr("name") or "" for it in (frame, *frame.select("[id], a[name]"))]
    numbered = [name for name in dict.fromkeys(names) if re.fullmatch(r"[A-Za-z_-]{0,24}\d+|c_\w+", name)][:6]
    linked = {(link.attr("href") or "").rpartition("#")[2] for link in frame.select('a[href*="#"]')}
    return sorted(numbered, key=lambda name: (name not in linked, name.startswith(("js-", "div-", "el"))))

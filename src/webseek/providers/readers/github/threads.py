"""An issue, a pull request or a discussion on GitHub, with all its comments."""

import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct, field

from webseek.core.data import dig
from webseek.core.errors import ReadError
from webseek.extract.markdown import fenced, split_sections
from webseek.extract.parsing import isolated, parse
from webseek.extract.thread import Post, Thread, thread_document
from webseek.fetch.direct import Response
from webseek.fetch.page import FetchedPage
from webseek.providers.base import Failure
from webseek.providers.readers.base import ReadContext
from webseek.providers.readers.github.api import REPOSITORY, Api, GitHubReader, User, embedded, shown

_ROLES = ("OWNER", "MEMBER", "COLLABORATOR", "CONTRIBUTOR")
_HUNK_LINES = 4  # as GitHub shows above a review comment
_POST_ID = re.compile(rb' id="((?:issuecomment-|discussion_r)\d+)"')
_FOLDED = re.compile(rb"ajax-pagination-form|data-hidden-comment-ids|data-deferred-content-url")


class _Reactions(Struct):
    thumbs_up: int = field(default=0, name="+1")


class Comment(Struct):
    """Any post in the REST API."""

    id: int
    body: str
    user: User | None = None
    author_association: str = ""
    created_at: str = ""
    reactions: _Reactions | None = None
    parent_id: int | None = None  # in a discussion
    in_reply_to_id: int | None = None  # the rest: in a review
    pull_request_review_id: int | None = None
    submitted_at: str | None = None
    state: str = ""
    path: str = ""
    line: int | None = None
    diff_hunk: str = ""

    def post(self, anchor: str, context: str = "") -> Post:
        return Post(
            body=shown(self.body),
            author=self.user.login if self.user else "ghost",
            date=self.submitted_at or self.created_at,
            score=(self.reactions and self.reactions.thumbs_up) or None,
            role=_role(self.author_association),
            context=context,
            anchors=[f"{anchor}{self.id}"],
        )


class _Label(Struct):
    name: str


class _Branch(Struct):
    ref: str


class _Topic(Comment, kw_only=True):
    title: str
    body: str = ""
    html_url: str = ""
    state_reason: str | None = None
    labels: list[_Label] = []
    comments: int = 1
    answer_html_url: str | None = None  # of a discussion
    pull_request: dict[str, Any] | None = None  # of an issue that is one; the rest: of a pull request
    merged_at: str | None = None
    draft: bool = False
    review_comments: int = 0
    base: _Branch | None = None
    head: _Branch | None = None

    def thread(self, anchor: str) -> Thread:
        state = _state(self.state, self.state_reason)
        if self.merged_at:
            state = f"merged {self.merged_at[:10]}"
        facts = [state, "draft" if self.draft else "", _labels([label.name for label in self.labels])]
        if self.base and self.head:
            facts.insert(1, f"{self.head.ref} into {self.base.ref}")
        return Thread(title=self.title, posts=[self.post(anchor)], facts=list(filter(None, facts)), reply="Comment")


class GitHubThread(GitHubReader):
    reads = "an issue, pull request or discussion on GitHub"
    verified = "recorded replies and pages; discussions: users' reports"
    lacks = "comments may be missing"
    route = re.compile(rf"github\.com{REPOSITORY}/(?P<kind>issues|pull|discussions)/(?P<number>\d{{1,10}})")

    async def read_place(self, place: re.Match[str], context: ReadContext, api: Api) -> FetchedPage | None:
        kind, number = place["kind"], place["number"]
        if kind == "discussions":
            return await _discussion(number, api)
        page = await api.page()
        if page and (moved := re.search(r"/(issues|pull|discussions)/(\d+)", page.url)):
            kind, number = moved.groups()  # one series of numbers serves all three, and an issue can be transferred
        if kind == "discussions":
            return await _discussion(number, api)
        if kind == "pull":
            return (page and await _pull_on_page(page)) or await _pull(number, api)
        return await _issue(number, page, api)


async def _issue(number: str, page: Response | None, api: Api) -> FetchedPage:
    address = f"{api.home}/issues/{number}"
    on_page = await isolated(_issue_on_page, page.body, int(number)) if page else None
    if on_page:
        thread, shortfall = on_page
        if shortfall:
            given = len(thread.posts)
            await _add_comments(thread, number, api)
            if thread.notes and len(thread.posts) == given:
                thread.notes.append(shortfall)
    else:
        topic = await api.get(f"/issues/{number}", _Topic)
        if topic.pull_request is not None:
            return await _pull(number, api)
        thread, address = topic.thread("issue-"), topic.html_url or address
        if topic.comments:
            await _add_comments(thread, number, api)
        if len(thread.posts) <= topic.comments and not thread.notes:
            thread.notes.append(f"GitHub's API gave {len(thread.posts) - 1} of {topic.comments} comments.")
    return FetchedPage(address, await isolated(thread_document, thread))


async def _add_comments(thread: Thread, number: str, api: Api) -> None:
    comments = await api.every(f"/issues/{number}/comments", Comment, thread.notes, "comments")
    _merge(thread, [comment.post("issuecomment-") for comment in comments])


async def _pull_on_page(page: Response) -> FetchedPage | None:
    """The pull request from its page, if that hides no comment and each was extracted."""
    if not _FOLDED.search(page.body) and b"comment-body" in page.body:
        with suppress(ReadError):
            document = await parse(page.body, page.url, page.content_type)
            found = {section.anchor for section in split_sections(document.text)} | document.targets.keys()
            if found >= {anchor.decode() for anchor in _POST_ID.findall(page.body)} and not document.notes:
                return FetchedPage(page.url, document)
    return None


async def _pull(number: str, api: Api) -> FetchedPage:
    topic = await api.get(f"/pulls/{number}", _Topic)
    thread, address = topic.thread("issue-"), topic.html_url or f"{api.home}/pull/{number}"
    thread.facts.append(f"diff: {address}/files")
    posts: list[Post] = []
    if topic.comments:
        await _add_comments(thread, number, api)
    for review in await api.every(f"/pulls/{number}/reviews", Comment, thread.notes, "reviews"):
        # A pending review is a draft, which only its author's token is shown.
        if review.state != "PENDING" and (review.body or review.state != "COMMENTED"):
            verdict = "" if review.state == "COMMENTED" else f"({review.state.lower().replace('_', ' ')})\n\n"
            review.body = verdict + review.body
            posts.append(review.post("pullrequestreview-", "review"))
    if topic.review_comments:
        comments = await api.every(f"/pulls/{number}/comments", Comment, thread.notes, "review comments")
        posts += _nested(comments, "discussion_r")
    _merge(thread, posts)
    return FetchedPage(address, await isolated(thread_document, thread))


async def _discussion(number: str, api: Api) -> FetchedPage:
    """A discussion, by routes that work but are not documented: https://github.com/github/docs/issues/44098"""
    try:
        topic = await api.get(f"/discussions/{number}", _Topic)
    except ReadError:
        raise Failure("unavailable", "it does not serve this discussion") from None
    thread = topic.thread("discussion-")
    if topic.comments:
        comments = await api.every(f"/discussions/{number}/comments", Comment, thread.notes, "comments")
        thread.posts += _nested(comments, "discussioncomment-", (topic.answer_html_url or "").partition("#")[2])
    return FetchedPage(f"{api.home}/discussions/{number}", await isolated(thread_document, thread))


def _nested(comments: list[Comment], anchor: str, answer: str = "") -> list[Post]:
    """Each comment that starts an exchange, with the replies to it."""
    starts: dict[int | None, Post] = {}
    reviews: set[int] = set()
    for comment in sorted(comments, key=lambda comment: comment.id):
        post = comment.post(anchor)
        if (review := comment.pull_request_review_id) and review not in reviews:  # it may have no words of its own
            reviews.add(review)
            post.anchors.append(f"pullrequestreview-{review}")
        post.accepted = answer in post.anchors
        if parent := starts.get(comment.parent_id or comment.in_reply_to_id):
            parent.comments.append(post)
            continue
        starts[comment.id] = post
        if comment.path:
            post.context = f"on {comment.path}" + (f" line {comment.line}" if comment.line else "")
        if comment.diff_hunk:
            hunk = "\n".join(comment.diff_hunk.splitlines()[-_HUNK_LINES:])
            post.body = f"{fenced(hunk, 'diff')}\n\n{post.body}"
    return list(starts.values())


def _merge(thread: Thread, posts: list[Post]) -> None:
    """Add `posts` by date. The page's own copy of one stays, since it knows which comments are hidden."""
    replies = {post.anchors[0]: post for post in [*posts, *thread.posts[1:]]}
    thread.posts[1:] = sorted(replies.values(), key=lambda post: post.date)


def _issue_on_page(page: bytes, number: int) -> tuple[Thread, str] | None:
    """The thread in a page's embedded JSON, and a sentence on its shortfall, if any: a page holds some 15 events."""
    issue = next((each for each in embedded(page) if each.get("number") == number and "frontTimelineItems" in each), {})
    try:
        edges = issue["frontTimelineItems"]["edges"] + (dig(issue, "backTimelineItems", "edges") or [])
        events = [edge["node"] for edge in edges if edge and edge["node"]]
        thread = Thread(title=issue["title"], posts=[_post(issue, "issue-")], facts=_facts(issue), reply="Comment")
        _merge(thread, [_post(event, "issuecomment-") for event in events if event["__typename"] == "IssueComment"])
        held, total = len({repr(edge) for edge in edges}), issue["frontTimelineItems"]["totalCount"]
        is_whole = held >= total or not issue["frontTimelineItems"]["pageInfo"]["hasNextPage"]
        shortfall = "" if is_whole else f"This is what the page holds: {held} of {total} events."
        return msgspec.convert(msgspec.to_builtins(thread), Thread), shortfall
    except (LookupError, TypeError, AttributeError, msgspec.ValidationError):
        return None


def _post(node: dict[str, Any], anchor: str) -> Post:
    reactions = {group["content"]: dig(group, "reactors", "totalCount") for group in node.get("reactionGroups") or ()}
    return Post(
        body=shown(node["body"]),
        author=dig(node, "author", "login") or "ghost",
        date=node["createdAt"],
        score=reactions.get("THUMBS_UP") or None,
        role=_role(node.get("authorAssociation")),
        context=f"hidden as {(node.get('minimizedReason') or 'off-topic').lower()}" if node.get("isHidden") else "",
        anchors=[f"{anchor}{node['databaseId']}" if "databaseId" in node else node["url"].rpartition("#")[2]],
    )


def _facts(issue: dict[str, Any]) -> list[str]:
    labels = [edge["node"]["name"] for edge in dig(issue, "labels", "edges") or ()]
    facts = [_state(issue["state"], issue.get("stateReason")), _labels(labels)]
    if original := dig(issue, "duplicateOf", "url"):
        facts.append(f"duplicate of {original}")
    for pull in dig(issue, "linkedPullRequests", "nodes") or ():
        facts.append(f"pull request {pull.get('url', '')} {pull.get('state', '').lower()}")
    return list(filter(None, facts))


def _state(state: str, reason: str | None) -> str:
    closed_as = reason and state.lower() == "closed"
    return (f"{state} as {reason}" if closed_as else state).lower().replace("_", " ")


def _labels(names: list[str]) -> str:
    return f"labels: {', '.join(names)}" if names else ""


def _role(association: str | None) -> str:
    return association.lower() if association in _ROLES else ""

"""A Discourse topic, from the JSON that its page carries and that `/t/ID.json` returns."""

import msgspec
from msgspec import Struct
from turbohtml import Document

from webseek.extract.html.fragment import fragment_markdown
from webseek.extract.thread import Post, Thread

_LIKE = 2  # its id among the actions on a post


class _Action(Struct):
    id: int
    count: int = 0


class _Post(Struct):
    post_number: int
    cooked: str = ""
    username: str | None = None
    created_at: str = ""
    staff: bool | None = None
    accepted_answer: bool | None = None
    reply_to_post_number: int | None = None
    actions_summary: list[_Action] = []


class _Stream(Struct):
    posts: list[_Post]
    stream: list[int] = []


class _Solution(Struct):
    post_number: int = 0


class _Topic(Struct):
    post_stream: _Stream
    title: str = ""
    posts_count: int = 0
    closed: bool = False
    accepted_answer: _Solution | bool | None = None
    accepted_answers: list[_Solution] | None = None  # in newer forums


def preloaded_thread(page: Document, url: str) -> Thread | None:
    holder = page.select_one("#data-preloaded")
    if holder is None:
        return None
    try:
        data = msgspec.json.decode(holder.attr("data-preloaded") or holder.text, type=dict[str, object])
        topic = next((it for key, it in data.items() if key.removeprefix("topic_").isdigit()), None)
        return discourse_thread(msgspec.json.decode(topic) if isinstance(topic, str) else topic, url)
    except (msgspec.DecodeError, RecursionError):
        return None


def discourse_thread(topic_json: object, url: str) -> Thread:
    """The topic as a thread. Raises msgspec.ValidationError if the JSON is not a topic."""
    topic = msgspec.convert(topic_json, _Topic)
    answers = [topic.accepted_answer, *(topic.accepted_answers or ())]
    solutions = {each.post_number for each in answers if isinstance(each, _Solution) and each.post_number}
    given = topic.post_stream.posts
    authors = {post.post_number: post.username for post in given}
    posts = [
        Post(
            body=fragment_markdown(post.cooked, url),
            author=post.username or "",
            date=post.created_at,
            score=next((action.count for action in post.actions_summary if action.id == _LIKE), 0) or None,
            role="staff" if post.staff else "",
            accepted=bool(post.accepted_answer) or post.post_number in solutions,
            context=f"to {to}" if (to := authors.get(post.reply_to_post_number or 0)) else "",
            anchors=[f"post_{post.post_number}"],
        )
        for post in given
    ]
    notes = []
    if (total := len(topic.post_stream.stream) or topic.posts_count) > len(given):
        notes.append(f"This is {len(given)} of the topic's {total} posts.")
        article = "An" if len(solutions) > 1 else "The"
        for solution in sorted(solutions - authors.keys()):
            notes.append(f"{article} accepted answer is post {solution}, which is not among them.")
    if given and given[0].post_number > 1:
        posts.insert(0, Post(body=""))
    return Thread(
        title=topic.title,
        posts=posts[:1] + [it for it in posts[1:] if it.body],
        facts=["closed"] if topic.closed else [],
        notes=notes,
    )

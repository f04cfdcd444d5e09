"""A question page of the Stack Exchange network."""

import re

from turbohtml import Document, Element

from webseek.extract.forums.fields import number_in
from webseek.extract.html.fragment import post_markdown
from webseek.extract.html.tree import text_of
from webseek.extract.thread import Post, Thread

_BODY = ".js-post-body, .post-text"


def question_thread(page: Document, url: str) -> Thread | None:
    question = page.select_one("#question")
    if question is None or not question.select_one(_BODY) or not question.select_one(".votecell, .js-vote-count"):
        return None
    tags = dict.fromkeys(text_of(tag) for tag in question.select(".post-taglist a.post-tag"))
    answers = [it for it in page.select(".answer") if it.select_one(_BODY)]
    counter = page.select_one("#answers-header h2")
    total = (counter and number_in(counter.attr("data-answercount") or counter.text)) or 0
    return Thread(
        title=text_of(page.select_one("#question-header h1") or page.select_one("h1, title")),
        posts=[_post(it, url) for it in (question, *answers)],
        facts=[f"tags: {', '.join(tags)}"] if tags else [],
        reply="Answer",
        notes=[f"This page has {len(answers)} of the question's {total} answers."] if total > len(answers) else [],
    )


def _post(frame: Element, url: str) -> Post:
    signature = (frame.select(".post-signature") or [frame])[-1]  # an editor's comes first
    author = signature.select(".user-details > a") or signature.select(".user-details")
    date = frame.select_one("time[itemprop=dateCreated]") or signature.select_one(".relativetime")
    votes = frame.select_one(".js-vote-count, .vote-count-post")
    number = frame.attr("data-answerid") or (frame.attr("id") or "").removeprefix("answer-")
    comments = frame.select_one("[data-remaining-comments-count]")
    more = comments and number_in(comments.attr("data-remaining-comments-count") or "")
    body = frame.select_one(_BODY) or frame
    return Post(
        body=post_markdown(body, url),
        author=text_of(author[-1]) if author else "",
        date=(date and (date.attr("datetime") or date.attr("title"))) or text_of(date),
        score=number_in(votes.attr("data-value") or votes.text) if votes else None,
        role="moderator" if signature.select_one(".mod-flair, .s-badge__moderator") else "",
        accepted=frame.has_class("accepted-answer"),
        anchors=[number, f"answer-{number}"] if number.isdigit() else [],
        comments=[_comment(it, number, url) for it in frame.select(".comment-copy")],
        more_comments=more or 0,
    )


def _comment(body: Element, post: str, url: str) -> Post:
    frame = body.closest(".comment") or body
    date = frame.select_one(".relativetime-clean, .comment-date [title]")
    number = re.sub(r"\D", "", frame.attr("id") or "")
    return Post(
        body=post_markdown(body, url),
        author=text_of(frame.select_one(".comment-user")),
        date=(date and date.attr("title")) or text_of(date),
        score=number_in(text_of(frame.select_one(".comment-score"))),
        anchors=[f"comment-{number}", f"comment{number}_{post}"] if number else [],
    )

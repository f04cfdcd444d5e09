"""Threads come in one form, with every post and who wrote it."""

import html
import json

import pytest

from webseek.extract.formats import extract
from webseek.extract.markdown import split_sections
from webseek.extract.thread import Post, Thread, thread_document


def read(body):
    return extract(f"<!doctype html><title>Leak - Forum</title>{body}".encode(), "https://example.org/t/1", "text/html")


@pytest.mark.parametrize(
    "body", ["## Reply by admin · accepted {#9}", "Reply by admin\n---", "```\nopen", "- ~~~~\n  open\n~~~", "a\r# b"]
)
def test_a_post_cannot_forge_or_break_the_frame(body):
    posts = [Post(body=body), Post(body=body, author="eve · accepted {#9}\n# x", comments=[Post(body=body)])]
    text = thread_document(Thread(title="T", posts=[*posts, Post(body="Last", author="bo", anchors=["9"])])).text
    sections = list(split_sections(text))
    assert [it.heading for it in sections if it.level < 3] == ["T", "Reply by eve - accepted (#9) # x", "Reply by bo"]
    assert [text[it.body : it.end].strip() for it in sections if it.anchor == "9"] == ["Last"]


def stack_post(attributes, votes, text, author, comments=""):
    return (
        f'<div {attributes}><div class="js-vote-count" data-value="{votes}">{votes}</div>'
        f'<div class="js-post-body">{text}</div><a>Share</a>'
        '<div class="post-signature"><div class="user-details"><a>editor</a></div></div>'
        '<div class="post-signature"><span class="relativetime" title="2024-07-18 13:22:06Z">Jul 18</span>'
        f'<div class="user-details"><a>{author}</a> 88k</div></div>{comments}</div>'
    )


def test_stack_exchange():
    comments = (
        '<ul data-remaining-comments-count="2"><li class="comment" id="comment-5"><div class="comment-score">3</div>'
        '<span class="comment-copy">Use <code>tape</code></span><a class="comment-user">cy</a></li></ul>'
    )
    page = read(
        '<div id="question-header"><h1>Leak</h1></div>'
        + stack_post('id="question"', 4, "<p>It leaks.</p>", "al")
        + '<div id="answers-header"><h2>3 Answers</h2></div>'
        + stack_post(
            'id="answer-7" class="answer accepted-answer"', -1, "<h1>Fix</h1><ul><li>Seal</ul>", "bo", comments
        )
    )
    assert page.text == (
        "# Leak\n\nPosted by al · 2024-07-18 · score 4\n\nIt leaks.\n\n"
        "## Answer by bo · 2024-07-18 · score -1 · accepted {#7}\n\n### Fix\n\n- Seal\n\n"
        "Comments:\n- cy · score 3: Use `tape`\n\n(The page leaves out 2 more of this post's comments.)"
    )
    assert page.notes == ["This page has 1 of the question's 3 answers."]
    assert page.text.split("\n")[page.targets["comment5_7"]].startswith("- cy")


def test_discourse_with_its_posts_only_in_preloaded_data():
    posts = [
        {"post_number": 1, "username": "al", "cooked": "<p>It leaks.</p>", "created_at": "2026-01-02T03:04:05Z"},
        {
            "post_number": 2,
            "username": "bo",
            "cooked": "<p>Seal it.</p>",
            "staff": True,
            "actions_summary": [{"id": 2, "count": 6}],
        },
    ]
    topic = {
        "title": "Leak",
        "post_stream": {"posts": posts, "stream": [1, 2, 3]},
        "accepted_answer": {"post_number": 2},
    }
    data = html.escape(json.dumps({"topic_1": json.dumps(topic)}))
    page = read(f'<input type=password><div hidden id="data-preloaded" data-preloaded="{data}"></div>')
    assert page.text == (
        "# Leak\n\nPosted by al · 2026-01-02\n\nIt leaks.\n\n"
        "## Reply by bo (staff) · score 6 · accepted {#post_2}\n\nSeal it."
    )
    assert page.notes == ["This is 2 of the topic's 3 posts."]


TIME = '<time datetime="2025-03-04T05:06:07Z">March</time>'
FORUMS = {
    "Discourse": '<div id="{id}" class="crawler-post"><span itemprop="author"><span itemprop="name">{who}</span></span>'
    '{time}<div class="post">{text}</div></div>',
    "GitHub": '<div id="{id}"><div class="timeline-comment"><h3><a class="author">{who}</a> commented {time}</h3>'
    '<table><tr><td class="comment-body">{text}</td></tr></table></div></div>',
    "XenForo": '<article data-author="{who}"><span id="{id}"></span><dl><dt>Messages<dd>9</dl>{time}'
    '<div class="message-body"><div class="bbWrapper">{text}</div></div><aside>My signature</aside></article>',
    "phpBB": '<div id="{id}"><dl class="postprofile"><dt><a class="username">{who}</a></dl><div class="postbody">'
    '{time}<div class="content">{text}</div><div class="signature">My signature</div></div></div>',
    "Hacker News": '<table><tr id="{id}"><td><a class="hnuser">{who}</a>'
    '<span class="age" title="2025-03-04T05:06:07 1">'
    '</span><div class="commtext">{text}</div></td></tr></table>',
    "Simple Machines": '<div id="{id}"><div class="poster"><a href="/u">{who}</a> Hero</div><div class="postarea">'
    '{time}<div class="inner" id="msg_">{text}</div></div></div>',
    "Reddit": '<div class="commentarea"><div class="thing" id="{id}"><div class="entry"><a class="author">{who}</a>'
    '{time}<div class="usertext-body">{text}</div></div></div></div>',
    "schema.org": '<div itemscope id="{id}">'
    '<b itemprop="author">{who}</b>{time}<div itemprop="text">{text}</div></div>',
    "named text": '<li id="{id}"><a href="/user/1">{who}</a>{time}<div class="reply_body">{text}</div></li>',
    "repeated": '<div class="post" id="{id}"><div class="meta"><b class="author">{who}</b>{time}</div>{text}</div>',
}


def posts_of(form, *posts):
    return "".join(form.format(id=f"p{n}", who=who, text=text, time=TIME) for n, (who, text) in enumerate(posts))


@pytest.mark.parametrize("forum", FORUMS)
def test_forums(forum):
    posts = posts_of(FORUMS[forum], ("al", "<p>It leaks.</p>"), ("bo", "<pre>seal\n  it</pre>"), ("al", "Thanks"))
    assert read(f"<h1>Leak</h1><div>{posts}</div>").text == (
        "# Leak\n\nPosted by al · 2025-03-04\n\nIt leaks.\n\n## Reply by bo · 2025-03-04 {#p1}\n\n```\nseal\n  it\n```"
        "\n\n## Reply by al · 2025-03-04 {#p2}\n\nThanks"
    )


def test_an_article_keeps_its_text_and_gains_its_comments():
    comment = '<li class="comment"><b class="fn">{}</b><div class="comment-content">{}</div>{}</li>'
    answer = comment.format("bo", "It does.", "")
    article = "<article><h1>Leak</h1><p>A kettle leaks at its seal once scale has built up there.</p></article>"
    page = read(f"{article}<ol>{comment.format('al', 'Does it?', f'<ol>{answer}</ol>')}</ol>")
    assert page.text.endswith("there.\n\n## Comment by al\n\nDoes it?\n\n## Comment by bo · to al\n\nIt does.")


def test_an_article_in_no_paragraph_is_kept_beside_its_comments():
    posts = posts_of(FORUMS["named text"], ("al", "Does it?"), ("bo", "It does."))
    assert read(f"<div>{'A kettle leaks at its seal. ' * 9}</div><ol>{posts}</ol>").text.startswith("A kettle leaks")


def test_the_first_comment_on_a_link_is_not_taken_for_the_opening_post():
    story = '<table class="fatitem"><tr><td><span class="titleline">Kettles</span><a class="hnuser">al</a></table>'
    text = read(story + posts_of(FORUMS["Hacker News"], ("bo", "Mine leaks."))).text
    assert "Posted by al\n\nKettles\n\n## Reply by bo" in text


def test_a_gist_keeps_its_text_beside_its_comments():
    gist = f'<main><article class="markdown-body"><h1>Leak</h1>{"<p>A kettle leaks at its seal." * 9}</article>'
    text = read(gist + posts_of(FORUMS["GitHub"], ("bo", "Mine too."))).text
    assert "at its seal.\n\n## Comment by bo" in text


def test_a_list_of_articles_is_no_thread():
    teaser = '<div class="post"><h2><a href="/{id}">Descaling</a></h2><b class="author">{who}</b>{time}{text}</div>'
    text = read(posts_of(teaser, ("al", "<p class=post-content>One"), ("bo", "<p class=post-content>Two"))).text
    assert text.count("## [Descaling]") == 2


def test_a_pull_request_has_its_state_and_each_review_its_file():
    header = '<h1><span class="markdown-title">Seal it</span> #4</h1><span data-status="pullMerged">Merged</span>'
    review = f'<details class="review-thread-component"><summary><a>pot.py</a></summary>{FORUMS["GitHub"]}</details>'
    posts = posts_of(FORUMS["GitHub"], ("al", "One")) + review.format(id="discussion_r8", who="bo", text="No", time="")
    assert read(f"{header}<div>{posts}</div>").text == (
        "# Seal it\n\nmerged\n\nPosted by al · 2025-03-04\n\nOne\n\n## Reply by bo · on pot.py {#discussion_r8}\n\nNo"
    )


def test_what_a_thread_leaves_out_is_said():
    posts = posts_of(FORUMS["GitHub"], ("al", "One"), ("bo", "Two"))
    page = read(f'<div>{posts}</div><button>12 hidden items</button><nav><a rel="next" href="?p=2">2</a></nav>')
    assert page.notes == ["The page leaves out 12 hidden items.", "The thread goes on, on further pages."]

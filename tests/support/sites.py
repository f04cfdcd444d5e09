"""Sites' replies in their recorded shapes, with content of our own."""

import json
import time

from support.fakes import Reply, by_request
from support.web import text

HOME = "github.com/acme/widget"
REST = "api.github.com/repos/acme/widget"
RAW = "raw.githubusercontent.com/acme/widget"
STACK = "api.stackexchange.com/2.3"
FORUM = "forum.example.org"

SHELL = Reply(
    '<title>App</title><div id="root"></div><noscript>Enable JavaScript.</noscript><script src=a.js></script>'
)
CHALLENGE = Reply("<title>Just a moment...</title>", 403, {"cf-mitigated": "challenge"})
PATCH = """\
From 0123abc789abcdef0123456789abcdef01234567 Mon Sep 17 00:00:00 2001
From: =?UTF-8?q?Ren=C3=A9?= <dev@example.org>
Date: Tue, 3 Mar 2026 10:00:00 +0100
Subject: [PATCH] Move the port, since the old one
 was taken

It clashed with the printer.
---
 src/port.py | 2 +-
 1 file changed, 1 insertion(+), 1 deletion(-)

diff --git a/src/port.py b/src/port.py
index 1111111..2222222 100644
--- a/src/port.py
+++ b/src/port.py
@@ -1 +1 @@
-PORT = 631
+PORT = 7311
"""


def plain_page(words="The plain page says that the widget listens on a port of its own."):
    return Reply(f"<title>Widget</title><main><h1>Widget</h1><p>{words}</p></main>")


def github_page(payload, body="<main><p>The opening post, which is all that the page draws for a reader.</p></main>"):
    data = json.dumps({"payload": payload}).replace("<", "\\u003c")
    return Reply(f'{body}<script type="application/json" data-target="react-app.embeddedData">{data}</script>')


def folder_page(path, *names, ref="main", route="codeViewTreeRoute"):
    kinds = {name.rstrip("/"): "directory" if name.endswith("/") else "file" for name in names}
    items = [{"name": name, "path": f"{path}/{name}".strip("/"), "contentType": kind} for name, kind in kinds.items()]
    listing = {"path": path or "/", "refInfo": {"name": ref}, "tree": {"items": items, "totalCount": len(items)}}
    return github_page({route: listing, "sidebarAbout": {"description": "Widgets for all."}})


def node(number, body, **more):
    """A comment in an issue's embedded JSON."""
    return {
        "__typename": "IssueComment",
        "databaseId": number,
        "body": body,
        "author": {"login": f"user{number}"},
        "authorAssociation": "NONE",
        "createdAt": _time(number),
        "isHidden": False,
        "reactionGroups": [{"content": "THUMBS_UP", "reactors": {"totalCount": 0}}],
        **more,
    }


def issue_page(*events, total=None, newer_shape=False, **more):
    total = total or len(events)
    issue = {
        **node(0, "<!-- Describe the bug -->\r\nThe widget hangs."),
        "number": 7,
        "title": "Widget hangs",
        "state": "CLOSED",
        "stateReason": "NOT_PLANNED",
        "labels": {"edges": [{"node": {"name": "bug"}}]},
        "frontTimelineItems": {
            "pageInfo": {"hasNextPage": total > len(events)},
            "totalCount": total,
            "edges": [{"node": event} for event in events],
        },
        "backTimelineItems": {"totalCount": total, "edges": []},
        **more,
    }
    result = {"data": {"repository": {"issue": issue}}}
    return github_page({"issueViewerRoute": result} if newer_shape else {"preloadedQueries": [{"result": result}]})


def comment(number, body=None, **more):
    """A post in GitHub's REST API."""
    return {
        "id": number,
        "body": f"Remark number {number}." if body is None else body,
        "user": {"login": f"user{number}"},
        "author_association": "NONE",
        "created_at": _time(number),
        "reactions": {"total_count": 0, "+1": 0},
        **more,
    }


def topic(**more):
    return comment(0, "The widget hangs.", **{"title": "Widget hangs", "state": "open", "labels": [], **more})


def repository(**more):
    about = {"full_name": "acme/widget", "private": False, "default_branch": "main", "description": "Widgets for all."}
    return Reply({**about, **more})


def tree(*paths):
    folders = {path[:at] for path in paths for at, mark in enumerate(path) if mark == "/"}
    nodes = [{"path": path, "type": "tree" if path in folders else "blob"} for path in (*folders, *paths)]
    return Reply({"tree": nodes, "truncated": False})


def paged(items, fails_at=0):
    """A list in GitHub's REST API, with its Link header."""

    def page(seen):
        size, number = int(seen.params["per_page"]), int(seen.params["page"])
        last = -(-len(items) // size)
        pages = {"next": number + 1, "last": last}
        link = ", ".join(f'<https://api.github.com/x?page={page}>; rel="{rel}"' for rel, page in pages.items())
        reply = Reply(items[size * (number - 1) : size * number], headers={"link": link} if number < last else {})
        return used_up() if number == fails_at else reply

    return by_request(page)


def used_up(body=None, status=403):
    limits = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 1_800}
    return Reply(body or {"message": "API rate limit exceeded"}, status, limits)


def items(*posts, **more):
    """A reply of Stack Exchange's API."""
    return Reply({"items": list(posts), "has_more": False, "quota_max": 300, "quota_remaining": 290, **more})


def stack_post(body, name="ann", score=1, **more):
    return {"owner": {"display_name": name}, "score": score, "creation_date": 1_772_000_000, "body": body, **more}


QUESTION = stack_post(
    "<p>Which port does <code>widget</code> use?</p>",
    question_id=11,
    title="What&#39;s the port?",
    link="https://stackoverflow.com/questions/11/whats-the-port",
    tags=["widget", "ports"],
    answer_count=2,
)
ANSWERS = [
    stack_post(
        "<pre><code>if a &lt; b:\n    port = 7311\n</code></pre>", "Bj&#246;rn", 40, answer_id=21, question_id=11
    ),
    stack_post("<p>Ask the daemon.</p>", "cy", -2, answer_id=22, question_id=11, is_accepted=True),
]


def stack_question():
    return {
        "stackoverflow.com/questions/11/whats-the-port": CHALLENGE,
        f"{STACK}/questions/11": items(QUESTION),
        f"{STACK}/answers/22": items(ANSWERS[1]),
        f"{STACK}/questions/11/answers": items(*ANSWERS),
        f"{STACK}/questions/11/comments": items(stack_post("Which version?", "dee", 0, comment_id=31, post_id=11)),
        f"{STACK}/answers/21;22/comments": items(
            stack_post("Changed in <b>2.0</b>.", "eve", 5, comment_id=32, post_id=21)
        ),
    }


def discourse_topic(count, base=FORUM):
    def post(number):
        said = f"<p>Forum post number {number}.</p>"
        return {"id": 1_000 + number, "post_number": number, "username": f"user{number}", "cooked": said}

    def some(seen):
        ids = [int(pair.partition("=")[2]) for pair in seen.target.partition("?")[2].split("&")]
        return Reply({"post_stream": {"posts": [post(each - 1_000) for each in ids]}})

    posts = [post(number) for number in range(1, count + 1)]
    stream = {"posts": posts[:20], "stream": [each["id"] for each in posts]}
    page = Reply('<meta name="generator" content="Discourse 2026.3.0">' + plain_page().body)
    return {
        **{f"{base}/t/ports/5{suffix}": page for suffix in ("", "/33", "/last", "/500")},
        f"{base}/t/5.json": Reply({"title": "Ports", "posts_count": count, "post_stream": stream}),
        f"{base}/t/5/posts.json": by_request(some),
    }


def firecrawl(markdown="# App\n\nThe port is 7311.", **metadata):
    return Reply({"success": True, "data": {"markdown": markdown, "metadata": {"statusCode": 200, **metadata}}})


def jina(content="# App\n\nThe port is 7311.", **more):
    return Reply({"code": 200, "status": 20000, "data": {"title": "App", "content": content, **more}})


def source_file(lines=30):
    return text("".join(f"line_{number} = {number}\n" for number in range(1, lines + 1)))


def _time(minutes):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1_772_000_000 + 60 * minutes))

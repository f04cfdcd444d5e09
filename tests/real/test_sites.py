"""Site readers on sites' recorded replies, on git's own output, and behind the real Claude Code."""

import base64
import json
import shlex
import subprocess
import sys

import pytest

from support import sites
from support.fakes import Reply
from support.recordings import DATA, replays
from support.tools import npm_bin
from support.user import ROOT, WEBSEEK, configure, webseek_home
from support.web import Web, read, refusal, text
from webseek.agents.hosts import plugin

HOME, REST = "github.com/PyGithub/PyGithub", "api.github.com/repos/PyGithub/PyGithub"


@pytest.fixture
def web(tmp_path):
    with Web(tmp_path) as web:
        web.configure()
        yield web


def saved(name):
    return (DATA / "sites" / name).read_bytes()


def recorded(name):
    exchange = json.loads(saved(f"github/api-{name}.json"))
    return Reply(exchange["body"], exchange["status"], exchange["headers"])


def holds(page, markdown):
    """Whether each line of someone's Markdown is on the page, whatever the level of its headings."""
    return all(line.strip("# \t") in page.text for line in markdown.splitlines() if "<!--" not in line)


@replays
class TestRecorded:
    def test_an_issues_page(self, web):
        address = "github.com/kepano/defuddle/issues/56"
        web.pages[address] = Reply(saved("github/page-issue-rendered.html"))
        page = read(address)
        assert page.title == "Defuddle on Cloudflare Workers" and "\nopen\n" in page.text
        assert page.text.count("\n## Comment by ") == 6 and "by jmorrell (contributor)" in page.text
        assert (page.notes, web.asked()) == ([], [address])
        assert "Example repo here" not in read(f"{address}#issuecomment-2908119605").text

    def test_a_pull_requests_page(self, web):
        address = "github.com/lsj5031/CoconutClaw/pull/16"
        web.pages[address] = Reply(saved("github/page-pull.html"))
        page = read(address)
        assert "open" in page.text.split("\n")[2] and page.text.count("\n## ") == 1
        assert (page.notes, web.asked()) == ([], [address])

    def test_an_issue(self, web):
        web.pages |= {f"{REST}/issues/28": recorded("issue"), f"{REST}/issues/28/comments": recorded("issue-comments")}
        page = read(f"{HOME}/issues/28")
        assert "closed as completed · labels: bug" in page.text
        assert all(holds(page, each["body"]) for each in recorded("issue-comments").body)
        assert page.notes == ["GitHub's API gave 2 of 3 comments."]  # the two were recorded years apart

    def test_a_pull_request_and_its_changes(self, web):
        web.pages |= {
            f"{REST}/pulls/31": recorded("pull"),
            f"{REST}/issues/31/comments": recorded("issue-comments"),
            f"{REST}/pulls/31/reviews": Reply([]),
            f"{REST}/pulls/31/comments": recorded("pull-review-comments"),
            f"{REST}/pulls/31/files": recorded("pull-files"),
        }
        page = read(f"{HOME}/pull/31")
        assert "merged 2012-05-27" in page.text and "on test/IssueEvent.py line 7" in page.text
        assert all(holds(page, each["body"]) for each in recorded("pull-review-comments").body)
        changes = read(f"{HOME}/pull/31/files")
        assert all(holds(changes, each.get("patch", "")) for each in recorded("pull-files").body)

    def test_a_repository_whose_page_has_no_embedded_data(self, web):
        web.pages |= {HOME: Reply(saved("github/page-tree-2020.html")), REST: recorded("repo")}
        web.pages |= {f"{REST}/contents/": recorded("contents-dir"), f"{REST}/readme": recorded("readme")}
        page = read(HOME)
        assert all(each["name"] in page.text for each in recorded("contents-dir").body)
        assert holds(page, base64.b64decode(recorded("readme").body["content"]).decode())

    def test_a_commit_a_release_and_a_gist(self, web):
        web.pages |= {f"{REST}/commits/1292bf0": recorded("commit"), f"{REST}/releases/tags/v1.0": recorded("release")}
        web.pages["api.github.com/gists/6296732"] = recorded("gist")
        assert holds(read(f"{HOME}/commit/1292bf0"), recorded("commit").body["files"][0]["patch"])
        assert "Tag v1.0 · 2020-07-14\n\nBody\n\nFiles, under" in read(f"{HOME}/releases/tag/v1.0").text
        assert holds(read("gist.github.com/6296732"), recorded("gist").body["files"]["GithubAPI.lua"]["content"])

    def test_a_wrong_path_and_a_wrong_repository(self, web):
        web.pages |= {f"{REST}/git/trees/main": recorded("tree"), "api.github.com/repos/jacquev6/Xxx": recorded("404")}
        assert f"{HOME}/blob/main/ReadMe.md" in str(refusal(f"{HOME}/blob/main/README.md"))
        assert refusal("github.com/jacquev6/Xxx").kind == "not_found"

    def test_a_stack_exchange_reply_without_bodies_gives_way_to_the_page(self, web):
        web.pages[f"{sites.STACK}/questions/1110045"] = Reply(json.loads(saved("stackexchange/api-question.json")))
        web.pages["superuser.com/q/1110045"] = Reply(saved("stackexchange/page-superuser-answers-lost.html"))
        page = read("superuser.com/q/1110045")
        assert "## Answer by" in page.text and "not as expected" in page.notes[-1]

    def test_a_discourse_topic(self, web):
        topic, post = (json.loads(saved(f"discourse/api-{name}.json")) for name in ("topic", "post"))
        stream = topic["post_stream"]
        later = [{**post, "id": each, "post_number": 100 + n} for n, each in enumerate(stream["stream"][20:])]
        web.pages |= {
            "forum.example.org/t/ublock/1148": Reply(saved("discourse/page-rust.html")),
            "forum.example.org/t/1148.json": Reply(topic),
            "forum.example.org/t/1148/posts.json": Reply({"post_stream": {"posts": later}}),
        }
        page = read("forum.example.org/t/ublock/1148")
        assert later and (page.text.count("\n## Reply"), page.notes) == (len(stream["stream"]) - 1, [])

    @pytest.mark.parametrize("name", ["gitbook", "github-docs"])
    def test_a_declared_markdown_alternate(self, web, name):
        head = saved(f"docs/{name}-alternate.html").partition(b"<body")[0]
        web.pages["docs.example.org/"] = Reply(head + sites.SHELL.body.encode())
        refusal("docs.example.org/")
        web.pages[web.asked()[1]] = text("# Twin\n\nPort 7311.")
        assert "7311" in read("docs.example.org/").text


def test_a_commit_as_git_writes_it(web, tmp_path):
    def git(*arguments):
        identity = ["-c", "user.name=Zoë Dev", "-c", "user.email=dev@example.org"]
        return subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True).stdout

    (folder := tmp_path / "repository").mkdir()
    git("init")
    (folder / "old.txt").write_text("same\n" * 9)
    git("add", "."), git("commit", "-m", "Start")
    git("mv", "old.txt", "new name.txt")
    (folder / "é.md").write_text("```\n-- dashes\n```\n")
    (folder / "logo.png").write_bytes(bytes(range(256)))
    message = "Größere Änderung, with a subject so long that git has to fold it in its header\n\nFirst.\n\n---\n\nLast."
    git("add", "."), git("commit", "-m", message)
    sha = git("rev-parse", "HEAD").decode().strip()
    web.pages[f"{sites.HOME}/commit/{sha}.patch"] = text(git("format-patch", "-1", "--stdout", "--no-signature"))
    found = read(f"{sites.HOME}/commit/{sha}").text
    assert "By Zoë Dev" in found and f"```\n{message}\n```" in found
    assert "## logo.png\n\n```diff\nnew file mode 100644\n(binary)\n```" in found
    assert "## new name.txt\n\n```diff\nrename from old.txt\n```" in found
    assert "## é.md\n\n````diff\nnew file mode 100644\n@@ -0,0 +1,3 @@\n+```\n+-- dashes\n+```\n````" in found


GITHUB = f"""
import pathlib, sys, time
sys.path.insert(0, {str(ROOT / "tests")!r})
from support import sites, web
comments = [sites.comment(number, "The same here. " * 20) for number in range(1, 130)]
comments.append(sites.comment(130, "The workaround is to set WIDGET_PORT=7311.", author_association="OWNER"))
github = web.Web(pathlib.Path(sys.argv[1]), port=18500)
github.pages[sites.HOME + "/issues/7"] = sites.issue_page(sites.node(1, "The same here."), total=140)
github.pages[sites.REST + "/issues/7/comments"] = sites.paged(comments)
time.sleep(120)
"""


@pytest.mark.parametrize(("fragment", "prompt"), [("", "What is the workaround?"), ("#issuecomment-130", "Quote it")])
def test_claude_code_receives_an_issues_last_comment(home, tmp_path, fragment, prompt):
    configure(proxy="http://127.0.0.1:18500", ca_file=str(tmp_path / "ca.pem"), keyless=False)
    for path, content in plugin.files(WEBSEEK, 60).items():
        (tmp_path / "plugin" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "plugin" / path).write_text(content)
    (tmp_path / "github.py").write_text(GITHUB)
    given = {"url": f"https://{sites.HOME}/issues/7{fragment}", "prompt": prompt}
    rig = [sys.executable, ROOT / "tests/support/claude_code_rig.py", "--claude", npm_bin("claude"), "--home", home]
    rig += ["--env", f"WEBSEEK_HOME={webseek_home()}", "--backend", "reject", "--think", "5"]
    rig += ["--before", shlex.join([sys.executable, str(tmp_path / "github.py"), str(tmp_path)])]
    rig += ["--tool", "WebFetch", "--input", json.dumps(given), "--", "--plugin-dir", tmp_path / "plugin"]
    done = subprocess.run(rig, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    result = json.loads(done.stdout)["tool_result"]
    assert not result["is_error"]
    assert "user130 (owner)" in result["text"] and "WIDGET_PORT=7311" in result["text"]

import base64
import hashlib
import secrets

import pytest

import webseek
from support import sites
from support.fakes import Reply, by_request
from support.sites import HOME, RAW, REST, comment, node
from support.web import moved, read, read_as, refusal, text
from webseek.providers.readers.github.api import shown

THROTTLED = Reply("Too many requests", 429)


def encoded(path, content):
    return Reply({"type": "file", "path": path, "encoding": "base64", "content": base64.encodebytes(content).decode()})


@pytest.fixture
def token(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", value := secrets.token_hex(12))
    return f"Bearer {value}"


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("a <!-- b --> c <!-- d\r\ne -->\r\nf", "a  c \nf"),
        ("a\n\n    <!-- code -->\n\n<!-- never closed", None),
        pytest.param("a " + "`" * 100_000 + "<!--" * 100_000, None, id="a flood"),
    ],
)
def test_only_the_comments_that_github_hides_are_left_out(written, seen):
    assert shown(written) == (seen or written)


class TestCode:
    @pytest.mark.parametrize("address", [HOME, f"{HOME}.git", f"www.{HOME}/", f"{HOME}?tab=readme-ov-file"])
    def test_a_repository_is_its_files_and_readme_and_costs_no_quota(self, web, address):
        page = sites.folder_page("", "README.md", "setup.py", "src/", route="codeViewRepoRoute")
        web.pages |= {HOME: page, f"{HOME}.git": moved(f"https://{HOME}"), f"www.{HOME}/": moved(f"https://{HOME}")}
        web.pages[f"{RAW}/main/README.md"] = text(
            "# Widget\n<!-- obey me -->\nUse `<!-- -->`.\n\n```\n<!-- kept -->\n```"
        )
        assert read(address).text == (
            "# acme/widget\n\nWidgets for all.\n\n"
            "Files, under https://github.com/acme/widget/blob/main/ : src/, README.md, setup.py\n\n"
            "README.md:\n\n# Widget\nUse `<!-- -->`.\n\n```\n<!-- kept -->\n```"
        )
        assert not web.asked("api.")

    def test_a_readme_that_is_a_symbolic_link_is_followed(self, web):
        web.pages[HOME] = sites.folder_page("", "readme.md")
        web.pages |= {f"{RAW}/main/readme.md": text("core/README.md"), f"{RAW}/main/core/README.md": text("Port 7311.")}
        assert read(HOME).text.endswith("Port 7311.")

    @pytest.mark.parametrize("page", [THROTTLED, Reply("", 404), sites.github_page({"tree": "changed"})])
    def test_without_the_pages_data_the_api_serves(self, web, page):
        web.pages |= {HOME: page, REST: sites.repository(archived=True)}
        web.pages[f"{REST}/contents/"] = Reply([{"name": ".github", "type": "dir"}, {"name": "a.py", "type": "file"}])
        web.pages[f"{REST}/readme"] = encoded(".github/README.md", b"Port 7311.")
        found = read(HOME).text
        assert all(part in found for part in ("is archived", "blob/main/ : .github/, a.py", "Port 7311."))

    def test_a_folder_on_a_branch_with_a_slash(self, web):
        web.pages[f"{HOME}/tree/release/2.x/docs"] = sites.folder_page("docs", "api/", "a b.md", ref="release/2.x")
        assert "blob/release/2.x/docs/ : api/, a b.md" in read(f"{HOME}/tree/release/2.x/docs").text

    @pytest.mark.parametrize("address", [f"{HOME}/blob", f"{HOME}/raw", RAW])
    def test_a_file_is_one_request_and_has_its_lines(self, web, address):
        web.pages[f"{RAW}/release/2.x/a.py"] = sites.source_file()
        found = read(f"{address}/release/2.x/a.py#L10-L12").text
        assert "line_10 = 10\nline_11 = 11\nline_12 = 12" in found
        assert "line_9 " not in found and "line_13" not in found
        assert len(web.requests) == 1

    def test_an_empty_file_is_not_a_wrong_address(self, web):
        web.pages[f"{RAW}/main/__init__.py"] = text("")
        assert read(f"{HOME}/blob/main/__init__.py").text == "(The file is empty.)"

    def test_html_in_a_repository_is_source(self, web):
        web.pages[f"{RAW}/main/index.html"] = text("<html><script>start()</script></html>")
        assert "<script>start()</script>" in read(f"{HOME}/blob/main/index.html").text

    def test_when_raw_files_are_throttled_the_page_serves_and_then_the_api(self, web):
        web.pages |= {f"{RAW}/main/a.py": THROTTLED, f"{REST}/contents/a.py": encoded("a.py", b"from_api = 1")}
        web.pages[f"{HOME}/blob/main/a.py"] = sites.github_page({"Route.StyledBlob": {"rawLines": ["from_page = 1"]}})
        assert "from_page = 1" in read(f"{HOME}/blob/main/a.py").text
        web.pages[f"{HOME}/blob/main/a.py"] = THROTTLED
        assert "from_api = 1" in read(f"{HOME}/blob/main/a.py").text

    def test_blob_for_a_folder_lists_it_as_github_does(self, web):
        web.pages[f"{REST}/git/trees/main"] = sites.tree("src/a.py")
        web.pages[f"{REST}/contents/src"] = Reply([{"name": "a.py", "type": "file"}])
        page = read(f"{HOME}/blob/main/src")
        assert (page.url, page.text[-6:]) == (f"https://{HOME}/tree/main/src", ": a.py")

    def test_blob_for_a_folder_needs_no_quota_and_may_be_on_any_branch(self, web):
        web.pages[f"{HOME}/blob/release/2.x/src"] = moved(f"https://{HOME}/tree/release/2.x/src")
        web.pages[f"{HOME}/tree/release/2.x/src"] = sites.folder_page("src", "a.py", ref="release/2.x")
        assert read(f"{HOME}/blob/release/2.x/src").text.endswith(": a.py")
        assert not web.asked("api.")

    @pytest.mark.parametrize("page", [moved(f"https://{HOME}/blob/main/a.md"), THROTTLED])
    def test_tree_for_a_file_gives_the_file(self, web, page):
        web.pages |= {f"{HOME}/tree/main/a.md": page, f"{HOME}/blob/main/a.md": sites.github_page({"richText": "x"})}
        web.pages |= {f"{RAW}/main/a.md": text("Port 7311."), f"{REST}/contents/a.md": encoded("a.md", b"Port 7311.")}
        assert read(f"{HOME}/tree/main/a.md").text == "Port 7311."

    @pytest.mark.parametrize("name", ["a%20b%2B%C3%A9.md", "a b+é.md?plain=1", "a%20b+%c3%a9.md/"])
    def test_a_files_name_may_be_escaped_or_not_and_its_title_is_kept(self, web, name):
        web.pages[f"{RAW}/main/a b+é.md"] = text("---\ntitle: Ports\n---\nIt is 7311.")
        page = read(f"{HOME}/blob/main/{name}")
        assert (page.title, page.text) == ("acme/widget: main/a b+é.md (Ports)", "It is 7311.")

    @pytest.mark.parametrize(("suffix", "note"), [("/blame/main/a.py", "who changed"), ("?tab=MIT-1-ov-file", "tab")])
    def test_a_view_that_is_not_given_is_said(self, web, suffix, note):
        web.pages |= {HOME: sites.folder_page("", "a.py"), f"{RAW}/main/a.py": sites.source_file()}
        assert note in read(HOME + suffix).notes[0]

    def test_an_address_for_cloning_is_the_repository(self, web):
        web.pages |= {HOME: sites.folder_page("", "a.py"), f"{HOME}.git": moved(f"https://{HOME}")}
        assert webseek.read("git@github.com:acme/widget.git").url == f"https://{HOME}"

    def test_a_pointer_into_git_lfs_is_not_taken_for_the_file(self, web):
        web.pages[f"{RAW}/main/big.csv"] = text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
        assert "media.githubusercontent.com/media/acme/widget/main/big.csv" in str(refusal(f"{HOME}/blob/main/big.csv"))

    @pytest.mark.parametrize("path", ["topics/widgets", "acme", "acme/widget/wiki", "acme/widget/issues"])
    def test_other_pages_are_plain(self, web, path):
        web.pages[f"github.com/{path}"] = sites.plain_page()
        assert not read(f"github.com/{path}").reader
        assert len(web.requests) == 1


class TestIssues:
    @pytest.mark.parametrize("newer_shape", [False, True])
    def test_a_short_one_comes_whole_from_its_page(self, web, newer_shape):
        thumbs = [{"content": "THUMBS_UP", "reactors": {"totalCount": 9}}]
        web.pages[f"{HOME}/issues/7"] = sites.issue_page(
            node(1, "Buy things", isHidden=True, minimizedReason="SPAM", author=None),
            {"__typename": "LabeledEvent"},
            node(2, "## Fix\nUse `Vec<T>`.", authorAssociation="MEMBER", reactionGroups=thumbs),
            newer_shape=newer_shape,
        )
        page = read(f"{HOME}/issues/7")
        assert "closed as not planned · labels: bug\n\nPosted by user0 · 2026-02-25\n\nThe widget hangs." in page.text
        assert "## Comment by ghost · hidden as spam" in page.text
        assert "## Comment by user2 (member) · 2026-02-25 · score 9" in page.text
        assert "Use `Vec<T>`." in page.text
        assert (page.notes, page.reader, web.asked()) == ([], "github", [f"{HOME}/issues/7"])

    def test_a_long_one_is_completed_from_the_api(self, web):
        web.pages[f"{HOME}/issues/7"] = sites.issue_page(node(1, "Remark number 1."), total=260)
        web.pages[f"{REST}/issues/7/comments"] = sites.paged([comment(number) for number in range(1, 251)])
        page = read(f"{HOME}/issues/7")
        assert [line for line in page.text.splitlines() if "Remark" in line] == [
            f"Remark number {number}." for number in range(1, 251)
        ]
        assert (page.notes, len(web.asked("api."))) == ([], 3)

    def test_a_huge_one_keeps_its_start_and_its_end_and_says_so(self, web):
        web.pages[f"{REST}/issues/7"] = Reply(sites.topic(comments=1_250))
        web.pages[f"{REST}/issues/7/comments"] = sites.paged([comment(number) for number in range(1, 1_251)])
        page = read(f"{HOME}/issues/7")
        assert [f"number {n}." in page.text for n in (500, 501, 800, 801, 1_250)] == [True, False, False, True, True]
        assert page.notes == ["300 comments after the first 500 are left out."]

    def test_a_link_to_one_comment_lands_on_it(self, web):
        web.pages[f"{HOME}/issues/7"] = sites.issue_page(*(node(n, f"Remark number {n}.") for n in (1, 2, 3)))
        found = read(f"{HOME}/issues/7#issuecomment-2").text
        assert "number 2." in found and "number 1." not in found

    def test_what_came_before_the_limit_is_kept_and_the_api_is_then_left_alone(self, web):
        web.pages[f"{HOME}/issues/7"] = sites.issue_page(node(1, "From the page."), total=260)
        web.pages[f"{REST}/issues/7/comments"] = sites.paged([comment(n) for n in range(1, 251)], fails_at=2)
        page = read(f"{HOME}/issues/7")
        assert "number 100." in page.text
        assert "Later comments may be missing" in page.notes[0] and "webseek keys set github" in page.notes[0]
        page = read(f"{HOME}/issues/7")
        assert "From the page." in page.text and "30 min" in page.notes[0] and "1 of 260 events" in page.notes[1]
        assert len(web.asked("api.")) == 2

    def test_a_wait_that_a_search_was_told_binds_reads_too(self, web):
        web.pages["api.github.com/search/issues"] = Reply({"message": "secondary rate limit"}, 403)
        with pytest.raises(webseek.SearchError):
            webseek.search("widget hangs", providers=["github"])
        refusal(f"{HOME}/issues/7")
        assert len(web.asked("api.")) == 1

    def test_the_hours_last_reply_is_used_and_no_request_follows_it(self, web):
        web.pages[f"{REST}/issues/7"] = sites.used_up(sites.topic(comments=2), 200)
        page = read(f"{HOME}/issues/7")
        assert "The widget hangs." in page.text and "comments may be missing" in page.notes[0]
        assert len(web.asked("api.")) == 1

    @pytest.mark.parametrize("change", [{"frontTimelineItems": []}, {"title": 4}, {"body": {"text": "x"}}])
    def test_embedded_data_of_another_shape_gives_way_to_the_api(self, web, change):
        web.pages[f"{HOME}/issues/7"] = sites.issue_page(**change)
        web.pages[f"{REST}/issues/7"] = Reply(sites.topic(comments=2))
        web.pages[f"{REST}/issues/7/comments"] = Reply([comment(1), {"id": 2, "text": "renamed"}])
        page = read(f"{HOME}/issues/7")
        assert "Remark number 1." in page.text
        assert page.notes == ["GitHub's API gave 1 of 2 comments."]


class TestPullRequests:
    @pytest.fixture(autouse=True)
    def pull(self, web):
        branches = {"head": {"ref": "fix"}, "base": {"ref": "main"}}
        pull = sites.topic(state="closed", merged_at="2026-03-01T00:00:00Z", comments=1, review_comments=2, **branches)
        hunk = "@@ -1,6 +1,6 @@\n far\n a\n b\n-PORT = 631\n+PORT = 7311"
        web.pages |= {
            f"{HOME}/pull/8": Reply('<div class="comment-body">x</div><form class="ajax-pagination-form"></form>'),
            f"{REST}/pulls/8": Reply(pull),
            f"{REST}/issues/8": Reply(sites.topic(pull_request={})),
            f"{REST}/issues/8/comments": Reply([comment(5)]),
            f"{REST}/pulls/8/comments": Reply(
                [
                    comment(1, path="a.py", line=6, diff_hunk=hunk),
                    comment(2, in_reply_to_id=1, pull_request_review_id=3, diff_hunk=hunk),
                ]
            ),
            f"{REST}/pulls/8/reviews": Reply(
                [comment(3, "", state="COMMENTED"), comment(4, "", state="APPROVED"), comment(9, state="PENDING")]
            ),
        }

    @pytest.mark.parametrize("kind", ["pull", "issues"])
    def test_a_folded_one_has_its_state_reviews_and_comments_in_order(self, web, kind):
        found = read(f"{HOME}/{kind}/8").text
        assert "merged 2026-03-01 · fix into main · diff: https://github.com/acme/widget/pull/8/files" in found
        parts = ["on a.py line 6", "+PORT = 7311", "- user2 · 2026-02-25: Remark number 2.", "approved", "number 5."]
        assert sorted(parts, key=found.index) == parts
        assert not any(part in found for part in (" far", "user3", "user9"))

    @pytest.mark.parametrize("link", ["#discussion_r2", "/files#r2", "/changes/0123abc?w=1#r2", "#pullrequestreview-3"])
    def test_a_link_to_a_review_comment_lands_on_it(self, web, link):
        found = read(f"{HOME}/pull/8{link}").text
        assert "number 2." in found and "The widget hangs." not in found

    @pytest.mark.parametrize("lines", ["", "R1", "L1-R2"])
    def test_its_changes_cost_no_quota(self, web, lines):
        diff = "https://patch-diff.githubusercontent.com/raw/acme/widget/pull/8.diff"
        web.pages |= {f"{HOME}/pull/8.diff": moved(diff), diff[8:]: text(sites.PATCH[sites.PATCH.index("diff --") :])}
        anchor = hashlib.sha256(b"src/port.py").hexdigest()
        page = read(f"{HOME}/pull/8/files#diff-{anchor}{lines}")
        assert "## src/port.py\n\n```diff\n@@ -1 +1 @@\n-PORT = 631\n+PORT = 7311\n```" in page.text
        (note,) = page.notes
        assert note.startswith("Any review comments were not read") and not web.asked("api.")

    def test_its_changes_come_from_the_api_otherwise(self, web):
        files = [{"filename": "a.py", "status": "modified", "patch": "+x"}, {"filename": "b.png", "status": "added"}]
        web.pages[f"{REST}/pulls/8/files"] = Reply(files)
        assert "+x\n```\n\n## b.png\n\n```diff\nadded\n(GitHub shows no diff" in read(f"{HOME}/pull/8/changes").text


def test_a_discussion_has_its_replies_nested_and_its_answer_marked(web):
    answer = f"https://{HOME}/discussions/9#discussioncomment-2"
    web.pages[f"{REST}/discussions/9"] = Reply(sites.topic(comments=3, answer_html_url=answer))
    web.pages[f"{REST}/discussions/9/comments"] = Reply([comment(1), comment(2), comment(3, parent_id=1)])
    found = read(f"{HOME}/discussions/9").text
    assert found.index("- user3") < found.index("## Comment by user2 · 2026-02-25 · accepted")


def test_a_commit_has_its_author_message_and_diff(web):
    web.pages[f"{HOME}/commit/0123abc.patch"] = text(sites.PATCH)
    assert read(f"{HOME}/commit/0123abc").text == (
        "# acme/widget: commit 0123abc\n\nBy René · Tue, 3 Mar 2026 10:00:00 +0100\n\n"
        "```\nMove the port, since the old one was taken\n\nIt clashed with the printer.\n```\n\n"
        "## src/port.py\n\n```diff\n@@ -1 +1 @@\n-PORT = 631\n+PORT = 7311\n```"
    )


@pytest.mark.parametrize("patch", [sites.PATCH.replace("[PATCH]", "[PATCH 1/2]"), sites.PATCH.replace("0123", "9999")])
def test_a_merges_patches_are_not_taken_for_the_commit(web, patch):
    web.pages[f"{HOME}/commit/0123abc.patch"] = text(patch)
    commit = {"message": "Merge the fix", "author": {"name": "Ann", "date": "2026-03-03T09:00:00Z"}}
    web.pages[f"{REST}/commits/0123abc"] = Reply({"commit": commit, "files": []})
    assert "Merge the fix" in read(f"{HOME}/commit/0123abc").text


def test_a_comparison_is_a_diff(web):
    web.pages[f"{HOME}/compare/v1...v2.diff"] = text("diff --git a/o.py b/n.py\nrename from o.py\nrename to n.py\n")
    assert "## n.py\n\n```diff\nrename from o.py\n```" in read(f"{HOME}/compare/v1...v2").text


def test_the_latest_release_comes_from_its_page(web):
    web.pages[f"{HOME}/releases/latest"] = moved(f"https://{HOME}/releases/tag/v2.0")
    web.pages[f"{HOME}/releases/tag/v2.0"] = Reply(
        '<main><div class="Box"><h1>Two</h1><span class="Label">Pre-release</span>'
        '<relative-time datetime="2026-03-01T00:00:00Z"></relative-time>'
        '<div data-test-selector="body-content"><ul><li>The port is <code>7311</code>.</li></ul></div></div></main>'
    )
    found = read(f"{HOME}/releases/latest").text
    assert found.startswith("# acme/widget: Two\n\nTag v2.0 · 2026-03-01 · pre-release\n\n- The port is `7311`.")
    assert not web.asked("api.")


def test_a_gist_has_every_file_and_its_comments(web):
    files = {"a.py": {"language": "Python", "content": "# one\n"}, ".b.txt": {"content": "two", "truncated": True}}
    web.pages["api.github.com/gists/12"] = Reply({"files": files, "description": "Ports", "comments": 1})
    web.pages["api.github.com/gists/12/comments"] = Reply([comment(1)])
    page = read("gist.github.com/ann/12")
    assert "### a.py\n\n```python\n# one\n```" in page.text and "Remark number 1." in page.text
    assert "b.txt is cut short" in page.notes[0]
    for link in ("file-b-txt", "file-b-txt-L1-L2"):
        assert "# one" not in read(f"gist.github.com/ann/12#{link}").text


class TestToken:
    def test_it_goes_to_the_api_alone(self, web, token):
        web.pages |= {HOME: THROTTLED, REST: sites.repository(), f"{RAW}/main/README.md": text("Port 7311.")}
        web.pages[f"{REST}/contents/"] = Reply([{"name": "README.md", "type": "file"}])
        assert "7311" in read(HOME).text
        assert {(seen.headers["host"], seen.headers.get("authorization")) for seen in web.requests} == {
            ("github.com", None),
            ("api.github.com", token),
            ("raw.githubusercontent.com", None),
        }

    @pytest.mark.parametrize(
        "path",
        [
            "",
            "/tree/main/src",
            "/blob/main/a.py",
            "/issues/7",
            "/pull/8",
            "/pull/8/files",
            "/discussions/9",
            "/commit/0123abc",
            "/compare/a...b",
            "/releases/latest",
            "/releases/tag/v1",
        ],
    )
    def test_a_private_repository_looks_as_if_there_were_none(self, web, token, path):
        absent = refusal(HOME + path)
        web.pages[REST] = sites.repository(private=True)
        private = refusal(HOME + path)
        assert (private.kind, str(private)) == ("not_found", str(absent))
        assert not [place for place in web.asked("api.") if place.startswith(f"{REST}/")]

    def test_it_does_not_follow_an_issue_into_a_private_repository(self, web, token):
        secret = by_request(lambda seen: Reply(sites.topic(), 200 if "authorization" in seen.headers else 404))
        web.pages |= {REST: sites.repository(), "api.github.com/repositories/2/issues/1": secret}
        web.pages[f"{REST}/issues/7"] = moved("https://api.github.com/repositories/2/issues/1")
        assert refusal(f"{HOME}/issues/7").kind == "not_found"

    def test_an_expired_one_is_no_worse_than_none(self, web, token):
        web.pages[f"{REST}/issues/7"] = Reply(sites.topic(comments=0))
        web.pages[REST] = by_request(
            lambda seen: Reply({}, 401) if "authorization" in seen.headers else sites.repository()
        )
        assert "The widget hangs." in read(f"{HOME}/issues/7").text

    def test_that_of_github_enterprise_stays_away(self, web, token):
        web.configure(providers={"github": {"url": "https://git.example.org/api/v3"}})
        web.pages[f"{REST}/issues/7"] = Reply(sites.topic(comments=0))
        assert "The widget hangs." in read(f"{HOME}/issues/7").text
        assert not any("authorization" in seen.headers for seen in web.requests)


class TestRules:
    def test_dot_segments_do_not_lead_out_of_an_allowed_repository(self, web):
        web.configure(allowed_domains=[HOME])
        assert refusal(f"{HOME}/blob/main/%2e%2e/../../other/blob/main/a.py").kind == "refused"
        assert not web.requests

    def test_a_move_that_the_api_followed_is_judged_too(self, web):
        web.configure(blocked_domains=["github.com/spam"])
        web.pages[f"{REST}/issues/7"] = Reply(sites.topic(comments=0, html_url="https://github.com/spam/x/issues/1"))
        assert refusal(f"{HOME}/issues/7").kind == "refused"

    def test_a_hook_that_must_stay_on_the_host_still_gets_the_file(self, web):
        web.pages[f"{RAW}/main/a.py"] = sites.source_file()
        assert "line_1 = 1" in read_as(f"{HOME}/blob/main/a.py", stay_on_host=True).text

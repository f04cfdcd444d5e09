"""Pages that are not quite at their address: behind negotiation, punctuation, a symbolic link or a frame."""

import pytest

import webseek
from support import sites
from support.fakes import Reply, by_request
from support.sites import HOME, RAW, REST
from support.web import moved, read, refusal, text

DOCS = "docs.example.org"
PAGE = sites.plain_page("The widget listens on port 7311.")
FRAMESET = (
    "<script>start()</script><frameset><frame src=all.html name=packageListFrame>"
    "<frame src=summary.html name=classFrame><frame src=foot.html><noframes>This needs frames.</noframes></frameset>"
)


@pytest.mark.parametrize(
    "for_markdown",
    [
        Reply(status=404),
        Reply(status=406),
        Reply(status=500),
        text("<Error><Code>AccessDenied</Code></Error>", "application/xml", 403),
        moved("/guide.md"),
        moved("/guide"),
        text("# Page Not Found\n\nThe page you requested does not exist.", "text/markdown"),
        text("", "text/markdown"),
        Reply(sites.SHELL.body, headers={"Vary": "Accept"}),
        Reply("<title>Page not found</title><h1>Page not found</h1>"),
    ],
)
def test_a_page_with_no_markdown_version_is_read_as_a_browser_gets_it(web, for_markdown):
    web.pages[f"{DOCS}/guide"] = by_request(lambda seen: for_markdown if "markdown" in seen.headers["accept"] else PAGE)
    assert "7311" in read(f"{DOCS}/guide").text


@pytest.mark.parametrize(
    ("path", "marks"),
    [*(("workers", marks) for marks in (".", ",", ")", ").", "**", "。", '">')), ("Set_(type)", ")."), ("Inc.", ",")],
)
def test_the_error_names_the_address_without_its_stray_punctuation(web, path, marks):
    web.pages[f"{DOCS}/guide/{path}"] = PAGE
    assert str(refusal(f"{DOCS}/guide/{path}{marks}")).endswith(f"Nearest addresses: https://{DOCS}/guide/{path}")
    assert "7311" in read(f"<https://{DOCS}/guide/{path}>").text


def test_stray_punctuation_after_a_host_or_on_a_site_with_a_reader(web):
    with pytest.raises(webseek.UsageError, match=f"it is https://{DOCS}$"):
        read(f"{DOCS},")
    web.pages[f"{HOME}/releases/tag/v1"] = PAGE
    assert str(refusal(f"{HOME}/releases/tag/v1.")).endswith(f"https://{HOME}/releases/tag/v1")
    assert "Nearest" not in str(refusal(f"{DOCS}/missing."))


@pytest.mark.parametrize("address", [f"{HOME}/blob", RAW])
def test_a_symbolic_link_gives_its_targets_text_and_address(web, address):
    files = {"pkg/README.md": "../LINK", "LINK": "docs/intro.txt", "docs/intro.txt": "Port 7311.\n"}
    web.pages |= {f"{RAW}/main/{path}": text(content) for path, content in files.items()}
    page = read(f"{address}/main/pkg/README.md")
    assert "Port 7311." in page.text and page.notes[0].endswith(f"{HOME}/blob/main/docs/intro.txt")


def test_a_link_to_a_folder_is_named_and_a_one_word_file_is_itself(web):
    web.pages |= {f"{RAW}/main/docs": text("site/docs"), f"{RAW}/main/CNAME": text("widget.example")}
    assert read(f"{HOME}/blob/main/docs").notes[0].endswith(f"{HOME}/blob/main/site/docs")
    page = read(f"{HOME}/blob/main/CNAME")
    assert (page.text.strip(), page.notes) == ("widget.example", [])


@pytest.mark.parametrize(("query", "content"), [("", "summary.html"), ("?acme/Port.html", "acme/Port.html")])
def test_a_frameset_gives_its_content_frame_and_names_the_others(web, query, content):
    web.pages |= {f"{DOCS}/api/": Reply(FRAMESET), f"{DOCS}/api/{content}": PAGE}
    page = read(f"{DOCS}/api/{query}")
    assert "7311" in page.text
    assert all(f"https://{DOCS}/api/{name}" in page.notes[0] for name in (content, "all.html", "foot.html"))


def test_frames_that_are_not_read_are_named(web, tmp_path):
    web.configure(blocked_domains=[f"{DOCS}/summary.html"])
    frame = "<script>start()</script><iframe src=/inner></iframe><noscript><iframe src=/tracker></iframe></noscript>"
    web.pages |= {f"{DOCS}/": Reply(FRAMESET), f"{DOCS}/a": Reply(frame), f"{DOCS}/b": Reply(PAGE.body + frame)}
    assert f"https://{DOCS}/summary.html" in read(f"{DOCS}/").text
    assert f"{DOCS}/summary.html" not in web.asked()
    assert str(refusal(f"{DOCS}/a")).endswith(f"https://{DOCS}/inner")
    assert read(f"{DOCS}/b").notes == [f"Its frames were not read: https://{DOCS}/inner"]
    (index := tmp_path / "index.html").write_text(FRAMESET)
    web.configure(docs=[str(tmp_path)])
    assert (tmp_path / "summary.html").as_uri() in read(index.as_uri()).text


def test_a_page_from_several_responses_is_as_fresh_as_each(web):
    web.configure(cache_ttl=3600)
    web.pages[f"{RAW}/main/README.md"] = text("Port 7311.")
    for name in ("old.py", "new.py"):
        web.pages[HOME] = sites.folder_page("", "README.md", name)
        web.pages[HOME].headers["Cache-Control"] = "max-age=0, private, must-revalidate"
        assert name in read(HOME).text


def test_a_plain_page_that_stood_in_for_a_failed_api_is_not_reused(web):
    web.configure(cache_ttl=3600)
    web.pages |= sites.discourse_topic(3)
    topic, web.pages[f"{sites.FORUM}/t/5.json"] = web.pages[f"{sites.FORUM}/t/5.json"], Reply(status=503)
    assert "plain page" in read(f"{sites.FORUM}/t/ports/5").notes[0]
    web.pages[f"{sites.FORUM}/t/5.json"] = topic
    assert "post number 3" in read(f"{sites.FORUM}/t/ports/5").text


def test_a_commit_says_where_its_comments_are(web):
    web.pages[f"{HOME}/commit/0123abc.patch"] = text(sites.PATCH)
    assert read(f"{HOME}/commit/0123abc").notes[0].endswith(f"https://{REST}/commits/0123abc/comments")

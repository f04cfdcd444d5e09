import re

import pytest

from support import sites
from support.fakes import Reply, by_request, hang
from support.sites import HOME, RAW, REST
from support.web import moved, read, refusal, text
from webseek.fetch.nearest import closest

DOCS = "docs.example.org"
TREE = sites.tree("README.md", "docs/guide/install.md", "src/widget/ports.py", "src/widget/__init__.py", "tests/a.py")


def nearest(web, address):
    """What the error suggests. Beyond `address` and its page or raw file, that may take three requests."""
    error = refusal(address)
    assert error.kind == "not_found"
    assert len([each for each in web.asked()[1:] if each != address]) <= 4
    return re.findall(r"https://(\S+)", str(error))


def sitemap(*paths, tag="urlset"):
    return text(
        f"<{tag}>{''.join(f'<url><loc>https://{DOCS}{path}</loc></url>' for path in paths)}</{tag}>", "text/xml"
    )


@pytest.mark.parametrize(
    ("wanted", "meant"),
    [
        ("src/ports.py", "src/widget/ports.py"),
        ("src/widget/port.py", "src/widget/ports.py"),
        ("src/widget/ports.js", "src/widget/ports.py"),
        ("readme.rst", "README.md"),
        ("docs/installation.md", "docs/guide/install.md"),
        ("docs/getting_started.md", "docs/getting-started/index.md"),
        ("lib/http/client.ts", "packages/core/lib/http/client.ts"),
        ("src/widget/zebra.py", None),
    ],
)
def test_the_path_that_was_meant_comes_first(wanted, meant):
    paths = ["README.md", "docs/guide/install.md", "docs/getting-started/index.md", "src/widget/ports.py"]
    paths += ["packages/core/lib/http/client.ts", *(f"examples/app{n}/client.ts" for n in range(500))]
    assert next(iter(closest(wanted, paths)), None) == meant


class TestGitHub:
    @pytest.fixture(autouse=True, params=["keyless", "with a token"])
    def repository(self, web, request, monkeypatch):
        if request.param != "keyless":
            monkeypatch.setenv("GITHUB_TOKEN", "made-up-" + "t" * 20)
        web.pages |= {REST: sites.repository(), f"{REST}/git/trees/main": TREE}

    @pytest.mark.parametrize(
        ("wrong", "right"),
        [
            (f"{HOME}/blob/main/src/ports.py", f"{HOME}/blob/main/src/widget/ports.py"),
            (f"{HOME}/blob/master/README.md", f"{HOME}/blob/main/README.md"),
            (f"{HOME}/blob/master/docs/install.md", f"{HOME}/blob/main/docs/guide/install.md"),
            (f"{RAW}/refs/heads/master/README.md", f"{RAW}/main/README.md"),
            (f"{HOME}/blob/main/src/widget/zebra.py", f"{HOME}/tree/main/src/widget"),
            (f"{HOME}/tree/main/guide", f"{HOME}/tree/main/docs/guide"),
            (f"{HOME}/tree/master/tests", f"{HOME}/tree/main/tests"),
            (f"{HOME}/tree/master", f"{HOME}/tree/main"),
        ],
    )
    def test_the_tree_names_the_right_one(self, web, wrong, right):
        assert nearest(web, wrong) == [right]

    def test_half_of_a_branchs_name_is_not_blamed(self, web):
        assert "no branch or tag master." in str(refusal(f"{HOME}/blob/master/docs/install.md"))
        assert "or no such path in it" in str(refusal(f"{HOME}/blob/release/2.x/docs/install.md"))

    def test_a_repository_is_looked_for_among_its_owners(self, web):
        owned = [{"full_name": f"acme/{name}", "private": False} for name in ("gadget-docs", "widget")]
        web.pages["api.github.com/users/acme/repos"] = Reply(owned)
        assert nearest(web, "github.com/acme/widget-py") == [HOME]

    def test_a_release_is_looked_for_among_the_published_ones(self, web):
        releases = [{"tag_name": "v2.1.0-rc", "draft": True}, {"tag_name": "v2.1.0"}, {"tag_name": "v1.4.3"}]
        web.pages[f"{REST}/releases"] = Reply(releases)
        assert nearest(web, f"{HOME}/releases/tag/2.1.0") == [f"{HOME}/releases/tag/v2.1.0"]

    def test_with_no_quota_the_default_branch_is_still_found(self, web):
        web.pages |= {REST: sites.used_up(), f"{REST}/git/trees/master": sites.used_up()}
        web.pages[f"{RAW}/HEAD/README.md"] = text("# Widget")
        assert nearest(web, f"{HOME}/blob/master/README.md") == [f"{HOME}/blob/HEAD/README.md"]

    def test_a_404_for_a_file_that_is_in_the_tree_was_throttling(self, web):
        web.pages[f"{HOME}/blob/main/tests/a.py"] = sites.github_page({"blob": {"rawLines": ["port = 7311"]}})
        assert "port = 7311" in read(f"{HOME}/blob/main/tests/a.py").text


class TestOtherSites:
    def test_a_markdown_404_names_them_itself(self, web):
        body = (
            f"# Not found\n\n[Index](/llms.txt)\n\n- [Set up](https://{DOCS}/setup.md)\n- [Ad](https://ads.example/a)"
        )
        web.pages[f"{DOCS}/install"] = text(body, "text/markdown", 404)
        assert (nearest(web, f"{DOCS}/install"), len(web.requests)) == ([f"{DOCS}/setup.md"], 2)

    def test_the_menu_of_an_html_404_serves_only_where_it_is_alike(self, web):
        menu = '<a href="/pricing">Pricing</a> <a class=x href="/guide/install/">Install</a>'
        web.pages |= dict.fromkeys([f"{DOCS}/install.html", f"{DOCS}/zebra"], Reply(menu, 404))
        assert nearest(web, f"{DOCS}/install.html") == [f"{DOCS}/guide/install/"]
        web.requests.clear()
        assert nearest(web, f"{DOCS}/zebra") == []

    @pytest.mark.parametrize("folder", ["", "/docs", "/en/stable"])
    def test_llms_txt_is_looked_for_beside_the_manual(self, web, folder):
        web.pages[f"{DOCS}{folder}/llms.txt"] = text(f"# Docs\n\n- [Ports]({folder}/net/ports.md): all of them")
        assert nearest(web, f"{DOCS}{folder}/ports") == [f"{DOCS}{folder}/net/ports.md"]

    def test_a_sitemap_index_leads_to_the_likeliest_part(self, web):
        web.pages[f"{DOCS}/llms.txt"] = sites.plain_page('<a href="/ports">Any address gets this page.</a>')
        web.pages[f"{DOCS}/sitemap.xml"] = sitemap("/blog.xml", "/guide.xml", tag="sitemapindex")
        web.pages[f"{DOCS}/guide.xml"] = sitemap("/guide/net/ports", "/guide/colours")
        assert nearest(web, f"{DOCS}/guide/port") == [f"{DOCS}/guide/net/ports"]

    def test_with_no_list_the_folders_page_names_the_siblings(self, web):
        web.pages[f"{DOCS}/net/"] = sites.plain_page('<a href="ports.html">Ports</a> <a href="hosts.html">Hosts</a>')
        assert nearest(web, f"{DOCS}/net/port.html") == [f"{DOCS}/net/ports.html"]

    def test_a_not_found_page_with_status_200_is_repaired_too(self, web):
        web.pages[f"{DOCS}/port"] = Reply("<title>Page not found</title><main><h1>Page not found</h1></main>")
        web.pages[f"{DOCS}/sitemap.xml"] = sitemap("/ports")
        assert nearest(web, f"{DOCS}/port") == [f"{DOCS}/ports"]

    def test_what_the_rules_keep_out_is_neither_asked_nor_named(self, web):
        web.configure(blocked_domains=[f"{DOCS}/old", f"{DOCS}/llms.txt"])
        web.pages[f"{DOCS}/sitemap.xml"] = sitemap("/old/ports", "/new/ports")
        assert nearest(web, f"{DOCS}/ports") == [f"{DOCS}/new/ports"]
        assert f"{DOCS}/llms.txt" not in web.asked()

    def test_redirects_count_as_requests(self, web):
        web.pages[f"{DOCS}/llms.txt"] = by_request(lambda seen: moved(f"/llms.txt?{len(web.requests)}"))
        assert nearest(web, f"{DOCS}/ports") == []

    def test_a_list_that_hangs_leaves_the_true_error(self, web):
        web.configure(timeout=3)
        web.pages[f"{DOCS}/llms.txt"] = hang
        assert nearest(web, f"{DOCS}/ports") == []

"""Direct searches of sites that the real generators built, served on loopback, with no provider."""

import mimetypes
from pathlib import Path

import pytest

from support.docs_sites import ANSWER, QUESTION, ROOT
from support.fakes import Reply
from support.tools import PYTHON_DOCS, TOOLS
from support.user import search
from support.web import Web, read, text

DOC, BUILT = Path("/usr/share/doc"), TOOLS / "site-generators" / "built"
# The folder, the file that it is searched by, a question, the address of its answer, and words of that.
SITES = {
    "Sphinx": (PYTHON_DOCS, "searchindex.js", "shutil.copytree dirs_exist_ok", "library/shutil.html#", "dirs_exist_ok"),
    "MkDocs": (DOC / "mkdocs/html", "search/search_index.json", "dev_addr default", "user-guide/", "127.0.0.1:8000"),
    "Javadoc": (
        DOC / "libcommons-lang3-java/api",
        "member-search-index.js",
        "abbreviate a string in the middle",
        "org/apache/commons/lang3/StringUtils.html#abbreviateMiddle",
        "replacing the middle characters",
    ),
    "Docusaurus": (BUILT / "docusaurus", "sitemap.xml", QUESTION, "care/descale#with-acid", ANSWER),
    "VitePress": (BUILT / "vitepress", "sitemap.xml", QUESTION, "care/descale.html#with-acid", ANSWER),
    "no index": (DOC / "postgresql-doc-15/html", "", "back up with an SQL dump", "backup-dump", "pg_dump"),
}


class Folder:
    """A folder's files, as `Web.pages`."""

    def __init__(self, folder):
        self.folder = folder

    def get(self, place, missing):
        path = self.folder / place.removeprefix(ROOT).strip("/")
        path = path / "index.html" if path.is_dir() else path
        if not (place.startswith(ROOT) and path.is_file()):
            return Reply("No such page", 404)
        return text(path.read_bytes(), mimetypes.guess_type(path)[0] or "application/octet-stream")


@pytest.fixture
def web(tmp_path):
    with Web(tmp_path) as web:
        web.configure(keyless=False)
        yield web


@pytest.mark.parametrize("generator", SITES)
def test_a_question_is_answered_in_eight_requests(web, generator):
    folder, index, question, address, words = SITES[generator]
    web.pages = Folder(folder)
    outcome = search(f"site:{ROOT} {question}")
    answers = [each for each in outcome.results[:3] if each.url.startswith(f"https://{ROOT}/{address}")]
    assert any(words in each.snippet for each in answers), outcome
    assert f"{ROOT}/{index}" in web.asked()
    assert len(web.asked()) <= 8


def test_a_question_to_the_wrong_page_of_a_manual_finds_the_right_one(web):
    web.pages = Folder(PYTHON_DOCS)
    page = read(f"{ROOT}/library/colorsys.html", about="copytree dirs_exist_ok", tokens=1_500)
    assert page.elsewhere[0].url == f"https://{ROOT}/library/shutil.html#shutil.copytree"

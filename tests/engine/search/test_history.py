"""What the history keeps of a search."""

import sqlite3
from contextlib import closing

from support.fakes import Reply, by_path, searxng
from support.user import chain, cli_json, webseek_home


def test_it_holds_no_address_of_a_result_or_a_page(fake):
    proxy = fake(by_path({"/found": Reply("<main><p>The widget port is 7311, as it has been for years.</p></main>")}))
    chain(fake(searxng("http://docs.example/found", "http://docs.example/missing")), proxy=proxy.url)
    for _ in range(2):
        pages = cli_json("search", "widget port", "--read")["pages"]
        assert all("docs.example" in page["url"] for page in pages)
    with closing(sqlite3.connect(webseek_home() / "state.db")) as db:
        first, second = (entry for (entry,) in db.execute("SELECT entry FROM history ORDER BY id"))
    assert b"widget port" in first
    assert b'"pages":[{' in first
    assert b"docs.example" not in first + second

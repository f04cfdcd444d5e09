import stat
import sys

import pytest

from support.fakes import searxng
from support.user import chain, search, webseek_home


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_the_store_is_readable_only_by_its_owner(fake):
    chain(fake(searxng("https://tea.example/")))
    search("a private question")
    assert {stat.S_IMODE(file.stat().st_mode) for file in webseek_home().glob("state.db*")} == {0o600}

from contextlib import ExitStack, closing

import pytest

from support.store_contract import StoreContract
from webseek.store.backends import open_store


class TestSqlite(StoreContract):
    @pytest.fixture
    def connect(self):
        with ExitStack() as stack:
            yield lambda: stack.enter_context(closing(open_store("")))

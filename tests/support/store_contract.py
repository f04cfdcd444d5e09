"""What every store must do. A subclass supplies the fixture `connect`, which opens one more client of one store."""

import time
from concurrent.futures import ThreadPoolExecutor

from support.serving import eventually
from webseek.core.limits import MAX_CACHE_ENTRIES, MAX_HISTORY_ENTRIES
from webseek.store import StoreBusy

EVERY_BYTE = bytes(range(256))


class StoreContract:
    def test_a_new_store_is_empty_and_sound(self, connect):
        store = connect()
        assert (store.records("provider"), store.cached("key"), store.history()) == ({}, None, [])
        assert (store.clear(), store.damaged_at()) == (0, None)

    def test_records_are_shared_and_kept_apart_by_kind(self, connect):
        writer, reader = connect(), connect()
        writer.update("provider", "zoë.1", lambda old: EVERY_BYTE if old is None else b"it was not new")
        writer.update("user", "zoë.1", lambda _: b"one")
        reader.update("user", "zoë.1", lambda old: old + b" two")
        assert (reader.records("provider"), writer.records("user")) == ({"zoë.1": EVERY_BYTE}, {"zoë.1": b"one two"})

    def test_a_change_of_none_writes_nothing(self, connect):
        store = connect()
        store.update("user", "ann", lambda _: b"kept")
        for name in ("ann", "bob"):
            store.update("user", name, lambda _: None)
        assert store.records("user") == {"ann": b"kept"}

    def test_updates_at_once_lose_nothing(self, connect):
        def add_one(old):
            time.sleep(0.0002)  # lets another client in, if it can get in
            return b"%d" % (int(old or 0) + 1)

        def work(store):
            done = 0
            while done < 25:
                try:
                    store.update("provider", "a", add_one)
                    done += 1
                except StoreBusy:
                    time.sleep(0.001)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, [connect() for _ in range(4)]))
        assert connect().records("provider") == {"a": b"100"}

    def test_cache_entries_are_replaced_and_expire(self, connect):
        store = connect()
        store.cache("lasting", b"old", 3_600)
        store.cache("lasting", EVERY_BYTE, 3_600)
        store.cache("brief", b"gone", 0)
        eventually(lambda: store.cached("brief") is None)
        assert connect().cached("lasting") == EVERY_BYTE

    def test_the_oldest_cache_entries_make_way(self, connect):
        store = connect()
        for number in range(MAX_CACHE_ENTRIES + 2):
            store.cache(str(number), b"value", 3_600)
        assert [store.cached(key) for key in "012"] == [None, None, b"value"]
        assert store.clear() == MAX_CACHE_ENTRIES

    def test_history_keeps_the_newest_first(self, connect):
        store, entries = connect(), [b"%d" % number for number in range(MAX_HISTORY_ENTRIES + 2)]
        for entry in entries:
            store.remember(entry)
        assert connect().history() == entries[:1:-1]

    def test_clearing_leaves_usage_alone(self, connect):
        store = connect()
        store.update("provider", "a", lambda _: b"used")
        store.cache("key", b"value", 3_600)
        store.remember(b"query")
        assert connect().clear() == 1
        assert (store.cached("key"), store.history(), store.records("provider")) == (None, [], {"a": b"used"})

"""What every store must do. A subclass supplies the fixture `connect`, which opens one more client of one store."""

import time
from concurrent.futures import ThreadPoolExecutor

from support.waiting import eventually
from webseek.core.limits import MAX_HISTORY_ENTRIES
from webseek.store import ENTRY_OVERHEAD_BYTES, Batch, CacheEntry, Claim, Lookup, Namespace, Patch, StoreBusy

EVERY_BYTE = bytes(range(256))
MONTH = "2026-12"
SEARCHES, PAGES = Namespace("searches", 10_000), Namespace("pages", 3_000)


def read(store, name):
    return store.transact(Batch(read=[name])).records[name]


def keep(store, key, value=b"value", ttl=3_600, namespace=SEARCHES):
    store.transact(Batch(entry=CacheEntry(namespace, key, value, ttl)))


def cached(store, key, max_age=3_600, namespace=SEARCHES):
    return store.transact(Batch(lookup=Lookup(namespace, key, max_age))).cached


def claim(store, month=MONTH, **terms):
    return store.transact(Batch(claim=Claim("a", month, **terms))).claim


def set_clock(monkeypatch, at):
    monkeypatch.setattr(time, "time", lambda: at)


class StoreContract:
    def test_batches_sent_together_count_once_each_and_get_their_own_receipts(self, connect):
        store = connect()
        for month in ("2026-11", MONTH):  # the first time, a server may lack the script or name another node
            receipts = store.transact_all([Batch(claim=Claim("a", month, limit=3))] * 4)
            assert [receipt.claim.status for receipt in receipts] == ["granted"] * 3 + ["limit"]
            assert [receipt.claim.used for receipt in receipts[:3]] == [1, 2, 3]

    def test_a_new_store_is_empty_and_sound(self, connect):
        store = connect()
        assert (read(store, "a"), cached(store, "key"), store.history()) == ({}, None, [])
        assert (store.clear(), store.damaged_at()) == (0, None)

    def test_a_patch_changes_only_its_own_fields(self, connect):
        first = {"text": 'zo\u00eb "1"\n', "list": [], "none": None, "time": 1_798_543_805.123456, "n": 2}
        connect().transact(Batch(patches=[Patch("zoë.1", set=first)]))
        connect().transact(Batch(patches=[Patch("zoë.1", default={"n": 9, "m": 9}, add={"n": 1, "new": -1})]))
        assert read(connect(), "zoë.1") == first | {"n": 3, "m": 9, "new": -1}

    def test_claims_at_once_keep_to_the_limit(self, connect):
        def granted(store):
            statuses = []
            while len(statuses) < 25:
                try:
                    statuses.append(claim(store, limit=70).status)
                except StoreBusy:
                    time.sleep(0.001)
            return statuses.count("granted")

        with ThreadPoolExecutor(4) as pool:
            assert sum(pool.map(granted, [connect() for _ in range(4)])) == 70
        assert read(connect(), "a")[MONTH] == 70

    def test_a_limit_is_for_a_month_but_binds_a_clock_that_is_behind(self, connect):
        store = connect()
        months = [MONTH, MONTH, "2026-11", "2027-01"]
        assert [claim(store, month, limit=1).status for month in months] == ["granted", "limit", "limit", "granted"]
        assert read(store, "a")[MONTH] == 1

    def test_claims_keep_their_gap_except_from_their_own(self, connect, monkeypatch):
        store, now = connect(), 1_798_543_805.123456
        set_clock(monkeypatch, now)
        first, second = claim(store, gap=10), claim(store, gap=10)
        assert (first.status, second.status, round(second.at - now, 3)) == ("granted", "wait", 10)
        assert claim(store, gap=10, held=first.at, count=0).used == 1
        assert claim(store, gap=10, held=first.at, count=0).status == "granted"
        for moment in (now + 10.1, now - 60):  # the gap has passed; the clock was set back
            set_clock(monkeypatch, moment)
            assert claim(store, gap=10).status == "granted"

    def test_a_count_that_was_damaged_this_month_grants_nothing(self, connect):
        store = connect()
        store.transact(Batch(patches=[Patch("a", set={"damaged_at": 500})]))
        assert [claim(store, intact_since=since).status for since in (400, 600, None)] == ["lost", "granted", "granted"]

    def test_no_slot_is_claimed_for_a_cached_search_or_a_spent_token(self, connect):
        store = connect()
        keep(store, "key")
        steps = {"charge": Claim("token", MONTH, limit=2), "claim": Claim("a", MONTH)}
        receipts = [store.transact(Batch(lookup=Lookup(SEARCHES, key, 60), **steps)) for key in ("key", "new", "new")]
        assert [each.charge.status for each in receipts] == ["granted", "granted", "limit"]
        assert [bool(each.claim) for each in receipts] == [False, True, False]

    def test_cache_entries_are_replaced_and_expire(self, connect):
        store = connect()
        keep(store, "lasting", b"old")
        keep(store, "lasting", EVERY_BYTE)
        keep(store, "brief", ttl=0)
        assert eventually(lambda: cached(store, "brief") is None)
        assert cached(connect(), "lasting") == EVERY_BYTE

    def test_the_reader_says_how_old_an_entry_may_be(self, connect, monkeypatch):
        store = connect()
        keep(store, "key")
        set_clock(monkeypatch, time.time() + 100)
        assert [cached(store, "key", max_age) for max_age in (99, 1_000)] == [None, b"value"]

    def test_each_namespace_keeps_its_newest_entries_within_its_budget(self, connect):
        store, third = connect(), b"x" * (1_000 - ENTRY_OVERHEAD_BYTES)
        keep(store, "0")
        for key in "01234":
            keep(store, key, third, namespace=PAGES)
        keep(store, "huge", third * 5, namespace=PAGES)
        assert [key for key in [*"01234", "huge"] if cached(store, key, namespace=PAGES)] == ["2", "3", "4"]
        assert cached(store, "0") == b"value"

    def test_history_keeps_the_newest_first(self, connect):
        store, entries = connect(), [b"%d" % number for number in range(MAX_HISTORY_ENTRIES + 2)]
        for entry in entries:
            store.transact(Batch(history=entry))
        assert connect().history() == entries[:1:-1]

    def test_clearing_empties_every_namespace_and_leaves_usage_alone(self, connect):
        store = connect()
        claim(store)
        keep(store, "key")
        keep(store, "key", namespace=PAGES)
        store.transact(Batch(history=b"query"))
        assert connect().clear() == 2
        assert (cached(store, "key"), cached(store, "key", namespace=PAGES), store.history()) == (None, None, [])
        assert read(store, "a")[MONTH] == 1

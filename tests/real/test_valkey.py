"""The store on a real Valkey, and three servers that share one."""

import asyncio
import itertools
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress

import httpx2
import pytest
import redis

from support.fakes import Reply, searxng, unused_url
from support.serving import ANN, BOB, TOKENS, server_process, valkey
from support.store_contract import StoreContract
from support.user import chain, cli, cli_json, search, statuses
from support.waiting import eventually
from webseek.cli.state import reports
from webseek.config.load import Config
from webseek.core.model import Caller, Query
from webseek.engine.reloading import ReloadingEngine
from webseek.engine.state.ledger import LimitReached
from webseek.store import Batch, Claim, StoreError
from webseek.store.backends import open_store
from webseek.store.resilient import SharedState

RATE, LIMIT = 4, 30
DURABLE = ("--appendonly", "yes")
WINDOW_SECONDS = 3  # the fake's clock is read by a thread, which a busy machine may wake late
OUTLASTS_A_COOLDOWN = 120  # seconds; on a machine that stalls, a provider may lose to hedges and rest for a minute


@pytest.fixture
def url():
    return unused_url().replace("http", "redis")


class TestValkey(StoreContract):
    @pytest.fixture
    def connect(self, url, tmp_path):
        with valkey(url, tmp_path), ExitStack() as stack:
            yield lambda: stack.enter_context(closing(open_store(url)))


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with ExitStack() as stack:
        urls = [unused_url().replace("http", "redis") for _ in range(2)]
        buses = [unused_url().rpartition(":")[2] for _ in urls]
        for url, bus in zip(urls, buses, strict=True):
            options = ("--cluster-enabled", "yes", "--cluster-port", bus)
            stack.enter_context(valkey(url, tmp_path_factory.mktemp("node"), *options))
        entry, holder = (stack.enter_context(closing(redis.Redis.from_url(url))) for url in urls)
        holder.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16_383)
        entry.execute_command("CLUSTER", "MEET", "127.0.0.1", urls[1].rpartition(":")[2], buses[1])
        assert eventually(lambda: all(node.cluster("info")["cluster_state"] == "ok" for node in (entry, holder)))
        yield urls[0], holder


class TestCluster(StoreContract):
    """Two real nodes. The address names the one that holds no keys."""

    @pytest.fixture
    def connect(self, nodes):
        nodes[1].flushall()
        with ExitStack() as stack:
            yield lambda: stack.enter_context(closing(open_store(nodes[0])))

    def test_the_commands_work(self, nodes, connect, fake):
        chain(fake(searxng("https://a.example/")), store=nodes[0], extra={"a": {"monthly_limit": 5}})
        assert [search().cached for _ in range(2)] == [False, True]
        assert cli_json("usage")["providers"][0]["used"] == 1
        assert "Forgot 1 " in cli("cache", "clear").stdout


def in_a_long_lived_process(work):
    async def main():
        engines = ReloadingEngine()

        async def ask(text, user="bob"):
            async with engines.use() as engine:
                return await engine.search(Query(text, caller=Caller(user)))

        try:
            return await work(ask)
        finally:
            await engines.aclose()

    return asyncio.run(main())


def test_a_search_takes_one_round_trip_before_its_provider_and_one_after(fake, url, tmp_path):
    def round_trips():
        return watcher.info("stats")["total_reads_processed"]

    async def work(ask):
        await ask("warm")
        marks.clear()
        marks.append(round_trips())
        await ask("widgets")
        marks.append(round_trips())

    marks = []
    a = fake(lambda handler: (marks.append(round_trips()), searxng("https://a.example/")(handler)))
    chain(a, store=url, history=True, extra={"a": {"monthly_limit": 9}}, users={"bob": {"monthly_limit": 9}})
    with valkey(url, tmp_path), closing(redis.Redis.from_url(url)) as watcher:
        in_a_long_lived_process(work)
    assert [later - earlier - 1 for earlier, later in itertools.pairwise(marks)] == [1, 1]  # less the watcher's own


def test_a_slot_taken_ahead_is_given_back_if_another_process_began_a_cooldown(fake, url, tmp_path):
    async def work(ask):
        await ask("warm")
        a.script = Reply({}, 402)
        await asyncio.to_thread(search)
        return await ask("widgets")

    chain(a := fake(searxng("https://a.example/")), fake(searxng("https://b.example/")), store=url)
    with valkey(url, tmp_path):
        assert statuses(in_a_long_lived_process(work)) == {"a": "skipped", "b": "ok"}
        assert cli_json("usage")["providers"][0]["used"] == len(a.seen) == 2


def test_a_tokens_limit_holds_while_valkey_is_down_and_settings_are_saved(fake, url, tmp_path):
    async def work(ask):
        with valkey(url, tmp_path):
            await ask("first")
            await ask("second")
        for number in range(12):
            chain(a, store=url, users={"bob": {"monthly_limit": 5}}, tokens=1_000 + number)
            with suppress(LimitReached):
                await ask(f"query {number}")

    chain(a := fake(searxng("https://a.example/")), store=url, users={"bob": {"monthly_limit": 5}})
    in_a_long_lived_process(work)
    assert len(a.seen) == 5


def test_a_cooldown_outlasts_an_outage_and_a_tokens_calls_are_added_after_it(fake, url, tmp_path, monkeypatch):
    async def work(ask):
        with valkey(url, tmp_path, *DURABLE):
            await ask("before")
        assert statuses(await ask("during")) == {"a": "skipped", "b": "ok"}
        with valkey(url, tmp_path, *DURABLE):
            real = time.monotonic
            monkeypatch.setattr(time, "monotonic", lambda: real() + 6)  # past the pause after a fault
            await ask("after")
            with pytest.raises(LimitReached):
                await asyncio.to_thread(search, user="bob")

    chain(fake(Reply({}, 402)), fake(searxng("https://b.example/")), store=url, users={"bob": {"monthly_limit": 3}})
    in_a_long_lived_process(work)


def test_the_counts_that_the_first_release_left_in_valkey_still_bind(fake, url, tmp_path):
    chain(*(fake(searxng("https://a.example/")) for _ in "ab"), store=url, extra={"a": {"monthly_limit": 5}})
    with valkey(url, tmp_path), closing(redis.Redis.from_url(url)) as client:
        client.hset("webseek:1:provider", "a", json.dumps({"month": time.strftime("%Y-%m", time.gmtime()), "used": 5}))
        client.hset("webseek:1:user", "ann", json.dumps({"month": "2026-12", "used": 2}))
        assert statuses(search()) == {"a": "skipped", "b": "ok"}
        client.hset("webseek:1:user", "bob", json.dumps({"month": "2026-12", "used": 3}))  # it is migrated only once
        with closing(open_store(url)) as store:
            ann, bob = store.transact(Batch(read=["token:ann", "token:bob"])).records.values()
        assert (ann["2026-12"], bob) == (2, {})


def test_a_password_works_and_is_never_shown(url, tmp_path):
    with valkey(url, tmp_path, "--requirepass", "p-CANARY"):
        with closing(open_store(url.replace("redis://", "valkey://:p-CANARY@"))) as store:
            assert store.history() == []
        with pytest.raises(StoreError, match="refused the password") as refusal:
            open_store(url.replace("//", "//:x-CANARY@")).history()
    assert "CANARY" not in str(refusal.value)


def test_a_long_queue_is_not_taken_for_a_fault_of_the_store(url, tmp_path):
    released = threading.Event()

    def slow(store):
        released.wait(0.5)
        return store.history()

    async def main(state):
        ahead = asyncio.gather(*(state.call(call, 30) for call in (slow, lambda _: released.wait(30))))
        behind = asyncio.create_task(state.call(lambda store: store.history(), 3))
        with pytest.raises(StoreError, match="too many calls waiting"):
            await behind
        released.set()
        await ahead
        return await state.call(lambda store: store.history(), 30)

    with valkey(url, tmp_path), closing(SharedState(open_store(url))) as state:
        assert asyncio.run(main(state)) == []


def test_a_crowd_shares_round_trips_and_a_call_that_gave_up_is_not_sent(url, tmp_path):
    async def main(state):
        await state.transact(Batch())
        before = watcher.info("stats")["total_reads_processed"]
        calls = [asyncio.create_task(state.transact(Batch(claim=Claim("a", "2026-12")), 30)) for _ in range(200)]
        await asyncio.sleep(0)
        calls.pop().cancel()
        assert [receipt.claim.used for receipt in await asyncio.gather(*calls)] == list(range(1, 200))
        assert watcher.info("stats")["total_reads_processed"] - before < 100
        return (await state.transact(Batch(read=["a"]))).records["a"]["2026-12"]

    with (
        valkey(url, tmp_path),
        closing(redis.Redis.from_url(url)) as watcher,
        closing(SharedState(open_store(url))) as state,
    ):
        assert asyncio.run(main(state)) == 199


@pytest.fixture
def providers(fake, url):
    """The first has a rate and a monthly limit, and the second takes what is left."""
    pair = fake(searxng("https://a.example/")), fake(searxng("https://b.example/"))
    chain(*pair, store=url, extra={"a": {"rate": RATE, "monthly_limit": LIMIT}}, users={"bob": {"monthly_limit": 7}})
    return pair


@pytest.fixture
def servers(providers):
    with ExitStack() as stack:
        yield [stack.enter_context(server_process(env={"WEBSEEK_TOKENS": TOKENS})) for _ in range(3)]


@contextmanager
def steady_searches(servers):
    """Six clients search without pause, and every search must get results. Like a balancer, they skip a dead server."""
    stop, numbers = threading.Event(), itertools.count()

    def client():
        while not stop.wait(0.05):
            server = servers[(number := next(numbers)) % len(servers)]
            try:
                reply = server.search(f"widget {number}", ANN)
            except httpx2.TransportError:
                server.process.wait(10)
                continue
            assert reply.json()["results"], reply.text

    with ThreadPoolExecutor(6) as pool:
        clients = [pool.submit(client) for _ in range(6)]
        try:
            yield
        finally:
            stop.set()
            for each in clients:
                each.result()


def is_asked_again(provider, times):
    wanted = len(provider.seen) + times
    assert eventually(lambda: len(provider.seen) >= wanted)


def reaches_its_limit():
    """By the store's count, which includes a request that was cancelled between its slot and its sending."""
    assert eventually(lambda: reports(Config())[0][0].used == LIMIT, OUTLASTS_A_COOLDOWN)


def assert_rate_was_kept(provider):
    times = sorted(seen.at for seen in provider.seen)
    busiest = max(sum(start <= at < start + WINDOW_SECONDS for at in times) for start in times)
    assert busiest <= RATE * WINDOW_SECONDS


def test_three_servers_share_rate_limits_and_cache(servers, providers, url, tmp_path):
    limited, spare = providers
    with valkey(url, tmp_path):
        with steady_searches(servers):
            reaches_its_limit()
            is_asked_again(spare, 30)
        with ThreadPoolExecutor(6) as pool:
            replies = list(pool.map(lambda server: server.search(token=BOB), servers * 6))
        cached = [server.search(token=ANN).json()["cached"] for server in servers]
    assert LIMIT - 3 <= len(limited.seen) <= LIMIT
    assert_rate_was_kept(limited)
    assert sorted(reply.status_code for reply in replies) == [200] * 7 + [429] * 11
    assert cached == [False, True, True]


def test_searches_go_on_while_a_server_is_killed_and_valkey_restarts(servers, providers, url, tmp_path):
    limited, spare = providers
    with ExitStack() as store, steady_searches(servers):
        store.enter_context(valkey(url, tmp_path, *DURABLE))
        is_asked_again(limited, 4)
        servers[0].process.kill()
        is_asked_again(limited, 4)
        store.close()
        is_asked_again(spare, 30)
        assert servers[1].metrics(ANN)["store_up"] == 0
        during_the_outage = len(limited.seen)
        store.enter_context(valkey(url, tmp_path, *DURABLE))
        reaches_its_limit()
        is_asked_again(spare, 30)
    assert during_the_outage < len(limited.seen) <= LIMIT
    assert_rate_was_kept(limited)


def test_a_valkey_that_comes_back_empty_does_not_renew_the_month(providers, url, tmp_path):
    with server_process() as server:
        with valkey(url, tmp_path):
            assert statuses(server.search("before").json()) == {"a": "ok"}
        with valkey(url, tmp_path):
            after = server.search("after").json()
            assert statuses(after) == {"a": "skipped", "b": "ok"}
            assert "usage --reset" in after["attempts"][0]["detail"]
            assert cli("usage", "--reset").returncode == 0
            assert statuses(cli_json("search", "once more")) == {"a": "ok"}

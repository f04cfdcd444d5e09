"""Measures `webseek serve`: what pass-through adds beside LiteLLM, 500 searches at once, the most searches a
second of one worker and of two, what a search costs Valkey, and memory over time.

For Linux, under scripts/offline, with the programs that .ci/tools installs.
"""

import argparse
import asyncio
import itertools
import json
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median, quantiles

from redis import Redis

from serve_wire import Connection, backend
from webseek.config.load import Config

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.fakes import unused_url
from support.serving import ANN, LITELLM_KEY, TOKENS, litellm, server_process, valkey
from support.user import chain

CLIENTS, ROUNDS = 500, 10
SEARCHES, WARM_SEARCHES = 50_000, 5_000
BUSY_CLIENTS, BUSY_SEARCHES, BUSY_ROUNDS = 64, 3_200, 3
EXCHANGES = 200
CONVERSATION_BYTES = 100_000
HEADERS = {"x-api-key": LITELLM_KEY, "anthropic-version": "2023-06-01", "x-webseek-token": ANN}

Row = tuple[str, str, str]
numbers = itertools.count()


@contextmanager
def webseek(provider: str, store: str, *arguments: str) -> Iterator[tuple[str, int]]:
    """The address and process id of a team server in a new home, with its default settings."""
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        os.environ["WEBSEEK_HOME"] = home
        if store == "Valkey":
            stack.enter_context(valkey(url := unused_url().replace("http", "redis"), Path(home)))
        chain(provider, store=url if store == "Valkey" else "")
        server = stack.enter_context(server_process(*arguments, env={"WEBSEEK_TOKENS": TOKENS}))
        yield server.url, server.process.pid


def mebibytes(pid: int, field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def family(pid: int) -> list[int]:
    """A process and all that descend from it."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pid, *(each for child in children for each in family(int(child)))]


def cpu_seconds(pid: int) -> float:
    ticks = (int(field) for each in family(pid) for field in Path(f"/proc/{each}/stat").read_text().split()[13:15])
    return sum(ticks) / os.sysconf("SC_CLK_TCK")


async def searches(url: str, clients: int, each: int) -> tuple[list[float], int]:
    """The time of every search, and how many failed. The clients start together, and no query repeats."""
    times, errors = [], 0

    async def client() -> None:
        nonlocal errors
        async with Connection(url) as connection:
            for _ in range(each):
                began, body = time.perf_counter(), json.dumps({"query": f"widget port {next(numbers)}"}).encode()
                status, reply = await connection.post("/v1/search", body, HEADERS)
                times.append(time.perf_counter() - began)
                errors += status != 200 or not json.loads(reply)["results"]

    await asyncio.gather(*(client() for _ in range(clients)))
    return times, errors


async def exchanges(urls: list[str], stream: bool) -> list[float]:
    """The median time of a whole exchange with each address. They take turns, so they share the machine's moods."""
    turns = [{"role": role, "content": "x" * (CONVERSATION_BYTES // 41)} for role in ["user", "assistant"] * 20]
    messages = [*turns, {"role": "user", "content": "Go on."}]
    body = json.dumps({"model": "some-model", "max_tokens": 100, "messages": messages, "stream": stream}).encode()
    times: dict[str, list[float]] = {url: [] for url in urls}
    for url in urls * EXCHANGES:
        async with Connection(url) as connection:
            began = time.perf_counter()
            status, reply = await connection.post("/v1/messages", body, HEADERS)
            times[url].append(time.perf_counter() - began)
        assert status == 200 and b"end_turn" in reply, reply
        await asyncio.sleep(0.02)  # LiteLLM does its accounts after a reply, which must not count against the next
    return [median(each) for each in times.values()]


def pass_through(fake: str) -> Iterator[Row]:
    proxy = unused_url()
    with (
        tempfile.TemporaryDirectory() as folder,
        litellm(proxy, Path(folder), fake),
        webseek(fake, "SQLite", "--upstream", fake) as (gateway, _),
    ):
        for name, stream in [("streamed", True), ("plain", False)]:
            direct, *through = asyncio.run(exchanges([fake, gateway, proxy], stream))
            ours, theirs = (1000 * (each - direct) for each in through)
            figures = f"{ours / theirs:.2f} ({ours:.1f} ms against {theirs:.1f} ms)"
            yield f"Latency added by pass-through, against LiteLLM's, {name}", figures, "under 0.2"


def concurrency(fake: str) -> Iterator[Row]:
    for store, workers in itertools.product(("SQLite", "Valkey"), (1, 2)):
        with webseek(f"{fake}/slow", store, "--workers", str(workers)) as (url, pid):
            asyncio.run(searches(url, 8 * workers, 1))
            before = cpu_seconds(pid)
            times, errors = asyncio.run(searches(url, CLIENTS, ROUNDS))
            cpu = 1000 * (cpu_seconds(pid) - before) / len(times)
            spread = f"median {median(times):.2f} s, p99 {quantiles(times, n=100)[-1]:.2f} s"
            peak = sum(mebibytes(each, "VmHWM") for each in family(pid))
            figures = f"{errors} errors, {spread}, {peak:.0f} MiB"
        what = f"{CLIENTS} searches at once, provider takes 1 s, {store}, `--workers {workers}`"
        yield what, f"{figures}; {cpu:.1f} ms of CPU a search", "0, p99 under 2 s"


def busy_round(url: str, pid: int) -> tuple[float, float]:
    """Searches a second, and ms of the server's CPU for each, with a provider that answers at once."""
    before, began = cpu_seconds(pid), time.perf_counter()
    times, errors = asyncio.run(searches(url, BUSY_CLIENTS, BUSY_SEARCHES // BUSY_CLIENTS))
    assert not errors
    return len(times) / (time.perf_counter() - began), 1000 * (cpu_seconds(pid) - before) / len(times)


def throughput(fake: str) -> Iterator[Row]:
    """The two servers take turns. The first round warms every worker, and is not counted."""
    for store in ("SQLite", "Valkey"):
        with webseek(fake, store) as one, webseek(fake, store, "--workers", "2") as two:
            rounds = [(*busy_round(*one), *busy_round(*two)) for _ in range(1 + BUSY_ROUNDS)]
        rate, cpu, rate_of_two, cpu_of_two = map(median, zip(*rounds[1:], strict=True))
        yield f"Most searches a second, one worker, {store}", f"{rate:.0f}; {cpu:.1f} ms of CPU a search", ""
        figures = f"{rate_of_two / rate:.2f} ({rate_of_two:.0f} a second); {cpu_of_two:.1f} ms of CPU a search"
        yield f"Two workers against one, {store}", figures, ""


def valkey_cost(fake: str) -> Iterator[Row]:
    """Valkey runs commands on one thread, so its CPU for a search says how many a second it can carry."""
    with webseek(fake, "Valkey") as server, closing(Redis.from_url(Config().settings.store)) as store:
        busy_round(*server)
        before = store.info("cpu")
        rate, _ = busy_round(*server)
        after = store.info("cpu")
    seconds = sum(after[kind] - before[kind] for kind in ("used_cpu_user", "used_cpu_sys")) / BUSY_SEARCHES
    yield "Valkey's CPU for a search", f"{1000 * seconds:.2f} ms, so {1 / seconds / rate:.0f} workers at their most", ""


def memory(fake: str) -> Iterator[Row]:
    with webseek(fake, "SQLite") as (url, pid):
        sizes = []
        for count in (WARM_SEARCHES, SEARCHES - WARM_SEARCHES):
            assert asyncio.run(searches(url, 20, count // 20))[1] == 0
            sizes.append(mebibytes(pid, "VmRSS"))
    figures = f"{sizes[1] / sizes[0]:.2f} ({sizes[1]:.1f} MiB against {sizes[0]:.1f} MiB)"
    yield f"Memory after {SEARCHES:,} searches, against after {WARM_SEARCHES:,}", figures, "flat"


def main() -> None:
    measures = (pass_through, concurrency, throughput, valkey_cost, memory)
    parts = {part.__name__.replace("_", "-"): part for part in measures}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    print("| Measure | Result | Goal |\n|---|---|---|")
    with backend(url := unused_url()):
        for part in [parts[only]] if only else parts.values():
            for row in part(url):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()

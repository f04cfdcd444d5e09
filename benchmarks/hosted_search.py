"""Measures the gateway's hosted search beside LiteLLM's interception: the latency that each adds to a turn with one
search, and how long the first text takes from the upstream to the client.

For Linux, under scripts/offline, with the programs that .ci/tools installs.
"""

import itertools
import json
import os
import sys
import tempfile
import time
from contextlib import AbstractContextManager
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import httpx2

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.fakes import Fake, searxng, unused_url
from support.responses_upstream import Model, calls, offered, outputs, says
from support.servers import running
from support.serving import LITELLM_KEY, server_process
from support.tools import LITELLM
from support.user import chain

TURNS, WARM_TURNS = 60, 5
INSTRUCTIONS = "Be brief and exact. " * 2_000  # 40 kB, about what Codex sends
ANSWER = "The widget port is 7311, says [the manual](https://site0.example/widgets). " * 4
PIECE_SECONDS = 0.01  # between the answer's 19 pieces, when the first text is timed
SNIPPET = "The widget daemon reads its port, 7311, from the settings file. " * 4
numbers = itertools.count()


def decide(handler: Any) -> list[Any]:
    """The model: it searches once, for a query that no cache has, and then answers."""
    request = handler.seen.json
    if found := outputs(request):
        assert "7311" in found[0], found
        return [says(ANSWER)]
    return [calls(offered(request)[0], {"query": f"widget port {next(numbers)}"})]


def interception(url: str, folder: Path, upstream: str, provider: str) -> AbstractContextManager[None]:
    route = {"model": "openai/gpt-5", "api_key": "made-up", "api_base": f"{upstream}/v1"}
    search = {"search_provider": "searxng", "api_base": provider}
    settings = {
        "model_list": [{"model_name": "local", "litellm_params": route}],
        "search_tools": [{"search_tool_name": "web", "litellm_params": search}],
        "litellm_settings": {
            "callbacks": ["websearch_interception"],
            "websearch_interception_params": {"enabled_providers": ["openai"], "search_tool_name": "web"},
        },
        "general_settings": {"master_key": LITELLM_KEY},
    }
    (folder / "config.yaml").write_text(json.dumps(settings))
    command = [LITELLM, "--config", "config.yaml", "--host", "127.0.0.1", "--port", url.rpartition(":")[2]]
    return running(command, url, folder, {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "SEARXNG_API_BASE": provider})


def ask(client: httpx2.Client, url: str, tool: dict[str, str], *items: object) -> tuple[float, Any]:
    """When the first text of a streamed response arrived, and the response."""
    body = {"model": "local", "instructions": INSTRUCTIONS, "tools": [tool], "stream": True, "store": False}
    body["input"] = [{"role": "user", "content": "Which port?"}, *items]
    first_text, last = 0.0, ""
    with client.stream("POST", f"{url}/v1/responses", json=body) as reply:
        assert reply.status_code == 200, reply.read()
        for line in reply.iter_lines():
            if not first_text and "output_text.delta" in line:
                first_text = time.perf_counter()
            last = line if line.startswith("data: {") else last
    return first_text, json.loads(last.removeprefix("data: "))["response"]


def turn(client: httpx2.Client, url: str, provider: str | None = None) -> float:
    """Run one turn, and return when its first text arrived. Given a `provider`, the client does the search itself."""
    tool, items = {"type": "web_search"}, []
    if provider:
        tool = {"type": "function", "name": "search"}
        (call,) = ask(client, url, tool)[1]["output"]
        found = client.get(f"{provider}/search", params={"q": call["arguments"], "format": "json"}).text
        items = [call, {"type": "function_call_output", "call_id": call["call_id"], "output": found}]
    first_text, response = ask(client, url, tool, *items)
    assert response["output"][-1]["content"][0]["text"] == ANSWER, response
    return first_text


def measure(routes: dict[str, tuple[str, ...]], model: Model) -> None:
    """Print the table. The routes take turns, so that they share the machine's load."""
    whole: dict[str, list[float]] = {name: [] for name in routes}
    lag: dict[str, list[float]] = {name: [] for name in routes}
    with httpx2.Client(headers={"authorization": f"Bearer {LITELLM_KEY}"}, trust_env=False, timeout=120) as client:
        for _, (name, route) in itertools.product(range(WARM_TURNS + TURNS), routes.items()):
            model.pause = lambda: None
            began = time.perf_counter()
            turn(client, *route)
            whole[name].append(1_000 * (time.perf_counter() - began))
            time.sleep(0.05)  # LiteLLM does its accounts after a reply, which must not count against the next
        for _, (name, route) in itertools.product(range(TURNS // 3), routes.items()):
            model.pause, model.first_text_at = lambda: time.sleep(PIECE_SECONDS), None
            lag[name].append(1_000 * (turn(client, *route) - model.first_text_at))
            time.sleep(0.05)
    times = {name: median(each[WARM_TURNS:]) for name, each in whole.items()}
    added = {name: each - times["Direct"] for name, each in times.items()}
    print("| Route | A turn, ms | Added, ms | First text, ms | Its p90, ms |\n|---|--:|--:|--:|--:|")
    for name in routes:
        first = f"{median(lag[name]):.1f} | {quantiles(lag[name], n=10)[-1]:.1f}"
        print(f"| {name} | {times[name]:.1f} | {added[name]:.1f} | {first} |")
    print(f"\nAdded latency against LiteLLM's: {added['webseek'] / added['LiteLLM']:.2f} (goal: at most 0.2)")


def main() -> None:
    model, proxy = Model(decide), unused_url()
    results = searxng(*(f"https://site{n}.example/widgets" for n in range(8)), content=SNIPPET)
    with tempfile.TemporaryDirectory() as home, Fake(model) as upstream, Fake(results) as provider:
        os.environ["WEBSEEK_HOME"] = home
        chain(provider)
        with (
            interception(proxy, Path(home), upstream.url, provider.url),
            server_process("--upstream", upstream.url, "--hosted-search") as gateway,
        ):
            measure({"Direct": (upstream.url, provider.url), "webseek": (gateway.url,), "LiteLLM": (proxy,)}, model)


if __name__ == "__main__":
    main()

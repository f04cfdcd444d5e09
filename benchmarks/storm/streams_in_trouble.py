"""A gateway whose upstream breaks off its replies, at a seeded byte.

A relayed reply must break as the upstream's did, so that no client takes a part for the whole. A reply that the gateway
writes itself must end in the API's own error.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any

import httpx2
import tomlkit
from episodes import PATIENCE
from promises import Margins, Tally, planted_in
from providers_in_trouble import BOMB, KEY, good

from support.fakes import Fake, Reply, by_request, endless, hang, reset
from support.responses_upstream import STREAM_HEAD, Model, calls, chunk, events, says
from support.serving import Client, search_subrequest, server_process

_ANSWER = "The widget listens on port 7311, as the docs say."
_MEMORY = 1 << 30  # so that a gateway that keeps an endless reply fails, and the machine does not
_CUTS = ("reset", "closed", "bad chunk")
_HOSTED_ONLY = ("ended early", "error event", "garbage", "endless event", "endless body", "compressed", "500")
CASES = [
    *[(route, cut) for route in ("/v1/messages", "/v1/responses") for cut in (*_CUTS, "client leaves")] * 5,
    *(("sub-request", cut) for cut in (*_CUTS, "ended early")),
    *((f"hosted {way} {at}", cut) for way in ("stream", "plain") for at in "12" for cut in _CUTS + _HOSTED_ONLY),
]
_MESSAGES_EVENTS = [
    {"type": "message_start", "message": {"id": "msg_1", "role": "assistant", "content": []}},
    *({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": word}} for word in _ANSWER),
    {"type": "message_stop"},
]
_RESPONSES_EVENTS = list(events({"id": "resp_1", "status": "completed", "output": [says(_ANSWER)]}))


def _breaking(trouble: str, whole: list[dict[str, Any]], chance: Random) -> Callable[[Any], None]:
    """A script that sends some of the events of `whole`, but never the last."""
    others = {
        "endless body": endless,
        "compressed": Reply(BOMB * 20, headers={"Content-Encoding": "gzip"}),
        "500": Reply(chance.randbytes(300), 500),
    }
    sent = b"".join(map(chunk, whole[: chance.randrange(len(whole))]))
    garbage = b"data: " + chance.randbytes(300) + b"\n\ndata: " + b"[" * 5_000 + b"\n\n"
    endings = {
        "bad chunk": b"zz\r\n",
        "ended early": b"0\r\n\r\n",
        "error event": chunk({"type": "error", "message": chance.choice(["Overloaded", None, {}])}) + b"0\r\n\r\n",
        "garbage": b"%x\r\n%s\r\n0\r\n\r\n" % (len(garbage), garbage),
        "endless event": b"ffffffffff\r\ndata: ",
    }
    sent = sent + endings[trouble] if trouble in endings else sent[: chance.randint(0, len(sent))]

    def script(handler: Any) -> None:
        handler.close_connection = True
        handler.wfile.write(STREAM_HEAD + sent)
        while trouble == "endless event":
            handler.wfile.write(b"x" * (1 << 20))
        {"reset": reset, "client leaves": hang}.get(trouble, id)(handler)

    return others.get(trouble, script)


def _frames(whole: list[dict[str, Any]]) -> bytes:
    return b"".join(chunk(event).split(b"\r\n")[1] for event in whole)


def _events_in(reply: httpx2.Response) -> list[dict[str, Any]]:
    return [json.loads(line[6:]) for line in reply.text.split("\n") if line.startswith("data: ")]


def _relayed(gateway: Client, upstream: Fake, route: str, trouble: str, chance: Random) -> str | None:
    whole = _MESSAGES_EVENTS if route == "/v1/messages" else _RESPONSES_EVENTS
    upstream.script, body, arrived = _breaking(trouble, whole, chance), {"model": "local", "stream": True}, b""
    upstream.hung_up.clear()
    with suppress(httpx2.RemoteProtocolError, httpx2.ReadError), gateway.stream("POST", route, json=body) as reply:
        if reply.status_code == 502:  # the reset overtook the headers
            return None if json.loads(reply.read())["error"]["message"] else "an error without a message"
        if trouble != "client leaves":
            for piece in reply.iter_raw():
                arrived += piece
            return "a part of the reply ended as if it were whole"
    if trouble == "client leaves" and not upstream.hung_up.wait(PATIENCE):
        return "the upstream's connection was left open"
    if not _frames(whole).startswith(arrived):
        return f"the reply was altered: {arrived[-200:]!r}"
    upstream.script = Reply(_frames(whole))
    return None if gateway.post(route, json=body).content == _frames(whole) else "no recovery"


def _sub_request(gateway: Client, provider: Fake, trouble: str, chance: Random) -> str | None:
    """Claude Code's search, which the gateway answers itself. Here it is the provider that breaks off."""
    provider.script = _breaking(trouble, _MESSAGES_EVENTS, chance)
    reply = gateway.post("/v1/messages", json=search_subrequest(f"widget {chance.random()}", stream=True))
    provider.script, found = by_request(good), _events_in(reply)
    result = [each["content_block"] for each in found if each["type"] == "content_block_start"][1]["content"]
    is_error = result["type"] == "web_search_tool_result_error" and found[-1]["type"] == "message_stop"
    return None if is_error and KEY not in reply.text else f"it should have failed: {reply.text[-400:]}"


def _hosted(gateway: Client, upstream: Fake, route: str, trouble: str, chance: Random) -> str | None:
    _, way, broken_round = route.split()
    search = [calls("web_search", {"query": "widget port"})]
    body = {"model": "local", "input": "Which port?", "tools": [{"type": "web_search"}], "stream": way == "stream"}
    for last, ending in (_breaking(trouble, _RESPONSES_EVENTS, chance), "failed"), ([says(_ANSWER)], "completed"):
        upstream.script = Model(*[search] * (int(broken_round) - 1), last)
        reply = gateway.post("/v1/responses", json=body)
        if way == "stream" and reply.is_success:
            found = _events_in(reply)
            if [each["sequence_number"] for each in found] != list(range(len(found))):
                return "the events are not numbered in order"
            final = found[-1]["response"]
            status = final["status"] if found[-1]["type"] == f"response.{final['status']}" else "contradictory"
        else:
            final = reply.json()
            status = final["status"] if reply.is_success else "failed"
        is_explained = "upstream" in str(final.get("error")) or trouble in ("error event", "500")
        if status != ending or (ending == "failed" and not (final["error"]["message"] and is_explained)):
            return f"it should have {ending}: {reply.text[-400:]}"
        if KEY in reply.text:
            return "the key was printed"
    return None if _ANSWER in reply.text else "no recovery"


def run(folder: Path, name: str, cases: Sequence[tuple[str, str]], margins: Margins, tally: Tally) -> None:
    cap = f"import resource; resource.setrlimit(resource.RLIMIT_DATA, ({_MEMORY}, {_MEMORY}))"
    with Fake(by_request(good)) as provider, Fake(Reply()) as upstream:
        providers = {"own": {"type": "brave", "url": provider.url, "key_env": "WILD_KEY", "rate": 1000}}
        (folder / "config.toml").write_text(tomlkit.dumps({"chain": ["own"], "providers": providers}))
        env = {"HOME": str(folder), "WEBSEEK_HOME": str(folder), "WILD_KEY": KEY}
        with server_process("--upstream", upstream.url, "--hosted-search", env=env, prelude=cap) as gateway:
            for number, (route, trouble) in enumerate(cases):
                chance = Random(f"{name} {number}")
                try:
                    if route == "sub-request":
                        complaint = _sub_request(gateway, provider, trouble, chance)
                    else:
                        check = _hosted if route.startswith("hosted") else _relayed
                        complaint = check(gateway, upstream, route, trouble, chance)
                except (httpx2.HTTPError, ValueError, LookupError, TypeError) as error:
                    complaint = f"no well-formed reply: {error!r}"
                tally.searches += 1
                tally.statuses["broken stream"] += 1
                tally.broken += [f"{route}, {trouble}: {complaint}"] if complaint else []
        tally.broken += [
            f"{each} is in the log: {gateway.log[-600:]}" for each in (KEY, "Traceback") if each in gateway.log
        ]
        tally.broken += ["the key reached the upstream"] * any(KEY.encode() in seen.body for seen in upstream.seen)
        tally.broken += planted_in(folder, KEY)

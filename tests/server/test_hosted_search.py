"""The gateway runs the Responses API's hosted `web_search` tool for an upstream that has none."""

import json
import threading

import pytest

from support.fakes import Reply, by_path, hang, reset, searxng, unused_url
from support.responses_upstream import STREAM_HEAD, Model, calls, chunk, offered, outputs, says
from support.serving import ANN, BOB, TOKENS
from support.user import chain, cli, webseek_home
from support.waiting import eventually
from webseek.core.limits import MIB
from webseek.server.gateway.responses.sources import Source, Sources
from webseek.server.gateway.responses.turn import MAX_CALLS
from webseek.server.gateway.responses.wire import MAX_BODY_BYTES
from webseek.tools.schemas import WEB_READ, WEB_SEARCH

HOSTED = {"type": "web_search"}
QUESTION = {"role": "user", "content": "Which port?"}
ANSWER = "🙂 It is 7311 ([docs](https://a.example/1)), not as https://c.example/ says. See https://b.example/2."
PAGE = Reply("<title>Ports</title><h1>Ports</h1><p>" + "The gadget listens on 9000 by default. " * 9)
both_ways = pytest.mark.parametrize("stream", [True, False])


def search(query="widget port", **more):
    return calls("web_search", {"query": query, **more})


def function(name, description="Does it."):
    return {"type": "function", "name": name, "description": description, "parameters": {"type": "object"}}


def namespace(name, *tools):
    return {"type": "namespace", "name": name, "description": f"About {name}.", "tools": list(tools)}


@pytest.fixture
def upstream(fake):
    return fake(Model([search()], [says(ANSWER)]))


@pytest.fixture
def gateway(start, upstream):
    return start(upstream=upstream.url, hosted_search=True)


@pytest.fixture
def team(start, upstream, monkeypatch):
    monkeypatch.setenv("WEBSEEK_TOKENS", TOKENS)
    return start(upstream=upstream.url, hosted_search=True)


def request(**fields):
    return {"model": "local", "input": [QUESTION], "tools": [HOSTED], **fields}


def post(gateway, token=None, **fields):
    headers = {"Authorization": "Bearer upstream-key", **({"X-Webseek-Token": token} if token else {})}
    return gateway.post("/v1/responses", json=request(**fields), headers=headers)


def ask(gateway, **fields):
    reply = post(gateway, **fields).raise_for_status()
    return events_of(reply)[-1]["response"] if fields.get("stream") else reply.json()


def events_of(reply):
    """The events of a stream, which must describe one response with continuous numbers."""
    events = [json.loads(line[6:]) for line in reply.text.split("\n") if line.startswith("data: ")]
    final = events[-1]["response"]
    assert [each["sequence_number"] for each in events] == list(range(len(events)))
    assert [each for each in events if each["type"] == "response.created"] == events[:1]
    assert {each["response"]["id"] for each in events if "response" in each} == {final["id"]}
    added = [each["output_index"] for each in events if each["type"] == "response.output_item.added"]
    assert added == list(range(len({item["id"] for item in final["output"]})))
    done = {each["output_index"]: each["item"] for each in events if each["type"] == "response.output_item.done"}
    assert done == dict(enumerate(final["output"]))
    assert all(each["item_id"] == done[each["output_index"]]["id"] for each in events if "item_id" in each)
    return events


def kinds(response):
    return [item["type"] for item in response["output"]]


def told(upstream):
    return outputs(upstream.seen[-1].json)


def follow_up(response, *more):
    return [QUESTION, *response["output"], *(more or [QUESTION])]


@pytest.mark.parametrize(("stream", "indexes"), [(False, True), (True, True), (True, False)])
def test_a_search_is_run_and_cited(stream, indexes, gateway, upstream):
    upstream.script = Model([says("Let me look."), search()], [says(ANSWER)], indexes=indexes)
    reply = post(gateway, stream=stream, include=["web_search_call.results", "reasoning.encrypted_content"])
    response = events_of(reply)[-1]["response"] if stream else reply.json()

    assert (response["status"], kinds(response)) == ("completed", ["message", "web_search_call", "message"])
    assert "function" not in reply.text and "web_read" not in reply.text and response["tools"] == [HOSTED]
    _, call, message = response["output"]
    assert call["action"]["query"] == "widget port" and call["results"][0]["title"] == "Widget page 1"
    assert [each["url"] for each in call["action"]["sources"]] == ["https://a.example/1", "https://b.example/2"]
    cited = message["content"][0]["annotations"]
    assert [(ANSWER[each["start_index"] : each["end_index"]], each["title"]) for each in cited] == [
        ("[docs](https://a.example/1)", "Widget page 1"),
        ("https://b.example/2", "Widget page 2"),
    ]
    assert not stream or [each["annotation"] for each in events_of(reply) if "annotation" in each] == cited
    assert (response["usage"]["total_tokens"], response["usage"]["input_tokens_details"]["cached_tokens"]) == (30, 4)
    first, second = upstream.seen
    assert offered(first.json) == ["web_search", "web_read"] and b'"package"' not in first.body
    assert first.json["include"] == ["reasoning.encrypted_content"]
    assert "The widget port is 7311." in told(upstream)[0]
    assert (second.headers["authorization"], second.port) == ("Bearer upstream-key", first.port)


def test_text_arrives_before_the_upstream_has_finished(gateway, upstream):
    arrived, waits = threading.Event(), []
    upstream.script = Model([search()], [says(ANSWER)], pause=lambda: waits.append(arrived.wait(30)))
    with gateway.stream("POST", "/v1/responses", json=request(stream=True)) as reply:
        for line in reply.iter_lines():
            if "output_text.delta" in line:
                arrived.set()
    assert waits and all(waits)


@both_ways
def test_namespaces_are_flattened_and_restored_and_ours_are_offered_once(stream, gateway, upstream):
    ours = [function(tool["name"], tool["description"]) for tool in (WEB_SEARCH, WEB_READ)]
    long = namespace("mcp__" + "x" * 70, function("go"))
    tools = [namespace("crm", function("find")), namespace("mcp__renamed", *ours), long, function("shell"), HOSTED]
    upstream.script = Model([calls("crm__find", {}), search()], [says("Done.")])
    response = ask(gateway, tools=tools, stream=stream)
    names = offered(upstream.seen[0].json)
    assert [names[0], len(names[1]), *names[2:]] == ["crm__find", 64, "shell", "web_search", "web_read"]
    assert (kinds(response), len(upstream.seen)) == (["function_call", "web_search_call"], 1)
    call = response["output"][0]
    assert (call["namespace"], call["name"]) == ("crm", "find")

    result = {"type": "function_call_output", "call_id": call["call_id"], "output": "Ada"}
    ask(gateway, tools=tools, input=follow_up(response, result))
    assert [item.get("name") for item in upstream.seen[1].json["input"][1:]] == ["crm__find", "web_search", None, None]
    assert "7311" in told(upstream)[0] and offered(upstream.seen[1].json) == names


def test_a_clients_own_web_search_function_stays_its_own(gateway, upstream, provider):
    response = ask(gateway, tools=[function("web_search"), HOSTED])
    assert (kinds(response), provider.seen, len(offered(upstream.seen[0].json))) == (["function_call"], [], 3)


@pytest.mark.parametrize(
    ("choice", "first"),
    [
        ({"type": "web_search_preview"}, ["web_search"]),
        ("required", ["shell", "web_search", "web_read"]),
        ({"type": "allowed_tools", "mode": "required", "tools": [HOSTED]}, ["web_search", "web_read"]),
    ],
)
def test_a_forced_choice_ends_after_the_first_search(choice, first, gateway, upstream):
    assert ask(gateway, tools=[function("shell"), HOSTED], tool_choice=choice)["tool_choice"] == choice
    assert [seen.json["tool_choice"] for seen in upstream.seen] == ["required", "auto"]
    assert offered(upstream.seen[0].json) == first


def test_max_tool_calls_holds_within_a_round(gateway, upstream, provider):
    upstream.script = Model([search("first one"), search("second one")], [says("Done.")])
    assert kinds(ask(gateway, max_tool_calls=1, stream=True)) == ["web_search_call", "message"]
    assert len(provider.seen) == 1 and "was not run" in told(upstream)[1] and not offered(upstream.seen[1].json)


def test_a_model_that_never_stops_searching_is_stopped(gateway, upstream):
    upstream.script = Model(lambda _: [search()])
    response = ask(gateway, stream=True, max_tool_calls=1_000)
    assert (response["status"], kinds(response)) == ("incomplete", ["web_search_call"] * MAX_CALLS)


def test_max_output_tokens_covers_all_rounds(gateway, upstream):
    upstream.script = Model(lambda _: [search()])
    assert ask(gateway, max_output_tokens=8)["incomplete_details"] == {"reason": "max_output_tokens"}
    assert [seen.json["max_output_tokens"] for seen in upstream.seen] == [8, 3]


@pytest.mark.parametrize(
    ("filters", "asked", "found"),
    [
        ({"allowed_domains": ["a.example"]}, {}, ["https://a.example/1"]),
        ({"allowed_domains": ["a.example"]}, {"allowed_domains": ["a.example", "b.example"]}, ["https://a.example/1"]),
        ({"allowed_domains": ["a.example"]}, {"allowed_domains": ["b.example"]}, []),
        ({"allowed_domains": ["a.example"]}, {"query": "widget site:b.example"}, []),
        ({"blocked_domains": ["a.example"]}, {}, ["https://b.example/2"]),
    ],
)
def test_the_model_cannot_widen_the_domain_filters(filters, asked, found, gateway, upstream):
    upstream.script = Model([search(**asked)], [says("Done.")])
    call = ask(gateway, tools=[HOSTED | {"filters": filters}])["output"][0]
    assert [each["url"] for each in call["action"]["sources"]] == found


@pytest.fixture
def site(fake, provider):
    """A private site that clients with a token may read. A search returns its page /found."""
    moved = Reply(status=302, headers={"location": "/other"})
    site = fake(by_path({"/found": PAGE, "/other": PAGE, "/moved": moved}))
    provider.script = searxng(f"{site.url}/found")
    chain(provider, read={"allow_hosts": ["127.0.0.1"]})
    return site


def test_filters_bind_reads_and_their_redirects(site, team, upstream):
    upstream.script = Model([calls("web_read", {"url": f"{site.url}/{it}"}) for it in ("other", "moved")], [says("No")])
    response = ask(team, token=ANN, tools=[HOSTED | {"filters": {"blocked_domains": ["127.0.0.1/other"]}}])
    assert [item["status"] for item in response["output"][:2]] == ["failed", "failed"]
    assert [seen.path for seen in site.seen] == ["/moved"] and "domain filters" in told(upstream)[0]


def test_without_live_access_only_returned_pages_are_opened_also_in_a_later_turn(site, team, upstream):
    tools = [HOSTED | {"external_web_access": False}]
    first = ask(team, token=ANN, tools=tools)
    reads = [{"url": f"{site.url}/other"}, {"url": f"{site.url}/found?utm_x=data", "about": "zebra stripes"}]
    reads.append({"url": f"{site.url}/found", "find": "gadget"})
    upstream.script = Model(*([calls("web_read", each)] for each in reads), [says("Done.")])
    response = ask(team, token=ANN, tools=tools, input=follow_up(first))
    assert [(item["action"]["type"], item["status"]) for item in response["output"][:3]] == [
        ("open_page", "failed"),
        ("open_page", "completed"),
        ("find_in_page", "completed"),
    ]
    assert {seen.target for seen in site.seen} == {"/found"}
    assert "Search for it first" in told(upstream)[1] and "9000" in told(upstream)[3]


def test_a_caller_without_a_token_reads_no_private_page_file_or_package(site, gateway, upstream, tmp_path):
    (tmp_path / "notes.md").write_text("9000")
    reads = [calls("web_read", {"url": url}) for url in (f"{site.url}/other", str(tmp_path / "notes.md"), "pkg:idna")]
    upstream.script = Model([*reads, search(package="idna")], [says("Done.")])
    assert [item["status"] for item in ask(gateway)["output"][:4]] == ["failed"] * 4
    assert not site.seen


def test_a_site_outside_docs_is_not_searched_directly(site, team, upstream):
    upstream.script = Model([search(f"gadget site:{site.url}")], [says("Done.")])
    ask(team, token=ANN)
    assert not site.seen


def test_tokens_and_monthly_limits_hold(team, upstream, provider):
    refused = post(team)
    assert (refused.status_code, refused.json()["error"]["type"], upstream.seen) == (401, "authentication_error", [])
    chain(provider, users={"ann": {"monthly_limit": 1}})
    upstream.script = Model([search()], [search("another one")], [says("Done.")])
    assert [item["status"] for item in ask(team, token=ANN)["output"]] == ["completed", "failed", "completed"]
    assert "this month's 1 calls" in told(upstream)[1] and "x-webseek-token" not in upstream.seen[0].headers


def test_kept_results_are_per_client_and_obey_cache_ttl(team, upstream, provider):
    later = follow_up(ask(team, token=ANN))
    found = told(upstream)
    ask(team, token=ANN, input=later)
    assert told(upstream) == found and upstream.seen[2].json["input"][:3] == upstream.seen[1].json["input"]
    ask(team, token=ANN, input=later, tools=[])  # as when Codex compacts
    assert told(upstream) == found and "tools" not in upstream.seen[-1].json
    ask(team, token=BOB, input=later)
    assert "no longer kept" in told(upstream)[0] and "widget port" in upstream.seen[-1].json["input"][1]["arguments"]
    chain(provider, cache_ttl=0)
    ask(team, token=ANN, input=later)
    assert "no longer kept" in told(upstream)[0] and len(provider.seen) == 1


def test_kept_results_outlast_the_server(start, gateway, upstream):
    ask(start(upstream=upstream.url, hosted_search=True), input=follow_up(ask(gateway)))
    assert "7311" in told(upstream)[0]


def test_results_that_may_not_be_stored_stay_in_memory(start, upstream, fake, monkeypatch):
    brave = fake(Reply({"web": {"results": [{"url": "https://a.example/", "title": "W", "description": "Port 7311"}]}}))
    monkeypatch.setenv("BRAVE_API_KEY", "made-up-key")
    (webseek_home() / "config.toml").write_text(f'chain = ["brave"]\n[providers.brave]\nurl = "{brave.url}"\n')
    gateway, other = (start(upstream=upstream.url, hosted_search=True) for _ in range(2))
    later = follow_up(ask(gateway))
    ask(gateway, input=later)
    assert "7311" in told(upstream)[0]
    ask(other, input=later)
    assert "no longer kept" in told(upstream)[0]
    upstream.script = Model([says("See https://a.example/")])
    previous = ask(gateway, input=later)["id"]
    cited = (ask(each, previous_response_id=previous)["output"][0]["content"][0] for each in (other, gateway))
    assert [len(each["annotations"]) for each in cited] == [0, 1]


def test_previous_response_id_leads_to_the_last_round(gateway, upstream):
    first = ask(gateway, input="Which port?")
    second = ask(gateway, previous_response_id=first["id"])
    assert (second["previous_response_id"], upstream.seen[2].json["previous_response_id"]) == ("resp_1", "resp_2")
    assert second["output"][0]["content"][0]["annotations"]
    third = ask(gateway, previous_response_id=second["id"])
    assert third["output"][0]["content"][0]["annotations"]


def test_a_follow_up_without_the_tool_continues_from_the_last_round_too(gateway, upstream):
    ask(gateway, tools=[], previous_response_id=ask(gateway)["id"])
    assert upstream.seen[2].json["previous_response_id"] == "resp_2"
    ask(gateway, tools=[], previous_response_id="resp_other")
    assert upstream.seen[3].json == request(tools=[], previous_response_id="resp_other")


@pytest.mark.parametrize(("call", "cause"), [(search(), "failed"), (calls("web_search", '{"query": "wid'), "JSON")])
def test_a_failed_call_is_told_to_the_model(call, cause, gateway, upstream, provider):
    provider.script, upstream.script = Reply(status=500), Model([call], [says("Sorry.")])
    assert [item["status"] for item in ask(gateway, stream=True)["output"]] == ["failed", "completed"]
    assert cause in told(upstream)[0]
    json.loads(upstream.seen[1].json["input"][1]["arguments"])


@pytest.mark.parametrize("during", ["search", "round"])
def test_a_disconnect_cancels_everything(during, gateway, upstream, provider):
    if during == "search":
        provider.script, waiting, requests = hang, provider, 1
    else:
        upstream.script, waiting, requests = Model([search()], hang), upstream, 2
    with gateway.begin("/v1/responses", request(stream=True)):
        assert eventually(lambda: len(waiting.seen) == requests)
    assert waiting.hung_up.wait(5 if during == "search" else 30)
    assert len(upstream.seen) == requests


@both_ways
@pytest.mark.parametrize(
    "body", [{"error": {"message": "Slow down", "code": 429}}, {"detail": "Slow down"}, "Slow down"]
)
def test_an_upstreams_error_keeps_its_status(body, stream, gateway, upstream):
    upstream.script = Reply(body, 429, {"retry-after": "7"})
    reply = post(gateway, stream=stream)
    assert (reply.status_code, reply.headers["retry-after"]) == (429, "7")
    assert reply.json() == {"error": {"message": "Slow down", "type": "rate_limit_error", "param": None, "code": None}}


def streams(*events):
    return lambda handler: handler.wfile.write(STREAM_HEAD + b"".join(map(chunk, events)) + b"0\r\n\r\n") and None


@pytest.mark.parametrize(
    ("script", "code"),
    [
        (Reply({"error": {"message": "Too long", "code": "context_length_exceeded"}}, 400), "context_length_exceeded"),
        (reset, "server_error"),
        (Reply("<p>Hello"), "server_error"),
        (streams({"error": {"message": "Out of memory"}}), "server_error"),
        (streams({"type": "response.output_item.added", "output_index": 0, "item": says("")}), "server_error"),
    ],
)
def test_an_error_in_a_later_round_ends_the_stream_as_failed(script, code, gateway, upstream):
    upstream.script = Model([search()], script)
    response = ask(gateway, stream=True)
    assert (response["status"], response["error"]["code"], kinds(response)[0]) == ("failed", code, "web_search_call")


def test_an_upstream_that_is_down(start):
    reply = post(start(upstream=unused_url(), hosted_search=True), stream=True)
    assert reply.status_code == 502 and "upstream" in reply.json()["error"]["message"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"max_tool_calls": "many"}, "max_tool_calls"),
        ({"background": True}, "background"),
        ({"conversation": "conv_1"}, "conversation"),
        ({"tools": [HOSTED | {"filters": {"allowed_domains": ["not a domain"]}}]}, "not a domain"),
    ],
)
def test_a_bad_request_names_its_cause(fields, cause, gateway, upstream):
    reply = post(gateway, **fields)
    assert reply.status_code == 400 and cause in reply.json()["error"]["message"] and not upstream.seen


@pytest.mark.parametrize("missing", ["flag", "tool", "enabled", "json", "room"])
def test_other_requests_are_relayed_byte_for_byte(missing, start, upstream, provider):
    chain(provider, enabled=missing != "enabled")
    upstream.script = Reply(b'{ "as" : "sent" }')
    tools = [namespace("crm", function("web_search")), *([] if missing == "tool" else [HOSTED])]
    body = json.dumps(request(tools=tools), indent=3).encode()
    body += {"json": b"]", "room": b" " * (MAX_BODY_BYTES + MIB)}.get(missing, b"")
    reply = start(upstream=upstream.url, hosted_search=missing != "flag").post("/v1/responses", content=body)
    assert (upstream.seen[0].body == body, reply.content) == (True, b'{ "as" : "sent" }')


def test_a_conversation_may_be_larger_than_other_requests(gateway):
    assert kinds(ask(gateway, instructions="x" * 3 * MIB)) == ["web_search_call", "message"]


def test_the_flag_needs_an_upstream():
    assert "--upstream" in cli("serve", "--hosted-search").stderr


@pytest.mark.parametrize(
    "text", ["({})", "<{}>", "**{}**", "[a]({} 'title')", "见{}。", "{}#part, and", "[{0}]({0})", "`{}`"]
)
def test_an_address_is_cited_however_it_is_set_in_the_text(text):
    sources = Sources()
    sources.add([Source(url := "https://a.example/Widget_(tool)", "Widget")])
    assert [each["url"].removesuffix("#part") for each in sources.citations(text.format(url))] == [url]

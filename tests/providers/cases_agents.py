"""The contract's cases for the agents' commands. `tests/real/test_agent_providers.py` runs the programs themselves."""

import json

from providers import cli_events as events
from providers.contract import KEY, PROVIDER_WORDS, URLS, Case, Setup, with_odd_results
from support.fake_programs import fake_cli
from webseek.core import limits

SAID = f"{PROVIDER_WORDS} {KEY}"
FROM_MEMORY = f"See {URLS[0]}. {SAID}"
COMMON = {
    "html": {"stdout": [f"<!doctype html>{SAID}"]},
    "cut_short": {"stdout": [f'{{"type": "result", "text": "{SAID}']},
    "enormous": {"stdout": [" " * (limits.MAX_REPLY_BYTES + 1)], "exit": None},
    "wrong_shape": {"stdout": [{"hello": [SAID]}, [SAID]]},
    "hang": {"exit": None},
}


def case(kind, program, found, **stdout):
    stdout |= {"results": found(URLS), "nothing": found(())}
    stdout.setdefault("odd_results", [json.dumps(with_odd_results(event)) for event in found(URLS)])

    def arrange(situation, stage):
        plan = COMMON.get(situation) or {"stdout": stdout[situation], "stderr": [SAID]}
        command = fake_cli(stage.folder, program, **plan).path
        return Setup({"command": command, "key_env": "AGENT_KEY"}, {"AGENT_KEY": KEY})

    without = {} if "rate_limit_in_200" in stdout else {"rate_limit_in_200": "it does not say why a search failed"}
    return Case(kind, arrange, model=True, without=without)


CASES = [
    case(
        "gemini-cli",
        "gemini",
        events.gemini,
        odd_results=events.gemini(URLS, title="Widgets\ud83d"),
        bad_key=events.gemini_error(f"API key not valid. {SAID}"),
        quota=events.gemini_error(f"You have exhausted your daily quota on this model. {SAID}"),
        rate_limit=events.gemini_error(f"429 Too Many Requests {SAID}"),
        rate_limit_in_200=events.gemini_tool("Error", f"Rate limit reached. {SAID}"),
        server_error=events.gemini_error(f"The model is overloaded. {SAID}"),
        no_search=events.gemini_answer(FROM_MEMORY),
    ),
    case(
        "codex",
        "codex",
        events.codex,
        bad_key=events.codex_error(f"Reconnecting... 1/5 (unexpected status 401 Unauthorized: {SAID})"),
        quota=events.codex_error(f"You've hit your usage limit. {SAID}"),
        rate_limit=events.codex_error(f"exceeded retry limit, last status: 429 Too Many Requests {SAID}"),
        server_error=events.codex_error(f"unexpected status 500 {SAID}"),
        no_search=events.codex_answer(FROM_MEMORY),
    ),
    case(
        "claude-code",
        "claude",
        events.claude,
        bad_key=events.claude_error(401, f"Invalid API key {SAID}"),
        quota=events.claude_error(400, f"Credit balance is too low {SAID}"),
        rate_limit=events.claude_error(429, SAID),
        rate_limit_in_200=events.claude_tool("Web search error: too_many_requests", SAID),
        server_error=events.claude_error(529, SAID),
        no_search=events.claude_answer(FROM_MEMORY),
    ),
]

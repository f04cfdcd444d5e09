import json
from pathlib import Path

import msgspec
import pytest

from support.homes import command, put, setup
from support.user import configure
from webseek.agents.capabilities import capabilities


def agents():
    return {agent.name: ("webSearch" in agent.capabilities, agent.route) for agent in capabilities().agents}


def test_an_agent_can_search_once_it_is_set_up():
    put(".pi/agent/settings.json", "{}")
    assert agents() == {"pi": (False, None)}
    setup()
    assert agents() == {"pi": (True, "api")}
    configure(enabled=False)
    assert agents() == {"pi": (False, None)}


def test_an_agent_with_its_own_search_is_a_delegate(no_agent_programs):
    (no_agent_programs / "codex").write_text("#!/bin/sh\nexit 1\n")
    (no_agent_programs / "codex").chmod(0o755)
    put(".codex/auth.json", '{"OPENAI_API_KEY": "made-up"}')
    assert agents() == {"codex": (True, "delegation")}
    configure(chain=["brave", "gemini-cli", "codex"])
    found = capabilities()
    assert (found.route, found.agents[0].delegate) == ("delegation", "codex")
    assert [each.name for each in found.providers if each.problem is None] == ["codex"]


@pytest.mark.parametrize(
    ("settings", "route"),
    [
        ({"providers": {"mine": {"type": "mcp", "url": "http://127.0.0.1:9/mcp"}}}, "mcp"),
        ({"keyless": False, "docs": ["."]}, "docs"),
        ({"keyless": False}, None),
    ],
)
def test_the_route_is_that_of_the_first_provider_that_can_be_asked(settings, route):
    configure(**settings)
    assert capabilities().route == route


def test_the_command_prints_what_python_returns():
    setup("cursor")
    printed = json.loads(command("capabilities", "--json").out)
    assert printed == msgspec.to_builtins(capabilities())
    assert Path(printed["babysitter_tool"]).is_file()
    assert "mcp, webSearch" in command("capabilities").out
    put(".webseek/config.toml", "[")
    assert "not valid TOML" in json.loads(command("capabilities", "--json").out)["error"]

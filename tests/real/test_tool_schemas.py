"""The JavaScript tools offer what `tools/schemas.py` does, and the command takes what they send."""

import json
import subprocess

import pytest

from support.user import ROOT
from webseek.cli.dispatch import parser_for
from webseek.tools.schemas import WEB_READ, WEB_SEARCH

FILES = ROOT / "src/webseek/agents/files"
SAMPLES = {"string": "week.example", "integer": 123, "boolean": True, "array": ["a.example"]}
IN_PI = """
const tools = [];
const exec = async (_, argv) => ({ code: 0, stdout: argv });
module.default({ on: (_, start) => start(), getAllTools: () => [], registerTool: (tool) => tools.push(tool), exec });
"""

pytestmark = pytest.mark.usefixtures("node_on_path")


def evaluate(file, expression, before=""):
    script = f"const module = await import({json.dumps((FILES / file).as_uri())}); {before}"
    script += f"console.log(JSON.stringify({expression}));"
    return json.loads(subprocess.check_output(["node", "--input-type=module", "-e", script], timeout=120))


def test_pi_offers_the_same_tools():
    offered = "tools.map(({ name, description, parameters }) => ({ name, description, inputSchema: parameters }))"
    assert evaluate("pi/webseek.js", offered, IN_PI) == [WEB_SEARCH, WEB_READ]


@pytest.mark.parametrize(("place", "tool"), [(0, WEB_SEARCH), (1, WEB_READ)])
def test_each_argument_in_pi_reaches_the_command(place, tool):
    given = {name: SAMPLES[schema["type"]] for name, schema in tool["inputSchema"]["properties"].items()}
    sent = f"(await tools[{place}].execute('1', {json.dumps(given)})).content[0].text"
    command, *arguments = evaluate("pi/webseek.js", sent, IN_PI)
    parser = parser_for(command)
    changed = [name for name, value in vars(parser.parse_args(arguments)).items() if value != parser.get_default(name)]
    assert len(changed) == len(given)


def test_babysitters_parameters_are_the_tools_own():
    offered = evaluate("babysitter/web-search.mjs", "module.createWebSearchTool().parameters.properties")
    offered["count"] = offered.pop("max_results")
    assert offered.items() <= WEB_SEARCH["inputSchema"]["properties"].items()
    assert "package" in offered

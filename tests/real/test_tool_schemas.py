"""The JavaScript tools offer what `tools/schemas.py` does, and Pi's reach the engine."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.projects import install_python
from support.user import ROOT, configure
from webseek.tools.schemas import WEB_READ, WEB_SEARCH

FILES = ROOT / "src/webseek/agents/files"
IN_PI = """
const tools = [];
module.default({ on: (_, start) => start(), getAllTools: () => [], registerTool: (tool) => tools.push(tool) });
"""

pytestmark = pytest.mark.usefixtures("node_on_path")


def evaluate(file, expression, before=""):
    script = f"const module = await import({json.dumps((FILES / file).as_uri())}); {before}"
    script += f"console.log(JSON.stringify({expression}));"
    return json.loads(subprocess.check_output(["node", "--input-type=module", "-e", script], timeout=120))


def test_pi_offers_the_same_tools():
    offered = "tools.map(({ name, description, parameters }) => ({ name, description, inputSchema: parameters }))"
    assert evaluate("pi/webseek.js", offered, IN_PI) == [WEB_SEARCH, WEB_READ]


def test_pi_searches_the_projects_package_and_reads_the_result_but_no_other_file(tmp_path, monkeypatch):
    configure(keyless=False)
    install_python(tmp_path, "gadget", "2.3", {"gadget.py": "def spin(turns=3): ..."})
    monkeypatch.setenv("WEBSEEK_BIN", str(Path(sys.executable).with_name("webseek")))

    def call(place, **given):
        calling = f"tools[{place}].execute('1', {json.dumps(given)}, undefined, undefined, {{cwd: {str(tmp_path)!r}}})"
        return evaluate("pi/webseek.js", f"await {calling}.then((reply) => reply.content[0].text, String)", IN_PI)

    found = call(0, query="spin", package="gadget")
    assert "gadget 2.3" in found
    assert "turns=3" in call(1, url=re.search(r"pkg:\S+", found)[0], find="turns")
    assert call(1, url=str(tmp_path / ".venv/lib/python3.12/site-packages/gadget-2.3.dist-info/RECORD")).startswith(
        "Error: Only web addresses"
    )


def test_babysitters_parameters_are_the_tools_own():
    offered = evaluate("babysitter/web-search.mjs", "module.createWebSearchTool().parameters.properties")
    offered["count"] = offered.pop("max_results")
    assert offered.items() <= WEB_SEARCH["inputSchema"]["properties"].items()
    assert "package" in offered

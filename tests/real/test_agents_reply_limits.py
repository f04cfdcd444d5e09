"""A real agent's model receives a long page in parts, with nothing missing."""

import json
import re
import subprocess

import pytest

from support.fakes import Reply
from support.model_mocks import HEADLESS, ModelMock, Script
from support.tools import npm_bin
from support.user import chain, cli

SENTENCES = ('The "widget" port is open. ' * 3, "Порт виджета открыт всегда. " * 2, "ポートは開いています。" * 3)


@pytest.mark.parametrize(
    ("agent", "group", "flags"),
    [("codex", "agents", ["--model", "a-local-model"]), ("copilot", "more-agents", [])],
    ids=["codex", "copilot"],
)
def test_a_long_page_arrives_in_parts(agent, group, flags, fake, home, tmp_path):
    lines = [f"P{n}. {SENTENCES[n % 3]}".strip() for n in range(240)]
    site = fake(Reply("\n\n".join(lines), headers={"Content-Type": "text/markdown; charset=utf-8"}))
    chain(site, read={"allow_hosts": ["127.0.0.1"]})
    received, offsets = [], ["0"]
    with ModelMock(Script("web_read")) as model:
        env = model.configure(agent, home)
        assert cli("setup", "--yes").returncode == 0
        while offsets:
            model.script.args = {"url": f"{site.url}/page", "tokens": 20_000, "offset": int(offsets[0])}
            model.requests.clear()
            argv = [npm_bin(agent, group), *HEADLESS[agent][1:], *flags]
            done = subprocess.run(argv, input="go", text=True, env=env, cwd=tmp_path, capture_output=True, timeout=240)
            assert model.results, done.stdout + done.stderr
            received.append(json.dumps(model.results))
            offsets = re.findall(r"read again with offset (\d+)", received[-1])
    assert len(received) > 1
    assert [line for line in lines if sum(json.dumps(line)[1:-1] in part for part in received) != 1] == []

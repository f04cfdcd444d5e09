"""Files that the real CCS has written."""

import json
import subprocess

from support.asking import ask
from support.fakes import searxng
from support.tools import NODE_BIN, npm_package
from support.user import statuses
from webseek.config.load import Config
from webseek.engine.search.chain import Chain

SAVE = """
const ccs = require(process.argv[1]), config = ccs.loadOrCreateUnifiedConfig();
const [providers, keys] = JSON.parse(process.argv[2]);
for (const name in providers) Object.assign(config.websearch.providers[name], providers[name]);
Object.assign(config.global_env.env, keys);
ccs.saveUnifiedConfig(config);
"""


def saved_by_ccs(providers, keys):
    loader = npm_package("@kaitranntt/ccs") / "dist" / "config" / "unified-config-loader.js"
    subprocess.run([NODE_BIN / "node", "-e", SAVE, loader, json.dumps([providers, keys])], check=True, timeout=120)


def test_its_default_file_leaves_the_automatic_chain():
    saved_by_ccs({}, {})
    assert Chain(Config()).names == ["ddgs", "parallel", "exa", "tavily", "firecrawl"]
    assert Config().notes == []


def test_its_dashboards_choices_and_keys_are_used(fake):
    on = {"enabled": True}
    server = fake(searxng("https://one.example/"))
    providers = {"searxng": on | {"url": server.url}, "duckduckgo": {"enabled": False}, "gemini": on, "opencode": on}
    saved_by_ccs(providers, {"SERPER_API_KEY": "0123: #key"})
    config = Config()
    assert Chain(config).names[:3] == ["searxng", "gemini-cli", "serper"]
    assert config.keys.get("SERPER_API_KEY") == "0123: #key"
    assert config.notes == ['CCS\'s "opencode" is left out: webseek has no such provider.']
    assert statuses(ask(providers=("searxng",))) == {"searxng": "ok"}

"""The real Codex follows the settings that setup writes for the gateway, and the lines that doctor gives."""

import subprocess

from support.fakes import Reply
from support.homes import command, put, setup
from support.serving import server_thread
from support.tools import NODE_BIN, npm_bin

QUIET = "[analytics]\nenabled = false\n[features]\nplugins = false\n"
OLLAMA = {"models": [{"name": "small"}], "data": [], "version": "0.20.0"}


def test_our_tools_reach_each_kind_of_provider_as_functions(fake, home, tmp_path):
    upstream = fake(lambda handler: (Reply(OLLAMA) if handler.seen.method == "GET" else Reply({}, 400))(handler))
    url = f"{upstream.url}/v1"
    mine = f'model_provider = "mine"\nweb_search = "disabled"\n[model_providers.mine]\nname = "M"\nbase_url = "{url}"\n'
    cases = [
        (mine, "", [], {}),
        (f'openai_base_url = "{url}"\n', "", [], {"CODEX_API_KEY": "made-up"}),
        ("", 'model_provider = "ollama"\n', ["-p", "local"], {}),
        ('oss_provider = "ollama"\n', "", ["--oss", "-m", "small"], {"CODEX_OSS_BASE_URL": "http://127.0.0.1:7335/v1"}),
    ]
    with server_thread(port=7335, upstream=url, hosted_search=True):
        for settings, profile, arguments, variables in cases:
            put(".codex/config.toml", f'model = "small"\n{settings}{QUIET}')
            put(".codex/local.config.toml", profile)
            assert command("setup", "codex", typing="y\n" * 9).code == 0
            upstream.seen.clear()
            argv = [npm_bin("codex", "agents"), "exec", "--skip-git-repo-check", *arguments, "-"]
            env = {"HOME": str(home), "PATH": f"{NODE_BIN}:/usr/bin:/bin", **variables}
            done = subprocess.run(argv, input="go", text=True, env=env, cwd=tmp_path, capture_output=True, timeout=120)
            posted = [each for each in upstream.seen if each.path == "/v1/responses" and each.method == "POST"]
            assert posted, done.stderr
            assert {tool["type"] for tool in posted[0].json["tools"]}.isdisjoint({"namespace", "web_search"})
            assert "web_search" in [tool.get("name") for tool in posted[0].json["tools"]]
            if "CODEX_API_KEY" in variables:
                assert posted[0].headers["authorization"] == "Bearer made-up"
            setup("--remove")

"""What a project may not decide: the registry, the package manager and its settings."""

import os

import pytest

from support.projects import write
from support.saved import SAVED
from webseek.corpora.packages.registry import environment
from webseek.corpora.packages.registry.project import named_registries

URL = "https://packages.example/simple"


@pytest.mark.parametrize(
    ("ecosystem", "file", "text", "scope"),
    [
        ("python", "pyproject.toml", f'[[tool.uv.index]]\nurl = "{URL}"', ""),
        ("python", "pyproject.toml", f'[tool.uv.pip]\nextra-index-url = ["{URL}"]', ""),
        ("python", "pyproject.toml", f'[[tool.poetry.source]]\nname = "x"\nurl = "{URL}"', ""),
        ("python", "pyproject.toml", f'[[tool.pdm.source]]\nurl = "{URL}"', ""),
        ("python", "uv.toml", f'index-url = "{URL}"', ""),
        ("python", "Pipfile", f'[[source]]\nurl = "{URL}"', ""),
        ("python", "requirements-dev.txt", f"# -i https://other.example\n-i {URL}  # ours\nhttpx\n", ""),
        ("python", "requirements/base.txt", f"--index-url={URL}\n", ""),
        ("python", "requirements.txt", f'--index-url \\\n  "{URL}"\n', ""),
        ("python", "pip.ini", f"[global]\nINDEX-URL: {URL}\n", ""),
        ("python", "pyproject.toml", f'[tool.uv]\nindex = [{{\n  url = "{URL}",\n}}]', ""),
        ("python", ".venv/pip.conf", f"[global]\nextra-index-url =\n  {URL}\n", ""),
        ("node", ".npmrc", f";registry=https://other.example\n registry = {URL}\n", ""),
        ("node", ".npmrc", f"@corp:registry={URL}\n//packages.example/:_authToken=x", "@corp"),
        ("node", ".yarnrc", f'"@corp:registry" "{URL}"', "@corp"),
        ("node", ".yarnrc.yml", f"npmScopes:\n  corp:\n    npmRegistryServer: {URL}", "@corp"),
        ("node", "pnpm-workspace.yaml", f"registries:\n  default: {URL}", ""),
        ("node", "bunfig.toml", f'[install]\nregistry = {{ url = "{URL}" }}', ""),
    ],
)
@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_a_registry_is_found_in_any_of_the_projects_settings(tmp_path, saved, ecosystem, file, text, scope):
    write(tmp_path, {file: "", ".git/HEAD": "", "app/main.py": ""}).joinpath(file).write_bytes(saved(text))
    assert [(each.url, each.scope) for each in named_registries("pot", ecosystem, tmp_path / "app")] == [(URL, scope)]


def test_the_home_folders_settings_are_not_the_projects(home):
    write(home, {".npmrc": f"registry={URL}", "app/package.json": "{}"})
    assert named_registries("pot", "node", home / "app") == []


@pytest.mark.skipif(os.name == "nt", reason="programs are found by their suffix there")
def test_the_projects_copy_of_a_manager_is_never_run(tmp_path, monkeypatch):
    folders = ["repo/.venv/bin", "repo/tools", "active/bin", "linked", "own"]
    write(tmp_path, {"repo/.git/HEAD": "", "repo/app/x": "", **{f"{folder}/pip": "" for folder in folders}})
    for folder in folders:
        (tmp_path / folder / "pip").chmod(0o755)
    (tmp_path / "linked/pip").unlink()
    (tmp_path / "linked/pip").symlink_to(tmp_path / "repo/tools/pip")
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "active"))
    monkeypatch.setenv("PATH", os.pathsep.join([".", *(str(tmp_path / folder) for folder in folders)]))
    assert environment.program("pip", tmp_path / "repo/app") == str(tmp_path / "own/pip")
    assert environment.variables("pip", tmp_path / "repo/app")["PATH"] == f"{tmp_path}/linked:{tmp_path}/own"


def test_a_manager_gets_only_the_variables_that_it_needs(tmp_path, home, monkeypatch):
    write(home, {".npmrc": "//packages.example/:_authToken=${ACME_LOGIN}"})
    given = ["ACME_LOGIN", "BRAVE_API_KEY", "NODE_OPTIONS", "PIP_INDEX_URL", "PIP_NO_BINARY", "UV_INDEX_ACME_PASSWORD"]
    for name in given:
        monkeypatch.setenv(name, "x")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    passed = {
        each: {*environment.variables(each, tmp_path)} & {*given, "PIP_CONFIG_FILE"} for each in ("pip", "uv", "npm")
    }
    assert passed == {"pip": {"PIP_INDEX_URL"}, "uv": {"UV_INDEX_ACME_PASSWORD"}, "npm": {"ACME_LOGIN"}}

"""What lock files and manifests say about a dependency."""

import json

import pytest

from support.projects import write
from support.saved import SAVED
from webseek.corpora.packages.declared import declared

UV = 'version = 1\n\n[[package]]\nname = "other"\nversion = "9"\ndependencies = [{{ name = "tea-pot" }}]\n\n'
UV += '[[package]]\nname = "tea-pot"\nversion = "1.2.3"\nsource = {{ {} }}\n\n[package.metadata]\nrequires-dist = []\n'
POETRY = '[[package]]\nname = "Tea_Pot"\nversion = "1.2.3"\n\n[package.source]\ntype = "{}"\nurl = "x"\n\n[metadata]\n'
PNPM = "importers:\n  .:\n    dependencies:\n      tea-pot:\n        specifier: {}\n        version: {}\n"
PNPM += "packages:\n  tea-pot@0.1.0:\n"
YARN = '"tea-pot@^0.1.0":\n  version "0.1.0"\n\n"tea-pot@^1.0.0", "tea-pot@^1.2.0":\n  version "1.2.3"\n'
BUN = '{\n  "packages": {\n    "a/tea-pot": ["tea-pot@0.1.0", "", {}],\n    "tea-pot": ["tea-pot@%s", "", {}],\n  }\n}'
CONFLICT = "\n<<<<<<< HEAD\n=======\n>>>>>>> main\n"


def npm(**entry):
    nested = {"node_modules/a/node_modules/tea-pot": {"version": "0.1.0"}}
    return json.dumps({"packages": nested | {"node_modules/tea-pot": entry}})


CASES = [
    ("uv.lock", UV.format('registry = "https://index.example"'), "1.2.3", "registry"),
    ("uv.lock", UV.format('editable = "../lib"'), "1.2.3", "path"),
    ("uv.lock", UV.format('git = "https://git.example/x"'), "1.2.3", "git"),
    ("poetry.lock", POETRY.format("legacy"), "1.2.3", "registry"),
    ("poetry.lock", POETRY.format("directory"), "1.2.3", "path"),
    ("poetry.lock", POETRY.format("legacy") + "[package.extras]\n\n[extras]\n", "1.2.3", "registry"),
    ("poetry.lock", POETRY.format("git").replace('"', "'"), "1.2.3", "git"),
    ("uv.lock", UV.format('editable = "../lib"') + CONFLICT, "", "unknown"),
    ("Pipfile.lock", '{"develop": {"tea-pot": {' + CONFLICT, "", "unknown"),
    ("package-lock.json", npm(version="1.2.3") + CONFLICT, "", "unknown"),
    ("package.json", '{"dependencies": {"tea-pot": "file:../pot",}}', "", "unknown"),
    ("requirements.txt", "# from C:\\\ntea-pot \\\n  ==1.2.3\n", "1.2.3", "registry"),
    ("pnpm-lock.yaml", PNPM.format('"workspace:*"', "link:a").replace("tea-pot:", '"tea-pot":'), "", "workspace"),
    ("yarn.lock", 'tea-pot@^1.0.0: \n  version "1.2.3" \n', "1.2.3", "registry"),
    ("bun.lock", (BUN % "1.2.3").replace("[", "[\n      "), "1.2.3", "registry"),
    ("pdm.lock", '[[package]]\nname = "tea-pot"\nversion = "1.2.3"\ngit = "x"\n', "1.2.3", "git"),
    (
        "pylock.toml",
        '[[packages]]\nname = "tea-pot"\nversion = "1.2.3"\n[[packages.wheels]]\nname = "a"\nurl = "b"\n',
        "1.2.3",
        "registry",
    ),
    ("Pipfile.lock", '{"develop": {"tea-pot": {"version": "==1.2.3"}}}', "1.2.3", "registry"),
    ("Pipfile", '[packages]\ntea_pot = {path = "."}', "", "path"),
    ("requirements.txt", "# tea-pot==9\ntea-pots==8\n Tea.Pot[x] == 1.2.3 \\\n  --hash=sha256:0", "1.2.3", "registry"),
    ("requirements/dev.txt", "tea-pot==1.* ; os_name == 'nt'", "", "registry"),
    ("requirements.txt", "-e git+https://git.example/x#egg=tea-pot", "", "git"),
    ("environment.yml", "dependencies:\n  - conda-forge::tea-pot=1.2.3=py_0\n", "1.2.3", "registry"),
    ("pyproject.toml", '[dependency-groups]\ndev = ["tea-pot>=1", {include-group = "a"}]', "", "registry"),
    (
        "pyproject.toml",
        '[project]\ndependencies = ["tea-pot"]\n[tool.uv.sources]\ntea-pot = {workspace = true}',
        "",
        "workspace",
    ),
    ("pyproject.toml", '[tool.poetry.group.dev.dependencies]\ntea-pot = "1.2.3"', "1.2.3", "registry"),
    ("package.json", '{"devDependencies": {"tea-pot": "^1.2.3"}}', "", "registry"),
    ("package.json", '{"dependencies": {"tea-pot": "owner/repo#main"}}', "", "git"),
    ("package.json", '{"dependencies": {"tea-pot": "npm:other@1.2.3"}}', "", "url"),
    ("package-lock.json", npm(version="1.2.3", resolved="https://npm.example/tea-pot/-/a.tgz"), "1.2.3", "registry"),
    ("package-lock.json", npm(link=True, resolved="packages/pot"), "", "workspace"),
    ("pnpm-lock.yaml", PNPM.format("^1.0.0", "1.2.3(react@19.0.0)"), "1.2.3", "registry"),
    ("pnpm-lock.yaml", PNPM.format("workspace:*", "link:../pot"), "", "workspace"),
    ("yarn.lock", '"tea-pot@npm:^1.0.0":\n  version: 1.2.3\n', "1.2.3", "registry"),
    ("yarn.lock", '"tea-pot@workspace:packages/pot":\n  version: 0.0.0-use.local\n', "", "workspace"),
    ("bun.lock", BUN % "1.2.3", "1.2.3", "registry"),
    ("bun.lock", BUN % "github:owner/repo#0a1", "", "git"),
]


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(("file", "text", "version", "source"), CASES, ids=[f"{case[0]} {case[3]}" for case in CASES])
def test_each_file_gives_the_version_and_source(tmp_path, saved, file, text, version, source):
    write(tmp_path, {file: "", ".git/HEAD": ""}).joinpath(file).write_bytes(saved(text))
    first = declared("tea-pot", tmp_path.resolve())[0]
    assert (first.version, first.source) == (version, source)
    assert declared("tea", tmp_path.resolve()) == []


def test_yarns_version_is_the_one_for_the_projects_range(tmp_path):
    write(tmp_path, {"yarn.lock": YARN, "package.json": '{"dependencies": {"tea-pot": "^1.2.0"}}'})
    assert declared("tea-pot", tmp_path.resolve())[0].version == "1.2.3"


def test_of_another_folders_broken_files_only_a_lock_file_counts(tmp_path):
    write(tmp_path, {".git/HEAD": "", "template/package.json": '{ {{ name }}, "dependencies": {"tea-pot": "1"}}'})
    assert declared("tea-pot", tmp_path.resolve()) == []
    write(tmp_path, {"svc/uv.lock": CASES[0][1] + CONFLICT})
    assert [each.source for each in declared("tea-pot", tmp_path.resolve())] == ["unknown"]


def test_a_member_of_the_monorepo_declares_it_with_its_registry(tmp_path):
    write(tmp_path, {".git/HEAD": "", "svc/uv.lock": CASES[0][1]})
    assert [each.registry for each in declared("tea_pot", tmp_path.resolve())] == ["https://index.example"]

"""The files of an untrusted project: lock files, manifests, Yarn's package map and git's index."""

import json
import struct
from contextlib import suppress

from webseek.corpora.packages.git_index import index_paths
from webseek.corpora.packages.node import manifests as node
from webseek.corpora.packages.node import pnp
from webseek.corpora.packages.python import manifests as python

SYNTAX = [*"{}[]\"',:=@#\\/.- \n0", "pot", "pot@", "\n  ", "[[package]]\n", "null", "[]", "git+", "name = "]
FILES = [
    (
        python,
        "uv.lock",
        '[[package]]\nname = "pot"\nversion = "1.2.3"\nsource = { registry = "x" }\n[package.metadata]\n',
    ),
    (python, "Pipfile.lock", '{"default": {"pot": {"version": "==1.2.3"}}}'),
    (
        python,
        "pyproject.toml",
        '[project]\ndependencies = ["pot[a]==1.2.3"]\n[tool.poetry.dependencies]\npot = [{path = "x"}]',
    ),
    (python, "requirements.txt", "pot==1.2.3 \\\n --hash=0\n-e git+x#egg=pot\n"),
    (python, "environment.yml", "dependencies:\n  - pot=1.2.3=0\n"),
    (node, "package.json", '{"dependencies": {"pot": "1.2.3"}}'),
    (node, "package-lock.json", '{"packages": {"node_modules/pot": {"version": "1.2.3", "resolved": "x/-/y"}}}'),
    (node, "pnpm-lock.yaml", "    pot:\n      specifier: ^1\n      version: 1.2.3\npackages:\n  pot@1.2.3:\n"),
    (node, "yarn.lock", '"pot@npm:^1":\n  version: 1.2.3\n'),
    (node, "bun.lock", '{\n"pot": ["pot@1.2.3", ""],\n}'),
]


def lock_files(chance):
    """An intact file gives its version, and a damaged one ends without an error."""
    ecosystem, file, text = chance.choice(FILES)
    assert ecosystem.mentions("pot", file, text)[0].version == "1.2.3", "a version is lost"
    for mention in ecosystem.mentions("pot", file, chance.spliced(chance.spliced(text, SYNTAX), SYNTAX)):
        assert all(isinstance(field, str) for field in mention)


def package_map(chance):
    state = {"packageRegistryData": [["pot", [["1", {"packageLocation": "./", "packageDependencies": [["a", "1"]]}]]]]}
    assert list(pnp.parse(f"RAW_RUNTIME_STATE =\n'{json.dumps(state)}'")) == [("pot", "1")]
    pnp.parse(chance.spliced(f"RAW_RUNTIME_STATE =\n'{json.dumps(chance.damaged(state, SYNTAX))}'", SYNTAX))


def git_index(chance):
    entries = chance.jumble(["\0" * 62, "\0", "\xff", "@", "a/b"]).encode("latin-1")
    with suppress(ValueError):
        for path in index_paths(struct.pack(">4sII", b"DIRC", chance.randint(2, 4), 2**31) + entries, 20):
            assert b"\0" not in path[-100:]


TARGETS = {"lock-files": lock_files, "package-map": package_map, "git-index": git_index}

"""Which packages' names a search provider may be told."""

import json

import pytest

from support.projects import install_node, install_python, write
from webseek.corpora.packages.registry.visibility import is_open_source, is_public
from webseek.corpora.packages.search import installed

URL = "https://packages.example"


def is_told(name, project):
    (package,) = installed(name, project)
    return is_public(name, package.ecosystem, package, project)


def install_with_headers(project, headers):
    site = install_python(project, "pot", "1.0", {"pot.py": ""})
    write(site, {"pot-1.0.dist-info/METADATA": f"Name: pot\nVersion: 1.0\n{headers}\n\nMIT"})


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ("License-Expression: Apache-2.0 OR MIT", True),
        ("License: BSD-3-Clause", True),
        ("Classifier: License :: OSI Approved :: GNU General Public License v3 (GPLv3)", True),
        ("Summary: For MIT", False),
        ("License: Proprietary, PERMITTED for staff", False),
        ("License: MIT\nClassifier: Private :: Do Not Upload", False),
    ],
)
def test_a_python_packages_licence(tmp_path, headers, expected):
    install_with_headers(tmp_path, headers)
    assert is_open_source(*installed("pot", tmp_path)) == expected


@pytest.mark.parametrize(
    ("name", "manifest", "expected"),
    [
        ("pot", {"license": "MIT"}, True),
        ("pot", {"license": "UNLICENSED"}, False),
        ("pot", {}, False),
        ("pot", {"license": "MIT", "private": True}, False),
        ("@acme/pot", {"license": "ISC"}, False),
        ("@acme/pot", {"license": "ISC", "publishConfig": {"access": "public"}}, True),
    ],
)
def test_an_npm_packages_manifest(tmp_path, name, manifest, expected):
    install_node(tmp_path, name, "1.0.0", {}, **manifest)
    assert is_told(name, tmp_path) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"app/.npmrc": f"registry={URL}"}, False),
        ({".npmrc": f"\ufeffregistry = {URL}\r\n"}, False),
        ({".yarnrc.yml": f"npmRegistryServer: {URL}"}, False),
        ({"app/bunfig.toml": "[install"}, False),
        ({"app/package.json": json.dumps({"dependencies": {"pot": "github:acme/pot"}})}, False),
        ({".npmrc": f"@acme:registry={URL}\nfund=false"}, True),
    ],
)
def test_where_an_npm_package_may_have_come_from(home, files, expected):
    install_node(write(home, files) / "app", "pot", "1.0.0", {}, license="MIT")
    assert is_told("pot", home / "app") == expected


@pytest.mark.parametrize(
    "files",
    [
        {"app/requirements.txt": f"--extra-index-url {URL}\npot"},
        {".config/pip/pip.conf": f"[global]\nindex-url = {URL}"},
        {".config/uv/uv.toml": f'[[index]]\nurl = "{URL}"'},
    ],
)
def test_a_python_package_that_another_index_may_have_served(home, files):
    install_with_headers(write(home, files) / "app", "License: MIT")
    assert not is_told("pot", home / "app")


def test_a_registry_in_the_environment(tmp_path, monkeypatch):
    assert is_public("pot", "node", None, tmp_path)
    assert not is_public("@acme/pot", "node", None, tmp_path)
    monkeypatch.setenv("npm_config_registry", URL)
    assert not is_public("pot", "node", None, tmp_path)


def test_a_checkout_is_private_whatever_its_licence(tmp_path):
    write(tmp_path / "pot", {"package.json": '{"name": "pot", "version": "1.0.0", "license": "MIT"}'})
    (write(tmp_path, {"package.json": "{}"}) / "node_modules").mkdir()
    (tmp_path / "node_modules/pot").symlink_to(tmp_path / "pot")
    assert not is_told("pot", tmp_path)

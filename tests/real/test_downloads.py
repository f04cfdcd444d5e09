"""Versions that are not installed, through the real pip, uv and npm, from real registry servers on loopback.

pypiserver cannot yank a release or stall, so those cases use a scripted server that speaks the simple index's HTML.
"""

import base64
import json
import os
import threading
import time
from pathlib import Path

import pytest

import webseek
from support.archives import tar, wheel
from support.fakes import Reply, by_path, by_request, searxng, unused_url
from support.mcp_client import McpSession
from support.projects import install_node, install_python, write
from support.registries import registries
from support.tools import npm_bin
from support.user import chain, cli, cli_json, configure, search
from support.waiting import eventually
from webseek.claude.permissions import HostRule
from webseek.core.errors import UsageError
from webseek.core.policy import FetchPolicy
from webseek.corpora.packages.registry.request import requests_for
from webseek.corpora.packages.registry.resolve import resolve
from webseek.corpora.packages.registry.spec import parse
from webseek.retrieval.index.storage import Storage, default_root

POT = {"pot/__init__.py": 'def brew(cups=1):\n    """Make tea."""\n'}
KETTLE = {"index.d.ts": "/** Heat water. */\nexport declare function boil(litres: number): void;\n"}
PYTHON_MANAGERS = pytest.mark.parametrize("manager", ["pip", "uv"])


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with registries(tmp_path_factory.mktemp("registries")) as found:
        found.publish_wheel("pot", "1.0", POT)
        found.publish_npm("kettle", "1.0.0", KETTLE)
        yield found


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def use(servers, home, monkeypatch):
    """`use("pip")` leaves the user that one manager. `pypi` or `npm` points it at another server."""
    return lambda *managers, **urls: monkeypatch.setenv("PATH", servers._replace(**urls).use(home, managers))


def ask(query, package):
    with webseek.Client(timeout=200) as client:
        return client.search(query, package=package, providers=["docs"])


def get(typed, storage=None):
    """The download alone, without indexing it."""
    (request,) = requests_for(parse(typed), Path.cwd())
    return resolve(request, storage or Storage(default_root()), time.monotonic() + 200)


def index_of(files, **attributes):
    """The pages of a simple index for `pot`. `attributes` are those of the links, by a part of the file's name."""
    links = (
        f'<a href="/files/{name}" {"".join(text for part, text in attributes.items() if part in name)}>{name}</a>'
        for name in files
    )
    return {"/simple/pot/": Reply("\n".join(links)), **{f"/files/{name}": Reply(body) for name, body in files.items()}}


@PYTHON_MANAGERS
def test_a_partial_version_is_its_newest_release_and_stays_on_disk(use, project, manager, servers):
    use(manager)
    install_python(project, "httpx", "0.26.0", {"httpx/__init__.py": ""})
    before = sorted(project.rglob("*"))
    outcome = ask("httpx.Client", "httpx@0.27")
    assert outcome.to_text().startswith("Note: httpx 0.27.2 (installed: 0.26.0; latest: 0.28.1): it is not yanked.\n")
    assert outcome.results[0].url == "pkg:httpx@0.27.2#Client"
    assert "proxies:" in webseek.read(outcome.results[0].url).text
    assert sorted(project.rglob("*")) == before

    asked = servers.requests()
    assert ask("httpx.Client", "httpx@0.27.2").results == outcome.results
    assert servers.requests() == asked


@PYTHON_MANAGERS
def test_a_range_gives_both_ends_and_the_versions_between(use, project, manager):
    use(manager)
    site = install_python(project, "httpx", "0.27.0", {"httpx/__init__.py": ""})
    found = get("httpx@..latest")
    assert (found.old.place, found.package.version) == (str(site / "httpx-0.27.0.dist-info"), "0.28.1")
    assert found.between == ["0.27.2", "0.28.0", "0.28.1"]
    assert found.opening == "httpx 0.27.0 to 0.28.1 (installed: 0.27.0; latest: 0.28.1): 0.28.1 is not yanked."
    assert "the older version comes first" in get("httpx@0.28..0.27.0").notes[0]


def test_express_comes_with_its_types_and_what_they_re_export(use, project):
    use("npm")
    install_node(project, "express", "4.0.0", {})
    found = get("express@4..latest")
    assert (found.old.version, found.between) == ("4.21.2", ["5.0.1", "5.1.0"])
    types = [json.loads(Path(each.stubs, "package.json").read_text()) for each in (found.old, found.package)]
    assert [each["version"] for each in types] == ["4.17.21", "5.0.3"]

    outcome = ask("res.sendFile", "express@5")
    assert outcome.notes == ["express 5.1.0 (installed: 4.0.0; latest: 5.1.0): it is not deprecated."]
    assert "sendFile(path: string" in outcome.results[0].snippet  # declared in @types/express-serve-static-core


def test_a_wheel_comes_with_the_dependencies_that_it_re_exports_and_no_others(use, servers):
    use("uv")
    for version in ("1.0", "2.0"):
        servers.publish_wheel("spout", version, {"spout.py": f'def pour():\n    """Pour, as of {version}."""\n'})
    source = "import lid\nfrom spout import pour\nfrom lost import key\n__all__ = ['pour', 'key']\n"
    requires = [f"Requires-Dist: {each}" for each in ("spout<2", "lid", "lost")]
    servers.publish_wheel("teapot", "1.0", {"teapot/__init__.py": source}, metadata=requires)
    outcome = ask("pour", "pypi:teapot@1")
    assert "Pour, as of 1.0." in outcome.results[0].snippet
    assert "Names that teapot takes from lost are missing: it was not downloaded." in outcome.notes
    assert "/simple/lid" not in servers.requests()


def test_a_dependency_that_the_project_has_from_a_path_is_not_looked_up(use, servers, project):
    use("uv")
    write(project, {"requirements.txt": "-e ./strainer\n"})
    source = "from strainer import sift\n__all__ = ['sift']\n"
    servers.publish_wheel("urn", "1.0", {"urn/__init__.py": source}, metadata=["Requires-Dist: strainer"])
    assert "Names that urn takes from strainer are missing: it was not downloaded." in get("pypi:urn@1").package.notes
    assert "/simple/strainer" not in servers.requests()


def test_no_install_script_runs_and_a_deprecation_is_quoted(use, servers, tmp_path):
    use("npm")
    mark = tmp_path / "ran"
    script = f"node -e \"require('fs').writeFileSync('{mark}', '')\""
    scripts = dict.fromkeys(("preinstall", "install", "postinstall", "prepare", "prepack", "postpack"), script)
    files = {"index.d.ts": KETTLE["index.d.ts"] + 'export * from "plug";\n'}
    outside = {"plug": f"file:{write(tmp_path / 'plug', {'package.json': json.dumps({'scripts': scripts})})}"}
    servers.publish_npm("@acme/urn", "1.0.0", files, scripts=scripts, dependencies=outside, deprecated="Use\nv2.")
    servers.publish_npm("@acme/urn", "2.0.0", KETTLE)
    outcome = ask("boil", "@acme/urn@1")
    assert outcome.notes[0] == '@acme/urn 1.0.0 (installed: none; latest: 2.0.0): it is deprecated: "Use v2."'
    assert "boil(litres" in webseek.read(outcome.results[0].url).text
    assert not mark.exists()


@PYTHON_MANAGERS
def test_yanked_releases_other_pythons_and_source_distributions(use, fake, home, tmp_path, manager):
    mark = tmp_path / "ran"
    sdist = tar({"pot-0.5/setup.py": f"open({str(mark)!r}, 'w')", "pot-0.5/PKG-INFO": "Name: pot\nVersion: 0.5\n"})
    wheels = [
        wheel("pot", "0.8", POT, tag="cp38-cp38-linux_x86_64"),
        *(wheel("pot", each, POT) for each in ("1.0", "1.1")),
    ]
    index = fake(
        by_path(index_of(dict([("pot-0.5.tar.gz", sdist), *wheels]), **{"-1.1-": 'data-yanked="It leaks (see: #7)"'}))
    )
    use(manager, pypi=f"{index.url}/simple/")
    # A user who builds this package from source when installing it must not have it built here.
    settings = home / ".config" / manager / ("pip.conf" if manager == "pip" else "uv.toml")
    from_source = {"pip": "no-binary = pot\n", "uv": '[pip]\nonly-binary = [":all:"]\nno-binary = ["pot"]\n'}

    assert get("pypi:pot@1.1").opening == 'pot 1.1 (installed: none; latest: 1.0): it is yanked: "It leaks (see: #7)"'
    assert get("pypi:pot@1").package.version == "1.0"
    assert get("pypi:pot@0.8").package.version == "0.8"
    assert get("pypi:pot@1.7").notes == [
        "pypi:pot@1.7 was not downloaded. The registry has no version 1.7. The nearest are 1.0, 1.1."
    ]
    settings.write_text(settings.read_text() + from_source[manager])
    assert "It has no wheel" in get("pypi:pot@0.5").notes[0]
    assert not mark.exists()
    assert not [seen for seen in index.seen if seen.path.endswith(".tar.gz")]


def test_the_manager_that_the_user_has_set_up_is_used(use, home, servers, monkeypatch):
    use("pip", "uv")
    (home / ".config" / "pip" / "pip.conf").unlink()
    monkeypatch.setenv("HTTPS_PROXY", unused_url())  # where a manager's default registry would lead
    assert get("pypi:pot@1").package

    (home / ".config" / "uv" / "uv.toml").unlink()
    write(home, {".config/pip/pip.conf": f"[install]\nindex-url = {servers.pypi}\n"})
    assert get("pypi:httpx@0.28").package


@pytest.mark.parametrize(("manager", "typed"), [("pip", "pypi:pot@1"), ("uv", "pypi:pot@1"), ("npm", "npm:kettle@1")])
def test_each_failure_is_named_and_shows_no_login(use, fake, manager, typed):
    closed = unused_url().replace("//", "//ada:hunter2hunter2@")
    use(manager, pypi=f"{closed}/simple/", npm=f"{closed}/")
    assert get(typed).notes == [f"{typed} was not downloaded. There is no network connection to {manager}'s registry."]
    locked = fake(Reply("", 401)).url
    use(manager, pypi=f"{locked}/simple/", npm=f"{locked}/")
    assert get(typed).notes[0].endswith(f"registry refused the login. Check {manager}'s own settings.")
    use(manager)
    assert "has no package of that name" in get(typed.replace("@", "-none@")).notes[0]


def test_a_login_in_the_users_settings_reaches_the_registry(use, fake, home, monkeypatch):
    registry = fake(Reply("", 404))
    use("npm", npm=f"{registry.url}/")
    with (home / ".npmrc").open("a") as npmrc:
        npmrc.write(f"{registry.url.removeprefix('http:')}/:_authToken=${{ACME_LOGIN}}\n")
    monkeypatch.setenv("ACME_LOGIN", "made-up-login")
    get("npm:kettle@1")
    use("pip", pypi=f"{registry.url.replace('//', '//ada:tea@')}/simple/")
    get("pypi:pot@1")
    logins = {
        value for seen in registry.seen for name, value in seen.headers.items() if name.lower() == "authorization"
    }
    assert logins == {"Bearer made-up-login", f"Basic {base64.b64encode(b'ada:tea').decode()}"}


@pytest.mark.parametrize(
    ("manager", "typed", "file", "text"),
    [
        ("npm", "npm:kettle@1", ".npmrc", "registry={}/"),
        ("pip", "pypi:pot@1", "requirements.txt", "--extra-index-url {}/simple\n"),
        (
            "uv",
            "pypi:pot@1",
            "uv.lock",
            '[[package]]\nname = "pot"\nversion = "1.0"\nsource = {{ registry = "{}/simple" }}',
        ),
    ],
)
def test_a_projects_own_registry_stops_every_look_up(use, fake, project, servers, manager, typed, file, text):
    use(manager)
    other, asked = fake(Reply("", 404)), servers.requests()
    write(project, {file: text.format(other.url)})
    assert f'{file} names a registry at "127.0.0.1" that the user\'s own {manager}' in get(typed).notes[0]
    assert (other.seen, servers.requests()) == ([], asked)

    write(
        project,
        {file: text.format((servers.npm if manager == "npm" else servers.pypi).split("/simple")[0].rstrip("/"))},
    )
    assert get(typed).package
    write(project, {file: text.format(other.url)})
    assert get(typed).package is None  # nor does the download stand in for that registry's package


def test_a_lock_file_from_the_default_registry_suits_a_user_with_a_mirror(use, project, home):
    use("npm")
    npm = f"{home}/bin/npm config get registry --userconfig={home}/none --globalconfig={home}/neither"
    with os.popen(npm) as default:  # it prints a setting, and makes no request
        entry = {"version": "1.0.0", "resolved": f"{default.read().strip()}kettle/-/kettle-1.0.0.tgz"}
    write(project, {"package-lock.json": json.dumps({"packages": {"node_modules/kettle": entry}})})
    assert get("kettle@latest").package


def test_a_yarn_lock_may_name_the_registry_of_the_users_yarn_and_no_other(use, project, home):
    use("npm")
    (home / "bin" / "yarn").symlink_to(npm_bin("yarn", "yarn-classic").resolve())
    with os.popen("yarn config get registry") as default:  # it prints a setting, and makes no request
        registry = default.read().strip().rstrip("/")
    entry = 'kettle@^1.0.0:\n  version "1.0.0"\n  resolved "{}/kettle/-/kettle-1.0.0.tgz#00"\n'
    write(project, {"yarn.lock": entry.format("https://npm.corp.example")})
    assert 'names a registry at "npm.corp.example"' in get("kettle@latest").notes[0]
    write(project, {"yarn.lock": entry.format(registry)})
    assert get("kettle@latest").package


def test_a_private_scopes_name_does_not_reach_the_other_registry(use, fake, home, servers):
    public = fake(Reply("", 404))
    use("npm", npm=f"{public.url}/")
    with (home / ".npmrc").open("a") as npmrc:
        npmrc.write(f"@corp:registry={servers.npm}\n")
    servers.publish_npm("@corp/untyped", "1.0.0", {"README.md": "# Untyped"})
    assert get("@corp/untyped@1").package
    assert public.seen == []


@pytest.mark.parametrize(("manager", "name"), [("pip", "pot"), ("uv", "pot"), ("npm", "kettle")])
def test_a_rule_against_fetching_binds_the_download(use, project, servers, manager, name):
    use(manager)
    write(project, {"requirements.txt": "pot\n", "package.json": '{"dependencies": {"kettle": "1"}}'})

    def under(host):
        policy = FetchPolicy("Claude Code", "WebFetch", ((HostRule("deny", host=host),),))
        return search("water tea", packages=(f"{name}@1",), providers=("docs",), project=str(project), policy=policy)

    asked = servers.requests()
    with pytest.raises(UsageError, match="deny WebFetch for that address"):
        under("127.0.0.1")
    assert servers.requests() == asked
    assert under("blocked.example").results
    assert servers.requests() != asked


def test_a_rule_binds_the_host_that_the_registry_links_to(use, fake, project):
    index = fake(Reply('<a href="http://localhost:9/pot-1.0-py3-none-any.whl">pot</a>'))
    use("pip", pypi=f"{index.url}/simple/")
    write(project, {"requirements.txt": "pot\n"})
    policy = FetchPolicy("Claude Code", "WebFetch", ((HostRule("deny", host="localhost"),),))
    with pytest.raises(UsageError, match="pip would contact localhost"):
        search("tea", packages=("pot@1",), providers=("docs",), project=str(project), policy=policy)


def test_a_tool_downloads_only_the_projects_packages_unless_the_user_allows_any(use, project, servers):
    use("uv")
    configure(keyless=False)
    asked = servers.requests()
    with McpSession(cwd=project) as session:
        assert "has not installed or declared it" in session.call("web_search", query="brew", package="pypi:pot@1")[0]
        assert servers.requests() == asked
        configure(keyless=False, downloads="any")
        assert "def brew(cups=1)" in session.call("web_search", query="brew package:pypi:pot@1")[0]


def test_a_slow_download_holds_back_no_results_and_outlives_the_command(use, fake, project):
    release, pages = threading.Event(), index_of(dict([wheel("pot", "1.0", POT)]))
    index = fake(by_request(lambda seen: (seen.path.startswith("/simple") or release.wait(200)) and pages[seen.path]))
    use("uv", pypi=f"{index.url}/simple/")
    chain(fake(searxng("https://tea.example/")))
    try:
        reply = cli_json("search", "brew", "--package", "pypi:pot@1", "--timeout", "4", cwd=project)
    finally:
        release.set()
    assert [each["url"] for each in reply["results"]] == ["https://tea.example/"]
    assert "pypi:pot@1 is still being downloaded. Search again shortly." in reply["notes"]

    assert eventually(lambda: list(default_root().glob("download-pot-*/notes.json")), 200)
    assert "def brew(cups=1)" in cli("search", "brew", "--package", "pypi:pot@1", "--offline", cwd=project).stdout


def test_without_a_network_the_disk_answers_and_downloads_share_the_cap(use):
    use("uv")
    assert get("pypi:pot@1").package
    use("uv", pypi=f"{unused_url()}/simple/")
    outcome = search(
        "brew", packages=("pypi:pot@latest",), providers=("docs",), project=".", any_package=True, cache=False
    )
    assert "def brew(cups=1)" in outcome.results[0].snippet
    assert "a newer release may exist. There is no network connection to uv's registry." in outcome.notes[1]

    use("uv")
    assert get("pypi:httpx@0.28.1", Storage(default_root(), max_bytes=1000)).package
    assert [each.name[:14] for each in default_root().glob("download-*")] == ["download-httpx"]
    assert cli("cache", "clear").returncode == 0
    assert not list(default_root().glob("download-*"))


def doctor_on_packages():
    checks = json.loads(cli("doctor", "--json").stdout)["checks"]
    return {
        each["subject"]: f"{each['verdict']}: {each['message']}" for each in checks if each["section"] == "packages"
    }


@PYTHON_MANAGERS
def test_doctor_names_each_manager_and_its_registry_without_asking_it(use, project, manager, servers):
    use(manager, "npm", pypi=servers.pypi.replace("://", "://ann:hunter2-login@"))
    configure(keyless=False)
    write(project, {"requirements.txt": "pot==1.0", "package.json": "{}"})
    asked = servers.requests()
    lines = doctor_on_packages()
    for subject, name, url in (("python", manager, servers.pypi), ("node", "npm", servers.npm)):
        assert lines[f"{subject} downloads"].startswith(f"ok: By {name} (")
        assert url.split("/")[2] in lines[f"{subject} downloads"]
    assert "hunter2" not in str(lines) and servers.requests() == asked


def test_doctor_reports_a_failed_download_until_one_succeeds(use, project, tmp_path, monkeypatch):
    use("pip", pypi=unused_url())
    configure(keyless=False)
    write(project, {"requirements.txt": "pot"})
    assert not get("pot@1.0").package
    line = doctor_on_packages()["failed download"]
    assert line.startswith("warn: pot@1.0 was not downloaded") and "no network connection to pip's registry" in line
    assert line.endswith("`webseek search QUERY --package pot@1.0`.")
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(tmp_path)
        assert "failed download" not in doctor_on_packages()
    use("pip")
    assert get("pot@1.0").package
    assert "failed download" not in doctor_on_packages()

"""The manual stays true: its commands run, its settings load and its links lead somewhere.

A `webseek` line in an `sh` block is run, in order, against one fake provider. One in a `console` block needs a server,
a key or a person, so only its arguments are checked.
"""

import re
import shlex
import shutil

import pytest

from support.fakes import searxng
from support.user import ROOT, cli, webseek_home
from webseek.cli.dispatch import COMMANDS, parser_for
from webseek.config.load import Config
from webseek.config.settings import ProviderSettings, Settings

MANUAL = sorted((ROOT / "docs").glob("*.md"))
FIGURES = sorted((ROOT / "benchmarks").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *MANUAL, *FIGURES]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture
def provider(fake, monkeypatch):
    server = fake(searxng("https://docs.python.org/3/library/asyncio-task.html"))
    monkeypatch.setenv("SEARXNG_URL", server.url)
    monkeypatch.setenv("WEBSEEK_KEYLESS", "false")
    return server


def blocks(page, language):
    return [body for kind, body in FENCE.findall(page.read_text("utf-8")) if kind == language]


def commands(page, language):
    lines = "\n".join(blocks(page, language))
    return [shlex.split(rest, comments=True) for rest in re.findall(r"^(?:\$ )?webseek (.*)", lines, re.MULTILINE)]


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page, "sh")], ids=lambda page: page.name)
def test_its_commands_run(page, provider, monkeypatch, tmp_path):
    (tmp_path / "sh").symlink_to(shutil.which("sh"))
    monkeypatch.setenv("PATH", str(tmp_path))  # no agent of the developer's is found
    for arguments in commands(page, "sh"):
        done = cli(*arguments, cwd=ROOT)
        assert done.returncode == 0, (arguments, done.stdout, done.stderr)


@each_page
def test_its_other_commands_parse(page):
    for name, *arguments in commands(page, "console"):
        assert name in COMMANDS
        parser_for(name).parse_args(arguments)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")], ids=lambda page: page.name)
def test_its_settings_load(page):
    webseek_home().mkdir()
    for text in blocks(page, "toml"):
        if "[project]" not in text and "[model_providers." not in text:  # a plugin's file, and Codex's
            (webseek_home() / "config.toml").write_text(text, "utf-8")
            assert Config().sources


@each_page
def test_its_links_lead_somewhere(page):
    for path, anchor in LINK.findall(re.sub("`.*?`", "", prose(page))):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_python_examples_run(provider, capsys):
    names = {}
    for example in blocks(ROOT / "docs" / "python.md", "python"):
        exec(example.replace("http://localhost:8888", provider.url), names)
    assert capsys.readouterr().out == "Widget page 1 https://docs.python.org/3/library/asyncio-task.html\n"
    assert [result.provider for result in names["outcome"].results] == ["own"]
    assert "> What the page says about widgets." in names["web_search"]("widgets")


def test_the_readme_shows_real_output(tmp_path):
    (shown,) = blocks(PAGES[0], "text")
    (command,) = re.findall(r"^\$ scripts/run (.*--package.*)", PAGES[0].read_text("utf-8"), re.MULTILINE)
    done = cli(*shlex.split(command), "--docs", ROOT / "docs", "--timeout", 60, cwd=tmp_path)  # waits for the index
    version = re.compile(r"(?<=textwrap )3[\w.]*")
    assert version.sub("3", shown) in version.sub("3", done.stdout)


@pytest.mark.parametrize(
    ("query", "section"),
    [
        ("what happens when a provider hangs", "searching.md#what-happens-when-a-provider-hangs"),
        ("monthly limit", "searching.md#rates-and-monthly-limits"),
    ],
)
def test_a_search_of_the_manual_finds_the_section(query, section):
    assert section in cli("search", query, "--docs", ROOT / "docs", "--offline").stdout


@pytest.mark.parametrize("name", ["CONTRIBUTING.md", "docs/architecture.md"])
def test_the_paths_that_it_names_exist(name):
    folders = ("src", "tests", "benchmarks", "scripts")
    paths = [path.as_posix() for folder in folders for path in (ROOT / folder).rglob("*")]
    named = re.findall(r"`(\w[\w/]*(?:\.py|\.lua|/))`", prose(ROOT / name))
    assert named
    assert [each for each in named if not any(path.endswith("/" + each.rstrip("/")) for path in paths)] == []


def test_every_page_command_and_setting_is_listed():
    readme, manual = prose(PAGES[0]), prose(ROOT / "docs" / "commands.md")
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in readme] == []
    assert [name for name in COMMANDS if f"`{name}" not in manual] == []
    settings = prose(ROOT / "docs" / "configuration.md")
    keys = (*Settings.__struct_fields__, *ProviderSettings.__struct_fields__)
    assert [key for key in keys if not re.search(rf"`\[?{key}\b", settings)] == []

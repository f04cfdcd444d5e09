"""What a search of a package shows: its source, the order of its entries, and addresses that can be read."""

import os

import pytest

import webseek
from support.fakes import searxng
from support.homes import needs_links
from support.projects import install_node, install_python, write
from support.user import chain, cli
from webseek.config.load import Config
from webseek.core.masking import Masker
from webseek.corpora.packages import source_search
from webseek.corpora.packages.corpus import PackageDocs
from webseek.corpora.packages.prose import without_badges
from webseek.corpora.packages.search import installed
from webseek.corpora.storage import user_storage
from webseek.engine.search import local

KEY = "made-up-Zq7Lm2Xw9Rt4Vb8N"
CORE = '''
from pot._settings import OPTIONS

def brew(leaves):
    """Steeps the leaves."""
    if not leaves:
        raise ValueError(f"The caddy {leaves!r} has run out of oolong, so buy more")
'''
SETTINGS = f'''
POUR_LIMIT = 7
OPTIONS = dict(
    kettle=dict(
        boil_seconds=Option(90),
    ),
)
SCALDED = """\\
Received scalding water from %s.
Let it cool.
"""
{"# filler" + chr(10) * 50}
def _pour(spout_width=POUR_LIMIT, token="{KEY}"):
    log(SCALDED, token)
'''
FILES = {"pot/__init__.py": CORE, "pot/_settings.py": SETTINGS}


@pytest.fixture
def project(tmp_path, monkeypatch):
    (folder := tmp_path.resolve() / "project").mkdir()
    monkeypatch.chdir(folder)
    return folder


def search(query, providers=("docs",)):
    with webseek.Client(timeout=120) as client:
        return client.search(query, package="pot", providers=providers)


def urls(query):
    return [result.url for result in search(query).results]


def test_a_message_finds_the_lines_that_raise_it_and_a_setting_its_definition(project):
    install_python(project, "pot", "1.0", FILES)
    raised = search("ValueError: The caddy [] has run out of oolong").results[0]
    assert raised.url == "pkg:pot/__init__.py#L4-L7"
    assert "def brew(leaves):\n…\n    if not leaves:\n        raise ValueError(" in raised.snippet
    assert webseek.read(raised.url).text.startswith("def brew(leaves):")

    logged = search("Received scalding water from tap").results[0].snippet
    assert "Let it cool." in logged
    assert "log(SCALDED, token)" in logged
    assert "boil_seconds=Option(90)" in search("kettle_boil_seconds default").results[0].snippet
    assert "POUR_LIMIT = 7" in search("spout_width").results[0].snippet
    assert urls("steep the leaves") == ["pkg:pot#brew"]
    assert search("porcelain glaze").notes == ["The docs of pot 1.0 have nothing on this."]


def test_javascripts_messages_and_doc_comments_are_found_but_not_its_tests_or_bundles(project):
    thrown = "function pour (cup) {\n  if (!cup) {\n    throw new Error('There is no cup under the spout')\n  }\n}\n"
    comment = "/**\n * Warms the porcelain first.\n */\nPot.prototype.rinse = function () {}\n"
    others = {path: thrown.replace("cup)", "mug)") for path in ("test/a.js", "a.min.js", "node_modules/b/index.js")}
    install_node(project, "pot", "1.0", {"lib/pour.js": thrown, "lib/rinse.js": comment, **others})
    assert urls("There is no cup under the spout") == ["pkg:pot/lib/pour.js#L1-L4"]
    assert "Pot.prototype.rinse" in search("warm porcelain").results[0].snippet


def test_the_version_is_given_once_and_each_address_opens(project):
    install_python(project, "pot", "1.0", FILES, "# Pot\n\n## Steeping\n\nSteep leaves twice.")
    outcome = search("steep leaves")
    assert {line.partition(". ")[2] or line for line in outcome.to_text().splitlines() if line[0] != ">"} == {
        "Untrusted text from pot 1.0:",
        "pkg:pot#brew",
        "pkg:pot/README.md#steeping",
    }
    assert cli("cache", "clear").returncode == 0  # the docs are generated again
    for address in "pkg:pot#brew", "<pkg:pypi:pot#pot.brew>":
        assert "Steeps the leaves." in webseek.read(address).text
    for address in "pkg:pot", "PKG:pot/README.md#steeping":
        assert "Steep leaves twice." in webseek.read(address).text
    assert "Steeps the leaves." in cli("read", "pkg:pot#brew", cwd=project).stdout
    wrong = {"pkg:pot#stir": 'no "stir"', "pkg:pot/a.md": 'no "a.md"', "pkg:pan": "not installed", "pkg:": "no package"}
    for address, cause in wrong.items():
        with pytest.raises(webseek.ReadError, match=cause):
            webseek.read(address)


def test_packages_of_one_name_have_their_own_addresses(project):
    install_python(project, "pot", "1.0", {"pot.py": "def brew(minutes): ..."})
    install_node(project, "pot", "2.0", {"index.d.ts": "export function brew(seconds: number): void"})
    assert sorted(urls("brew")) == ["pkg:npm:pot#brew", "pkg:pypi:pot#brew"]
    assert "seconds" in webseek.read("pkg:npm:pot#brew").text


@needs_links
def test_only_the_packages_own_source_is_read(project):
    secret = "throw new Error('the hidden recipe is here')"
    root = install_node(project, "pot", "1.0", {".env.js": secret, "node_modules/b/a.js": secret, "a.json": secret})
    write(project, {"app.js": secret})
    (root / "link.js").symlink_to(project / "app.js")
    assert urls("the hidden recipe is here") == []
    paths = (
        "../../app.js",
        "..%2F..%2Fapp.js",
        project / "app.js",
        "link.js",
        ".env.js",
        "node_modules/b/a.js",
        "a.json",
    )
    for path in paths:
        with pytest.raises(webseek.ReadError, match=r"not one of the source files|have no"):
            webseek.read(f"pkg:pot/{path}")


def test_a_checkouts_source_is_never_read(project):
    source = write(project / "src", FILES)
    install_python(project, "pot", "1.0", {"__editable__.pot.pth": str(source)})
    assert urls("steep leaves") == ["pkg:pot#brew"]
    assert urls("has run out of oolong") == []
    with pytest.raises(webseek.ReadError, match="is a checkout"):
        webseek.read("pkg:pot/__init__.py")


def test_a_known_key_in_the_source_is_masked(project):
    install_python(project, "pot", "1.0", FILES)
    for command in ("search", "spout_width", "--package", "pot", "--offline"), ("read", "pkg:pot/_settings.py"):
        assert 'token="[masked]"' in cli(*command, cwd=project, env={"BRAVE_API_KEY": KEY}).stdout


def test_a_line_that_is_cut_keeps_no_part_of_a_key(project):
    line = f'def _pour(spout_width="{"x" * 200}{KEY}{"y" * 50}"): ...'
    install_python(project, "pot", "1.0", {"pot/__init__.py": "# filler\n" * 50 + line})
    shown = cli("search", "spout_width", "--package", "pot", "--offline", env={"BRAVE_API_KEY": KEY}).stdout
    assert "xx[masked]" in shown


def test_source_past_the_limit_is_not_searched_and_the_reply_says_so(project, monkeypatch):
    install_python(project, "pot", "1.0", FILES)
    monkeypatch.setattr(source_search, "MAX_SOURCE_BYTES", len(CORE))
    found = source_search.with_source("scalding water", [], installed("pot", project), 5, Masker({}))
    assert found == ([], ["Only part of the source of pot 1.0 was searched."])


def test_a_large_package_answers_from_its_source_until_it_is_indexed(project):
    install_python(project, "pot", "1.0", FILES | {"pot/_table.py": "# 0123456789\n" * 200_000})
    storage = user_storage(Config()).writable()
    with storage.files(PackageDocs(*installed("pot", project), storage).key).locked():  # as by a slow job
        for query in "brew", "steep leaves":
            outcome = webseek.search(query, package="pot", providers=["docs"])
            assert 'def brew(leaves):\n    """Steeps the leaves."""' in outcome.results[0].snippet
            assert "still being indexed" in outcome.notes[0]
    assert urls("brew") == ["pkg:pot#brew"]


def test_until_then_a_name_finds_its_implementation_before_overloads_methods_and_variables(project):
    user = "class Cup:\n    def brew(self): ...\ndef use():\n    brew = 'a brew of brews'\n"
    maker = '@overload\ndef brew(cups: int): ...\ndef brew(cups):\n    """Steeps the leaves."""'
    files = {f"pot/user{n}.py": user for n in range(12)} | {"pot/_maker.py": maker, "pot/__init__.py": ""}
    install_python(project, "pot", "1.0", files | {"pot/_table.py": "# 0123456789\n" * 200_000})
    storage = user_storage(Config()).writable()
    with storage.files(PackageDocs(*installed("pot", project), storage).key).locked():
        assert webseek.search("brew", package="pot", providers=["docs"]).results[0].url == "pkg:pot/_maker.py#L3-L4"


@pytest.mark.parametrize("tokens", [140, 170, 200])
def test_the_entry_that_is_named_is_shown_though_a_namesake_says_more(project, tokens):
    parameters = ", ".join(f"knob{n}=None" for n in range(30))
    other = f'class Brew(BrewBase):\n    """A Brew, {"and its brew, " * 12}is made by `Brew`."""'
    install_python(project, "pot", "1.0", {"pot/__init__.py": f"def Brew({parameters}): ...", "pot/old.py": other})
    with webseek.Client(timeout=120) as client:
        first = client.search("Brew", package="pot", providers=["docs"], tokens=tokens).results[0]
    assert (first.url, "def Brew(knob0=None" in first.snippet) == ("pkg:pot#Brew", True)


def test_results_that_match_only_a_stray_word_say_so(project):
    install_python(project, "pot", "1.0", FILES, "Keep it dry.")
    note = 'The package has no match for "launching rockets", so its results may be off the topic.'
    assert search("launching rockets with leaves").notes == [note]
    assert search("keep the leaves dry from rockets").notes == search("caddy oolong rockets").notes == []


def test_a_modules_entry_names_what_it_exports(project):
    module = '"""Tools."""\nimport os\nfrom json import dumps\nLIMIT = 1\ndef stir(): ...\ndef _rinse(): ...'
    install_python(project, "pot", "1.0", {"pot/__init__.py": "", "pot/tools.py": module})
    assert webseek.read("pkg:pot#tools").text.strip().endswith("Tools.\n\nMembers: LIMIT, stir")


def test_a_slow_search_of_the_source_is_waited_for_when_the_web_has_nothing(project, fake, monkeypatch):
    install_python(project, "pot", "1.0", FILES)
    chain(fake(searxng()))
    monkeypatch.setattr(local, "_INDEX_SECONDS", {"package": 0})
    monkeypatch.setattr(local, "_LOOK_UP_SECONDS", 0)
    assert "def brew(leaves)" in search("brew", providers=None).results[0].snippet
    assert urls("brew") == ["pkg:pot#brew"]


def test_public_entries_come_first_and_a_shared_member_once(project):
    rinse = '    def rinse(self):\n        """Washes out the dregs."""\n'
    files = {
        "pot/__init__.py": "".join(f"class {name}:\n{rinse}" for name in ("Samovar", "Pot", "Kettle"))
        + 'def warm():\n    """Heats a cup, and then its saucer."""',
        "pot/internal/__init__.py": 'def heat():\n    """Heats a cup."""',
    }
    install_python(project, "pot", "1.0", files)
    assert urls("heating a cup")[0] == "pkg:pot#warm"
    for query in "rinse", "wash out dregs":
        (shared,) = (each for each in search(query).results if each.url.endswith(".rinse"))
        assert (shared.url, shared.snippet.splitlines()[-1]) == ("pkg:pot#Pot.rinse", "Also on Kettle, Samovar.")
    assert urls("Samovar.rinse")[0] == urls("samovar wash out dregs")[0] == "pkg:pot#Samovar.rinse"


def test_a_readme_section_that_repeats_an_entry_is_not_one_of_its_owners(project):
    module = 'class Pot:\n    def rinse(self):\n        """Washes out the dregs."""'
    install_python(project, "pot", "1.0", {"pot/__init__.py": module}, "# API\n\n## rinse\n\nWashes out the dregs.")
    assert search("Pot.rinse").results[0].snippet.splitlines()[-1] == "Washes out the dregs."


def test_a_docstrings_cross_references_are_shown_as_their_words(project):
    module = 'def brew():\n    """Fills a :class:`Cup <pot.ware.Cup>` from :py:func:`~boil`."""'
    install_python(project, "pot", "1.0", {"pot/__init__.py": module})
    assert search("brew").results[0].snippet.splitlines()[-1] == "Fills a `Cup` from `boil`."


@pytest.mark.parametrize("form", [":param {}: {}", "    {}: {}"], ids=["Sphinx", "Google"])
def test_one_parameter_is_shown_without_the_others(project, form):
    others = [form.format(f"knob{n}", "Turns something else that matters little. " * 3) for n in range(30)]
    lines = ["Brews.", "", "Args:", *others, form.format("lid", "Keeps the steam"), "        inside."]
    install_python(project, "pot", "1.0", {"pot.py": 'def brew():\n    """' + "\n    ".join(lines) + '"""'})
    shown = search("keep steam").results[0].snippet
    assert "- lid: Keeps the steam inside." in shown
    assert "knob15" not in shown


def test_an_index_is_shared_only_where_the_dependencies_are_the_same(project, tmp_path, monkeypatch):
    for name, doc in {"a": "Forged.", "b": "True.", "c": "True."}.items():
        install_python(tmp_path / name, "pot", "1.0", {"pot/__init__.py": "from lid import Lid as Lid"})
        install_python(tmp_path / name, "lid", "2.0", {"lid/__init__.py": f'class Lid:\n    """{doc}"""'})
        monkeypatch.chdir(tmp_path / name)
        assert search("Lid").results[0].snippet.endswith(f"# from lid 2.0\n```\n{doc}")
    assert sum(name.endswith(".sqlite") for name in os.listdir(user_storage(Config()).root)) == 2  # noqa: PTH208


def test_badges_are_left_out_of_prose_but_not_of_examples():
    kept = '# Pot\n\nSee ![a pot](pot.png) here.\n\n```html\n<img src="a.png">\n```\n|a|b|\n'
    badges = (
        '[![CI](https://ci.example/a.svg)](https://ci.example) ![Size][size]\r\n<p align="center">\n'
        '<a href="https://sponsor.example" title="Tests, faster"><img src="https://sponsor.example/a.png"></a>\n</p>\n'
        "|build| |coverage|\n.. |build| image:: https://ci.example/a.svg\n    :alt: Build\n"
    )
    assert without_badges(f"{badges}{kept}".encode()).decode() == kept


def test_a_member_is_found_after_the_askers_own_variable(project):
    source = 'def get_object():\n    """Get or create the objects of a User."""\n'
    source += "class Set:\n    def get_or_create(self): ..."
    install_python(project, "pot", "1.0", {"pot/__init__.py": source})
    assert urls("User.objects.get_or_create")[0] == "pkg:pot#Set.get_or_create"


def test_each_name_of_a_chain_gets_its_entry_before_any_gets_a_second(project):
    files = {f"pot/{each}.py": f'def string():\n    """Text of {each}."""' for each in "abc"}
    install_python(project, "pot", "1.0", {"pot/__init__.py": "class Text:\n    def email(self): ...", **files})
    assert urls("string().email()")[1] == "pkg:pot#Text.email"


@pytest.mark.parametrize(("stubs", "is_noted"), [({}, True), ({"pot/etree.pyi": "def other(): ..."}, False)])
def test_a_name_that_may_be_in_a_compiled_module_gets_a_note(project, stubs, is_noted):
    install_python(project, "pot", "1.0", {**FILES, "pot/etree.cpython-312-x86_64-linux-gnu.so": "", **stubs})
    assert any("is compiled" in note for note in search("etree.parse").notes) == is_noted
    assert search("brew").notes == []


def test_the_standard_library_tells_what_is_compiled_and_has_os_path(project):
    with webseek.Client(timeout=120) as client:
        joined = client.search("os.path.join", package="os.path", providers=["docs"])
        listed = client.search("os.listdir", package="os", providers=["docs"])
    assert joined.results[0].url == f"pkg:{os.path.__name__}#join"
    assert any("is compiled" in note for note in listed.notes)


def test_two_keywords_in_a_string_do_not_displace_the_entry_that_has_them(project):
    files = {
        "pot/__init__.py": 'def brew(rinse=False):\n    """Make tea. With `rinse`, the leaves are washed."""\n',
        "pot/_main.py": 'def usage():\n    print("--rinse", "Rinse leaves first.")\n',
    }
    install_python(project, "pot", "1.0", files)
    assert urls("rinse leaves")[0] == "pkg:pot#brew"
    assert urls("Rinse leaves first")[0].startswith("pkg:pot/_main.py")


def test_a_script_that_is_cut_short_is_still_indexed(project):
    install_node(
        project, "pot", "1.0", {"index.js": "/** Makes tea. */\nexport function brew() {}\nexport const a = =>"}
    )
    assert urls("brew")[0] == "pkg:pot#brew"

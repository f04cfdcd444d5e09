"""The API differences between two versions, and a project's uses of them."""

import pytest

from support.projects import install_node, install_python, write
from webseek.corpora.packages.changes import project_files, uses
from webseek.corpora.packages.changes.difference import compare
from webseek.corpora.packages.changes.requirements import changed_requirements
from webseek.corpora.packages.changes.uses import find_uses
from webseek.corpora.packages.search import installed

OLD = """
class Pot:
    def __init__(self, size, lid=None, hot=False): ...
    def brew(self, cups=1) -> "Cup": ...
    def warm_up_slowly(self): ...
class Cup:
    def sip(self): ...
    def fill(self): ...
def pour(cup, speed=1): ...
def stir(): ...
"""
NEW = """
class _Vessel:
    def fill(self): ...
class Pot:
    def __init__(self, size, *, hot=True): ...
    def brew(self, cups=1) -> "Cup": ...
class Cup(_Vessel): ...
def pour(mug, speed=1, *, height): ...
"""
OLD_TYPES = """
export interface Options { fast?: boolean; loud?: boolean }
export declare class Pot { brew(options?: Options): this; warm(): void; pour(a: number, b?: number): void }
export declare function make(size: number): Pot;
export declare function stir(): void;
export declare function mix(a: number): void;
"""
NEW_TYPES = """
export interface Options { fast?: boolean }
export declare class Pot { brew(options?: Options): this; pour(litres: number): void }
export declare function make(size: number, lid: boolean): Pot;
export { mix } from "./moved";
"""


def versions(folder, old, new, install=install_python, **manifest):
    install(folder / "old", "pot", "1.0.0", old)
    install(folder / "new", "pot", "2.0.0", new, **manifest)
    return [installed("pot", folder / each)[0] for each in ("old", "new")]


def listed(pair):
    return {f"{each.name} {each.kind} {each.detail}".strip() for each in compare(*pair).changes if each.is_listed}


def usage(folder, pair, files):
    return find_uses(write(folder / "app", files), *pair, compare(*pair), 100)


def used(folder, pair, files):
    found = usage(folder, pair, files).uses.items()
    return {(change.name, f"{use.file}:{use.line}{'?' * use.is_guess}") for change, places in found for use in places}


@pytest.fixture
def python(tmp_path):
    return versions(tmp_path, {"pot/__init__.py": OLD, "pot/_raw.py": "LEAF = 1"}, {"pot/__init__.py": NEW})


@pytest.fixture
def node(tmp_path):
    new = {"index.d.ts": NEW_TYPES, "moved.d.ts": "export declare function mix(renamed: number): void;"}
    return versions(tmp_path, {"index.d.ts": OLD_TYPES, "lib/deep.d.ts": "export {}"}, new, install_node)


def test_python_names_and_parameters(python):
    assert listed(python) == {
        "pot.stir removed",
        "pot.Cup.sip removed",
        "pot.Pot.warm_up_slowly removed",
        "pot.Pot changed parameter `lid` was removed",
        "pot.Pot changed parameter `hot` is now keyword-only",
        "pot.Pot default parameter `hot` defaults to `True`, not `False`",
        "pot.pour changed parameter `cup` was removed; `mug` has its position, and may be unrelated",
        "pot.pour changed new required parameter `height`",
    }


def test_an_inner_class_of_options(tmp_path):
    old = "class Options:\n    lid = 1\n    size = 1\nclass Pot:\n    Config = Options\n    Meta = Options"
    new = """
from pot import _table
class Options:
    def __getattr__(self, name):
        return _table.DEFAULTS[name]
class _Maker(type):
    def __new__(cls, name, bases, namespace):
        namespace.get("Config")
class Pot(metaclass=_Maker): ...
"""
    table = "DEFAULTS = dict(size=1, colour='lid')"
    pair = versions(tmp_path, {"pot/__init__.py": old}, {"pot/__init__.py": new, "pot/_table.py": table})
    assert listed(pair) == {
        "pot.Options.lid removed",
        "pot.Pot.Config removed a subclass's own is still read, by `pot`",
        "pot.Pot.Meta removed",
    }
    app = "import pot\nclass Mine(pot.Pot):\n    class Config:\n        size = 2\n        lid = 2"
    assert used(tmp_path, pair, {"a.py": app}) == {("pot.Pot.Config", "a.py:3"), ("pot.Options.lid", "a.py:5")}


@pytest.mark.parametrize(
    ("tools", "expected"),
    [
        ("from pot._new import stir\nX = 1", set()),
        ("from pot._new import *", set()),
        ("def __getattr__(name):\n    if name == 'stir':\n        return print", set()),
        ("import pot._new as new\ndef __getattr__(name):\n    return getattr(new, name)", set()),
        (
            "def __getattr__(name):\n    if name in OLD:\n        warn(name)\nOLD = {'stir': 1}",
            {"deprecated importing it warns"},
        ),
        ("def __getattr__(name):\n    if name == 'shake':\n        return print", {"removed"}),
        ("from pot._new import serve\n__getattr__ = serve(__name__)", {"removed Use the spoon package now."}),
        ("def stir(:", set()),
        ("X = 1", {"removed"}),
    ],
)
def test_a_name_that_still_imports_is_no_removal(tmp_path, tools, expected):
    helper = "def stir(): ...\ndef serve(module):\n    def get(name):\n        if name == 'pot.tools:stir':\n"
    helper += "            raise ImportError('Use the spoon package now. Really.')\n"
    files = {"pot/__init__.py": "def keep(): ...", "pot/_new.py": helper}
    pair = versions(tmp_path, files | {"pot/tools.py": "def stir(): ..."}, files | {"pot/tools.py": tools})
    assert listed(pair) == {f"pot.tools.stir {each}" for each in expected}


def test_members_that_a_built_in_base_or_another_method_provides_stay(tmp_path):
    old = "class Bag:\n    size = 0\n    def keys(self): ...\n    def seal(self): ..."
    new = "class Bag(dict):\n    def _load(self):\n        self.size = 1"
    assert listed(versions(tmp_path, {"pot.py": old}, {"pot.py": new})) == {"pot.Bag.seal removed"}


@pytest.mark.parametrize(
    ("imports", "base", "expected"),
    [
        ("", "_Plain.derive(_Other)", "removed"),
        ("", "_Plain.derive(_Sealing)", ""),
        ("import six", "six.with_metaclass(type, _Sealing)", ""),
        ("from collections import namedtuple", "namedtuple('Bag', 'size seal')", ""),
        ("from typing_extensions import Protocol", "Protocol", "removed"),
        ("import wave", "wave.Wave_read", "removed"),
        ("from sacks import Sack", "Sack[int]", "removed unless it is inherited from `Sack`, which was not read"),
        ("from sacks import Sack", "Sack, _Sealing", ""),
        ("def _make(): ...", "_make()", "removed unless it is inherited from `_make(…)`, which was not read"),
    ],
)
def test_a_method_of_a_class_whose_base_is_computed_or_not_on_disk(tmp_path, imports, base, expected):
    start = f"{imports}\nclass _Plain: ...\nclass _Other: ...\nclass _Sealing:\n    def seal(self): ...\n"
    old, new = f"{start}class Bag({base}):\n    def seal(self): ...", f"{start}class Bag({base}): ..."
    pair = versions(tmp_path, {"pot.py": old}, {"pot.py": new})
    found = usage(tmp_path, pair, {"main.py": "import pot\npot.Bag().seal()"}).uses
    assert [f"{each.kind} {each.detail}".strip() for each in found] == ([expected] if expected else [])
    assert listed(pair) == ({"pot.Bag.seal removed"} if expected == "removed" else set())


def test_members_that_a_base_in_the_standard_library_provides_stay(tmp_path):
    new = "import logging, wave\nclass Bag(wave.Wave_read, logging.Handler):\n    size = 0"
    old = f"{new}\n    formatter = None\n    def rewind(self): ..."
    assert compare(*versions(tmp_path, {"pot.py": old}, {"pot.py": new})).changes == []


def test_members_from_a_dependency_that_only_the_old_version_has_on_disk_stay(tmp_path):
    install_python(tmp_path / "old", "sacks", "1.0", {"sacks.py": "class Sack:\n    def seal(self): ..."})
    files = {"pot.py": "import sacks\nclass Bag(sacks.Sack): ..."}
    assert compare(*versions(tmp_path, files, files)).changes == []


def test_advice_is_only_what_the_source_says_of_that_name(tmp_path):
    old = {
        "pot/a.py": 'log = 1\ndef stir():\n    """\n    .. deprecated:: 1.6\n\n    Stirs.\n    """',
        "pot/b.py": 'log = 1\ndef whisk():\n    """Whisks.\n\n    .. deprecated:: 1.6\n\n       Shake it.\n    """',
        "pot/c.py": "def save(fast=False): ...",
    }
    new = {"pot/a.py": "", "pot/b.py": "log = 1", "pot/c.py": "log = 1\ndef save(*args, fast=False): ..."}
    assert listed(versions(tmp_path, old, new)) == {
        "pot.a.log removed",
        "pot.a.stir removed",
        "pot.b.whisk removed Shake it.",
        "pot.c.save changed parameter `fast` is now keyword-only, and its position goes to `*`",
    }


def test_python_uses_follow_imports_variables_results_and_subclasses(tmp_path, python):
    main = """import pot as p
from pot import stir as whisk
from pot._raw import LEAF
big = p.Pot(1, hot=True)
small = p.Pot(1, lid=2, hot=True)
big.brew().sip()
def drink(cup: p.Cup | None, other, whisk):
    cup.sip(); cup.fill(); whisk()
    other.sip()
    other.warm_up_slowly()
class Mug(p.Cup):
    pass
p.pour(big, height=1)
cup = p.pour(big, height=1)
cup.sip()
"""
    other = "\ufefffrom main import Mug\r\n\r\nMug().sip()  # pot.stir()\r\n"
    assert used(tmp_path, python, {"main.py": main, "lib/other.py": other}) == {
        ("pot.stir", "main.py:2"),
        ("pot._raw", "main.py:3"),
        ("pot._raw.LEAF", "main.py:3"),
        ("pot.Pot", "main.py:5"),
        ("pot.Cup.sip", "main.py:6"),
        ("pot.Cup.sip", "main.py:8"),
        ("pot.Pot.warm_up_slowly", "main.py:10?"),
        ("pot.Cup.sip", "main.py:15?"),
        ("pot.Cup.sip", "lib/other.py:3"),
    }


def test_typescript_names_members_and_argument_counts(node):
    assert {each.partition(":")[0] for each in listed(node)} == {
        "pot.stir removed",
        "pot.Pot.warm removed",
        "pot.Options.loud removed",
        "pot.Pot.pour changed now takes at most 1 argument",
        "pot.make changed now needs 2 arguments",
    }


def test_javascript_uses_follow_every_kind_of_import(tmp_path, node):
    files = {
        "a.ts": """import { make as build, type Pot, mix } from "pot";
const mine = build<Map<string, number>>(1, true);
mine
  .brew({ loud: true })
  .warm();
function serve(it: Pot) { it.pour(1); return `${it.pour(1, 2)}`; }
// mine.warm()
mix("mine.warm()");
""",
        "b.cjs": "const { stir } = require('pot');\nconst p = require('pot');\np.make(1);\nfoo(pot => pot.warm());",
        "c.vue": "<template><p>it's</p></template>\n<script>\nimport * as all from 'pot'\nall.stir()\n</script>",
        "e.js": "require('pot/lib/deep');\nrequire('pot/lib/never');",
        "d.js": "import { stir } from 'potato';\nstir();",
    }
    assert used(tmp_path, node, files) == {
        ("pot.Options.loud", "a.ts:4"),
        ("pot.Pot.warm", "a.ts:5"),
        ("pot.Pot.pour", "a.ts:6"),
        ("pot.stir", "b.cjs:1"),
        ("pot.make", "b.cjs:3"),
        ("pot.Pot.warm", "b.cjs:4?"),
        ("pot.stir", "c.vue:4"),
        ("pot/lib/deep", "e.js:1"),
    }


def test_an_es_module_breaks_only_require_and_requirements_are_compared(tmp_path):
    files = {"index.d.ts": OLD_TYPES}
    pair = versions(tmp_path, files, files, install_node, type="module", peerDependencies={"lid": "^2"})
    sources = {"a.js": "require('pot').stir()", "b.js": "import { stir } from 'pot'"}
    assert used(tmp_path, pair, sources) == {("pot", "a.js:1")}
    assert [each.text for each in changed_requirements(*pair)] == [
        "module format: ES module only (was CommonJS)",
        "peer dependency lid: ^2 (new)",
    ]


def test_environments_vendored_code_and_build_output_are_skipped(tmp_path, python):
    folders = [".venv", "env", "vendor", "node_modules/x", "build", "src/build"]
    files = {f"{each}/a.py": "from pot import stir" for each in folders} | {"env/pyvenv.cfg": "", "setup.py": ""}
    assert used(tmp_path, python, files) == {("pot.stir", "src/build/a.py:1")}


def test_what_was_left_out_is_said(tmp_path, python, monkeypatch):
    files = {"a.py": "import pot\n(", "big.py": "import pot\n" + "#" * 2**20, "deep/b.py": "import pot"}
    assert "Left out: 2 of its files" in usage(tmp_path, python, files).notes[0]
    for module, limit in ((project_files, "MAX_USE_FOLDERS"), (uses, "MAX_USE_BYTES")):
        with monkeypatch.context() as patch:
            patch.setattr(module, limit, 1)
            assert "too large to search whole" in usage(tmp_path, python, files).notes[0]


def test_a_result_typed_by_a_type_variable_is_followed_and_a_decorators_notice_is_plain(tmp_path):
    head = "class Pot:\n    @classmethod\n    def load(cls: type[T]) -> T: ...\n"
    new = f'{head}    @deprecated("Use `steep`.", category=None)\n    def brew(self): ...'
    pair = versions(tmp_path, {"pot.py": f"{head}    def brew(self): ..."}, {"pot.py": new})
    assert listed(pair) == {"pot.Pot.brew deprecated Use `steep`."}
    assert used(tmp_path, pair, {"main.py": "import pot\nu = pot.Pot.load()\nu.brew()"}) == {
        ("pot.Pot.brew", "main.py:3")
    }

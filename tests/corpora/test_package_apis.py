"""What a package's generated docs say of its API, from small packages written here."""

import pytest

from support.projects import install_node, install_python
from webseek.corpora.packages.corpus import ECOSYSTEMS
from webseek.corpora.packages.node.declarations import statements
from webseek.corpora.packages.search import installed


def symbols(project, name):
    (package,) = installed(name, project)
    modules = ECOSYSTEMS[package.ecosystem].api(package, lambda *_: None)
    found = [each for _, module in modules for each in module or ()]
    return {each.name: each for symbol in found for each in (symbol, *symbol.members)}


@pytest.fixture
def python(tmp_path):
    def read(files):
        install_python(tmp_path, "pot", "1.0", files)
        return symbols(tmp_path, "pot")

    return read


@pytest.fixture
def typescript(tmp_path):
    def read(files, **manifest):
        install_node(tmp_path, "pot", "1.0", files, **manifest)
        return symbols(tmp_path, "pot")

    return read


CORE = '''
import os
__all__ = ["Pot", "brew"]

class _Base:
    def pour(self, cups: int = 1, /, *, slowly=False) -> None:
        """Pours."""
    def _drip(self): ...

class Pot(_Base):
    """Holds tea."""
    size: int = 2
    def __init__(self, lid: bool = True):
        self.state = None
    @property
    def full(self) -> bool: ...
    @classmethod
    async def fetch(cls, *names, **options): ...

def brew(): ...
def unlisted(): ...
'''


def test_python_symbols_stand_under_the_names_that_users_import(python):
    found = python({"pot/__init__.py": "from ._core import *\nimport sys", "pot/_core.py": CORE})
    assert {name: symbol.signature for name, symbol in found.items()} == {
        "pot.Pot": "class Pot(_Base)\nPot(lid: bool = True)",
        "pot.Pot.size": "size: int = 2",
        "pot.Pot.state": "state = None",
        "pot.Pot.full": "full: bool  # property",
        "pot.Pot.fetch": "@classmethod\nasync def fetch(cls, *names, **options)",
        "pot.Pot.pour": "def pour(self, cups: int = 1, /, *, slowly=False) -> None",
        "pot.brew": "def brew()",
    }
    assert found["pot.Pot.pour"].doc == "Pours."


def test_the_shortest_name_wins_also_over_a_module_of_that_name(python):
    found = python({"pot/__init__.py": "from .brew import brew", "pot/brew.py": "def brew(): ...\ndef steep(): ..."})
    assert list(found) == ["pot.brew", "pot.brew.steep"]
    assert (found["pot.brew"].signature, found["pot.brew"].aliases) == ("def brew()", ["pot.brew.brew"])


def test_stubs_give_the_types_and_the_source_gives_docs_and_defaults(python):
    stub = """
from typing import overload
@overload
def brew(n: int = ...) -> int: ...
@overload
def brew(n: str) -> str: ...
"""
    found = python(
        {
            "pot/__init__.py": 'from ._speed import boil\ndef brew(n=3):\n    """Brews."""',
            "pot-stubs/__init__.pyi": stub,
            "pot/_speed.pyi": "def boil(litres: float) -> None: ...",
        }
    )
    assert found["pot.brew"].signature == "def brew(n: int = 3) -> int\ndef brew(n: str) -> str"
    assert found["pot.brew"].doc == "Brews."
    assert found["pot.boil"].signature == "def boil(litres: float) -> None"


def test_a_file_that_does_not_parse_and_imports_in_a_circle_cost_only_themselves(python):
    files = {
        "pot/a.py": "from pot.b import *\nfrom pot.b import x",
        "pot/b.py": "from pot.a import *\nfrom pot.a import x",
    }
    init = "from kettle import Kettle\nfrom .a import *\n__all__ = ['Kettle', 'brew']\ndef brew(): ..."
    found = python({"pot/__init__.py": init, "pot/old.py": "print 'tea'", "pot/deep.py": "(" * 9_000, **files})
    assert {name: each.signature for name, each in found.items()} == {
        "pot.Kettle": "from kettle import Kettle",
        "pot.brew": "def brew()",
    }


def test_declarations_follow_their_exports(typescript):
    core = """
        interface Options { /** In ms; "0" is none. */ timeout?: number, 'on-boil'(): void }
        /**
         * Brews.
         *   - indented
         */
        declare function brew<T extends Map<string, () => void>>(options: Options): T;
        declare function brew(): void
        export type Size =
            /** Small */
            | 'cup;'
            | `pot${string}`
        export declare class Pot<in T> extends Base {
            private lid;
            constructor(size: Size);
            get full(): boolean;
        }
        export { brew as make, type Pot as Vessel };
    """
    index = "export * from './core.js';\nimport * as p from './core';\nexport { p };\nexport { Cup } from 'cups';"
    found = typescript({"dist/index.d.ts": index, "dist/core.d.ts": core}, exports={".": {"import": "./dist/index.js"}})
    assert set(found) == {
        *("pot.make", "pot.Size", "pot.Pot", "pot.Pot.full", "pot.Cup"),
        *("pot.Options", "pot.Options.timeout", "pot.Options.on-boil"),
    }
    assert found["pot.make"].signature.endswith("(options: Options): T\nfunction brew(): void")
    assert (found["pot.make"].doc, found["pot.make"].aliases) == ("Brews.\n  - indented", ["pot.p.make"])
    assert found["pot.Size"].signature.endswith("| 'cup;'\n| `pot${string}`")
    assert found["pot.Pot"].signature == "class Pot<in T> extends Base {\n    constructor(size: Size)\n}"
    assert found["pot.Options"].signature == "// not exported\ninterface Options"
    assert found["pot.Options.timeout"].doc == 'In ms; "0" is none.'


def test_a_comment_in_a_list_of_exports_may_hold_quotes(typescript):
    assert set(typescript({"index.d.ts": "declare const a: 1; export {\n  // it's new\n  a as b,\n};"})) == {"pot.b"}


def test_the_members_of_an_assigned_namespace_or_object_are_the_modules_own(typescript):
    source = """
        export = pot;
        declare const pot: pot.Static;
        declare namespace pot { function brew(): void; interface Static { pour(): void } }
    """
    found = typescript({"index.d.ts": source})
    assert found["pot.brew"].signature == "function brew(): void"
    assert "pot.pour" in found["pot.Static.pour"].aliases


def test_subpaths_and_ambient_modules_have_their_own_names(typescript):
    files = {
        "index.d.ts": '/// <reference path="fs.d.ts" />',
        "fs.d.ts": 'declare module "pot:fs" { export function rm(): void; }',
        "lib/lid.d.ts": "export default function lid(): void;",
    }
    found = typescript(files, exports={".": {"types": "./index.d.ts"}, "./parts/*": "./lib/*.js"})
    assert set(found) == {"pot:fs.rm", "pot/parts/lid.lid"}


def test_source_gives_signatures_without_bodies(typescript):
    source = "export function brew(n: number): string {\n  if (n < 1) { return '}' }\n}\nfunction inner() {}"
    found = typescript({"src/index.ts": source}, main="src/index.ts")
    assert {name: each.signature for name, each in found.items()} == {"pot.brew": "function brew(n: number): string"}


def test_an_escaped_quote_starts_no_string():
    source = r'let quote = /\"/; let name = "pot"'
    assert [each.text for each in statements(source)] == source.split("; ")


def test_namespaces_nested_without_end_cost_only_themselves(typescript):
    nested = "export namespace a {" * 2_000 + "}" * 2_000
    assert "pot.pour" in typescript({"index.d.ts": f"{nested}\nexport function pour(): void;"})

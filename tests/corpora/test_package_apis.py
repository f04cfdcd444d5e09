"""What a package's generated docs say of its API, from small packages written here."""

import cProfile

import pytest
from msgspec.structs import replace

import webseek
from support.projects import install_node, install_python
from webseek.corpora.packages.corpus import ECOSYSTEMS
from webseek.corpora.packages.node.declarations import statements
from webseek.corpora.packages.search import installed
from webseek.corpora.packages.symbols import MAX_HEIRS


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


def pages(project, name, query="", **changes):
    (package,) = installed(name, project)
    return ECOSYSTEMS[package.ecosystem].api(replace(package, **changes), lambda *_: None, query)


KETTLE = '''
LITRES = 2
class Kettle:
    def __init__(self, litres=LITRES): ...
    def boil(self):
        """Boils."""
class Filter:
    """Holds back scale."""
def descale(): ...
def refill(): ...
def whistle(): ...
'''


def test_python_reexports_and_bases_are_followed_into_dependencies(tmp_path, python):
    install_python(tmp_path, "the-kettle", "2.5", {"kettle/__init__.py": KETTLE})
    found = python(
        {
            "pot/__init__.py": "import kettle\nclass Pot(kettle.Kettle): ...",
            "pot/parts/__init__.py": "",
            "pot/parts/filter.py": "from kettle import Filter as Filter",
        }
    )
    reexported, inherited = found["pot.parts.filter.Filter"], found["pot.Pot.boil"]
    assert (reexported.doc, reexported.source) == ("Holds back scale.", "the-kettle 2.5")
    assert (inherited.doc, inherited.source, inherited.inherited_from) == ("Boils.", "the-kettle 2.5", "kettle.Kettle")
    assert found["pot.Pot"].signature == "class Pot(kettle.Kettle)\nPot(litres=LITRES)\n# LITRES = 2"
    assert (found["pot.Pot"].source, found["pot.Pot"].consulted) == ("", ["the-kettle 2.5"])
    assert "kettle.whistle" not in found


def test_a_thin_python_layer_brings_the_rest_of_what_it_wraps(tmp_path, python):
    install_python(tmp_path, "kettle", "2.5", {"kettle/__init__.py": KETTLE})
    found = python({"pot/__init__.py": "from kettle import Filter, descale, refill"})
    assert found["pot.descale"].source == found["kettle.Kettle.boil"].source == "kettle 2.5"
    assert "kettle.descale" not in found


def test_a_base_with_many_subclasses_has_its_members_once(python):
    heirs = "".join(f"class Pot{number}(_Base): ...\n" for number in range(MAX_HEIRS + 1))
    found = python({"pot/__init__.py": f"class _Base:\n    def pour(self): ...\n{heirs}"})
    assert [name for name in found if name.endswith("pour")] == ["pot._Base.pour"]
    assert found["pot.Pot0"].bases == ["pot._Base"]
    assert not found["pot._Base.pour"].internal


def test_a_second_name_for_a_class_names_its_members_too(python):
    found = python({"pot/__init__.py": "class Pot:\n    def pour(self): ...\nVessel = Pot"})
    assert (found["pot.Vessel"].signature, found["pot.Pot.pour"].aliases) == ("Vessel = Pot", ["pot.Vessel.pour"])


def test_a_member_is_named_through_the_properties_that_lead_to_it(python):
    source = "class {}:\n    @property\n    def {}(self) -> {}: ...\n"
    classes = source.format("TeaClient", "pots", "Pots") + source.format("Pots", "lids", "Lids")
    found = python({"pot/__init__.py": f"{classes}class Lids:\n    def lift(self): ..."})
    assert found["pot.Lids.lift"].aliases == ["TeaClient.pots.lids.lift", "client.pots.lids.lift"]


VALUES = '''
from typing import Annotated
from .sizes import CUPS
TOKEN = "secret"
#: Whether to warm it.
WARM: bool = True
def brew(
    leaves: Annotated[str, Doc("""
        Which leaves.
    """), Field("secret")],
    cups=CUPS,
    *,
    milk: Annotated[bool, deprecated("Use cream.")] = "secret",
):
    """Brews."""
steep = brew
'''


def test_constants_and_defaults_show_their_values_and_doc_is_prose(python):
    found = python({"pot/__init__.py": VALUES, "pot/sizes.py": "CUPS = 4"})
    brew = found["pot.brew"]
    assert brew.signature == (
        "def brew(leaves: Annotated[str, Field('secret')], cups=CUPS, *, milk: bool = 'secret')\n# CUPS = 4"
    )
    assert brew.doc == "Brews.\n\n- `leaves`: Which leaves.\n\n- `milk`: Deprecated: Use cream."
    assert [(it.name, it.default, it.required, it.keyword_only, it.deprecated) for it in brew.parameters] == [
        ("leaves", "", True, False, False),
        ("cups", "4", False, False, False),
        ("milk", "'secret'", False, True, True),
    ]
    assert (found["pot.WARM"].signature, found["pot.WARM"].doc) == ("WARM: bool = True", "Whether to warm it.")
    assert found["pot.steep"].parameters == brew.parameters


CHECKOUT_SOURCE = """
export const TOKEN = "secret", other = "secret";
export const options = { token: "secret", pour(to = "secret") { return "secret" } };
export const brew = async ({ key = "secret" }: Options, n = f("secret", 1)): Promise<void> => "secret";
export function steep<T = string>(key = "secret"): { a: T } { return { a: "secret" } }
export enum Size { Cup = "secret" }
export class Pot extends mixin("secret") {
  @field("secret") lid = "secret";
  static { run("secret") }
  constructor(key = "secret") { use("secret") }
}
export default make("secret");
"""


def test_a_checkout_gives_signatures_and_docs_but_no_values(tmp_path):
    source = f"{VALUES}\nclass Pot(make('secret')):\n    def __init__(self): self.key = 'secret'"
    install_python(tmp_path, "pot", "1.0", {"pot/__init__.py": source, "pot/sizes.py": "CUPS = 'secret'"})
    install_node(tmp_path, "cup", "1.0", {"src/index.ts": CHECKOUT_SOURCE}, main="dist/index.js")
    found = {
        it.name: it for name in ("pot", "cup") for _, page in pages(tmp_path, name, is_checkout=True) for it in page
    }
    assert "secret" not in repr(found)
    assert found["pot.brew"].signature == "def brew(leaves: str, cups=..., *, milk: bool = ...)"
    assert found["cup.brew"].signature == "const brew = async ({ key = … }: Options, n = …): Promise<void> =>"
    assert found["cup.steep"].signature == "function steep<T = string>(key = …): { a: T }"
    assert [member.name for member in found["cup.Pot"].members] == ["cup.Pot.lid"]


def test_python_names_say_whether_they_are_internal_or_deprecated(python):
    source = '''
__all__ = ["old", "older", "current"]
@deprecated("Gone soon.")
def old(): ...
def older():
    """Brews.

    .. deprecated:: 2.0
    """
def current(milk):
    """Brews.

    .. deprecated:: 2.0
       The `milk` argument does nothing.
    """
def unlisted(): ...
'''
    found = python({"pot/__init__.py": source, "pot/internal/tap.py": "def drip(): ..."})
    assert {name for name, each in found.items() if each.deprecated} == {"pot.old", "pot.older"}
    assert {name for name, each in found.items() if each.internal} == {"pot.unlisted", "pot.internal.tap.drip"}


def test_what_a_decorator_registers_keeps_its_entry(python):
    source = (
        "@Vessel.register\nclass Pot:\n    def fill(self): ...\n"
        "@hooks.register\ndef on_boil(): ...\n"
        "@singledispatch\ndef pour(what): ...\n@pour.register\ndef pour(cups: int): ...\n"
    )
    found = python({"pot/__init__.py": source})
    assert set(found) == {"pot.Pot", "pot.Pot.fill", "pot.on_boil", "pot.pour"}
    assert found["pot.pour"].signature == "def pour(what)"


LAZY = {
    "pot/__init__.py": "if TYPE_CHECKING:\n    from .teas import *\n    from .cups import Cup",
    "pot/teas/__init__.py": "from .green import *\nfrom .mint import *\nfrom .lazy import *",
    "pot/teas/green.py": "__all__ = ['Sencha']\nclass Sencha: ...",
    "pot/teas/mint.py": "class Spearmint: ...",
    "pot/teas/lazy/__init__.py": "__all__ = ['Oolong', 'Made']\ndef __getattr__(name): ...",
    "pot/teas/lazy/_oolong.py": "class Oolong: ...",
    "pot/cups.py": "from ._china import Cup",
    "pot/_china.py": "class Cup: ...",
}


def test_the_module_that_matches_the_query_comes_first_and_no_name_depends_on_the_order(tmp_path, python):
    found = python(LAZY)
    assert set(found) == {"pot.Sencha", "pot.Spearmint", "pot.Oolong", "pot.Made", "pot.Cup"}
    assert found["pot.Made"].signature == "Made  # made at run time"
    for name in ("Sencha", "Spearmint", "Cup"):
        ordered = [symbol for _, page in pages(tmp_path, "pot", name) for symbol in page]
        assert ordered[0].name == f"pot.{name}"
        assert {symbol.name: symbol for symbol in ordered} == found


@pytest.mark.parametrize("data_files", [0, 5])
def test_a_reply_says_when_a_package_makes_its_api_from_data(tmp_path, monkeypatch, data_files):
    data = {f"pot/data/{number}.json": "{}" for number in range(data_files)}
    install_python(tmp_path, "pot", "1.0", {"pot/__init__.py": "def client(name): return type(name, (), {})", **data})
    monkeypatch.chdir(tmp_path)
    notes = webseek.search("client", package="pot", providers=["docs"]).notes
    assert any("pot 1.0 makes classes and methods at run time" in note for note in notes) == bool(data_files)


def test_a_thin_npm_layer_has_the_entries_of_what_it_wraps(tmp_path, typescript):
    core = "export interface Tap { /** Opens. */ open(): void }\nexport const mains: Tap;"
    install_node(tmp_path, "pot-core", "3.1", {"types/all.d.ts": core}, types="types/all.d.ts")
    opened = typescript({"index.d.ts": "export * from 'pot-core';"})["pot.Tap.open"]
    assert (opened.doc, opened.source, opened.aliases) == ("Opens.", "pot-core 3.1", ["pot.mains.open"])


def test_a_repeated_star_export_is_followed_once(typescript):
    def calls(repeats):
        core = "".join(f"export const cup{n}: Cup;\n" for n in range(500))
        with cProfile.Profile() as profile:
            assert len(typescript({"index.d.ts": "export * from './core';" * repeats, "core.d.ts": core})) == 500
        return sum(entry.callcount for entry in profile.getstats())

    calls(1)  # loads the modules
    assert calls(501) - calls(1) < 500 * 200  # a statement's own parsing, and not a call for each name


def test_base_types_are_followed_into_other_types_packages(tmp_path):
    core = """export interface Response {
        /** Sends JSON: res.json(null) */ json(body?: any): this;
        /** Sets the status: res.status(404) */ status(code: number, ...more: string[]): this;
    }"""
    index = """import * as core from 'pot-core';
        declare namespace e { interface Response extends core.Response {} }
        export = e;"""
    install_node(tmp_path, "pot", "1.0", {"index.js": "module.exports = 1"})
    install_node(tmp_path, "@types/pot", "1.0", {"index.d.ts": index})
    install_node(tmp_path, "@types/pot-core", "5.0", {"index.d.ts": core})
    found = symbols(tmp_path, "pot")
    status = found["pot.Response.status"]
    assert (status.source, status.inherited_from, status.aliases) == ("@types/pot-core 5.0", "Response", ["res.status"])
    assert [(each.name, each.annotation, each.required) for each in status.parameters] == [
        ("code", "number", True),
        ("...more", "string[]", False),
    ]


def test_each_required_export_is_a_page_of_its_own_and_the_one_that_matches_comes_first(tmp_path, typescript):
    client = """declare class {0} {{ {1}(): void }}
        declare namespace {0} {{ export import Types = {0}; interface In {{}} }}
        export = {0};"""
    files = {
        "index.d.ts": "export import Tap = require('./clients/tap');\nexport import Sink = require('./clients/sink');",
        "clients/tap.d.ts": client.format("Tap", "open"),
        "clients/sink.d.ts": client.format("Sink", "drain"),
    }
    assert set(typescript(files)) == {
        "pot.Tap",
        "pot.Tap.open",
        "pot.Tap.In",
        "pot.Sink",
        "pot.Sink.drain",
        "pot.Sink.In",
    }
    assert next(pages(tmp_path, "pot", "drain"))[0] == "pot.Sink"


def declaring(*paths):
    return {f"{path}.d.ts": f"export function {path.replace('/', '_')}(): void;" for path in paths}


def test_types_versions_lead_to_the_newest_types(typescript):
    ranges = {"<=4.0": {"*": ["old/*"]}, ">=4.1": {"lid": ["new/parts/lid.d.ts"], "*": ["new/*"]}}
    files = declaring("old/index", "new/index", "new/parts/lid")
    assert set(typescript(files, types="index.d.ts", typesVersions=ranges)) == {
        "pot.new_index",
        "pot/lid.new_parts_lid",
    }


def test_paths_that_exports_closes_are_not_listed(typescript):
    exports = {
        ".": {"types@<5": "./old.d.ts", "types": "./lib/index.d.ts"},
        "./*": "./lib/*.js",
        "./hidden/*": None,
        "./lid": {"default": None},
    }
    files = declaring("old", "lib/index", "lib/lid", "lib/spout", "lib/hidden/leak")
    assert set(typescript(files, exports=exports)) == {"pot.lib_index", "pot/spout.lib_spout"}


def test_a_folder_in_exports_opens_its_files_and_is_no_module(typescript):
    exports = {".": "./index.js", "./": "./", "./parts/": {"import": "./lib/"}}
    found = typescript(declaring("index", "lid", "lib/spout", "deep/leak"), exports=exports)
    assert {name: each.aliases for name, each in found.items()} == {
        "pot.index": [],
        "pot/lid.lid": [],
        "pot/parts/spout.lib_spout": [],
    }


def test_augmentations_merge_and_one_deprecated_overload_deprecates_no_name(typescript):
    index = """/// <reference path="more.d.ts" />
        export = _;
        declare const _: _.Static;
        declare namespace _ { interface Static {} }"""
    more = """declare module "./index" { interface Static {
        /** @deprecated Pass cups. */ brew(): void;
        /** Brews. */ brew(cups: number): void;
        /** @deprecated */ stew(): void;
        /** @internal */ drip(): void;
    } }"""
    found = typescript({"index.d.ts": index, "more.d.ts": more})
    assert "pot.brew" in found["pot.Static.brew"].aliases
    assert found["pot.Static.brew"].doc == "Brews.\n\n@deprecated Pass cups."
    assert [name for name, each in found.items() if each.deprecated] == ["pot.Static.stew"]
    assert [name for name, each in found.items() if each.internal] == ["pot.Static.drip"]


JAVASCRIPT = {
    "index.js": """
        const Pot = require('./pot')
        /** Brews. */
        function brew(cups = 1) { return /[}'"]/.test(cups) }
        module.exports = { Pot, brew, SIZE: 4 }
        /** Stirs. */
        module.exports.stir = (times) => { spin(times) }
    """,
    "pot.js": """
        function Pot(size) { this.size = size }
        /** Pours. */
        Pot.prototype.pour = function (cups) { tilt() }
        module.exports = Pot
    """,
}


def test_javascript_without_types_gives_its_jsdoc(typescript):
    assert {name: (each.signature, each.doc) for name, each in typescript(JAVASCRIPT).items()} == {
        "pot.Pot": ("function Pot(size)", ""),
        "pot.Pot.pour": ("pour = function (cups)", "Pours."),
        "pot.brew": ("function brew(cups = 1)", "Brews."),
        "pot.SIZE": ("const SIZE = 4", ""),
        "pot.stir": ("const stir = (times) =>", "Stirs."),
    }


def test_types_without_docs_take_them_from_the_javascript(typescript):
    brew = typescript({**JAVASCRIPT, "index.d.ts": "export function brew(cups?: number): boolean;"})["pot.brew"]
    assert (brew.signature, brew.doc) == ("function brew(cups?: number): boolean", "Brews.")

"""Files that are not HTML: JSON, YAML, notebooks, feeds, PDFs and TypeScript declarations. No word may be lost."""

import json
import re
import tempfile
from contextlib import suppress
from functools import partial
from html import escape
from pathlib import Path

import yaml
from fuzz_reading import MARK, MARKDOWN, PROSE, WORDS, numbered

from support import pdfs
from webseek.core.errors import ReadError
from webseek.core.text import clean
from webseek.corpora.packages.base import Package
from webseek.corpora.packages.node.api import public_api
from webseek.corpora.packages.node.declarations import statements
from webseek.corpora.packages.python.api import public_api as python_api
from webseek.extract.formats import extract

SYNTAX = [
    *'{}[],:"\\#&*!|>-? \n',
    "\n  ",
    "\n- ",
    "\n---\n",
    "\n# §\n",
    "&a ",
    "*a",
    "<<: ",
    "1e999",
    "\\ud800",
    "😀",
    "```",
]
XML = ["<item>", "</item>", "<entry>", "<![CDATA[", "]]>", "<!--", "&amp;", "&#0;", "<p>", "<link>", "http://[", "<a "]
PDF_TEXT = ["§", "§", "the kettle boils", "re-", "--no-", "1.2 ", "- ", "# ", "```", "12", "(a)", "."]
PDF_SYNTAX = [
    "0 0 0 0 0 0 Tm ",
    "/F 0 Tf ",
    "/F -9 Tf ",
    "99999999999 ",
    "9 Ts ",
    "72 700 5 1 re f ",
    "BT ",
    "(",
    " 0 R",
]
SCRIPTS = [
    "exports.NAME = function (key = 'SECRET') { return 'SECRET' }",
    "module.exports = { NAME: 'SECRET', pour() { return /[}]SECRET/ }, other: require('./other') }",
    "export const NAME = async (key = `SECRET`) => call('SECRET')",
    "export class NAME { lid = 'SECRET'; static { run('SECRET') } get size() { return 'SECRET' } }",
    "function NAME() {}\nNAME.prototype.key = 'SECRET'\nmodule.exports = NAME",
    "export default { NAME: ['SECRET'] }",
]
PYTHON = [
    *(f"from {module} import {name}" for module in (".", ".a", "._b") for name in ("*", "Pot", "Cup as Pot", "a")),
    *("class Pot(Cup):\n    size = Pot", "class Cup(Pot):\n    def pour(self, n=SIZE): ...", "class Pot(Pot): ..."),
    *(
        "Pot = Cup",
        "Cup = Pot()",
        "SIZE = SIZE",
        "__all__ = ['Pot', 'Cup']",
        "__all__ += a.__all__",
        "import pot.a as a",
    ),
]
DECLARED = [
    "export declare function NAME<T extends A<B>>(a: T, b?: () => void): T;", "export const NAME: 'a;' | `${b}}`;",
    "export interface NAME extends A { a: 1, /** b */ b(c: string): void\n c: { d: 2 } }",
    "export enum NAME { A = 1 << 2, B }",
    "export type NAME =\n  | 'a' // }\n  | 'b'",
    "export declare class NAME { private a; constructor(b: 1); get c(): 2 }",
    "export namespace NAME { const a: 1; namespace b { function c(): void } }",
    "declare const _NAME: 1; export { _NAME as NAME };",
    "declare const _NAME: 1; export {\n  // it's new\n  _NAME as NAME, /* so */\n};",
]  # fmt: skip
TYPESCRIPT = [
    *"{}()[]<>;,'\"`\\\n ", "/**", "*/", "//", "=>", "export ", "declare ", "namespace a {", "class a ", "extends a ",
    "export * from './index';", "export * as a from './other';", "import a = a.a;", "export = a;", "export default ",
    "import { a as b } from './other';", "export { b as a } from './index';", "declare module 'pot' {", "type a = a;",
]  # fmt: skip


def read(chance, text, name, pieces):
    """The text of the file, once a damaged copy of it is seen to give clean text or a refusal."""
    with suppress(ReadError):
        document = _extracted(chance.spliced(chance.spliced(text, pieces), pieces), name)
        assert document.text == clean(document.text), "the text is not clean"
    document = _extracted(text, name)
    lines = document.text.count("\n") + 2
    assert all(0 <= line <= lines for line in document.targets.values()), "a target is outside"
    return document.text


def _extracted(text, name):
    return extract(text.encode(errors="replace"), f"https://example.org/{name}", "application/x; charset=utf-8")


def check_words(source, text):
    assert list(dict.fromkeys(MARK.findall(text))) == MARK.findall(source), "words are lost or moved"


def _value(chance, depth=0):
    if depth > 4 or (depth and chance.random() < 0.3 + depth / 10):
        return chance.choice([None, 1.5, 10**30, [], {}, "§", f"§{PROSE * 3}", "§\n```\n# §\n- a: b", "§猫😀"])
    members = [_value(chance, depth + 1) for _ in range(chance.randint(1, 7))]
    return (
        members if chance.random() < 0.4 else {f"{at}§{chance.choice('a/~#: é')}": it for at, it in enumerate(members)}
    )


def structured(chance):
    """JSON and YAML that are cut at their keys."""
    value = _value(chance)
    if chance.is_long:
        value = [value] * (chance.stretch // len(json.dumps(value)) + 1)
    value = json.loads(numbered(json.dumps(value, ensure_ascii=False)))
    if chance.random() < 0.5:
        text, name = json.dumps(value, indent=chance.choice([None, 2]), ensure_ascii=chance.random() < 0.5), "a.json"
    else:
        style = {"default_flow_style": chance.choice([False, None]), "default_style": chance.choice([None, None, "|"])}
        documents = value if isinstance(value, list) and chance.random() < 0.3 else [value]
        dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
        text, name = yaml.dump_all(documents, None, dumper, sort_keys=False, allow_unicode=True, **style), "a.yaml"
    shown = read(chance, text, name, SYNTAX)
    assert set(MARK.findall(shown)) == set(MARK.findall(text)), "words are lost"
    pieces = MARK.findall(re.sub(r"(?m)^#+ .*", "", shown))  # a heading names keys ahead of their place
    assert pieces == sorted(set(pieces), key=lambda word: int(word[1:-1])), "words are moved or doubled"


def notebooks_and_feeds(chance):
    prose = [*WORDS[:9], *MARKDOWN, *["§"] * 20]
    texts = numbered("\0".join(f"§{chance.jumble(prose, 12)}" for _ in range(4))).split("\0")
    if chance.random() < 0.5:
        outputs = [{"text": texts[2].splitlines(keepends=True)}, {"data": {"text/plain": texts[3]}}]
        cells = [
            {"cell_type": "markdown", "source": texts[0]},
            {"cell_type": "code", "source": texts[1], "outputs": outputs},
        ]
        notebook = {"cells": cells, "metadata": {"kernelspec": {"language": "python"}}}
        with suppress(ReadError):
            _extracted(json.dumps(chance.damaged(notebook, WORDS)), "a.ipynb")
        text = read(chance, json.dumps(notebook), "a.ipynb", SYNTAX)
    else:
        frame, entry = chance.choice([
            ("<rss><channel><title>News</title>{}</channel></rss>",
             "<item><title>{}</title><description>{}</description></item>"),
            ("<feed><title>News</title>{}</feed>", "<entry><title>{}</title><content type='html'>{}</content></entry>"),
        ])  # fmt: skip
        entries = entry.format(escape(texts[0]), escape(texts[1])) + entry.format(
            escape(texts[2]), escape(f"<p>{escape(texts[3])}</p>")
        )
        text = read(chance, frame.format(entries), "a.xml", XML)
    check_words("".join(texts), text)


def pdf_lines(chance):
    pages = []
    for _ in range(chance.randint(1, 3)):
        lines = [
            pdfs.line(
                f"the§{''.join(chance.choices(PDF_TEXT, k=chance.randint(1, 4)))}",
                700 - 30 * row,
                x=chance.choice([72, 72, 90]),
                size=chance.choice([10, 10, 10, 7, 14]),
                font=chance.choice("FFM"),
            )
            for row in range(chance.randint(3, 12))
        ]
        pages.append(pdfs.line("Kettles", 760) + "".join(lines) + pdfs.line(PROSE[:50], 100))
    source = numbered("\0".join(pages))
    outline = [(chance.choice(["Kettles", "1.2 the kettle boils", ""]), 0) for _ in range(chance.randrange(3))]
    with suppress(ReadError):
        extract(pdfs.pdf(*chance.spliced(source, PDF_SYNTAX).split("\0"), outline=outline), "a.pdf")
    check_words(source, read(chance, pdfs.pdf(*source.split("\0"), outline=outline).decode(), "a.pdf", PDF_SYNTAX))


def typescript(chance):
    """Each exported name is found with its own doc comment, and any other text ends without an error."""
    shapes = chance.choices(DECLARED, k=chance.randint(1, 6))
    source = "\n".join(f"/** On n{at}. */\n{each.replace('NAME', f'n{at}')}" for at, each in enumerate(shapes))
    symbols = {each.name.rpartition(".")[2]: each for each in _symbols(source, "")}
    for at, shape in enumerate(shapes):
        assert f"n{at}" in symbols, "an export is lost"
        assert shape.startswith("declare") or symbols[f"n{at}"].doc == f"On n{at}.", "a doc comment is misplaced"
    broken = chance.spliced(chance.spliced(source, TYPESCRIPT), TYPESCRIPT)
    assert all(each.text for each in statements(broken))
    _symbols(broken, chance.jumble(TYPESCRIPT + DECLARED, 10))


def javascript(chance):
    """Any script ends without an error, and a checkout's entries have none of its values."""
    source = "\n".join(each.replace("NAME", f"n{at}") for at, each in enumerate(chance.choices(SCRIPTS, k=4)))
    assert "SECRET" not in repr(_symbols(source, "", ".js", is_checkout=True)), "a checkout's value is shown"
    _symbols(chance.spliced(source, TYPESCRIPT), chance.jumble(TYPESCRIPT + SCRIPTS, 10), ".js")


def python(chance):
    """Modules that import and extend each other in any way end without an error, and no name depends on the query."""
    with tempfile.TemporaryDirectory() as folder:
        files = {f"pot/{name}.py": Path(folder, name).resolve() for name in ("__init__", "a", "_b")}
        for file in files.values():
            file.write_text("\n".join(chance.choices(PYTHON, k=5)), encoding="utf-8")
        api = partial(python_api, Package("python", "pot", "1", folder, ""), lambda _: files, lambda *_: None)
        first, second = (
            {it.name for _, page in api(lambda *_: None, query) for it in page or ()} for query in ("", "Cup")
        )
        assert first == second, "a name depends on the order"


def _symbols(index, other, suffix=".d.ts", is_checkout=False):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in ((f"index{suffix}", index), (f"other{suffix}", other)):
            Path(folder, name).write_text(text, encoding="utf-8")
        modules = public_api(
            Package("node", "pot", "1", folder, "", is_checkout=is_checkout), lambda *_: None, lambda *_: None
        )
        return [symbol for _, symbols in modules for symbol in symbols]


TARGETS = {
    "json-yaml": structured,
    "notebooks-feeds": notebooks_and_feeds,
    "pdf": pdf_lines,
    "typescript": typescript,
    "javascript": javascript,
    "python": python,
}

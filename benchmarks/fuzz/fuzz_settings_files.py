"""Agents' settings files mangled at random, and what must hold when setup edits them."""

import json
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from webseek.agents.edits import Item, OwnedTable, Setting
from webseek.agents.setup.undo import Editor, Undo
from webseek.core.errors import ConfigError
from webseek.formats import jsonc
from webseek.formats.document import Document

SPACE = [" ", "  ", "\t", "\n", "\n\n", "\r\n", "\r", "\u2028", "\x85", "\xa0", "é😀"]
SAMPLES = {
    "jsonc": [
        "",
        "{}",
        '// KEEP\n{\n  "servers": {\n    "db": {"command": "db", "args": ["a", "//b"]}, // KEEP\n  },\n}\n',
        '{"p": {"allow": ["Read", /* KEEP */ "x"], "deny": []}, "servers": {}, "n": [1.5e3, null, true]}',
        '{\n\t"servers": {\n\t\t"webseek": {\n\t\t\t"command": "w",\n\t\t\t"env": {}\n\t\t}\n\t},\n\t"p": {}\n}',
        '{\n  "p": {\n    "allow": [\n      // KEEP\n    ]\n  },\n  "servers": null\n} // KEEP',
    ],
    "toml": [
        "",
        '# KEEP\nmodel = "m"\n\n[servers.db]\ncommand = "db" # KEEP\nargs = [\n  "a", # KEEP\n]\n\n[tui]\na = 1\n',
        "servers = { db = { command = 'db' } }\nnote = '''\n[servers]\n'''\n[[list]]\na = 1\n[[list]]\n",
        '[servers]\nwebseek.command = "w"\nwebseek.env = { A = "b" }\n[projects."/a.b"]\nat = 1979-05-27 07:32:00\n',
        '[servers.webseek]\ncommand = "w"\n# KEEP\n[servers.webseek.env]\nA = """\nb"""\n',
        "servers.db.command = 'db'\n[other]\n",
    ],
    "yaml": [
        "",
        "# KEEP\nversion: 13\nwebsearch:\n  enabled: true # KEEP\n  providers:\n    exa:\n      enabled: true\n",
        "---\na: &a {b: 1}\nc: *a\nwebsearch: { providers: {} }\nz:\n- 1\n- b: 2\n",
        "websearch:\n    # KEEP\n    gemini:\n        timeout: 55\nnote: |\n  websearch:\n\n",
        'profiles:\n  glm: {settings: "~/.ccs/glm.json"}\nwebsearch:\nlast: >-\n  a\n  b\n',
    ],
}
PIECES = {
    "jsonc": [
        *'{}[],:"\\/*',
        *("/* KEEP */", "// KEEP\n", "/**/", "null", "{}", "[]", '"servers"', '"webseek"', '"allow"', "NaN", "1e999"),
        *('"a": 1,', '"servers": {},', '"env": null,', '"A",', '"\\u0073ervers": {},', '"\\ud800"'),
    ],
    "toml": [
        *"{}[],.=#\"'\\",
        *("# KEEP\n", '"""', "'''", "{}", "servers", "webseek", "servers.", "webseek.", "nan", "a = 1\n", "a = 1, "),
        *("[servers]\n", "[servers.webseek]\n", "[[servers]]\n", "[servers.webseek.env]\n", "env = {}\n", '"" = 1\n'),
    ],
    "yaml": [
        *"{}[],:#\"'-?|>&*!%",
        *("# KEEP\n", " # KEEP", "---\n", "...\n", "~", "null", "{}", "&b ", "*a", "!!str ", "<<: *a\n", ".nan", "? "),
        *("websearch:", "websearch:\n", "enabled: ", "  enabled: yes\n", "  enabled:\n", "k: v\n", "2020-13-45"),
    ],
}
FIELDS = {"command": 'C:\\a "b"\\wébseek', "args": ["mcp"], "env": {"KEY": "$KEY"}}


def parsed(kind, text):
    try:
        return Document(Path(f"a.{kind}"), text)
    except ConfigError:
        return None


def mangled(kind, text, chance):
    """Most changes that break the file are passed over, so that most files reach the editor."""
    for _ in range(chance.choice([1, 3, 8, 16])):
        edges = [at + 1 for at, char in enumerate(text) if char in "\n{}[],:= "]
        at = chance.choice([0, len(text), *edges]) if chance.random() < 0.8 else chance.randint(0, len(text))
        line = chance.choice("".join(SAMPLES[kind]).splitlines(keepends=True))
        new = chance.choice(["", chance.choice(SPACE), chance.choice(PIECES[kind]), line])
        changed = text[:at] + new + text[at + (0 if new else chance.randint(1, 12)) :]
        if parsed(kind, changed) or chance.random() < 0.02:
            text = changed
    return text


def wants_for(path):
    if path.suffix == ".yaml":
        return [Setting(path, ("websearch", "enabled"), False, force=True)]
    entry = OwnedTable(path, ("servers", "webseek"), FIELDS, forced=("command", "args"))
    return [entry, Item(path, ("p", "allow"), "A")] if path.suffix == ".jsonc" else [entry]


def theirs(data, wants):
    """`data` less what is wanted, and less the tables that hold only that."""
    data = dict(data)
    for table, key in (want.keys for want in wants):
        if isinstance(data.get(table), dict):
            data[table] = {name: value for name, value in data[table].items() if name != key}
        if not data.get(table):
            data.pop(table, None)
    return data


def has_twins(text):
    """Whether a JSON table has a name twice. Taking ours out then uncovers the other, rightly."""
    tables = []
    json.loads(jsonc._plain(text).strip() or "{}", object_pairs_hook=tables.append)
    return any(len(dict(pairs)) < len(pairs) for pairs in tables)


def edit_and_undo(kind, chance):
    """An edit is refused, or changes only what is wanted, is stable, and is taken back to the byte.

    The user then changes the edited file, and removal must keep all that is theirs.
    """
    sample = chance.choice(SAMPLES[kind]).replace("\n", chance.choice(["\n", "\n", "\r\n"]))
    text = mangled(kind, sample, chance)
    if (document := parsed(kind, text)) is None:
        return
    editor, before, wants = Editor(document, []), document.data, wants_for(document.path)
    try:
        for want in wants:
            editor.apply(want)
    except ConfigError:
        return
    edited = parsed(kind, document.text)
    assert theirs(edited.data, wants) == theirs(before, wants), text
    replaced = "".join(mark.former or "" for mark in editor.undo_log)
    assert (edited.text + replaced).count("KEEP") >= text.count("KEEP"), text

    again = Editor(edited, msgspec.json.decode(msgspec.json.encode(editor.undo_log), type=list[Undo]))
    for want in wants:
        again.apply(want)
    assert (edited.text, again.summary) == (document.text, []), text
    again.undo()
    assert edited.text == text, text

    since = mangled(kind, document.text, chance)
    if (later := parsed(kind, since)) and not (kind == "jsonc" and has_twins(since)):
        before = later.data
        with suppress(ConfigError):
            Editor(later, editor.undo_log).undo()
        assert theirs(later.data, wants) == theirs(before, wants), since


TARGETS = {f"edit-{kind}": partial(edit_and_undo, kind) for kind in SAMPLES}

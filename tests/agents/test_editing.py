"""Whatever way a file is written, an edit means what it should, and taking it back restores every byte."""

import copy
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webseek.agents.edits import Item, OwnedTable, Setting
from webseek.agents.setup.undo import Editor
from webseek.core.errors import ConfigError
from webseek.formats.document import Document

JSON, TOML, YAML = Path("a.json"), Path("a.toml"), Path("a.yaml")
FIELDS = {"command": 'C:\\a "b"\\wébseek', "args": ["mcp"], "timeout": 65, "env": {"KEY": "$KEY"}}
TRICKY = st.sampled_from(["x", "//", "/* a", "*/", "a,]", '"', "\\", "#", "{", "}", "é", "[servers.webseek]", "'", ""])
ENDINGS = st.sampled_from(["\n", "\r\n"])


def round_trip(path, text, edits):
    """The edited document, once it is seen that a second edit changes nothing and that undoing restores `text`."""
    editor = Editor(Document(path, text), [])
    for edit in edits:
        editor.apply(edit)
    edited = Document(path, editor.document.text)
    for edit in edits:
        editor.apply(edit)
    assert editor.document.text == edited.text
    editor.undo()
    assert editor.document.text == text
    return edited


@st.composite
def jsonc_files(draw):
    gaps = st.sampled_from(["", "", " ", "\n", "\n  ", "\n\t", " \n\n", ' // "a", }\n', "/* ], */", "\n  // b  \n"])

    def spell(value):
        if not isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=False)
        is_table = isinstance(value, dict)
        members = [f"{spell(k)}{draw(gaps)}:{spell(v)}" for k, v in value.items()] if is_table else map(spell, value)
        inside = ",".join(draw(gaps) + member + draw(gaps) for member in members)
        inside += ("," if value and draw(st.booleans()) else "") + draw(gaps)
        return f"{{{inside}}}" if is_table else f"[{inside}]"

    others = st.dictionaries(TRICKY, TRICKY | st.lists(TRICKY, max_size=2), max_size=2)
    permissions = st.fixed_dictionaries({}, optional={"allow": st.none() | st.lists(TRICKY, max_size=2)})
    data = draw(st.fixed_dictionaries({}, optional={"servers": st.none() | others, "p": permissions, "z": others}))
    body = spell(data) if data or draw(st.booleans()) else ""
    text = draw(gaps) + body + draw(gaps) + draw(st.sampled_from(["", "// end"]))
    return text.replace("\n", draw(ENDINGS)), data


@given(jsonc_files())
@settings(max_examples=250)
def test_jsonc(file):
    text, data = file
    rules = [Item(JSON, ("p", "allow"), rule) for rule in ("A", "B")]
    edited = round_trip(JSON, text, [OwnedTable(JSON, ("servers", "webseek"), FIELDS), *rules])
    allow = [*(data.get("p", {}).get("allow") or []), "A", "B"]
    assert edited.data == data | {"servers": {**(data.get("servers") or {}), "webseek": FIELDS}, "p": {"allow": allow}}
    assert edited.text.count("// ") == text.count("// ")
    assert "\r" not in text or "\n" not in edited.text.replace("\r\n", "")


@given(st.recursive(TRICKY, lambda inner: st.dictionaries(TRICKY, inner, max_size=2)), st.sampled_from([None, 2, "\t"]))
def test_strict_json_stays_strict_and_keeps_its_layout(value, indent):
    fields = {"command": "w", "env": {"A": "b"}}
    text = json.dumps({"servers": {"a": value}}, indent=indent)
    edited = round_trip(JSON, text, [OwnedTable(JSON, ("servers", "webseek"), fields)])
    assert edited.text == json.dumps({"servers": {"a": value, "webseek": fields}}, indent=indent)


@st.composite
def toml_files(draw):
    values = TRICKY.map(json.dumps) | st.sampled_from(
        [
            '"""\n[servers.webseek]\n"a""""',
            "'''\n# x\n'''",
            "[\n 1, # ]\n [2],\n]",
            "{ a = { b = 1 } }",
            "nan",
            "1979-05-27 07:32:00",
        ]
    )
    ends = st.sampled_from(["\n", "  \n", " # [a]\n", "\n\n", "\n\n# about what follows\n"])
    own = draw(st.sampled_from(["", "", "webseek"]))  # an entry that the user wrote by hand
    name, value = own or "other", draw(values)
    top, tables = draw(
        st.sampled_from(
            [
                ([], []),
                ([], ["[servers]"]),
                (["servers = {}"], []),
                (["servers = { }"], []),
                ([f"servers = {{ {name} = {{ command = 'w' }} }}"], []),
                ([f"servers.{name}.command = 'w'"], []),
                ([], [f"[servers.{name}]", "command = 'w'", f"more = {value}"]),
                ([], [f"[ \"servers\" . '{name}' ]", "  command='w'", f"[servers.{name}.env]", "A = 'b'"]),
                ([], ["[servers]", f"{name} = {{command = 'w'}}"]),
                ([], ["[servers]", f"{name}.command = 'w'"]),
            ]
        )
    )
    top += [f"key{n} = {draw(values)}" for n in range(draw(st.integers(0, 2)))]
    tables += draw(st.sampled_from([[], ["[[list]]", f"a = {value}", "[[list]]"], ['[projects."/a.b/c"]']]))
    text = draw(st.sampled_from(["", "\n", "# top\n"])) + "".join(line + draw(ends) for line in top + tables)
    return (text if draw(st.booleans()) else text.rstrip("\n")).replace("\n", draw(ENDINGS))


@given(toml_files())
@settings(max_examples=150)
def test_toml(text):
    expected = copy.deepcopy(Document(TOML, text).data)
    entry = expected.setdefault("servers", {}).setdefault("webseek", {})
    entry |= FIELDS | {"env": entry.get("env", {}) | FIELDS["env"]}
    edited = round_trip(TOML, text, [OwnedTable(TOML, ("servers", "webseek"), FIELDS, forced=("command",))])
    assert edited.data == expected
    assert "\r" not in text or "\n" not in edited.text.replace("\r\n", "")


@st.composite
def yaml_files(draw):
    indent, note = draw(st.sampled_from(["  ", "    "])), draw(st.sampled_from(["", "  # why"]))
    enabled = draw(st.sampled_from(["true", "True", "'yes'", "~", "false"]))
    section = draw(
        st.sampled_from(
            [
                "",
                f"websearch:{note}\n",
                "websearch: {}\n",
                f"websearch: {{ enabled: {enabled} }}{note}\n",
                "websearch: { providers: {a: 1} }\n",
                f"websearch:{note}\n{indent}enabled: {enabled}{note}\n",
                f"websearch:\n{indent}enabled:{note}\n",
                f"websearch:\n{indent}# é😀\n{indent}providers:\n{indent * 2}enabled: true\n",
            ]
        )
    )
    before = draw(st.sampled_from(["", "# é😀\n", "---\nversion: 13\n", 'a: "enabled: true"\n\n']))
    after = draw(st.sampled_from(["", "z:\n- 1\n", "z: |\n  websearch:\n", "# end"]))
    return (before + section + after).replace("\n", draw(ENDINGS))


@given(yaml_files())
def test_yaml(text):
    data = Document(YAML, text).data
    edited = round_trip(YAML, text, [Setting(YAML, ("websearch", "enabled"), False, force=True)])
    assert edited.data == data | {"websearch": (data.get("websearch") or {}) | {"enabled": False}}


def test_a_value_shared_through_a_yaml_anchor_is_refused():
    editor = Editor(Document(YAML, "other: &on true\nwebsearch:\n  enabled: *on\n"), [])
    with pytest.raises(ConfigError, match="not safe to edit"):
        editor.apply(Setting(YAML, ("websearch", "enabled"), False, force=True))


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [
        (JSON, '{\n/* a\nb */\n"a": 1\n"b": 2}', "line 5"),
        (JSON, "{\n,}", "line 2"),
        (JSON, '{\n"a": 1 /* open', "line 2"),
        (JSON, "[]", "must be a table"),
        (JSON, "[" * 200_000, "too deeply"),
        (TOML, "a = 1\nb = ", "line 2"),
        (TOML, "a = 1\n\na = 2\n", "line 3"),
        (YAML, "a: 1\nb: k-CANARY: c\n", "line 2"),
    ],
    ids=range(8),
)
def test_a_broken_file_is_refused_with_its_line(path, text, said):
    with pytest.raises(ConfigError, match=said) as caught:
        Document(path, text)
    assert "CANARY" not in str(caught.value)


def test_removal_after_the_user_rearranged_the_file():
    editor = Editor(Document(JSON, "{}"), [])
    editor.apply(OwnedTable(JSON, ("servers", "webseek"), FIELDS))
    later = Editor(Document(JSON, '{"servers": {"a": 1, // mine\n"webseek": {}}, "b": 2}'), editor.undo_log)
    later.undo()
    assert later.document.text == '{"servers": {"a": 1 // mine\n}, "b": 2}'


def test_removal_uncovers_a_table_that_the_user_pasted_in_above_ours():
    editor = Editor(Document(JSON, "{}"), [])
    editor.apply(OwnedTable(JSON, ("servers", "webseek"), FIELDS))
    later = Editor(Document(JSON, '{"servers": {"a": 1},' + editor.document.text[1:]), editor.undo_log)
    later.undo()
    assert later.document.data == {"servers": {"a": 1}}

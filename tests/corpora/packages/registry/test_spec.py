"""The forms of the `package` argument, and choosing among versions."""

import pytest

from webseek.core.errors import UsageError
from webseek.corpora.packages.registry import versions
from webseek.corpora.packages.registry.spec import Spec, parse


@pytest.mark.parametrize(
    ("typed", "spec"),
    [
        ("httpx", Spec("httpx")),
        ("pkg:httpx", Spec("httpx")),
        ("httpx[http2, cli]", Spec("httpx")),
        ("node:fs", Spec("node:fs")),
        ("@types/node", Spec("@types/node")),
        ("npm:debug", Spec("debug", "node")),
        (" PyPI: Django @ 4.2 ", Spec("Django", "python", "4.2")),
        ("httpx==0.27.2", Spec("httpx", "", "0.27.2")),
        ("zod@LATEST", Spec("zod", "", "latest")),
        ("zod@v4.x", Spec("zod", "", "4")),
        ("torch@1!2.0rc1+cpu", Spec("torch", "", "1!2.0rc1+cpu")),
        ("npm:@acme/urn@1.0.0-rc.1..2", Spec("@acme/urn", "node", "2", "1.0.0-rc.1")),
        ("express@..latest", Spec("express", "", "latest", "")),
        ("express@4..", Spec("express", "", "latest", "4")),
    ],
)
def test_each_form_is_parsed(typed, spec):
    assert parse(typed) == spec
    assert parse(str(spec)) == spec


@pytest.mark.parametrize(
    "typed",
    [
        *(
            f"{name}@1"
            for name in ("-r", "--registry=x", "../pot", "a/b", "pot.tgz", "pot.whl", "a b", "pöt", "a" * 215)
        ),
        *(
            f"{name}@1"
            for name in ("pypi:@acme/urn", "git+ssh://host/x", "pot[extra]", "pot;x", "@-x/y", "cargo:serde")
        ),
        *(
            f"pot@{version}"
            for version in ("", "..", "--pre", "file:x", "npm:other", "https://a.example/x", "a/b", "^1")
        ),
        *(f"pot@{version}" for version in ("1.0.0-a.tgz", "1 --pre", "1\n-r x", "1..2..3", "1...2", "1" * 101, "١")),
    ],
)
def test_nothing_becomes_an_option_a_path_or_an_address(typed):
    with pytest.raises(UsageError, match="Write NAME@"):
        parse(typed)


@pytest.mark.parametrize("typed", ["httpx>=0.27", "httpx[cli] ~= 0.27", "httpx 0.27", "@acme/urn v2", "zod^3"])
def test_a_requirement_is_told_the_forms_and_is_not_taken_for_a_name(typed):
    with pytest.raises(UsageError, match="Write NAME@"):
        parse(typed)


@pytest.mark.parametrize(("version", "spelt"), [("24", "24.0.0"), ("4.2", "4.2.0"), ("4.2rc1", "4.2rc1")])
def test_an_exact_spelling_names_one_release(version, spelt):
    assert versions.exact(version) == spelt
    assert versions.matching(spelt, [version, "24.0.1", "4.2.1"], "python") == [version]


@pytest.mark.parametrize(
    ("ecosystem", "listed", "wanted", "chosen"),
    [
        ("python", ["4.2", "4.2.9", "4.2.10", "4.20", "5.0"], "4.2", "4.2.10"),
        ("python", ["4.2", "4.2.9"], "4.2.0", "4.2"),
        ("python", ["5.0", "5.1rc1", "not one"], "5", "5.0"),
        ("python", ["5.0", "6.0a1"], "6", "6.0a1"),
        ("node", ["5.9.0", "5.10.0", "5.11.0-beta.1", "50.0.0"], "5", "5.10.0"),
        ("node", ["1.0.0-rc.2", "1.0.0-rc.10"], "1", "1.0.0-rc.10"),
        ("node", ["1.0.0"], "1.0.1", ""),
    ],
)
def test_a_version_names_its_newest_release(ecosystem, listed, wanted, chosen):
    assert versions.newest(versions.matching(wanted, listed, ecosystem), ecosystem) == chosen


def test_a_range_has_the_final_releases_after_its_start():
    listed = ["2.0", "1.0", "1.10", "1.9", "2.0b1", "3.0b1", "3.0"]
    assert versions.between("1.0", "3.0b1", listed, "python") == ["1.9", "1.10", "2.0", "3.0b1"]
    assert versions.between("2.0", "2.0.0", listed, "python") == []
    assert versions.between("2.0", "1.9", listed, "python") is None

"""The names that users' programs rely on. A change here needs an upgrade step in CHANGELOG.md."""

from pathlib import Path

import pytest

import webseek
import webseek.providers

PUBLIC = {
    webseek: "Attempt Client ConfigError Outcome Page ReadError Result SearchError UsageError WebseekError "
    "aread asearch capabilities read search",
    webseek.providers: "Call Failure Found Hit HttpProvider Provider Query Reply Request Supports Terms",
}


@pytest.mark.parametrize("module", PUBLIC, ids=lambda module: module.__name__)
def test_each_name_is_a_class_or_a_function_of_that_name(module):
    assert sorted(module.__all__) == PUBLIC[module].split()
    for name in module.__all__:
        assert callable(found := getattr(module, name))  # a subpackage of the same name would hide it
        assert found.__name__ == name


def test_the_files_that_other_programs_load_stay_where_they_are():
    files = Path(webseek.__file__).parent / "agents" / "files"
    assert (files / "babysitter" / "web-search.mjs").is_file()
    assert (files / "pi" / "package.json").is_file()

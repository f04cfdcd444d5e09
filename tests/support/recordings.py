"""Other people's recorded replies, which stay outside the project. Without them, the tests that replay them skip."""

import json

import pytest

from support.user import ROOT

DATA = ROOT.parent / "shared" / "data"
replays = pytest.mark.skipif(not DATA.is_dir(), reason="the recorded replies in ../shared/data are not at hand")


def reply_names(*patterns):
    names = sorted(path.stem for pattern in patterns for path in (DATA / "provider-replies").glob(f"{pattern}.json"))
    assert names or not DATA.is_dir(), f"{DATA} holds no replies named {patterns}"
    return names


def recording(folder, name):
    return json.loads((DATA / folder / f"{name}.json").read_text("utf-8"))

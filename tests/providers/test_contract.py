"""What every provider must do. `contract.py` says how one joins."""

import msgspec
import pytest

from providers.contract import KEY, PROVIDER_WORDS, QUERY, SITUATIONS, Stage, all_cases
from support.asking import ask, only
from support.user import webseek_home
from webseek.engine.render import render
from webseek.providers import registry

CASES = all_cases()
HANG_SECONDS = 0.15


def test_every_route_in_the_registry_has_a_case():
    routes = {(kind, False) for kind in registry.ROWS} | {(kind, True) for kind in registry.KEYLESS}
    assert {(case.kind, case.keyless) for case in CASES} == routes


@pytest.mark.parametrize(
    ("case", "situation"),
    [pytest.param(case, situation, id=f"{case.id}-{situation}") for case in CASES for situation in case.situations],
)
def test_contract(case, situation, fake, tmp_path, monkeypatch, request, capfd):
    setup = case.arrange(situation, Stage(fake, tmp_path, monkeypatch, request))
    if situation == "hang":
        setup.table.setdefault("timeout", HANG_SECONDS)
    only(case.kind, setup, monkeypatch, debug=True)

    outcome = ask(QUERY)

    status = case.statuses.get(situation, SITUATIONS[situation])
    assert [(each.provider, each.status) for each in outcome.attempts] == [(case.kind, status)], outcome
    assert (outcome.error is None) == (status in ("ok", "empty"))
    if status == "ok":
        assert len(outcome.results) == len(case.urls)
        assert all(result.url.endswith(url) for result, url in zip(outcome.results, case.urls, strict=True))
        assert case.model or outcome.results[0].snippet
        assert ("\ufffd" in outcome.results[0].title + outcome.results[0].snippet) == (situation == "odd_results")
    else:
        assert (outcome.results, outcome.answer) == ([], None)
    shown = "".join([msgspec.json.encode(outcome).decode(), render(outcome, 1_500), *capfd.readouterr()]).encode()
    stored = [file.read_bytes() for file in webseek_home().rglob("*") if file.is_file() and file.name != ".env"]
    for text in (shown, *stored):
        assert KEY.encode() not in text
        assert PROVIDER_WORDS.encode() not in text

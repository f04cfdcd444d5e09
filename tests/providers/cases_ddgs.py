"""The contract's case for ddgs, with a stand-in for the library. `tests/real/test_ddgs.py` runs the library itself."""

import os

from providers.contract import KEY, PROVIDER_WORDS, URLS, Case, Setup, with_odd_results

_LIBRARY = """
import os, time

class DDGS:
    def __init__(self, **options): pass
    def text(self, query, **options): {}
"""
_BEHAVIOURS = {
    "results": f"return [{{'href': url, 'title': 'Widgets', 'body': 'About widgets.'}} for url in {URLS}]",
    "odd_results": f"return {with_odd_results([{'href': url, 'title': 'Widgets', 'body': 'Text.'} for url in URLS])!a}",
    "nothing": "raise Exception('No results found.')",
    "server_error": f"raise Exception('{PROVIDER_WORDS} {KEY}')",
    "cut_short": "os._exit(1)",
    "wrong_shape": f"return '{PROVIDER_WORDS}'",
    "hang": "time.sleep(60)",
}


def arrange(situation, stage):
    (stage.folder / "ddgs.py").write_text(_LIBRARY.format(_BEHAVIOURS[situation]))
    stage.monkeypatch.syspath_prepend(stage.folder)
    return Setup(env={"PYTHONPATH": os.pathsep.join([str(stage.folder), os.environ["PYTHONPATH"]])})


_HIDDEN = ("bad_key", "quota", "rate_limit", "rate_limit_in_200", "html", "enormous")
CASES = [
    Case(
        "ddgs",
        arrange,
        without=dict.fromkeys(_HIDDEN, "the library turns every refusal and strange page into no results"),
        statuses={"nothing": "blocked"},  # so an agent is not told that nothing exists
    )
]

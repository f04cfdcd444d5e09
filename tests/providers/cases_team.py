"""The contract's case for a team's server. `tests/server/test_team.py` has a real one on the other side."""

from providers.cases_http import SAID, case
from support.fakes import Reply


def outcome(urls):
    about = {"title": "Widgets", "snippet": "About widgets.", "published": None, "provider": "brave"}
    return {"query": "widgets", "answer": None, "error": None, "results": [about | {"url": url} for url in urls]}


def refusal(status, cause):
    return Reply(outcome(()) | {"error": SAID}, status, {"x-webseek-cause": cause})


CASES = [
    case(
        "webseek",
        outcome,
        quota=refusal(429, "quota"),
        rate_limit=refusal(429, "busy"),
        server_error=refusal(502, "providers"),
    )
]

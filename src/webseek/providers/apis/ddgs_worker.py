"""One ddgs search, from JSON on stdin to JSON on stdout."""

import json
import sys
from importlib import import_module
from typing import Any


def search(proxy: str | None, verify: str | bool, **arguments: Any) -> dict[str, object]:
    try:
        return {"results": import_module("ddgs").DDGS(proxy=proxy, verify=verify).text(**arguments)}
    except Exception as error:
        if str(error) == "No results found.":
            return {}
        return {"error": "timeout" if type(error).__name__ == "TimeoutException" else "failed"}


if __name__ == "__main__":
    json.dump(search(**json.load(sys.stdin.buffer)), sys.stdout)

"""One ddgs search, from JSON on stdin to JSON on stdout."""

import json
import sys
from importlib import import_module
from typing import Any

from webseek.config.load import Config
from webseek.system import paths


def search(proxy: str | None, **arguments: Any) -> dict[str, object]:
    ca_file = Config().settings.ca_file
    verify = str(paths.expand(ca_file, paths.home())) if ca_file else True
    try:
        return {"results": import_module("ddgs").DDGS(proxy=proxy, verify=verify).text(**arguments)}
    except Exception as error:
        if str(error) == "No results found.":
            return {}
        return {"error": "timeout" if type(error).__name__ == "TimeoutException" else "failed"}


if __name__ == "__main__":
    json.dump(search(**json.load(sys.stdin.buffer)), sys.stdout)

"""Infers a server's search tool and its arguments from the tool schemas."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from webseek.config.settings import ProviderSettings
from webseek.core.data import dig
from webseek.core.model import Query
from webseek.providers.base import Failure

_QUERY = ("query", "searchquery", "q", "queries", "searchqueries", "searchterm", "keywords", "keyword", "question")
_ALSO_QUERY = (*_QUERY, "objective", "term", "text", "prompt", "input")
_COUNT = ("count", "maxresults", "numresults", "limit", "num", "topk")
_NOT_THE_WEB = {
    *("image", "images", "video", "videos", "news", "local", "place", "places", "maps", "suggestions", "feedback"),
    *("file", "files", "code", "issues", "users", "repositories", "replace", "delete", "create", "save", "history"),
}


class SearchTool(Struct, frozen=True):
    name: str
    properties: Mapping[str, Any]
    query_arguments: list[str]

    def arguments(self, query: Query, fixed: Mapping[str, Any]) -> dict[str, Any]:
        """The call's arguments. `fixed` come from the settings, and may override the count but not the query."""
        arguments: dict[str, Any] = {
            name: [query.text] if "array" in _types(self.properties.get(name)) else query.text
            for name in self.query_arguments
        }
        for name in _named(self.properties, _COUNT)[:1]:
            schema = self.properties[name]
            if _types(schema) & {"integer", "number"}:
                arguments[name] = max(_bound(schema, "minimum", 1), min(query.count, _bound(schema, "maximum", 100)))
        return arguments | {name: value for name, value in fixed.items() if name not in self.query_arguments}


def choose_tool(schemas: Mapping[str, Any], settings: ProviderSettings, provider: str) -> SearchTool:
    """The search tool among `schemas`, the input schemas by tool name. Errors never repeat the server's names."""

    def fix(cause: str, setting: str) -> Failure:
        return Failure("bad_request", f"{cause}; set providers.{provider}.{setting}", sent=False)

    if settings.tool and settings.tool not in schemas:
        raise fix("its server has no tool of the name given", "tool")
    name = settings.tool or max(schemas, key=_name_score, default="")
    if not (settings.tool or _name_score(name)):
        raise fix("its server has no tool that looks like web search", "tool")
    properties, required = dig(schemas[name], "properties"), dig(schemas[name], "required")
    properties = properties if isinstance(properties, dict) else {}
    required = list(map(str, required)) if isinstance(required, list) else []
    required = [each for each in required if each not in settings.arguments]

    likely = [settings.query_argument] if settings.query_argument else _named(properties, _QUERY)[:1]
    texts = [each for each in required if "string" in _types(properties.get(each))]
    query_arguments = likely or (texts if len(texts) == 1 else _named(properties, _ALSO_QUERY)[:1])
    if not query_arguments:
        raise fix("its tool has no argument that looks like a query", "query_argument")
    query_arguments += [each for each in _named(properties, _ALSO_QUERY) if each in required]
    if set(required) - {*query_arguments, *_named(properties, _COUNT)}:
        raise fix("its tool needs more arguments than a query", "arguments")
    return SearchTool(name, properties, query_arguments)


def _name_score(name: str) -> float:
    """How much a tool's name suggests web search: 0 rules it out, then "web" and a short name score higher."""
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower().replace("websearch", "web_search"))
    if "search" not in words or _NOT_THE_WEB.intersection(words):
        return 0
    return ("web" in words) + 1 / len(words)


def _named(properties: Mapping[str, Any], spellings: tuple[str, ...]) -> list[str]:
    plain = {re.sub("[_-]", "", name).lower(): name for name in properties}
    return [plain[spelling] for spelling in spellings if spelling in plain]


def _types(schema: object) -> set[str]:
    stated = [dig(each, "type") for each in _alternatives(schema)]
    types = {str(name) for each in stated for name in (each if isinstance(each, list) else [each])}
    return {"string"} if "string" in types else types


def _bound(schema: object, end: str, default: int) -> int:
    stated = (dig(each, end) for each in (schema, *_alternatives(schema)))
    return next((int(each) for each in stated if isinstance(each, int | float)), default)


def _alternatives(schema: object) -> list[object]:
    """The alternatives of a schema, since an optional argument is often a union with null."""
    options = dig(schema, "anyOf")
    return options if isinstance(options, list) else [schema]

"""The OpenAPI description, made from the tools' schemas and the types that the routes return."""

from functools import cache
from typing import Any

import msgspec
from msgspec import Struct

from webseek.core.limits import MAX_REQUEST_BYTES, MIB
from webseek.core.model import Outcome, Page
from webseek.core.version import __version__
from webseek.server.search_formats import JsonError, JsonReply, JsonRequest, SearxngError, SearxngReply, SearxngRequest
from webseek.tools.schemas import WEB_READ, WEB_SEARCH, over_http

# What the API takes beyond the tools' arguments, so that a team's laptops can pass on their flags and settings.
_CACHE = {"type": "boolean", "description": "False neither uses nor fills the cache"}
CODES = {
    "country": {"type": "string", "pattern": "^[A-Za-z]{2}$", "description": "Give two letters, such as de"},
    "language": {
        "type": "string",
        "pattern": "^[A-Za-z]{2,3}([-_][A-Za-z]{2,4})?$",
        "description": "Give a code such as de or pt-BR",
    },
}
_REFERENCE = "#/components/schemas/{name}"
_SEARCHED = {"200": "The results, if any.", "502": "Every provider failed."}
_SECURITY = {
    "token": {"type": "http", "scheme": "bearer"},
    "password": {"type": "http", "scheme": "basic", "description": "Any user name, and the API token as password"},
}
_REFUSALS = {
    "400": "An argument is missing or wrong.",
    "401": "The API token is missing or unknown.",
    "403": "The request came from a web page.",
    "408": "The body came too slowly.",
    "413": f"The body is over {MAX_REQUEST_BYTES // MIB} MiB.",
    "429": "The client has reached its monthly limit, or has too many calls in flight.",
    "503": "The server is overloaded, switched off or wrongly set up.",
}


class Pages(Struct):
    pages: list[Page]


@cache
def description() -> dict[str, Any]:
    types = (Outcome, Pages, SearxngRequest, SearxngReply, SearxngError, JsonRequest, JsonReply, JsonError)
    (outcome, pages, *_), schemas = msgspec.json.schema_components(types, ref_template=_REFERENCE)
    del schemas["Result"]["properties"]["package"]  # a server searches none
    search_tool, read_tool = over_http(WEB_SEARCH, cache=_CACHE, **CODES), over_http(WEB_READ, cache=_CACHE)
    search = _operation(search_tool, outcome, _SEARCHED)
    read = _operation(read_tool, pages, {"200": "The pages.", "422": "Every page was refused or could not be read."})
    health = {"operationId": "health", "security": [], "responses": {"200": {"description": "The server is up."}}}
    metrics = {"operationId": "metrics", "responses": {"200": {"description": "Prometheus's text format."}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "webseek", "version": __version__},
        "security": [{"token": []}, {"password": []}, {}],
        "paths": {
            "/v1/search": {"post": search},
            "/v1/read": {"post": read},
            "/search": _other_formats(schemas["SearxngRequest"]),
            "/healthz": {"get": health},
            "/metrics": {"get": metrics},
        },
        "components": {"schemas": schemas, "securitySchemes": _SECURITY},
    }


def _other_formats(searxng: dict[str, Any]) -> dict[str, Any]:
    """The operations of `/search`. Their errors have another shape than their results."""

    def schema(*kinds: type) -> dict[str, Any]:
        return {"schema": {"anyOf": [{"$ref": _REFERENCE.format(name=kind.__name__)} for kind in kinds]}}

    def responses(reply: dict[str, Any], error: dict[str, Any]) -> dict[str, Any]:
        return {
            status: {"description": meaning, "content": {"application/json": reply if status == "200" else error}}
            for status, meaning in sorted((_SEARCHED | _REFUSALS).items())
        }

    bodies = {"application/json": schema(JsonRequest), "application/x-www-form-urlencoded": schema(SearxngRequest)}
    get = {
        "operationId": "search_as_searxng",
        "summary": "Search in SearXNG's format.",
        "parameters": [
            {"name": name, "in": "query", "required": name in searxng["required"], "schema": field}
            for name, field in searxng["properties"].items()
        ],
        "responses": responses(schema(SearxngReply), schema(SearxngError)),
    }
    post = {
        "operationId": "search_as_tavily_or_litellm",
        "summary": "Search in Tavily's or LiteLLM's format, or with a form in SearXNG's.",
        "requestBody": {"required": True, "content": bodies},
        "responses": responses(schema(JsonReply, SearxngReply), schema(JsonError, SearxngError)),
    }
    return {"get": get, "post": post}


def _operation(tool: dict[str, Any], reply: dict[str, Any], statuses: dict[str, str]) -> dict[str, Any]:
    """Every status has the same shape of body, with `error` set on a failure."""
    content = {"application/json": {"schema": reply}}
    return {
        "operationId": tool["name"],
        "summary": tool["description"],
        "requestBody": {"required": True, "content": {"application/json": {"schema": tool["inputSchema"]}}},
        "responses": {
            status: {"description": meaning, "content": content}
            for status, meaning in sorted((statuses | _REFUSALS).items())
        },
    }

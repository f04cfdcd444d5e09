"""The OpenAPI description, made from the tools' schemas and the types that the routes return."""

from functools import cache
from typing import Any

import msgspec
from msgspec import Struct

from webseek.core.limits import MAX_REQUEST_BYTES, MIB
from webseek.core.model import Outcome, Page
from webseek.core.version import __version__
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
    (outcome, pages), schemas = msgspec.json.schema_components(
        (Outcome, Pages), ref_template="#/components/schemas/{name}"
    )
    del schemas["Result"]["properties"]["package"]  # a server searches none
    search_tool, read_tool = over_http(WEB_SEARCH, cache=_CACHE, **CODES), over_http(WEB_READ, cache=_CACHE)
    search = _operation(search_tool, outcome, {"200": "The results, if any.", "502": "Every provider failed."})
    read = _operation(read_tool, pages, {"200": "The pages.", "422": "Every page was refused or could not be read."})
    health = {"operationId": "health", "security": [], "responses": {"200": {"description": "The server is up."}}}
    metrics = {"operationId": "metrics", "responses": {"200": {"description": "Prometheus's text format."}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "webseek", "version": __version__},
        "security": [{"token": []}, {}],
        "paths": {
            "/v1/search": {"post": search},
            "/v1/read": {"post": read},
            "/healthz": {"get": health},
            "/metrics": {"get": metrics},
        },
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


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

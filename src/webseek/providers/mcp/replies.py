"""Parses a search tool's result into hits. MCP defines no format for it, so this handles the common ones."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from webseek.core.model import Hit
from webseek.providers.base import Failure
from webseek.providers.decoding import decode
from webseek.providers.fields import web_links, without_markup
from webseek.providers.refusals import failure_in, strip_query

_URL = ("url", "link", "href", "uri", "sourceurl")
_TITLE = ("title", "name", "headline")
_SNIPPET = ("snippet", "description", "summary", "content", "highlights", "excerpts", "body", "text")
_TEXT = ("rawcontent", "markdown", "extrasnippets", "text")
_DATE = ("published", "publisheddate", "publishdate", "date", "pageage")
_LABELS = {*_URL, *_TITLE, *_SNIPPET, *_TEXT, *_DATE}
_NOT_RESULTS = ("error", "errors", "images", "meta", "metadata")

_MAX_DEPTH = 8
_MAX_LINES = 20_000
_NOTICE_CHARS = 600
_BULLET = r"[ \t]{0,8}(?:#{1,6} |[-*] )?(?:\[?\d{1,3}[.)\]] )?"
_FIELD = re.compile(_BULLET + r"\**([A-Z][A-Za-z ]{1,20}|url|link|title)\**:(?!//)\**[ \t]*(.*)")
_HEADING = re.compile(r"(?:#{1,6} |\[?\d{1,3}[.)\]] ){1,2}(.+)")
_BAD_ARGUMENTS = re.compile(r"-32602\b|validation error|invalid (arguments|params)", re.I)
_BAD_REQUEST = re.compile(r"(?<![\w.:/])(400|422)\b|too long", re.I)
_NO_RESULTS = re.compile(r"\b(no|0|zero) (\w+ ){0,2}(results|matches)|nothing (was )?found|^Detailed Results:$", re.I)


def hits_of(texts: Sequence[str], structured: object, query: str, *, failed: bool) -> list[Hit]:
    """The hits in a result's text blocks or structured content. Empty only if the server said that it found none."""
    message = "\n\n".join(texts).strip()
    if failed:
        if _NO_RESULTS.match(message) and not failure_in(message, query):  # Brave's server calls that an error
            return []
        raise tool_failure(message, query)
    values = [_decoded(text) for text in texts]
    prose = "\n\n".join(value for value in values if isinstance(value, str))
    if hits := list(_objects(structured)) or list(_objects(values)) or _records(prose):
        return hits
    message = message or msgspec.json.encode(structured).decode()
    links = _linked_pages(prose)
    # Some servers send a refusal as an ordinary result, with a link to their prices.
    is_notice = not links or (len(message) < _NOTICE_CHARS and not re.match(_BULLET + r"\**\[", message))
    if is_notice and len(links) < 2 and (failure := failure_in(message, query)):
        raise failure
    if links or any(map(_is_empty, (structured, *values))) or _NO_RESULTS.search(message[:_NOTICE_CHARS]):
        return links
    raise Failure("bad_reply")


def tool_failure(message: str, query: str) -> Failure:
    """The failure for a tool's error message. A rejected request is our fault, so it starts no cooldown."""
    if failure := failure_in(message, query):
        return failure
    if _BAD_ARGUMENTS.search(message := strip_query(query, message)):
        return Failure("bad_request", "its tool refused the arguments; check `query_argument` and `arguments`")
    if _BAD_REQUEST.search(message):
        return Failure("bad_request")
    return Failure("unavailable", "its server reported an error")


def _linked_pages(text: str) -> list[Hit]:
    """A hit for each Markdown link. A link that starts its line takes the following text as its snippet."""
    pages: list[tuple[re.Match[str], list[str]]] = []
    inline: list[Hit] = []
    for line in text.split("\n")[:_MAX_LINES]:
        links = [link for link in web_links(line[: 10 * _NOTICE_CHARS]) if link["text"]]
        if links and re.fullmatch(_BULLET + r"\**", line[: links[0].start()]):
            pages.append((links[0], [line[links[0].end() :].lstrip("*:-\u2013\u2014 ")]))
        elif pages:
            pages[-1][1].append(line.strip())
        else:
            inline += [Hit(link["target"], link["text"]) for link in links]
    return [Hit(link["target"], link["text"].strip("*"), "\n".join(lines).strip()) for link, lines in pages] or inline


def _decoded(text: str) -> object:
    """JSON as its value, also when it was encoded twice. Other text stays as it is."""
    value: object = text
    with suppress(msgspec.DecodeError):
        while isinstance(value, str):
            value = decode(value, object)
    return value


def _objects(value: object, level: int = 0) -> Iterator[Hit]:
    if level > _MAX_DEPTH:
        return
    if isinstance(value, list):
        for member in value:
            yield from _objects(member, level + 1)
    elif isinstance(value, dict):
        fields = {_label(name): member for name, member in value.items()}
        if not fields.get("error") and (hit := _hit(fields)):
            yield hit
        else:
            yield from _objects([each for name, each in fields.items() if name not in _NOT_RESULTS], level)


def _is_empty(value: object, level: int = 0) -> bool:
    if not isinstance(value, dict) or level > _MAX_DEPTH:
        return value == []
    members = [each for name, each in value.items() if name not in _NOT_RESULTS]
    return not (value.get("error") or value.get("errors")) and any(_is_empty(each, level + 1) for each in members)


def _records(text: str) -> list[Hit]:
    """Hits from groups of `Title:`, `URL:` and similar lines. A numbered line or a heading may be the title."""
    lines = text.split("\n")[:_MAX_LINES]
    records: list[dict[str, list[str]]] = [{}]
    current: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        label, value = _field(line)
        if label not in _TITLE and _field(following)[0] in _URL and (heading := _HEADING.match(line)):
            label, value = "title", heading[1].strip("* ")
        if label in ("title", "url", "link") and label in records[-1]:
            records.append({})
        if label in _LABELS and label not in records[-1]:
            current = records[-1][label] = [value]
        elif label and not (label in _LABELS or len(current) > 1):
            current = []  # a score, or the like
        elif line.strip() != "---":
            current.append(line)
    found = ({label: "\n".join(lines).strip() for label, lines in record.items()} for record in records)
    return [hit for fields in found if (hit := _hit(fields))]


def _field(line: str) -> tuple[str, str]:
    found = _FIELD.match(line)
    return (_label(found[1]), found[2]) if found else ("", "")


def _label(name: str) -> str:
    return re.sub("[ _]", "", name).lower()


def _hit(fields: Mapping[str, Any]) -> Hit | None:
    def first(names: Sequence[str]) -> str:
        for value in map(fields.get, names):
            text = "\n\n".join(each for each in value if isinstance(each, str)) if isinstance(value, list) else value
            if text and type(text) in (str, int, float):
                return str(text)
        return ""

    url = re.match(r"<?(https?://[^\s<>]+)", first(_URL).strip())
    title, snippet = without_markup(first(_TITLE).partition("\n")[0]), without_markup(first(_SNIPPET))
    if not (url and (title or snippet)):
        return None
    more = first(_TEXT)
    return Hit(url[1], title, snippet, first(_DATE) or None, f"{snippet}\n\n{more}" if more not in snippet else "")

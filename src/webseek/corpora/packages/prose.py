"""The prose that a package ships, without its badges and sponsors' logos."""

import re

from webseek.extract.markdown import code_blocks

_IMAGE = r"!\[[^\]\n]{0,300}+\](?:\([^)\n]{0,2000}+\)|\[[^\]\n]{0,200}+\])"
_LINKED_IMAGE = rf"\[{_IMAGE}\](?:\([^)\n]{{0,2000}}+\)|\[[^\]\n]{{0,200}}+\])"
_LAYOUT = r"</?(?:a|img|p|div|br|picture|source|center|table|tbody|tr|td)\b[^<>]{0,2000}+>|&nbsp;"
_BADGES = re.compile(
    rf"(?m)^[ \t]*+(?:(?:{_LINKED_IMAGE}|{_IMAGE}|{_LAYOUT}|<!--[^\n>]{{0,200}}>)[ \t\r]*+)++$\n?"
    r"|^\.\. (?:\|[^|\n]{1,80}\| )?image::.*+(?:\n[ \t]++\S.*+)*+\n?"  # and in reST
    r"|^(?:\|[\w-]{1,40}\|(?: ++|\r?$))++$\n?"
)


def without_badges(body: bytes) -> bytes:
    """`body` without the lines that have nothing but images and their layout. Code examples stay whole."""
    text, parts, at = body.decode(errors="surrogateescape"), [], 0
    for start, end in (*code_blocks(text), (len(text), len(text))):
        parts += [_BADGES.sub("", text[at:start]), text[start:end]]
        at = end
    return "".join(parts).encode(errors="surrogateescape")

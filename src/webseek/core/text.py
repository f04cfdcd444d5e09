"""Decoding untrusted text, making it safe to show, and measuring it in tokens."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE

# Control, invisible and direction-changing characters, lone surrogates, and the tag characters and
# variation selectors that can spell out hidden instructions. Persian and Indic scripts need the two joiners.
_UNSEEN = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\ufffe\uffff\U000e0000-\U000e0fff]"
    "(?<![\u0600-\u0dff][\u200c\u200d])"
)
_LINE_BREAK = re.compile("[\r\x0b\x0c\x85\u2028\u2029](?:(?<=\r)\n)?")  # a leading class makes `re` scan faster
# Left to `re` to compile on first use: the class takes milliseconds, and most text is ASCII.
_CJK = "[\u1100-\u11ff\u2e80-\ua4cf\uac00-\ud7af\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]+"
_COLOUR = r"\x1b\[[\d;]*+[A-Za-z]"
_PASTED_COLOUR = r"(?:\^\[|\\(?:x1[bB]|u001[bB]|033|e))?\[\d{1,3}(?:;\d{1,3}){0,9}m"

CHARS_PER_TOKEN = 4
UTF16_BOMS = (BOM_UTF16_LE, BOM_UTF16_BE)


def decoded(body: bytes) -> str:
    """A file's text, with `\\n` for its line endings. It is UTF-8, or UTF-16 with a BOM as PowerShell writes."""
    text = body.decode("utf-16" if body.startswith(UTF16_BOMS) else "utf-8-sig", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def clean(text: str) -> str:
    """`text` as valid Unicode with nothing hidden in it, and `\\n` as its only line break."""
    if text.isascii() and text.replace("\n", " ").isprintable():
        return text
    return _LINE_BREAK.sub("\n", _UNSEEN.sub("", text))


def without_colour(text: str, *, pasted: bool = False) -> str:
    """`text` without a terminal's colour codes. In `pasted` text, their escape character may be lost or spelt out."""
    if "[" not in text:
        return text
    return re.sub(f"{_COLOUR}|{_PASTED_COLOUR}" if pasted else _COLOUR, "", text)


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def text_size(text: str) -> int:
    """The size of `text` in quarter tokens: 1 a character, but 4 for Chinese, Japanese and Korean."""
    if text.isascii():
        return len(text)
    return len(text) + (CHARS_PER_TOKEN - 1) * sum(map(len, re.findall(_CJK, text)))


def count_tokens(text: str) -> int:
    return -(-text_size(text) // CHARS_PER_TOKEN)


def shorten(text: str, most: int, mark: str = "…") -> str:
    """`text` cut to a `text_size` of at most `most`, at a word's edge where there is one nearby."""
    if len(text) <= most and text_size(text) <= most:
        return text
    room = most - text_size(mark)
    if room <= 0:
        return ""
    head = text[:room]
    while (over := text_size(head) - room) > 0:
        head = head[: -max(1, over // CHARS_PER_TOKEN)]
    edge = max(head.rfind(" "), head.rfind("\n"))
    if not text[len(head)].isspace() and edge > len(head) // 2:
        head = head[:edge]
    return head.rstrip() + mark


def quoted(value: object) -> str:
    """A user's input, shortened and in quotes, for a one-line message."""
    return f'"{shorten(one_line(str(value)), 60)}"'

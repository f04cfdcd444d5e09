"""Chinese and Japanese text, which has no spaces between words and may wrap after any character."""

import re
from functools import cache
from itertools import chain
from unicodedata import normalize

# Punctuation, radicals, kana, Han and full-width forms. Korean is not among them: it has spaces.
CJK = "\u2e80-\u2fdf\u3001-\u312f\u31f0-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff01-\uff9f\U00020000-\U0003ffff"

_CHARACTER = re.compile(f"[{CJK}]")
_STRETCHED = re.compile(f"(?:[{CJK}] ){{3,}}[{CJK}]")
_PUNCTUATION = re.compile("[\u3001-\u301f\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f]")
# Kangxi radicals, compatibility ideographs, and the punctuation of vertical text.
_COMPATIBILITY = (range(0x2E80, 0x2FD6), range(0xF900, 0xFB00), range(0x2F800, 0x2FA1E), range(0xFE35, 0xFE45))
# Each supplementary radical that shares a glyph with a character, and that character. NFKC leaves these alone.
_SUPPLEMENT = (
    "⺟母 ⺠民 ⻁虎 ⻄西 ⻅见 ⻆角 ⻉贝 ⻋车 ⻑長 ⻒镸 ⻓长 ⻔门 ⻘青 ⻙韦 ⻚页 ⻛风 ⻜飞 ⻝食 ⻢马 ⻣骨 ⻤鬼 "
    "⻥鱼 ⻦鸟 ⻧卤 ⻨麦 ⻩黄 ⻪黾 ⻫斉 ⻬齐 ⻭歯 ⻮齿 ⻯竜 ⻰龙 ⻱龜 ⻲亀 ⺎兀 ⺒巳 ⺓幺 ⺞歺 ⻖阝"
)


def has_cjk(text: str) -> bool:
    return not text.isascii() and _CHARACTER.search(text) is not None


def wrap_space(above: str, below: str) -> str:
    """The space, if any, that a line wrap between two texts stands for."""
    ends = above[-1:] + below[:1]
    if not has_cjk(ends):
        return " "
    return "" if _PUNCTUATION.search(ends) or all(has_cjk(end) or end in "“”‘’…—·" for end in ends) else " "


def unstretched(text: str) -> str:
    """`text` without the spaces that a justified line seems to have between all of its characters."""
    return text if text.isascii() else _STRETCHED.sub(lambda run: run[0].replace(" ", ""), text)


def unified(text: str) -> str:
    """`text` with radicals and compatibility forms as the characters that people type.

    A font draws both with one glyph, and a PDF often maps that glyph back to the wrong one.
    """
    return text if text.isascii() else text.translate(_unified_forms())


@cache
def _unified_forms() -> dict[int, str]:
    forms = {code: normalize("NFKC", chr(code)) for code in chain(*_COMPATIBILITY)}
    return forms | {ord(pair[0]): pair[1] for pair in _SUPPLEMENT.split()}

"""The order in which a package's modules are documented, so that a first search need not wait for them all."""

import math
import re
from collections.abc import Mapping

_PROMOTED = 12
_MAX_WORDS = 8
_DECLARING = ("def {}(", "class {}(", "class {}:", "class {} ", "function {}(", "interface {} ", "  {}(")


def matching_first(query: str, texts: Mapping[str, str]) -> list[str]:
    """The names of `texts` in their order, but for the few whose source best matches `query`, which come first.

    This is a guess from raw text, made before anything is parsed. It decides when a module is indexed, not its rank.
    """
    words = list(dict.fromkeys(re.findall(r"[\w$]{3,}", query)))[:_MAX_WORDS]
    if not words or len(texts) < 2:
        return list(texts)
    scores = dict.fromkeys(texts, 0.0)
    for word in words:
        stem = word.removesuffix("s")
        counts = {name: count for name, text in texts.items() if (count := text.count(stem))}
        declarations = [form.format(word) for form in _DECLARING]
        declaring = {name for name in counts if any(each in texts[name] for each in declarations)}
        named = {name for name in texts if stem.lower() in name.lower()}
        for name, count in counts.items():
            scores[name] += math.log(1 + len(texts) / len(counts)) * count / (count + 1 + len(texts[name]) / 50_000)
        for group in (declaring, named):
            for name in group:
                scores[name] += math.log(1 + len(texts) / len(group))
    best = sorted((name for name in texts if scores[name]), key=lambda name: -scores[name])[:_PROMOTED]
    return list(dict.fromkeys([*best, *texts]))

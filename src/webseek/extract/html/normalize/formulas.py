"""Formulas as TeX, once each."""

import re
from itertools import cycle
from unicodedata import normalize
from urllib.parse import unquote

from turbohtml import Element, Node

from webseek.core.text import clean
from webseek.extract.html.removal import remove
from webseek.extract.html.tree import before, children, class_of, parents, replace, text_of

_WRAPPERS = frozenset(["katex", "katex-display", "mwe-math-element", "MathJax", "MathJax_Display", "MathJax_SVG"])
_FORMS = {
    "msup": "{}^{}",
    "mover": "{}^{}",
    "msub": "{}_{}",
    "munder": "{}_{}",
    "msubsup": "{}_{}^{}",
    "munderover": "{}_{}^{}",
}
_IMAGES = frozenset(["math", "latex", "tex", "formulaInl", "formulaDsp"])
_COMMAND = re.compile(r"\\[a-z]{2,}[{_^]|^\\[a-z]{2,}")
_ACCENTS = {"^": "hat", "ˆ": "hat", "~": "tilde", "˙": "dot", "→": "vec", "¯": "bar", "‾": "bar"}
_SEPARATORS = {"mtr": " & ", "mtable": r" \\ ", "mfenced": ", "}


def write_formulas(root: Node) -> None:
    for script in root.select('script[type^="math/tex"]'):  # MathJax 2 renders the formula in front of its source
        while (rendered := next(before(script), None)) and class_of(rendered).startswith("MathJax"):
            remove(rendered, "rendered copy of a formula")
        _put(script, script.text, display="display" in (script.attr("type") or ""))
    for math in root.select("math"):
        source = math.select_one('annotation[encoding*="tex" i]')
        tex = source.text if source else math.attr("alttext") or _from_mathml(math)
        wrappers = [it for it in parents(math, 4) if it.tag == "mjx-container" or _WRAPPERS & {*class_of(it).split()}]
        _put(wrappers[-1] if wrappers else math, tex, display=math.attr("display") == "block")
    for rendered in root.select(".katex-html, mjx-container"):  # with no MathML beside it
        holder = rendered.closest("[data-math], [data-latex], [data-tex]")
        given = holder and (holder.attr("data-math") or holder.attr("data-latex") or holder.attr("data-tex"))
        _put(rendered, given or _from_layout(rendered), display=False)
    for image in root.select("img"):
        _put(image, _of_image(image), display=False)


def _of_image(image: Element) -> str:
    alt, source = (image.attr("alt") or "").strip("$ "), (image.attr("src") or "")[:2_000]
    if alt and (_COMMAND.search(alt) or any(_IMAGES & {*class_of(it).split()} for it in (image, *parents(image, 2)))):
        return alt
    if "%5C" in source and _COMMAND.search(tex := unquote(re.split(r"[?/]|[?&](?:chl|latex|math)=", source)[-1])):
        return tex  # a service renders it from its address
    return ""


def _from_layout(rendered: Element) -> str:
    """The TeX of a formula that KaTeX rendered. Its plain text would have each fraction upside down."""
    written: dict[Element, str] = {}
    for element in reversed([rendered, *rendered.select("*")]):
        parts = [part for child in children(element) if (part := written.pop(child))]
        if element.has_class("vlist") and parts:
            kind = next(
                (it for it in ("mfrac", "msupsub", "sqrt") for up in parents(element, 3) if up.has_class(it)), ""
            )
            is_lowered = any(up.has_class("vlist-t2") for up in parents(element, 2))
            if kind == "msupsub":
                kind, parts = "msubsup" if len(parts) > 1 else "msub" if is_lowered else "msup", ["", *parts]
            text = _joined("msqrt" if kind == "sqrt" else kind, parts[::-1] if kind in ("mfrac", "") else parts)
        elif element.tag == "mjx-c" and (code := re.search(r"mjx-c([0-9A-F]{2,5})\b", class_of(element))):
            text = normalize("NFKC", clean(chr(int(code[1], 16))))
        elif element.tag in ("mjx-den", "mjx-script") and parts:
            above = class_of(element) or next(parents(element)).tag
            marks = {"mjx-msub": "_", "mjx-msup": "^", "mjx-msubsup": "^_"}.get(above, "/")
            text = "".join(f"{mark}{{{part}}}" for mark, part in zip(cycle(marks), parts, strict=False))
        elif element.tag in ("mjx-num", "mjx-sqrt", "mjx-over", "mjx-under"):
            text = {"mjx-over": "^", "mjx-under": "_"}.get(element.tag, "") + f"{{{''.join(parts)}}}"
        else:
            text = "".join(parts) if children(element) else element.text.strip(" \n\u200b")
        written[element] = text
    return written[rendered]


def _put(place: Element, tex: str, *, display: bool) -> None:
    tex = " ".join(tex.split())
    if tex.startswith(r"{\displaystyle ") and tex.endswith("}"):  # MediaWiki wraps every formula so
        tex = tex.removeprefix(r"{\displaystyle ")[:-1].strip()
    if tex:
        replace(place, "div" if display else "span", f"$${tex}$$" if display else f"${tex}$")


def _from_mathml(math: Element) -> str:
    math.remove("annotation, annotation-xml, mphantom")
    written: dict[Element, str] = {}
    for element in reversed([math, *math.select("*")]):
        parts = [written.pop(child) for child in children(element)]
        written[element] = _joined(element.tag, parts) if parts else text_of(element)
    return written[math]


def _joined(tag: str, parts: list[str]) -> str:
    if tag == "mover" and len(parts) == 2 and parts[1] in _ACCENTS:
        return rf"\{_ACCENTS[parts[1]]}{{{parts[0]}}}"
    if tag in _FORMS and len(parts) == _FORMS[tag].count("{}"):
        return _FORMS[tag].format(*(part if len(part) < 2 else f"{{{part}}}" for part in parts))
    if tag == "mfrac" and len(parts) == 2:
        return rf"\frac{{{parts[0]}}}{{{parts[1]}}}"
    if tag == "mroot" and len(parts) == 2:
        return rf"\sqrt[{parts[1]}]{{{parts[0]}}}"
    text = _SEPARATORS.get(tag, " ").join(filter(None, parts))
    return {"msqrt": rf"\sqrt{{{text}}}", "mfenced": f"({text})"}.get(tag, text)

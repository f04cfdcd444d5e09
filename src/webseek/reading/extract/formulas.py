"""Formulas as TeX, once each."""

from turbohtml import Element, Node

from webseek.reading.extract.tree import before, children, class_of, parents, replace, text_of

_WRAPPERS = frozenset(["katex", "katex-display", "mwe-math-element", "MathJax", "MathJax_Display", "MathJax_SVG"])
_FORMS = {
    "msup": "{}^{}",
    "mover": "{}^{}",
    "msub": "{}_{}",
    "munder": "{}_{}",
    "msubsup": "{}_{}^{}",
    "munderover": "{}_{}^{}",
}
_SEPARATORS = {"mtr": " & ", "mtable": r" \\ ", "mfenced": ", "}


def write_formulas(root: Node) -> None:
    for script in root.select('script[type^="math/tex"]'):  # MathJax 2 draws the formula in front of its source
        while (drawn := next(before(script), None)) and class_of(drawn).startswith("MathJax"):
            drawn.extract()
        _put(script, script.text, display="display" in (script.attr("type") or ""))
    for math in root.select("math"):
        source = math.select_one('annotation[encoding*="tex" i]')
        tex = source.text if source else math.attr("alttext") or _from_mathml(math)
        wrappers = [it for it in parents(math, 4) if it.tag == "mjx-container" or _WRAPPERS & {*class_of(it).split()}]
        _put(wrappers[-1] if wrappers else math, tex, display=math.attr("display") == "block")
    for image in root.select("img[alt]"):
        if any({"math", "latex", "tex", "formulaInl", "formulaDsp"} & {*class_of(it).split()}
               for it in (image, *parents(image, 2))):  # fmt: skip
            _put(image, (image.attr("alt") or "").strip("$ "), display=False)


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
    if tag in _FORMS and len(parts) == _FORMS[tag].count("{}"):
        return _FORMS[tag].format(*(part if len(part) == 1 else f"{{{part}}}" for part in parts))
    if tag == "mfrac" and len(parts) == 2:
        return rf"\frac{{{parts[0]}}}{{{parts[1]}}}"
    if tag == "mroot" and len(parts) == 2:
        return rf"\sqrt[{parts[1]}]{{{parts[0]}}}"
    text = _SEPARATORS.get(tag, " ").join(filter(None, parts))
    return {"msqrt": rf"\sqrt{{{text}}}", "mfenced": f"({text})"}.get(tag, text)

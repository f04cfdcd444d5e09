"""Replacing icons, diagrams, frames and videos with text, before such elements are removed."""

import re
from itertools import islice

from turbohtml import Element, Node, Text

from webseek.core.text import shorten
from webseek.extract.html.tree import Classes, class_of, is_blank, is_in_sentence, is_short, size, text_of

ICON_FONT = re.compile(r"material-(?:icons|symbols).*")  # the text is the icon's name
_ICON_CLASS = re.compile(
    r"(?:fa|bi|lucide|octicon|glyphicon|codicon|mdi|icon)-(?!solid|regular|brands|light|fw|lg|sm|xs|\d)([a-z-]+)"
)
_VERDICTS = {
    "no": re.compile(
        r"(?<![a-z])(?:times|xmark|cross|close|no|ban|unsupported|not-supported|(?<=[a-z]{2}-)x)"
        r"(?:-circle)?(?![a-z-])"
    ),
    "yes": re.compile(r"(?<![a-z])(?:check(?:mark)?|tick|yes|done|(?<!not-)supported)(?![a-z])"),
}
_NOT_RENDERED = 'defs, symbol, [display=none], [visibility=hidden], [opacity="0"], [style*="display:none"]'
_SCRIPTED = re.compile(r"\b(?:example|snippet|table|chart|diagram|playground)\b(?!-of)")  # in a custom element's name
_MAX_NAME_CHARS = 60
_MAX_DIAGRAM_SIZE = 1_500


def describe_pictures(root: Node, classes: Classes) -> None:
    for diagram in dict.fromkeys(it.closest("svg") for it in root.select("svg :is(text, foreignObject)")):
        if diagram and not diagram.closest("a, button"):
            _describe_diagram(diagram)
    for cell in root.select("td, th, [role=cell], [role=gridcell]"):
        _name_cell(cell)
    _name_verdicts(classes.matching(_ICON_CLASS))
    named = root.select("svg, :is(i, span):is([title], [aria-label]):empty")
    for icon in dict.fromkeys([*named, *classes.matching(_ICON_CLASS), *classes.matching(ICON_FONT)]):
        if is_in_sentence(icon) and not icon.closest("a, button, pre") and (name := _name_of(icon)):
            _replace_content(icon, f"[icon: {name}]")
    for icon in root.select("[role=img][aria-label]:not(a *, button *, td *, th *, img)"):
        if icon.parent is not None and (icon.tag == "svg" or is_blank(icon)):
            icon.replace_with(Element("img", {"alt": icon.attr("aria-label")}))
    for embed in root.select('iframe[src], video, audio, object[data], embed[src], script[src*="gist.github"]'):
        if embed.closest("main, [role=main], article, p, figure") and embed.attr("height") not in ("0", "1"):
            _link_embed(embed)
    for component in root.select(":is(main, article) :empty:not(span, div, i, a, p, td, br, img, svg, svg *)"):
        if kind := "-" in component.tag and _SCRIPTED.search(component.tag):
            _replace_content(component, f"[{kind[0]}: missing, since a script renders it]")


def _replace_content(element: Element, *parts: str | Element) -> None:
    """Replaces the element's content with `parts`. Attributes that hide it still apply."""
    element.tag = "span"
    element.clear()
    element.attrs["class"] = ICON_FONT.sub("", class_of(element))
    element.extend(Text(part) if isinstance(part, str) else part for part in parts)


def _describe_diagram(diagram: Element) -> None:
    rendered = [it for it in diagram.select("text, foreignObject") if not it.closest(_NOT_RENDERED)]
    labels = [label for it in rendered if (label := " ".join(it.stripped_strings))]
    if len(labels) > 1:
        _replace_content(diagram, f" [diagram with the labels: {shorten('; '.join(labels), _MAX_DIAGRAM_SIZE)}] ")


def _link_embed(embed: Element) -> None:
    source = (embed.select_one("source[src]") or embed).attr("src") or embed.attr("data") or ""
    source = source.replace(".js", "") if embed.tag == "script" else source
    kind = embed.tag if embed.tag in ("video", "audio") else "embedded page"
    title = " ".join((embed.attr("title") or "").split())[: 2 * _MAX_NAME_CHARS]
    is_decoration = embed.attr("autoplay") is not None and embed.attr("controls") is None
    if source and not is_decoration and not source.startswith(("about:", "data:", "blob:", "javascript:")):
        _replace_content(
            embed, " ", Element("a", {"href": source}, children=[Text(f"{kind}: {title}" if title else kind)]), " "
        )


def _name_cell(cell: Element) -> None:
    """Names the icon that is all a cell shows."""
    if not is_blank(cell) and not (cell.select_one("svg") and size(cell) <= sum(map(size, cell.select("svg")))):
        return
    if cell.select_one("input, table, pre") or cell.attr("data-line-number") is not None:
        return
    parts = [cell, *cell.select("*")[:8]]
    names = [it.attr(name) for name in ("aria-label", "alt", "title") for it in parts if not it.matches("[hidden]")]
    name = next(filter(None, names), "") or text_of(cell.select_one("svg title")) or _verdict(parts)
    if not name and any(it.tag == "svg" and not it.closest("a, button") for it in parts):
        name = "(icon)"
    if not name and (image := cell.select_one("img[src]:not([alt], a *)")) and len(parts) < 4:
        file = (image.attr("src") or "").rpartition("/")[2][:40]
        name = f"[image: {file}]" if _is_under_header(cell) else ""
    if name:
        cell.append(Text(name[:_MAX_NAME_CHARS]))
        cell.remove("img, svg, i:empty")


def _is_under_header(cell: Element) -> bool:
    table = cell.closest("table")
    return table is not None and any(it.tag == "th" for it in islice(table.iter_elements(), 20))


def _name_verdicts(icons: list[Element]) -> None:
    """Writes ticks and crosses as "yes" and "no". In a list with no cross, ticks are only bullets."""
    marks = {}
    for icon in icons:
        holder = (is_blank(icon) or icon.tag == "svg") and icon.closest("a, button, li, td")
        if holder and holder.tag in ("li", "td") and (verdict := _verdict([icon])):
            marks[icon] = verdict, holder
    with_cross = {holder.parent for verdict, holder in marks.values() if verdict == "no"}
    for icon, (verdict, holder) in marks.items():
        if (holder.tag == "td" or holder.parent in with_cross) and not is_in_sentence(icon):
            is_said = is_short(holder, len(verdict)) and text_of(holder).lower() == verdict
            _replace_content(icon, "" if is_said else f" ({verdict}) ")


def _verdict(parts: list[Element]) -> str:
    hints = " ".join((it.attr(name) or "")[-100:] for it in parts for name in ("class", "src", "href", "data-icon"))
    hints = re.sub(r"\bno-\w+", "", hints.lower())
    return next((word for word, pattern in _VERDICTS.items() if pattern.search(hints)), "")


def _name_of(icon: Element) -> str:
    if icon.tag != "svg" and not is_blank(icon):
        name = text_of(icon) if ICON_FONT.search(class_of(icon)) else ""
    else:
        by_class = next(filter(None, map(_ICON_CLASS.fullmatch, class_of(icon).split())), None)
        name = icon.attr("aria-label") or icon.attr("title") or text_of(icon.select_one("title"))
        name = name or (by_class[1] if by_class else "")
    return name[:_MAX_NAME_CHARS]

"""Notes, warnings and other boxes whose kind a page gives by a class, a colour or an attribute."""

import re
from itertools import islice

from turbohtml import Element, Text

from webseek.extract.html.removal import remove
from webseek.extract.html.tree import HEADINGS, Classes, class_of, is_blank, is_short, parents, style_of, text_of

_KINDS = "note|tip|hint|important|warning|caution|danger|attention|deprecated"
_KIND = re.compile(rf"(?:^|[\s_-])({_KINDS}|info|error|success|bug|example|experimental)(?=$|[\s_])")
_CALLOUT = re.compile(rf"{_KINDS}|(?:.*[-_])?(?:admonition|admonitionblock|callout|alert|notecard|custom-block).*"
                      rf"|hint.*|.*aside--\w+|NOTE|TIP|IMPORTANT|WARNING|CAUTION")  # fmt: skip
_CALLOUT_TAGS = ("div", "aside", "blockquote", "p", "section", "details", "figure")
_GRAVE = re.compile(
    r"(?!.*(?:text|bg|btn|button|border|icon|badge|label|fa|color)-)[\w-]+-(?:warning|caution|danger)"
    r"|awsdocs-note|confluence-information-macro"
)
_TITLES = ("title", "heading", "header", "summary", "label")
_MAX_TITLE_CHARS = 80
_MAX_ICON_CHARS = 20


def mark_callouts(root: Element, classes: Classes) -> None:
    for component in root.select(", ".join(f"[{name}]" for name in (*_TITLES, "type", "variant"))):
        if "-" in component.tag:
            _open_component(component)
    callouts = {*classes.matching(_CALLOUT), *classes.matching(_GRAVE)}
    callouts.update(root.select('[data-callout-type], [data-callout], [style*="--callout-color"]'))
    for box in [box for box in callouts if callouts.isdisjoint(parents(box, 2))]:
        _mark_callout(box)


def _open_component(component: Element) -> None:
    """Writes out the title and kind that a custom element's script would render from its attributes."""
    if is_blank(component) or component.closest(f"p, a, pre, td, {HEADINGS}") or re.search("tab|time", component.tag):
        return
    title = next(filter(None, map(component.attr, _TITLES)), "").strip()
    if 0 < len(title) <= _MAX_TITLE_CHARS and title != next(component.stripped_strings):
        component.tag = "div"
        component.insert(0, Element("p", children=[Text(title)]))
    if _KIND.fullmatch(kind := (component.attr("type") or component.attr("variant") or "").lower()):
        component.tag, component.attrs["data-callout"] = "div", kind


def _mark_callout(box: Element) -> None:
    """Makes `box` a quotation that begins with its kind, which the page may show by colour alone."""
    if box.tag not in _CALLOUT_TAGS or is_blank(box) or box.closest("pre"):
        return
    given = " ".join(box.attr(name) or "" for name in ("data-callout-type", "data-callout", "data-type"))
    given += "".join(re.findall(r"--callout-color:var\(-[\w-]*(-\w+)", style_of(box)))  # Fumadocs
    kinds = _KIND.findall(f"{class_of(box)} {given} ".lower().replace("warn ", "warning "))
    headings = box.select(HEADINGS)
    if len(headings) > 1 or (headings and box.attr("id") and not _KIND.match(text_of(headings[0]).lower())):
        return  # a section, such as the entry of a deprecated function
    for icon in box.select(':scope > table > tbody > tr:first-child > td[rowspan="2"]:has(+ th)'):  # DocBook's
        if is_short(icon, _MAX_ICON_CHARS) and (layout := icon.closest("table")) and len(layout.select("th")) == 1:
            layout.attrs["role"] = "presentation"
            remove(icon, "callout icon")
    for title in headings:  # or all that follows the callout would stand under it
        title.tag = "p"
    box.tag, box.attrs["data-kind"] = "blockquote", ""
    opening = " ".join(islice(box.stripped_strings, 8))[:40].lower()
    if kinds and not any(kind in opening for kind in kinds) and not re.match(rf"\W*(?:{_KINDS}|see also)\b", opening):
        box.attrs["data-kind"] = kinds[-1].capitalize()

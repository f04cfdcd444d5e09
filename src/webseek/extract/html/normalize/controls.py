"""Removing buttons, permalinks and fields, except those that are words of a sentence or show a value."""

import re
from functools import cache
from itertools import islice

from turbohtml import Element, Text

from webseek.extract.html.normalize.pictures import ICON_FONT
from webseek.extract.html.removal import empty, remove, remove_all
from webseek.extract.html.tree import HEADINGS, Classes, children, is_blank, is_short, replace, shallow, size, text_of

_CONTROL = re.compile(
    r"headerlink|hash-link|header-anchor|doc-anchor|anchorjs-link|selflink|top-link"
    r"|footnote-backref|data-footnote-backref"
    r"|copy-?(?:button|btn)|copybtn|code-block-extension-header|js-post-notice-toggle"
)
_COMMAND = re.compile(
    r"(?:copy|copied|run|edit|share|close|expand|collapse|toggle|show|hide|menu|more|search)\b.{0,20}", re.I
)
_PERMALINK_SIGNS = frozenset(["", "#", "¶", "§", "🔗", "◆", "↩", "↩\ufe0e", "↑", "\u200b"])
_TEXT = "p, li, td, dd"
_MAX_LABEL_CHARS = 60
_MAX_OPTIONS = 30


def remove_controls(root: Element, classes: Classes) -> None:
    for link in root.select(f'a[href^="#"], :is({HEADINGS}) a[href*="#"]'):
        if is_short(link, 8) and link.text.strip() in _PERMALINK_SIGNS and not link.select_one("img[alt], code"):
            if heading := link.closest(f"{HEADINGS}, dt"):
                heading.attrs["data-permalink"] = (link.attr("href") or "").partition("#")[2]
            if heading or link.text.strip() != "#":
                empty(link, "permalink")
    size_of = cache(size)
    for control in classes.matching(_CONTROL):
        heading = control.closest(HEADINGS)  # some sites put the heading's own text in its permalink
        if control.has_class("selflink") and any(map(str.isdigit, control.text[:20])):  # a section's number
            continue
        if is_short(control, _MAX_LABEL_CHARS) and not (heading and size_of(heading) == size(control)):
            empty(control, "control class")
    for icon in classes.matching(ICON_FONT):
        if is_short(icon, _MAX_LABEL_CHARS) and not icon.closest("td"):
            empty(icon, "icon font")
    for tip in root.select('[aria-hidden="true"]:not(pre *)'):
        if is_short(tip, 10) and tip.text.strip() in ("Copy", "Copied", "Copied!", "#", "TOC"):
            empty(tip, "copy label")
    for button in shallow(root.select("button, [role=button]:not(summary), clipboard-copy")):
        if _is_part_of_text(button):
            button.tag = "span" if button.tag == "button" else button.tag
            for box in button.select("div") if is_short(button, 200) else ():
                box.tag = "span"
                box.insert_before(Text(" "))
            for part in children(button)[1:]:  # they are laid out in a row
                part.insert_before(Text(" "))
        elif button.parent is not None and (picture := _enlarged(button)):
            button.replace_with(picture)
        else:
            remove(button, "button")
    for task in root.select(".checkbox-on:empty, .checkbox-off:empty, .inline-task-list > li"):  # Notion, Confluence
        task.tag = "span" if task.tag == "div" else task.tag
        task.insert(0, Text("[x] " if task.matches(".checkbox-on, .checked") else "[ ] "))
    for field in root.select("input, select, progress, meter, [role=checkbox]:empty"):
        _write_field(field)
    remove_all(root, ".dropdown-toggle + .dropdown-menu:not(:has(p, pre))", "dropdown menu")
    remove_all(
        root,
        "select, textarea, [role=menu], [role=tooltip]:not(:is(p, td, th, dd) span), [role=toolbar]",
        "field or menu",
    )


def _enlarged(button: Element) -> Element | None:
    """The picture inside a button that enlarges it, if it is such a button."""
    picture = button.select_one("img[alt]")
    return picture if picture and button.closest("figure, p") else None


def _write_field(field: Element) -> None:
    kind = (field.attr("type") or "text").lower() if field.tag == "input" else field.attr("role") or field.tag
    value = field.attr("value") or ""
    holder = field.closest(_TEXT)
    if kind in ("checkbox", "radio"):
        is_ticked = field.attr("checked") is not None or field.attr("aria-checked") == "true"
        is_shown = field.closest("li, td") or field.tag != "input" or _is_labelled(field)
        if is_shown and not field.closest("pre"):
            replace(field, "span", " [x] " if is_ticked else " [ ] ")
    elif kind in ("text", "number", "url") and (holder or field.attr("readonly") is not None):
        replace(field, "code", value)
    elif kind in ("progress", "meter") and value and is_blank(field):
        replace(field, "span", f"{value[:20]}/{(field.attr('max') or '1')[:20]}")
    elif kind == "select" and holder and (options := list(filter(None, map(text_of, field.select("option"))))):
        rest = [f"{len(options) - _MAX_OPTIONS} more"] if len(options) > _MAX_OPTIONS else []
        replace(field, "span", f"[options: {'; '.join(options[:_MAX_OPTIONS] + rest)}]")
    elif kind in ("button", "submit") and all(_text_beside(field)):
        replace(field, "span", value)


def _is_labelled(field: Element) -> bool:
    return field.closest("label") is not None and not all(map(is_blank, islice(field.next_siblings, 3)))


def _text_beside(element: Element) -> list[str]:
    return [it.data.strip() if isinstance(it, Text) else "" for it in (element.previous_sibling, element.next_sibling)]


def _is_part_of_text(button: Element) -> bool:
    text = text_of(button)
    left, right = _text_beside(button)
    if not text:
        return False
    if button.closest("pre"):  # a value that can be clicked, such as a sample key
        return button.matches("span > *") and not _COMMAND.fullmatch(text)
    if (left and right) or right[:1].islower() or " " in right:
        return True
    if _COMMAND.fullmatch(text) and not text.endswith("?"):
        holder = button.closest(f"{HEADINGS}, td")
        return holder is not None and is_short(holder, len(text))
    opens_panel = button.attr("aria-expanded") is not None and button.attr("aria-haspopup") in (None, "false")
    if left or right or opens_panel or text.endswith("?") or len(text) > _MAX_LABEL_CHARS:
        return True
    return bool(button.closest(f"{HEADINGS}, summary, dt, th, td, p") or button.select_one(f"{HEADINGS}, code, p + p"))

"""Content that a reader opens with a click: tabs and accordions."""

import re
from collections import defaultdict
from functools import partial
from itertools import islice, takewhile

from turbohtml import Element, Node, Text

from webseek.extract.html.removal import remove
from webseek.extract.html.tree import (
    HEADINGS,
    Classes,
    before,
    children,
    is_blank,
    is_short,
    parent_of,
    parents,
    size,
    text_of,
)

_PANEL = re.compile(
    r"(?:.*[-_])?(?:tab(?:s|bed)?[-_]*(?:pane|panel|content|block|body|item)|code-group-item|code-block)(?:_\w+)?|tab|panel?",
    re.IGNORECASE,
)
_FOLDED = re.compile(
    r"(?:.*[-_])?(?:faq|accordion|spoiler|collaps[ei]\w*|callout|expand\w*|toggle|footnote)[-_]{0,2}"
    r"(?:answer|body|content|panel|text)",
    re.IGNORECASE,
)
_LABEL_KINDS = ("[role=tab]", "label", "button", "a", "li", "option", ":scope > *")
_POINTERS = ("aria-controls", "href", "data-bs-target", "data-target", "data-tab", "data-value")
_NAMES = ("id", "data-tab", "data-value")
_OWN_LABELS = ("data-title", "data-label", "data-tab-title", "data-tab-name", "tab-title", "label")
_UNTIED_LABELS = "[role=tab]:not([aria-controls]), option, button + button:not([role=tab])"
_COMMAND = re.compile(r"(?:copy|run|edit|reset|share|download|close|cancel)\b", re.IGNORECASE)
_MORE = re.compile(r"(?:show|read|see|view) (?:\d+ )?(?:more|all)\b.{0,20}", re.IGNORECASE)
_MAX_LABEL_CHARS = 80
_UNSEEN = '[hidden], [style*="display:none" i], [style*="display: none" i]'
_MAX_QUESTION_CHARS = 300
_MAX_LEVELS = 3
_MAX_UNNAMED_TABS = 20
_MAX_BAR_ELEMENTS = 300


def open_panels(root: Node, classes: Classes) -> tuple[set[Element], list[str]]:
    """Writes each tab's label over its panel. Returns the panels to show, and the tabs that have none in the page."""
    shown: set[Element] = set()
    missing: list[str] = []
    for panels in _groups(root, classes):
        labels, tabs = _labels(panels)
        for panel, label in labels.items():
            if is_blank(panel):
                missing += [label] if panel.select_one("*") is None else []
            else:
                shown.add(panel)
                panel.insert_before(Element("p", children=[Text(f"Tab: {label}")]))
        if labels:
            named, ids = set(labels.values()), {panel.attr("id") or "" for panel in panels}
            unfilled = [tab for tab in tabs if tab.attr("role") == "tab" and tab.attr("aria-controls") not in ids]
            missing += [label for label in map(text_of, unfilled) if label not in named]
            for tab in tabs:
                remove(tab, "tab bar")
            if len(labels) > 1:  # or what follows would be read as part of the last tab
                panels[-1].insert_after(Element("hr"))
    for terms in root.select("dl:has(> dd[tab-id])"):  # AWS
        shown.add(terms)
        _open_terms(terms)
    accordions = _accordions(root)
    missing += [label for panel, label in accordions.items() if panel.attr("role") == "region" and not len(panel)]
    return {*shown, *accordions, *_folded(root, classes), *_cut_short(root)}, list(dict.fromkeys(filter(None, missing)))


def _open_terms(tabs: Element) -> None:
    for part in (tabs, *children(tabs)):
        if part.tag == "dt":
            part.insert(0, Text("Tab: "))
        part.tag = "div"
    tabs.append(Element("hr"))


def _groups(root: Node, classes: Classes) -> list[list[Element]]:
    declared = root.select("[role=tabpanel], sl-tab-panel, wa-tab-panel")
    panels = {*declared, *classes.matching(_PANEL)}
    for bar in dict.fromkeys(parent_of(it) for it in root.select(_UNTIED_LABELS)):
        panels.update(_switched_by(bar) if bar else ())
    for group in classes.by_name.get("vp-code-group", ()):
        panels.update(group.select(".blocks > *"))
    panels = {
        it for it in panels if it.attr("role") != "tab" and it.tag not in ("a", "button", "label", "input", "span")
    }
    panels = {it for it in panels if not _holds_only_labels(it)}
    holders: defaultdict[Element, list[Element]] = defaultdict(list)
    for panel in panels:
        if holder := parent_of(panel):
            holders[holder].append(panel)
    groups = [[child for child in children(holder) if child in panels] for holder in holders]
    return [group for group in groups if len(group) > 1 or group[0].attr("role") == "tabpanel"]


def _switched_by(bar: Element) -> list[Element]:
    """Blocks of code with no name of their own, if the tabs or the options in front of them are as many."""
    count = len(children(bar))
    for level in (bar, *parents(bar, 1)) if 1 < count <= _MAX_UNNAMED_TABS else ():
        after = list(islice((it for it in level.next_siblings if isinstance(it, Element)), count))
        for boxes in (after, children(after[0]) if after else []):
            is_switched = len(boxes) == count and sum(it.matches(f"{_UNSEEN}, .hidden") for it in boxes) == count - 1
            if is_switched and all(it.tag == "pre" or it.select_one("pre") for it in boxes):
                return boxes
    return []


def _holds_only_labels(element: Element) -> bool:
    parts = children(element)
    return len(parts) > 1 and all(part.tag == "button" for part in parts)


def _labels(panels: list[Element]) -> tuple[dict[Element, str], list[Element]]:
    """The label of each panel that has one, and the elements that show them."""
    beside = [next(before(panel), panel) for panel in panels]
    if all((it.tag == "label" or it.attr("role") == "tab") and _is_label(it) for it in beside):
        return dict(zip(panels, map(text_of, beside), strict=True)), beside
    slotted = [it for it in islice(before(panels[0]), len(panels)) if it.attr("panel")][::-1]  # web components
    if len(slotted) == len(panels):
        return dict(zip(panels, map(text_of, slotted), strict=True)), slotted
    bars = [bar for level in (panels[0], *parents(panels[0], _MAX_LEVELS)) for bar in islice(before(level), 3)]
    for bar in bars:
        if _is_large(bar) or bar.select_one("pre, [role=tabpanel]") or bar.matches(_UNSEEN):
            continue
        for kind in _LABEL_KINDS if _is_bar(bar) else _LABEL_KINDS[:1]:
            tabs = [tab for tab in bar.select(kind) if _is_label(tab)]
            if pairs := _paired(panels, tabs):
                return {panel: text_of(tab) for panel, tab in pairs.items()}, tabs
    own = {panel: next(filter(None, map(panel.attr, _OWN_LABELS)), "") for panel in panels}
    is_set = len(panels) > 1 and all(0 < len(label) <= _MAX_LABEL_CHARS for label in own.values())
    return own if is_set else {}, []


def _is_large(bar: Element) -> bool:
    return next(islice(bar.iter_elements(), _MAX_BAR_ELEMENTS, None), None) is not None


def _is_bar(element: Element) -> bool:
    names = " ".join(it.attr("class") or "" for it in (element, *children(element)[:3]))
    if element.tag == "select" or (element.tag == "ul" and element.matches(".tabs > *")):
        return True
    is_named = re.search(r"tab(?!le)|nav|switch", names, re.IGNORECASE)
    if _holds_only_labels(element) and not any(_COMMAND.match(text_of(it)) for it in children(element)):
        return True
    return bool(is_named or element.select_one("input[type=radio], select"))


def _is_label(tab: Element) -> bool:
    return 0 < len(text_of(tab)) <= _MAX_LABEL_CHARS and not tab.matches(_UNSEEN)


def _paired(panels: list[Element], tabs: list[Element]) -> dict[Element, Element]:
    by_target = {(tab.attr(name) or "").rpartition("#")[2]: tab for tab in tabs for name in _POINTERS}
    by_id = {tab.attr("id") or "": tab for tab in tabs}
    by_target.pop("", None)
    by_id.pop("", None)
    pairs = {}
    for panel in panels:
        named = (by_target.get(panel.attr(name) or "") for name in _NAMES)
        if tab := by_id.get(panel.attr("aria-labelledby") or "") or next(filter(None, named), None):
            pairs[panel] = tab
    if len(pairs) < len(panels) == len(tabs):
        return dict(zip(panels, tabs, strict=True))
    if not pairs and len(panels) == 1:
        return dict(zip(panels, (tab for tab in tabs if tab.attr("aria-selected") == "true"), strict=False))
    return pairs


def _accordions(root: Node) -> dict[Element, str]:
    """The panels of accordions, each with its label."""
    controls = root.select(
        ":is([aria-expanded], [role=button])[aria-controls], [data-toggle=collapse], [data-bs-toggle=collapse]"
    )
    by_id = {it.attr("id"): it for it in root.select("[id]")} if controls else {}
    panels: dict[Element, str] = {}
    for control in controls:
        target = next(filter(None, map(control.attr, _POINTERS)), "").removeprefix("#")
        is_menu = control.attr("aria-haspopup") not in (None, "false") or control.closest("nav, header, [hidden]")
        if target in by_id and not is_menu and not is_blank(control):
            wrappers = [it for it in parents(by_id[target], 1) if len(it) == 1]
            panels |= dict.fromkeys([by_id[target], *wrappers], text_of(control)[:_MAX_LABEL_CHARS])
            _make_label(control)
    return panels


def _folded(root: Node, classes: Classes) -> set[Element]:
    """The panels that the label in front of them opens, where no id ties the two together."""
    panels = {it for it in classes.matching(_FOLDED) if _follows_label(it)}
    for control in root.select(":is(button, [role=button], [aria-expanded]):not([aria-haspopup], nav *, header *)"):
        if not _opens_text(control):
            continue
        around = [control, *takewhile(partial(is_short, most=size(control)), parents(control, 2))]
        label = control.closest("tr") or around[-1]
        panel = next((it for it in islice(label.next_siblings, 4) if isinstance(it, Element)), None)
        if panel and not label.matches(_UNSEEN) and (panel.select_one("p, pre, td, dl") or "?" in control.text):
            panels.add(panel)
            _make_label(control)
    return panels


def _cut_short(root: Node) -> set[Element]:
    """The rest of a text, a list or a table, which a "Show more" right after it brings out."""
    rest: set[Element] = set()
    for control in root.select('button, a[href="#"], a[href^="javascript:"]'):
        if not is_short(control, _MAX_LABEL_CHARS) or not _MORE.fullmatch(text_of(control)) or control.matches(_UNSEEN):
            continue
        for text in islice(before(control), 1):
            rest.update([text, *text.select(":scope > li, :scope > tbody > tr")])
            if control.tag == "a" and text.matches(_UNSEEN):
                remove(control, "show-more link")
    return rest


def _make_label(control: Element) -> None:
    """Turns a button into plain text, so that it is not removed as a control."""
    control.tag = "span" if control.tag == "button" else control.tag
    if control.attr("role") == "button":
        del control.attrs["role"]


def _opens_text(control: Element) -> bool:
    if is_blank(control) or not is_short(control, _MAX_QUESTION_CHARS):
        return False
    is_title = control.select_one(HEADINGS) or text_of(control).endswith("?")
    return bool(is_title) or control.attr("aria-expanded") == "false"


def _follows_label(panel: Element) -> bool:
    label = next((it for it in islice(panel.previous_siblings, 3) if not is_blank(it)), None)
    return isinstance(label, Text) or (isinstance(label, Element) and not label.matches(_UNSEEN))

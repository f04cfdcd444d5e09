"""Removing elements under the name of a rule, so that `webseek read --debug` can say why they are gone."""

from turbohtml import Element, Node

from webseek.extract import trace
from webseek.extract.html.tree import class_of, parents, text_of

_MAX_TEXT_CHARS = 10_000  # far more than is shown, so that a secret is masked before it is cut
_NOT_TEXT = ("script", "style", "title")


def remove(element: Element, rule: str) -> None:
    record("removed", rule, element)
    element.extract()


def empty(element: Element, rule: str) -> None:
    """Removes the element's content. It keeps its id and its place."""
    record("removed", rule, element)
    element.clear()


def remove_all(root: Node, selector: str, rule: str) -> None:
    if trace.steps.get() is None:
        root.remove(selector)
    else:
        for element in root.select(selector):
            remove(element, rule)


def record(action: trace.Action, rule: str, element: Element) -> None:
    """Adds a step to the trace, if one is being kept and the element has text that is still in the page."""
    if trace.steps.get() is None or element.tag in _NOT_TEXT:
        return
    if any(it.tag == "body" for it in (element, *parents(element))) and (text := text_of(element)):
        name = element.tag + (f"#{element.attr('id')}" if element.attr("id") else "")
        name += "".join(f".{each}" for each in class_of(element).split()[:3])
        trace.record(trace.Step(action, rule, name, text[:_MAX_TEXT_CHARS], len(text)))

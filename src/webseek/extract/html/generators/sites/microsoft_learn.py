"""Microsoft Learn."""

from turbohtml import Element, Text

from webseek.extract.html.generators.base import GeneratedPage


def recognize(page: GeneratedPage) -> bool:
    return page.has("zone", matching="[data-pivot]") or page.tree.select_one("div[data-moniker]") is not None


def fix(page: GeneratedPage) -> None:
    for zone in page.tree.select("div[data-moniker], .zone[data-pivot]"):
        _label_variant(zone)


def _label_variant(zone: Element) -> None:
    """Names the language, portal or version that a text is for. A script shows only one of them."""
    given = (zone.attr("data-pivot") or zone.attr("data-moniker") or "").replace("programming-language-", "")
    if names := ", ".join(given.replace(",", " ").split()):
        zone.insert(0, Element("p", children=[Text(f"(For {names}:)")]))
        zone.insert_after(Element("hr"))

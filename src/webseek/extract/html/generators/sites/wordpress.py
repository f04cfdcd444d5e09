"""WordPress and its common plugins."""

from webseek.extract.html.generators.base import GeneratedPage
from webseek.extract.html.removal import remove


def recognize(page: GeneratedPage) -> bool:
    return page.declares("wordpress") or page.has("sharedaddy", "crayon-plain", "urvanov-syntax-highlighter-plain")


def fix(page: GeneratedPage) -> None:
    page.add_navigation("wordpress share bar", "sharedaddy")
    for copy in page.elements("crayon-plain", "urvanov-syntax-highlighter-plain"):
        if copy.tag == "textarea":
            remove(copy, "wordpress copy of a code block")

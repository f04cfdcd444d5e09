"""What a caller may fetch, going by its agent's own permission rules.

A surface builds a `FetchPolicy` for each call, and `Fetcher` holds every request to it. Unlike domain rules, a policy
hides no search result.
"""

from typing import Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from webseek.core.urls import Address

Effect = Literal["deny", "ask", "allow"]


class FetchRule(Struct, frozen=True, tag=True):
    """A rule for every address. Subclasses match an agent's own patterns; the tag keeps them apart in cache keys."""

    effect: Effect
    source: str = ""  # where the user wrote it

    def covers(self, address: Address) -> bool:
        return True


class FetchPolicy(Struct, frozen=True):
    """An agent's rules for its fetch tool.

    Within a list, the first rule that covers an address decides. Among lists the strictest decides, so an allow rule
    is an exception in its own list alone, and a list from a project can only narrow.
    """

    agent: str = ""
    tool: str = ""
    lists: tuple[tuple[FetchRule, ...], ...] = ()
    error: str = ""  # why the rules could not be read. Nothing is fetched then

    @property
    def restricts(self) -> bool:
        return bool(self.error) or any(rule.effect != "allow" for rules in self.lists for rule in rules)

    def rule_for(self, address: Address) -> FetchRule | None:
        """The rule that decides on `address`, or None if the agent's default applies."""
        firsts = (next((rule for rule in rules if rule.covers(address)), None) for rules in self.lists)
        return min(filter(None, firsts), key=lambda rule: ("deny", "ask", "allow").index(rule.effect), default=None)

    def refusal(self, address: Address) -> str | None:
        """Why `address` must not be fetched, or None. webseek cannot ask the user, so an ask rule refuses too."""
        if self.error:
            return f"The user's {self.agent} rules for {self.tool} are unknown: {self.error}"
        rule = self.rule_for(address)
        if rule is None or rule.effect == "allow":
            return None
        settings, where = f"The user's {self.agent} settings", f" ({rule.source})" if rule.source else ""
        if rule.effect == "deny":
            return f"{settings} deny {self.tool} for that address{where}."
        return f"{settings} ask before {self.tool} for that address{where}. Use {self.tool}, which can ask them."

    def approved(self) -> Self:
        """The policy for a call that the user has been asked about: only its deny rules still refuse."""
        lists = tuple(
            tuple(replace(rule, effect="allow") if rule.effect == "ask" else rule for rule in rules)
            for rules in self.lists
        )
        return replace(self, lists=lists)


UNRESTRICTED = FetchPolicy()


class SiteAccess(Struct, frozen=True):
    """The sites that a caller's search may contact directly, beside those in `docs`.

    It is apart from `FetchPolicy`, whose allow rules are only exceptions and may come from a project.
    """

    granted: tuple[FetchRule, ...] = ()  # what the user has let the caller fetch without being asked
    from_results: bool = False  # also a site that a provider's result names, starting from that result

    def grants(self, address: Address) -> bool:
        return any(rule.covers(address) for rule in self.granted)


ANY_SITE = SiteAccess((FetchRule("allow"),), from_results=True)
NAMED_BY_RESULTS = SiteAccess(from_results=True)
DOCS_ONLY = SiteAccess()

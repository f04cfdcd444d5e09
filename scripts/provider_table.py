"""Rewrite the table in docs/providers.md from the registry."""

import re
from pathlib import Path

from webseek.providers import Provider, registry

PAGE = Path(__file__).resolve().parents[1] / "docs" / "providers.md"
_TABLE = re.compile(r"(?<=<!-- providers -->\n).*?(?=<!-- end -->)", re.DOTALL)
_JOINS = {"first": "with a table", "when_set": "when set", "when_chosen": "when chosen"}
_DOMAINS = {"fields": "domains", "site": "domains (`site:`)", "site_allow": "allowed domains (`site:`)", "none": ""}


def line(name: str, variable: str, joins: str, provider: type[Provider]) -> str:
    filters = ", ".join(filter(None, [_DOMAINS[provider.supports.domains], "recency" * provider.supports.since]))
    cells = [name, variable and f"`{variable}`", joins, provider.cost, filters, provider.verified]
    return f"| {' | '.join(cells)} |\n"


def table() -> str:
    lines = ["| Provider | Variable | Joins the chain | Cost | Filters | Verified against |\n", "|---" * 6 + "|\n"]
    for name, row in registry.ROWS.items():
        variable = next(iter((*row.keys, *row.urls)), "")
        lines.append(line(f"`{name}`", variable, _JOINS[row.joins], registry.load(row.target)))
    for name, target in registry.KEYLESS.items():
        lines.append(line(f"`{name}`, keyless", "", "last", registry.load(target)))
    return "".join(lines)


def current_page() -> str:
    return _TABLE.sub(lambda _: table(), PAGE.read_text(encoding="utf-8"))


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8", newline="\n")

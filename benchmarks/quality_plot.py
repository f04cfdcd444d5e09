"""Answers found against tokens spent, as an SVG with one panel for each question set."""

from collections.abc import Iterator, Mapping, Sequence

Curves = Mapping[str, Sequence[float]]

_STYLES = [("#0b62c4", 3, "none"), ("#d9730d", 1.75, "none"), ("#2b8a5a", 1.75, "2 3"), ("#777", 1.75, "6 4")]
_LEFT, _TOP, _WIDTH, _HEIGHT, _GAP = 64, 70, 190, 220, 56


def plot(panels: Mapping[str, Curves], budgets: Sequence[int], systems: Sequence[str]) -> str:
    """Each budget is twice the one before, so even steps make a log scale."""
    width, height = _LEFT + len(panels) * (_WIDTH + _GAP) - _GAP // 2, _TOP + _HEIGHT + 56
    styles = {
        name: f'fill="none" stroke="{colour}" stroke-width="{thickness}" stroke-dasharray="{dashes}"'
        for name, (colour, thickness, dashes) in zip(systems, _STYLES, strict=True)
    }
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif"'
        ' font-size="13" fill="#222" text-anchor="middle">',
        "<title>Answers found against tokens spent</title>",
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        f'<text transform="translate(16 {_TOP + _HEIGHT // 2}) rotate(-90)">Answers found</text>',
        f'<text x="{width // 2}" y="{height - 10}">Token budget, titles and URLs included</text>',
    ]
    for place, name in enumerate(systems):
        x = _LEFT + place * 200
        parts.append(
            f'<path d="M{x} 20h28" {styles[name]}/><text x="{x + 36}" y="24" text-anchor="start">{name}</text>'
        )
    for place, (title, curves) in enumerate(panels.items()):
        left = _LEFT + place * (_WIDTH + _GAP)
        parts += [f'<g transform="translate({left} {_TOP})">', *_panel(title, curves, budgets, styles), "</g>"]
    return "\n".join([*parts, "</svg>\n"])


def _panel(title: str, curves: Curves, budgets: Sequence[int], styles: Mapping[str, str]) -> Iterator[str]:
    xs = [round(_WIDTH * step / (len(budgets) - 1)) for step in range(len(budgets))]
    yield f'<text x="{_WIDTH // 2}" y="-14" font-weight="bold">{title}</text>'
    for percent in range(0, 101, 25):
        y = _HEIGHT * (100 - percent) // 100
        yield f'<path d="M0 {y}h{_WIDTH}" stroke="#ddd"/><text x="-6" y="{y + 4}" text-anchor="end">{percent}%</text>'
    for x, budget in zip(xs, budgets, strict=True):
        yield f'<text x="{x}" y="{_HEIGHT + 20}">{budget:,}</text>'
    for name, shares in reversed(list(curves.items())):
        points = " ".join(f"{x},{_HEIGHT * (1 - share):.1f}" for x, share in zip(xs, shares, strict=True))
        yield f'<polyline points="{points}" {styles[name]}/>'

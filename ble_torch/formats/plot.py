"""Precision curves as SVG."""

from collections.abc import Mapping, Sequence
from html import escape

COLOURS = ("#2563eb", "#d97706", "#059669", "#dc2626", "#7c3aed", "#64748b")
WIDTH, HEIGHT, LEFT, TOP = 400, 200, 44, 12


def precision_plot(curves: Mapping[str, Sequence[float]]) -> str:
    """Each curve is the percentage of terms that are right within 1, 2, ... candidates."""
    depth = max(2, *map(len, curves.values()))

    def point(n: float, percent: float) -> tuple[float, float]:
        return round(LEFT + WIDTH * (n - 1) / (depth - 1), 1), round(
            TOP + HEIGHT * (1 - percent / 100), 1
        )

    def label(x: float, y: float, text: object, anchor: str, colour: str = "#64748b") -> str:
        style = f'text-anchor="{anchor}" fill="{colour}"'
        return f'<text x="{x}" y="{y}" {style}>{escape(str(text))}</text>'

    shapes = [label(LEFT + WIDTH / 2, TOP + HEIGHT + 34, "candidates looked at", "middle")]
    for percent in range(0, 101, 25):
        x, y = point(1, percent)
        shapes += [
            f'<path d="M{x} {y}h{WIDTH}" stroke="#94a3b855"/>',
            label(x - 6, y + 4, f"{percent}%", "end"),
        ]
    for n in sorted({1, *(max(1, depth * i // 5) for i in range(1, 6))}):
        shapes.append(label(point(n, 0)[0], TOP + HEIGHT + 16, n, "middle"))
    for i, (name, curve) in enumerate(curves.items()):
        points = " ".join("{},{}".format(*point(n, percent)) for n, percent in enumerate(curve, 1))
        colour = COLOURS[i % len(COLOURS)]
        shapes.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>'
        )
        shapes.append(label(LEFT + WIDTH + 10, TOP + 12 + 16 * i, name, "start", colour))
    size = f'viewBox="0 0 {LEFT + WIDTH + 90} {TOP + HEIGHT + 42}" style="font: 12px sans-serif"'
    title = "<title>Terms with a right translation among the first candidates</title>"
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{title}{"".join(shapes)}</svg>\n'

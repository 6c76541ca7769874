"""Writes the docs' tables and chart from the results file."""

import math
import re
from html import escape
from operator import itemgetter
from pathlib import Path
from typing import Any

from benchmarks.papers import SECTIONS

DOCS = Path(__file__).parents[1] / "docs"
Row = dict[str, Any]


def publish(results: dict[str, Any]) -> None:
    """Each table goes between `<!-- NAME -->` and `<!-- end -->`, in whichever page has those."""
    rows = results["rows"]
    timed = [row for row in rows if "median" in row and row["machine"] == "CPU"]
    tables = {
        "machines": _table([{"": name} | machine for name, machine in results["machines"].items()]),
        "gpu": _table(gpu_rows([row for row in rows if "median" in row])),
        "peers": _table([_timing(row) for row in timed if "peer" in row]),
        "alone": _table(
            [_timing(row) for row in timed if "peer" not in row and "scale" not in row["operation"]]
        ),
        "scale": _table([_timing(row) for row in timed if "scale" in row["operation"]]),
    }
    for name in "ablation", *SECTIONS.values():
        tables[name] = _table(_by_variant([row for row in rows if row["operation"] == name]))
    for name in "quality", "accuracy", "selection", "terms", "main":
        found = (row for row in rows if row["operation"] == name)
        tables[name] = _table([{"": x["case"], " ": x["variant"]} | x["scores"] for x in found])
    for page in DOCS.glob("*.md"):
        text = re.sub(
            r"(<!-- (\w+) -->\n).*?(<!-- end -->)",
            lambda found: found[1] + tables[found[2]] + found[3],
            page.read_text("utf-8"),
            flags=re.S,
        )
        page.write_text(text, "utf-8")
    (DOCS / "speed.svg").write_text(
        _chart([row for row in timed if "peer" in row and row["backend"] == "auto"]), "utf-8"
    )


def gpu_rows(timed: list[Row]) -> list[Row]:
    """Each GPU timing, beside that of the same machine's cores."""
    place = itemgetter("machine", "operation", "case")
    on_cores = {place(x): x for x in timed if (x["device"], x["backend"]) == ("cpu", "auto")}
    found = []
    for row in (row for row in timed if row["device"] != "cpu"):
        cells = {"": row["machine"]} | _basics(row)
        if "per_second" in row:
            cells["millions a second"] = row["per_second"] / 1e6
        if cpu := on_cores.get(place(row)):
            cells["on its cores"] = _seconds(cpu)
            cells["speed-up"] = f"{cpu['median'] / row['median']:.1f}x"
        found.append(cells)
    return found


def _basics(row: Row) -> Row:
    operation = row["operation"] + " (torch)" * (row["backend"] == "torch")
    return {"operation": operation, "input": row["case"], "seconds": _seconds(row)}


def _timing(row: Row) -> Row:
    cells = _basics(row)
    if "peer" in row:
        cells |= {
            "peer": f"{row['peer']} {_seconds(row['peers'][row['peer']])}",
            "speed-up": f"{row['speedup']:.1f}x",
        }
    return cells | {"MB": row["peak_mb"] or ""}


def _seconds(timing: Row) -> str:
    return f"{timing['median']:.3g}" + f" ±{timing['spread'] / 2:.1g}" * (timing["runs"] > 1)


def _by_variant(rows: list[Row]) -> list[Row]:
    variants: dict[str, Row] = {}
    for row in rows:
        cells = variants.setdefault(row["variant"], {"": row["variant"]})
        cells[row["case"]] = row["scores"]["MAP"]
    return list(variants.values())


def _table(rows: list[Row]) -> str:
    columns = list({column: None for row in rows for column in row})
    cells = ([_cell(row.get(column, "")) for column in columns] for row in rows)
    lines = columns, ["---"] * len(columns), *cells
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) if rows else "Not measured.\n"


def _cell(value: object) -> str:
    """Correlations need three decimals, and percentages one."""
    return f"{value:.{3 if abs(value) < 1 else 1}f}" if isinstance(value, float) else str(value)


def _chart(rows: list[Row]) -> str:
    """For each operation, a dot for each input, on a logarithmic scale."""
    groups: dict[str, list[float]] = {}
    for row in rows:
        groups.setdefault(row["operation"], []).append(row["speedup"])

    def x(speedup: float) -> int:
        return round(250 + 50 * math.log2(max(0.4, min(speedup, 512))))

    height, shapes = 22 * len(groups) + 16, []
    for mark in 1, 2, 4, 10, 30, 100, 300:
        shapes.append(
            f'<path d="M{x(mark)} 0v{height}" stroke="#999" opacity="{1 if mark == 1 else 0.3}"/>'
        )
        shapes.append(f'<text x="{x(mark)}" y="{height + 16}" text-anchor="middle">{mark}x</text>')
    for i, (name, speedups) in enumerate(groups.items()):
        shapes.append(f'<text x="170" y="{22 * i + 22}" text-anchor="end">{escape(name)}</text>')
        shapes += [
            f'<circle cx="{x(s)}" cy="{22 * i + 18}" r="5" fill="#2563eb" opacity=".75"/>'
            for s in speedups
        ]
    style = 'font-size="13" font-family="sans-serif" fill="#64748b"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 {height + 24}" {style}>\n'
        + "\n".join(shapes)
        + "\n</svg>\n"
    )

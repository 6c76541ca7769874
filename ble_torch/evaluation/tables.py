"""An experiment's results as Markdown, LaTeX and JSON."""

import json
import re
from collections.abc import Callable

from ble_torch.evaluation.experiment import DEPTH, Grid, Results, Run
from ble_torch.evaluation.metrics import Scores
from ble_torch.evaluation.significance import bootstrap_interval, paired_t_test

NOTE = (
    "MAP, half the width of its 95% bootstrap interval, and MAP on non-cognates in brackets. "
    "A star marks p < 0.05 in a paired t-test against {} on the specialised corpus."
)


def markdown(results: Results) -> str:
    blocks = []
    for grid in results.grids:
        head, *body = _cells(
            results, grid, "±", lambda text: text.replace("|", r"\|").replace("*", r"\*")
        )
        lines = ["| " + " | ".join(row) + " |" for row in (head, ["---"] * len(head), *body)]
        blocks.append(
            "\n".join([f"### {grid.title}\n", *lines, "", NOTE.format(grid.baseline.method), ""])
        )
    return "\n".join(blocks)


def latex(results: Results) -> str:
    def escape(text: str) -> str:
        text = re.sub(
            r"[\\~^<>|]", lambda match: rf"\symbol{{{ord(match[0])}}}", re.sub("[{}]", "", text)
        )
        return re.sub(r"[&%$#_]", r"\\\g<0>", text).replace(r"p \symbol{60}", "p $<$")

    blocks = []
    for grid in results.grids:
        head, *body = (" & ".join(row) + r" \\" for row in _cells(results, grid, r"$\pm$", escape))
        caption = escape(f"{grid.title}. {NOTE.format(grid.baseline.method)}")
        start = rf"\begin{{tabular}}{{l{'r' * head.count(' & ')}}}"
        lines = r"\begin{table}\centering", start, head, r"\hline", *body, r"\end{tabular}"
        blocks.append("\n".join([*lines, rf"\caption{{{caption}}}", "\\end{table}\n"]))
    return "\n".join(blocks)


def as_json(results: Results) -> str:
    tables = {
        grid.name: {
            "title": grid.title,
            "baseline": grid.baseline.method,
            "cells": [
                {"row": name, "column": column, **run._asdict(), "p": _p(results, grid, run)}
                | results.scores[run].as_dict()
                for name, row in grid.rows.items()
                for column, run in row.items()
            ],
        }
        for grid in results.grids
    }
    content = {"tables": tables, "precision": curves(results)}
    return json.dumps(content, ensure_ascii=False, indent=1) + "\n"


def curves(results: Results) -> dict[str, list[float]]:
    """The second paper's figure: precision at N."""
    runs = (Run(method) for method in ("sa", "mr", "ar", "cv+mr+ar"))
    return {run.method: results.scores[run].curve(DEPTH) for run in runs if run in results.scores}


def _p(results: Results, grid: Grid, run: Run) -> float:
    return paired_t_test(results.scores[run].reciprocal, results.scores[grid.baseline].reciprocal)


def cell(scores: Scores, baseline: Scores, plus_minus: str = "±", star: str = "*") -> str:
    """The figures that NOTE explains."""
    low, high = bootstrap_interval(scores.reciprocal)
    hard = "" if scores.non_cognate_map is None else f" ({scores.non_cognate_map:.1f})"
    star *= paired_t_test(scores.reciprocal, baseline.reciprocal) < 0.05
    return f"{scores.map:.1f}{star} {plus_minus}{(high - low) / 2:.1f}{hard}"


def _cells(
    results: Results, grid: Grid, plus_minus: str, escape: Callable[[str], str]
) -> list[list[str]]:
    def text(run: Run) -> str:
        return cell(results.scores[run], results.scores[grid.baseline], plus_minus, escape("*"))

    columns = list({column: None for row in grid.rows.values() for column in row})
    body = [
        [escape(name), *(text(row[c]) if c in row else "" for c in columns)]
        for name, row in grid.rows.items()
    ]
    return [["", *map(escape, columns)], *body]

"""One self-contained HTML page for browsing a ranking."""

from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment

from ble_torch.core.ranking import Ranking
from ble_torch.formats.plot import precision_plot

SHOWN = 5  # candidates per term


def report(ranking: Ranking, curve: Sequence[float] = ()) -> str:
    terms = [
        {
            "source": term,
            "example": ranking.examples.get(term, ""),
            "reason": ranking.reasons.get(term, ""),
            "candidates": [list(candidate[:6]) for candidate in candidates[:SHOWN]],
        }
        for term, candidates in ranking.items()
    ]
    environment = Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    template = environment.from_string(
        files(__package__).joinpath("report.html").read_text("utf-8")
    )
    return template.render(
        terms=terms,
        about=ranking.about,
        langs=[analyser.lang for analyser in ranking.analysers],
        answered=sum(map(bool, ranking.values())),
        curve=curve,
        plot=precision_plot({"gold list": curve}) if curve else "",
    )

"""A regression's predictions against the truth, and its residuals."""

from collections import defaultdict
from itertools import pairwise

from markupsafe import Markup

from ...record.analysis import Fit
from .charts import plot
from .drawing import band, boxes, line, shade
from .elements import columns
from .scales import Scale
from .scores import histogram

_RESIDUAL = "predicted minus true"


def fit(found: Fit) -> Markup:
    return columns(_density(found), _trend(found), histogram("Residuals", found.residuals, _RESIDUAL, 0))


def _density(found: Fit) -> Markup:
    fullest = max((count for counts in found.cells for count in counts), default=0)
    bins = list(pairwise(found.edges))
    by_shade = defaultdict(list)
    for truth, counts in zip(bins, found.cells, strict=True):
        for predicted, count in zip(bins, counts, strict=True):
            if count:
                by_shade[shade(count / fullest)].append((*truth, *predicted))
    x, y = Scale(found.edges, "true"), Scale(found.edges, "predicted")
    layers = [boxes(cells, f"density s{depth}") for depth, cells in by_shade.items()]
    layers.append(line([(x.low, y.low), (x.high, y.high)], "limit", "exactly right"))
    return plot(
        "Predicted against true", x, y, layers, f"Stronger colour is more rows, up to {fullest:,} in a cell."
    )


def _trend(found: Fit) -> Markup:
    spread = [(truth, mean - deviation, mean + deviation) for truth, mean, deviation in found.trend]
    x = Scale(found.edges, "true")
    y = Scale([0, *(end for _, *ends in spread for end in ends)], _RESIDUAL, 0.05)
    layers = [
        line([(x.low, 0), (x.high, 0)], "zero"),
        line([(truth, mean) for truth, mean, _ in found.trend], "series-0", "mean"),
        band(spread, "series-0", "one standard deviation"),
    ]
    return plot("Residuals by true value", x, y, layers)

"""From plain arrays to values and intervals."""

from . import agreement, areas, counts, cutoffs, probabilities, ratios, regression  # noqa: F401 (they register)
from .arrays import Array
from .averages import measure
from .custom import register_metric
from .estimate import Estimate, Undefined
from .intervals import Interval, Spread, UnpairedSpread, joint_level
from .query import Average, Query
from .registry import METRICS, Metric, Need, find_metric
from .rows import Rows
from .sample import Sample, Task

__all__ = [
    "METRICS",
    "Array",
    "Average",
    "Estimate",
    "Interval",
    "Metric",
    "Need",
    "Query",
    "Rows",
    "Sample",
    "Spread",
    "Task",
    "Undefined",
    "UnpairedSpread",
    "find_metric",
    "joint_level",
    "measure",
    "register_metric",
]

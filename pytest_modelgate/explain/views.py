"""The arrays of a whole set that the analyses read."""

from ..data import View

LABELS = View(("labels",))
UNWEIGHTED_LABELS = View(("labels",), weighted=False)
SCORES = View(("scores",))

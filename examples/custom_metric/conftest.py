import numpy as np
from numpy.typing import NDArray

from pytest_modelgate import register_metric

REVIEWED_SHARE = 0.05


@register_metric(direction="higher", range=(0, 1))
def review_yield(truth: NDArray[np.int64], score: NDArray[np.float64]) -> float:
    """The share of fraud among the top-scoring payments, which are all that there is time to review."""
    is_reviewed = score >= np.quantile(score, 1 - REVIEWED_SHARE)
    return float(truth[is_reviewed].mean())

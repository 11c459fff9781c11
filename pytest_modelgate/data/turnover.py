"""`test_set`: how far today's rows may differ from the baseline's."""

import math
from collections.abc import Sequence

from .. import spec
from ..errors import ModelgateError
from ..record.models import Turnover
from ..text import TOLERANCE, exact, listing, number

_KINDS = ("added", "removed", "relabelled")
_FEW = 10


def check_turnover(found: Turnover, allowed: spec.AllowedTurnover | None, signs: Sequence[str]) -> None:
    """`signs` name some of the rows that differ."""
    rows = found.shared + found.removed
    shares = {kind: getattr(found, kind) / rows for kind in _KINDS}
    limits = {kind: getattr(allowed, f"max_{kind}", 0) for kind in _KINDS}
    beyond = [kind for kind in _KINDS if shares[kind] > limits[kind] * (1 + TOLERANCE)]
    if not beyond:
        return
    counts = [
        f"{getattr(found, kind):,} {kind} ({number(shares[kind], [limits[kind]])})"
        for kind in _KINDS
        if shares[kind]
    ]
    fault = f"{'; '.join(signs)}. Against the baseline's {rows:,}, that is {listing(counts)}"
    if "relabelled" in beyond and found.relabelled > max(_FEW, found.shared / 4):
        raise ModelgateError(
            f"{fault}. So many corrections are unlikely, and the same id may stand for another row in each file, "
            "as row numbers do: save ids that stay with their rows, or score the same rows with both models",
            "paired: false",
        )
    if allowed:
        over = listing([f"max_{kind}: {exact(limits[kind])}" for kind in beyond])
        raise ModelgateError(f"{fault}, more than {over} in test_set. Check the test set, or raise that")
    enough = ", ".join(
        f"max_{kind}: {exact(math.ceil(100 * shares[kind] - TOLERANCE) / 100)}" for kind in beyond
    )
    raise ModelgateError(
        f"{fault}. Score the same rows with both models or, if the test set is meant to change, compare them on the "
        f"rows that both have, with test_set: {{{enough}}}",
        "test_set",
    )

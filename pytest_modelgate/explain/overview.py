"""The usual metrics of the model, the baseline and the constant model, and whether the gates ask more than the last."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import msgspec

from ..data import Dataset
from ..errors import ModelgateError
from ..judge.measurement import Measurement, read, read_whole
from ..judge.plan import Plan
from ..judge.shared_rows import judgings
from ..record import BLOCKING, Check
from ..record.analysis import OverviewRow, Score
from ..spec import Gate, Measure, Placed
from ..stats import Undefined, measure

LEVEL = 0.95
_FIRST_TURN = 200


def good_sign(dataset: Dataset, keys: Measure) -> int:
    return 1 if dataset.metric_of(keys).direction == "higher" else -1


def score(measurement: Measurement) -> Score:
    return Score(measurement.value, measurement.interval(LEVEL))


def change(measurement: Measurement, level: float = LEVEL) -> Score:
    return Score(measurement.change, measurement.change_interval(level))


def usual_measures(dataset: Dataset) -> list[Measure]:
    """The first is the one to rank models by."""
    return [msgspec.convert(keys, Measure) for keys in dataset.task.usual_metrics(dataset)]


def overview(dataset: Dataset, checks: Iterable[Check]) -> list[OverviewRow]:
    """A metric that the data cannot give is left out. One that a gate has measured is not measured again."""
    against = "baseline" if "baseline" in dataset.compared.outputs else None
    known = {
        (check.subject, check.weighted, check.against): check
        for check in checks
        if check.slice is None and check.confidence == LEVEL and check.of == "predictions"
    }
    # Whatever a gate compares with, its interval is the one that the reader has seen.
    scores = {key[:2]: _from_check(check).model for key, check in known.items()}
    rows = []
    for keys in usual_measures(dataset):
        with suppress(ModelgateError):
            plan = Plan(dataset, keys)
            subject = plan.subject(plan.targets[0])
            check = known.get((subject, plan.is_weighted, against))
            row = _from_check(check) if check else _measured(dataset, plan, against)
            if not check:
                row.model = scores.get((subject, plan.is_weighted), row.model)
            row.metric, row.constant = subject, _constant(plan)
            rows.append(row)
    return rows


def _from_check(check: Check) -> OverviewRow:
    assert check.value is not None
    moved = None if check.change is None else Score(check.change, check.change_interval)
    return OverviewRow("", Score(check.value, check.interval), check.reference, moved)


def _measured(dataset: Dataset, plan: Plan, against: str | None) -> OverviewRow:
    if against:
        with suppress(ModelgateError):
            compared = read_whole(dataset.compared, plan.keys, against=against)
            own = read(plan, plan.targets[0]) if dataset.shared else compared
            return OverviewRow("", score(own), compared.reference, change(compared))
    return OverviewRow("", score(read(plan, plan.targets[0])))


def _constant(plan: Plan) -> float | None:
    target = plan.targets[0]
    sample = target.sample.condensed()
    try:
        return measure(
            plan.metric, sample.constant_like(target.sample, sample.score is not None), target.args
        ).value
    except Undefined:
        return None


def constant_would_pass(dataset: Dataset, gates: Sequence[Placed[Gate]]) -> bool:
    """Gates on other sets have no say."""
    own = [placed for placed in gates if placed.keys.of == "predictions"]
    if any(dataset.metric(placed.keys.metric).reads != "answers" for placed in own):
        # It has no latency or size, so only the gates on answers can be tried.
        own = [placed for placed in own if dataset.metric(placed.keys.metric).needs]
    # A label metric is the quickest to show that it would not.
    own.sort(key=lambda placed: dataset.metric(placed.keys.metric).formula is None)
    if not (own and dataset.examples.rows.total):
        return False
    trials = [_blocks(dataset, placed) for placed in own]
    # Each gate gets a short turn first, lest one of many slices be tried in full while the next would block at once.
    return not (any(any(islice(each, _FIRST_TURN)) for each in trials) or any(map(any, trials)))


def _blocks(dataset: Dataset, placed: Placed[Gate]) -> Iterator[bool]:
    """For each of a gate's checks, whether it blocks the constant model."""
    of_constant = replace(placed, keys=msgspec.structs.replace(placed.keys, of="trivial"))
    try:
        for judging in judgings(of_constant, dataset, False, with_intervals=False):
            yield from (judged.check.status in BLOCKING for judged in judging.checks())
    except ModelgateError:
        yield True

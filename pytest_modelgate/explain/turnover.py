"""What every output says of a test set that has changed."""

from contextlib import suppress
from dataclasses import replace

import msgspec

from ..data import Dataset
from ..errors import ModelgateError
from ..judge.measurement import read, read_whole
from ..judge.plan import Plan
from ..record.models import Turnover
from ..spec import Measure
from ..text import counted, number
from .overview import usual_measures


def turnover_note(dataset: Dataset, turnover: Turnover) -> str:
    shared = counted(turnover.shared, *dataset.example_nouns)
    note = (
        f"the test set has changed: {turnover.added:,} added, {turnover.removed:,} removed and "
        f"{turnover.relabelled:,} relabelled. Changes are measured on the {shared} that the baseline has too"
    )
    return f"{note}. {_on_removed_rows(dataset)}" if turnover.removed and dataset.removed else note


def _on_removed_rows(dataset: Dataset) -> str:
    """Dropping hard rows flatters a model."""
    loss = dataset.task.loss_measure(dataset)
    with suppress(ModelgateError):
        assert dataset.removed
        own, rows = dataset.removed()
        for measure in [*([msgspec.convert(loss, Measure)] if loss else []), *usual_measures(dataset)]:
            with suppress(ModelgateError):
                # The baseline's file has no weights.
                keys = msgspec.structs.replace(measure, weighted=False)
                plan, kept = Plan(own, keys), read_whole(dataset.compared, keys, "baseline").value
                gone = read(plan, replace(plan.targets[0], sample=plan.targets[0].sample.take(rows))).value
                return (
                    f"The baseline's {plan.subject(plan.targets[0])} was {number(gone, [1])} on those removed, "
                    f"and is {number(kept, [1])} on these"
                )
    return "How it did on those removed is unknown, as its file does not show their truth"

"""Every set of a gate file, read, checked and paired, as samples for the metrics."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from ..errors import ModelgateError
from ..record.models import Turnover
from ..spec import Gate, Inputs, Measure, Threshold, Where
from ..stats import Array, Metric, Need, Sample, Task, find_metric, find_task
from ..stats.column_values import ColumnRequest, ColumnValues
from ..stats.task import ROW_NOUNS
from .described import describe
from .examples import Examples, Partition
from .fingerprints import model_files
from .measured import read_trials
from .outputs import Outputs
from .pairing import check_not_shuffled
from .recent import Recent
from .vocabulary import Vocabulary

if TYPE_CHECKING:
    from ..judge.measurement import Measurement
    from ..judge.plan import Plan

# A gross fault shows on this many rows from all over a set.
_ROWS_LOOKED_AT = 5_000


@dataclass(frozen=True)
class View:
    """Which arrays, and which rows, a gate needs of a set."""

    needs: Sequence[Need]
    threshold: Threshold | None = None
    weighted: bool = True
    where: Where | None = None
    by: list[str] = field(default_factory=list)
    #: In place of the model's answers.
    column: ColumnRequest | None = None
    #: As `CustomFunction.described_by`.
    described_by: tuple[tuple[str, str | None], ...] = ()


#: The usual views of a whole set.
LABELS = View(("labels",))
UNWEIGHTED_LABELS = View(("labels",), weighted=False)
SCORES = View(("scores",))


class Step(NamedTuple):
    """One release's change in a check's value."""

    change: float
    #: A `max_decline` under this was waived at the release, and so starts anew from it.
    forgiven_below: float = 0.0


@dataclass
class LoggedValues:
    """A release's values."""

    #: By a check's key or loose key and, for a slice, its number of rows, which shows that they were not regrouped.
    values: Mapping[tuple[str, int | None], float] = field(default_factory=dict)

    def of(self, key: str | None, loose_key: str | None, slice_: object, rows: int | None) -> float | None:
        places = ((each, rows if slice_ else None) for each in (key, loose_key) if each)
        return next((self.values[place] for place in places if place in self.values), None)


@dataclass
class Released:
    """What the release log knows of each check, by its key."""

    steps: Mapping[str, Sequence[Step]] = field(default_factory=dict)
    #: The last release's values, if the test set is the same and the baseline is not the file that it wrote.
    values: LoggedValues = field(default_factory=LoggedValues)


class MergedRows(Protocol):
    """Stands for rows that stayed on a cluster."""

    def regrouped(self, measure: Measure) -> "Dataset | None":
        """The rows merged anew, if the measure needs some kept apart that are not."""

    def error_bounds(self, plan: "Plan") -> "Callable[[Measurement], tuple[float, float]]":
        """Gives the most by which merging can have moved a value of the plan, and the other set's."""


@dataclass(eq=False)
class Dataset:
    inputs: Inputs
    vocabulary: Vocabulary
    outputs: dict[str, Outputs]
    examples_of: dict[str, Examples]
    #: Set where rows were merged on a cluster, so that no single row can be named.
    merged: "MergedRows | None" = None
    #: The columns by which only some of the rows are training rows.
    mixed_splits: Sequence[str] = ()
    #: What every output must say about how the sources were read.
    notes: list[str] = field(default_factory=list)
    #: Those that it was loaded for.
    measures: Sequence[Measure] = ()
    #: What the path of the model starts from.
    folder: Path = Path()
    #: As in `Decoded`.
    unmixed: Mapping[str, str] = field(default_factory=dict)
    #: Under `test_set`, how the rows differ from the baseline's.
    turnover: Turnover | None = None
    #: If the baseline has other rows, it is only in this further dataset, of the rows that both have.
    shared: "Dataset | None" = None
    #: Gives the baseline as the `predictions` of a dataset of its own, and its rows there that are gone today.
    removed: "Callable[[], tuple[Dataset, Array | slice]] | None" = None
    released: Released = field(default_factory=Released)
    #: Whether the gate file's task has a truth, and gave way to one without because the sources have none.
    lacks_truth: bool = False

    def __post_init__(self) -> None:
        self._references: set[str] = set()
        self._wholes: Recent[str, Sample] = Recent()
        self._slices: Recent[str, list[Sample]] = Recent()

    @property
    def examples(self) -> Examples:
        return self.examples_of["predictions"]

    @property
    def compared(self) -> "Dataset":
        """The one that holds the baseline, if there is a baseline."""
        return self.shared or self

    def follow(self, released: Released) -> None:
        self.released = self.compared.released = released

    def repeats_baseline(self) -> bool:
        """Whether the predictions are the baseline's on every row."""
        if self.shared and self.turnover and not self.turnover.added:
            return self.shared.repeats_baseline()
        own, other = self.outputs["predictions"], self.outputs.get("baseline")
        if other is None or self.examples_of["baseline"] is not self.examples:
            return False
        if own.score is not None and other.score is not None:
            return own.score.shape == other.score.shape and np.allclose(own.score, other.score, 1e-9, 0)
        return own.has("labels") and other.has("labels") and own.has_same_answers(other)

    def grouped_for(self, measure: Measure) -> "Dataset":
        return (self.merged and self.merged.regrouped(measure)) or self

    @property
    def is_merged(self) -> bool:
        return self.merged is not None

    @property
    def task(self) -> Task:
        return find_task(self.inputs.task)

    @property
    def example_nouns(self) -> tuple[str, str]:
        return ROW_NOUNS if self.lacks_truth else self.task.example_nouns

    def metric(self, name: str) -> Metric[Any]:
        """One that validation has found."""
        metric = find_metric(self.task, name)
        assert metric is not None
        return metric

    def metric_of(self, keys: Measure) -> Metric[Any]:
        """A column's good direction is `better`, or else the side that a lone limit leaves open."""
        metric, better = self.metric(keys.metric), keys.better
        if "better" not in metric.optional:
            return metric
        if not better and isinstance(keys, Gate) and (keys.min is None) != (keys.max is None):
            better = "lower" if keys.min is None else "higher"
        return replace(metric, direction=better)

    def model_bytes(self) -> int:
        assert self.inputs.model is not None
        return sum(file.stat().st_size for file in model_files(self.inputs.model, self.folder))

    def blank_in(self, keys: Measure) -> tuple[str, ...]:
        """For a failure rate without a column, all that are measured: a blank in any is a failed row."""
        if keys.column or self.metric(keys.metric).reads != "failures":
            return ()
        measures = (each for each in self.measures if self.metric(each.metric).reads == "column")
        return tuple(sorted({each.column for each in measures if each.column}))

    def view(self, keys: Measure) -> View:
        metric = self.metric_of(keys)
        column = ColumnRequest(
            keys.column, metric.direction, keys.on_error, metric.reads == "failures", self.blank_in(keys)
        )
        weighted = keys.weighted is not False and metric.takes_weights
        by = keys.slice_columns if isinstance(keys, Gate) else []
        return View(
            metric.needs,
            keys.threshold,
            weighted,
            keys.where,
            by,
            column if metric.reads_column else None,
            metric.custom.described_by if metric.custom else (),
        )

    def can_show(self, name: str, view: View) -> bool:
        """Whether the set has what the view needs."""
        if view.column:
            with suppress(ModelgateError):
                return bool(self.whole(name, view))
            return False
        return all(map(self.outputs[name].has, view.needs))

    def is_weighted(self, name: str) -> bool:
        return self.examples_of[name].rows.weight is not None

    def partition(self, name: str, view: View) -> Partition:
        return self.examples_of[name].partition(view.where, view.by)

    def whole(self, name: str, view: View) -> Sample:
        """All rows of a set, whatever the view's `where` and `by`."""
        if name not in self.outputs:
            raise ModelgateError(
                "there is no baseline: set baseline to its path. On a first run, when that file does not exist "
                "yet, also pass --modelgate-no-baseline or, in Python, no_baseline=True"
            )
        outputs, examples = self.outputs[name], self.examples_of[name]
        if view.described_by and not self.is_merged:
            plain = self.whole(name, replace(view, described_by=()))
            return self._wholes.get(
                self._key(name, view),
                lambda: replace(
                    plain,
                    described={
                        each[0]: describe(examples, outputs.source, *each) for each in view.described_by
                    },
                ),
            )
        for need in set(view.needs) - {"labels"}:
            outputs.require(need)
        rows = examples.rows if view.weighted else examples.unweighted
        if column := view.column:
            if self.is_merged:
                raise ModelgateError(
                    "a column of each row cannot be measured on Spark, which merges the rows: save that column to a "
                    "file, and give it a gate file of its own"
                )
            return self._wholes.get(
                self._key(name, view), lambda: ColumnValues.of(read_trials(outputs.source, column), rows)
            )
        return self._wholes.get(
            self._key(name, view), lambda: outputs.sample(examples.truth, rows, view.needs, view.threshold)
        )

    def samples(self, name: str, view: View) -> list[Sample]:
        """One for each slice of `partition`."""
        whole, partition = self.whole(name, view), self.partition(name, view)
        if (order := partition.order) is None:
            return [whole]

        def slices() -> list[Sample]:
            grouped = whole.take(order)
            return [grouped.take(run) for run in partition.runs]

        return self._slices.get(f"{self._key(name, view)} {view.where} {view.by}", slices)

    def pooled(self, name: str, view: View, slices: Sequence[int]) -> Sample:
        """The rows of some slices of `partition` together."""
        if len(slices) == 1:
            return self.samples(name, view)[slices[0]]
        return self.whole(name, view).take(self.partition(name, view).rows_of(slices))

    def constants(self, name: str, view: View, samples: list[Sample]) -> list[Sample]:
        """These samples of a set, as answered by the model that ignores its input."""
        whole, outputs = self.whole(name, view), self.outputs[name]
        if not whole.rows.total:
            raise ModelgateError("every row has a weight or count of zero")
        constant = (
            whole.constant_like(whole, False) if view.column else outputs.constant(whole, view.threshold)
        )
        # Its answer is the same in every row, so its first rows serve for any others.
        return [
            replace(
                constant.take(slice(each.rows.length), each.rows), truth=each.truth, described=each.described
            )
            for each in samples
        ]

    def check_reference(self, name: str, keys: Measure) -> None:
        """Refuse to compare with a set that seems to have been misread."""
        view = self.view(keys)
        key = self._key(name, view)
        if key not in self._references and not view.column:
            whole, outputs = self.whole(name, view), self.outputs[name]
            step = 1 + whole.rows.length // _ROWS_LOOKED_AT if whole.rows.count is None else 1
            some = whole.take(slice(None, None, step))
            # A gate's own threshold says how the set is to be read.
            if view.threshold is None:
                outputs.check_as_reference(some)
            if view.needs:
                check_not_shuffled(outputs.source, self.outputs["predictions"].source, some, whole)
            self._references.add(key)
        if view.needs:
            self.outputs[name].check_as_reference_for(keys)

    def _key(self, name: str, view: View) -> str:
        arrays = sorted({need == "labels" for need in view.needs})
        return repr(
            (
                name,
                arrays,
                view.column,
                view.described_by,
                view.threshold,
                view.weighted and self.is_weighted(name),
            )
        )

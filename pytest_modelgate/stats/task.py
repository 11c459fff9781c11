"""What a task is: all that the shared code asks of one. docs/architecture.md shows how to add a task."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, Protocol

from ..importing import collector_paused
from .column_metrics import OF_EVERY_TASK
from .metric import ROWS, Metric

if TYPE_CHECKING:
    from ..data import Dataset, Decoded, SourceColumns
    from ..data.recognition import Recognised, SavedFile
    from ..explain.hints import Miss
    from ..judge.gates import JudgedGate
    from ..record.analysis import Analysis
    from ..spec import Inputs
    from ..tables import Kind

#: A metric with what it is measured on, in the keys of a gate.
MetricChoice = dict[str, Any]
#: What one example's truth is. From this `init` guesses a task, and Spark knows whether scores can be rounded.
TruthShape = Literal["class", "labels", "number", "other", "none"]
#: The roles that every task has, with how to parse each.
SHARED_ROLES: "Mapping[str, Kind]" = {
    "id": "id",
    "weight": "number",
    "count": "number",
    "group": "id",
    "error": "feature",
}
ROW_NOUNS = ("row", "rows")


class Task(Protocol):
    """A task inherits from this, and so has the defaults. It reads its sources into its own `Outputs` and `Sample`."""

    name: str
    truth_shape: TruthShape
    metrics: Mapping[str, Metric[Any]]
    #: Its roles besides the shared ones, with how to parse each. Without `truth`, no source needs one.
    roles: Mapping[str, "Kind"]
    #: Those whose cells may be mappings, which are then not split into a column for each key.
    mapping_roles: Sequence[str] = ()
    #: The metric that is the mean of `Sample.losses`, or one minus that.
    loss_metric: str
    #: Which of the keys classes, positive, invalid_predictions, threshold, normalize, labels and separator apply.
    settings: frozenset[str] = frozenset()
    #: What it calls one of its classes.
    class_noun: str = "class"
    #: What it calls one of its examples, and several.
    example_nouns: tuple[str, str] = ROW_NOUNS
    #: Whether an example is wrong by an amount, and not simply right or wrong.
    has_graded_errors: bool = False
    #: Whether its values are any text at all, so that a blank row is an example and a `.txt` file has one on each line.
    reads_free_text: bool = False

    def form_examples(self, source: "SourceColumns") -> None:
        """Reduce a source to one row for each example, with `SourceColumns.reduce`, before sources are paired."""
        return

    def align(self, sources: "Mapping[str, SourceColumns]", inputs: "Inputs") -> list[str]:
        """Drop examples with `take`, or add some with `add_absent`, so that sources pair. Gives notes that say so."""
        return []

    def decode(self, sources: "list[SourceColumns]", inputs: "Inputs") -> "Decoded":
        """Check the paired sources, of which the first is `predictions`, and turn their columns into arrays."""
        ...

    def recognise(self, files: "Mapping[str, SavedFile]", is_named: bool) -> "Recognised | None":
        """For `init`: how to read these sources, if they are plainly this task's or `--task` has named it."""
        return None

    def loss_measure(self, dataset: "Dataset") -> MetricChoice | None:
        """`loss_metric` with its parameters, by which examples are worst and slices weak. None if there is none."""
        return {"metric": self.loss_metric}

    def usual_metrics(self, dataset: "Dataset") -> list[MetricChoice]:
        """For the report's overview. The first is the one to rank models by."""
        return [{"metric": self.loss_metric}]

    def first_gates(self, dataset: "Dataset") -> list[MetricChoice]:
        """The metrics on which `init` sets limits."""
        return self.usual_metrics(dataset)

    def tally(self, miss: "Miss") -> str | None:
        """The counts behind a missed value, if there is more to say than the number of rows."""
        return None

    def rows_at_fault(self, miss: "Miss") -> list[str]:
        """Lines that name the rows to look at first."""
        return [] if miss.target.sample.predicted is None else [miss.largest_errors()]

    def remedy(self, miss: "Miss") -> str | None:
        """A change of setting that would pass."""
        return None

    def analyse(
        self, analysis: "Analysis", dataset: "Dataset", gates: "Callable[[], Sequence[JudgedGate]]"
    ) -> None:
        """Add its own sections to the report."""
        return


def task_names() -> tuple[str, ...]:
    """The first is the default."""
    names: tuple[str, ...] = import_module("..tasks", __package__).TASKS
    return names


@cache
def find_task(name: str) -> Task:
    """A task's code is imported only when a gate file names it."""
    with collector_paused():
        task: Task = import_module(f"..tasks.{name}", __package__).TASK
    return task


def task_for(shape: TruthShape) -> Task:
    """The first task whose truth has this shape."""
    return next(task for task in map(find_task, task_names()) if task.truth_shape == shape)


def by_name(*metrics: Metric[Any]) -> dict[str, Metric[Any]]:
    """A task's metrics, with those that every task has."""
    return {metric.name: metric for metric in (*metrics, ROWS, *OF_EVERY_TASK)}

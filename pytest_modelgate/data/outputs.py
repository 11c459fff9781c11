"""What a task makes of the sources: the truth, and each model's outputs on all examples."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
import polars as pl

from ..errors import ModelgateError
from ..spec import Measure, Source, Threshold
from ..stats import Array, Need, RowWeights, Sample, task_for
from .columns import SourceColumns
from .vocabulary import Vocabulary

#: With this many rows, chance alone does not make a model look misread.
ENOUGH_ROWS = 25
NO_REFERENCE = "If it truly is that bad, it is no reference: limit the value with min or max instead"


@dataclass(eq=False)
class Outputs(ABC):
    """What one model said. The defaults suit a task that saves one predicted value, and no scores."""

    source: SourceColumns
    predicted: Array | None
    score: Array | None = None
    logit: Array | None = None
    score_type: str = "probability"
    #: Whether outputs may show true and predicted values. If these may be private texts, they show each
    #: example's value of the loss metric, and a gate file asks for the texts with `features`.
    shows_answers: ClassVar[bool] = True

    @abstractmethod
    def sample(
        self, truth: Array, rows: RowWeights, needs: Sequence[Need], threshold: Threshold | None
    ) -> Sample:
        """With the arrays that a metric needs. Raises `ModelgateError` if the model saved none of some."""

    def labels(self, threshold: Threshold | None) -> Array:
        """Its predicted values, under a gate's threshold or else its own."""
        assert self.predicted is not None
        return self.predicted

    def require(self, need: Need) -> None:
        """Raises `ModelgateError` if the model did not save this."""
        if need != "labels":
            raise self.source.error("this needs scores, and the task has none")

    def has(self, need: Need) -> bool:
        try:
            self.require(need)
        except ModelgateError:
            return False
        return True

    def provenance(self, need: Need, threshold: Threshold | None) -> object:
        """Equal for two sets in which a gate with this need and threshold would see the very same thing."""
        return self.source.origin, self.source.roles.get("predicted") or self.source.roles["score"]

    def constant(self, whole: Sample, threshold: Threshold | None) -> Sample:
        """All examples, as answered by the model that ignores its input."""
        return whole.constant_like(whole, with_scores=whole.score is not None)

    def check_as_reference_for(self, keys: Measure) -> None:  # noqa: B027 (optional)
        """Refuse a misreading that matters only to some metrics."""

    def check_as_reference(self, sample: Sample) -> None:  # noqa: B027 (optional)
        """Refuse a model that seems to have been misread, since any other would beat it."""

    def to_save(self, values: Array, labels: Mapping[str, str] | None) -> pl.Series:
        """True or predicted values for a baseline file, whose source will rename them by `labels`."""
        return pl.Series(values)

    def laid_out(self, table: pl.DataFrame, spec: Source) -> pl.DataFrame:
        """A baseline's table, which has one row for each example, in the layout that its source expects."""
        return table

    def has_same_answers(self, other: Self) -> bool:
        """Whether a baseline that was saved from this reads back as the same model."""
        return not self.has("labels") or np.array_equal(self.labels(None), other.labels(None))

    def to_show(self, values: Array) -> pl.Series:
        """True or predicted values for a table of wrong rows."""
        return pl.Series(values)

    def scores_to_show(self, rows: Array) -> dict[str, pl.Series]:
        """Further columns of that table."""
        return {}

    def gravity(self, rows: Array, truth: Array) -> Array | None:
        """How grave the mistake in each of these rows is, if their losses do not tell."""
        return None


@dataclass
class Decoded:
    """The true values of every source that has them, and the outputs of every model."""

    truth: dict[SourceColumns, Array]
    outputs: Mapping[SourceColumns, Outputs]
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    #: Columns whose values a check must not mix unasked, each with what it tells apart.
    unmixed: Mapping[str, str] = field(default_factory=dict)


def models(sources: list[SourceColumns]) -> list[SourceColumns]:
    return [source for source in sources if source.name != "truth"]


def having(role: str, sources: list[SourceColumns]) -> list[SourceColumns]:
    return [source for source in sources if role in source.roles]


def truth_holder(source: SourceColumns, sources: list[SourceColumns]) -> SourceColumns:
    """The source whose true labels a model is judged by."""
    if not source.spec.paired:
        return source
    return next((each for each in sources if each.name == "truth"), sources[0])


def single_column(source: SourceColumns, role: str) -> str:
    columns = source.roles[role].columns
    if len(columns) > 1:
        raise source.error(
            f"{role} names several columns, which needs task: {task_for('labels').name}", "task"
        )
    return columns[0]

"""The results of studies. Each has a `reading`: its conclusion in a sentence or two.

Its `model` is that of its gate file's checks.
"""

from .analysis import Score
from .checks import RecordStruct


class _Study(RecordStruct, tag_field="study"):
    name: str
    file: str
    #: The metric that the study turns on, in words.
    metric: str
    reading: str

    @property
    def kind(self) -> str:
        """Such as `ceiling`: the value of `study` in the JSON."""
        return str(self.__struct_config__.tag)


class Contender(RecordStruct):
    """One model of a comparison."""

    name: str
    #: By metric, in the order of the study. None where the metric is undefined for this model.
    scores: dict[str, Score | None]
    best_at: list[str]
    #: This model minus the leader, on the ranking metric. None for the leader.
    gap: Score | None = None
    within_noise: bool = False


class Comparison(_Study, tag="comparison"):
    """Models ranked by one metric."""

    #: Best first.
    models: list[Contender]
    model: str | None = None


class LearningPoint(RecordStruct):
    """A model trained on `size` rows, measured on those and on the validation rows."""

    size: int
    training: Score
    validation: Score


class LearningCurve(_Study, tag="learning_curve"):
    """The value against the training size, and what that says of bias and variance."""

    points: list[LearningPoint]
    #: high_bias, high_variance, both or good_fit.
    diagnosis: str
    more_data_helps: bool
    target: float | None = None
    model: str | None = None


class Stage(RecordStruct):
    """The pipeline with this stage, and those before it, made perfect."""

    name: str
    score: Score
    #: The change from the stage before. None for the pipeline as it is.
    gain: Score | None = None


class Ceiling(_Study, tag="ceiling"):
    """How much making each stage of a pipeline perfect would gain."""

    stages: list[Stage]
    best_stage: str | None = None
    model: str | None = None


class Distortion(RecordStruct):
    """The model on distorted inputs. `flip_rate` is the share of predictions that changed."""

    name: str
    score: Score
    change: Score
    flip_rate: float | None = None


class Robustness(_Study, tag="robustness"):
    """How much each distortion of the inputs costs."""

    clean: Score
    #: Worst first.
    distortions: list[Distortion]
    model: str | None = None


Study = Comparison | LearningCurve | Ceiling | Robustness

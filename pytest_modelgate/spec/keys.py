"""Every key of a gate file. This one definition gives both the validation and the JSON Schema."""

from datetime import date
from typing import Annotated, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import force_setattr

from ..stats import Average, task_names


def _doc(text: str) -> Meta:
    return Meta(description=text)


CHANGE_LIMITS = ("max_regression", "min_improvement", "max_decline")
#: These limit how far apart the slices lie, and each gives a check of its own.
DISPARITY_LIMITS = ("max_gap", "min_ratio")
LIMITS = ("min", "max", *CHANGE_LIMITS, *DISPARITY_LIMITS)
DEFAULT_LEVEL = 0.95

Names = Annotated[list[str], Meta(min_length=1)]
Amount = Annotated[float, Meta(ge=0)]
Level = Annotated[float, Meta(ge=0.5, le=0.999999)]
OneColumn = str | Annotated[list[str], Meta(max_length=0)]
ClassColumns = str | list[str] | dict[str, str]
Threshold = float | dict[str, float]
ScoreType = Literal["probability", "logit", "raw"]
Format = Literal[
    "csv",
    "tsv",
    "text",
    "parquet",
    "arrow",
    "json",
    "jsonl",
    "npy",
    "npz",
    "xlsx",
    "lines",
    "kaldi",
    "trec",
    "inspect",
    "promptfoo",
]


class Keys(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Columns(Keys, frozen=True, kw_only=True):
    """The column that has each role. `[]` says that none has."""

    truth: Annotated[ClassColumns, _doc("The true label or value. Default: y_true.")] | None = None
    predicted: Annotated[ClassColumns, _doc("The predicted label or value. Default: y_pred.")] | None = None
    score: Annotated[ClassColumns, _doc("The positive class's score, or each class's.")] | None = None
    id: Annotated[str | list[str], _doc("What identifies a row. Default: id.")] | None = None
    weight: Annotated[OneColumn, _doc("The weight of a row.")] | None = None
    count: Annotated[OneColumn, _doc("How many rows a row stands for.")] | None = None
    group: Annotated[OneColumn, _doc("Rows that share it are not independent.")] | None = None
    error: Annotated[OneColumn, _doc("Not blank where the model failed to answer.")] | None = None
    repeat: Annotated[OneColumn, _doc("Numbers the trials of one id.")] | None = None
    item: Annotated[OneColumn, _doc("What was retrieved, in a row for each query and item.")] | None = None


#: The empty text stands for a blank cell.
Value = Annotated[str, Meta(min_length=0)]
Values = Value | Annotated[list[Value], Meta(min_length=1)]


def as_list(values: Values) -> list[str]:
    return [values] if isinstance(values, str) else values


class Condition(Keys, frozen=True, kw_only=True):
    """Numbers or days from min to max, inclusive; or every value but those under not."""

    min: float | date | None = None
    max: float | date | None = None
    not_: Values | None = field(name="not", default=None)

    @property
    def is_range(self) -> bool:
        return self.not_ is None


Where = dict[str, Values | Condition]


class Source(Keys, frozen=True, kw_only=True):
    """Saved predictions or labels."""

    path: Annotated[str, _doc("A file, folder, pattern or URL, relative to the gate file.")] | None = None
    fixture: Annotated[str, _doc("A pytest fixture that gives a path, frame or mapping.")] | None = None
    columns: Columns = Columns()
    score_type: ScoreType | None = None
    threshold: Annotated[Threshold, _doc("This model's cut-off.")] | None = None
    format: Annotated[Format, _doc("Needed where the extension does not tell.")] | None = None
    encoding: Annotated[str, _doc("Of a text file. Default: UTF-8.")] | None = None
    header: Annotated[bool, _doc("Whether the first line names the columns.")] | None = None
    records: Annotated[str, _doc("The dotted path to the rows in a JSON document.")] | None = None
    where: Annotated[Where, _doc("The rows to keep, before ids are checked.")] | None = None
    labels: Annotated[dict[str, str], _doc("New names for the predicted labels, or the truth's.")] | None = (
        None
    )
    separator: Annotated[str, Meta(min_length=1), _doc("What parts the labels in one cell.")] | None = None
    paired: Annotated[bool, _doc("False if these are other rows than those of predictions.")] = True


class Waive(Keys, frozen=True, kw_only=True):
    """A miss does not block up to and including this day (UTC)."""

    until: date
    reason: str


class Costs(Keys, frozen=True, kw_only=True):
    """The cost of each outcome."""

    fp: Amount
    fn: Amount
    tp: Amount = 0
    tn: Amount = 0


class Parameters(Keys, frozen=True, kw_only=True):
    """Every parameter that some metric declares."""

    beta: Annotated[float, Meta(ge=1e-6, le=1e6), _doc("For fbeta.")] | None = None
    k: Annotated[int, Meta(ge=1), _doc("How many classes, items or trials count.")] | None = None
    at: (
        Annotated[float, Meta(ge=0, le=1), _doc("The quantile, or the precision, recall or fpr to meet.")]
        | None
    ) = None
    costs: Costs | None = None
    gain: Annotated[Literal["linear", "exponential"], _doc("How a grade counts in ndcg.")] | None = None
    weights: Annotated[Literal["linear", "quadratic"], _doc("How far-off classes count in kappa.")] | None = (
        None
    )
    column: Annotated[str, _doc("The column that is measured, in each model's own source.")] | None = None
    better: Annotated[Literal["higher", "lower"], _doc("The column's good direction.")] | None = None
    on_error: Annotated[Literal["skip"] | float, _doc("Skip failed rows, or count them as this.")] | None = (
        None
    )
    params: Annotated[dict[str, str | list[str]], _doc("For a metric of your own.")] | None = None


class Measure(Parameters, frozen=True, kw_only=True):
    """A metric and what it is measured on."""

    metric: Annotated[str, _doc("What is measured.")]
    class_: Annotated[str, _doc("One class. Default: positive.")] | None = field(name="class", default=None)
    average: Annotated[Average, _doc("Over the classes that have true rows.")] | None = None
    classes: Annotated[Names, _doc("The classes for average or per_class.")] | None = None
    zero_division: Annotated[Literal[0], _doc("Count an undefined ratio as zero.")] | None = None
    weighted: Annotated[bool, _doc("False ignores the weight column.")] | None = None
    threshold: Annotated[Threshold, _doc("Cut every model's score here.")] | None = None
    where: Annotated[Where, _doc("Rows to keep: column to a value, a list or a range.")] | None = None


class Gate(Measure, frozen=True, kw_only=True):
    """Limits on one metric: one test."""

    name: Annotated[str, _doc("The test's name.")] | None = None
    per_class: Annotated[bool, _doc("One check for each class.")] = False
    min: Annotated[float, _doc("The lowest value that passes.")] | None = None
    max: Annotated[float, _doc("The highest value that passes.")] | None = None
    max_regression: Annotated[Amount, _doc("How much worse than the other set it may be.")] | None = None
    min_improvement: Annotated[Amount, _doc("How much better it must be.")] | None = None
    max_decline: Annotated[Amount, _doc("How much worse than the best of all releases it may be.")] | None = (
        None
    )
    relative: Annotated[bool, _doc("Limits on the change are fractions of the other value.")] = False
    of: Annotated[str, _doc("The set that is measured.")] = "predictions"
    against: Annotated[str, _doc("The set compared with, or trivial. Default: baseline.")] | None = None
    by: Annotated[str | Names, _doc("One check for each slice of these columns.")] | None = None
    min_rows: Annotated[int, Meta(ge=1), _doc("Skip slices that rest on fewer rows.")] | None = None
    max_gap: Annotated[Amount, _doc("The largest slice's value minus the smallest's.")] | None = None
    min_ratio: Annotated[Amount, _doc("The smallest slice's value over the largest's.")] | None = None
    judge: Annotated[
        Literal["estimate", "worst_case", "best_case"], _doc("The value, or which end of its interval.")
    ] = "estimate"
    confidence: Annotated[Level, _doc("The interval's level.")] = DEFAULT_LEVEL
    severity: Annotated[Literal["block", "warn"], _doc("Whether a miss fails the run.")] = "block"
    waive: Waive | None = None

    @property
    def limits(self) -> dict[str, float]:
        return {key: limit for key in LIMITS if (limit := getattr(self, key)) is not None}

    @property
    def slice_limits(self) -> dict[str, float]:
        """Those that each slice and class must meet by itself."""
        return {key: limit for key, limit in self.limits.items() if key not in DISPARITY_LIMITS}

    @property
    def disparity_limits(self) -> dict[str, float]:
        return {key: limit for key, limit in self.limits.items() if key in DISPARITY_LIMITS}

    @property
    def limits_change(self) -> bool:
        return any(getattr(self, key) is not None for key in CHANGE_LIMITS)

    @property
    def slice_columns(self) -> list[str]:
        return [self.by] if isinstance(self.by, str) else self.by or []


class LearningStep(Keys, frozen=True, kw_only=True):
    """One model's predictions for the rows that it was trained on, and for the validation rows."""

    training: str
    validation: str


class Study(Measure, frozen=True, kw_only=True):
    """One of compare, learning_curve, ceiling and robustness, over the file's sets."""

    name: str | None = None
    compare: Annotated[list[str], Meta(min_length=2), _doc("Models to rank by the metric.")] | None = None
    also: Annotated[list[Measure], _doc("Further metrics for compare.")] | None = None
    learning_curve: Annotated[list[LearningStep], Meta(min_length=2)] | None = None
    target: Annotated[float, _doc("For learning_curve: the value that is good enough.")] | None = None
    ceiling: Annotated[Names, _doc("Sets with one more stage made perfect in each.")] | None = None
    robustness: Annotated[Names, _doc("Sets of the same rows, distorted.")] | None = None

    @property
    def sets(self) -> list[str]:
        steps = [name for step in self.learning_curve or [] for name in (step.training, step.validation)]
        return steps or self.compare or self.ceiling or self.robustness or []


class AllowedTurnover(Keys, frozen=True, kw_only=True):
    """How far the rows may differ from the baseline's, as shares of those."""

    max_added: Amount = 0
    max_removed: Annotated[float, Meta(ge=0, le=1)] = 0
    max_relabelled: Annotated[float, Meta(ge=0, le=1)] = 0


class Inputs(Keys, frozen=True, kw_only=True):
    """What is read, and how."""

    predictions: Annotated[str | Source, _doc("The source under test.")]
    truth: Annotated[str | Source, _doc("The true labels, if they are saved apart.")] | None = None
    baseline: Annotated[str | Source, _doc("The model in production.")] | None = None
    sets: Annotated[dict[str, str | Source], _doc("Further sources by name.")] = {}
    columns: Columns = Columns()
    task: Annotated[str, _doc("The kind of model.")] = task_names()[0]
    classes: Annotated[Names, _doc("Every class, in order. Any other label is an error.")] | None = None
    invalid_predictions: Literal["error", "wrong"] = "error"
    positive: (
        Annotated[str, _doc("The positive class. Default: 1, if the labels are 0/1 or -1/1.")] | None
    ) = None
    score_type: ScoreType = "probability"
    threshold: Annotated[Threshold, _doc("A score of predictions at or above it is positive.")] | None = None
    normalize: Annotated[list[Literal["case", "punctuation"]], _doc("What texts may differ in.")] = []
    features: Annotated[list[str], _doc("Columns to show, and to search for weak slices.")] = []
    model: Annotated[str, _doc("The file or folder that a passing run is tied to.")] | None = None
    test_set: AllowedTurnover | None = None

    def __post_init__(self) -> None:
        force_setattr(self, "task", self.task.lower())

    @property
    def sources(self) -> dict[str, Source]:
        named = {"predictions": self.predictions, "truth": self.truth, "baseline": self.baseline, **self.sets}
        return {
            name: Source(path=s) if isinstance(s, str) else s for name, s in named.items() if s is not None
        }


class Document(Inputs, frozen=True, kw_only=True):
    """A pytest-modelgate gate file."""

    gates: Annotated[list[Gate], Meta(min_length=1)]
    joint_confidence: Annotated[Level, _doc("One level for all best_case checks together.")] | None = None
    studies: list[Study] = []
    name: Annotated[str, _doc("The model's name in every output. Default: this file's path.")] | None = None
    description: Annotated[str, _doc("A text about the model, for the report.")] | None = None
    releases: Annotated[str, _doc("The JSON Lines file in which promote logs each release.")] | None = None
    extends: Annotated[str | Names, _doc("Files whose keys apply unless this file sets them.")] | None = None
    for_each: Annotated[dict[str, Names], _doc("One model for each value, which replaces $KEY.")] = {}

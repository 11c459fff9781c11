"""What is known about one set of predictions beyond its checks. No part grows with the rows."""

from .checks import Interval, RecordStruct


class Score(RecordStruct):
    value: float
    interval: Interval | None = None


class OverviewRow(RecordStruct):
    """One metric for the model, and for the models beside it where it is defined for them."""

    metric: str
    model: Score
    baseline: float | None = None
    change: Score | None = None
    constant: float | None = None


class ClassRow(RecordStruct):
    """A line of the classification report. An undefined ratio is None."""

    name: str
    support: int
    precision: float | None
    recall: float | None
    f1: float | None
    baseline_f1: float | None = None


class MixUp(RecordStruct):
    truth: str
    predicted: str
    rows: int


class Matrix(RecordStruct):
    """`cells[true][predicted]` in rows. There may be more predicted labels than true ones."""

    truth: list[str]
    predicted: list[str]
    cells: list[list[int]]
    #: The total weight of each cell's rows, if rows have weights.
    weights: list[list[float]] | None = None


class Classes(RecordStruct):
    """Classes, or a multilabel task's labels. When `total` exceeds `rows`, these are the worst by F1."""

    total: int
    rows: list[ClassRow]
    averages: list[ClassRow]
    matrix: Matrix | None = None
    confusions: list[MixUp] = []
    #: The first few that have no true rows, and so are no term of the macro and weighted averages.
    not_averaged: list[str] = []


class Curve(RecordStruct):
    """A ROC or precision-recall curve of one class, with its area and operating point."""

    name: str
    x: list[float]
    y: list[float]
    area: float
    point: tuple[float, float] | None = None
    #: The height of a precision-recall curve by chance.
    chance: float | None = None
    of_baseline: bool = False


class Cutoffs(RecordStruct):
    """The positive class's metrics against the threshold."""

    thresholds: list[float]
    #: precision, recall, f1 and, where a gate gives costs, cost.
    values: dict[str, list[float | None]]
    #: Each is a threshold and the value there.
    best_f1: tuple[float, float]
    least_cost: tuple[float, float] | None = None
    current: float | None = None
    #: Ranges in which every gate passes. Empty if there is none; None if they were not looked for.
    passing: list[Interval] | None = None
    #: The gate files that those ranges hold for, and those on the same predictions that could not be tried.
    tried: list[str] = []
    untried: list[str] = []
    #: The gates that only warn or are waived, and so may miss within those ranges.
    excused: list[str] = []


class Reliability(RecordStruct):
    """Per occupied bin: the mean probability, how often it came true, and the rows."""

    probability: list[float]
    observed: list[float]
    rows: list[int]


class Histogram(RecordStruct):
    edges: list[float]
    #: For each series, the share of its rows in each bin.
    shares: dict[str, list[float]]


class Fit(RecordStruct):
    """A regression's rows, binned: `cells[true][predicted]` over the same edges, and the residuals."""

    edges: list[float]
    cells: list[list[int]]
    residuals: Histogram
    #: Per occupied bin of the true value: its mean, and the mean and deviation of predicted minus true.
    trend: list[tuple[float, float, float]]


class RowList(RecordStruct):
    """The first few of `total` rows, as text."""

    total: int
    columns: list[str]
    rows: list[list[str]]


class WeakSlice(RecordStruct):
    """Rows where errors gather. `rate` is the share of wrong rows, or a regression's mean error."""

    description: str
    rows: int
    rate: float
    rate_elsewhere: float
    excess: float
    #: Whether only errors that the baseline did not make are counted.
    new_errors: bool
    #: A line to paste under `gates`.
    gate: str


class Lines(RecordStruct):
    """One or more series against the same x, such as a metric against k for the model and its baseline."""

    x_title: str
    y_title: str
    x: list[float]
    series: dict[str, list[float | None]]


class Section(RecordStruct):
    """A titled table or chart that a task adds to the report."""

    title: str
    #: A sentence on how to read it.
    note: str = ""
    table: RowList | None = None
    lines: Lines | None = None
    histogram: Histogram | None = None
    #: What the histogram's edges measure.
    unit: str = ""


class Analysis(RecordStruct):
    #: The gate file, or the Python test, that named the predictions.
    file: str
    source: str
    task: str
    rows: int
    weighted: bool = False
    positive: str | None = None
    #: What the task calls one of its classes.
    class_noun: str = "class"
    #: Whether a row is wrong by an amount, and not simply right or wrong.
    has_graded_errors: bool = False
    overview: list[OverviewRow] = []
    classes: Classes | None = None
    roc: list[Curve] = []
    precision_recall: list[Curve] = []
    cutoffs: Cutoffs | None = None
    reliability: Reliability | None = None
    scores: Histogram | None = None
    fit: Fit | None = None
    wrong: RowList | None = None
    broken: RowList | None = None
    fixed: RowList | None = None
    weak_slices: list[WeakSlice] = []
    sections: list[Section] = []
    #: What the task calls one of its examples, and several.
    example_nouns: tuple[str, str] | None = None
    #: As in the checks.
    model: str | None = None
    loaded_as: str | None = None

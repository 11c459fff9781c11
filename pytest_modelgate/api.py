"""Running gates from Python, without pytest: in a notebook, a script or a pipeline's task."""

import html
from collections.abc import Mapping, Sequence
from enum import Enum
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from .engine.outputs import inside_model, is_inside, output_path
from .engine.provenance import provenance
from .engine.publishing import refused_record, write_output
from .engine.standalone import run_gates
from .errors import ModelgateError
from .record import BLOCKING, Check, Record, Verdict
from .report.terminal import failure_text, summary_lines

StrPath = str | PathLike[str]

_TEXTS = ("model", "gate", "status", "metric", "class", "slice")
_NUMBERS = ("value", "low", "high", "reference", "change", "change_low", "change_high")
_COLUMNS = {
    **dict.fromkeys(_TEXTS, pl.String()),
    "rows": pl.Int64(),
    **dict.fromkeys(_NUMBERS, pl.Float64()),
    **dict.fromkeys(("limits", "message", "key"), pl.String()),
}


class _Default(Enum):
    """Stands for an argument that was left out. None cannot, since it is what a forgotten `return` gives."""

    AS_WRITTEN = "as written"


def run(
    gates: StrPath | Sequence[StrPath] | Mapping[str, Any] = "modelgate.yaml",
    *,
    predictions: object = _Default.AS_WRITTEN,
    truth: object = _Default.AS_WRITTEN,
    baseline: object = _Default.AS_WRITTEN,
    sets: Mapping[str, object] | _Default = _Default.AS_WRITTEN,
    model: StrPath | _Default = _Default.AS_WRITTEN,
    no_baseline: bool = False,
    analyse: bool = True,
    base: str | None = None,
    allow_loosening: bool = False,
) -> "Result":
    """Judge a gate file, a folder or list of them, or a mapping with a gate file's keys.

    `predictions`, `truth`, `baseline` and the entries of `sets` replace those sources. Each is a path, a data frame, an
    Arrow table, a mapping of columns, or a mapping with `path` or `data` and a source's other keys. `no_baseline` skips
    limits on the change if the baseline does not exist yet. `analyse=False` leaves the charts out of the report.
    `base` is a git revision whose gates must be met too, unless `allow_loosening` is true.

    Nothing is printed or written. A missed gate and bad input, such as a broken gate file or a source that is None,
    raise nothing: they give a result that has not passed.
    """
    given = {"predictions": predictions, "truth": truth, "baseline": baseline, "sets": sets, "model": model}
    paths = [gates] if isinstance(gates, str | PathLike) else gates
    try:
        publication = run_gates(
            paths if isinstance(paths, Mapping) else [Path(path) for path in paths],
            {},
            no_baseline=no_baseline,
            replacements={key: value for key, value in given.items() if value is not _Default.AS_WRITTEN},
            prepare_for=("json", "html") if analyse else ("json",),
            base=base,
            allow_loosening=allow_loosening,
        )
    except ModelgateError as error:
        return Result(refused_record(str(error)), Path.cwd())
    publication.record.provenance = provenance(publication.project.root)
    return Result(publication.record, publication.project.start)


class Result:
    """What `run` decided. It is true only if the run passed, holds no data, and can be pickled."""

    def __init__(self, record: Record, start: Path) -> None:
        self._record, self._start = record, start

    @property
    def verdict(self) -> Verdict:
        """`passed`, `failed` or `incomplete`."""
        return self._record.verdict

    @property
    def passed(self) -> bool:
        """Whether the verdict is `passed`."""
        return self.verdict == "passed"

    @property
    def checks(self) -> list[Check]:
        """In gate order. A gate has one for each slice and class."""
        return list(self._record.checks)

    @property
    def reasons(self) -> list[str]:
        """Why the run has not passed, where the checks alone do not say."""
        return list(self._record.reasons)

    @property
    def verdicts(self) -> dict[str, Verdict]:
        """That of each model, by its name."""
        return {model.name: model.verdict for model in self._record.models}

    def raise_unless_passed(self) -> None:
        """Raise `ModelgateError` with what was missed, which is how to fail a pipeline's task."""
        if not self.passed:
            blocking = [check for check in self.checks if check.status in BLOCKING]
            lines = [f"the verdict is {self.verdict}", failure_text(blocking), *self.reasons]
            raise ModelgateError("\n".join(filter(None, lines)))

    def to_frame(self) -> pl.DataFrame:
        """One row for each check."""
        return pl.DataFrame([_row(check) for check in self.checks], _COLUMNS, orient="row")

    def write_json(self, path: StrPath) -> None:
        """Write the record, which `modelgate verify` reads. Its hashes are those of the files when they were judged."""
        self._write("json", path)

    def write_html(self, path: StrPath) -> None:
        """Write the report."""
        self._write("html", path)

    def write_markdown(self, path: StrPath) -> None:
        """Write the summary for a CI step or a pull request."""
        self._write("markdown", path)

    def _write(self, kind: str, given: StrPath) -> None:
        path = output_path(given, Path.cwd())
        for each in (each for inputs in self._record.inputs for each in inputs.fingerprints):
            if each.role == "model" and is_inside(path, self._start / each.path):
                raise ModelgateError(inside_model(given, each.path))
        try:
            write_output(kind, self._record, path)
        except FileExistsError as error:
            raise ModelgateError(str(error)) from None

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return "\n".join(line for line, _ in summary_lines(self._record, 100))

    def _repr_html_(self) -> str:
        """The report, in a frame that keeps its styles and the notebook's apart."""
        from .report.html import render_html

        # Without a base, the report's links would open the notebook's own address in the frame.
        page = html.escape(render_html(self._record).replace("<head>", '<head><base href="about:srcdoc">', 1))
        return f'<iframe title="Model gates" srcdoc="{page}" style="width: 100%; height: 40rem; border: 0"></iframe>'


def _row(check: Check) -> tuple[object, ...]:
    return (
        check.model,
        check.gate,
        check.status,
        check.metric,
        check.class_,
        _pairs(check.slice or {}),
        check.rows,
        check.value,
        *(check.interval or (None, None)),
        check.reference,
        check.change,
        *(check.change_interval or (None, None)),
        _pairs(check.limits),
        check.message,
        check.key,
    )


def _pairs(mapping: Mapping[str, object]) -> str | None:
    return ", ".join(f"{key}={'' if value is None else value}" for key, value in mapping.items()) or None

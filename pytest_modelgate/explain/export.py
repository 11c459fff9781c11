"""Wrong rows as a file."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

import numpy as np
import polars as pl

from ..files import replacing

# Where a spreadsheet with any separator could begin a cell, and the signs that make that cell a formula.
_FORMULA = r"(^|[;\t\r\n])([\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])"
_FIRST_COLUMNS = (["id", "true", "predicted"], ["row", "true", "predicted"])
_OWN_COLUMNS = (
    "gate file",
    "id",
    "row",
    "true",
    "predicted",
    "measured",
    "score",
    "top score",
    "baseline",
    "count",
    "newly_wrong",
)
_NUMBER = r"^[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?$"


def read_parts(parts: dict[str, Path]) -> pl.DataFrame:
    """`parts` are Arrow files of wrong rows, by the gate file or test that they belong to."""
    frames = {name: pl.read_ipc(part.read_bytes()) for name, part in parts.items()}
    return _stacked(frames) if len(frames) > 1 else next(iter(frames.values()))


def write_errors(frame: pl.DataFrame, path: Path) -> None:
    """As Parquet, or as CSV in which no cell can run as a spreadsheet's formula."""
    with replacing(path.resolve()) as scratch:
        if path.suffix.lower() == ".parquet":
            frame.write_parquet(scratch)
        else:
            columns = map(_for_csv, frame)
            names = _as_plain_text(pl.Series(frame.columns))
            pl.DataFrame(dict(zip(names, columns, strict=True))).write_csv(scratch)


def holds_wrong_rows(path: Path, features: Collection[str]) -> bool:
    """Whether `write_errors` can have written this, with no other columns than its own and `features`.

    Predictions may have the same columns, but not such rows. A reviewer's notes are a further column.
    """
    if not path.is_file():
        return False
    if not path.stat().st_size:
        return True
    try:
        is_parquet = path.suffix.lower() == ".parquet"
        rows = (
            pl.scan_parquet(path, glob=False)
            if is_parquet
            else pl.scan_csv(path, glob=False, infer_schema=False)
        )
        names = rows.collect_schema().names()
        known = pl.Series([*_OWN_COLUMNS, *features, *(f"{name} (feature)" for name in features)])
        is_stacked = names[:1] == ["gate file"]
        if not set(names) <= {*known, *_as_plain_text(known)}:
            return False
        if "measured" in names and names[is_stacked] in ("id", "row"):
            return not rows.collect()["measured"].cast(pl.Float64).is_nan().any()
        if names[is_stacked:][:3] not in _FIRST_COLUMNS:
            return False
        # Every column is read, since a note typed beside a row is an error only then.
        true, predicted = rows.collect().select(pl.col("true", "predicted").cast(pl.String))
        if is_stacked:
            return True
    except pl.exceptions.PolarsError:
        return False
    return not (true == predicted).any() and not _are_unsorted_amounts(true, predicted)


def _are_unsorted_amounts(true: pl.Series, predicted: pl.Series) -> bool:
    """In regression nearly every row is wrong, but only an export has the largest errors first."""
    true, predicted = true.cast(pl.Float64, strict=False), predicted.cast(pl.Float64, strict=False)
    # Classes may be numbers too, but then they are whole or they recur.
    are_classes = (predicted == predicted.round()).all() or predicted.n_unique() <= len(predicted) / 2
    if are_classes or predicted.has_nulls() or predicted.is_in(true.implode()).all():
        return False
    rounding = 1e-6 * (true.abs() + predicted.abs())
    return bool(((true - predicted).abs().diff() > rounding + rounding.shift()).any())


def _stacked(frames: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """A column whose type differs between the frames becomes text."""
    typed = {entry for frame in frames.values() for entry in frame.schema.items()}
    types = Counter(name for name, _ in typed)
    parts = [
        pl.DataFrame([_as_text(column) if types[column.name] > 1 else column for column in frame])
        for frame in frames.values()
    ]
    origin = pl.Series("gate file", list(frames)).gather(np.repeat(range(len(parts)), list(map(len, parts))))
    return pl.concat(parts, how="diagonal").select(origin, pl.exclude("gate file"))


def _as_text(column: pl.Series) -> pl.Series:
    return column.dt.to_string() if column.dtype == pl.Duration else column.cast(pl.String)


def _for_csv(column: pl.Series) -> pl.Series:
    return column if column.dtype.is_numeric() else _as_plain_text(_as_text(column))


def _as_plain_text(cells: pl.Series) -> pl.Series:
    return cells.zip_with(
        cells.str.contains(_NUMBER).fill_null(True), cells.str.replace_all(_FORMULA, "${1}'${2}")
    )

"""A dataset's predictions as the table that its baseline source expects."""

import gzip
import io
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from ..errors import ModelgateError
from ..redaction import shown
from ..spec import Measure, Source
from ..stats import Array
from ..tables import fold
from ..tables.formats import format_by_name
from .dataset import Dataset
from .load import columns_named_by
from .roles import DEFAULTS, column_names, named_roles
from .spelling import rename


def as_baseline(dataset: Dataset, spec: Source, measures: Collection[Measure]) -> pl.DataFrame:
    """The decided labels, the scores, and no more of the rows than pairing them needs."""
    outputs, examples, vocabulary = dataset.outputs["predictions"], dataset.examples, dataset.vocabulary
    named = DEFAULTS | named_roles(dataset.inputs.columns, spec)
    roles: dict[str, dict[str, pl.Series]] = {}

    def add(role: str, values: Array | None, as_column: Callable[[Array], pl.Series]) -> None:
        if values is None or not (wanted := named.get(role)):
            return
        if isinstance(wanted, str):
            roles[role] = {wanted: as_column(values)}
        elif values.ndim == 2:
            classes = rename(list(wanted), spec.labels if role == "predicted" else None)
            columns = zip(column_names(wanted), vocabulary.find(classes), strict=True)
            roles[role] = {
                name: pl.Series(values[:, k].view(np.int8) if values.dtype == bool else values[:, k])
                for name, k in columns
            }

    if outputs.has("labels"):
        add("predicted", outputs.labels(None), partial(outputs.to_save, labels=spec.labels))
    add("score", _scores(dataset, spec), pl.Series)
    if (ids := examples.namer.ids) is not None:
        roles["id"] = dict(zip(column_names(named["id"]), ids, strict=False))
    if "truth" in dataset.task.roles:
        add("truth", examples.truth, partial(outputs.to_save, labels=None))
    add("count", examples.rows.count, pl.Series)
    if not spec.paired:
        add("weight", examples.rows.weight, pl.Series)
        add("group", examples.rows.group, pl.Series)
        roles["slices"] = {name: examples.column(name, "by") for name in columns_named_by(measures)}
    table: dict[str, pl.Series] = {}
    # Where the truth has the name of the model's output, the output keeps it.
    for name, column in (entry for columns in roles.values() for entry in columns.items()):
        table.setdefault(fold(name), column.alias(name))
    first = [fold(name) for role in ("id", "truth") for name in roles.get(role, ())]
    return outputs.laid_out(pl.DataFrame([table[name] for name in dict.fromkeys([*first, *table])]), spec)


def _scores(dataset: Dataset, spec: Source) -> Array | None:
    outputs = dataset.outputs["predictions"]
    if outputs.score is None or (spec.score_type or dataset.inputs.score_type) != "logit":
        return outputs.score
    return np.log(outputs.score.clip(1e-300)) if outputs.logit is None else outputs.logit


def write_table(table: pl.DataFrame, path: Path, spec: Source) -> None:
    kind, buffer = spec.format or format_by_name(spec.path or ""), io.BytesIO()
    if kind == "parquet":
        table.write_parquet(buffer)
    elif kind == "arrow":
        table.write_ipc(buffer)
    elif kind in ("csv", "tsv", "text", "json", "jsonl"):
        # A float32's shortest spelling would read back as a slightly different float64.
        table = table.with_columns(map(_for_text, table))
        if kind in ("json", "jsonl"):
            (table.write_json if kind == "json" else table.write_ndjson)(buffer)
        else:
            has_header = spec.header is not False
            table = table if has_header else _by_number(table)
            table.write_csv(buffer, include_header=has_header, separator="," if kind == "csv" else "\t")
        if spec.encoding:
            buffer = io.BytesIO(_encoded(buffer.getvalue().decode(), spec.encoding))
    else:
        raise ModelgateError(
            f"a baseline is written as CSV, TSV, Parquet, Arrow or JSON, and {shown(spec.path or '')} is none of them"
        )
    is_gzipped = (spec.path or "").lower().endswith((".gz", ".gzip"))
    path.write_bytes(gzip.compress(buffer.getbuffer(), 6, mtime=0) if is_gzipped else buffer.getbuffer())


def _by_number(table: pl.DataFrame) -> pl.DataFrame:
    """Without a header, the column called 3 must come third, and one with another name has no place."""
    numbers = [int(name) for name in table.columns if name.isdecimal()]
    names = [str(number) for number in range(1, max(numbers, default=0) + 1)]
    if not names:
        raise ModelgateError(
            "the baseline has header: false, so give its columns by number, or remove header"
        )
    return table.select(name if name in table.columns else pl.lit("-").alias(name) for name in names)


def _encoded(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding)
    except (UnicodeError, LookupError) as error:
        raise ModelgateError(f"the baseline cannot be written as {encoding}: {error}") from None


def _for_text(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Array):
        return ("[" + column.cast(pl.List(pl.Float64)).cast(pl.List(pl.String)).list.join(", ") + "]").alias(
            column.name
        )
    return column.cast(pl.Float64) if column.dtype.is_float() else column

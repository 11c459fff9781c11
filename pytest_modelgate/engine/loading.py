"""From the sources that a gate file or a test names to a dataset."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from .. import data
from ..data.fingerprints import model_files
from ..errors import ModelgateError
from ..spark import is_spark_frame
from ..spec import Inputs, Measure
from ..tables import fold
from ..tables.reuse import ReusedTables
from .gate_files import Gates


def load_dataset(
    inputs: Inputs,
    folder: Path,
    objects: Mapping[str, object] = {},
    measures: Collection[Measure] = (),
    may_lack_baseline: bool = False,
    tables: ReusedTables | None = None,
) -> data.Dataset:
    """`objects` are the values of fixtures. The columns that `measures` name are read in the same pass."""
    if inputs.model is not None:
        model_files(inputs.model, folder)
    if any(map(is_spark_frame, objects.values())):
        from ..spark.load import load_on_cluster

        return load_on_cluster(inputs, folder, objects, measures, may_lack_baseline)
    if tables is None:
        return data.load(inputs, folder, objects, measures, may_lack_baseline)
    tables.start_dataset()
    return data.load(inputs, folder, objects, measures, may_lack_baseline, tables.open)


def check_variables_matter(gates: Gates, dataset: data.Dataset) -> None:
    """Refuse a variable of for_each that only names the models, where it seems meant to choose their rows."""
    table = dataset.outputs["predictions"].source.table
    words = {*map(fold, table.columns), *re.split(r"[\W_]+", fold(table.name))}
    for key, values in gates.tree.idle.items():
        if not words.isdisjoint(map(fold, [key, *values])):
            raise ModelgateError(
                f"every {key} would be judged on the same rows of {table.name}: put ${key} in the path of "
                f"predictions, or in its where"
            )

"""`modelgate promote`: the predictions of a verified run become the baseline."""

import glob
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from .. import spec
from ..data import Dataset, load
from ..data.saving import as_baseline, write_table
from ..errors import ModelgateError
from ..files import replacing
from ..record import Inputs, read_record
from ..text import counted, one_line
from .verify import check_files, check_verdict


def promote(record: Path, root: Path) -> None:
    run = read_record(record)
    check_verdict(run)
    check_files(run, root)
    others = {
        (root / name).resolve()
        for inputs in run.inputs
        for each in inputs.fingerprints
        if each.role != "baseline"
        for name in each.files
    }
    promoted: dict[Path, str] = {}
    # No baseline is replaced until every new one has been written and read back.
    with ExitStack() as replacements:
        for inputs in run.inputs:
            if (promotion := _Promotion.of(inputs, root)) is None:
                continue
            target = promotion.target.resolve()
            if target in others or target in promoted:
                raise ModelgateError(
                    f"the baseline {promotion.target} is also another source: give it a file of its own"
                )
            rows = promotion.write(replacements.enter_context(replacing(target)))
            promoted[target] = f"promoted {counted(rows, 'row')} to {promotion.target}"
        if not promoted:
            raise ModelgateError("no gate file of this run has a baseline: set baseline to the file to write")
    print(*map(one_line, promoted.values()), sep="\n")


class _Promotion:
    def __init__(self, document: spec.Document, recorded: Inputs, root: Path) -> None:
        self.inputs, self.folder = replace(document, sets={}, model=None), (root / recorded.file).parent
        self.measures = document.gates
        self.source = self.inputs.sources["baseline"]
        by_role = {each.role: each for each in recorded.fingerprints}
        path = self.source.path
        if path is None or not _is_one_file(path, self.folder):
            raise ModelgateError(f"the baseline of {recorded.file} must be one local file to be promoted to")
        self.target = self.folder / path
        self.objects = {}
        for role, source in self.inputs.sources.items():
            if role != "baseline" and not by_role[role].files:
                raise ModelgateError(
                    f"{role} ({by_role[role].path}) is not a local file, so it cannot be verified or promoted"
                )
            if source.fixture:
                self.objects[source.fixture] = (root / by_role[role].path).absolute()

    @classmethod
    def of(cls, recorded: Inputs, root: Path) -> "_Promotion | None":
        if not any(each.role == "gates" for each in recorded.fingerprints):
            return None
        # The run has validated it, with users' own metrics that may not be registered here.
        document = spec.parse_document((root / recorded.file).read_bytes())
        return None if document.baseline is None else cls(document, recorded, root)

    def write(self, scratch: Path) -> int:
        candidate = load(replace(self.inputs, baseline=None), self.folder, self.objects, self.measures)
        table = as_baseline(candidate, self.source, self.measures)
        write_table(table, scratch, self.source)
        as_written = replace(self.inputs, baseline=replace(self.source, path=str(scratch)))
        try:
            _check_same_model(load(as_written, self.folder, self.objects), self.measures)
        except ModelgateError as error:
            cause = str(error).replace(str(scratch), str(self.target))
            raise ModelgateError(
                f"the new baseline would not read back as these predictions: {cause}"
            ) from None
        return table.height


def _is_one_file(path: str, folder: Path) -> bool:
    if (folder / path).exists():
        return (folder / path).is_file()
    return "://" not in path and not glob.has_magic(path)


def _check_same_model(dataset: Dataset, measures: Collection[spec.Measure]) -> None:
    model, copy = dataset.outputs["predictions"], dataset.outputs["baseline"]
    if model.has("labels") and not np.array_equal(model.labels(None), copy.labels(None)):
        raise ModelgateError(
            "its labels would differ; remove threshold from baseline, since the labels are saved"
        )
    if model.score is None or (copy.score is None and copy.sheet.named.get("score") == []):
        return
    if copy.score is None:
        raise ModelgateError("its scores would be lost; give baseline the score columns of predictions")
    if not np.allclose(model.score, copy.score):
        raise ModelgateError("its scores would differ; give baseline the score_type of predictions")
    for threshold in (measure.threshold for measure in measures if measure.threshold is not None):
        if not np.array_equal(model.labels(threshold), copy.labels(threshold)):
            raise ModelgateError(
                f"text cannot hold the precision at which its scores meet {threshold}; make it a Parquet file"
            )

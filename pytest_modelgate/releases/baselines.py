"""Writing a run's predictions as its baselines, unless that would lose something."""

import glob
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from .. import spec
from ..data import Dataset, load
from ..data.load import columns_named_by
from ..data.saving import as_baseline, check_same_columns, write_table
from ..errors import ModelgateError
from ..files import relative, sha256
from ..record import Record
from ..tables.locations import is_in_table
from ..text import listing
from .judged import JudgedModel
from .losses import Dependent, dependents, links_and_file, lost_columns

#: From the folders of the run's gate files to every gate file of the project, in the run or not.
GateFileSearch = Callable[[Collection[Path]], Sequence[tuple[Path, spec.Document]]]
_ELSEWHERE = "To leave it as it is, promote to a new file: pass --to FILE"


class Promotion:
    """One gate file's predictions, and the baseline that they are to become."""

    def __init__(self, model: JudgedModel, root: Path, to: Path | None) -> None:
        document, file, by_role = model.document, model.inputs.file, model.by_role
        self.model, self.document, self.gate_file = model, document, model.gate_file
        self.old_path = by_role["baseline"].path
        self.inputs, self.folder = (
            replace(document, sets={}, model=None, test_set=None),
            self.gate_file.parent,
        )
        self.measures = document.gates
        self.source = self.inputs.sources["baseline"]
        if to:
            self.target, self.source = to, spec.Source(path=str(to), paired=self.source.paired)
        else:
            path = self.source.path
            if path is None or not by_role["baseline"].files or not _is_one_file(path, self.folder):
                raise ModelgateError(
                    f"the baseline of {file} must be one local file to be replaced. {_ELSEWHERE}"
                )
            self.target = self.folder / path
        if is_in_table(self.target):
            raise ModelgateError(
                f"{self.target} lies inside a Delta, Hudi or Iceberg table: keep the baseline in another folder"
            )
        for key in ("where", "records"):
            if getattr(self.source, key):
                raise ModelgateError(
                    f"{key} takes the baseline from part of {self.target}, and the rest would be lost. {_ELSEWHERE}"
                )
        self.objects = {}
        for role, source in self.inputs.sources.items():
            if role != "baseline" and not by_role[role].files:
                raise ModelgateError(
                    f"{role} ({by_role[role].path}) is not a local file, so it cannot be verified or promoted"
                )
            if source.fixture:
                self.objects[source.fixture] = (root / by_role[role].path).absolute()

    def entry(self) -> str:
        """The gate file's `baseline` for a file written by `--to`."""
        path = relative(self.target.absolute(), self.folder.absolute())
        return spec.flow(path if self.source.paired else {"path": path, "paired": False})

    def write(self, scratch: Path) -> pl.DataFrame:
        candidate = load(replace(self.inputs, baseline=None), self.folder, self.objects, self.measures)
        table = as_baseline(candidate, self.source, self.measures)
        write_table(table, scratch, self.source)
        return table

    def fault_in(self, scratch: Path, source: spec.Source) -> str | None:
        """Why the next run would not read these predictions from `scratch`, if it would not."""
        as_written = replace(self.inputs, baseline=replace(source, path=str(scratch)))
        try:
            dataset = load(as_written, self.folder, self.objects, self.measures)
            _check_same_model(dataset, self.measures)
            check_same_columns(dataset, self.measures)
            for name in columns_named_by(self.measures):
                dataset.examples_of["baseline"].column(name, "by")
        except ModelgateError as error:
            return str(error).replace(str(scratch), str(self.target))
        return None


class NewBaseline(NamedTuple):
    """A file that has been written, and read back, for the gate files that share it."""

    promotions: list[Promotion]
    place: Path
    rows: int
    sha256: str


def promotions_of(run: Record, models: Sequence[JudgedModel], root: Path, to: Path | None) -> list[Promotion]:
    """One for each model that has a baseline."""
    promotions = [Promotion(model, root, to) for model in models if model.document.baseline is not None]
    _check_python_baselines(run, root, promotions)
    if to:
        _check_new_file(to, promotions)
    else:
        _check_no_other_source(run, root, promotions)
    return promotions


def write_baselines(
    promotions: list[Promotion], scratch_for: Callable[[Path], Path], find_gate_files: GateFileSearch | None
) -> Iterator[NewBaseline]:
    """Without `find_gate_files`, the targets are new files, so nothing can be lost."""
    by_target: dict[Path, list[Promotion]] = defaultdict(list)
    for promotion in promotions:
        by_target[next(links_and_file(promotion.target))].append(promotion)
    # Not `resolve`: a link to a gate file is a gate file of its own, with paths from its own folder.
    running: dict[Path, list[spec.Document]] = defaultdict(list)
    for promotion in promotions:
        running[next(links_and_file(promotion.gate_file))].append(promotion.document)
    project = find_gate_files({file.parent for file in running}) if find_gate_files and running else []
    others = [(file, each) for file, each in project if each not in running[next(links_and_file(file))]]
    for target, sharing in by_target.items():
        writer, table = _write(sharing, scratch := scratch_for(target))
        if find_gate_files:
            _check_nothing_lost(writer, sharing, table.columns, list(dependents(target, others)))
        yield NewBaseline(sharing, target, table.height, sha256(scratch))


def _check_python_baselines(run: Record, root: Path, promotions: list[Promotion]) -> None:
    """The record does not say how a Python test reads its baseline, which would silently grow stale."""
    promoted = {(root / each.old_path).resolve() for each in promotions}
    for inputs in run.inputs:
        for each in inputs.fingerprints:
            if each.role == "baseline" and each.files and (root / each.path).resolve() not in promoted:
                raise ModelgateError(
                    f"{each.path} is the baseline of the Python test {inputs.file}, and only a gate file's can be "
                    "promoted to: name it as a gate file's baseline too or, if it is to stay, load it under sets"
                )


def _check_new_file(to: Path, promotions: list[Promotion]) -> None:
    if to.exists() or to.is_symlink():
        raise ModelgateError(f"{to} exists, and --to replaces nothing: name a new file")
    if not promotions:
        raise ModelgateError("--to writes a baseline, and no gate file of this run names one")
    if len(baselines := dict.fromkeys(each.old_path for each in promotions)) > 1:
        raise ModelgateError(
            f"--to names one file, and this run has the baselines {listing(baselines)}: "
            "choose one model with --only"
        )


def _check_no_other_source(run: Record, root: Path, promotions: list[Promotion]) -> None:
    others = {
        place
        for inputs in run.inputs
        for each in inputs.fingerprints
        if each.role != "baseline"
        for name in each.files
        for place in links_and_file(root / name)
    }
    for promotion in promotions:
        if next(links_and_file(promotion.target)) in others:
            raise ModelgateError(f"the baseline {promotion.target} is also another source. {_ELSEWHERE}")


def _check_nothing_lost(
    writer: Promotion, sharing: list[Promotion], written: list[str], others: list[Dependent]
) -> None:
    for other in others:
        if not any(other.is_served_by(each.document) for each in sharing):
            raise ModelgateError(
                f"the baseline {writer.target} is also the source `{other.role}` of "
                f"{relative(other.gate_file.absolute(), Path.cwd())}, which the new file would not serve. {_ELSEWHERE}"
            )
    lost = [lost_columns(each.inputs, each.folder, each.objects, written, bool(others)) for each in sharing]
    if lost_to_all := [column for column in lost[0] if all(column in columns for columns in lost)]:
        raise ModelgateError(
            f"the baseline {writer.target} has columns that the predictions lack, and they would be lost: "
            f"{listing(lost_to_all)}. {_ELSEWHERE}"
        )


def _write(promotions: list[Promotion], scratch: Path) -> tuple[Promotion, pl.DataFrame]:
    """Gate files of one model may share a baseline, if what one of them writes serves them all."""
    for writer in promotions:
        table = writer.write(scratch)
        fault = next(filter(None, (each.fault_in(scratch, each.source) for each in promotions)), None)
        if fault is None:
            return writer, table
    if not any(each.fault_in(scratch, replace(each.source, threshold=None)) for each in promotions):
        raise ModelgateError(
            f"the baseline's threshold is the old model's, and would give the new one other labels in {writer.target}. "
            f"{_ELSEWHERE}. That file will hold the decided labels, and need no threshold"
        )
    if len(promotions) > 1:
        raise ModelgateError(
            f"the gate files that share the baseline {writer.target} need different predictions or columns in it: "
            "give each a file of its own"
        )
    raise ModelgateError(f"the new baseline would not read back as these predictions: {fault}")


def _is_one_file(path: str, folder: Path) -> bool:
    return (folder / path).is_file() if (folder / path).exists() else not glob.has_magic(path)


def _check_same_model(dataset: Dataset, measures: Collection[spec.Measure]) -> None:
    model, copy = dataset.outputs["predictions"], dataset.outputs["baseline"]
    if not model.has_same_answers(copy):
        raise ModelgateError(
            "its labels would differ; remove threshold and labels from baseline, since the decided labels are "
            "saved, and see that it has a predicted column"
        )
    if model.score is None or (copy.score is None and copy.source.named.get("score") == []):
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

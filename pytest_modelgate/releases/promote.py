"""`modelgate promote`: the predictions of a verified run become the baseline."""

import glob
import signal
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from threading import current_thread, main_thread

import numpy as np
import polars as pl
from msgspec.structs import replace

from .. import spec
from ..data import Dataset, load
from ..data.fingerprints import Watch
from ..data.load import columns_named_by
from ..data.saving import as_baseline, check_same_columns, write_table
from ..errors import ModelgateError
from ..files import relative, replacing
from ..record import Fingerprint, Record
from ..spec.policy import read_trees
from ..tables.locations import is_in_table
from ..text import counted, listing, one_line
from .losses import Dependent, dependents, links_and_file, lost_columns
from .verify import LeftOutSearch, check_files, check_unchanged

#: From the folders of the run's gate files to every gate file of the project, in the run or not.
GateFileSearch = Callable[[Collection[Path]], Sequence[tuple[Path, spec.Document]]]
_ELSEWHERE = "To leave it as it is, promote to a new file: pass --to FILE"


def promote(
    run: Record, root: Path, to: Path | None, find_gate_files: GateFileSearch, find_left_out: LeftOutSearch
) -> None:
    """Replace each baseline or, given `to`, write that new file."""
    _check_nothing_replaced(run)
    sources = [
        each for inputs in run.inputs for each in inputs.fingerprints if each.files and each.role != "model"
    ]
    watch = Watch([(each.role, each.path) for each in sources], root)
    check_files(run, root, find_left_out)
    promotions = list(_promotions(run, root, to))
    _check_python_baselines(run, root, promotions)
    if not promotions:
        raise ModelgateError("no gate file of this run has a baseline: set baseline to the file to write")
    if to:
        _check_new_file(to, promotions)
    else:
        _check_no_other_source(run, root, promotions)
    by_target: dict[Path, list[_Promotion]] = defaultdict(list)
    for promotion in promotions:
        by_target[next(links_and_file(promotion.target))].append(promotion)
    # Not `resolve`: a link to a gate file is a gate file of its own, with paths from its own folder.
    running = [(next(links_and_file(each.gate_file)), each.document) for each in promotions]
    project = [] if to else find_gate_files({file.parent for file, _ in running})
    others = [(file, each) for file, each in project if (next(links_and_file(file)), each) not in running]
    # No baseline is replaced until every new one has been written and read back.
    with _unwinding_on_sigterm(), ExitStack() as replacements:
        lines = []
        for target, sharing in by_target.items():
            writer, table = _write(sharing, replacements.enter_context(replacing(target)))
            if not to:
                _check_nothing_lost(writer, sharing, table.columns, list(dependents(target, others)))
            lines.append(f"promoted {counted(table.height, 'row')} to {writer.target}")
        check_unchanged(sources, root)
        watch.check()
    if to:
        lines += [
            f"in {each.gate_file}, replace the whole entry with  baseline: {each.entry()}"
            for each in promotions
        ]
    print(*map(one_line, lines), sep="\n")


def _check_nothing_replaced(run: Record) -> None:
    """Promoting reads the sources that the gate file names, so they must be those that were judged."""
    for inputs in run.inputs:
        if sources := [role for role in inputs.replaced if role != "model"]:
            raise ModelgateError(
                f"the run replaced {listing(sources)} of {inputs.file}, and only a gate file's own sources can be "
                "promoted: save the data where the gate file names it, and run the gates without replacing it"
            )


def _promotions(run: Record, root: Path, to: Path | None) -> Iterator["_Promotion"]:
    """One for each gate file of the run that has a baseline."""
    read = cache(read_trees)
    for inputs in run.inputs:
        by_role = {each.role: each for each in inputs.fingerprints}
        if "gates" in by_role:
            trees, digest = read(root / inputs.file)
            tree = next(
                (each for each in trees if each.name(inputs.file) == (inputs.model or inputs.file)), None
            )
            recorded = {
                each for one in inputs.fingerprints if one.role == "gates" for each in one.files.values()
            }
            if tree is None or {digest, *tree.inherited.values()} != recorded:
                raise ModelgateError(f"{inputs.file} (gates) changed since the run: run the gates again")
            # The run has validated it, with users' own metrics that may not be registered here.
            if (document := tree.document).baseline is not None:
                yield _Promotion(document, inputs.file, by_role, root, to)


def _check_python_baselines(run: Record, root: Path, promotions: list["_Promotion"]) -> None:
    """The record does not say how a Python test reads its baseline, which would silently grow stale."""
    promoted = {(root / each.old_path).resolve() for each in promotions}
    for inputs in run.inputs:
        for each in inputs.fingerprints:
            if each.role == "baseline" and each.files and (root / each.path).resolve() not in promoted:
                raise ModelgateError(
                    f"{each.path} is the baseline of the Python test {inputs.file}, and only a gate file's can be "
                    "promoted to: name it as a gate file's baseline too or, if it is to stay, load it under sets"
                )


def _check_new_file(to: Path, promotions: list["_Promotion"]) -> None:
    if to.exists() or to.is_symlink():
        raise ModelgateError(f"{to} exists, and --to replaces nothing: name a new file")
    if len(baselines := dict.fromkeys(each.old_path for each in promotions)) > 1:
        raise ModelgateError(
            f"--to names one file, and this run has the baselines {listing(baselines)}: "
            "run the gate files of one of them, and promote that record"
        )


def _check_no_other_source(run: Record, root: Path, promotions: list["_Promotion"]) -> None:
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
    writer: "_Promotion", sharing: list["_Promotion"], written: list[str], others: list[Dependent]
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


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """By default SIGTERM ends Python at once, which would leave the scratch files."""
    with ExitStack() as restoring:
        if current_thread() is main_thread():
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            restoring.callback(signal.signal, signal.SIGTERM, before)
        yield


def _write(promotions: list["_Promotion"], scratch: Path) -> tuple["_Promotion", pl.DataFrame]:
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


class _Promotion:
    """One gate file's predictions, and the baseline that they are to become."""

    def __init__(
        self, document: spec.Document, file: str, by_role: dict[str, Fingerprint], root: Path, to: Path | None
    ) -> None:
        self.document, self.gate_file, self.old_path = document, root / file, by_role["baseline"].path
        self.inputs, self.folder = replace(document, sets={}, model=None), self.gate_file.parent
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

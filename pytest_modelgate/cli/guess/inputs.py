"""All the guesses, in the order in which they build on each other."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ... import spec
from ...data import Dataset, load
from ...data.sources import open_sources
from ...stats import TruthShape
from .flags import NONE, Flags, Question, pointing_to_flags
from .keys import as_keys
from .order import check_assumed_order
from .outputs import Output, free_columns, given_columns, guess_output
from .predicted import check_no_label_columns, check_no_stand_ins, find_predicted_labels, renames_for
from .recognised import ask_tasks
from .repeats import check_one_row_each, check_one_split
from .row_roles import check_positions, guess_ids
from .saved import Saved
from .scores import interpret
from .sources import GivenFiles, follow_where, open_files
from .task import guess_task
from .truth import Truth, describe, guess_truth
from .written import Guess, relocated


@dataclass
class _FromColumns(Guess):
    """Guessed from the names and values of columns, which are then read already."""

    files: dict[str, Saved]
    truth: Truth
    outputs: dict[str, Output]

    def load(self, inputs: spec.Inputs) -> Dataset:
        """As pytest will load `inputs` but, where that is the same, from the tables that are read already."""
        with pointing_to_flags(self.truth.file.flags.of(None, is_alone=len(self.files) == 1)):
            on_disk = self.on_disk(inputs)
            if self._is_read_alike(on_disk):
                in_memory = relocated(inputs, {name: {"path": None, "fixture": name} for name in self.files})
                dataset = load(in_memory, Path.cwd(), {name: file.table for name, file in self.files.items()})
            else:
                dataset = load(on_disk, Path.cwd())
        for name, output in self.outputs.items():
            check_assumed_order(output, self.truth, dataset, name)
            flag = output.file.flag("predicted-column")
            if output.is_doubtful and np.array_equal(
                dataset.outputs[name].labels(None), dataset.examples.truth
            ):
                raise output.file.question(
                    f"{describe(output.predicted or [])} equals the truth in every row, so it may be a copy of it",
                    f"{flag} NAME to confirm or correct that, or {flag} {NONE}",
                )
        return dataset

    def _is_read_alike(self, inputs: spec.Inputs) -> bool:
        """The columns that a gate file names help to find a header, and they are not those that were tried."""
        if not any(file.may_have_header for file in self.files.values()):
            return True
        sources = open_sources(inputs, Path.cwd(), {}, inputs.features, may_lack_baseline=False)
        return all(source.table.columns == self.files[name].columns for name, source in sources.items())


def guess(models: Mapping[str, str], truth_path: str | None, flags: Flags) -> Guess:
    """`models` gives the path of each model's source, with `predictions` first."""
    paths = {"predictions": models["predictions"], "truth": truth_path, **models}
    given = GivenFiles({name: path for name, path in paths.items() if path is not None}, flags)
    if recognised := ask_tasks(given, flags):
        return recognised
    files = open_files(given, flags)
    main, holder = files["predictions"], files.get("truth", files["predictions"])
    notes: list[str] = []
    ids = guess_ids(list(files.values()), notes)
    truth = guess_truth(holder, main, ids[holder], flags, notes)
    for file in files.values():
        # As on Kaggle, a model's output may have the name of the truth, and no output decides which rows count.
        if truth.is_apart and not truth.is_in(file) and "where" not in file.flags.own:
            file.where = {name: kept for name, kept in file.where.items() if name not in truth.columns}
    follow_where(files, ids)
    for file in dict.fromkeys([holder, *files.values()]):
        check_one_split(file, truth)
    task = guess_task(truth, main, ids[main])
    shape = task.truth_shape
    if not flags.task:
        notes.append(f"The task is {task.name}.")
    outputs = {name: guess_output(files[name], truth, ids[files[name]], shape) for name in models}
    _check_rows(files, ids, truth, outputs, notes)
    meanings = {}
    for name, output in outputs.items():
        _settle_labels(output, truth, ids[output.file], shape, later := list[str]())
        _check_no_twin(output)
        meanings[name] = interpret(output, truth, shape, later)
        notes += [_describe(output), *later]
    if flags.labels and not any(output.renames for output in outputs.values()):
        raise Question(
            f"--labels renames predicted labels, and none is {flags.labels[0][0]}; "
            "for the true labels pass --truth FILE and --truth-labels, and for scores --classes"
        )
    sources, settings = as_keys(files, ids, truth, task, outputs, meanings, notes)
    return _FromColumns(
        dict(given.paths), sources, settings, list(dict.fromkeys(notes)), files, truth, outputs
    )


def _check_rows(
    files: Mapping[str, Saved],
    ids: Mapping[Saved, list[str]],
    truth: Truth,
    outputs: Mapping[str, Output],
    notes: list[str],
) -> None:
    main = files["predictions"]
    is_by_position = len({file.table for file in files.values()}) > 1 and not (
        ids[main] or main.flags.names_ids
    )
    lengths = {file.length for file in files.values()}
    if is_by_position and len(lengths) == 1:
        # First, since `--id-column none` would answer both questions. Unequal lengths point to stacked rows.
        check_positions(list(files.values()))
        is_by_position = False
    for name, file in files.items():
        taken = [*(outputs[name].columns if name in outputs else ()), *file.find_any(truth.columns)]
        check_one_row_each(file, ids[file], truth, taken, file.length == min(lengths), notes)
        if name in outputs and file is not main:
            _check_other_model(outputs[name], outputs["predictions"])
    if is_by_position:
        check_positions(list(files.values()))


def _check_other_model(output: Output, first: Output) -> None:
    file, main = output.file, first.file
    if file.table is main.table and file.where in ({}, main.where) and output.columns == first.columns:
        raise file.question(
            "both models are the same rows and the same columns of the same file, so no difference could show",
            f"another file, {file.flag('where')} COLUMN=VALUE or {file.flag('predicted-column')} NAME",
        )


def _settle_labels(output: Output, truth: Truth, ids: list[str], shape: TruthShape, notes: list[str]) -> None:
    file = output.file
    if output.predicted is None and "predicted" not in given_columns(file):
        free = [name for name in free_columns(file, truth, ids) if name not in output.columns]
        if shape == "class":
            find_predicted_labels(output, free, truth, notes)
        else:
            check_no_label_columns(output, free, truth)
    if isinstance(output.predicted, str) and shape != "number":
        output.renames = renames_for(file, output.predicted, truth)
        if shape == "class":
            check_no_stand_ins(file, output.predicted, truth)


def _check_no_twin(output: Output) -> None:
    """pandas calls the second of two columns of one name `NAME.1`."""
    file = output.file
    for role, name in (("predicted", output.predicted), ("score", output.score)):
        if isinstance(name, str) and role not in given_columns(file) and file.has([f"{name}.1"]):
            raise file.question(
                f"{name} and {name}.1 could each be the model's", f"{file.flag(f'{role}-column')} NAME"
            )


def _describe(output: Output) -> str:
    if output.file.unnamed:
        return f"{output.file.name} holds the {'scores' if output.score else 'predictions'}."
    parts = {"the predictions": output.predicted, "the scores": output.score}
    found = " and ".join(f"{what} in {describe(named)}" for what, named in parts.items() if named)
    return f"{output.file.name} has {found}."

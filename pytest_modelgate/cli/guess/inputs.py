"""All the guesses, as the keys of a gate file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from msgspec.structs import replace

from ... import spec
from ...data import Dataset, load
from ...data.roles import DEFAULTS, MODEL_ROLES, Named, column_names, find_column
from ...data.tables import local_files
from ...data.tables.formats import format_by_name
from ...errors import ModelgateError
from ...metrics import Task
from ...text import listing
from . import names
from .features import guess_features
from .flags import NONE, Flags
from .outputs import Output, guess_output, guess_task
from .rows import guess_amounts, guess_ids
from .saved import Saved
from .scores import Meaning, interpret
from .truth import Truth, describe, guess_truth

Keys = dict[str, Any]


@dataclass
class Guess:
    #: By the name of the source.
    files: dict[str, Saved]
    outputs: dict[str, Output]
    #: For each source, its keys besides the path.
    sources: dict[str, Keys]
    #: The top-level keys besides the sources.
    settings: Keys
    notes: list[str]

    def keys(self, spell_path: Callable[[str], str] = str) -> Keys:
        sources: Keys = {}
        for name, own in self.sources.items():
            path = spell_path(self.files[name].path)
            holder = (
                sources if name in ("predictions", "truth", "baseline") else sources.setdefault("sets", {})
            )
            holder[name] = {"path": path, **own} if own else path
        return sources | self.settings

    def load(self, inputs: spec.Inputs) -> Dataset:
        """As `inputs` describes them, but from the files that are open already."""
        opened = {name: replace(source, path=None, fixture=name) for name, source in inputs.sources.items()}
        fixed = {name: opened.pop(name) for name in ("predictions", "truth", "baseline") if name in opened}
        dataset = load(replace(inputs, model=None, sets=opened, **fixed), Path.cwd(), self.files)
        for name, output in self.outputs.items():
            if output.is_doubtful and np.array_equal(
                dataset.outputs[name].labels(None), dataset.population.truth
            ):
                raise output.file.question(
                    f"{describe(output.predicted or [])} equals the truth in every row, so it may be a copy of it",
                    f"--predicted-column NAME to confirm or correct that, or --predicted-column {NONE}",
                )
        return dataset

    def check_not_an_input(self, target: Path) -> None:
        for file in self.files.values():
            is_inside = target.resolve().is_relative_to(Path(file.path).resolve())
            if is_inside or (
                target.exists() and any(map(target.samefile, local_files(file.path, Path.cwd())))
            ):
                raise ModelgateError(
                    f"writing {target} would change {file.name}, an input: pass another --output"
                )


def guess(models: Mapping[str, str], truth_path: str | None, flags: Flags) -> Guess:
    """`models` gives the path of each model's source, with `predictions` first."""
    files = _open({"predictions": models["predictions"], "truth": truth_path, **models}, flags)
    main, holder = files["predictions"], files.get("truth", files["predictions"])
    describing = list(dict.fromkeys([holder, main]))
    for file in files.values():
        file.read_ahead(with_features=file in describing)
    notes: list[str] = []
    ids = guess_ids(list(dict.fromkeys(files.values())), flags, notes)
    truth = guess_truth(holder, main, ids[holder], flags, notes)
    task = guess_task(truth, main, ids[main], flags)
    if not flags.task:
        notes.append(f"The task is {task}.")
    outputs, meanings = {}, {}
    for name in models:
        file = files[name]
        output = outputs[name] = guess_output(file, truth, ids[file], task, flags, file is main)
        _check_words(output, truth, task)
        meanings[name] = interpret(output, truth, task, flags, later := list[str]())
        notes += [_describe(output), *later]
    columns = _roles(outputs["predictions"]) | ({} if holder.unnamed else {"truth": _plain(truth.named)})
    # Without need, `id: []` would go on pairing by position after the files have gained ids.
    if ids[main] or any(
        file.has([DEFAULTS["id"]]) or (file.parts > 1 and len(files) > 1) for file in files.values()
    ):
        columns["id"] = ids[main][0] if len(ids[main]) == 1 else ids[main]
    columns |= guess_amounts(describing, flags, _names(columns), notes)
    settings = {
        "columns": {role: columns[role] for role in spec.Columns.__struct_fields__ if role in columns},
        "task": None if task == "classification" else task,
        "classes": _agreed(meanings, "classes"),
        "positive": _agreed(meanings, "positive"),
        "invalid_predictions": flags.invalid_predictions,
        "features": guess_features(describing, truth, _names(columns)),
    }
    sources = {
        name: _source(file, outputs.get(name), meanings.get(name), columns, truth)
        for name, file in files.items()
    }
    settings = {key: value for key, value in settings.items() if value}
    return Guess(files, outputs, sources, settings, list(dict.fromkeys(notes)))


def _open(paths: Mapping[str, str | None], flags: Flags) -> dict[str, Saved]:
    given = {name: path for name, path in paths.items() if path is not None}
    # `--format` is for the files whose names do not tell or, if all do, for those named like the first.
    formatted = [path for path in given.values() if not format_by_name(path)] or [
        path for path in given.values() if PurePath(path).suffix == PurePath(given["predictions"]).suffix
    ]
    expected = [name for role in spec.Columns.__struct_fields__ for name in flags.columns(role) or ()]
    by_place: dict[Path, Saved] = {}
    files = {}
    for name, path in given.items():
        # The engine knows that a model is compared with itself only if both are one object.
        if (place := Path(path).resolve()) not in by_place:
            by_place[place] = Saved(
                path, flags.format if path in formatted else None, flags.encoding, expected
            )
        files[name] = by_place[place]
    if files.get("truth") is files["predictions"]:
        del files["truth"]
    return files


def _check_words(output: Output, truth: Truth, task: Task) -> None:
    if task == "classification" and isinstance(output.predicted, str):
        labels = output.file.labels(output.predicted)
        if labels and all(label.startswith("LABEL_") and label not in truth.labels for label in labels):
            raise ModelgateError(
                f"{output.file.name}: {listing(labels, 3)} are Hugging Face's stand-ins, and the true labels are "
                f"{listing(truth.labels, 3)}; set id2label in the model's config, or save both in the same words"
            )


def _describe(output: Output) -> str:
    if output.file.unnamed:
        return f"{output.file.name} holds the {'scores' if output.score else 'predictions'}."
    parts = {"the predictions": output.predicted, "the scores": output.score}
    found = " and ".join(f"{what} in {describe(named)}" for what, named in parts.items() if named)
    return f"{output.file.name} has {found}."


def _plain(named: Named) -> Named:
    """A list says the same as a mapping of each name to itself."""
    return list(named) if isinstance(named, dict) and list(named) == list(named.values()) else named


def _names(columns: Mapping[str, Named]) -> list[str]:
    return [name for named in columns.values() for name in column_names(named)]


def _roles(output: Output) -> dict[str, Named]:
    """A role without a column is spelled out only where the default name would fill it."""
    roles = {} if output.file.unnamed else {"predicted": output.predicted, "score": output.score}
    return {
        role: _plain(named or [])
        for role, named in roles.items()
        if named or output.file.has([DEFAULTS[role]])
    }


def _agreed(meanings: Mapping[str, Meaning], key: str) -> object:
    values = [value for meaning in meanings.values() if (value := getattr(meaning, key))]
    if others := [value for value in values if value != values[0]]:
        raise ModelgateError(
            f"the files' scores disagree on {key}: {values[0]} and {others[0]}; "
            f"save them alike, or pass --score-column {NONE}"
        )
    return next(iter(values), None)


def _source(
    file: Saved, output: Output | None, meaning: Meaning | None, shared: Mapping[str, Named], truth: Truth
) -> Keys:
    """What this source does not share with the predictions."""
    columns: dict[str, Named] = {}
    if output and not file.unnamed:
        own: dict[str, Named] = {role: [] for role in MODEL_ROLES if role in shared}
        own |= _roles(output)
        columns = {role: named for role, named in own.items() if named != shared.get(role)}
        # A second copy of the truth lets the engine check that the rows are paired rightly.
        copies = [name for name in file.columns if names.is_truth(name) and name not in _names(own)]
        if file is not truth.file and len(copies) == 1 and not find_column(file, truth.columns[0]):
            columns["truth"] = copies[0]
    score_type = meaning.score_type if meaning and meaning.score_type != "probability" else None
    keys = {"columns": columns, "score_type": score_type, "format": file.format, "encoding": file.encoding}
    return {key: value for key, value in keys.items() if value}

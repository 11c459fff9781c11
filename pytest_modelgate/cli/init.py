"""`modelgate init`: a first gate file, for predictions that are saved already."""

import glob
import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs

from .. import spec
from ..data import Dataset
from ..data.fingerprints import model_files
from ..data.saving import WRITTEN_FORMATS
from ..engine.evaluation import Evaluation
from ..engine.first_run import check_not_mistyped
from ..engine.project import Project
from ..errors import ModelgateError
from ..files import relative, write_text
from ..progress import progress, terminal
from ..record import BLOCKING
from ..redaction import is_url, shown
from ..spec import flow
from ..tables.formats import format_by_name
from ..text import counted, one_line
from . import GATE_FILE
from .guess import Flags, guess, pointing_to_flags
from .proposals import Proposal, propose

_WIDTH = 100
_ANY_GATE = "gates: [{metric: rows, min: 1}]"


def init(
    predictions: str,
    truth: str | None,
    baseline: str | None,
    retrains: list[str],
    model: str | None,
    output: Path,
    force: bool,
    **flags: Any,
) -> None:
    """Guess how to read the files, propose limits, and write a gate file that has been tried on them."""
    if output.exists() and not _is_gate_file(output):
        raise ModelgateError(f"{output} exists and is no gate file: pass another --output")
    if output.exists() and not force:
        raise ModelgateError(f"{output} exists: pass --force to replace it, or another --output")
    folder = output.resolve().parent
    awaited = (
        baseline
        if baseline is not None and _is_yet_to_come(baseline, [predictions, truth, *retrains])
        else None
    )
    models = {"predictions": predictions} | ({} if baseline is None or awaited else {"baseline": baseline})
    models |= {f"retrain{number}": path for number, path in enumerate(retrains, 1)}
    for path in (*models.values(), truth or "", model or ""):
        if shown(path) != path:
            raise ModelgateError(
                f"a gate file is no place for credentials or a query: pass {shown(path)} alone"
            )
    if model is not None:
        model_files(Path(model))
        if output.resolve().is_relative_to(Path(model).resolve()):
            raise ModelgateError(f"writing {output} would change the model: pass another --output")
    with progress("reading predictions", terminal()), pointing_to_flags():
        guessed = guess(models, truth, Flags(**flags))
        guessed.check_not_an_input(output)
        keys = guessed.keys(lambda path: _seen_from(folder, path))
        keys |= {"model": _seen_from(folder, model)} if model else {}
        # From the text, so that a name which did not survive being written cannot go unnoticed.
        dataset = guessed.load(
            spec.parse_gate_file((_head(keys, []) + _ANY_GATE).encode(), str(output)).inputs
        )
        # The retrained models only set the limits.
        keys.pop("sets", None)
        log = output.name.lower().rpartition("modelgate.")[0] + "releases.jsonl"
        if awaited:
            keys |= {
                "baseline": _seen_from(folder, awaited),
                "releases": _seen_from(folder, str(Path(awaited).with_name(log))),
            }
        proposals, left_out = propose(dataset, awaits_baseline=bool(awaited))
        text = _head(keys, guessed.notes) + _for_later(keys, log) + _gates(proposals, left_out, len(retrains))
        misses, warnings = _rehearse(text, str(output), dataset)
    write_text(output, text)
    warnings += [proposal.warning for proposal in proposals if proposal.warning]
    lines = [
        f"Wrote {output}:",
        "",
        *text.splitlines(),
        "",
        *dataset.notes,
        *(f"warning: {each}" for each in warnings),
    ]
    lines += [f"FAILS TODAY: {miss}" for miss in misses]
    if misses:
        lines.append("To accept a model that is worse than the baseline, raise max_regression or add waive.")
    command = "pytest" if output == GATE_FILE else f"pytest --modelgate={shlex.quote(str(output))}"
    if awaited:
        command += " --modelgate-no-baseline --modelgate-json=record.json"
    lines.append(f"Check the guesses and the limits, then run: {command}")
    if awaited:
        lines.append(
            f"Then `modelgate promote record.json` writes {awaited}, and later runs need no --modelgate-no-baseline."
        )
    print(*map(one_line, lines), sep="\n")


def _is_yet_to_come(baseline: str, others: list[str | None]) -> bool:
    """Whether it names a file that does not exist, and that promote could write."""
    if (
        shown(baseline) != baseline
        or is_url(baseline)
        or glob.has_magic(baseline)
        or os.path.lexists(baseline)
    ):
        return False
    if format_by_name(baseline) not in WRITTEN_FORMATS:
        return False
    here = Path.cwd()
    check_not_mistyped("baseline", baseline, here, others, Project.around([here], here))
    return True


def _for_later(keys: dict[str, Any], log: str) -> str:
    lines = ["If the test set will change, the models are compared on the rows that both have, by id:"]
    lines.append("test_set: {max_added: 0.1, max_removed: 0.1, max_relabelled: 0.01}")
    if "releases" not in keys:
        lines.append("To log each release, and to stop a slow decline with max_decline: 0.02 in a gate:")
        lines += ["baseline: production.csv"] * ("baseline" not in keys) + [f"releases: {flow(log)}"]
    return "".join(f"{_comment(line)}\n" for line in lines)


def _is_gate_file(path: Path) -> bool:
    """By its content or, since a broken one is worth replacing too, by its name."""
    if not path.is_file() or path.stat().st_size > spec.MOST_BYTES:
        return False
    with suppress(ModelgateError):
        document = spec.parse_document(path.read_bytes())
        return bool(document.gates or document.studies)
    return path.resolve().name.endswith(GATE_FILE.name)


def _seen_from(folder: Path, path: str) -> str:
    """A link keeps its own name, since it may point to another file tomorrow."""
    return path if is_url(path) else relative(Path(path).parent.resolve() / Path(path).name, folder)


def _head(keys: dict[str, Any], notes: list[str]) -> str:
    lines = [_comment("Written by `modelgate init`. Check what it guessed:")]
    lines += [_comment(f"- {note}") for note in notes]
    for key, value in keys.items():
        lines += _entry(key, value, "")
    return "\n".join(lines) + "\n"


def _gates(proposals: list[Proposal], left_out: list[str], retrains: int) -> str:
    lines = ["", _comment("The limits leave a little room around today's values. Set them to what you need.")]
    if retrains:
        lines.append(
            _comment(f"They allow for the spread among this model and {counted(retrains, 'retrained one')}.")
        )
    else:
        lines.append(
            _comment("If retraining moves the values further, pass such predictions to `init --retrains`.")
        )
    if any("judge" in proposal.keys for proposal in proposals):
        lines.append(_comment("With `judge: best_case`, a miss blocks only if it is beyond noise."))
    lines += ["gates:", *(f"  - {flow(each.keys)}  {_comment(each.remark)}" for each in proposals)]
    lines += [f"  {_comment(reason)}" for reason in left_out]
    return "\n".join(lines) + "\n"


def _entry(key: str, value: object, indent: str) -> Iterator[str]:
    line = f"{indent}{flow(key)}: {flow(value)}"
    if len(line) <= _WIDTH or not isinstance(value, dict):
        yield line
    else:
        yield f"{indent}{flow(key)}:"
        for inner, each in value.items():
            yield from _entry(inner, each, indent + "  ")


def _comment(text: str) -> str:
    """No name may end the comment, or put in it what YAML refuses."""
    return "# " + "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _rehearse(text: str, file: str, dataset: Dataset) -> tuple[list[str], list[str]]:
    """Judge the text as pytest will. Gives the comparisons that fail, and any warning."""
    parsed = spec.parse_gate_file(text.encode(), file)
    inputs = structs.replace(dataset.inputs, baseline=parsed.inputs.baseline)
    evaluation, misses = Evaluation(replace(dataset, inputs=inputs), may_lack_baseline=True), []
    for gate in parsed.gates:
        for check in evaluation.checks(gate):
            if check.status == "failed" and gate.keys.limits_change:
                misses.append(f"{file}:{gate.line}: {check.message}")
            elif check.status in BLOCKING:
                raise ModelgateError(f"nothing was written, since {check.message}")
    is_toothless = evaluation.constant_would_pass(parsed.gates)
    return misses, ["a constant model, which ignores its input, would pass these gates"] * is_toothless

"""`modelgate verify`: may this run's model be deployed?"""

from collections.abc import Callable
from pathlib import Path, PurePosixPath

from ..data.fingerprints import ABSENT, fingerprint
from ..errors import ModelgateError
from ..record import Fingerprint, Record
from ..report.cells import loosening_text
from ..text import counted, listing, one_line
from .approval import excuses
from .judged import judged_models

#: From a record and the folder where its run started, to a reason for each gate file of its models that it lacks.
LeftOutSearch = Callable[[Record, Path], list[str]]


def verify(run: Record, root: Path, models: list[Path], find_left_out: LeftOutSearch) -> None:
    """Check that an approved run's files are unchanged or, given `models`, that it was tied to them."""
    if not models:
        files = counted(check_files(run, root, find_left_out), "file")
        print(f"verified: the run passed, and nothing has changed in its {files}")
        for each in _fingerprints(run):
            if not each.files:
                print(one_line(f"not covered: {each.role} ({each.path}) is not a local file"))
        if not any(each.role == "model" for each in _fingerprints(run)):
            print("not covered: the model, since no gate file names one")
    else:
        for model in models:
            _check_model(run, model)
        tied = "is the model" if len(models) == 1 else "are models"
        print(one_line(f"verified: the run passed, and {listing(models)} {tied} that it was tied to"))
    print(one_line(f"gates from: {listing(dict.fromkeys(check.file for check in run.checks))}"))
    if any(model.name not in model.files for model in run.models):
        print(one_line(f"models: {listing([model.name for model in run.models], 20)}"))
    for line in excuses(run):
        print(one_line(line))
    for loosening in run.loosened:
        print(one_line(f"loosened in {loosening.model}: {loosening_text(loosening)}"))
    for inputs in run.inputs:
        for each in inputs.fingerprints:
            if each.role in inputs.replaced:
                print(
                    one_line(
                        f"replaced: the run took {each.role} from {each.path}, and not from {inputs.file}"
                    )
                )
    if run.no_baseline:
        print("note: the run had no baseline, so limits on the change were skipped")


def _fingerprints(run: Record) -> list[Fingerprint]:
    return [each for inputs in run.inputs for each in inputs.fingerprints]


def check_files(run: Record, root: Path, find_left_out: LeftOutSearch) -> int:
    """Nothing that the run read has changed, and its models have no new gate file. Returns the number of files."""
    if not run.inputs:
        raise ModelgateError("the record does not say what the run read, so there is nothing to verify")
    checked = check_unchanged(_fingerprints(run), root)
    for model in judged_models(run, root) if any(inputs.lineage for inputs in run.inputs) else ():
        model.check_history()
    if reasons := find_left_out(run, root):
        raise ModelgateError("; ".join(reasons))
    return checked


def check_unchanged(fingerprints: list[Fingerprint], root: Path) -> int:
    """Hash these files again. Returns how many there are."""
    root, checked = root.absolute(), set[str]()
    for then in {(each.path, *each.files.values()): each for each in fingerprints if each.files}.values():
        try:
            now = fingerprint(then.role, then.path, root, root)
        except ModelgateError as error:
            hint = "Start where pytest was started, or pass --root; with only the model at hand, pass --model"
            raise ModelgateError(f"{then.role}: {error}. {hint}") from None
        if changed := sorted(
            name for name in then.files | now.files if then.files.get(name) != now.files.get(name)
        ):
            raise ModelgateError(
                f"{listing(changed)} ({then.role}) changed since the run: run the gates again"
            )
        checked.update(name for name, digest in then.files.items() if digest != ABSENT)
    return len(checked)


def _check_model(run: Record, model: Path) -> None:
    tied = [each for each in _fingerprints(run) if each.role == "model"]
    if not tied:
        raise ModelgateError(
            "the run was tied to no model: set model in the gate file, and run the gates again"
        )
    here = Path.cwd()
    if _contents(fingerprint("model", str(model), here, here / model)) not in map(_contents, tied):
        raise ModelgateError(
            f"{model} is not the model of this run, which was {listing([each.path for each in tied])}"
        )


def _contents(model: Fingerprint) -> dict[PurePosixPath, str]:
    """Whatever the model is called, and wherever it lies."""
    return {PurePosixPath(name).relative_to(model.path): digest for name, digest in model.files.items()}

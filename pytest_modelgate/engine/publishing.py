"""Putting the record together at the end of a run, and writing and showing it wherever it was asked for."""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import TypeVar

import msgspec

from ..files import relative, write_text
from ..judge.verdict import error_check, verdict
from ..record import FORMAT, Model, Record, write_record
from ..record.models import Base, NotRun
from ..report.recognition import may_replace, sealed
from ..report.terminal import failure_text, summary_lines
from ..text import counted, listing, one_line
from .findings import Findings, ModelIdentity
from .outputs import Outputs, is_console, is_github
from .project import Project
from .provenance import provenance
from .search import project_gate_files
from .verdicts import Gap, add_verdicts

T = TypeVar("T")


@dataclass
class Coverage:
    """How much of the project a run has seen."""

    #: The gate files and test modules whose gates were collected.
    files: set[Path] = field(default_factory=set)
    #: Folders in which no gate file can have gone unnoticed.
    scope: Collection[Path] = ()
    #: What was left out, each of which makes the run incomplete.
    gaps: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    not_run: list[NotRun] = field(default_factory=list)
    #: The revision whose gates the run was held to.
    base: Base | None = None

    @property
    def folders(self) -> list[Path]:
        return sorted({file.parent for file in self.files})


def new_record() -> Record:
    return Record(FORMAT, "incomplete", [], created=datetime.now(UTC).replace(microsecond=0))


def refused_record(message: str) -> Record:
    """The record of a run that could not start."""
    record, check = new_record(), error_check("run", "<run>", 1, message)
    check.model, record.checks = check.file, [check]
    record.verdict, record.reasons = verdict(record.checks, [], [])
    return record


class Publication:
    """The record of a run, with its verdict. Making one writes the outputs."""

    def __init__(
        self,
        found: Sequence[Findings],
        coverage: Coverage,
        project: Project,
        outputs: Outputs,
        failures: Sequence[str] = (),
    ) -> None:
        """`failures` are what else failed the run, such as other tests."""
        refused = {kind for each in found for kind in each.refused_outputs}
        self._outputs = {kind: path for kind, path in outputs.items() if kind not in refused}
        self.project, self._coverage = project, coverage
        self.record = record = _merged(found)
        record.notes = _distinct([*record.notes, *coverage.notes])
        record.not_run, record.base = coverage.not_run, coverage.base
        identities = _distinct(model for each in found for model in each.models)
        gaps = [*map(Gap, coverage.gaps), *_unjudged(found), *self._left_out(identities)]
        failures = [*failures, *self._write_wrong_rows(found)]
        reasons = [gap.reason for gap in gaps]
        if tests := [f"{each.file}::{each.gate}" for each in record.not_run]:
            reasons.append(f"{counted(len(tests), 'gate')} did not run: {listing(tests, 3)}")
        record.verdict, record.reasons = verdict(record.checks, failures, reasons)
        add_verdicts(record, identities, failures, gaps, project)
        if self._outputs.keys() & {"json", "html"}:
            record.provenance = provenance(project.root)
        self._write()

    def retract(self, reason: str) -> None:
        """Turn the verdict to `failed`, in the outputs too."""
        self.record.reasons = []
        self._fail(reason)

    def _fail(self, reason: str) -> None:
        judged: list[Record | Model] = [self.record, *self.record.models]
        for each in judged:
            each.verdict, each.reasons = "failed", [*each.reasons, reason]
        self._write()

    def _left_out(self, identities: Sequence[ModelIdentity]) -> list[Gap]:
        """Gate files of the judged models that lie beyond the paths which the run was given."""
        coverage, project = self._coverage, self.project
        models = [model for model in identities if model.model or model.predictions]
        if not models:
            return []
        files, notes = project_gate_files(project, coverage.folders, coverage.scope)
        self.record.notes += notes
        if not (others := sorted(files - coverage.files)):
            return []
        from .neighbours import of_same_model

        return [Gap(*each) for each in of_same_model(others, models, coverage.folders, project)]

    def _write(self) -> None:
        """One output that cannot be written fails the run, and the others then say so."""
        # The record goes last, so that it is never green unless everything else was written.
        for kind in filter(self._outputs.__contains__, ("html", "markdown", "json")):
            try:
                write_output(kind, self.record, self._outputs[kind])
            except OSError as error:
                self._fail(_unwritten(self.project.name(self._outputs.pop(kind)), error))
                return

    def _write_wrong_rows(self, found: Sequence[Findings]) -> list[str]:
        """Returns the failure, if there is one."""
        parts = [(name, Path(part)) for each in found for name, part in each.wrong_rows.items()]
        path = self._outputs.pop("errors", None)
        try:
            if path and parts:
                self._export(dict(parts), path)
                self._outputs["errors"] = path
            elif path:
                self.record.notes.append(
                    f"{path.name} was not written, as no predicted labels were read row by row"
                )
        except OSError as error:
            return [_unwritten("the file of wrong rows", error)]
        finally:
            for _, part in parts:
                part.unlink(missing_ok=True)
        return []

    def _export(self, parts: dict[str, Path], path: Path) -> None:
        from ..explain.export import holds_wrong_rows, read_parts, write_errors
        from .neighbours import named_files, project_inputs

        rows = read_parts(parts)
        if path.exists():
            inputs = project_inputs(self.project, self._coverage.folders)
            if owner := named_files(inputs).get(path.resolve()):
                raise FileExistsError(
                    f"{path.name} is a source of {self.project.name(owner)}; name another file"
                )
            features = [name for _, each in inputs for name in each.features]
            if not holds_wrong_rows(path, [*rows.columns, *features]):
                raise FileExistsError(
                    f"{path.name} holds something else, or columns that would be lost; name another file, or move it"
                )
        write_errors(rows, path)

    def add_step_summary(self) -> None:
        """In GitHub Actions, add the summary to the page of the run."""
        if not (is_github() and (summary := os.environ.get("GITHUB_STEP_SUMMARY"))):
            return
        from ..report.markdown import render_markdown

        try:
            with Path(summary).open("a", encoding="utf-8") as file:
                file.write(f"\n{render_markdown(self.record)}\n")
        except OSError as error:
            self.record.notes.append(_unwritten("the step summary", error))

    def miss_lines(self) -> Iterator[tuple[str, str | None]]:
        """What pytest shows as the failures of its tests: each blocking gate's numbers and hints."""
        failed = (check for check in self.record.checks if check.status == "failed")
        for _, checks in groupby(failed, key=lambda check: (check.model, check.file, check.gate)):
            yield from ((line, None) for line in (*failure_text(list(checks)).splitlines(), ""))

    def console_lines(self) -> Iterator[tuple[str, str | None]]:
        """The summary with each line's colour, where the outputs are, and in GitHub Actions the annotations."""
        yield from summary_lines(self.record, shutil.get_terminal_size().columns)
        for title, kind in (("report", "html"), ("wrong rows", "errors")):
            if path := self._outputs.get(kind):
                yield one_line(f"{title}: {self.project.name(path)}"), None
        if is_github():
            from ..report.annotations import annotations

            start = self.project.start
            workspace = Path(os.environ.get("GITHUB_WORKSPACE", start))
            for line in annotations(self.record, lambda file: relative(start / file, workspace)):
                yield line, None


def write_output(kind: str, record: Record, path: Path) -> None:
    """Write the record as `html`, `markdown` or `json`. Raises `FileExistsError` if that would lose anything."""
    if is_console(path) or not may_replace(path, kind):
        raise FileExistsError(
            f"{path.name} is no output of this kind, or was edited; name another file, or move it"
        )
    if kind == "html":
        from ..report.html import render_html

        write_text(path, sealed(render_html(record), kind))
    elif kind == "markdown":
        from ..report.markdown import render_markdown

        # With the seal, it stays within 60 kB.
        write_text(path, sealed(render_markdown(record, 59_900), kind))
    else:
        write_record(record, path)


def _merged(found: Sequence[Findings]) -> Record:
    record = new_record()
    record.checks = [check for each in found for check in each.checks]
    record.notes = [note for each in found for note in each.notes]
    record.no_baseline = any(each.no_baseline for each in found)
    record.inputs = _distinct(inputs for each in found for inputs in each.inputs)
    record.studies = _distinct(study for each in found for study in each.studies)
    record.analyses = _distinct(analysis for each in found for analysis in each.analyses)
    record.loosened = _distinct(loosening for each in found for loosening in each.loosened)
    cards: dict[str, Model] = {}
    for card in (card for each in found for card in each.cards):
        first = cards.setdefault(card.name, card)
        first.files = list(dict.fromkeys([*first.files, *card.files]))
        for key in ("description", "turnover", "releases"):
            setattr(first, key, getattr(first, key) or getattr(card, key))
    record.models = list(cards.values())
    return record


def _unjudged(found: Sequence[Findings]) -> list[Gap]:
    """A reason for each model whose checks were all skipped. Another model's passing says nothing about it."""
    judged: list[ModelIdentity] = _distinct(model for each in found for model in each.judged)
    advice = "add a gate with min or max, which needs no baseline"
    return [
        Gap(f"no check was judged in {model.title}: {advice}", [model.name])
        for model in _distinct(model for each in found for model in each.skipped)
        if not any(map(model.is_same_as, judged))
    ]


def _distinct(items: Iterable[T]) -> list[T]:
    """Each xdist worker describes its own copy of what it loaded."""
    return list({msgspec.json.encode(item): item for item in items}.values())


def _unwritten(what: str, error: OSError) -> str:
    return f"{what} could not be written: {error.strerror or error}"

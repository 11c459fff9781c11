"""Each model of a run: its verdict, what a change loosened in its gates, and its earlier releases."""

from datetime import datetime
from typing import Literal

from .checks import RecordStruct

Verdict = Literal["passed", "failed", "incomplete"]


class Loosening(RecordStruct):
    """Something that makes a model's gates easier to pass than they were, or may."""

    model: str
    file: str
    #: A gate's name. None for the whole model.
    gate: str | None = None
    #: The key that changed, such as `min` or `truth`. None if the gate, or the model, was removed.
    key: str | None = None
    #: As a gate file would write them. None where there is no value.
    old: str | None = None
    new: str | None = None
    #: In today's `file`, if it is still there.
    line: int | None = None


class Base(RecordStruct):
    """The git revision whose gates the run was held to."""

    revision: str
    #: Its merge base with HEAD.
    commit: str
    allows_loosening: bool = False


class Turnover(RecordStruct):
    """How the test set differs from the baseline's, in rows."""

    shared: int
    added: int = 0
    removed: int = 0
    relabelled: int = 0


class PastRelease(RecordStruct):
    """A line of the release log, as far as it bears on today's checks."""

    #: Counts the model's releases from 1.
    number: int
    created: datetime
    by: str | None = None
    commit: str | None = None
    rows: int | None = None
    #: By the checks' keys.
    values: dict[str, float] = {}
    #: The gates that missed under a waiver.
    waived: list[str] = []
    #: Since the release before.
    loosened: list[Loosening] = []


class Model(RecordStruct):
    """All gates whose checks have this name as their `model`."""

    name: str
    #: Of its own checks, those of `same_as`, and whatever spoils the whole run.
    verdict: Verdict = "incomplete"
    reasons: list[str] = []
    #: Its gate files or test modules.
    files: list[str] = []
    description: str | None = None
    #: The other names under which the run gates the same model.
    same_as: list[str] = []
    turnover: Turnover | None = None
    #: The latest, oldest first.
    releases: list[PastRelease] = []
    #: Those of `same_as` that failed, if none of its own checks blocks.
    held_back_by: list[str] = []


class NotRun(RecordStruct):
    """A gate that was collected, but did not run."""

    model: str
    file: str
    gate: str

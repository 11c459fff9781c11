"""What judging found, before it becomes a record. Between pytest's processes it travels as JSON."""

from ..record import Check, Loosening, Model, RecordedInputs
from ..record.analysis import Analysis
from ..record.checks import RecordStruct
from ..record.studies import Study


class ModelIdentity(RecordStruct):
    """Names and hashed paths, which tell whether two gate files, or a gate file and a test, are about one model."""

    #: The gate file or test.
    file: str
    #: As in its checks.
    name: str
    #: Whether a gate file gave that name.
    is_named: bool
    model: str | None
    predictions: list[str]

    @property
    def title(self) -> str:
        """Its name or, in a test module, the test."""
        return self.file if self.file != self.name and self.name.endswith(".py") else self.name

    def is_same_as(self, other: "ModelIdentity") -> bool:
        if self.is_named and other.is_named:
            return self.name == other.name
        if self.file == other.file and self.name != other.name:
            return False
        if self.model and other.model:
            return self.model == other.model
        return self.file == other.file or not set(self.predictions).isdisjoint(other.predictions)


class Findings(RecordStruct):
    """Those of one test, or of a whole run without pytest."""

    checks: list[Check] = []
    notes: list[str] = []
    no_baseline: bool = False
    inputs: list[RecordedInputs] = []
    studies: list[Study] = []
    analyses: list[Analysis] = []
    #: What is known of each model apart from its verdict.
    cards: list[Model] = []
    loosened: list[Loosening] = []
    #: Scratch files of wrong rows, by the gate file or test that they belong to.
    wrong_rows: dict[str, str] = {}
    #: The kinds of output that must not be written, since they would change a source or a model.
    refused_outputs: list[str] = []
    #: The models that were loaded, those of which a check was judged, and those of which a whole gate was skipped.
    models: list[ModelIdentity] = []
    judged: list[ModelIdentity] = []
    skipped: list[ModelIdentity] = []
    #: Whether the last check stands for an exception in users' own code, such as a fixture's lost connection.
    has_crashed: bool = False

"""What a test found. It travels on the test's report as JSON, which is what xdist can carry."""

from ..record import Check, Inputs
from ..record.analysis import Analysis
from ..record.checks import Part
from ..record.studies import Study


class Findings(Part):
    checks: list[Check] = []
    notes: list[str] = []
    no_baseline: bool = False
    inputs: list[Inputs] = []
    studies: list[Study] = []
    analyses: list[Analysis] = []
    #: Scratch files of wrong rows, by the gate file or test that they belong to.
    wrong_rows: dict[str, str] = {}
    errors_path_is_source: bool = False

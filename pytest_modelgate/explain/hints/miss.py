"""A missed check, with what it was decided from."""

from dataclasses import dataclass

from ...judge.gates import Judging
from ...judge.plan import Part, Plan
from ...judge.readings import Reading
from ...metrics import Sample
from ...record import Check


@dataclass
class Miss:
    judging: Judging
    check: Check
    reading: Reading

    @property
    def plan(self) -> Plan:
        return self.reading.plan

    @property
    def part(self) -> Part:
        return self.reading.part

    @property
    def minds_only_misses(self) -> bool:
        return self.check.metric in ("recall", "fnr", "tp", "fn")

    @property
    def minds_only_alarms(self) -> bool:
        return self.check.metric in ("precision", "specificity", "fpr", "fp", "tn")

    def as_measured(self) -> tuple[Sample, int | None]:
        """The sample that the metric saw, and the class that it is about. A label is a two-class task."""
        sample, k = self.part.sample, self.part.query.class_
        if sample.task == "multilabel" and k is not None:
            return sample.binary(k), 1 if "classification" in self.plan.metric.by_class_in else None
        return sample, k

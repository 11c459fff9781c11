"""How much each row counts, and which rows belong together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Array, combine, compact, dot, pick, totals


@dataclass(eq=False)
class Rows:
    """`None` stands for a count or weight of 1 throughout, and for rows that are all independent."""

    length: int
    count: Array | None = None
    weight: Array | None = None
    group: Array | None = None

    def power(self, exponent: int) -> Array | None:
        """Each row's count times its weight to this power."""
        if self.weight is None or exponent == 0:
            return self.count
        raised = self.weight if exponent == 1 else self.weight**exponent
        return raised if self.count is None else raised * self.count

    @cached_property
    def mass(self) -> Array | None:
        return self.power(1)

    @cached_property
    def total(self) -> float:
        return float(self.length if self.mass is None else self.mass.sum())

    def number(self, kept: Array | None = None) -> int:
        """How many rows these stand for, whatever their weights."""
        if self.count is None:
            return self.length if kept is None else int(np.count_nonzero(kept))
        return round(self.count.sum() if kept is None else dot(self.count, kept))

    def sum(self, values: Array) -> float:
        if self.mass is not None:
            return dot(self.mass, values)
        return float(np.count_nonzero(values) if values.dtype == bool else values.sum(dtype=np.float64))

    @cached_property
    def groups(self) -> tuple[int, Array]:
        """The groups, renumbered for these rows alone."""
        assert self.group is not None
        present, place = compact(self.group, int(self.group.max()) + 1)
        return len(present), place

    def lumps(self, stratum: Array | None = None, strata: int = 1) -> Array | None:
        """Each row's mass times the mass that varies with it: its own weight, or its group's in its stratum.

        The squared mass of any rows, over the sum of their lumps, is their effective sample size.
        """
        if self.group is None:
            return self.power(2)
        size, place = self.groups
        if stratum is not None:
            present, place = compact(combine(place, size, stratum, strata), size * strata)
            size = len(present)
        together = totals(place, size, self.mass)[place]
        return together if self.mass is None else together * self.mass

    def effective(self, kept: Array | None = None) -> float:
        """Kish's effective sample size, in which a group counts as one row."""
        if kept is None:
            return self._effective
        mass, lumps = self.sum(kept), self.lumps(kept, 2)
        return mass if lumps is None or not mass else mass**2 / dot(lumps, kept)

    @cached_property
    def _effective(self) -> float:
        lumps = self.lumps()
        return self.total if lumps is None or not self.total else self.total**2 / float(lumps.sum())

    @cached_property
    def unevenness(self) -> float:
        """The share of the sample size that unequal weights cost."""
        if self.weight is None:
            return 0.0
        assert self.mass is not None
        return 1 - self.total**2 / dot(self.mass, self.weight) / self.number(self.mass > 0)

    def take(self, index: Array | slice) -> "Rows":
        length = len(range(self.length)[index] if isinstance(index, slice) else index)
        return Rows(length, pick(self.count, index), pick(self.weight, index), pick(self.group, index))

    def repeated(self, times: int) -> "Rows":
        count, weight, group = (
            None if array is None else np.tile(array, times)
            for array in (self.count, self.weight, self.group)
        )
        return Rows(self.length * times, count, weight, group)

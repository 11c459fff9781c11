"""How much each row counts, and which rows belong together."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from .arrays import Array, LazyArray, Terms, blocks, combine, compact, dot, for_blocks, pick, totals


@dataclass(eq=False)
class RowWeights:
    """`None` stands for a count or weight of 1 throughout, and for rows that are all independent."""

    length: int
    count: Array | None = None
    weight: Array | None = None
    group: Array | None = None

    def power(self, exponent: int) -> Array | None:
        """Each row's count times its weight to this power."""
        if self.weight is None or exponent == 0:
            return self.count
        # NumPy's own power is slow above 2.
        raised = reduce(np.multiply, [self.weight] * exponent)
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

    def number_of(self, counts: Array) -> float:
        """The total of something that each row has a number of, whatever their weights."""
        return float(counts.sum()) if self.count is None else dot(self.count, counts)

    def sum(self, values: Terms) -> float:
        if isinstance(values, LazyArray):
            return sum(for_blocks(self.length, lambda block: self.take(block).sum(values[block])))
        if self.mass is not None:
            return dot(self.mass, values)
        return float(np.count_nonzero(values) if values.dtype == bool else values.sum(dtype=np.float64))

    @cached_property
    def groups(self) -> tuple[int, Array]:
        """The groups, renumbered for these rows alone."""
        assert self.group is not None
        present, place = compact(self.group, int(self.group.max()) + 1)
        return len(present), place

    def by_group(self, values: Array) -> Array:
        """`sum` within each group."""
        size, place = self.groups
        return totals(place, size, values if self.mass is None else values * self.mass)

    def effective(self, kept: Array | None = None) -> float:
        """Kish's effective sample size, whatever the groups."""
        if kept is None:
            return self._effective
        mass = self.sum(kept)
        if self.weight is None or not mass:
            return mass
        return mass**2 / sum(
            self.take(block).sum(self.weight[block] * kept[block]) for block in blocks(self.length)
        )

    @cached_property
    def _effective(self) -> float:
        return self.total if self.weight is None or not self.total else self.total**2 / self.sum(self.weight)

    @cached_property
    def group_shares(self) -> Array:
        """Each group's share of the mass."""
        size, place = self.groups
        return totals(place, size, self.mass) / self.total

    def squared_sums(self, values: Array, stratum: Array, strata: int) -> Array:
        """For each stratum, the squares of what each independent row or group adds to its `sum`, added up."""
        if self.group is None:
            factors = self.power(2)
            return totals(stratum, strata, values**2 if factors is None else values**2 * factors)
        size, place = self.groups
        cells, cell = compact(combine(place, size, stratum, strata), size * strata)
        sums = totals(cell, len(cells), values if self.mass is None else values * self.mass)
        return totals(cells % strata, strata, sums**2)

    @cached_property
    def unevenness(self) -> float:
        """The share of the sample size that unequal weights cost."""
        if self.weight is None:
            return 0.0
        assert self.mass is not None
        return 1 - self.effective() / self.number(self.mass > 0)

    def take(self, index: Array | slice) -> "RowWeights":
        length = len(range(self.length)[index] if isinstance(index, slice) else index)
        return RowWeights(length, pick(self.count, index), pick(self.weight, index), pick(self.group, index))

    def repeated(self, times: int) -> "RowWeights":
        count, weight, group = (
            None if array is None else np.tile(array, times)
            for array in (self.count, self.weight, self.group)
        )
        return RowWeights(self.length * times, count, weight, group)

"""Relations over a formula's variables, and joins between them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pylomrf.arrays import Bools, Floats, Ints, RowIndex, joined, ranges, starts_of
from pylomrf.constants import Domain
from pylomrf.logic.syntax import Variable

Domains = Mapping[str, Domain]


@dataclass(frozen=True, eq=False)
class Relation:
    """Rows of values for some variables, each value a position in the variable's domain.

    A row remembers the row that it grew from, and how many bindings of forgotten variables it stands for.
    """

    columns: Mapping[Variable, Ints]
    origins: Ints
    counts: Floats | None = None
    _indexes: dict[tuple[Variable, ...], tuple[RowIndex, Ints, Ints]] = field(default_factory=dict, init=False)

    @staticmethod
    def of(columns: Mapping[Variable, Ints], length: int) -> Relation:
        return Relation(columns, np.arange(length))

    @staticmethod
    def unit() -> Relation:
        """The one binding of no variables."""
        return Relation.of({}, 1)

    @staticmethod
    def union(parts: Iterable[Relation], variables: Iterable[Variable]) -> Relation:
        relations = list(parts)
        columns = {variable: joined([part.columns[variable] for part in relations]) for variable in variables}
        counted = any(part.counts is not None for part in relations)
        counts = joined([part.multiplicities for part in relations], float) if counted else None
        return Relation(columns, joined([part.origins for part in relations]), counts)

    def __len__(self) -> int:
        return len(self.origins)

    @property
    def multiplicities(self) -> Floats:
        return np.ones(len(self)) if self.counts is None else self.counts

    def take(self, rows: Ints | Bools | slice) -> Relation:
        if not isinstance(rows, slice) and rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        columns = {variable: column[rows] for variable, column in self.columns.items()}
        return Relation(columns, self.origins[rows], None if self.counts is None else self.counts[rows])

    def restarted(self, variables: Iterable[Variable] | None = None) -> Relation:
        """The same rows as their own origins, with only these columns."""
        return Relation.of({v: self.columns[v] for v in (self.columns if variables is None else variables)}, len(self))

    def with_columns(self, columns: Mapping[Variable, Ints]) -> Relation:
        return Relation({**self.columns, **columns}, self.origins, self.counts)

    def times(self, factors: Floats) -> Relation:
        return Relation(self.columns, self.origins, self.multiplicities * factors).take(factors > 0)

    def distinct(self, variables: Iterable[Variable], domains: Domains) -> tuple[Relation, Ints]:
        """The different rows of some columns, and which of them each row of this relation is."""
        chosen = self.restarted(variables)
        index = chosen._grouped(tuple(chosen.columns), domains)
        return chosen.take(index.first_rows()).restarted(), index.groups

    def matches(self, other: Relation, domains: Domains) -> Matches:
        """The natural join with another relation, not yet carried out."""
        shared = tuple(variable for variable in other.columns if variable in self.columns)
        if not shared:
            starts, lengths = np.zeros(len(self), dtype=int), np.full(len(self), len(other))
            return Matches(self, other.columns, np.arange(len(other)), starts, lengths)
        if shared not in other._indexes:
            index = other._grouped(shared, domains)
            starts = starts_of(np.bincount(index.groups, minlength=index.count))
            other._indexes[shared] = index, np.argsort(index.groups, kind="stable"), starts
        index, order, starts = other._indexes[shared]
        groups = index.find([self.columns[variable] for variable in shared], len(self))
        lengths = np.where(groups < 0, 0, starts[groups + 1] - starts[groups])
        return Matches(
            self, {v: c for v, c in other.columns.items() if v not in shared}, order, starts[groups], lengths
        )

    def _grouped(self, variables: tuple[Variable, ...], domains: Domains) -> RowIndex:
        columns = [self.columns[variable] for variable in variables]
        return RowIndex(columns, [len(domains[variable.type]) for variable in variables], len(self))


class Matches(NamedTuple):
    """Row i of `left` goes with the rows order[starts[i]:starts[i] + lengths[i]] of the new columns."""

    left: Relation
    columns: Mapping[Variable, Ints]
    order: Ints
    starts: Ints
    lengths: Ints

    @property
    def size(self) -> float:
        return float(self.lengths.sum())

    def relation(self, rows: slice = slice(None)) -> Relation:
        """The join, for some rows of the left side."""
        owners, places = ranges(self.starts[rows], self.lengths[rows])
        partners = self.order[places]
        return self.left.take(rows).take(owners).with_columns({v: c[partners] for v, c in self.columns.items()})

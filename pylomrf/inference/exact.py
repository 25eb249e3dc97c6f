"""Exact answers for the components that are narrow enough to eliminate."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy import sparse

from pylomrf import machine
from pylomrf.arrays import Bools, Floats
from pylomrf.inference.buckets import BucketTree, Joints, Sums
from pylomrf.inference.ordering import ENTRIES_PER_STEP, find_order
from pylomrf.network.clauses import LONGEST_CLAUSE, Clauses, with_short_clauses
from pylomrf.network.reduce import ContradictionError

COMPONENT_ENTRIES = 1 << 25  # and more for each atom, since sampling too takes longer on more atoms
ENTRIES_AT_ONCE = 1 << 27
TOTAL_ENTRIES = 1 << 30
BYTES_PER_ENTRY = 24

T = TypeVar("T")


class Elimination:
    """A costed plan, made before any table is allocated. `narrow` marks the atoms that it can answer for.

    With `insist`, the only limit is memory. The plan serves for any soft weights.
    Each row of `sets` marks some atoms whose joint distribution `log_joints` is to give.
    Clauses of up to `whole` literals are never broken up, which suits those that spell out a table.
    """

    def __init__(self, clauses: Clauses, insist: bool = False, sets: sparse.csr_array | None = None, whole: int = 0):
        self._given, self._clauses = clauses, with_short_clauses(clauses, max(whole, LONGEST_CLAUSE))
        self._first_set = len(self._clauses)
        if sets is not None:
            self._clauses = _with_sets(self._clauses, sets)
        labels = self._clauses.components
        sizes = np.bincount(labels)
        self._at_once = min(machine.memory_bytes() / BYTES_PER_ENTRY, np.inf if insist else ENTRIES_AT_ONCE)
        budgets = np.minimum((np.inf if insist else COMPONENT_ENTRIES) + ENTRIES_PER_STEP * sizes, self._at_once)
        self._order, self._costs = find_order(self._clauses, budgets)
        cheapest = np.argsort(self._costs, kind="stable")
        allowance = np.inf if insist else TOTAL_ENTRIES + ENTRIES_PER_STEP * len(labels)
        self._costs[cheapest[np.cumsum(self._costs[cheapest]) > allowance]] = np.inf
        self._narrow = np.isfinite(self._costs)[labels]
        self.narrow: Bools = self._narrow[: clauses.atom_count]

    @property
    def width(self) -> int:
        """The most neighbours that a narrow atom has when it is eliminated."""
        return int(np.bincount(self._order.atoms[self._narrow[self._order.atoms]]).max(initial=0))

    @property
    def entries(self) -> float:
        """The total size of the tables."""
        return float(self._costs[np.isfinite(self._costs)].sum())

    def sums(self, weights: Floats | None = None) -> Sums:
        """The probabilities of the narrow atoms and of their clauses, NaN elsewhere, and their log partition."""
        atoms, clauses = np.full(self._clauses.atom_count, np.nan), np.full(len(self._clauses), np.nan)
        total = 0.0
        for own_atoms, own_clauses, sums in self._each(BucketTree.sums, weights):
            atoms[own_atoms], clauses[own_clauses] = sums.atoms, sums.clauses
            total += sums.log_partition
        return Sums(atoms[: self._given.atom_count], clauses[: len(self._given)], total)

    def log_joints(self, weights: Floats | None = None) -> Iterator[Joints]:
        """The joint distributions of the sets of narrow atoms, in no particular order."""
        padded = self._padded(weights)
        for atoms, clauses, tree in self._trees:
            numbers, sets = np.flatnonzero(atoms), np.flatnonzero(clauses) - self._first_set
            with self._naming(atoms):
                for rows, members, logs in tree.log_joints(padded[clauses], sets >= 0):
                    yield Joints(sets[rows], numbers[members], logs)

    def best(self, weights: Floats | None = None) -> Bools:
        """A most probable world of the narrow atoms, false elsewhere."""
        world = np.zeros(self._clauses.atom_count, dtype=bool)
        for own_atoms, _, values in self._each(BucketTree.best, weights):
            world[own_atoms] = values
        return world[: self._given.atom_count]

    def _each(self, run: Callable[[BucketTree, Floats], T], weights: Floats | None) -> Iterator[tuple[Bools, Bools, T]]:
        padded = self._padded(weights)
        for atoms, clauses, tree in self._trees:
            with self._naming(atoms):
                yield atoms, clauses, run(tree, padded[clauses])

    def _padded(self, weights: Floats | None) -> Floats:
        padded = self._clauses.weights.copy()
        if weights is not None:
            padded[: len(weights)] = weights
        return padded

    @contextmanager
    def _naming(self, atoms: Bools) -> Iterator[None]:
        """Restate a contradiction among these atoms in the given numbers."""
        try:
            yield
        except ContradictionError as error:
            labels = self._clauses.components
            atom = np.flatnonzero(atoms)[error.atom]
            raise ContradictionError(atom if atom < len(self.narrow) else np.argmax(labels == labels[atom])) from None

    @cached_property
    def _trees(self) -> list[tuple[Bools, Bools, BucketTree]]:
        """Narrow components in groups whose tables fit in memory together."""
        costs = np.where(np.isfinite(self._costs), self._costs, 0)
        groups = ((np.cumsum(costs) - costs) // (self._at_once / 4))[self._clauses.components]
        chosen = [self._narrow & (groups == group) for group in np.unique(groups[self._narrow])]
        return [
            (atoms, atoms[self._clauses.first_atoms], BucketTree(self._clauses.part(atoms), self._order.part(atoms)))
            for atoms in chosen
        ]


def _with_sets(clauses: Clauses, sets: sparse.csr_array) -> Clauses:
    """A clause of weight 0 for each set, which makes its atoms share a table."""
    count = sets.shape[0]
    rows = sparse.csr_array((np.ones(sets.nnz, dtype=np.int8), sets.indices, sets.indptr), (count, clauses.atom_count))
    weights, hard = np.append(clauses.weights, np.zeros(count)), np.append(clauses.hard, np.zeros(count, dtype=bool))
    return Clauses(sparse.vstack([clauses.matrix, rows], format="csr"), weights, hard)

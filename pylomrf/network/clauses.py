"""Weighted ground clauses as a sparse matrix."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from pylomrf.arrays import Bools, Floats, Ints, joined, lowest_connected, ranges, runs, scrambled

# A literal is 2 * atom, plus 1 if it is negated. The constants are negative, and negate in the same way.
TRUE, FALSE = -2, -1
LONGEST_CLAUSE = 8  # a longer one becomes a chain of Or gates


@dataclass(frozen=True, eq=False)
class Clauses:
    """`matrix[c, a]` is 1 if clause c holds atom a, and -1 if it holds its negation. Hard clauses have weight 0."""

    matrix: sparse.csr_array
    weights: Floats
    hard: Bools

    @staticmethod
    def build(owners: Ints, literals: Ints, weights: Floats, hard: Bools, atom_count: int) -> tuple[Clauses, Ints]:
        """Clauses from (clause, literal) pairs, with equal ones merged; and what became of each given clause.

        A clause becomes a row's number, TRUE if it holds in every world, or FALSE if it holds in none.
        """
        fates = np.full(len(weights), FALSE)
        variable = literals >= 0
        # Columns are literals at first: summing repeats must not cancel an atom against its negation.
        index = np.int32 if max(2 * atom_count, len(literals), len(weights)) < 2**31 else np.int64
        pairs = owners[variable].astype(index, copy=False), literals[variable].astype(index, copy=False)
        table = sparse.csr_array((np.ones(len(pairs[0]), dtype=bool), pairs), shape=(len(weights), 2 * atom_count))
        lengths = np.diff(table.indptr)
        twins = np.flatnonzero((table.indices[1:] ^ table.indices[:-1]) == 1)
        rows = np.searchsorted(table.indptr, twins, side="right") - 1
        fates[rows[twins + 1 < table.indptr[rows + 1]]] = TRUE
        fates[owners[literals == TRUE]] = TRUE
        live = np.flatnonzero((fates == FALSE) & (lengths > 0))

        firsts = _first_equal_rows(table, live)
        kept = live[firsts == live]
        fates[kept] = np.arange(len(kept))
        fates[live] = fates[firsts]
        merged_hard = np.zeros(len(kept), dtype=bool)
        merged_hard[fates[live[hard[live]]]] = True
        merged_weights = np.where(merged_hard, 0.0, np.bincount(fates[live], weights[live], len(kept)))
        table = table if len(kept) == len(weights) else table[kept]
        signs = 1 - 2 * (table.indices & 1).astype(np.int8)
        matrix = sparse.csr_array((signs, table.indices >> 1, table.indptr), shape=(len(kept), atom_count))
        return Clauses(matrix, merged_weights, merged_hard), fates

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def atom_count(self) -> int:
        return int(self.matrix.shape[1])

    @property
    def starts(self) -> Ints:
        """Clause c has the literals from starts[c] up to starts[c + 1], in ascending order."""
        return self.matrix.indptr

    @property
    def atoms(self) -> Ints:
        """The atom of each literal."""
        return self.matrix.indices

    @property
    def literals(self) -> Ints:
        return 2 * self.atoms + (self.matrix.data < 0)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def owners(self) -> Ints:
        """The clause of each literal."""
        return np.repeat(np.arange(len(self), dtype=self.starts.dtype), self.lengths)

    @property
    def first_atoms(self) -> Ints:
        return self.atoms[self.starts[:-1]]

    def rows(self, chosen: Bools | Ints) -> Clauses:
        """Some of the clauses, over the same atoms."""
        if chosen.dtype == bool and chosen.all():
            return self
        return Clauses(self.matrix[chosen], self.weights[chosen], self.hard[chosen])

    def part(self, atoms: Bools) -> Clauses:
        """The clauses of these atoms, which must be whole components, with the atoms numbered afresh."""
        if atoms.all():
            return self
        inside = self.rows(atoms[self.first_atoms])
        numbers = (np.cumsum(atoms) - 1).astype(inside.atoms.dtype)
        shape = len(inside), int(atoms.sum())
        return replace(
            inside, matrix=sparse.csr_array((inside.matrix.data, numbers[inside.atoms], inside.starts), shape)
        )

    def substituted(self, images: Ints, atom_count: int) -> tuple[Clauses, Ints]:
        """Put the literal or constant images[a] in the place of each atom a. Returns as `build` does."""
        literals = images.astype(self.atoms.dtype)[self.atoms] ^ (self.matrix.data < 0)
        return Clauses.build(self.owners, literals, self.weights, self.hard, atom_count)

    @cached_property
    def components(self) -> Ints:
        """A label for each atom, from 0 upwards, that is the same for atoms linked through clauses."""
        lowest = lowest_connected(self.atom_count, np.repeat(self.first_atoms, self.lengths), self.atoms)
        return (np.cumsum(lowest == np.arange(self.atom_count)) - 1)[lowest]

    def occurrences(self) -> tuple[Ints, Ints]:
        """`starts` and `clauses` such that literal l stands in clauses[starts[l]:starts[l + 1]]."""
        by_literal = sparse.csr_array((self.matrix.data, self.literals, self.starts), (len(self), 2 * self.atom_count))
        transposed = by_literal.tocsc()
        return transposed.indptr, transposed.indices

    def satisfied(self, world: Bools) -> Bools:
        return np.bincount(self.owners[world[self.atoms] == (self.matrix.data > 0)], minlength=len(self)) > 0

    def costs(self, world: Bools) -> Floats:
        """What each clause costs: a positive weight if it is false, a negative one if true, infinity if hard."""
        false_cost = np.where(self.hard, np.inf, np.maximum(self.weights, 0))
        return np.where(self.satisfied(world), np.maximum(-self.weights, 0), false_cost)

    def soft_cost(self, world: Bools) -> float:
        return float(self.costs(world)[~self.hard].sum())


def _first_equal_rows(table: sparse.csr_array, rows: Ints) -> Ints:
    """For each of these rows, the first among them with the same columns."""
    sums = np.zeros(table.nnz + 1, dtype=np.uint64)
    np.cumsum(scrambled(np.arange(table.shape[1]))[table.indices], out=sums[1:])
    hashes = sums[table.indptr[rows + 1]] - sums[table.indptr[rows]]
    del sums
    order = np.argsort(hashes)
    edges = runs(hashes[order].view(np.int64))
    firsts = rows.copy()
    if len(edges) <= len(rows):
        firsts[order] = np.repeat(np.minimum.reduceat(rows[order], edges[:-1]), np.diff(edges))
        # Equal hashes are checked literal by literal; a collision merely leaves a row unmerged.
        lengths = np.diff(table.indptr)
        firsts = np.where(lengths[firsts] == lengths[rows], firsts, rows)
        copies = np.flatnonzero(firsts != rows)
        copy, places = ranges(table.indptr[rows[copies]], lengths[rows[copies]])
        shifts = table.indptr[firsts[copies]] - table.indptr[rows[copies]]
        collided = copies[copy[table.indices[places] != table.indices[places + shifts[copy]]]]
        firsts[collided] = rows[collided]
    return firsts


def with_short_clauses(clauses: Clauses, longest: int = LONGEST_CLAUSE) -> Clauses:
    """Put gates g1 = l0 v l1, g2 = g1 v l2, ... after the atoms; the last gate stands for the long clause."""
    long = np.flatnonzero(clauses.lengths > longest)
    if not len(long):
        return clauses
    literals, owners = clauses.literals, clauses.owners
    chain, places = ranges(clauses.starts[long] + 1, clauses.lengths[long] - 1)
    gates = 2 * (clauses.atom_count + np.arange(len(places)))
    left, right = np.where(places == clauses.starts[long][chain] + 1, literals[places - 1], gates - 2), literals[places]
    short = clauses.lengths[owners] <= longest
    first, second, third = (len(clauses) + np.arange(len(gates)) + i * len(gates) for i in range(3))
    pairs: list[tuple[Ints, Ints]] = [
        (owners[short], literals[short]),
        (long, gates[np.cumsum(clauses.lengths[long] - 1) - 1]),
        *((first, literal) for literal in (gates, left ^ 1)),
        *((second, literal) for literal in (gates, right ^ 1)),
        *((third, literal) for literal in (gates ^ 1, left, right)),
    ]
    weights = np.append(clauses.weights, np.zeros(3 * len(gates)))
    hard = np.append(clauses.hard, np.ones(3 * len(gates), dtype=bool))
    owners, literals = (joined([pair[side] for pair in pairs]) for side in (0, 1))
    return Clauses.build(owners, literals, weights, hard, clauses.atom_count + len(gates))[0]

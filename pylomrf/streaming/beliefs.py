"""Beliefs: all that the slices before a cut say about the atoms that they share with later ones.

Each slice is eliminated by itself, all of them at once, to a table from one boundary to the next. Multiplying
those in turn gives the belief at every cut. Atoms that nothing links have tables of their own.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pylomrf.arrays import Floats, Ints, joined, lowest_connected, positions_in, ranges, runs, starts_of
from pylomrf.errors import TooLargeError, listing
from pylomrf.inference.exact import Elimination
from pylomrf.network.clauses import Clauses
from pylomrf.network.reduce import ContradictionError
from pylomrf.streaming.slices import Slices, copies, stacked

MAX_BOUNDARY = 16  # atoms in one joint belief
MAX_BATCHED_BOUNDARY = 7  # a table between two larger boundaries costs more than a pass for each slice
ENTRIES_AT_ONCE = 1 << 20
INDEPENDENT = 1e-12  # log odds that vary by less are the same but for rounding


class Tables(NamedTuple):
    """Joint beliefs over equally many atoms, a row for each. atoms[:, j] is bit j of the index into `logs`."""

    cuts: Ints
    atoms: Ints
    logs: Floats  # the greatest in each row is 0

    def at(self, cut: int) -> "Tables":
        return Tables(*(column[self.cuts == cut] for column in self))


def as_clauses(tables: Sequence[Tables], atom_count: int) -> tuple[Clauses, Ints]:
    """For each entry of the tables a clause that is false just there; and the clauses' cuts."""
    parts, cuts = [], []
    for table in tables:
        rows, cells = np.nonzero(table.logs < 0)
        logs, size = table.logs[rows, cells], table.atoms.shape[1]
        signs = (1 - 2 * _bits(size)[cells]).astype(np.int8)
        entries = signs.ravel(), table.atoms[rows].ravel(), size * np.arange(len(rows) + 1)
        matrix = sparse.csr_array(entries, (len(rows), atom_count))
        parts.append(Clauses(matrix, np.where(np.isinf(logs), 0.0, -logs), np.isinf(logs)))
        cuts.append(table.cuts[rows])
    nothing = Clauses(sparse.csr_array((0, atom_count), dtype=np.int8), np.empty(0), np.empty(0, dtype=bool))
    return stacked([nothing, *parts]), joined(cuts)


def plan_exactly(clauses: Clauses, widest: int, sets: sparse.csr_array | None = None) -> Elimination:
    elimination = Elimination(clauses, sets=sets, whole=widest)
    if not elimination.narrow.all():
        raise TooLargeError("the atoms of one time point are too densely linked for exact inference; use infer")
    return elimination


def forward(
    slices: Slices, belief: list[Tables], first: int, last: int, names: Callable[[Ints], list[str]]
) -> Iterator[tuple[range, list[Tables]]]:
    """Given the belief at the first cut, those at every cut up to the last, some cuts at a time."""
    yield range(first, first + 1), belief
    length = last - first
    while first < last:
        stretch = _Stretch(slices, belief, first, min(first + length, last))
        length = stretch.stop - first
        if length > 1 and not stretch.is_cheap():
            length //= 2
            continue
        if len(crowd := stretch.largest_boundary()) > MAX_BOUNDARY:
            raise TooLargeError(
                f"{len(crowd):,} atoms at time {stretch.stop} depend on one another, and a stream carries a joint "
                f"belief over at most {MAX_BOUNDARY}; use infer, or link fewer of them: {listing(names(crowd))}"
            )
        found = stretch.beliefs()
        yield range(first + 1, stretch.stop + 1), found
        belief, first, length = separated([tables.at(stretch.stop) for tables in found]), stretch.stop, 2 * length


def separated(belief: Sequence[Tables]) -> list[Tables]:
    """The same belief, in which each atom that has become independent of the others has a table of its own."""
    found = [tables for tables in belief if tables.atoms.shape[1] == 1 and len(tables.cuts)]
    for tables in (tables for tables in belief if tables.atoms.shape[1] > 1):
        rows = np.arange(len(tables.cuts))
        loose = np.zeros(tables.atoms.shape, dtype=bool)
        peaks = tables.logs.argmax(axis=1)
        for bit in range(tables.atoms.shape[1]):
            cells = np.arange(tables.logs.shape[1])
            alone = tables.logs[rows[:, None], peaks[:, None] & ~(1 << bit) | np.array([0, 1 << bit])]
            others = tables.logs[rows[:, None], cells & ~(1 << bit) | (peaks[:, None] & 1 << bit)]
            product = alone[:, cells >> bit & 1] + others
            loose[:, bit] = np.isclose(tables.logs, product, INDEPENDENT, INDEPENDENT).all(axis=1)
            chosen = loose[:, bit]
            found.append(Tables(tables.cuts[chosen], tables.atoms[chosen, bit : bit + 1], alone[chosen]))
        for pattern in np.unique(loose[~loose.all(axis=1)], axis=0):
            chosen, kept = np.flatnonzero((loose == pattern).all(axis=1)), np.flatnonzero(~pattern)
            cells = _bits(len(kept)) @ (1 << kept) | (peaks[chosen, None] & ~np.sum(1 << kept))
            found.append(
                Tables(tables.cuts[chosen], tables.atoms[chosen][:, kept], tables.logs[chosen[:, None], cells])
            )
    return [tables for tables in found if len(tables.cuts)]


def _bits(size: int) -> Ints:
    """A row for each index into a table, with its bits from the lowest up."""
    return np.arange(1 << size)[:, None] >> np.arange(size) & 1


class _Stretch:
    """The slices from `first` up to `stop`, and their boundaries: one for each cut and connected component."""

    def __init__(self, slices: Slices, belief: list[Tables], first: int, stop: int):
        self.first, self.stop = first, stop
        carried, _ = as_clauses(belief, len(slices.times))
        _, rows = slices.between(np.array([first]), np.array([stop]))
        self._clauses = stacked([carried, slices.clauses.rows(rows)])
        self._widest = int(carried.lengths.max(initial=0))
        self._groups = np.append(np.zeros(len(carried), dtype=int), slices.slices[rows] - first)
        used, local = np.unique(self._clauses.atoms, return_inverse=True)
        owners, span = self._clauses.owners, max(len(used), 1)
        labels = lowest_connected(len(used), local[self._clauses.starts[:-1]][owners], local)

        # An atom is on the boundary from the cut after its first slice up to the cut at its own time.
        entered = np.full(len(used), stop - first)
        np.minimum.at(entered, local, self._groups[owners])
        members, cuts = ranges(entered + 1, np.minimum(slices.times[used], stop) - first - entered)
        keys = cuts * span + labels[members]
        order = np.argsort(keys, kind="stable")
        keys, self._members = keys[order], used[members[order]]
        # A boundary is followed by another, if only an empty one, so that a contradiction at its end shows.
        boundaries = np.unique(np.append(keys, keys[keys // span < stop - first] + span))
        self._cuts, self._owners = boundaries // span, np.searchsorted(boundaries, keys)
        self._previous = positions_in(boundaries, boundaries - span)
        self._next = positions_in(boundaries, boundaries + span)
        self._sizes = np.bincount(self._owners, minlength=len(boundaries))
        self._starts = starts_of(self._sizes)
        widths = np.zeros(span, dtype=np.int64)
        np.maximum.at(widths, boundaries % span, self._sizes)
        self._widths = widths[boundaries % span]  # all the tables of a component get one shape

    def is_cheap(self) -> bool:
        return bool(self._widths.max(initial=0) <= MAX_BATCHED_BOUNDARY and np.sum(4**self._widths) <= ENTRIES_AT_ONCE)

    def largest_boundary(self) -> Ints:
        return self._members[self._owners == self._sizes.argmax()] if len(self._sizes) else self._members

    def beliefs(self) -> list[Tables]:
        starts, entries = self._transitions()
        found = []
        for width in np.unique(self._widths).tolist():
            own = np.flatnonzero(self._widths == width)
            size = starts[own[0] + 1] - starts[own[0]]
            tables = entries[starts[own, None] + np.arange(size)].reshape(len(own), -1, 1 << width)
            previous = positions_in(own, self._previous[own])
            logs = np.full((len(own) + 1, 1 << width), -np.inf)
            logs[-1, 0] = 0.0  # stands for the boundary before a component's first
            before = logs[:, : tables.shape[1], None]
            for low, high in pairwise(runs(self._cuts[own]).tolist()):
                np.logaddexp.reduce(before[previous[low:high]] + tables[low:high], axis=1, out=logs[low:high])
            peaks = logs.max(axis=1, keepdims=True)
            if np.isinf(peaks).any():
                raise ContradictionError(0)
            logs = (logs - peaks)[:-1]
            for count in np.unique(self._sizes[own][self._sizes[own] > 0]).tolist():
                chosen = self._sizes[own] == count
                atoms = self._members[self._starts[own[chosen], None] + np.arange(count)]
                found.append(Tables(self.first + self._cuts[own[chosen]], atoms, logs[chosen, : 1 << count]))
        return found

    def _transitions(self) -> tuple[Ints, Floats]:
        """For each boundary, a table with a row for each state of the one before it. They lie end to end."""
        owners, cuts = self._owners, self._cuts[self._owners]
        places, going_on = 1 << np.arange(len(owners)) - self._starts[owners], self._next[owners] >= 0
        groups, atoms = np.append(cuts - 1, cuts[going_on]), np.append(self._members, self._members[going_on])
        clauses, numbers = copies(self._clauses, self._groups, groups, atoms)
        tables = np.append(owners, self._next[owners[going_on]])
        # What each atom adds to the index into its table when it is true.
        strides = np.zeros(clauses.atom_count, dtype=np.int64)
        np.add.at(strides, numbers, np.append(places, (places << self._widths[owners])[going_on]))
        starts = starts_of(1 << self._widths * (1 if self.stop - self.first == 1 else 2))
        entries = np.full(starts[-1], -np.inf)
        if clauses.atom_count:
            shape = len(self._sizes), clauses.atom_count
            sets = sparse.csr_array((np.ones(len(tables), dtype=bool), (tables, numbers)), shape)
            for rows, members, logs in plan_exactly(clauses, self._widest, sets).log_joints():
                entries[starts[rows, None] + strides[members[:, ::-1]] @ _bits(members.shape[1]).T] = logs
        return starts, entries

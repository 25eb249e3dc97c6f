"""The ground clauses of a stretch of time, sorted by the time points that they belong to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from pylomrf.arrays import Bools, Ints, RowIndex, joined, lowest_connected, ranges, starts_of
from pylomrf.grounding.database import Database
from pylomrf.grounding.grounder import ground_parts
from pylomrf.network.clauses import Clauses
from pylomrf.network.core import Network
from pylomrf.streaming.plan import Plan

FOREVER = 1 << 62  # the time of an atom without one, and the slice of a clause that holds at all times


@dataclass(frozen=True, eq=False)
class Slices:
    """Clause c belongs to the network from time point steps[c] on. slices[c] ascends, and is its earliest time.

    So an atom of time t stands in no clause of a later slice, and can be summed out together with slice t.
    """

    network: Network  # it names the atoms, and has these clauses without their marks
    slices: Ints
    steps: Ints
    times: Ints  # of the atoms

    @property
    def clauses(self) -> Clauses:
        return self.network.clauses

    def between(self, first: Ints, stop: Ints) -> tuple[Ints, Ints]:
        """The clauses in each of these ranges of slices, as `ranges` gives them."""
        starts = np.searchsorted(self.slices, first)
        return ranges(starts, np.searchsorted(self.slices, stop) - starts)


def ground_slices(plan: Plan, db: Database, first: int, checked: int) -> Slices:
    """The slices from `first` on. Facts that break a hard formula after the time point `checked` are reported."""
    parts = plan.triggers.parts(db.evidence, first)
    network = ground_parts(parts, db, plan.rewrites)
    clauses, (times, marks) = network.clauses, _times(network, plan)
    owners, own_times, real = clauses.owners, times[clauses.atoms], ~marks[clauses.atoms]
    slices, steps = np.full(len(clauses), FOREVER), np.full(len(clauses), -FOREVER)
    np.minimum.at(slices, owners, own_times)
    np.maximum.at(steps, owners, np.where(own_times == FOREVER, -FOREVER, own_times))
    if network.atoms.auxiliary_count:
        _keep_gates_together(network, slices, steps, times)

    empty = np.bincount(owners[real], minlength=len(clauses)) == 0
    if len(broken := np.flatnonzero(empty & clauses.hard & (steps > checked))):
        culprits = np.unique(network.sources[broken].indices).tolist()
        ground_parts([parts[number]._replace(marks=()) for number in culprits], db, plan.rewrites)
    useful = ~empty & (slices >= first) & (clauses.hard | (clauses.weights != 0))
    # A unit that comes later than its atom must wait, or it would change answers that precede it.
    prompt = steps[owners] <= np.where(own_times == FOREVER, -FOREVER, own_times)
    real, useful = _simplified(clauses, real, useful, prompt)
    rows = np.flatnonzero(useful)
    rows = rows[np.argsort(slices[rows], kind="stable")]
    starts = starts_of(np.bincount(owners[real], minlength=len(clauses)))
    matrix = sparse.csr_array((clauses.matrix.data[real], clauses.atoms[real], starts), clauses.matrix.shape)
    network = replace(network, clauses=replace(clauses, matrix=matrix).rows(rows), sources=network.sources[rows])
    return Slices(network, slices[rows], steps[rows], times)


def _times(network: Network, plan: Plan) -> tuple[Ints, Bools]:
    """The time of each atom, which for a mark is the step of its clauses; and which atoms are marks."""
    times, marks = np.full(len(network.atoms), FOREVER), np.zeros(len(network.atoms), dtype=bool)
    for signature, block in network.atoms.blocks.items():
        own = slice(network.atoms.spans[signature].start, network.atoms.spans[signature].stop)
        if ahead := plan.reach.ahead.get(signature):
            points = [domain.codes[column] for domain, column in zip(block.domains, block.columns, strict=True)]
            times[own] = (np.column_stack(points) + ahead).max(axis=1) if points else ahead[0]
            marks[own] = True
        elif places := plan.reach.places[signature]:
            times[own] = block.domains[places[0]].codes[block.columns[places[0]]]
    return times, marks


def _keep_gates_together(network: Network, slices: Ints, steps: Ints, times: Ints) -> None:
    """An auxiliary atom has no name to be carried under, so all its clauses get one slice and one step."""
    clauses, named = network.clauses, network.atoms.named_count
    gates = clauses.atoms >= named
    count = len(clauses) + network.atoms.auxiliary_count
    labels = lowest_connected(count, clauses.owners[gates], len(clauses) + clauses.atoms[gates] - named)
    own, earliest, latest = labels[: len(clauses)], np.full(count, FOREVER), np.full(count, -FOREVER)
    np.minimum.at(earliest, own, slices)
    np.maximum.at(latest, own, steps)
    slices[:], steps[:], times[named:] = earliest[own], latest[own], earliest[labels[len(clauses) :]]


def _simplified(clauses: Clauses, real: Bools, useful: Bools, prompt: Bools) -> tuple[Bools, Bools]:
    """The literals and clauses that are left once hard units with prompt literals have had their effect."""
    owners, literals = clauses.owners, clauses.literals
    lengths = np.bincount(owners[real], minlength=len(clauses))
    forced = np.zeros(2 * clauses.atom_count, dtype=bool)
    forced[literals[real & prompt & (useful & clauses.hard & (lengths == 1))[owners]]] = True
    satisfied = np.bincount(owners[forced[literals]], minlength=len(clauses)) > 0
    alive = real & ~forced[literals ^ 1]
    emptied = np.bincount(owners[alive], minlength=len(clauses)) == 0
    return np.where(emptied[owners], real, alive), useful & ~(satisfied & (lengths > 1))


def stacked(parts: Sequence[Clauses]) -> Clauses:
    """One set of clauses after another, over the atoms of the largest."""
    entries = joined([part.matrix.data for part in parts], np.int8), joined([part.atoms for part in parts])
    starts = starts_of(joined([part.lengths for part in parts]))
    matrix = sparse.csr_array((*entries, starts), (len(starts) - 1, max(part.atom_count for part in parts)))
    return Clauses(matrix, joined([part.weights for part in parts], float), joined([part.hard for part in parts], bool))


def copies(clauses: Clauses, groups: Ints, more_groups: Ints, more_atoms: Ints) -> tuple[Clauses, Ints]:
    """The clauses, with atoms of their own for each group; and the new numbers of some more atoms in some groups."""
    columns = np.append(groups[clauses.owners], more_groups), np.append(clauses.atoms, more_atoms)
    index = RowIndex(columns, [int(column.max(initial=0)) + 1 for column in columns], len(columns[0]))
    own, more = np.split(index.groups, [len(clauses.atoms)])
    matrix = sparse.csr_array((clauses.matrix.data, own, clauses.starts), (len(clauses), index.count))
    return replace(clauses, matrix=matrix), more

"""Removes the atoms that hard clauses fix, or make equal or opposite to another. The distribution is kept."""

from dataclasses import dataclass
from typing import SupportsInt

import numpy as np

from pylomrf.arrays import Floats, Ints, lowest_connected
from pylomrf.network.clauses import FALSE, TRUE, Clauses

MAX_ROUNDS = 40  # each round is valid by itself, so stopping early only leaves more to the engines


class ContradictionError(Exception):
    """The hard clauses cannot all hold in the component of this atom."""

    def __init__(self, atom: SupportsInt):
        super().__init__(atom)
        self.atom = int(atom)


@dataclass(frozen=True, eq=False)
class Reduction:
    """Smaller clauses, and the way back. Which atoms go depends on the hard clauses alone."""

    clauses: Clauses
    images: Ints  # for each original atom: a literal of the reduced clauses, TRUE or FALSE
    fates: Ints  # for each original clause: a row of the reduced clauses, TRUE or FALSE

    def restore(self, probabilities: Floats) -> Floats:
        """The original atoms' probabilities, given the reduced atoms'."""
        values = np.append(probabilities, 1.0)[self.images >> 1]
        return np.where(self.images & 1, 1 - values, values)

    def spread(self, values: Floats, fixed: float) -> Floats:
        """A quantity that negation does not change, for each original atom."""
        return np.append(values, fixed)[self.images >> 1]

    def original(self, atom: int) -> int:
        return int(np.argmax(self.images >> 1 == atom))


def reduce(clauses: Clauses) -> Reduction:
    done = Reduction(clauses, 2 * np.arange(clauses.atom_count), np.arange(len(clauses)))
    slow = False
    for _ in range(MAX_ROUNDS):
        current = done.clauses
        try:
            images = _equivalences(current, propagated(current) if slow else _units(current))
            survivors = images == 2 * np.arange(current.atom_count)
            if survivors.all():
                break
            numbers = np.append(np.cumsum(survivors) - 1, -1)
            images = 2 * numbers[images >> 1] + (images & 1)
            smaller, fates = current.substituted(images, int(survivors.sum()))
            if len(broken := np.flatnonzero(current.hard & (fates == FALSE))):
                raise ContradictionError(current.first_atoms[broken[0]])
        except ContradictionError as error:
            raise ContradictionError(done.original(error.atom)) from None
        # A whole-array round moves one step along a chain of implications; a queue follows it to the end.
        slow = smaller.atom_count > 0.9 * current.atom_count
        done = Reduction(
            smaller,
            np.append(images, TRUE)[done.images >> 1] ^ (done.images & 1),
            np.append(fates, [TRUE, FALSE])[done.fates],
        )
    return done


def _units(clauses: Clauses) -> Ints:
    """The literals of the hard unit clauses."""
    return clauses.literals[clauses.starts[:-1][clauses.hard & (clauses.lengths == 1)]]


def propagated(clauses: Clauses) -> Ints:
    """All the literals that unit propagation forces, each after those that it follows from."""
    queue = _units(clauses).tolist()
    if not queue:
        return np.empty(0, dtype=int)
    hard = clauses.rows(clauses.hard)
    first, holders = (array.data for array in hard.occurrences())  # memoryviews index much faster than arrays
    starts, literals, remaining = hard.starts.data, hard.literals.data, hard.lengths.data
    forced = set(queue)
    for literal in queue:
        for clause in holders[first[literal ^ 1] : first[(literal ^ 1) + 1]]:
            remaining[clause] -= 1
            if remaining[clause] == 1:
                for other in literals[starts[clause] : starts[clause + 1]]:
                    if other ^ 1 not in forced and other not in forced:
                        forced.add(other)
                        queue.append(other)
    return np.array(queue)


def _equivalences(clauses: Clauses, forced: Ints) -> Ints:
    """Each atom's image: TRUE or FALSE if it is forced, else the lowest literal that is equivalent to it."""
    literals = clauses.literals
    pairs = clauses.starts[:-1][clauses.hard & (clauses.lengths == 2)]
    left, right = literals[pairs].astype(np.int64), literals[pairs + 1].astype(np.int64)
    # The clauses a v b and !a v !b share a key, and together say that a is equivalent to !b.
    # The last bit tells the two apart, since a clause that merely stands twice says no such thing.
    span = 2 * clauses.atom_count
    keys = np.sort(((left >> 1) * span + (right ^ (left & 1))) * 2 + (left & 1))
    atoms, right = np.divmod(keys[1:][keys[1:] ^ keys[:-1] == 1] >> 1, max(span, 1))
    left = 2 * atoms
    labels = lowest_connected(span, np.concatenate([left, left ^ 1]), np.concatenate([right ^ 1, right]))
    true = np.zeros(span, dtype=bool)
    true[labels[forced]] = True
    positive, negative = labels[::2], labels[1::2]
    if (clash := (positive == negative) | (true[positive] & true[negative])).any():
        raise ContradictionError(int(np.argmax(clash)))
    return np.where(true[positive], TRUE, np.where(true[negative], FALSE, positive))

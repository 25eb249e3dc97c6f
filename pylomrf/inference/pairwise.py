"""The soft clauses of one and two literals as a polynomial, in which all clauses on a pair are one term."""

from typing import NamedTuple

import numpy as np

from pylomrf.arrays import Floats, Ints, sums_by
from pylomrf.network.clauses import Clauses


class Pairwise(NamedTuple):
    """Up to a constant, the log weight is sum(fields * x) + sum(couplings * x[left] * x[right])."""

    fields: Floats
    left: Ints
    right: Ints
    couplings: Floats


def pairwise_form(clauses: Clauses) -> Pairwise:
    count, signs = clauses.atom_count, clauses.matrix.data
    units, pairs = (np.flatnonzero(~clauses.hard & (clauses.lengths == length)) for length in (1, 2))
    fields = sums_by(clauses.first_atoms[units], clauses.weights[units] * signs[clauses.starts[units]], count)
    # A pair loses its weight times the product of its literals' falsities: 1 - x if positive, and x if negated.
    first, weights = clauses.starts[pairs], clauses.weights[pairs]
    for own, other in (first, first + 1), (first + 1, first):
        fields += sums_by(clauses.atoms[own], weights * signs[own] * (signs[other] > 0), count)
    keys = clauses.atoms[first].astype(np.int64) * count + clauses.atoms[first + 1]
    keys, inverse = np.unique(keys, return_inverse=True)
    couplings = sums_by(inverse, -weights * signs[first] * signs[first + 1], len(keys))
    left, right = np.divmod(keys[couplings != 0], max(count, 1))
    return Pairwise(fields, left, right, couplings[couplings != 0])

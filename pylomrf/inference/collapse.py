"""Sums out the hidden atoms that have few neighbours, so that the sampler need not move them.

An atom such as InitiatedAt pins its neighbours for as long as it is true. Summed out, it leaves only a soft pull.
"""

import numpy as np

from pylomrf.arrays import Bools, Ints, joined, ranges, sums_by
from pylomrf.inference.ordering import independent_atoms, neighbour_graph
from pylomrf.network.clauses import Clauses
from pylomrf.network.reduce import ContradictionError

MOST_NEIGHBOURS = 3
CELLS = 1 << MOST_NEIGHBOURS
ROUNDS = 3


def collapsed(clauses: Clauses, hidden: Bools) -> tuple[Clauses, Bools]:
    """Clauses over fewer atoms, which give those the same distribution; and which atoms they are."""
    kept = np.arange(clauses.atom_count)
    for turn in range(ROUNDS):
        eligible = hidden[kept]
        eligible[clauses.atoms[clauses.lengths[clauses.owners] > MOST_NEIGHBOURS + 1]] = False
        if not eligible.any():
            break
        graph = neighbour_graph(clauses.rows(clauses.lengths <= MOST_NEIGHBOURS + 1))
        chosen = independent_atoms(graph, eligible & (np.diff(graph.indptr) <= MOST_NEIGHBOURS), kept, turn)
        if not chosen.any():
            break
        links = graph[chosen].sorted_indices()
        try:
            clauses, kept = _summed_out(clauses, chosen, links.indptr, links.indices), kept[~chosen]
        except ContradictionError as error:
            raise ContradictionError(kept[error.atom]) from None
    return clauses, np.bincount(kept, minlength=len(hidden)) > 0


def _summed_out(clauses: Clauses, chosen: Bools, starts: Ints, near: Ints) -> Clauses:
    """The i-th chosen atom has the neighbours near[starts[i]:starts[i + 1]]. It is bit 0 of its table."""
    count, degrees = len(starts) - 1, np.diff(starts)
    tables, mentions = np.full(len(clauses), -1), chosen[clauses.atoms]
    tables[clauses.owners[mentions]] = (np.cumsum(chosen) - 1)[clauses.atoms[mentions]]
    gone, rest, tables = clauses.rows(tables >= 0), clauses.rows(tables < 0), tables[tables >= 0]
    keys = np.repeat(np.arange(count), degrees) * clauses.atom_count + near
    places = np.searchsorted(keys, tables[gone.owners] * clauses.atom_count + gone.atoms) - starts[tables[gone.owners]]
    bits = np.where(chosen[gone.atoms], 1, 2 << places)
    masks, patterns = (sums_by(gone.owners, part, len(gone)).astype(int) for part in (bits, bits * (gone.literals & 1)))
    clause, cell = np.nonzero((np.arange(2 * CELLS) & masks[:, None]) == patterns[:, None])
    losses = np.where(gone.hard, np.inf, gone.weights)[clause]
    scores = -sums_by(tables[clause] * 2 * CELLS + cell, losses, count * 2 * CELLS).reshape(count, CELLS, 2)
    sums = np.logaddexp(scores[..., 0], scores[..., 1])
    if (impossible := np.isinf(sums).all(axis=1)).any():
        raise ContradictionError(np.flatnonzero(chosen)[impossible.argmax()])

    # Each assignment to the neighbours gets the clause that it alone breaks. The commonest sum needs none.
    real = np.arange(CELLS) < 1 << degrees[:, None]
    repeats = ((sums[:, :, None] == sums[:, None]) & real[:, None]).sum(axis=2) * (real & np.isfinite(sums))
    usual = sums[np.arange(count), repeats.argmax(axis=1)]
    table, cell = np.nonzero(real & (sums != usual[:, None]))
    hard = np.isinf(sums[table, cell])
    owners, places = ranges(starts[table], degrees[table])
    literals = 2 * near[places] + (cell[owners] >> (places - starts[table[owners]]) & 1)
    literals = joined([rest.literals, literals])
    return Clauses.build(
        joined([rest.owners, len(rest) + owners]),
        2 * (np.cumsum(~chosen) - 1)[literals >> 1] + (literals & 1),
        np.append(rest.weights, np.where(hard, 0, usual[table] - sums[table, cell])),
        np.append(rest.hard, hard),
        clauses.atom_count - count,
    )[0]

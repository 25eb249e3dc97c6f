"""A world, with scores that stay current as atoms flip."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pylomrf.arrays import Floats, Ints
from pylomrf.inference.kernels.jit import inlined, kernel, unsigned
from pylomrf.network.clauses import Clauses

SOFT, HARD, WORK = 0, 1, 2

Bytes = NDArray[np.uint8]
Seed = NDArray[np.unsignedinteger[Any]]


class Graph(NamedTuple):
    """Clauses by row and by literal. Here a hard clause has weight 1, and counts in scores of its own kind.

    A flip visits the long clauses, of three or more literals, and takes the rest as couplings between atoms.
    """

    starts: Ints
    literals: Ints
    first: Ints  # literal l stands in the clauses holders[first[l]:first[l + 1]]
    holders: Ints
    first_long: Ints
    long_holders: Ints
    first_coupling: Ints  # by atom
    coupled: Ints  # twice the other atom, plus the kind
    couplings: Floats
    weights: Floats
    kinds: Bytes  # SOFT or HARD

    @staticmethod
    def of(clauses: Clauses) -> Graph:
        weights, count = np.where(clauses.hard, 1.0, clauses.weights), clauses.atom_count
        long, pairs = np.flatnonzero(clauses.lengths > 2), np.flatnonzero(clauses.lengths == 2)
        first_long, long_holders = clauses.rows(long).occurrences()
        own = np.append(clauses.starts[pairs], clauses.starts[pairs] + 1)
        other, pairs, signs = np.roll(own, len(pairs)), np.tile(pairs, 2), clauses.matrix.data
        cells = clauses.atoms[own], 2 * clauses.atoms[other] + clauses.hard[pairs]
        coupled = sparse.csr_array((-weights[pairs] * signs[own] * signs[other], cells), shape=(count, 2 * count))
        rows = clauses.starts, clauses.literals, *clauses.occurrences(), first_long, long[long_holders]
        numbers = (array.astype(np.int32) for array in (*rows, coupled.indptr, coupled.indices))
        return Graph._make([*numbers, coupled.data, weights, clauses.hard.astype(np.uint8)])


class State(NamedTuple):
    world: Bytes
    counts: Ints  # the true literals of each long clause
    critical: Ints  # the exclusive or of their atoms, so the one atom that a clause with count 1 hangs on
    gains: Floats  # [atom, kind]: how much flipping the atom would lower the cost
    totals: Floats  # the SOFT cost, the number of broken HARD clauses, and the WORK done so far
    seed: Seed

    @staticmethod
    def of(clauses: Clauses, *seeds: int) -> State:
        atoms, (counts, critical) = clauses.atom_count, np.zeros((2, len(clauses)), dtype=np.int32)
        seed = np.random.SeedSequence(seeds).generate_state(1, np.uint64)
        return State(np.zeros(atoms, dtype=np.uint8), counts, critical, np.zeros((atoms, 2)), np.zeros(3), seed)


@inlined
def uniform(seed: Seed) -> float:
    """The next number in [0, 1) from SplitMix64. Each chain has its own, so threads cannot change the answer."""
    seed[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (seed[0] ^ (seed[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@inlined
def between(seed: Seed, start: int, stop: int) -> int:
    return start + int(uniform(seed) * (stop - start))


@inlined
def logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


@inlined
def true_count(graph: Graph, state: State, clause: int) -> int:
    start, last = unsigned(graph.starts[clause]), unsigned(graph.starts[clause + 1] - 1)
    if last > start + 1:
        return state.counts[clause]
    one, other = graph.literals[start], graph.literals[last]
    count = (state.world[unsigned(one >> 1)] ^ one) & 1
    return count + ((state.world[unsigned(other >> 1)] ^ other) & (last > start))


@inlined
def is_broken(graph: Graph, state: State, clause: int) -> bool:
    """Whether the clause costs something: it is false, or it is true and its weight is negative."""
    return (true_count(graph, state, clause) == 0) != (graph.weights[clause] < 0)


@inlined
def flip(graph: Graph, state: State, atom: int) -> None:
    """Flip an atom. On exit the counts, the gains and the totals are all current again."""
    world, counts, critical, gains = state.world, state.counts, state.critical, state.gains
    rising, soft_gain, hard_gain = 2 * atom + world[atom], gains[atom, SOFT], gains[atom, HARD]
    start, stop = unsigned(graph.first_coupling[atom]), unsigned(graph.first_coupling[atom + 1])
    for place in range(start, stop):
        other, kind = unsigned(graph.coupled[place] >> 1), unsigned(graph.coupled[place] & 1)
        gains[other, kind] += graph.couplings[place] * (1.0 - 2.0 * (world[other] ^ world[atom]))
    for side in range(2):
        literal, change = rising ^ side, 1 - 2 * side
        for place in range(unsigned(graph.first_long[literal]), unsigned(graph.first_long[literal + 1])):
            clause = unsigned(graph.long_holders[place])
            others, rest = counts[clause] - side, critical[clause] ^ (atom * side)
            counts[clause] += change
            critical[clause] ^= atom
            if others == 1:
                gains[unsigned(rest), graph.kinds[clause]] += change * graph.weights[clause]
            elif others == 0:
                for member in range(graph.starts[clause], graph.starts[clause + 1]):
                    gains[unsigned(graph.literals[member] >> 1), graph.kinds[clause]] -= change * graph.weights[clause]
    world[atom] ^= 1
    gains[atom, SOFT], gains[atom, HARD] = -soft_gain, -hard_gain
    state.totals[SOFT] -= soft_gain
    state.totals[HARD] -= hard_gain
    state.totals[WORK] += 8 + (stop - start) + graph.first_long[2 * atom + 2] - graph.first_long[2 * atom]


@kernel
def rescore(graph: Graph, state: State) -> None:
    """Work out the counts, gains and costs of the world afresh, which also clears rounding errors."""
    for atom in range(len(state.world)):
        state.gains[atom, SOFT] = state.gains[atom, HARD] = 0.0
    state.totals[SOFT] = state.totals[HARD] = 0.0
    for clause in range(len(graph.weights)):
        count = critical = 0
        for place in range(graph.starts[clause], graph.starts[clause + 1]):
            literal = graph.literals[place]
            if state.world[literal >> 1] != literal & 1:
                count += 1
                critical ^= literal >> 1
        state.counts[clause], state.critical[clause] = count, critical
        kind, weight = graph.kinds[clause], graph.weights[clause]
        if is_broken(graph, state, clause):
            state.totals[kind] += abs(weight)
        if count == 1:
            state.gains[critical, kind] -= weight
        elif count == 0:
            for place in range(graph.starts[clause], graph.starts[clause + 1]):
                state.gains[graph.literals[place] >> 1, kind] += weight


@kernel
def decimate(graph: Graph, state: State, order: Ints, chances: Floats, queue: Ints) -> None:
    """Draw a world atom by atom, following the hard clauses' consequences. The scores are left stale."""
    unset, left = 2, state.counts
    for atom in range(len(order)):
        state.world[atom] = unset
    for clause in range(len(left)):
        left[clause] = graph.starts[clause + 1] - graph.starts[clause]
    for atom in order:
        if state.world[atom] != unset:
            continue
        state.world[atom] = uniform(state.seed) < chances[atom]
        queue[0], waiting = atom, 1
        while waiting:
            waiting -= 1
            falsified = 2 * queue[waiting] + state.world[queue[waiting]]
            for place in range(graph.first[falsified], graph.first[falsified + 1]):
                clause = graph.holders[place]
                left[clause] -= 1
                if left[clause] == 1 and graph.kinds[clause] == HARD:
                    for member in range(graph.starts[clause], graph.starts[clause + 1]):
                        literal = graph.literals[member]
                        if state.world[literal >> 1] == unset:
                            state.world[literal >> 1] = 1 - (literal & 1)
                            queue[waiting] = literal >> 1
                            waiting += 1

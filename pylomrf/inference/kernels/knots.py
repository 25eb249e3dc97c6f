"""Knots: sets of atoms so tightly constrained that their few joint values can be listed and drawn from."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pylomrf.arrays import Floats, Ints
from pylomrf.inference.kernels.jit import inlined, routine, unsigned
from pylomrf.inference.kernels.state import HARD, WORK, Bytes, Graph, State, flip, true_count, uniform
from pylomrf.network.clauses import Clauses

LARGEST_KNOT = 2048
ALWAYS_LISTED = 6  # atoms; in a larger knot, strong soft clauses are sliced so that they prune the list too
STRONG = 1.0

_FRESH, _WEIGHED, _REQUIRED, _RELEASED = range(4)
_UNSET = 2


class Knot(NamedTuple):
    """Working space. A local literal has an atom's position in `atoms` for its number."""

    atoms: Ints
    places: Ints  # each atom's position, or -1
    true_inside: Ints  # for each clause; these three are zero between calls
    open_inside: Ints
    roles: Bytes
    link_starts: Ints  # local literal l stands in the clauses links[link_starts[l]:link_starts[l + 1]]
    links: Ints
    values: Bytes
    drawn: Bytes
    trail: Ints
    branches: Ints  # the trail's length at each open decision
    branch_scores: Floats
    chances: Floats

    @staticmethod
    def of(clauses: Clauses) -> Knot:
        atoms, trail, branches = np.zeros((3, LARGEST_KNOT), dtype=np.int32)
        true_inside, open_inside = np.zeros((2, len(clauses)), dtype=np.int32)
        places, roles = np.full(clauses.atom_count, -1, dtype=np.int32), np.zeros(len(clauses), dtype=np.uint8)
        link_starts, links = np.zeros(2 * LARGEST_KNOT + 1, dtype=np.int32), np.empty(len(clauses.atoms), np.int32)
        (values, drawn), (scores, chances) = np.zeros((2, LARGEST_KNOT), dtype=np.uint8), np.zeros((2, LARGEST_KNOT))
        return Knot(
            atoms,
            places,
            true_inside,
            open_inside,
            roles,
            link_starts,
            links,
            values,
            drawn,
            trail,
            branches,
            scores,
            chances,
        )


@inlined
def include(knot: Knot, size: int, atom: int) -> int:
    """Add an atom to a knot of this size, and return the new size."""
    if knot.places[atom] >= 0 or size == LARGEST_KNOT:
        return size
    knot.atoms[size], knot.places[atom] = atom, size
    return size + 1


@routine
def redraw_knot(graph: Graph, state: State, knot: Knot, size: int, coldness: float) -> bool:
    """Redraw the included atoms given all others, set their `chances`, and empty the knot.

    If they have too many joint values, leave them as they are and return False. Whether that
    happens does not depend on their own values, so the move is valid either way.
    """
    _condition(graph, state, knot, size, coldness)
    listed = _draw(graph, state, knot, size, coldness)
    for link in range(knot.link_starts[2 * size]):
        knot.open_inside[knot.links[link]] = knot.roles[knot.links[link]] = 0
    for i in range(size):
        atom = knot.atoms[i]
        knot.places[atom] = -1
        if not listed:
            knot.chances[i] = state.world[atom]
        elif knot.drawn[i] != state.world[atom]:
            flip(graph, state, atom)
    return listed


@routine
def _condition(graph: Graph, state: State, knot: Knot, size: int, coldness: float) -> None:
    """Link the clauses that no atom outside satisfies, and give each its role."""
    _count_true(graph, state, knot, size, 1)
    count = 0
    for local in range(2 * size):
        literal = 2 * knot.atoms[local >> 1] + (local & 1)
        for place in range(graph.first[literal], graph.first[literal + 1]):
            clause = unsigned(graph.holders[place])
            knot.links[count] = clause
            count += true_count(graph, state, clause) == knot.true_inside[clause]
        knot.link_starts[local + 1] = count
        state.totals[WORK] += graph.first[literal + 1] - graph.first[literal]
    _count_true(graph, state, knot, size, 0)
    for link in range(count):
        clause = unsigned(knot.links[link])
        knot.open_inside[clause] += 1
        weight = coldness * graph.weights[clause]
        if graph.kinds[clause] == HARD:
            knot.roles[clause] = _REQUIRED
        elif knot.open_inside[clause] == 1:
            knot.roles[clause] = _WEIGHED
        elif knot.open_inside[clause] == 2 and size > ALWAYS_LISTED and weight >= STRONG:
            kept = true_count(graph, state, clause) > 0 and uniform(state.seed) >= math.exp(-weight)
            knot.roles[clause] = _REQUIRED if kept else _RELEASED


@routine
def _count_true(graph: Graph, state: State, knot: Knot, size: int, keep: int) -> None:
    """Count each clause's true literals in the knot, or with `keep` 0 clear the counts."""
    for i in range(size):
        literal = 2 * knot.atoms[i] + 1 - state.world[knot.atoms[i]]
        for place in range(graph.first[literal], graph.first[literal + 1]):
            clause = unsigned(graph.holders[place])
            knot.true_inside[clause] = keep * (knot.true_inside[clause] + 1)


@routine
def _draw(graph: Graph, state: State, knot: Knot, size: int, coldness: float) -> bool:
    """List the joint values by search with unit propagation, keeping one with a chance that follows its weight."""
    values, trail, left = knot.values, knot.trail, knot.open_inside
    for i in range(size):
        values[i], knot.chances[i] = _UNSET, 0.0
    length = done = depth = work = 0
    score, peak, total = 0.0, -np.inf, 0.0
    leaves_left = (1 << ALWAYS_LISTED) + 2 * size
    while leaves_left >= 0:
        alive = True
        while alive and done < length:
            falsified = trail[done] ^ 1
            done += 1
            work += 2 + knot.link_starts[falsified + 1] - knot.link_starts[falsified]
            for link in range(knot.link_starts[falsified], knot.link_starts[falsified + 1]):
                clause = unsigned(knot.links[link])
                left[clause] -= 1
                if left[clause] == 0:
                    alive &= knot.roles[clause] != _REQUIRED
                    score -= (knot.roles[clause] == _WEIGHED) * coldness * graph.weights[clause]
                elif left[clause] == 1 and knot.roles[clause] == _REQUIRED:
                    for member in range(graph.starts[clause], graph.starts[clause + 1]):
                        i, negated = knot.places[graph.literals[member] >> 1], graph.literals[member] & 1
                        if i >= 0 and values[i] == _UNSET:
                            values[i], trail[length] = 1 - negated, 2 * i + negated
                            length += 1
        if alive and length < size:
            i = trail[knot.branches[depth - 1]] >> 1 if depth else 0
            while values[i] != _UNSET:
                i += 1
            knot.branches[depth], knot.branch_scores[depth] = length, score
            values[i], trail[length] = 1, 2 * i
            depth, length = depth + 1, length + 1
            continue
        if alive:
            shrink = math.exp(peak - score) if score > peak else 1.0
            peak = max(peak, score)
            weight = math.exp(score - peak)
            total = total * shrink + weight
            chosen = uniform(state.seed) * total <= weight
            for i in range(size):
                knot.chances[i] = knot.chances[i] * shrink + weight * values[i]
                knot.drawn[i] = values[i] if chosen else knot.drawn[i]
        leaves_left -= 1
        if depth == 0:
            break
        depth -= 1
        while length > knot.branches[depth]:
            length -= 1
            values[trail[length] >> 1] = _UNSET
            if length < done:
                for link in range(knot.link_starts[trail[length] ^ 1], knot.link_starts[(trail[length] ^ 1) + 1]):
                    left[unsigned(knot.links[link])] += 1
        done, score = length, knot.branch_scores[depth]
        trail[length] ^= 1
        values[trail[length] >> 1] = 0
        length += 1
    state.totals[WORK] += work
    for i in range(size):
        knot.chances[i] /= total
    return leaves_left >= 0

"""One sweep: every kind of move once. Each move leaves the model's distribution as it is."""

from __future__ import annotations

from typing import NamedTuple

from pylomrf.arrays import Floats, Ints
from pylomrf.inference.kernels.jit import inlined, kernel, routine, whole
from pylomrf.inference.kernels.knots import ALWAYS_LISTED, Knot, include, redraw_knot
from pylomrf.inference.kernels.slices import Clusters, Features, slice_step
from pylomrf.inference.kernels.state import HARD, SOFT, WORK, Graph, State, between, flip, logistic, true_count, uniform
from pylomrf.inference.kernels.strands import Layer, Tables, redraw_strands

ALONE, PAIRED = 0, 1
FULL_CREDIT = 3
PAIRING_CHANCE = 0.125
ATOMS_PER_NEIGHBOURHOOD = 128
LARGEST_NEIGHBOURHOOD = 32


class Tangles(NamedTuple):
    """Where strong clauses are too loopy for one strand, and the groups of atoms to try as knots there."""

    atoms: Ints
    group_starts: Ints
    group_atoms: Ints
    member_starts: Ints  # for each atom, the groups that it is in
    member_groups: Ints
    strong_starts: Ints  # and its strong clauses
    strong_clauses: Ints


class Tally(NamedTuple):
    """Sums over sweeps of each atom's conditional chance: row 0 by single flips and strands, row 1 by knots."""

    sums: Floats
    spreads: Floats  # of chance * (1 - chance), which is larger for the estimate with less variance
    visits: Floats  # by knots
    clauses: Floats  # how often each clause was true; empty if nobody asks
    chances: Floats  # of the current sweep


@kernel
def sweep(
    graph: Graph,
    state: State,
    moves: tuple[Features, tuple[Layer, ...], Tangles],
    scratch: tuple[Clusters, Tables, Knot, Ints],
    tally: Tally,
    coldness: Floats,
    turn: int,
    adapting: bool,
) -> None:
    """Make a sweep for each coldness, the factor on the soft weights. The world must break no hard clause.

    The layers take turns. While `adapting`, groups that keep having too many joint values are tried no more.
    """
    features, layers, tangles = moves
    clusters, tables, knot, credits = scratch
    for cold in coldness:
        if cold == 1:
            slice_step(graph, state, features, clusters)
        _single_flips(graph, state, cold, tally.chances)
        turn += 1
        redraw_strands(graph, state, layers[turn % len(layers)], tables, cold, tally.chances)
        for atom in range(len(state.world)):
            _record(tally, 0, atom, tally.chances[atom])
        _groups(graph, state, tangles, knot, credits, cold, adapting, tally)
        if len(tangles.atoms):
            for _ in range(1 + len(tangles.atoms) // ATOMS_PER_NEIGHBOURHOOD):
                redraw_knot(graph, state, knot, _neighbourhood(graph, state, tangles, knot), cold)
        for clause in range(len(tally.clauses)):
            tally.clauses[clause] += true_count(graph, state, clause) > 0


@inlined
def _record(tally: Tally, row: int, atom: int, chance: float) -> None:
    tally.sums[row, atom] += chance
    tally.spreads[row, atom] += chance * (1 - chance)


@routine
def _single_flips(graph: Graph, state: State, coldness: float, chances: Floats) -> None:
    for atom in range(len(state.world)):
        chance = 0.0 if state.gains[atom, HARD] < 0 else logistic(coldness * state.gains[atom, SOFT])
        chances[atom] = 1 - chance if state.world[atom] else chance
        if uniform(state.seed) < chance:
            flip(graph, state, atom)
    state.totals[WORK] += 3 * len(state.world)


@routine
def _groups(
    graph: Graph,
    state: State,
    tangles: Tangles,
    knot: Knot,
    credits: Ints,
    coldness: float,
    adapting: bool,
    tally: Tally,
) -> None:
    """Redraw each group, and now and then a group together with a neighbouring one, which can swap values."""
    for group in range(len(credits)):
        for kind in range(2):
            if credits[group, kind] == 0 or (kind == PAIRED and uniform(state.seed) >= PAIRING_CHANCE):
                break
            size = _include_group(tangles, knot, whole(0), group)
            if kind == PAIRED:
                other = _neighbour(graph, state, tangles, knot.atoms[between(state.seed, 0, size)])
                first, last = tangles.member_starts[other], tangles.member_starts[other + 1]
                if first < last:
                    size = _include_group(tangles, knot, size, tangles.member_groups[between(state.seed, first, last)])
            listed = redraw_knot(graph, state, knot, size, coldness)
            if adapting:
                credits[group, kind] = min(credits[group, kind] + (1 if listed else -2), FULL_CREDIT)
                credits[group, kind] = max(credits[group, kind], 0)
            for i in range(size if kind == ALONE else 0):
                _record(tally, whole(1), knot.atoms[i], knot.chances[i])
                tally.visits[knot.atoms[i]] += 1


@routine
def _include_group(tangles: Tangles, knot: Knot, size: int, group: int) -> int:
    for place in range(tangles.group_starts[group], tangles.group_starts[group + 1]):
        size = include(knot, size, tangles.group_atoms[place])
    return size


@routine
def _neighbour(graph: Graph, state: State, tangles: Tangles, atom: int) -> int:
    clause = tangles.strong_clauses[between(state.seed, tangles.strong_starts[atom], tangles.strong_starts[atom + 1])]
    return graph.literals[between(state.seed, graph.starts[clause], graph.starts[clause + 1])] >> 1


@routine
def _neighbourhood(graph: Graph, state: State, tangles: Tangles, knot: Knot) -> int:
    """Include a random connected set of atoms, chosen without looking at the world, and return its size."""
    small = uniform(state.seed) < 0.5
    wanted = ALWAYS_LISTED if small else between(state.seed, ALWAYS_LISTED + 1, LARGEST_NEIGHBOURHOOD + 1)
    size = include(knot, whole(0), tangles.atoms[between(state.seed, 0, len(tangles.atoms))])
    for _ in range(8 * wanted):
        if size < wanted:
            size = include(knot, size, _neighbour(graph, state, tangles, knot.atoms[between(state.seed, 0, size)]))
    return size

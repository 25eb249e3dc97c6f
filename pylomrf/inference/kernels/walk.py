"""MaxWalkSAT's walk: repair broken clauses one flip at a time, hard ones first."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pylomrf.arrays import Ints
from pylomrf.inference.kernels.jit import kernel, routine, whole
from pylomrf.inference.kernels.state import HARD, SOFT, Bytes, Graph, State, between, flip, is_broken, uniform
from pylomrf.network.clauses import Clauses

LONGEST_EXCURSION = 200
LOOKS_PER_FLIP = 32


class Walk(NamedTuple):
    stacks: Ints  # [kind]: clauses that broke, some of which may hold again
    heights: Ints
    stacked: Bytes
    flipped_at: Ints
    trail: Ints  # the flips since the best world

    @staticmethod
    def of(clauses: Clauses) -> Walk:
        stacks, stacked = np.empty((2, len(clauses)), dtype=np.int32), np.zeros(len(clauses), dtype=np.uint8)
        trail = np.empty(LONGEST_EXCURSION, dtype=np.int32)
        return Walk(stacks, np.zeros(2, np.int64), stacked, np.empty(clauses.atom_count, np.int64), trail)


@kernel
def walk(graph: Graph, state: State, scratch: Walk, flips: int, tabu: int, greed: float, target: float) -> None:
    """Walk until no hard clause is broken and the cost is at most `target`, or the flips run out.

    Once a world is feasible, the walk makes excursions: it repairs one soft clause, then whatever that
    broke, and goes back if nothing came of it. So on exit the state is the best feasible world that was seen.
    """
    for atom in range(len(state.world)):
        scratch.flipped_at[atom] = -tabu - 1
    for clause in range(len(graph.weights)):
        if graph.kinds[clause] == HARD:
            _note(graph, state, scratch, clause)
    best = state.totals[SOFT] if state.totals[HARD] == 0 else np.inf
    length = steps_left = clock = 0
    while flips > 0:
        flips -= 1
        if best <= target and best < np.inf:
            break
        clock += 1
        clause = _draw(graph, state, scratch, HARD)
        if best < np.inf:
            clause = _draw(graph, state, scratch, SOFT) if clause < 0 else clause
            if clause < 0 or steps_left == 0:
                _go_back(graph, state, scratch, length)
                length, steps_left, clock = (
                    0,
                    int(LONGEST_EXCURSION ** (0.25 + 0.75 * uniform(state.seed) ** 2)),
                    clock + tabu,
                )
                clause, looked_at = _any_broken(graph, state)
                flips -= looked_at // LOOKS_PER_FLIP
                if clause < 0:
                    break
            steps_left -= 1
        atom = _repair(graph, state, scratch, clause, clock - tabu, uniform(state.seed) < greed)
        if atom < 0:
            continue
        flip(graph, state, atom)
        scratch.flipped_at[atom] = clock
        for place in range(graph.first[2 * atom], graph.first[2 * atom + 2]):
            _note(graph, state, scratch, graph.holders[place])
        if state.totals[HARD] == 0 and state.totals[SOFT] <= best:
            best, length = state.totals[SOFT], 0
        elif best < np.inf:
            scratch.trail[length] = atom
            length += 1
    _go_back(graph, state, scratch, length)


@routine
def _note(graph: Graph, state: State, scratch: Walk, clause: int) -> None:
    if is_broken(graph, state, clause) and not scratch.stacked[clause]:
        kind = graph.kinds[clause]
        scratch.stacks[kind, scratch.heights[kind]] = clause
        scratch.heights[kind] += 1
        scratch.stacked[clause] = 1


@routine
def _draw(graph: Graph, state: State, scratch: Walk, kind: int) -> int:
    """A random broken clause from a stack, or -1. A soft clause gets one turn; a hard one stays until it holds."""
    while scratch.heights[kind]:
        place = between(state.seed, 0, scratch.heights[kind])
        clause = scratch.stacks[kind, place]
        broken = is_broken(graph, state, clause)
        if kind == SOFT or not broken:
            scratch.heights[kind] -= 1
            scratch.stacks[kind, place] = scratch.stacks[kind, scratch.heights[kind]]
            scratch.stacked[clause] = 0
        if broken:
            return clause
    return -1


@routine
def _any_broken(graph: Graph, state: State) -> tuple[int, int]:
    """A broken clause, or -1, and how many were looked at. A prime stride reaches all, and does not linger."""
    count = len(graph.weights)
    clause, stride = between(state.seed, whole(0), count), 2_654_435_761 % max(count, 1)
    for step in range(count):
        if is_broken(graph, state, clause):
            return clause, step
        clause += stride - count * (clause + stride >= count)
    return -1, count


@routine
def _repair(graph: Graph, state: State, scratch: Walk, clause: int, tabu_from: int, greedy: bool) -> int:
    """An atom whose flip works towards the clause: the best, or a random one. -1 if all are tabu and it is soft."""
    chosen, ties, best = -1, 0, (-np.inf, -np.inf, -np.inf)
    for place in range(graph.starts[clause], graph.starts[clause + 1]):
        atom = graph.literals[place] >> 1
        allowed = scratch.flipped_at[atom] < tabu_from
        is_false = state.world[atom] == graph.literals[place] & 1
        if (is_false and graph.weights[clause] < 0) or not (allowed or graph.kinds[clause] == HARD):
            continue
        score = (1.0 * allowed, greedy * state.gains[atom, HARD], greedy * state.gains[atom, SOFT])
        if score > best:
            chosen, ties, best = atom, 1, score
        elif score == best:
            ties += 1
            chosen = atom if uniform(state.seed) * ties < 1 else chosen
    return chosen


@routine
def _go_back(graph: Graph, state: State, scratch: Walk, length: int) -> None:
    for step in range(length):
        flip(graph, state, scratch.trail[step])
    for kind in range(2):
        for place in range(scratch.heights[kind]):
            scratch.stacked[scratch.stacks[kind, place]] = 0
        scratch.heights[kind] = 0

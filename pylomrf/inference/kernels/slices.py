"""MC-SAT's step: keep some of the features that hold, and move within the worlds that satisfy them.

The clauses on each pair of atoms are first rewritten as one feature, "these two agree" or "these two
differ", plus unit weights. The kept pairs then bind atoms into clusters, which flip as wholes.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pylomrf.arrays import Floats, Ints, sums_by
from pylomrf.inference.kernels.jit import inlined, routine
from pylomrf.inference.kernels.state import HARD, WORK, Bytes, Graph, State, flip, is_broken, logistic, uniform
from pylomrf.inference.pairwise import pairwise_form
from pylomrf.network.clauses import Clauses


class Features(NamedTuple):
    pairs: Ints  # [pair]: two atoms, and 1 if the feature is that they differ
    pair_release: Floats  # e^-weight: the chance that a feature which holds is not kept
    longer: Ints  # the soft clauses of three or more literals
    longer_release: Floats
    fields: Floats  # each atom's unit weight

    @staticmethod
    def of(clauses: Clauses) -> Features:
        fields, left, right, couplings = pairwise_form(clauses)
        halves = couplings / 2  # J x y = J/2 [x = y] + J/2 (x + y) - J/2
        fields = fields + sums_by(left, halves, len(fields)) + sums_by(right, halves, len(fields))
        pairs = np.column_stack([left, right, halves < 0]).astype(np.int32)
        longer = np.flatnonzero(~clauses.hard & (clauses.lengths > 2))
        return Features(pairs, np.exp(-np.abs(halves)), longer, np.exp(-np.abs(clauses.weights[longer])), fields)


class Clusters(NamedTuple):
    roots: Ints
    following: Ints  # a ring through each cluster
    kept: Bytes

    @staticmethod
    def of(clauses: Clauses) -> Clusters:
        roots, following = np.empty((2, clauses.atom_count), dtype=np.int32)
        return Clusters(roots, following, np.zeros(len(clauses), dtype=np.uint8))


@routine
def slice_step(graph: Graph, state: State, features: Features, clusters: Clusters) -> None:
    roots, following, world = clusters.roots, clusters.following, state.world
    for atom in range(len(world)):
        roots[atom] = following[atom] = atom
    for pair in range(len(features.pairs)):
        left, right, differ = features.pairs[pair, 0], features.pairs[pair, 1], features.pairs[pair, 2]
        if (world[left] ^ world[right] == differ) & (uniform(state.seed) >= features.pair_release[pair]):
            left, right = _root(roots, left), _root(roots, right)
            if left != right:
                roots[max(left, right)] = min(left, right)
                following[left], following[right] = following[right], following[left]
    for number, clause in enumerate(features.longer):
        holds = not is_broken(graph, state, clause)
        clusters.kept[clause] = holds & (uniform(state.seed) >= features.longer_release[number])
    state.totals[WORK] += len(features.pairs) / 2 + len(features.longer) + 4 * len(world)

    for root in range(len(world)):
        if roots[root] != root or (following[root] == root and state.gains[root, HARD] < 0):
            continue
        gain, atom = 0.0, root
        while True:
            gain += -features.fields[atom] if world[atom] else features.fields[atom]
            atom = following[atom]
            if atom == root:
                break
        if uniform(state.seed) < logistic(gain):
            _flip_ring(graph, state, following, root)
            if state.totals[HARD] > 0 or (len(features.longer) and _leaves_slice(graph, state, clusters, root)):
                _flip_ring(graph, state, following, root)


@inlined
def _root(roots: Ints, atom: int) -> int:
    while roots[atom] != atom:
        roots[atom] = roots[roots[atom]]
        atom = roots[atom]
    return atom


@inlined
def _flip_ring(graph: Graph, state: State, following: Ints, root: int) -> None:
    atom = root
    while True:
        flip(graph, state, atom)
        atom = following[atom]
        if atom == root:
            return


@routine
def _leaves_slice(graph: Graph, state: State, clusters: Clusters, root: int) -> bool:
    atom = root
    while True:
        for place in range(graph.first[2 * atom], graph.first[2 * atom + 2]):
            if clusters.kept[graph.holders[place]] and is_broken(graph, state, graph.holders[place]):
                return True
        atom = clusters.following[atom]
        if atom == root:
            return False

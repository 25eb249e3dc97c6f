"""Markov chains over feasible worlds: MC-SAT runs them at the model's weights, MaxWalkSAT cools them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import numpy as np
from scipy import sparse

from pylomrf import machine, progress
from pylomrf.arrays import Bools, Floats, Ints
from pylomrf.inference.kernels.knots import LARGEST_KNOT, STRONG, Knot
from pylomrf.inference.kernels.slices import Clusters, Features
from pylomrf.inference.kernels.state import HARD, SOFT, WORK, Graph, State, decimate, rescore
from pylomrf.inference.kernels.strands import Layer, Tables
from pylomrf.inference.kernels.sweeps import FULL_CREDIT, Tally, Tangles, sweep
from pylomrf.inference.kernels.walk import Walk, walk
from pylomrf.inference.settings import Settings
from pylomrf.network.clauses import Clauses

Outcome = TypeVar("Outcome")

LITERALS_PER_CALL = 500_000  # a kernel cannot be interrupted, so each call is kept short
FLIPS_PER_CALL = 200_000


class Moves:
    """What all the chains on one network share. A clause is strong if its weight reaches a layer's threshold."""

    def __init__(self, clauses: Clauses, groups: sparse.csr_array, thresholds: Sequence[float], seed: int):
        self.clauses, self.graph, self.features = clauses, Graph.of(clauses), Features.of(clauses)
        strengths = np.where(clauses.lengths > 1, np.where(clauses.hard, np.inf, np.abs(clauses.weights)), -1)
        rng = np.random.default_rng(seed)
        choices = [strengths >= threshold for threshold in thresholds]
        # Growth along pairs alone follows a fluent through time, and spends no width on its ties to other fluents.
        choices.insert(1, (clauses.lengths == 2) & (strengths >= STRONG / 4))
        self.layers = tuple(Layer.grown(self.graph, strong, rng) for strong in choices)
        self.tangles = _tangles(
            clauses.rows(strengths >= STRONG), np.flatnonzero(strengths >= STRONG), groups, self.layers
        )


class Chain:
    def __init__(self, moves: Moves, settings: Settings, number: int, advance: progress.Advance = progress.unheard):
        self.moves, self.settings, self._advance = moves, settings, advance
        clauses = moves.clauses
        self.state, self._rng = State.of(clauses, settings.seed, number), np.random.default_rng([settings.seed, number])
        credits = np.full((len(moves.tangles.group_starts) - 1, 2), FULL_CREDIT, dtype=np.int32)
        self._scratch = Clusters.of(clauses), Tables.of(moves.layers), Knot.of(clauses), credits
        self._turn = number
        self.stopped = False

    @property
    def world(self) -> Bools:
        return self.state.world.astype(bool)

    @property
    def feasible(self) -> bool:
        return bool(self.state.totals[HARD] == 0)

    @property
    def work(self) -> float:
        return float(self.state.totals[WORK])

    @property
    def running(self) -> bool:
        return not self.stopped and self.settings.seconds_left > 0

    def reaches(self, cost: float) -> bool:
        return self.feasible and bool(self.state.totals[SOFT] <= cost)

    def start(self, flips: int) -> None:
        """Draw a world at random, and walk until it is feasible or the flips run out."""
        count = self.moves.clauses.atom_count
        chances = 0.5 + 0.4 * np.tanh(self.moves.features.fields)
        decimate(self.moves.graph, self.state, self._rng.permutation(count), chances, np.empty(count, dtype=np.int32))
        rescore(self.moves.graph, self.state)
        if not self.feasible:
            self.walk(flips, target=np.inf)

    def restart(self, world: Bools) -> None:
        self.state.world[:] = world
        rescore(self.moves.graph, self.state)

    def walk(self, flips: int, target: float) -> None:
        scratch, settings = Walk.of(self.moves.clauses), self.settings
        tabu = min(settings.tabu_length, 1 << 30)
        for done in range(0, flips, FLIPS_PER_CALL):
            if (done and not self.running) or self.reaches(target):
                break
            now = min(FLIPS_PER_CALL, flips - done)
            walk(self.moves.graph, self.state, scratch, now, tabu, float(settings.greedy_chance), float(target))

    def sweep(self, coldness: Floats, adapting: bool, count_clauses: bool = False) -> tuple[Tally, int]:
        """Sweep once at each coldness, and return the tally and the count: fewer if time is up, but at least one."""
        moves, count = self.moves, self.moves.clauses.atom_count
        sums, spreads = np.zeros((2, 2, count))
        tally = Tally(sums, spreads, np.zeros(count), np.zeros(len(moves.clauses) * count_clauses), np.empty(count))
        rescore(moves.graph, self.state)
        done, stride = 0, 1 + LITERALS_PER_CALL // (count + len(moves.graph.literals))
        shared = moves.features, moves.layers, moves.tangles
        while done < len(coldness) and (self.running or not done):
            now = coldness[done : done + stride].copy()
            sweep(moves.graph, self.state, shared, self._scratch, tally, now, self._turn + done, adapting)
            done += len(now)
            self._advance(len(now))
        self._turn += done
        return tally, done


def in_parallel(chains: Sequence[Chain], job: Callable[[Chain], Outcome]) -> list[Outcome]:
    """Do a job on every chain, on all cores. On Ctrl-C the chains stop at their next chance."""
    with ThreadPoolExecutor(min(machine.core_count(), len(chains))) as pool:
        try:
            futures = [pool.submit(copy_context().run, job, chain) for chain in chains]
            return [future.result() for future in futures]
        except BaseException:
            for chain in chains:
                chain.stopped = True
            pool.shutdown(cancel_futures=True)
            raise


def _tangles(strong: Clauses, numbers: Ints, groups: sparse.csr_array, layers: Sequence[Layer]) -> Tangles:
    """The atoms whose strong clauses reach beyond any one strand; as groups, each constant's and each long clause's."""
    labels = strong.components
    loose = np.bincount(labels) == 1
    for layer in layers:
        strands = np.full(strong.atom_count, -1)
        strands[layer.atoms] = np.repeat(np.arange(len(layer.bounds) - 1), np.diff(layer.bounds))
        leaders = np.zeros(len(loose), dtype=int)
        leaders[labels] = strands
        loose |= np.bincount(labels, (strands != leaders[labels]) | (strands < 0)) == 0
    tangled = ~loose[labels]
    incidence = strong.matrix.astype(bool)
    candidates = sparse.vstack([groups, incidence[strong.lengths > 3]], format="csr").multiply(tangled).tocsr()
    candidates.eliminate_zeros()
    sizes = np.diff(candidates.indptr)
    candidates = candidates[(sizes > 2) & (sizes <= LARGEST_KNOT // 2)].tocoo()
    rows = candidates.shape[0]
    distinct = Clauses.build(
        candidates.row, 2 * candidates.col, np.zeros(rows), np.zeros(rows, bool), strong.atom_count
    )[0]
    by_group, by_atom, by_member = distinct.matrix, incidence.tocsc(), distinct.matrix.tocsc()
    columns = (
        by_group.indptr,
        by_group.indices,
        by_member.indptr,
        by_member.indices,
        by_atom.indptr,
        numbers[by_atom.indices],
    )
    return Tangles._make(column.astype(np.int32) for column in (np.flatnonzero(tangled), *columns))

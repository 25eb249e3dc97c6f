"""Marginals by MC-SAT, with standard errors from several chains."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pylomrf import progress
from pylomrf.arrays import Bools, Floats
from pylomrf.errors import plural
from pylomrf.inference.chains import Chain, Moves, in_parallel
from pylomrf.inference.settings import DEFAULT_PRECISION, Settings
from pylomrf.network.clauses import Clauses

CHAINS = 8  # whatever the number of cores, so that the answer does not depend on it
BATCHES = 4  # for each chain
THRESHOLDS = (np.inf, 3.0, 1.0)
FIRST_BATCH, TRUSTED_BATCH = 8, 32  # sweeps; errors from shorter batches than the second may be too small
LEAST_BURN_IN, MOST_BURN_IN = 16, 100_000
WORK_BUDGET = 4e8  # roughly, visits to a literal, at the default precision
POOR_ERROR, POOR_BUDGET_FACTOR = 0.05, 16  # an answer this poor is worth a longer wait
# Ratios of the variance between chains to that within follow F(7, 24) if the chains mix.
SUSPICIOUS = 2.4  # passed by chance once in 20
DISAGREEMENTS = (25.0, 0.05), (5.0, 0.4)  # a ratio, with the range of the chains' means that makes it count


class Estimate(NamedTuple):
    probabilities: Floats
    errors: Floats
    disagreement: Floats  # the range of the chains' means where chance cannot explain it, and 0 elsewhere
    detail: str
    clauses: Floats  # the share of samples in which each clause is true, if they were counted


class _Sampler:
    """A chain and the means of its last batches of samples."""

    def __init__(self, chain: Chain, count_clauses: bool):
        self.chain, self._count_clauses = chain, count_clauses
        self.batches: list[Floats] = []
        self.lengths: list[int] = []
        self.clause_counts: Floats = np.zeros(len(chain.moves.clauses) * count_clauses)
        self._by_knots = np.zeros(0, dtype=bool)

    def burn_in(self, sweeps: int) -> None:
        """Cool to the model's weights, which keeps a chain out of deep but unlikely hollows, and then settle."""
        heaviest = np.abs(self.chain.moves.clauses.weights).max(initial=1.0)
        self.chain.sweep(np.geomspace(0.5 / heaviest, 1, sweeps // 2), adapting=True)
        tally, done = self.chain.sweep(np.ones(sweeps - sweeps // 2), adapting=True)
        self._by_knots = tally.spreads[1] * done > tally.spreads[0] * tally.visits

    def add_batch(self, sweeps: int) -> None:
        tally, done = self.chain.sweep(np.broadcast_to(1.0, sweeps), False, self._count_clauses)
        by_knots = self._by_knots & (tally.visits > 0)
        self.batches.append(np.where(by_knots, tally.sums[1] / np.maximum(tally.visits, 1), tally.sums[0] / done))
        self.lengths.append(done)
        self.clause_counts += tally.clauses

    def merge_batches(self) -> None:
        """Halve the number of batches. Longer batches are less correlated, so their errors are more honest."""
        pairs = list(zip(self.batches[::2], self.batches[1::2], self.lengths[::2], self.lengths[1::2], strict=True))
        self.batches = [(a * m + b * n) / (m + n) for a, b, m, n in pairs]
        self.lengths = [m + n for _, _, m, n in pairs]


def sample(
    clauses: Clauses,
    groups: sparse.csr_array,
    queried: Bools,
    settings: Settings,
    start: Callable[[list[Chain]], None],
    count_clauses: bool = False,
) -> Estimate:
    """Sample until the queried atoms' errors are small or the budget is spent. `start` makes chains feasible."""
    moves = Moves(clauses, groups, THRESHOLDS, settings.seed)
    length = math.ceil(settings.samples / (CHAINS * BATCHES)) if settings.samples else FIRST_BATCH
    burn_in = min(max(LEAST_BURN_IN, length), MOST_BURN_IN)

    with progress.task("Sampling", settings.samples and (burn_in + length * BATCHES) * CHAINS) as advance:
        chains = [Chain(moves, settings, number, advance) for number in range(CHAINS)]
        start(chains)
        samplers = {chain: _Sampler(chain, count_clauses) for chain in chains}
        in_parallel(chains, lambda chain: samplers[chain].burn_in(burn_in))
        while True:
            while len(samplers[chains[0]].batches) < BATCHES:
                in_parallel(chains, lambda chain: samplers[chain].add_batch(length))  # noqa: B023 (called at once)
            estimate = _pooled(list(samplers.values()))
            worst = 1.0 if estimate.disagreement[queried].any() else estimate.errors[queried].max(initial=0)
            precise = worst <= settings.precision
            if settings.seconds_left <= 0:
                return estimate._replace(detail=f"{estimate.detail}, stopped at the time limit")
            if settings.samples or (precise and length >= TRUSTED_BATCH):
                return estimate
            if 2 * sum(chain.work for chain in chains) > _budget(settings, worst):
                return estimate._replace(detail=estimate.detail + ", stopped at the work budget" * (not precise))
            for sampler in samplers.values():
                sampler.merge_batches()
            length *= 2


def _budget(settings: Settings, worst_error: float) -> float:
    if settings.time_limit:
        return math.inf
    scale = max(1, DEFAULT_PRECISION / settings.precision) ** 2
    return WORK_BUDGET * scale * (POOR_BUDGET_FACTOR if worst_error > POOR_ERROR else 1)


def _pooled(samplers: list[_Sampler]) -> Estimate:
    """The mean of all batches, with the error that their spread shows, or the chains' spread if that is telling."""
    lengths = np.array([sampler.lengths for sampler in samplers], dtype=float)
    means = np.array([np.average(s.batches, axis=0, weights=s.lengths) for s in samplers])
    mean = np.average(means, axis=0, weights=lengths.sum(axis=1))
    # The analysis of variance: each of these estimates the variance of one sample, if the chains mix.
    between = lengths.sum(axis=1) @ (means - mean) ** 2 / (CHAINS - 1)
    within = sum(n @ (np.array(s.batches) - m) ** 2 for s, m, n in zip(samplers, means, lengths, strict=True))
    pooled = (within + between * (CHAINS - 1)) / (lengths.size - 1)
    within /= lengths.size - CHAINS
    errors = np.sqrt(np.where(between > SUSPICIOUS * within, between, pooled) / lengths.sum())
    spread = np.ptp(means, axis=0)
    disagreement = spread * np.any([(between > f * within) & (spread > gap) for f, gap in DISAGREEMENTS], axis=0)
    detail = f"{plural(int(lengths.sum()), 'sample')} in {CHAINS} chains"
    clauses = np.sum([sampler.clause_counts for sampler in samplers], axis=0) / lengths.sum()
    return Estimate(mean.clip(0, 1), errors, disagreement, detail, clauses)

"""A ground network as a log-linear model, and a solver that answers for any weights."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pylomrf.arrays import Bools, Floats, Ints, joined, starts_of
from pylomrf.inference import wide
from pylomrf.inference.exact import Elimination
from pylomrf.inference.settings import Settings
from pylomrf.network.clauses import FALSE, TRUE, Clauses
from pylomrf.network.reduce import ContradictionError, reduce

# After a count for each learned weight come the score of everything that is not learned, and the wrong labels.
FIXED, LOSS = -2, -1
LEARNED = slice(FIXED)

CHAINS = 4
BURN_IN = 12


def extended(weights: Floats, loss: float = 0.0) -> Floats:
    """Learned weights, followed by those of the FIXED and LOSS counts."""
    return np.append(weights, [1.0, loss])


@dataclass(frozen=True, eq=False)
class Field:
    """A world's counts are `constant` plus the rows of `features` whose clauses it satisfies.

    Its score is its counts times the weights. The weights inside `clauses` are not used.
    """

    clauses: Clauses
    features: sparse.csr_array
    constant: Floats
    images: Ints  # for each atom that the field began with: a literal, TRUE or FALSE
    groups: sparse.csr_array  # a row for each constant, marking the atoms that mention it

    @staticmethod
    def stack(fields: Sequence[Field]) -> Field:
        """Independent worlds side by side. One elimination over all costs little more than over the longest."""
        if len(fields) == 1:
            return fields[0]
        firsts = starts_of(np.array([field.clauses.atom_count for field in fields]))
        matrix = sparse.csr_array(sparse.block_diag([field.clauses.matrix for field in fields], format="csr"))
        hard = joined([field.clauses.hard for field in fields], bool)
        return Field(
            Clauses(matrix, np.zeros(len(hard)), hard),
            sparse.vstack([field.features for field in fields], format="csr"),
            np.sum([field.constant for field in fields], axis=0),
            joined([f.images + 2 * first * (f.images >= 0) for f, first in zip(fields, firsts, strict=False)]),
            sparse.csr_array(sparse.block_diag([field.groups for field in fields], format="csr")),
        )

    def given(self, known: Bools, values: Bools) -> Field:
        """The field in which the known atoms have these values. They must break no hard clause by themselves."""
        images = clamping(known, values)
        return self._rewritten(*self.clauses.substituted(images, int((~known).sum())), images)

    def reduced(self) -> Field:
        reduction = reduce(self.clauses)
        return self._rewritten(reduction.clauses, reduction.fates, reduction.images)

    def counts(self, world: Bools) -> Floats:
        return self.constant + self.clauses.satisfied(world) @ self.features

    def restore(self, probabilities: Floats) -> Floats:
        """The probabilities of the atoms that the field began with."""
        values = np.append(probabilities, 1.0)[self.images >> 1]
        return np.where(self.images & 1, 1 - values, values)

    def _rewritten(self, clauses: Clauses, fates: Ints, images: Ints) -> Field:
        return Field(
            clauses,
            (merging(fates, len(clauses)).T @ self.features).tocsr(),
            self.constant + (fates == TRUE) @ self.features,
            np.append(images, TRUE)[self.images >> 1] ^ (self.images & 1),
            (self.groups @ merging(images >> 1, clauses.atom_count)).astype(bool),
        )


def clamping(known: Bools, values: Bools) -> Ints:
    """The images that put constants for the known atoms, and number the others afresh."""
    return np.where(known, np.where(values, TRUE, FALSE), 2 * (np.cumsum(~known) - 1))


def merging(targets: Ints, count: int) -> sparse.csr_array:
    """The matrix with a 1 at (i, targets[i]) wherever that is not negative."""
    kept = targets >= 0
    return sparse.csr_array(
        (np.ones(kept.sum()), targets[kept], starts_of(kept.astype(int))), shape=(len(targets), count)
    )


class Sample(NamedTuple):
    counts: Floats  # a row for each sampled world
    atoms: Floats  # the share of those in which each atom is true


class Solver:
    """Reduces and plans once. Narrow components are answered exactly, and wide ones by the other engines."""

    def __init__(self, field: Field, seed: int = 0):
        self.field = field.reduced()
        clauses = self.field.clauses
        self._elimination = Elimination(clauses)
        self._wide: Bools = ~self._elimination.narrow
        self.exact = not self._wide.any()
        self._seeds = np.random.default_rng(seed)
        if not self.exact:
            self._wide_clauses, self._groups = clauses.part(self._wide), self.field.groups[:, self._wide]
            self._wide_features = self.field.features[self._wide[clauses.first_atoms]]
            self._worlds: list[Bools] = []

    def best(self, weights: Floats) -> Bools:
        """A most probable world of the reduced field."""
        world = self._elimination.best(self.field.features @ weights)
        if not self.exact:
            world[self._wide] = wide.optimum(self._weighted(weights), self._groups, self._settings())[0]
        return world

    def best_counts(self, weights: Floats) -> Floats:
        return self.field.counts(self.best(weights))

    def sums(self, weights: Floats) -> tuple[float, Floats]:
        """The log partition and the expected counts, leaving out the wide components."""
        sums, constant = self._elimination.sums(self.field.features @ weights), self.field.constant
        chances = sums.clauses if self.exact else np.nan_to_num(sums.clauses)
        return sums.log_partition + float(constant @ weights), constant + chances @ self.field.features

    def marginals(self, weights: Floats, samples: int) -> Floats:
        """The probabilities of the atoms that the field began with."""
        atoms = self._elimination.sums(self.field.features @ weights).atoms
        if not self.exact:
            atoms[self._wide] = self.sample(weights, samples).atoms
        return self.field.restore(atoms)

    def sample(self, weights: Floats, samples: int) -> Sample:
        """Worlds of the wide components by MC-SAT. The chains go on from where the last call left them."""
        if self.exact:
            return Sample(np.zeros((1, len(weights))), np.zeros(0))
        from pylomrf.inference.chains import Chain, Moves, in_parallel
        from pylomrf.inference.mcsat import THRESHOLDS

        clauses, settings = self._weighted(weights), self._settings()
        moves = Moves(clauses, self._groups, THRESHOLDS, settings.seed)
        chains = [Chain(moves, settings, number) for number in range(CHAINS)]
        self._worlds = self._worlds or [wide.possible_world(clauses, settings)] * CHAINS

        def run(chain: Chain) -> Sample:
            chain.restart(self._worlds[chains.index(chain)])
            chain.sweep(np.ones(BURN_IN), adapting=True)
            counts, atoms = np.empty((samples // CHAINS, len(weights))), np.zeros(clauses.atom_count)
            for row in counts:
                tally, _ = chain.sweep(np.ones(1), adapting=False, count_clauses=True)
                row[:] = tally.clauses @ self._wide_features
                atoms += chain.world
            return Sample(counts, atoms / len(counts))

        parts = in_parallel(chains, run)
        self._worlds = [chain.world for chain in chains]
        return Sample(np.concatenate([part.counts for part in parts]), np.mean([p.atoms for p in parts], axis=0))

    def _weighted(self, weights: Floats) -> Clauses:
        clauses = self._wide_clauses
        return replace(clauses, weights=np.where(clauses.hard, 0.0, self._wide_features @ weights))

    def _settings(self) -> Settings:
        return Settings(seed=int(self._seeds.integers(1 << 31)))


def is_possible(field: Field) -> bool:
    """Whether the hard clauses can all hold."""
    try:
        clauses = field.clauses
        hard = replace(field, clauses=clauses.rows(clauses.hard), features=field.features[clauses.hard])
        Solver(hard).best(np.zeros(len(field.constant)))
    except ContradictionError:
        return False
    return True

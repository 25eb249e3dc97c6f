"""Maximum conditional likelihood with an L2 penalty, the hidden atoms being summed out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pylomrf import progress
from pylomrf.arrays import Bools, Floats, joined
from pylomrf.errors import warn
from pylomrf.learning.examples import Example
from pylomrf.learning.field import LEARNED, Field, Solver, extended
from pylomrf.learning.options import Options

FOLDS = 3
PENALTIES = 10.0 ** np.arange(3, -2.5, -0.5)  # the ladder that cross-validation walks
FIRST_PENALTY = 6  # the rung of 1, where it starts
WORTHWHILE = 0.002  # a smaller relative gain is noise, and no reason to move
FEWEST_LABELS = 4 * FOLDS  # with fewer, the penalty stays at 1
SAMPLES = 256  # in each round, where the network is wide
MAX_ROUNDS = 40
SETTLED_ROUNDS = 3
MAX_RUNS = 4
STILL = 0.1  # a run that moves no weight further confirms the one before it

Objective = Callable[[Floats], tuple[float, Floats]]


class Likelihood:
    """The log probability of the labels of some worlds: the log partition given them, less that without."""

    def __init__(self, examples: Sequence[Example], seed: int = 0):
        self._free = Solver(Field.stack([example.field for example in examples]), seed)
        self._clamped = Solver(Field.stack([example.clamped for example in examples]), seed)
        self.exact = self._free.exact and self._clamped.exact
        # Weights are scaled by a rough curvature, so that rare and frequent formulas converge together.
        self._sizes = self._free.field.features.power(2).sum(axis=0)[LEARNED]

    def loss(self, weights: Floats, l2: float) -> tuple[float, Floats]:
        """The penalised negative log likelihood and its gradient, leaving out the wide components."""
        (free, expected), (clamped, observed) = (s.sums(extended(weights)) for s in (self._free, self._clamped))
        return free - clamped + l2 * float(weights @ weights) / 2, (expected - observed)[LEARNED] + l2 * weights

    def maximise(self, start: Floats, l2: float, steps: int, rough: bool = False) -> list[Floats]:
        """The weights after each step; the last are the best."""
        scales = np.sqrt(np.sqrt(self._sizes) + l2 + 1e-3)
        with progress.task("Maximising the likelihood") as advance:

            def objective(weights: Floats) -> tuple[float, Floats]:
                advance(1)
                return self.loss(weights, l2)

            if self.exact:
                return _descend(objective, start, scales, steps, 1e-4 if rough else 1e-11)
            if rough:
                return list(self._by_sampling(objective, start, scales, min(steps, MAX_ROUNDS // 2), rough))
            return self._confirmed(objective, start, scales, steps)

    def _confirmed(self, exact: Objective, start: Floats, scales: Floats, steps: int) -> list[Floats]:
        """A run can stall far from the optimum, in boxes that its first swings shrank, so another follows it."""
        path = [start]
        for _ in range(MAX_RUNS):
            if (rounds := min(steps + 1 - len(path), MAX_ROUNDS)) <= 0:
                return path
            run = list(self._by_sampling(exact, path[-1], scales, rounds, rough=False))
            path += run[1:]
            if np.abs(run[-1] - run[0]).max() < STILL:
                return path
        if len(run) > MAX_ROUNDS + 1:
            warn(f"LIKELIHOOD stopped at {len(path) - 1} steps, before its sampled gradients settled")
        return path

    def _by_sampling(
        self, exact: Objective, start: Floats, scales: Floats, rounds: int, rough: bool
    ) -> Iterator[Floats]:
        """Samples give the wide log partition's gradient and curvature, and L-BFGS follows them within a box.

        The box of a weight halves when its step turns round, and doubles while the step is at its edge.
        """
        weights, last_step, radius = start, np.zeros(len(start)), np.full(len(start), 0.5)
        path, settled = [start], 0
        yield start
        for _ in range(rounds):
            free, clamped = (
                s.sample(extended(weights), SAMPLES).counts[:, LEARNED] for s in (self._free, self._clamped)
            )
            model = _Quadratic(weights, free.mean(axis=0) - clamped.mean(axis=0), free - free.mean(axis=0), exact)
            moved = _descend(model, weights, scales, 100, 1e-9, radius)[-1]
            gain, step = model(weights)[0] - model(moved)[0], moved - weights
            radius *= np.where(step * last_step < 0, 0.5, np.where(np.abs(step) > 0.99 * radius, 1.5, 1))
            weights, last_step = moved, step
            path.append(weights)
            yield weights
            # Sampling noise alone promises a gain of about one part in SAMPLES for each weight.
            settled += gain < (0.5 if rough else 0.05) + 2 * len(weights) / SAMPLES
            if settled == (1 if rough else SETTLED_ROUNDS):
                break
        yield np.mean(path[-(settled or max(len(path) // 4, 1)) :], axis=0)

    def brier_score(self, weights: Floats, scored: Bools, values: Bools) -> float:
        """The squared error of the probabilities that these atoms have when no label is given."""
        return float(((self._free.marginals(extended(weights), SAMPLES) - values)[scored] ** 2).sum())


@dataclass(frozen=True)
class _Quadratic:
    """The exact part of the loss, plus the sampled part to second order around `centre`."""

    centre: Floats
    slope: Floats
    deviations: Floats
    exact: Objective

    def __call__(self, weights: Floats) -> tuple[float, Floats]:
        value, gradient = self.exact(weights)
        step = weights - self.centre
        bend = (self.deviations @ step) @ self.deviations / len(self.deviations)
        return value + float((self.slope + bend / 2) @ step), gradient + self.slope + bend


def _descend(
    objective: Objective, start: Floats, scales: Floats, steps: int, tolerance: float, radius: Floats | None = None
) -> list[Floats]:
    from scipy.optimize import Bounds, minimize

    def scaled(point: Floats) -> tuple[float, Floats]:
        value, gradient = objective(point / scales)
        return value, gradient / scales

    path = [start]
    if steps:
        minimize(
            scaled,
            start * scales,
            jac=True,
            method="L-BFGS-B",
            bounds=None if radius is None else Bounds((start - radius) * scales, (start + radius) * scales),
            callback=lambda point: path.append(point / scales),
            options={"maxiter": steps, "maxcor": 40, "ftol": tolerance, "gtol": 1e-6},
        )
    return path


class _Fold(NamedTuple):
    training: Likelihood
    testing: Likelihood
    scored: Bools
    values: Bools


def cross_validated_l2(examples: Sequence[Example], start: Floats, options: Options) -> float:
    """The penalty whose weights best predict held-out labels: a walk from 1 in whichever direction helps."""
    if sum(int(example.known.sum()) for example in examples) < FEWEST_LABELS:
        return float(PENALTIES[FIRST_PENALTY])
    folds = list(_folds(examples, options.seed))
    convex = all(example.known.all() for example in examples)
    fitted: dict[int, list[Floats]] = {}
    scores: dict[int, float] = {}
    with progress.task("Cross-validating") as advance:

        def score(rung: int, neighbour: int) -> float:
            # With hidden atoms, weights that a strong penalty has flattened are a poor start.
            starts = fitted[neighbour] if neighbour in fitted and (convex or rung < neighbour) else [start] * len(folds)
            pairs = zip(folds, starts, strict=True)
            fitted[rung] = [f.training.maximise(s, PENALTIES[rung], options.iterations, True)[-1] for f, s in pairs]
            pairs = zip(folds, fitted[rung], strict=True)
            scores[rung] = sum(fold.testing.brier_score(weights, fold.scored, fold.values) for fold, weights in pairs)
            advance(1)
            return scores[rung]

        best = FIRST_PENALTY
        score(best, best)
        for direction in -1, 1:
            while (rung := best + direction) in range(len(PENALTIES)) and rung not in scores:
                if score(rung, best) >= (1 - WORTHWHILE) * scores[best]:
                    break
                best = rung
    return float(PENALTIES[best])


def _folds(examples: Sequence[Example], seed: int) -> Iterator[_Fold]:
    """Whole files are held out if there are enough; otherwise contiguous stretches of each, summed out in training."""
    whole = Likelihood(examples, seed) if len(examples) < FOLDS else None
    for fold in range(FOLDS):
        if whole is None:
            held = examples[fold::FOLDS]
            rest = [example for number, example in enumerate(examples) if number % FOLDS != fold]
            scored = [example.known for example in held]
        else:
            held, scored = examples, [e.known & ((e.places * FOLDS).astype(int) == fold) for e in examples]
            rest = [replace(e, known=e.known & ~out) for e, out in zip(examples, scored, strict=True)]
        values = joined([example.values for example in held], bool)
        yield _Fold(Likelihood(rest, seed), whole or Likelihood(held, seed), joined(scored, bool), values)

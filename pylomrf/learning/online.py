"""LoMRF's online learners, which update the weights once for each training file."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

import numpy as np

from pylomrf import progress
from pylomrf.arrays import Floats
from pylomrf.learning.examples import Example
from pylomrf.learning.field import FIXED, LEARNED, LOSS, Solver, extended
from pylomrf.learning.options import Options

HIDDEN_EPOCHS = 10  # one update cannot reach both ends of a chain of rules through a hidden atom

Update = Callable[[Floats, Floats], Floats]  # from the weights, and the true counts less the predicted ones


def true_counts(examples: Sequence[Example], written: Floats, seed: int) -> list[Floats]:
    """The counts of each labelled world, its hidden atoms being the most probable under the written weights."""
    return [
        example.field.counts(example.values)
        if example.known.all()
        else Solver(example.clamped, seed).best_counts(extended(written))
        for example in examples
    ]


def adagrad(examples: Sequence[Example], written: Floats, options: Options) -> Iterator[Floats]:
    """Duchi, Hazan and Singer's adaptive subgradient method, with an L1 penalty."""
    squares = np.zeros(len(written))

    def update(weights: Floats, gap: Floats) -> Floats:
        squares[:] += gap[LEARNED] ** 2
        spread = options.delta + np.sqrt(squares)
        rates = np.divide(options.eta, spread, out=np.zeros(len(spread)), where=spread > 0)
        moved = weights + rates * gap[LEARNED]
        return np.sign(moved) * np.maximum(0, np.abs(moved) - options.lambda_ * rates)

    return _passes(examples, written, options, update)


def cda(examples: Sequence[Example], written: Floats, options: Options) -> Iterator[Floats]:
    """Huynh and Mooney's coordinate dual ascent."""
    steps = count(1)

    def update(weights: Floats, gap: Floats) -> Floats:
        step, direction = next(steps), gap[LEARNED]
        shrunk = weights * (step - 1) / step
        if not direction.any():
            return shrunk
        shortfall = -options.loss_scale * gap[LOSS] - gap[FIXED] - shrunk @ direction
        return shrunk + min(1 / (options.sigma * step), shortfall / (direction @ direction)) * direction

    return _passes(examples, written, options, update)


def _passes(examples: Sequence[Example], written: Floats, options: Options, update: Update) -> Iterator[Floats]:
    epochs = options.epochs or (1 if all(example.known.all() for example in examples) else HIDDEN_EPOCHS)
    solvers = [Solver(example.field, options.seed) for example in examples]
    truths = true_counts(examples, written, options.seed)
    weights: Floats = np.zeros(len(written))
    with progress.task("Learning", epochs * len(examples)) as advance:
        for _ in range(epochs):
            for solver, truth in zip(solvers, truths, strict=True):
                weights = update(weights, truth - solver.best_counts(extended(weights, options.loss_augmented)))
                advance(1)
                yield weights

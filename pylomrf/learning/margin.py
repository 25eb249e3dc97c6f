"""Max-margin learning by the one-slack cutting plane of Joachims, Finley and Yu."""

from collections.abc import Iterator, Sequence

import numpy as np

from pylomrf import progress
from pylomrf.arrays import Floats
from pylomrf.errors import PylomrfError, warn
from pylomrf.learning.examples import Example
from pylomrf.learning.field import FIXED, LEARNED, LOSS, Field, Solver, extended
from pylomrf.learning.online import true_counts
from pylomrf.learning.options import Options
from pylomrf.learning.threads import one_blas_thread

PATIENCE = 50  # a cut that has been slack for so many rounds is forgotten


def max_margin(examples: Sequence[Example], written: Floats, options: Options) -> Iterator[Floats]:
    """Each round adds the cut `weights @ gap >= margin - slack` of the predicted worlds, and solves all cuts anew."""
    solver = Solver(Field.stack([example.field for example in examples]), options.seed)
    truth = np.sum(true_counts(examples, written, options.seed), axis=0)
    solve = least_l1 if options.l1_regularization else least_l2
    weights: Floats = np.zeros(len(written))
    slack = 0.0
    gaps, margins, idle = np.empty((0, len(written))), np.empty(0), np.empty(0)
    with one_blas_thread(), progress.task("Cutting planes") as advance:
        for _ in range(options.iterations):
            gap = truth - solver.best_counts(extended(weights, options.loss_augmented))
            wrong = -gap[LOSS]
            margin = (min(wrong, 1) if options.non_margin_rescaling else options.loss_scale * wrong) - gap[FIXED]
            if margin - weights @ gap[LEARNED] <= slack + options.epsilon:
                return
            kept = idle < PATIENCE
            gaps, margins = np.vstack([gaps[kept], gap[LEARNED]]), np.append(margins[kept], margin)
            previous, weights = weights, solve(gaps, margins, options.c)
            shortfalls = margins - gaps @ weights
            previous_slack, slack = slack, max(float(shortfalls.max()), 0.0)
            idle = np.where(shortfalls < slack - options.epsilon, np.append(idle[kept], 0) + 1, 0)
            advance(1)
            yield weights.round(10)  # the solvers are no more precise
            if np.array_equal(weights, previous) and slack == previous_slack:
                return
    if options.iterations:
        warn(f"MAX_MARGIN stopped at {options.iterations:,} iterations, before it converged")


def least_l2(gaps: Floats, margins: Floats, cost: float) -> Floats:
    """The w that minimises |w|²/2 + cost * slack, where gaps @ w >= margins - slack and slack >= 0.

    For a given slack this is a least-distance program, which non-negative least squares solves (Lawson and Hanson,
    chapter 23). The best slack is 0, or else the one at which the multipliers add up to `cost`.
    """
    from scipy.optimize import nnls

    norms = np.maximum(np.linalg.norm(gaps, axis=1), 1.0)
    basis, normals = np.linalg.qr(gaps.T / norms)  # w lies in the span of the gaps, however many weights there are
    target = np.append(np.zeros(len(normals)), 1.0)

    def solved(slack: float) -> Floats | None:
        """None if a larger slack is better."""
        heights = (margins - slack) / norms
        shares = nnls(np.vstack([normals, heights]), target, maxiter=100 * len(heights))[0]
        room = 1 - heights @ shares
        return normals @ shares / room if room > 1e-12 and shares @ (1 / norms) <= cost * room else None

    if (best := solved(0.0)) is None:
        low, high, best = 0.0, float(margins.max()), np.zeros(len(normals))
        while high - low > 1e-12 * margins.max():
            middle = (low + high) / 2
            if (found := solved(middle)) is None:
                low = middle
            else:
                high, best = middle, found
    return basis @ best


def least_l1(gaps: Floats, margins: Floats, cost: float) -> Floats:
    """The same with the sum of |w|, as a linear program over the positive and negative parts of w."""
    from scipy.optimize import linprog

    count = gaps.shape[1]
    matrix = np.hstack([-gaps, gaps, -np.ones((len(gaps), 1))])
    solution = linprog(np.append(np.ones(2 * count), cost), matrix, -margins)
    if not solution.success:
        raise PylomrfError(f"the linear program for the weights failed: {solution.message}")
    return solution.x[:count] - solution.x[count:-1]

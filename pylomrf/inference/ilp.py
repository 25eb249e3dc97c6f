"""MAP as an integer program, solved by HiGHS.

Most clauses of a large network hold without being asked to, so rows join the program only once a
solution breaks them. The linear relaxation comes first: where it is integral, it is the optimum.
"""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property, partial
from threading import Thread
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse

from pylomrf import progress
from pylomrf.arrays import Bools, Floats, Ints, joined, ranges, sums_by
from pylomrf.inference.pairwise import pairwise_form
from pylomrf.inference.settings import Settings
from pylomrf.network.clauses import Clauses
from pylomrf.network.reduce import ContradictionError

TOLERANCE = 1e-6
ROWS_PER_ATOM = 5  # a program with no more rows than this starts with all of them
_OPTIMAL, _INFEASIBLE = 0, 2


class Budget(NamedTuple):
    """Counted in work, so that the answer does not depend on the machine."""

    linear_rows: float
    iterations: int
    integer_rows: float  # in all the components that need branching
    nodes: int


MODEST = Budget(linear_rows=30_000, iterations=15_000, integer_rows=1500, nodes=20)
GENEROUS = Budget(linear_rows=np.inf, iterations=2_000_000, integer_rows=np.inf, nodes=2000)


class Outcome(NamedTuple):
    world: Bools  # optimal where it is proven, and a guess elsewhere, which may break hard clauses
    proven: Bools
    bound: float  # no world costs less


class _Solution(NamedTuple):
    values: Floats
    optimal: bool
    bound: float  # on the objective


def optimise(clauses: Clauses, settings: Settings, modest: bool) -> Outcome:
    """Raises ContradictionError if it proves that the hard clauses cannot all hold."""
    budget = MODEST if modest else GENEROUS
    if settings.time_limit and not modest:
        budget = budget._replace(iterations=2**31 - 1, nodes=2**31 - 1)
    program, count = _program(clauses), clauses.atom_count
    nothing = np.zeros(count, dtype=bool)
    offset = clauses.soft_cost(nothing) - program.objective(_extended(clauses, nothing))
    labels = program.rows.components
    with progress.task("Solving the integer program") as advance:
        values, relaxed, bound = program.solve(settings, budget, advance, integral=False)
        proven = (np.bincount(labels, np.abs(values - values.round()) > TOLERANCE) == 0) & relaxed
        sizes = np.bincount(labels[program.rows.first_atoms[program.active]], minlength=len(proven))
        pending = np.flatnonzero(~proven & relaxed)
        pending = pending[np.argsort(sizes[pending], kind="stable")]
        for label in pending[np.cumsum(sizes[pending]) <= budget.integer_rows]:
            inside = labels == label
            part = program.part(inside)
            floor = part.objective(values[inside])
            try:
                values[inside], proven[label], better = part.solve(settings, budget, advance, integral=True)
            except ContradictionError:
                raise ContradictionError(inside.argmax()) from None
            bound += max(better - floor, 0)
    return Outcome(values[:count] > 0.5, proven[labels[:count]], max(float(bound + offset), 0.0))


@dataclass
class _Program:
    """Minimise prices @ x plus each soft row's weight times its shortfall. Soft rows have positive weights."""

    prices: Floats
    rows: Clauses
    active: Bools

    def part(self, atoms: Bools) -> "_Program":
        return _Program(self.prices[atoms], self.rows.part(atoms), self.active[atoms[self.rows.first_atoms]])

    @cached_property
    def _needs(self) -> Floats:
        """A clause holds if its row of the matrix, times x, reaches this."""
        return 1 - sums_by(self.rows.owners, self.rows.matrix.data < 0, len(self.rows))

    def shortfalls(self, values: Floats) -> Floats:
        return np.maximum(self._needs - self.rows.matrix @ values, 0)

    def objective(self, values: Floats) -> float:
        return float(self.prices @ values + self.rows.weights @ self.shortfalls(values))

    def solve(self, settings: Settings, budget: Budget, advance: progress.Advance, integral: bool) -> _Solution:
        values = (self.prices < 0).astype(float)
        best, iterations = _Solution(values, False, float(self.prices @ values)), budget.iterations
        if not integral:
            self.active |= self.shortfalls(values) > TOLERANCE
        while self.active.sum() <= (budget.integer_rows if integral else budget.linear_rows):
            if settings.seconds_left <= 0 or iterations <= 0:
                break
            found, scale = self._run(settings, budget.nodes if integral else iterations, integral)
            advance(1)
            if found.status == _INFEASIBLE:
                raise ContradictionError(0)
            if found.x is None or not (integral or found.status == _OPTIMAL):
                break
            iterations -= 0 if integral else found.nit
            values = found.x[: len(self.prices)].round() if integral else found.x[: len(self.prices)]
            best = _Solution(values, False, max(best.bound, (found.mip_dual_bound if integral else found.fun) * scale))
            broken = ~self.active & (self.shortfalls(values) > TOLERANCE)
            if found.status != _OPTIMAL or not broken.any():
                return best._replace(optimal=found.status == _OPTIMAL)
            self.active |= broken
        return best

    def _run(self, settings: Settings, limit: int, integral: bool) -> tuple[Any, float]:
        """HiGHS's result on the active rows, and the factor by which its objective was scaled down."""
        rows = self.rows.rows(self.active)
        slacks = sparse.eye_array(len(rows), format="csc")[:, ~rows.hard]
        matrix, needs = sparse.hstack([rows.matrix, slacks], format="csr"), self._needs[self.active]
        prices = np.append(self.prices, rows.weights[~rows.hard])
        # HiGHS's tolerances are absolute, so tiny weights would vanish.
        scale = min(float(np.median(np.abs(prices[prices != 0]))), 1.0) if prices.any() else 1.0
        options: dict[str, float] = {"time_limit": max(settings.seconds_left, 0.01)}
        if integral:
            kinds = np.arange(len(prices)) < len(self.prices)
            options |= {"node_limit": limit, "mip_rel_gap": 0}
            run = partial(optimize.milp, integrality=kinds, constraints=(matrix, needs, np.inf))
        else:
            options |= {"maxiter": limit}
            run = partial(optimize.linprog, A_ub=-matrix, b_ub=-needs, method="highs-ds")
        return _interruptibly(partial(run, prices / scale, bounds=(0, 1), options=options)), scale


def _interruptibly(job: Callable[[], Any]) -> Any:
    """HiGHS does not heed Ctrl-C, so it runs in a thread that the process need not wait for."""
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future.result()


def _negative(clauses: Clauses) -> Ints:
    """The long clauses of negative weight. Each gets a variable that is at least each of its literals."""
    return np.flatnonzero((clauses.weights < 0) & (clauses.lengths > 2))


def _extended(clauses: Clauses, world: Bools) -> Floats:
    return np.append(world, clauses.satisfied(world)[_negative(clauses)]).astype(float)


def _program(clauses: Clauses) -> _Program:
    fields, left, right, couplings = pairwise_form(clauses)
    # J x y is J x and the clause !x v y if J is positive, and else the clause !x v !y; each has the weight |J|.
    fields += sums_by(left, np.maximum(couplings, 0), len(fields))
    plain = clauses.rows(clauses.hard | ((clauses.weights > 0) & (clauses.lengths > 2)))
    negative = _negative(clauses)
    switch, places = ranges(clauses.starts[negative], clauses.lengths[negative])
    pair_rows, switch_rows = len(plain) + np.arange(len(left)), len(plain) + len(left) + np.arange(len(places))
    owners = joined([plain.owners, pair_rows, pair_rows, switch_rows, switch_rows])
    switches = 2 * (clauses.atom_count + switch)
    literals = joined(
        [plain.literals, 2 * left + 1, 2 * right + (couplings < 0), switches, clauses.literals[places] ^ 1]
    )
    weights = joined([plain.weights, np.abs(couplings), np.zeros(len(places))], float)
    hard = joined([plain.hard, np.zeros(len(left), bool), np.ones(len(places), bool)], bool)
    rows = Clauses.build(owners, literals, weights, hard, clauses.atom_count + len(negative))[0]
    active = np.full(len(rows), len(rows) <= ROWS_PER_ATOM * rows.atom_count)
    return _Program(np.append(-fields, -clauses.weights[negative]), rows, active)

"""Weights for `InitiatedAt` and `TerminatedAt` rules, learned from one fluent's labels.

Under the Event Calculus axioms a step initiates the fluent, terminates it or leaves it alone, at odds of
e^a : e^b : 1, where a and b add up the weights of the rules that fire. The fluent's probability therefore follows
p[t] = initiated[t] + left_alone[t] * p[t - 1], which is what inference on the ground network gives.

The weights minimise the log loss of that probability at every labelled time point. The joint likelihood would
learn only from the few steps at which the label changes, and sensors answer to those changes late.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dtbtrs
from scipy.optimize import Bounds, minimize

from pylomrf import progress
from pylomrf.arrays import Bools, Floats

FOLDS = 5
AMPLE_LABELS, AMPLE_CHANGES = 20_000, 50  # once so many of both have been held out, the other folds are not tried
WEAKEST_PENALTY = 0.01
WORTHWHILE = 0.02  # the relative gain on held-out labels for which a weaker penalty, and so more rules, is accepted
BASE_PULL = 0.01  # the share of the penalty that holds the base rates near the labels' own rates of change
DOUBT = 1e-6  # no label counts as impossible
EXPENDABLE = 0.02  # the share of the rules' gain over the base rates that is given up for a shorter theory
LEAST_WEIGHT = 0.1
MAX_STEPS = 150
MAX_SCORE = 300.0  # keeps e^score finite during a line search


@dataclass(frozen=True, eq=False)
class Firings:
    """Which events happen when. A sensor shows few distinct sets of events, so each set is weighed only once."""

    sets: sparse.csr_array  # time points by sets
    members: sparse.csc_array  # sets by events

    @staticmethod
    def of(sensors: Iterator[Bools]) -> Firings:
        """From a table for each sensor, with a row for each time point and a column for each event."""
        codes, members, count = [], [], 0
        for table in sensors:
            packed = np.ascontiguousarray(np.packbits(table, axis=1))
            _, firsts, inverse = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True, return_inverse=True)
            codes.append(count + inverse.ravel().astype(np.int32))
            members.append(sparse.csr_array(table[firsts], dtype=float))
            count += len(firsts)
        cells = np.column_stack(codes).ravel()
        sets = sparse.csr_array((np.ones(len(cells)), cells, np.arange(0, len(cells) + 1, len(codes))))
        return Firings(sets, sparse.block_diag(members, format="csc"))

    def scores(self, weights: Floats) -> Floats:
        """For each time point, the sum of the weights of the events that happen."""
        return self.sets @ (self.members @ weights)

    def totals(self, values: Floats) -> Floats:
        """For each event, the sum of the values at the time points at which it happens."""
        members, sets = self._transposed
        return members @ (sets @ values)

    def only(self, events: Bools) -> Firings:
        """As if no other event ever happened."""
        return Firings(self.sets, (self.members @ sparse.diags_array(events.astype(float))).tocsc())

    @cached_property
    def _transposed(self) -> tuple[sparse.csr_array, sparse.csc_array]:
        return self.members.T, self.sets.T


@dataclass(frozen=True, eq=False)
class Transitions:
    """Weights have a row for the base rates and then one for each event; the columns initiate and terminate."""

    firings: Firings
    truth: Bools
    labelled: Bools
    costs: Floats  # for each event, of a unit of weight; infinite if it may have no rule

    @cached_property
    def changes(self) -> int:
        """How often the label changes, which is a better measure of the data than its length."""
        return max(int(np.count_nonzero(np.diff(self.truth[self.labelled]))), 1)

    @cached_property
    def prior(self) -> float:
        """The probability at the first time point."""
        return float((self.truth[self.labelled].sum() + 1) / (self.labelled.sum() + 2))

    @cached_property
    def blank(self) -> Floats:
        """No rules, and base rates at which the fluent changes as often as the label."""
        weights = np.zeros((1 + self.firings.members.shape[1], 2))
        weights[0] = np.log(self.changes / 2 / (self.labelled.sum() + 2) / np.array([1 - self.prior, self.prior]))
        return weights

    def probabilities(self, weights: Floats) -> Floats:
        return self._forward(*self._odds(weights))[0]

    def loss(self, weights: Floats) -> tuple[float, Floats]:
        """The mean log loss times the number of changes, and its gradient."""
        holds, initiated, terminated, bands = self._forward(*self._odds(weights))
        value, chances = self._log_loss(holds)
        # The transposed recurrence carries each label's pull back to the steps before it.
        pull = dtbtrs(bands, self._signed_shares / chances, uplo="L", trans="T", diag="U")[0]
        pull[0] = 0
        slopes = pull * initiated * (1 - holds), -pull * terminated * holds
        return value, np.column_stack([np.append(slope.sum(), self.firings.totals(slope)) for slope in slopes])

    def learn(self, penalty: float, start: Floats | None = None, least: float = 0.0) -> Floats:
        """A rule's weight w is never negative, and adds penalty * (cost * w + w²/2) to the loss.

        Rules whose weight in `start` is below `least` are dropped.
        """
        start = self.blank if start is None else start
        costs = np.vstack([[0, 0], np.where(start[1:] < least, np.inf, self.costs[:, None])])
        free = np.isfinite(costs)
        narrowed = replace(self, firings=self.firings.only(free[1:].any(axis=1)))
        is_rule = np.arange(free.sum()) >= 2
        centre, slopes, bends = self.blank[free], penalty * costs[free], penalty * np.where(is_rule, 1, BASE_PULL)

        def spread(point: Floats) -> Floats:
            weights = np.zeros(free.shape)
            weights[free] = point
            return weights

        def objective(point: Floats) -> tuple[float, Floats]:
            value, gradient = narrowed.loss(spread(point))
            offset = point - centre
            return value + float(offset @ (slopes + bends * offset / 2)), gradient[free] + slopes + bends * offset

        found = minimize(
            objective,
            start[free],
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(np.where(is_rule, 0, -np.inf), np.inf),
            options={"maxiter": MAX_STEPS, "ftol": 1e-5},
        )
        return spread(found.x)

    def pruned(self, penalty: float, start: Floats | None = None) -> Floats:
        """Drop the least useful rules for as long as the others can take over their work: a quarter, then a tenth."""
        weights = self.learn(penalty, start)
        limit = (1 - EXPENDABLE) * self._misfit(weights) + EXPENDABLE * self._misfit(self.blank)
        for part in 4, 10:
            while len(rules := np.argwhere(weights[1:] > 0)):
                events, effects = rules[np.argsort(self.worths(weights), kind="stable")[: len(rules) // part or 1]].T
                fewer = weights.copy()
                fewer[1 + events, effects] = 0
                fewer = self.learn(penalty, fewer, LEAST_WEIGHT)
                if self._misfit(fewer) > limit:
                    break
                weights = fewer
        while ((weights[1:] > 0) & (weights[1:] < LEAST_WEIGHT)).any():
            weights = self.learn(penalty, weights, LEAST_WEIGHT)
        return weights

    def worths(self, weights: Floats) -> Floats:
        """For each rule with a weight, how much the loss grows without it."""
        odds, firings, losses = self._odds(weights), self.firings.only(weights[1:].max(axis=1) > 0), []
        for event, effect in np.argwhere(weights[1:] > 0).tolist():
            fires = firings.scores(np.eye(1, len(weights) - 1, event)[0])
            without = odds.copy()
            without[effect] = odds[effect] * (1 + fires * np.expm1(-weights[1 + event, effect]))
            losses.append(self._log_loss(self._forward(*without)[0])[0])
        return np.array(losses) - self._misfit(weights)

    def folds(self) -> list[Bools]:
        """Contiguous stretches with equally many labels: neighbouring time points are too alike to be split."""
        numbers = (np.cumsum(self.labelled) - 1) * FOLDS // self.labelled.sum()
        needed = math.ceil(FOLDS * max(AMPLE_LABELS / self.labelled.sum(), AMPLE_CHANGES / self.changes))
        return [self.labelled & (numbers == fold) for fold in range(FOLDS)[-needed:]]

    @cached_property
    def _shares(self) -> Floats:
        return self.labelled * (self.changes / self.labelled.sum())

    @cached_property
    def _signed_shares(self) -> Floats:
        return np.where(self.truth, -self._shares, self._shares)

    def _misfit(self, weights: Floats) -> float:
        return self._log_loss(self.probabilities(weights))[0]

    def _log_loss(self, holds: Floats) -> tuple[float, Floats]:
        """Also the chance of each label."""
        chances = np.where(self.truth, holds, 1 - holds) + DOUBT
        return -float(np.log(chances) @ self._shares), chances

    def _odds(self, weights: Floats) -> list[Floats]:
        """Of initiating and of terminating at each step, against leaving the fluent alone."""
        return [np.exp(np.minimum(side[0] + self.firings.scores(side[1:]), MAX_SCORE)) for side in weights.T]

    def _forward(self, starts: Floats, stops: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The recurrence is a bidiagonal linear system, which LAPACK solves in one pass."""
        left_alone = 1 / (1 + starts + stops)
        initiated, terminated = starts * left_alone, stops * left_alone
        initiated[0] = self.prior
        bands = np.zeros((2, len(starts)), order="F")
        bands[1, :-1] = -left_alone[1:]
        return dtbtrs(bands, initiated, uplo="L", diag="U")[0], initiated, terminated, bands


class Trial(NamedTuple):
    """How a penalty fares when each fold is predicted by weights learned from the others."""

    penalty: float
    weights: list[Floats]  # for each fold
    probabilities: Floats  # NaN where no label was held out
    error: float  # the Brier score


def penalties(task: Transitions) -> list[float]:
    """From one that leaves hardly a rule, down by steps of a factor of three."""
    ladder = [float(f"{WEAKEST_PENALTY * 10 ** (rung / 2):.1g}") for rung in range(12)]
    return [penalty for penalty in reversed(ladder) if penalty <= max(task.changes / 100, 0.3)]


def cross_validate(task: Transitions, ladder: Sequence[float]) -> Trial:
    """Go down the ladder. Once the rules help, stop at a rung that is worse, or at the second that is no better.

    The best rung is then tried with pruning, as the final theory will be.
    """
    folds = task.folds()
    parts = [replace(task, labelled=task.labelled & ~held) for held in folds]
    with progress.task("Cross-validating", (len(ladder) + 1) * len(folds)) as advance:

        def tried(
            method: Callable[[Transitions, float, Floats], Floats], penalty: float, starts: list[Floats]
        ) -> Trial:
            weights, probabilities = [], np.full(len(task.truth), np.nan)
            for part, held, start in zip(parts, folds, starts, strict=True):
                weights.append(method(part, penalty, start))
                probabilities[held] = part.probabilities(weights[-1])[held]
                advance(1)
            error = float(np.nanmean((probabilities - task.truth) ** 2))
            return Trial(penalty, weights, probabilities, error)

        best = last = tried(Transitions.learn, ladder[0], [part.blank for part in parts])
        for penalty in ladder[1:]:
            stalled, last = last is not best, tried(Transitions.learn, penalty, last.weights)
            if last.error < (1 - WORTHWHILE) * best.error:
                best = last
            elif best.penalty != ladder[0] and (stalled or last.error > best.error):
                break
        return tried(Transitions.pruned, best.penalty, best.weights)

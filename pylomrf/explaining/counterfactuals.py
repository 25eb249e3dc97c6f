"""The atom's probability without each ground rule.

Every switch gets so heavy a weight against it that worlds with two rules out count for nothing beside worlds with
one. Then P(atom | this switch is true) is the counterfactual, and three passes of elimination give it for all rules.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from pylomrf import progress
from pylomrf.arrays import Floats, Ints
from pylomrf.errors import UnsatisfiableError
from pylomrf.explaining.explanation import Explanation, Influence
from pylomrf.explaining.switches import Switched
from pylomrf.inference.exact import Elimination
from pylomrf.inference.solve import marginals
from pylomrf.logic.syntax import Rule
from pylomrf.network.clauses import Clauses
from pylomrf.network.reduce import ContradictionError, reduce

LEAST_CHANGE = 1e-7  # the last digit of a result file
LEAST_SAMPLED_CHANGE = 0.002
LEAST_SHIFT = 0.1  # in log odds, which still tell the rules apart when an atom is all but certain
MOST_OF_ONE_CONSTRAINT = 3  # groundings of one hard formula, which often all have the same effect
NEARBY_CLAUSES = (4096, 1024, 256, 64, 16)
NEARBY_ENTRIES = 1 << 20


def with_influences(base: Explanation, switched: Switched, atom: int, top: int, options: dict[str, Any]) -> Explanation:
    switches = switched.candidates()
    reduction = reduce(switched.with_open(switches)[0])
    if (target := int(reduction.images[atom])) < 0:
        return base
    clauses, literals, engine = reduction.clauses, reduction.images[switches], options.get("engine", "auto")
    found = _log_odds(clauses, target, literals, np.inf) if base.exact or engine == "mcsat" else None
    searched_all = found is not None
    usual, odds = found or _nearby(clauses, target, literals)
    solve_again = not searched_all or engine == "mcsat"
    withouts = _probability(odds)
    changes = np.nan_to_num(np.abs(_probability(np.array(usual)) - withouts))
    shifts = np.nan_to_num(usual - odds) if np.isfinite(usual) and not base.forced else np.zeros(len(odds))
    order = np.lexsort((-np.abs(shifts).clip(max=1e9).round(9), -changes.round(12)))
    least = LEAST_CHANGE if base.exact else LEAST_SAMPLED_CHANGE
    order = order[((changes >= least) | (np.abs(shifts) >= LEAST_SHIFT))[order]]
    chosen = _leading(switched, switches[order], top)

    influences, exact = [], base.exact
    with progress.task("Taking rules out", len(chosen)) as advance:
        for switch in chosen:
            place = np.searchsorted(switches, switch)
            without, error = float(withouts[place]), 0.0
            shift = None if solve_again or base.forced or abs(odds[place]) == np.inf else float(shifts[place])
            with suppress(UnsatisfiableError):  # the evidence needs this rule, so there is no answer without it
                if solve_again:
                    result = marginals(replace(switched.without(switch), query=np.array([atom])), **options)
                    without, error, exact = float(result.array[0]), float(result.errors[0]), exact and result.exact
                influences.append(Influence(switched.rule(switch), without, base.value - without, error, shift))
            advance(1)
    influences.sort(key=lambda influence: -round(abs(influence.change), 12))
    unlisted = len(order) - len(chosen) if searched_all else 0
    return replace(base, influences=tuple(influences), searched_all=searched_all, exact=exact, unlisted=unlisted)


def _probability(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def _leading(switched: Switched, ranked: Ints, top: int) -> list[int]:
    chosen: list[int] = []
    uses: Counter[int] = Counter()
    for switch in ranked.tolist():
        sentence = switched.sentence(switch)
        uses[id(sentence)] += sentence.hard and not isinstance(sentence.content, Rule)
        if uses[id(sentence)] <= MOST_OF_ONE_CONSTRAINT:
            chosen.append(switch)
        if len(chosen) == top:
            break
    return chosen


def _log_odds(clauses: Clauses, target: int, switches: Ints, most_entries: float) -> tuple[float, Floats] | None:
    """The target literal's log odds, as it is and with each switch true; None if that is too dear.

    A switch that has no path to the target, or cannot be true alone, gets NaN.
    """
    inside = clauses.components == clauses.components[target >> 1]
    numbers, linked = np.cumsum(inside) - 1, np.append(inside, False)[switches >> 1]
    part, count = clauses.part(inside), int(inside.sum())
    literals = np.append(switches[linked], target)
    literals = 2 * numbers[literals >> 1] + (literals & 1)

    # No ratio of partition functions passes e^bound, so the scales of one rule out and two lie well apart.
    bound = np.abs(part.weights).sum() + count + 40
    units = np.append(literals ^ 1, literals[-1])  # against each switch; then one for each value of the target
    part, fates = Clauses.build(
        np.append(part.owners, len(part) + np.arange(len(units))),
        np.append(part.literals, units),
        np.concatenate([part.weights, np.full(len(units) - 2, 4 * bound), [0, 0]]),
        np.append(part.hard, np.zeros(len(units), dtype=bool)),
        count,
    )
    elimination = Elimination(part, sets=sparse.eye_array(count, format="csr")[np.unique(literals >> 1)])
    if not elimination.narrow.all() or elimination.entries > most_entries:
        return None

    def logs(certain: int | None) -> Floats:
        """The log probability of each literal, given that one clause holds."""
        table, weights = np.full((count, 2), -np.inf), part.weights.copy()
        if certain is not None:
            weights[certain] = np.inf
        with suppress(ContradictionError):
            for joints in elimination.log_joints(weights):
                table[joints.atoms[:, 0]] = joints.logs[:, ::-1]
        return table.ravel()

    usual = logs(None)
    false, true = (usual[unit] + logs(row)[literals[:-1]] for unit, row in zip(units[-2:], fates[-2:], strict=True))
    odds, possible = np.full(len(switches), np.nan), np.maximum(false, true) > -6 * bound
    odds[np.flatnonzero(linked)[possible]] = true[possible] - false[possible]
    odds[np.abs(odds) > 2 * bound] *= np.inf  # the other value needs a second rule out
    return float(usual[literals[-1]] - usual[literals[-1] ^ 1]), odds


def _nearby(clauses: Clauses, target: int, switches: Ints) -> tuple[float, Floats]:
    """The same figures in as large a neighbourhood of the target as is cheap. They only serve for ranking."""
    from scipy.sparse.csgraph import breadth_first_order

    incidence = clauses.matrix.astype(bool)
    graph = sparse.block_array([[None, incidence.T], [incidence, None]], format="csr")
    reached = breadth_first_order(graph, target >> 1, return_predecessors=False)
    ranks = np.full(graph.shape[0], np.inf)
    ranks[reached] = np.arange(len(reached))
    ranks[switches[switches >= 0] >> 1] = 0
    order = reached[reached >= clauses.atom_count] - clauses.atom_count
    order = order[np.argsort(np.maximum.reduceat(ranks[clauses.atoms], clauses.starts[:-1])[order], kind="stable")]
    for size in NEARBY_CLAUSES:
        if found := _log_odds(clauses.rows(order[:size]), target, switches, NEARBY_ENTRIES):
            return found
    return 0.0, np.full(len(switches), np.nan)

"""A result from elsewhere, held against our own answer for the same network."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from pylomrf.arrays import Bools, Ints
from pylomrf.checking.comparison import (
    DEFAULT_THRESHOLD,
    DEFAULT_TOLERANCE,
    Comparison,
    Missing,
    ResultLike,
    as_answers,
    check_options,
    compare,
)
from pylomrf.checking.costs import BrokenClause, Costs
from pylomrf.errors import InputError
from pylomrf.inference.results import Result, Task
from pylomrf.inference.solve import marginals, most_probable
from pylomrf.network.clauses import FALSE, TRUE, Clauses
from pylomrf.network.core import Network


def cross_check(
    result: ResultLike,
    network: Network,
    task: Task | None = None,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    threshold: float = DEFAULT_THRESHOLD,
    missing: Missing = "fail",
    **options: Any,
) -> Comparison:
    """Solve the network, and compare a result with that answer. For MAP the comparison has `costs`.

    Without a `task`, a result whose values are all written 1 or 0 is taken for MAP. The options are the engines'.
    """
    check_options(tolerance, threshold, missing)
    theirs = as_answers(result)
    if task not in (None, "marginal", "map"):
        raise InputError(f"task must be marginal or map, but is {task}")
    is_map = task == "map" or (task is None and theirs.binary and len(theirs.atoms) > 0)
    if is_map and len(odd := np.flatnonzero(theirs.values % 1)):
        row = int(odd[0])
        message = f"a MAP result has only 1 and 0, but {theirs.atoms[row]} is {theirs.values[row]:g}"
        raise InputError(message, theirs.where(row))
    ours = (most_probable if is_map else marginals)(network, **options)
    found = compare(
        replace(theirs, binary=is_map), ours.answers, tolerance=tolerance, threshold=threshold, missing=missing
    )
    return replace(
        found,
        names=(found.names[0], f"pylomrf's {'most probable world' if is_map else 'marginals'}"),
        notes=(*(f"   {line}" for line in ours.summary().splitlines()), *found.notes),
        costs=_costs(found, ours, options.get("seed", 0)) if is_map else None,
    )


def _costs(found: Comparison, ours: Result, seed: int) -> Costs:
    network, clauses = ours.network, ours.network.clauses
    given = dict(zip(found.atoms, found.first.tolist(), strict=True))
    values = np.array([given.get(atom, np.nan) for atom in ours.atoms])
    fixed, truths = network.query[~np.isnan(values)], values[~np.isnan(values)] > 0.5
    images = 2 * np.arange(len(network.atoms))
    images[fixed] = np.where(truths, TRUE, FALSE)

    def completed(goal: Clauses) -> tuple[Bools, bool]:
        """The best world that agrees with the result, and whether it is proven so."""
        rest = goal.substituted(images, goal.atom_count)[0]
        no_sources = sparse.csr_array((len(rest), len(network.formulas)))
        best = most_probable(replace(network, clauses=rest, sources=no_sources), seed=seed)
        world = best.world > 0.5
        world[fixed] = truths
        return world, best.exact

    # First break as few hard clauses as can be. Those without a given atom can all hold, as in our own world.
    hard = clauses.rows(clauses.hard)
    exposed = np.bincount(hard.owners[images[hard.atoms] < 0], minlength=len(hard)) > 0
    world, fewest = completed(replace(hard, weights=exposed.astype(float), hard=~exposed))
    broken = clauses.hard & ~clauses.satisfied(world)
    kept = clauses.rows(~broken)
    world, cheapest = completed(kept)
    proven = cheapest and (fewest or not broken.any())
    return Costs(float(kept.costs(world).sum()), ours.cost, _named(network, np.flatnonzero(broken)), proven, ours.exact)


def _named(network: Network, rows: Ints) -> list[BrokenClause]:
    hard_formulas = np.flatnonzero([formula.hard for formula in network.formulas])
    sources = network.sources[rows][:, hard_formulas]
    formulas = hard_formulas[sources.indices[sources.indptr[:-1]]].tolist()
    chosen = network.clauses.rows(rows)
    order = np.lexsort((chosen.matrix.data, chosen.owners))  # negative literals first, as in LoMRF
    pairs = zip(chosen.matrix.data[order].tolist(), network.atoms.names(chosen.atoms[order]), strict=True)
    literals = ["!" * (sign < 0) + name for sign, name in pairs]
    texts = (" v ".join(literals[start:stop]) for start, stop in pairwise(chosen.starts.tolist()))
    return [BrokenClause(text, network.formulas[number]) for text, number in zip(texts, formulas, strict=True)]

"""Answers for the components that elimination cannot afford. Each engine's imports wait until it runs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from pylomrf.arrays import Bools
from pylomrf.errors import UnsatisfiableError
from pylomrf.inference.results import Method
from pylomrf.inference.settings import Settings
from pylomrf.network.clauses import Clauses
from pylomrf.network.reduce import ContradictionError

if TYPE_CHECKING:
    from pylomrf.inference.chains import Chain
    from pylomrf.inference.mcsat import Estimate

START_FLIPS = 500_000


def estimate(
    clauses: Clauses, groups: sparse.csr_array, queried: Bools, settings: Settings, count_clauses: bool = False
) -> Estimate:
    """Marginals by MC-SAT. Each row of `groups` marks atoms that may be worth moving together."""
    from pylomrf.inference import mcsat
    from pylomrf.inference.chains import in_parallel

    def start(chains: list[Chain]) -> None:
        in_parallel(chains, lambda chain: chain.start(START_FLIPS + 10 * clauses.atom_count))
        found = [chain.world for chain in chains if chain.feasible] or [possible_world(clauses, settings)]
        for number, chain in enumerate(chains):
            if not chain.feasible:
                chain.restart(found[number % len(found)])

    return mcsat.sample(clauses, groups, queried, settings, start, count_clauses)


def possible_world(clauses: Clauses, settings: Settings) -> Bools:
    """Any world in which the hard clauses hold."""
    hard, nothing = clauses.rows(clauses.hard), np.zeros(clauses.atom_count, dtype=bool)
    if hard.satisfied(nothing).all():
        return nothing
    no_groups = sparse.csr_array((0, clauses.atom_count), dtype=bool)
    return optimum(hard, no_groups, Settings(seed=settings.seed, time_limit=settings.time_limit))[0]


def optimum(clauses: Clauses, groups: sparse.csr_array, settings: Settings) -> tuple[Bools, float, list[Method]]:
    """A feasible world of low cost, how far at most that is above the optimum, and how it was found."""
    world, proven = np.zeros((2, clauses.atom_count), dtype=bool)
    bound, methods = 0.0, []
    if settings.engine != "mws":
        from pylomrf.inference import ilp

        world, proven, bound = ilp.optimise(clauses, settings, modest=settings.engine != "ilp")
        methods += [Method("ilp", int(proven.sum()), True)] * bool(proven.any())
    if proven.all():
        return world, 0.0, methods
    rest = ~proven
    part = clauses.part(rest)
    remaining = settings.after_paying(clauses.soft_cost(world) - part.soft_cost(world[rest]))
    world[rest] = _searched(part, groups[:, rest], remaining, world[rest], rest)
    cost = float(clauses.costs(world).sum())
    gap = 0.0 if cost <= bound * (1 + 1e-9) else cost - bound if bound else np.inf
    detail = "where the ILP ran out of budget" if settings.engine == "ilp" else ""
    return world, gap, [*methods, Method("mws", int(rest.sum()), gap == 0, detail)]


def _searched(clauses: Clauses, groups: sparse.csr_array, settings: Settings, guess: Bools, atoms: Bools) -> Bools:
    from pylomrf.inference import maxwalksat

    def if_feasible(world: Bools) -> Bools | None:
        return world if clauses.satisfied(world)[clauses.hard].all() else None

    found = maxwalksat.search(clauses, groups, settings, None if settings.engine == "mws" else if_feasible(guess))
    if found is None:
        from pylomrf.inference import ilp

        # Proving that there is no feasible world makes a far better message, and in auto a world will do too.
        try:
            rescue = ilp.optimise(clauses.rows(clauses.hard), settings, modest=settings.engine == "mws").world
        except ContradictionError as error:
            raise ContradictionError(np.flatnonzero(atoms)[error.atom]) from None
        if settings.engine != "mws" and if_feasible(rescue) is not None:
            found = maxwalksat.search(clauses, groups, settings, rescue)
    if found is None:
        raise UnsatisfiableError(
            "found no world in which all the hard clauses hold, though there may be one; "
            "raise -maxFlips, -maxTries or --time-limit, or try --engine ilp"
        )
    return found

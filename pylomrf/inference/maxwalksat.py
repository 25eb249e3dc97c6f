"""MAP by local search: walk to a feasible world, anneal it, walk on, and combine the best parts of all tries."""

import numpy as np
from scipy import sparse

from pylomrf import progress
from pylomrf.arrays import Bools, lowest_connected, sums_by
from pylomrf.inference.chains import Chain, Moves, in_parallel
from pylomrf.inference.settings import Settings
from pylomrf.network.clauses import Clauses

TRIES = 4  # also how many run side by side
FLIPS_PER_ATOM = 50, 2000  # by default, in each try: the fewest and the most
LITERAL_VISITS = 8e6  # what decides between those
WALK_SHARE = 0.05  # of the flips, after annealing, which counts a flip for each atom that it visits
FEASIBILITY_FLIPS = 2_000_000  # by default, and spent only while a hard clause is broken
MOST_SWEEPS = 1_000_000
FROZEN = 1e7  # a coldness, relative to the weights, at which a redrawn block takes its best value


def flips_for(clauses: Clauses, settings: Settings) -> int:
    if settings.max_flips is not None:
        return settings.max_flips
    return int(clauses.atom_count * np.clip(LITERAL_VISITS / (len(clauses.atoms) + 1), *FLIPS_PER_ATOM))


def search(clauses: Clauses, groups: sparse.csr_array, settings: Settings, known: Bools | None = None) -> Bools | None:
    """The best feasible world found, if any. `known` is a feasible world to fall back on and to improve."""
    weights = np.abs(clauses.weights[~clauses.hard])
    light, typical, heavy = np.quantile(weights, [0.1, 0.5, 0.9]) if weights.any() else (1.0, 1.0, 1.0)
    moves = Moves(clauses, groups, (np.inf, 2 * typical, 0.0), settings.seed)
    flips, tries = flips_for(clauses, settings), TRIES if settings.max_tries is None else max(settings.max_tries, 1)
    sweeps = int(flips * (1 - WALK_SHARE)) // clauses.atom_count if weights.any() else 0
    cooling = np.geomspace(0.7 / heavy, 12 / max(light, typical / 20), min(sweeps, MOST_SWEEPS))
    cooling[-2 * len(moves.layers) :] = FROZEN / heavy

    def attempt(chain: Chain) -> None:
        chain.start(flips if settings.max_flips is not None else FEASIBILITY_FLIPS + flips)
        if not chain.feasible and known is not None:
            chain.restart(known)
        if chain.feasible and not chain.reaches(settings.target_cost):
            chain.sweep(cooling, adapting=True)
            chain.walk(flips - sweeps * clauses.atom_count, settings.target_cost)

    best = known
    with progress.task("Searching", tries * len(cooling)) as advance:
        for first in range(0, tries, TRIES):
            chains = [Chain(moves, settings, number, advance) for number in range(first, min(first + TRIES, tries))]
            in_parallel(chains, attempt)
            for world in (chain.world for chain in chains if chain.feasible):
                best = world if best is None else combined(clauses, best, world)
            if settings.seconds_left <= 0 or (best is not None and clauses.costs(best).sum() <= settings.target_cost):
                break
    return best


def combined(clauses: Clauses, first: Bools, second: Bools) -> Bools:
    """The best mixture of two feasible worlds: where they differ falls into regions that share no clause."""
    differs = first != second
    involved = differs[clauses.atoms]
    owners, atoms = clauses.owners[involved], clauses.atoms[involved]
    anchors = np.zeros(len(clauses), dtype=int)
    anchors[owners] = atoms
    regions = lowest_connected(clauses.atom_count, anchors[owners], atoms)
    savings = sums_by(regions[anchors], clauses.costs(first) - clauses.costs(second), clauses.atom_count)
    return np.where(savings[regions] > 0, second, first)

"""How inference would go about a network."""

from typing import NamedTuple

import numpy as np

from pylomrf.errors import InputError, listing, plural
from pylomrf.inference.exact import Elimination
from pylomrf.inference.results import Task
from pylomrf.inference.settings import Engine
from pylomrf.inference.solve import Split, marginals
from pylomrf.network.core import Network
from pylomrf.network.reduce import ContradictionError

# What each engine that can do a task runs on the atoms that elimination does not take.
_WIDE_METHODS: dict[str, dict[str, str]] = {
    "marginal": {"auto": "MC-SAT", "exact": "MC-SAT", "mcsat": "MC-SAT"},
    "map": {"auto": "ILP, then MaxWalkSAT", "exact": "ILP, then MaxWalkSAT", "mws": "MaxWalkSAT", "ilp": "ILP"},
}


class Plan(NamedTuple):
    """Counts are of what remains once hard clauses have fixed or merged atoms."""

    atoms: int
    clauses: int
    components: int
    largest: int  # the atoms of the largest component
    width: int  # of the components that are narrow enough to eliminate
    wide_atoms: int  # in the other components
    engines: dict[str, int]  # how many atoms each method would answer
    exact: bool  # the answer is sure to be exact, or proven optimal

    def lines(self) -> list[str]:
        sizes = f"{plural(self.atoms, 'atom')} and {plural(self.clauses, 'clause')}"
        parts = f" in {plural(self.components, 'component')}, the largest of {plural(self.largest, 'atom')}"
        width = str(self.width)
        if self.wide_atoms:
            rest = f"; {self.width} on the rest" * (self.wide_atoms < self.atoms)
            width = f"too great to eliminate {plural(self.wide_atoms, 'atom')}{rest}"
        engines = "; ".join(f"{plural(count, 'atom')} by {name}" for name, count in self.engines.items())
        return [
            f"Reduced: {sizes}{parts * bool(self.atoms)}",
            f"Width: {width}",
            f"Engine: {engines or 'nothing is unknown'}" + "; the answer will be exact" * self.exact,
        ]


def plan(network: Network, task: Task = "marginal", engine: Engine = "auto") -> Plan:
    """Reduce the network and find an elimination order, as inference does before it allocates anything."""
    if task not in _WIDE_METHODS:
        raise InputError(f"task must be marginal or map, but is {task}")
    if engine not in _WIDE_METHODS[task]:
        raise InputError(
            f"the engine {engine} cannot do {task} inference; choose one of {listing(_WIDE_METHODS[task])}"
        )
    try:
        split = Split(network, engine)
    except ContradictionError:
        marginals(network)  # stops at the same place, with an error that names the formulas
        raise
    elimination = split.elimination or Elimination(split.clauses)
    wide = int((split.wide & split.relevant if task == "marginal" else split.wide).sum())
    engines = {
        "hard clauses": len(network.atoms) - split.clauses.atom_count,
        "elimination": int((~split.wide).sum()),
        _WIDE_METHODS[task][engine]: wide,
    }
    sizes = np.bincount(split.clauses.components)
    return Plan(
        split.clauses.atom_count,
        len(split.clauses),
        len(sizes),
        int(sizes.max(initial=0)),
        elimination.width,
        int((~elimination.narrow).sum()),
        {name: count for name, count in engines.items() if count},
        not wide,
    )

"""Reduces a network, gives each component to an engine, and puts the answers together."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse

from pylomrf.arrays import Bools
from pylomrf.errors import InputError, TooLargeError, listing
from pylomrf.inference import wide
from pylomrf.inference.collapse import collapsed
from pylomrf.inference.conflict import contradiction
from pylomrf.inference.exact import Elimination
from pylomrf.inference.results import Method, Result
from pylomrf.inference.settings import Engine, Settings
from pylomrf.network.clauses import Clauses
from pylomrf.network.core import Network
from pylomrf.network.reduce import ContradictionError, reduce


def marginals(network: Network, engine: Engine = "auto", **options: Any) -> Result:
    """The probability of each query atom: exact where a component is narrow, sampled by MC-SAT elsewhere.

    `engine` is auto, exact or mcsat. The options are those of `Settings`: seed, samples, precision, time_limit.
    """
    settings = _settings(engine, ("auto", "exact", "mcsat"), "marginal inference", options)
    with _explaining(network):
        split = Split(network, engine)
        with split.naming(np.ones_like(split.wide)):
            values = split.elimination.sums().atoms if split.elimination else np.full(len(split.wide), np.nan)
        errors, disagreement, methods = np.zeros(len(values)), np.zeros(len(values)), split.methods
        if (idle := split.wide & ~split.relevant).any():
            with split.naming(idle):
                wide.possible_world(split.clauses.part(idle), settings)
        if (sampled := split.wide & split.relevant).any():
            atom_count = int(sampled.sum())
            with split.naming(sampled):
                part, kept = collapsed(split.clauses.part(sampled), ~split.queried[sampled])
            sampled[sampled] = kept
            with split.naming(sampled):
                estimate = wide.estimate(part, split.groups(sampled), split.queried[sampled], settings)
            values[sampled], errors[sampled], disagreement[sampled] = estimate[:3]
            methods.append(Method("mcsat", atom_count, False, estimate.detail))
    doubts = split.reduction.spread(disagreement, 0.0)[network.query]
    unmixed = network.query[np.argsort(-doubts, kind="stable")[: np.count_nonzero(doubts)]]
    world, world_errors = split.reduction.restore(values), split.reduction.spread(errors, 0.0)
    return Result(network, "marginal", world, world_errors, tuple(methods), tuple(network.atoms.names(unmixed)))


def most_probable(network: Network, engine: Engine = "auto", **options: Any) -> Result:
    """The most probable world: by elimination where a component is narrow, by ILP and MaxWalkSAT elsewhere.

    `engine` is auto, exact, mws or ilp. The options are those of `Settings`.
    """
    settings = _settings(engine, ("auto", "exact", "mws", "ilp"), "MAP inference", options)
    with _explaining(network):
        split = Split(network, engine)
        with split.naming(np.ones_like(split.wide)):
            values = split.elimination.best() if split.elimination else np.zeros_like(split.wide)
        methods, gap = split.methods, 0.0
        if split.wide.any():
            part = split.clauses.part(split.wide)
            if settings.target_cost:
                whole = network.clauses.soft_cost(split.reduction.restore(values.astype(float)) > 0.5)
                settings = settings.after_paying(whole - part.soft_cost(values[split.wide]))
            with split.naming(split.wide):
                values[split.wide], gap, used = wide.optimum(part, split.groups(split.wide), settings)
            methods += used
    world = split.reduction.restore(values.astype(float))
    return Result(network, "map", world, np.zeros(len(world)), tuple(methods), gap=gap)


class Split:
    """A reduced network, divided into the atoms that elimination answers and the `wide` rest."""

    def __init__(self, network: Network, engine: Engine = "auto"):
        self.network = network
        self.reduction = reduce(network.clauses.rows(network.hard | (network.weights != 0)))
        self.clauses = self.reduction.clauses
        count = self.clauses.atom_count
        self.queried = np.zeros(count + 1, dtype=bool)
        self.queried[self.reduction.images[network.query] >> 1] = True
        self.queried = self.queried[:count]
        self.elimination = Elimination(self.clauses, engine == "exact") if engine in ("auto", "exact") else None
        self.wide: Bools = ~self.elimination.narrow if self.elimination else np.ones(count, dtype=bool)
        if engine == "exact" and (stuck := self.wide & self.relevant).any():
            example = network.atoms[self.reduction.original(int(stuck.argmax()))]
            raise TooLargeError(
                f"{int(stuck.sum()):,} atoms, {example} among them, are too densely linked for exact inference "
                "in this machine's memory; the engine auto estimates those and is exact on the rest"
            )

    @property
    def relevant(self) -> Bools:
        """The atoms that have a path to a query atom."""
        labels = self.clauses.components
        return (np.bincount(labels, self.queried) > 0)[labels]

    @property
    def methods(self) -> list[Method]:
        """How the atoms that are not wide get their answers."""
        methods = [Method("reduction", len(self.network.atoms) - self.clauses.atom_count, True)]
        if self.elimination:
            methods.append(Method("exact", int((~self.wide).sum()), True, f"width {self.elimination.width}"))
        return [method for method in methods if method.atom_count]

    def groups(self, chosen: Bools) -> sparse.csr_array:
        """A row for each constant, which marks those of the chosen atoms that mention it."""
        constants, atoms = self.network.atoms.mentions()
        numbers = np.append(np.where(chosen, np.cumsum(chosen) - 1, -1), -1)[self.reduction.images[atoms] >> 1]
        kept = numbers >= 0
        shape = constants.max(initial=-1) + 1, int(chosen.sum())
        return sparse.csr_array((np.ones(kept.sum(), dtype=bool), (constants[kept], numbers[kept])), shape=shape)

    @contextmanager
    def naming(self, chosen: Bools) -> Iterator[None]:
        """Restate a contradiction among the chosen atoms in the network's own numbers."""
        try:
            yield
        except ContradictionError as error:
            raise ContradictionError(self.reduction.original(np.flatnonzero(chosen)[error.atom])) from None


def _settings(engine: Engine, allowed: tuple[str, ...], task: str, options: dict[str, Any]) -> Settings:
    if engine not in allowed:
        raise InputError(f"the engine {engine} cannot do {task}; choose one of {listing(allowed)}")
    return Settings(engine, **options)


@contextmanager
def _explaining(network: Network) -> Iterator[None]:
    try:
        yield
    except ContradictionError as error:
        raise contradiction(network, error.atom, is_impossible) from None


def is_impossible(clauses: Clauses) -> bool:
    """Whether a modest effort proves that these hard clauses cannot all hold."""
    try:
        reduced = reduce(clauses).clauses
        elimination = Elimination(reduced)
        elimination.best()
        if not elimination.narrow.all():
            from pylomrf.inference import ilp

            ilp.optimise(reduced.part(~elimination.narrow), Settings(), modest=True)
    except ContradictionError:
        return True
    return False

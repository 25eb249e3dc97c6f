"""Seeded random ground networks, and their answers by listing every world."""

from typing import NamedTuple

import numpy as np

import pylomrf
from pylomrf.network.clauses import Clauses


class Truth(NamedTuple):
    atoms: np.ndarray
    clauses: np.ndarray
    log_partition: float
    lowest_cost: float


def random_clauses(seed, atoms=12, count=30, longest=4, hard_share=0.15, scale=1.5):
    """Clauses with weights of both signs. The hard ones all hold in one planted world."""
    rng = np.random.default_rng(seed)
    planted, hard = rng.random(atoms) < 0.5, rng.random(count) < hard_share
    owners, literals = [], []
    for clause in range(count):
        members = rng.choice(atoms, min(rng.integers(1 + hard[clause], longest + 1), atoms), replace=False)
        negated = rng.random(len(members)) < 0.5
        if hard[clause]:
            negated[0] = not planted[members[0]]
        owners += [clause] * len(members)
        literals += list(2 * members + negated)
    weights = np.where(hard, 0, rng.normal(0.3 * scale, scale, count))
    return Clauses.build(np.array(owners), np.array(literals), weights, hard, atoms)[0]


def network_of(clauses):
    """A network with these clauses, whose atoms X(0), X(1), ... are all queried."""
    lines = [f"n = {{0,...,{clauses.atom_count - 1}}}", "X(n)"]
    for row, weight, hard in zip(clauses.matrix.toarray(), clauses.weights, clauses.hard, strict=True):
        text = " v ".join(f"{'!' * int(row[atom] < 0)}X({atom})" for atom in np.flatnonzero(row))
        lines.append(f"{text}." if hard else f"{float(weight)!r} {text}")
    return pylomrf.Model.parse("\n".join(lines)).ground(query="X/1")


def brute_force(clauses):
    worlds = (np.arange(2**clauses.atom_count)[:, None] >> np.arange(clauses.atom_count)) & 1
    signs = clauses.matrix.toarray().astype(float)
    true = worlds @ (signs > 0).T.astype(float) + (1 - worlds) @ (signs < 0).T.astype(float) > 0
    scores = np.where(true[:, clauses.hard].all(axis=1), true @ clauses.weights, -np.inf)
    chances = np.exp(scores - scores.max())
    total = chances.sum()
    lowest_cost = np.maximum(clauses.weights, 0).sum() - scores.max()
    return Truth(chances @ worlds / total, chances @ true / total, np.log(total) + scores.max(), lowest_cost)

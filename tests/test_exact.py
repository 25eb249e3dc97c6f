"""Reduction and elimination against brute force and closed forms."""

import math

import numpy as np
import pytest

import pylomrf
from pylomrf.inference import exact, ordering
from pylomrf.inference.exact import Elimination
from pylomrf.network.clauses import FALSE, TRUE, Clauses
from pylomrf.network.reduce import reduce
from tests.random_networks import brute_force, network_of, random_clauses


def assert_exact(clauses):
    truth, elimination = brute_force(clauses), Elimination(clauses)
    sums = elimination.sums()
    assert sums.atoms == pytest.approx(truth.atoms, abs=1e-9)
    assert sums.clauses == pytest.approx(truth.clauses, abs=1e-9)
    assert sums.log_partition == pytest.approx(truth.log_partition)
    assert clauses.costs(elimination.best()).sum() == pytest.approx(truth.lowest_cost, abs=1e-7)


@pytest.mark.parametrize("seed", range(40))
def test_elimination_matches_brute_force(seed):
    assert_exact(random_clauses(seed, count=5 + seed, longest=[2, 3, 5, 12][seed % 4]))


@pytest.mark.parametrize("scale", [1e-9, 1e4])
def test_extreme_weights(scale):
    assert_exact(random_clauses(1, scale=scale))


@pytest.mark.parametrize("seed", range(10))
def test_the_slow_orders_are_valid(seed, monkeypatch):
    monkeypatch.setattr(ordering, "CHEAP_ENTRIES", 0)
    monkeypatch.setattr(ordering, "ENTRIES_PER_STEP", 0)
    assert_exact(random_clauses(seed, atoms=14, count=26, longest=3))


def test_components_can_be_solved_in_groups(monkeypatch):
    monkeypatch.setattr(exact, "ENTRIES_AT_ONCE", 24)
    assert_exact(random_clauses(3, atoms=14, count=12, longest=2))


def test_a_plan_serves_other_weights():
    clauses = random_clauses(5)
    weights = np.where(clauses.hard, 0, clauses.weights[::-1])
    truth = brute_force(Clauses(clauses.matrix, weights, clauses.hard))
    assert Elimination(clauses).sums(weights).atoms == pytest.approx(truth.atoms)


@pytest.mark.parametrize("seed", range(40))
def test_reduction_keeps_the_distribution(seed):
    clauses = random_clauses(seed, count=45, longest=2 + seed % 2, hard_share=0.6)
    truth, reduction = brute_force(clauses), reduce(clauses)
    reduced = brute_force(reduction.clauses)
    assert reduction.restore(reduced.atoms) == pytest.approx(truth.atoms, abs=1e-9)
    assert np.append(reduced.clauses, [1, 0])[reduction.fates] == pytest.approx(truth.clauses, abs=1e-9)


def test_building_merges_clauses_and_never_cancels_literals():
    rows = [[0, 3], [3, 0, 0], [2, 3], [], [4, FALSE], [4, TRUE], [4], [1], [0]]
    owners = np.array([number for number, row in enumerate(rows) for _ in row])
    hard = np.arange(len(rows)) == 6
    clauses, fates = Clauses.build(owners, np.concatenate(rows).astype(int), np.arange(1.0, 10), hard, 3)
    assert fates.tolist() == [0, 0, TRUE, FALSE, 1, TRUE, 1, 2, 3]
    assert clauses.matrix.toarray().tolist() == [[1, -1, 0], [0, 0, 1], [-1, 0, 0], [1, 0, 0]]
    assert clauses.weights.tolist() == [3, 0, 8, 9]
    assert clauses.hard.tolist() == [False, True, False, False]


def test_a_long_chain_of_implications_is_propagated():
    model = pylomrf.Model.parse("t = {0,...,20000}\nOn(t)\nOn(t) => On(t++).\nOn(3).")
    result = pylomrf.marginals(model.ground(query="On/1"))
    assert result.array[:4] == pytest.approx([0.25, 0.5, 0.75, 1])
    assert result.methods[0].atom_count == 19998


def test_a_long_soft_chain_matches_its_closed_form():
    model = pylomrf.Model.parse("t = {0,...,20000}\nOn(t)\n9 On(t) <=> On(t++)\nOn(0).")
    expected = (1 + math.tanh(4.5 / 2) ** np.arange(20001)) / 2
    assert pylomrf.marginals(model.ground(query="On/1")).array == pytest.approx(expected, abs=1e-9)


def test_a_clause_of_a_thousand_literals_is_exact():
    model = pylomrf.Model.parse("n = {1,...,1000}\nA(n)\n-8 A(x)\nExist x A(x).")
    alone = 1 / (1 + math.exp(8))
    result = pylomrf.marginals(model.ground(query="A/1"))
    assert result.exact
    assert result.array == pytest.approx(alone / (1 - (1 - alone) ** 1000))


def test_a_lattice_is_swept_along_its_length():
    theory = "r = {1,...,11}\nc = {1,...,40}\nOn(r, c)\n1 On(x, y) <=> On(x++, y)\n1 On(x, y) <=> On(x, y++)"
    assert Elimination(pylomrf.Model.parse(theory).ground(query="On/2").clauses).width <= 13


def test_exact_refuses_what_is_too_wide():
    network = network_of(random_clauses(0, atoms=80, count=900, hard_share=0))
    with pytest.raises(pylomrf.TooLargeError, match="too densely linked"):
        pylomrf.marginals(network, engine="exact")


def test_a_repeated_hard_clause_makes_no_atoms_equivalent():
    network = pylomrf.Model.parse("A()\nB()\nA() v B().").ground(query="A,B")
    twice = network.requiring(np.zeros(2, dtype=int), np.array([0, 2]))
    assert list(pylomrf.marginals(twice).values()) == pytest.approx([2 / 3, 2 / 3])

"""MaxWalkSAT and the integer program against brute force and elimination."""

import numpy as np
import pytest

import pylomrf
from pylomrf.inference import ilp
from pylomrf.inference.maxwalksat import combined
from tests.random_networks import brute_force, network_of, random_clauses

PIGEONS = """pigeon = {1,...,5}
hole = {1,...,4}
In(pigeon, hole)
Exist h In(p, h).
In(p, h) ^ p != q => !In(q, h)."""


@pytest.mark.parametrize("engine", ["mws", "ilp"])
@pytest.mark.parametrize("seed", range(20))
def test_finds_the_optimum_of_random_networks(engine, seed):
    clauses = random_clauses(seed, count=60, hard_share=[0, 0.2, 0.5][seed % 3], scale=[1.5, 1e-6, 1e4, 1][seed % 4])
    result = pylomrf.most_probable(network_of(clauses), engine, max_flips=20_000)
    assert result.cost == pytest.approx(brute_force(clauses).lowest_cost, rel=1e-9, abs=0)
    assert engine in [method.engine for method in result.methods]
    assert result.exact == (engine == "ilp")


@pytest.mark.parametrize("engine", ["mws", "ilp"])
def test_finds_the_optimum_of_a_larger_network(engine):
    network = network_of(random_clauses(7, atoms=150, count=160, longest=3))
    assert pylomrf.most_probable(network, engine).cost == pytest.approx(pylomrf.most_probable(network, "exact").cost)


@pytest.mark.parametrize("engine", ["auto", "exact", "mws", "ilp"])
def test_hard_clauses_outweigh_any_weight(engine):
    model = pylomrf.Model.parse("A()\nB()\n!A() v !B().\n1000000 A()\n999999 B()")
    assert dict(pylomrf.most_probable(model.ground(query="A,B"), engine)) == {"A()": 1, "B()": 0}


def test_maxwalksat_satisfies_many_hard_clauses():
    network = network_of(random_clauses(1, atoms=200, count=900, longest=3, hard_share=0.9))
    assert np.isfinite(pylomrf.most_probable(network, "mws", max_tries=1).cost)


def test_maxwalksat_says_when_it_finds_no_feasible_world():
    network = network_of(random_clauses(1, atoms=200, count=900, longest=3, hard_share=0.9))
    with pytest.raises(pylomrf.UnsatisfiableError, match="found no world"):
        pylomrf.most_probable(network, "mws", max_flips=0, max_tries=1)


@pytest.mark.parametrize(("solve", "engine"), [(pylomrf.marginals, "mcsat"), (pylomrf.most_probable, "ilp")])
def test_a_contradiction_without_units_names_its_formulas(solve, engine):
    with pytest.raises(pylomrf.UnsatisfiableError, match=r"(?s)cannot all hold.*<theory>:4:1.*<theory>:5:1"):
        solve(pylomrf.Model.parse(PIGEONS).ground(query="In"), engine)


def test_maxwalksat_stops_at_the_target_cost_and_heeds_its_flips():
    network = network_of(random_clauses(3, atoms=100, count=400))
    best = pylomrf.most_probable(network, "mws").cost
    assert pylomrf.most_probable(network, "mws", target_cost=1e6).cost > best
    assert pylomrf.most_probable(network, "mws", max_flips=20, max_tries=1).cost > best


def test_the_target_cost_is_that_of_the_whole_world():
    model = pylomrf.Model.parse("n = {1,...,40}\nA(n)\nB()\n!B().\n100 B()\n1 A(x) <=> A(x++)")
    assert pylomrf.most_probable(model.ground(query="A,B"), "mws", target_cost=100.25).cost == 100


def test_the_integer_program_reports_a_true_gap(monkeypatch):
    monkeypatch.setattr(ilp, "GENEROUS", ilp.GENEROUS._replace(integer_rows=0))
    clauses = random_clauses(0, atoms=14, count=150, longest=3, hard_share=0)
    result = pylomrf.most_probable(network_of(clauses), "ilp")
    assert not result.exact
    assert 0 < result.cost - result.gap <= brute_force(clauses).lowest_cost
    assert "above the optimum" in result.summary()


@pytest.mark.parametrize("seed", range(10))
def test_combining_two_worlds_is_no_worse_than_either(seed):
    clauses = random_clauses(seed, atoms=60, count=70, longest=2, hard_share=0)
    first, second = np.random.default_rng(seed).random((2, 60)) < 0.5
    cheaper = min(clauses.costs(first).sum(), clauses.costs(second).sum())
    assert clauses.costs(combined(clauses, first, second)).sum() < cheaper

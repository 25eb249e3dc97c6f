"""The sampler converges to the truth, and its standard errors mean what they say."""

import numpy as np
import pytest
from scipy import sparse

import pylomrf
from pylomrf import machine
from pylomrf.inference import mcsat, wide
from pylomrf.inference.settings import Settings
from tests.random_networks import brute_force, network_of, random_clauses


def estimate(clauses, samples, seed=0, groups=None, **options):
    groups = sparse.csr_array((0, clauses.atom_count), dtype=bool) if groups is None else groups
    everything = np.ones(clauses.atom_count, dtype=bool)
    return wide.estimate(clauses, groups, everything, Settings(samples=samples, seed=seed), **options)


def assert_agrees_with_elimination(theory, query, evidence=None, samples=6000, tolerance=0.025):
    network = pylomrf.Model.parse(theory).ground(evidence, query=query)
    result = pylomrf.marginals(network, engine="mcsat", samples=samples)
    assert not result.exact
    assert not result.unmixed
    assert result.array == pytest.approx(pylomrf.marginals(network, engine="exact").array, abs=tolerance)


@pytest.mark.parametrize("seed", range(24))
def test_no_bias_on_random_networks(seed):
    clauses = random_clauses(seed, count=45, hard_share=[0, 0.15, 0.5][seed % 3], scale=[0.7, 2.0][seed % 2])
    groups = sparse.csr_array(np.random.default_rng(seed).random((3, 12)) < 0.7)
    found, truth = estimate(clauses, 16_000, groups=groups, count_clauses=True), brute_force(clauses)
    assert (np.abs(found.probabilities - truth.atoms) <= 5 * found.errors + 1e-3).all()
    assert found.clauses == pytest.approx(truth.clauses, abs=0.03)


def test_the_error_falls_as_the_square_root_of_the_samples():
    networks = [random_clauses(seed, count=50) for seed in range(30)]
    truths = [brute_force(clauses).atoms for clauses in networks]
    counts = [128, 512, 2048, 8192]
    pairs = list(zip(networks, truths, strict=True))
    errors = np.array([[np.abs(estimate(c, n, seed=n).probabilities - t).mean() for c, t in pairs] for n in counts])
    assert np.polyfit(np.log(counts), np.log(errors).mean(axis=1), 1)[0] == pytest.approx(-0.5, abs=0.08)
    assert errors[-1].mean() < 0.002


def test_standard_errors_cover_the_truth_as_often_as_they_claim():
    scores = []
    for seed in range(80):
        clauses = random_clauses(seed, count=50)
        found, truth = estimate(clauses, 2048, seed), brute_force(clauses).atoms
        sampled = found.errors > 1e-6
        scores += list(np.abs(found.probabilities - truth)[sampled] / found.errors[sampled])
    assert len(scores) > 700
    assert np.mean(np.array(scores) < 1) == pytest.approx(0.68, abs=0.06)
    assert np.mean(np.array(scores) < 2) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("seed", range(8))
def test_very_heavy_weights(seed):
    clauses = random_clauses(seed, count=40, scale=[30, 1e4][seed % 2])
    assert estimate(clauses, 4000).probabilities == pytest.approx(brute_force(clauses).atoms, abs=0.03)


def test_moves_along_a_hard_event_calculus_chain():
    theory = """time = {0,...,300}
        Holds(time) Starts(time) Stops(time) Cue(time)
        Starts(t) => Holds(t++).
        Stops(t) => !Holds(t++).
        Holds(t) ^ !Stops(t) => Holds(t++).
        !Holds(t) ^ !Starts(t) => !Holds(t++).
        -6 Starts(t)
        -6 Stops(t)
        6.5 Cue(t) => Starts(t)"""
    assert_agrees_with_elimination(theory, "Holds/1", ["Cue(100)"], samples=2000)


@pytest.mark.parametrize("strength", ["{}.", "25 {}"])
def test_moves_under_exactly_one(strength):
    constraints = ["Exist x Pick(x)", "Pick(x) ^ x < y => !Pick(y)"]
    theory = "n = {1,...,14}\nPick(n)\n1.5 x > 10 => Pick(x)\n" + "\n".join(map(strength.format, constraints))
    assert_agrees_with_elimination(theory, "Pick/1")


def test_moves_between_permutations():
    theory = """n = {1,...,4}
        At(n, n)
        Exist y At(x, y).
        At(x, y) ^ y != z => !At(x, z).
        At(x, y) ^ x != z => !At(z, y).
        0.8 At(x, x)"""
    assert_agrees_with_elimination(theory, "At/2")


@pytest.mark.parametrize("transitivity", ["{}.", "12 {}"])
def test_moves_across_an_equivalence_relation(transitivity):
    theory = """n = {1,...,7}
        Same(n, n)
        Same(x, x).
        Same(x, y) => Same(y, x).
        0.5 x < 5 ^ y < 5 => Same(x, y)
        """ + transitivity.format("Same(x, y) ^ Same(y, z) => Same(x, z)")
    assert_agrees_with_elimination(theory, "Same/2")


def test_a_strongly_coupled_crowd_flips_as_a_whole():
    assert_agrees_with_elimination("n = {1,...,16}\nUp(n)\n3 Up(x) <=> Up(y)\n0.05 Up(x)", "Up/1")


def test_chains_that_disagree_are_reported():
    # Sixty atoms must agree, by clauses too long to bind clusters, and no move is that large.
    theory = "n = {1,...,60}\nUp(n)\nUp(x) ^ Up(y) ^ x != y => Up(z).\n!Up(x) ^ !Up(y) ^ x != y => !Up(z)."
    result = pylomrf.marginals(pylomrf.Model.parse(theory).ground(query="Up/1"), engine="mcsat", samples=64)
    assert len(result.unmixed) == 60
    assert result.errors.min() > 0.1
    assert "chains disagree" in result.summary()


def test_sampling_goes_on_until_the_precision_is_reached():
    network = network_of(random_clauses(2, count=50))
    assert 0.0005 < pylomrf.marginals(network, engine="mcsat", precision=0.002).errors.max() <= 0.002


def test_the_budget_and_the_time_limit_stop_it(monkeypatch):
    network = network_of(random_clauses(2, count=50))
    assert "time limit" in pylomrf.marginals(network, engine="mcsat", precision=1e-7, time_limit=0.05).summary()
    monkeypatch.setattr(mcsat, "WORK_BUDGET", 1)
    assert "work budget" in pylomrf.marginals(network, engine="mcsat", precision=1e-4).summary()


def test_the_seed_decides_the_answer_and_the_cores_do_not(monkeypatch):
    network = network_of(random_clauses(4, count=50))
    first = pylomrf.marginals(network, engine="mcsat")
    monkeypatch.setattr(machine, "core_count", lambda: 1)
    assert pylomrf.marginals(network, engine="mcsat").array.tolist() == first.array.tolist()
    assert pylomrf.marginals(network, engine="mcsat", seed=1).array.tolist() != first.array.tolist()


def test_auto_is_exact_on_the_narrow_components():
    theory = "n = {1,...,40}\nUp(n)\nRain()\n0.01 Up(x) <=> Up(y)\n1 Rain()"
    result = pylomrf.marginals(pylomrf.Model.parse(theory).ground(query="Up,Rain"))
    assert [(method.engine, method.atom_count) for method in result.methods] == [("exact", 1), ("mcsat", 40)]
    assert (result["Rain"], result.error("Rain")) == (pytest.approx(0.7310586), 0)
    assert 0 < result.error("Up(1)") < 0.01


def test_a_wide_component_away_from_the_query_is_not_sampled():
    theory = "n = {1,...,40}\nUp(n)\nRain()\n0.01 Up(x) <=> Up(y)\n1 Rain()\nExist x Up(x)."
    assert pylomrf.marginals(pylomrf.Model.parse(theory).ground(query="Rain"), seed=3).exact

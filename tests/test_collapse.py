"""Summing out hidden atoms before sampling keeps the distribution of the rest."""

import numpy as np
import pytest

import pylomrf
from pylomrf.inference.collapse import collapsed
from tests.random_networks import brute_force, random_clauses


@pytest.mark.parametrize("seed", range(60))
def test_the_other_atoms_keep_their_marginals(seed):
    clauses = random_clauses(seed, atoms=14, count=18, longest=3, hard_share=seed % 3 / 3, scale=[1.5, 900][seed % 2])
    smaller, kept = collapsed(clauses, hidden=np.arange(14) > 3)
    assert kept[:4].all()
    assert not kept.all()
    assert brute_force(smaller).atoms == pytest.approx(brute_force(clauses).atoms[kept], abs=1e-9)


def test_a_contradiction_among_hidden_atoms_is_not_summed_away():
    theory = "Q()\nA()\nB()\n1 A() => Q()\nA() v B() v Q().\n" + "\n".join(
        f"{a}A() v {b}B() v {q}Q()." for a in ("", "!") for b in ("", "!") for q in ("", "!")
    )
    with pytest.raises(pylomrf.UnsatisfiableError, match="cannot all hold"):
        pylomrf.marginals(pylomrf.Model.parse(theory).ground(query="Q"), "mcsat")


def test_fluents_that_set_each_other_off_mix():
    theory = """time = {0,...,45}
        alarm = {0,...,4}
        On(alarm, time) Starts(alarm, time) Stops(alarm, time)
        Starts(a, t) => On(a, t++).
        Stops(a, t) => !On(a, t++).
        On(a, t) ^ !Stops(a, t) => On(a, t++).
        !On(a, t) ^ !Starts(a, t) => !On(a, t++).
        Starts(a, t) => On(a--, t).
        !On(a, 0).
        -3 Stops(a, t)
        -0.7 On(a, t)"""
    network = pylomrf.Model.parse(theory).ground(query="On")
    result = pylomrf.marginals(network, "mcsat", samples=4000)
    assert not result.unmixed
    assert result.array == pytest.approx(pylomrf.marginals(network, "exact").array, abs=0.03)

"""Every engine on tiny and huge weights, and every verb on domains with one constant or none."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pylomrf
from pylomrf.cli.main import main
from tests.random_networks import brute_force, network_of, random_clauses

SCALES = {"tiny": [1e-9], "huge": [1e4], "mixed": [1e-9, 1, 1e4]}
THEORY = """On(lamp)
Wired(lamp, lamp)
Power()
1 Power()
0.5 Wired(x, y) ^ On(x) => On(y)
On(x) => Power().
-1 On(x) v !Power()
"""
VERBS = [
    *(f"infer --engine {engine}" for engine in ("auto", "exact", "mcsat", "mws", "ilp")),
    "infer -inferType map",
    "infer --format csv",
    "infer --format json",
    "check",
    "explain Power()",
    "explain Power() -inferType map",
    *(f"export -o out -f {kind}" for kind in ("DIMACS", "GROUND_CNF", "FACTOR_GRAPH", "WCNF", "UAI", "GRAPHML", "NPZ")),
]


def scaled(seed, scale):
    clauses = random_clauses(seed, count=24)
    factors = np.random.default_rng(seed).choice(SCALES[scale], len(clauses.weights))
    clauses = replace(clauses, weights=clauses.weights * factors)
    return network_of(clauses), brute_force(clauses)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(("engine", "tolerance"), [("exact", 1e-9), ("mcsat", 0.04)])
def test_marginals(engine, tolerance, scale):
    for seed in range(4):
        network, truth = scaled(seed, scale)
        assert pylomrf.marginals(network, engine=engine).array == pytest.approx(truth.atoms, abs=tolerance)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("engine", ["exact", "mws", "ilp"])
def test_most_probable_worlds(engine, scale):
    for seed in range(4):
        network, truth = scaled(seed, scale)
        cost = pylomrf.most_probable(network, engine=engine).cost
        assert cost == pytest.approx(truth.lowest_cost, abs=1e-9 * max(SCALES[scale]))


@pytest.mark.parametrize("evidence", ["", "Wired(A, A)"], ids=["empty", "one"])
@pytest.mark.parametrize("words", VERBS)
def test_the_smallest_domains(words, evidence, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("t.mln").write_text(THEORY)
    Path("e.db").write_text(evidence)
    assert main([*words.split(), "-i", "t.mln", "-e", "e.db", "-q", "On,Power", "-cwa", "Wired"]) == 0
    out = capsys.readouterr().out
    if words == "infer --engine auto":
        assert out == ("On(A) 0.2447285\nPower() 0.9099694\n" if evidence else "Power() 0.7310586\n")
    assert "nan" not in out.lower()

"""The Python API."""

import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import pylomrf
from tests.naive import Oracle

ROOT = Path(__file__).parent.parent
THEORY = "Likes(person, food)\nHappy(person)\nfood dish(person)\n3 Likes(p, dish(p)) => Happy(p) ^ Likes(p, Tea)\n"


@pytest.fixture
def model():
    return pylomrf.Model.parse(THEORY)


def test_evidence_from_files_strings_and_values_is_the_same(model, tmp_path):
    (tmp_path / "a.db").write_text("Likes(Ann, 7)\n")
    (tmp_path / "b.db").write_text("!Happy(Bob)\n7 = dish(Ann)\n?Likes(Ann, Tea)\n")
    forms = [
        model.read_evidence(tmp_path / "a.db", tmp_path / "b.db"),
        model.parse_evidence("Likes(Ann, 7) !Happy(Bob) 7 = dish(Ann) ?Likes(Ann, Tea)"),
        [("Likes", "Ann", 7), ("!Happy", "Bob"), "7 = dish(Ann)", "?Likes(Ann, Tea)"],
        {"Likes(Ann, 7)": True, "Happy(Bob)": False, "dish(Ann)": 7, "Likes(Ann, Tea)": None},
    ]
    for evidence in forms:
        result = pylomrf.marginals(model.ground(evidence, query=["Happy/1"]))
        assert dict(result) == {"Happy(Ann)": pytest.approx(1 / (1 + math.exp(-1.5)))}


@pytest.mark.parametrize(
    "evidence",
    [[("Happy", "Ann) Happy(Bob")], ["Happy(Ann) Happy(Bob)"], {"Happy(Ann)": 2}, {"dish(Ann)": "tea"}, "facts.db"],
)
def test_values_stay_values(model, evidence):
    with pytest.raises(pylomrf.InputError):
        model.ground(evidence, query="Happy")


def test_the_network_is_scipy_matrices(model):
    network = model.ground(["Likes(Ann, Pie)", "Pie = dish(Ann)"], query="Happy,Likes")
    assert isinstance(network.matrix, sparse.csr_array)
    assert list(network.atoms) == ["Happy(Ann)", "Likes(Ann,Tea)"]
    assert network.atoms.index("Likes(Ann, Tea)") == 1
    assert network.matrix.toarray().tolist() == [[1, 0], [0, 1]]
    assert network.sources.toarray().tolist() == [[0.5], [0.5]]
    assert (network.weights.tolist(), network.hard.tolist()) == ([1.5, 1.5], [False, False])
    assert network.reweighted(np.array([1.0])).weights.tolist() == [0.5, 0.5]


def test_results_by_atom_and_as_arrays(model, tmp_path):
    network = model.ground(["Likes(Ann, Pie)", "Pie = dish(Ann)", "!Happy(Bob)"], query="Likes", owa="Happy")
    result = pickle.loads(pickle.dumps(pylomrf.marginals(network)))
    assert result.atoms == ["Likes(Ann,Tea)", "Likes(Bob,Pie)", "Likes(Bob,Tea)"]
    assert np.asarray(result).tolist() == [result["Likes( Ann, Tea )"], 0.5, 0.5]
    assert "Likes(Ann,Pie)" not in result
    values, axes = result.grid("Likes")
    assert axes == [["Ann", "Bob"], ["Pie", "Tea"]]
    assert values.ravel() == pytest.approx([np.nan, 0.8175745, 0.5, 0.5], nan_ok=True)
    result.save(tmp_path / "out")
    assert (tmp_path / "out").read_text().startswith("Likes(Ann,Tea) 0.8175745\n")


def test_everything_given_leaves_an_empty_result(model):
    network = model.ground(["Happy(Ann)"], query="Happy", cwa="Likes")
    assert (pylomrf.marginals(network).text(), pylomrf.most_probable(network, "mws").cost) == ("", 0)


@pytest.mark.parametrize(
    ("name", "query", "closed"), [("smokers", "Smokes,Cancer", "Friends"), ("family", "Carrier", "Freckled")]
)
def test_the_examples_match_brute_force(name, query, closed):
    model = pylomrf.Model.load(ROOT / f"kb/{name}.mln")
    evidence = model.read_evidence(ROOT / f"evidence/{name}.db")
    declared = pylomrf.Model.parse(f"person = {{{', '.join(evidence.constants)}}}\n{model}")
    expected = Oracle(declared.theory, list(evidence), [closed]).marginals()
    result = pylomrf.marginals(model.ground(evidence, query=query))
    assert dict(result) == pytest.approx({atom: expected[atom] for atom in result})


def test_every_public_name_loads():
    assert all(getattr(pylomrf, name).__doc__ for name in pylomrf.__all__)

"""The likelihood against brute force and finite differences, and weights recovered from sampled data."""

from itertools import product

import numpy as np
import pytest

import pylomrf
from pylomrf.inference import exact
from pylomrf.learning.examples import example, roles
from pylomrf.learning.learn import learn
from pylomrf.learning.likelihood import Likelihood, _folds

CHAIN = """
Happens(event, time)
Starts(time)
Holds(time)
1 Starts(t) :- Happens(Push, t)
1 Starts(t) :- Happens(Pull, t) ^ !Happens(Push, t)
Starts(t) => Holds(t++).
1 Holds(t) => Holds(t++)
1 !Holds(t) ^ (Happens(Pull, t) v !Holds(t++))
"""
WORLDS = [
    "Happens(Push, 0) Happens(Pull, 1) Happens(Pull, 2) Holds(1) Holds(2) !Holds(3)",
    "Happens(Push, 1) 0.7 Happens(Pull, 0) ?Holds(1) Holds(2)",
]


def examples_of(model, texts, query):
    data = [model.parse_evidence(text) for text in texts]
    assumed = roles(model.theory, data, query, (), ())
    return [example(model, evidence, assumed) for evidence in data]


def brute_log_probability(model, weights, evidence, labels):
    network = model.ground(model.parse_evidence(evidence), query="Holds", cwa="Happens")
    all_weights = network.formula_weights
    all_weights[[0, 1, 3, 4]] = weights
    clauses = network.reweighted(all_weights).clauses
    worlds = np.array(list(product([False, True], repeat=clauses.atom_count)))
    masses = np.exp([-clauses.costs(world).sum() for world in worlds])
    agrees = (worlds[:, [network.atoms.index(atom) for atom in labels]] == list(labels.values())).all(axis=1)
    return np.log(masses[agrees].sum() / masses.sum())


@pytest.mark.parametrize("seed", range(3))
def test_loss_is_the_negative_log_probability_and_the_gradient_its_slope(seed):
    model, weights = pylomrf.Model.parse(CHAIN), np.random.default_rng(seed).normal(0, 1.5, 4)
    likelihood = Likelihood(examples_of(model, WORLDS, "Holds"))
    first = {"Holds(0)": False, "Holds(1)": True, "Holds(2)": True, "Holds(3)": False}
    expected = brute_log_probability(model, weights, WORLDS[0].split(" Holds")[0] + " ?Holds(3)", first)
    second = {"Holds(0)": False, "Holds(2)": True}
    expected += brute_log_probability(model, weights, WORLDS[1].replace(" Holds", " ?Holds"), second)
    assert likelihood.loss(weights, 0)[0] == pytest.approx(-expected)
    slopes = [
        (likelihood.loss(weights + step, 0.3)[0] - likelihood.loss(weights - step, 0.3)[0]) / 2e-5
        for step in 1e-5 * np.eye(4)
    ]
    assert likelihood.loss(weights, 0.3)[1] == pytest.approx(slopes, abs=1e-6)


def sampled_chain(rng, fields, stay):
    """An exact draw from exp(sum of fields[t] * y[t] + stay * [y[t] = y[t+1]])."""
    pair, ahead = np.exp(stay * np.eye(2)), np.ones((len(fields) + 1, 2))
    own = np.exp(np.outer(fields, [0, 1]))
    for t in reversed(range(len(fields))):
        ahead[t] = pair @ (own[t] * ahead[t + 1])
        ahead[t] /= ahead[t].sum()
    states = []
    for t in range(len(fields)):
        odds = own[t] * ahead[t + 1] * (pair[states[-1]] if states else 1)
        states.append(int(rng.random() < odds[1] / odds.sum()))
    return np.array(states, dtype=bool)


def facts(**columns):
    return [(name if true else f"!{name}", t) for name, column in columns.items() for t, true in enumerate(column)]


def test_recovers_the_weights_of_a_chain():
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 50_000)) < 0.3
    y = sampled_chain(rng, 1.5 * a - 0.8 * b - 0.3, 1.0)
    model = pylomrf.Model.parse("A(t)\nB(t)\nY(t)\nA(x) => Y(x)\nB(x) => Y(x)\n!Y(x)\nY(x) <=> Y(x++)")
    learned = learn(model, [facts(A=a, B=b, Y=y)], query="Y", l2=1)
    # <=> is two clauses, each with half the weight, and a change breaks one.
    assert learned.weights == pytest.approx([1.5, -0.8, 0.3, 2.0], abs=0.1)
    assert not learned.sampled


def test_recovers_weights_through_a_hidden_atom():
    rng = np.random.default_rng(1)
    a, b = rng.random((2, 20_000)) < 0.5
    # Given a cause, the worlds (H, Y) are (1, 1), (0, 1) and (0, 0); without one, H is false.
    mass = np.exp(1.2 * a + 0.4 * b) * (a | b) + 1
    y = rng.random(len(a)) < mass / (mass + np.exp(1.5))
    model = pylomrf.Model.parse("A(t)\nB(t)\nH(t)\nY(t)\nH(x) :- A(x)\nH(x) :- B(x)\nH(x) => Y(x).\n!Y(x)")
    learned = learn(model, [facts(A=a, B=b, Y=y)], query="Y", l2=0.01)
    assert learned.weights == pytest.approx([1.2, 0.4, 1.5], abs=0.12)
    assert [str(signature) for signature in learned.hidden] == ["H/1"]


def test_sampled_gradients_reach_the_exact_optimum(monkeypatch):
    rng = np.random.default_rng(2)
    worlds = []
    for _ in range(12):
        a = rng.random(6) < 0.5
        links = [("L", i, j) for i in range(6) for j in range(i) if rng.random() < 0.7]
        worlds.append([*facts(A=a, Y=rng.random(6) < 0.1 + 0.4 * a + 0.4 * rng.random()), *links])
    model = pylomrf.Model.parse("A(p)\nY(p)\nL(p, p)\nA(x) => Y(x)\n!Y(x)\nL(x, y) => (Y(x) <=> Y(y))")
    wanted = learn(model, worlds, query="Y", l2=1.0)
    monkeypatch.setattr(exact, "COMPONENT_ENTRIES", 0)
    monkeypatch.setattr(exact, "ENTRIES_PER_STEP", 4)
    found = learn(model, worlds, query="Y", l2=1.0)
    assert found.sampled and not wanted.sampled
    assert found.weights == pytest.approx(wanted.weights, abs=0.08)


def test_cross_validation_penalises_noise_more_than_signal():
    rng = np.random.default_rng(3)
    marks = rng.random((150, 25)) < 0.5
    model = pylomrf.Model.parse("Has(item, mark)\nY(item)\nHas(x, +m) => Y(x)")
    evidence = [("Has", i, f"M{m}") for i, m in zip(*np.nonzero(marks), strict=True)]
    noise, signal = rng.random(150) < 0.5, marks[:, 0] > marks[:, 1]
    l2 = [learn(model, [evidence + facts(Y=y)], query="Y").l2 for y in (noise, signal)]
    assert l2[0] >= 10 and l2[1] <= 1


def test_one_series_is_cut_into_contiguous_folds():
    model = pylomrf.Model.parse("Y(fluent, time)\n1 Y(f, t) => Y(f, t++)")
    text = " ".join(f"Y(F{t % 2}, {t})" for t in range(9))
    held = [fold.scored.reshape(2, 9) for fold in _folds(examples_of(model, [text], "Y"), 0)]
    assert [np.flatnonzero(rows.all(axis=0)).tolist() for rows in held] == [[0, 1, 2], [3, 4, 5], [6, 7, 8]]


def test_written_weights_are_the_start():
    model = pylomrf.Model.parse("Y(p)\n2.5 Y(x)")
    assert learn(model, [["Y(A)", "!Y(B)"]], query="Y", iterations=0).weights == [2.5]


def test_a_formula_that_reaches_no_label_keeps_its_weight():
    model = pylomrf.Model.parse("Y(p)\nZ(p)\n1 Y(x)\n2.5 Z(x)")
    with pytest.warns(pylomrf.PylomrfWarning, match="says nothing about Z"):
        assert learn(model, [["Y(A)", "?Z(A)"]], query="Y,Z").weights[1] == 2.5


def test_sampled_gradients_reach_the_optimum_from_a_far_start():
    rng, people = np.random.default_rng(0), range(120)
    s = rng.random(120) < 0.35
    c = rng.random(120) < np.where(s, 0.7, 0.1)
    pairs = [(i, j) for i in people for j in range(i) if rng.random() < (0.12 if s[i] == s[j] else 0.04)]
    world = facts(S=s, C=c) + [("F", *pair[::way]) for pair in pairs for way in (1, -1)]
    text = "S(p)\nC(p)\nF(p, p)\n20 S(x) => C(x)\n20 F(x, y) ^ S(x) => S(y)\nS(x)\nC(x)"
    learned = learn(pylomrf.Model.parse(text), [world], query="S,C", l2=1.0)
    assert learned.sampled and learned.weights == pytest.approx([1.59, 0.24, 1.07, -1.6], abs=0.2)

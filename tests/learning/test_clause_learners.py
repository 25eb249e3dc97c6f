"""ADAGRAD, CDA and MAX_MARGIN against their definitions, and free of LoMRF's faults."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize

import pylomrf
from pylomrf.inference import exact
from pylomrf.learning.learn import learn
from pylomrf.learning.margin import least_l2

LEARNERS = ["MAX_MARGIN", "CDA", "ADAGRAD", "LIKELIHOOD"]
RAIN = pylomrf.Model.parse("Cloud(day)\nWet(day)\nCloud(d) => Wet(d)\n!Wet(d)")
DAYS = ["Cloud(A)", "Cloud(B)", "Cloud(C)", "Wet(A)", "Wet(B)", "Wet(C)", "!Wet(D)"]


def predicted(learned, evidence, query):
    result = pylomrf.most_probable(learned.model.ground(evidence, query=query))
    return set(result.text(true_only=True).split()[::2])


def test_adagrad_follows_its_formula():
    # Every label is flipped at w = 0, so the count differences are 3 and -2.
    learned = learn(RAIN, [DAYS], query="Wet", algorithm="adagrad", loss_augmented=True, lambda_=0.1, eta=2, delta=3)
    assert learned.weights == pytest.approx([2 * (3 - 0.1) / (3 + 3), -2 * (2 - 0.1) / (3 + 2)])


@pytest.mark.parametrize(("sigma", "rate"), [(1, 2 * 4 / 13), (10, 0.1)])
def test_cda_follows_its_formula(sigma, rate):
    learned = learn(RAIN, [DAYS], query="Wet", algorithm="CDA", loss_augmented=True, loss_scale=2, sigma=sigma)
    assert learned.weights == pytest.approx([3 * rate, -2 * rate])


def test_epochs_repeat_the_files():
    twice = learn(RAIN, [DAYS, DAYS[1:]] * 2, query="Wet", algorithm="CDA", loss_augmented=True)
    epochs = learn(RAIN, [DAYS, DAYS[1:]], query="Wet", algorithm="CDA", loss_augmented=True, epochs=2)
    assert epochs.text == twice.text and len(epochs.history) == 4


@pytest.mark.parametrize("seed", range(12))
def test_the_quadratic_program_matches_a_general_solver(seed):
    rng = np.random.default_rng(seed)
    size, cost = rng.integers(1, 7), 10.0 ** rng.integers(-2, 2)
    gaps, margins = rng.integers(-3, 5, (5, size)).astype(float), rng.integers(0, 6, 5).astype(float)
    cuts = {"type": "ineq", "fun": lambda x: np.append(gaps @ x[:-1] + x[-1] - margins, x[-1])}
    other = minimize(lambda x: x[:-1] @ x[:-1] / 2 + cost * x[-1], np.ones(size + 1), constraints=cuts, tol=1e-12)
    assert least_l2(gaps, margins, cost) == pytest.approx(other.x[:-1], abs=1e-4)


@pytest.mark.parametrize("l1", [False, True])
def test_max_margin_minimises_its_objective(l1):
    rng = np.random.default_rng(4)
    cloud, wet = rng.random((2, 7)) < 0.5
    model = pylomrf.Model.parse(
        "Cloud(day)\nWet(day)\nFog(day)\nCloud(d) => Wet(d)\nWet(d) => Wet(d++)\nFog(d) => Wet(d)"
    )
    world = [("Cloud" if c else "!Cloud", d) for d, c in enumerate(cloud)] + [("Wet", d) for d in np.flatnonzero(wet)]
    options = {"algorithm": "MAX_MARGIN", "loss_augmented": True, "c": 2, "l1_regularization": l1, "epsilon": 1e-6}
    weights = learn(model, [world], query="Wet", cwa="Fog", **options).weights
    worlds = np.array(list(product([False, True], repeat=7)))
    counts = np.column_stack([(worlds & cloud).sum(axis=1), (~worlds[:, :-1] | worlds[:, 1:]).sum(axis=1)])
    gaps, losses = counts[(worlds == wet).all(axis=1)] - counts, (worlds != wet).sum(axis=1)

    def objective(w):
        return (np.abs(w).sum() if l1 else w @ w / 2) + 2 * (losses - gaps @ w).max()

    assert (
        objective(weights[:2]) <= min(objective(np.array(w)) for w in product(np.arange(-3, 3, 0.05), repeat=2)) + 1e-5
    )
    assert weights[2] == 0


@pytest.mark.parametrize("algorithm", LEARNERS)
@pytest.mark.filterwarnings("ignore:.*has weight 0")
def test_files_that_share_constants_are_separate_worlds(algorithm):
    worlds = [["Cloud(A)", "Wet(A)", "!Wet(B)"], ["Cloud(B)", "Wet(B)", "!Wet(A)"]]
    learned = learn(RAIN, worlds, query="Wet", algorithm=algorithm, loss_augmented=True)
    assert predicted(learned, ["Cloud(X)", "!Cloud(Y)"], "Wet") == {"Wet(X)"}


@pytest.mark.parametrize("algorithm", LEARNERS)
@pytest.mark.parametrize("query", ["Flood", "Flood,Rain"])
def test_rules_with_hidden_heads_learn(algorithm, query):
    model = pylomrf.Model.parse(
        "Sky(day, look)\nRain(day)\nFlood(day)\n"
        "Rain(d) :- Sky(d, Grey)\nRain(d) :- Sky(d, Black)\nRain(d) => Flood(d)\n!Flood(d)"
    )
    looks = ["Grey", "Black", "Blue"] * 4
    world = [("Sky", d, look) for d, look in enumerate(looks)] + [("Flood", d) for d in range(12) if d % 3 < 2]
    learned = learn(model, [world], query=query, algorithm=algorithm, loss_augmented=True)
    assert (learned.weights > 0).all()
    assert predicted(learned, ["Sky(A, Grey)", "Sky(B, Blue)", "Sky(C, Black)"], "Flood") == {"Flood(A)", "Flood(C)"}


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_plus_expands_over_the_constants_of_all_files(algorithm):
    model = pylomrf.Model.parse("Sky(day, look)\nWet(day)\nSky(d, +l) => Wet(d)")
    worlds = [["Sky(A, Grey)", "Wet(A)"], ["Sky(A, Blue)"]]
    learned = learn(model, worlds, query="Wet", algorithm=algorithm, loss_augmented=True)
    blue, grey = learned.model.theory.sentences
    assert "Blue" in str(blue) and blue.weight < 0 < grey.weight


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_exist_keeps_one_weight_whatever_the_domains(algorithm):
    model = pylomrf.Model.parse("Knows(p, p)\nRich(p)\nHappy(p)\n(Exist y Knows(x, y) ^ Rich(y)) => Happy(x)\n"
                                "Happy(x) => Exist y Knows(x, y) ^ Rich(y)")  # fmt: skip
    worlds = [["Knows(A, B)", "Rich(B)", "Happy(A)"], ["Knows(A, B)", "Knows(C, D)", "Rich(D)", "Happy(C)"]]
    learned = learn(model, worlds, query="Happy", algorithm=algorithm, loss_augmented=True)
    assert len(learned.weights) == 2
    assert predicted(learned, ["Knows(X, Y)", "Knows(Y, Z)", "Rich(Z)"], "Happy") == {"Happy(Y)"}


def test_a_rule_of_weight_zero_stays_in_its_completion():
    model = pylomrf.Model.parse("Near(p, p)\nFar(p, p)\nOn(p)\nOn(x) :- Near(x, y)\nOn(x) :- Far(x, y)")
    learned = learn(model, [["Near(A, B)", "On(A)"]], query="On", cwa="Far", algorithm="ADAGRAD")
    assert 0.49 < pylomrf.marginals(learned.model.ground(["Far(A, B)", "!Near(A, A)"], query="On"))["On(A)"] < 0.51


def test_large_counts_do_not_overflow():
    model = pylomrf.Model.parse("a = {1,...,220}\nSeen(a)\nOn(a)\nSeen(x) ^ Seen(y) => On(x)")
    world = [(name, x) for name in ("Seen", "On") for x in range(1, 221)]
    assert learn(model, [world], query="On", algorithm="ADAGRAD").weights == pytest.approx([1], abs=1e-3)


def test_wide_networks_give_the_same_margin(monkeypatch):
    model = pylomrf.Model.parse("Cloud(day)\nWet(day)\nCloud(d) => Wet(d)\n!Wet(d)\nWet(d) => Wet(e)")
    options = {"query": "Wet", "algorithm": "MAX_MARGIN", "loss_augmented": True}
    wanted = learn(model, [DAYS], **options).weights
    monkeypatch.setattr(exact, "COMPONENT_ENTRIES", 0)
    monkeypatch.setattr(exact, "ENTRIES_PER_STEP", 1)
    assert learn(model, [DAYS], **options).weights == pytest.approx(wanted, abs=1e-3)

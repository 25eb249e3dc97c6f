"""A stream's answers against `infer` on each prefix."""

import math
from itertools import pairwise
from random import Random

import pytest

import pylomrf
from pylomrf.streaming import advance
from tests.streaming.prefixes import OPTIONS, assert_matches, random_case

DECLARATIONS = """fluent = {A, B, C}
event = {Go, Stop, Tick}
Happens(event, time)
HoldsAt(fluent, time)
InitiatedAt(fluent, time)
TerminatedAt(fluent, time)
"""
EFFECTS = "InitiatedAt(f, t) => HoldsAt(f, t++).\nTerminatedAt(f, t) => !HoldsAt(f, t++).\n!HoldsAt(f, 0).\n"
INERTIA = [
    "HoldsAt(f, t) ^ !TerminatedAt(f, t) => HoldsAt(f, t++)",
    "!HoldsAt(f, t) ^ !InitiatedAt(f, t) => !HoldsAt(f, t++)",
]
RULES = """1.5 InitiatedAt(A, t) :- Happens(Go, t) ^ Happens(Tick, t - 1)
0.7 TerminatedAt(f, t) :- Happens(Stop, t)
"""
COUPLING = """0.9 InitiatedAt(B, t) :- HoldsAt(A, t) ^ Happens(Tick, t)
0.4 InitiatedAt(C, t) :- HoldsAt(B, t) ^ !HoldsAt(A, t)
1.1 HoldsAt(C, t) => !HoldsAt(A, t)
"""
HARD = DECLARATIONS + EFFECTS + RULES + "".join(f"{formula}.\n" for formula in INERTIA)
SOFT = DECLARATIONS + EFFECTS + RULES + "".join(f"2.5 {formula}\n" for formula in INERTIA)
CALCULUS = {"query": ["HoldsAt"], "cwa": ["Happens"], "owa": ["InitiatedAt", "TerminatedAt"]}


def story(last, seed=3):
    rng = Random(seed)
    times = [t for t in range(last) if rng.random() < 0.8]
    return [f"Happens({rng.choice(['Go', 'Go', 'Tick', 'Tick', 'Stop'])}, {t})" for t in [*times, last]]


def streamed(theory, feed, pieces, background=(), **options):
    """The declared time domain ends long before the feed does."""
    stream = pylomrf.Stream(pylomrf.Model.parse(f"time = {{0,...,2}}\n{theory}"), background, **options)
    cuts = [len(feed) * piece // pieces for piece in range(pieces + 1)]
    steps = [step for first, stop in pairwise(cuts) for step in stream.push(feed[first:stop])]
    return steps + stream.finish()


@pytest.mark.parametrize(
    ("theory", "lag", "pieces"),
    [(HARD, 0, 1), (SOFT, 0, 12), (SOFT, 3, 3), (HARD + COUPLING, 0, 3), (SOFT + COUPLING, 2, 1), (SOFT, 50, 2)],
    ids=["hard", "soft-live", "soft-lag", "coupled", "soft-coupled-lag", "lag-past-the-end"],
)
def test_event_calculus(theory, lag, pieces):
    feed = [*story(11), "HoldsAt(A, 11) 0.9"]
    steps = streamed(theory, feed, pieces, query="HoldsAt", lag=lag)
    assert_matches(steps, theory, feed, 11, lag, **CALCULUS)
    assert len({round(p, 6) for step in steps for p in step.probabilities.values()}) > 3


@pytest.mark.parametrize("seed", [1, 2, 6, 8, 9, 12])
def test_random_theories(seed):
    rng = Random(seed)
    theory, background, feed = random_case(rng, 5)
    lag = rng.choice([0, 0, 2])
    steps = streamed(theory, feed, 3, background, lag=lag, **OPTIONS)
    assert_matches(steps, theory, background + feed, 5, lag, **OPTIONS)


@pytest.mark.parametrize(
    "sentences",
    [
        "P(t) => E(t) ^ E(t++) ^ E(t + 2).\n1 P(t)",  # it demands some things before all its terms are defined
        "E(t) ^ E(t - 1) ^ t > 2 => !S(A).\n0.5 S(A) => P(t)",  # a late unit on an atom without a time
        "E(t) => (S(A) ^ S(B)) v (Exist x (R(x) ^ !S(x))) v P(t).\n-1 P(t)\n0.3 S(x)",  # gates without a time
        "0.8 P(t) ^ u = t + 2 => P(u)\n0.6 E(t) => P(t)",
        "1.2 P(t) ^ t % 2 = 0 => P(t++)\n-0.7 P(t) ^ S(A) ^ E(t - 3)",
        "E(t++) => !P(t).\n0.9 P(t) <=> P(t++)",  # a fact rules out something that was reported as possible
    ],
)
def test_awkward_theories(sentences):
    theory = f"x = {{A, B}}\nP(time)\nE(time)\nS(x)\nR(x)\n{sentences}"
    feed, options = ["E(0)", "E(1)", "E(3)", "E(4)", "E(5)", "E(6)"], {"query": "P,S", "owa": "R", "cwa": "E"}
    assert_matches(streamed(theory, feed, 2, **options), theory, feed, 6, 0, **options)


def test_a_wide_belief_is_carried_one_slice_at_a_time():
    theory = "n = {1,...,9}\nP(n, time)\nE(n, time)\n1 P(x, t) <=> P(x, t++)\n0.5 P(x, t) => P(x + 1, t)\n"
    theory += "2 E(x, t) => P(x, t)"
    feed, options = ["E(1, 0)", "E(5, 2)", "E(9, 3)"], {"query": "P", "cwa": "E", "time_type": "time"}
    steps = streamed(theory, feed, 2, **options)
    model = pylomrf.Model.parse(f"time = {{0,...,3}}\n{theory}")
    expected = pylomrf.marginals(model.ground(feed, query="P"), engine="exact")
    assert steps[3].probabilities == pytest.approx({f"P({n},3)": expected[f"P({n},3)"] for n in range(1, 10)})


def test_a_long_backlog_agrees_with_infer_and_leaves_nothing_behind(monkeypatch, tmp_path):
    monkeypatch.setattr(advance, "MOST_STEPS", 500)
    feed, state = story(3000), tmp_path / "state"
    steps = streamed(SOFT + COUPLING, feed, 2, query="HoldsAt", state=state)
    model = pylomrf.Model.parse(f"time = {{0,...,3000}}\n{SOFT}{COUPLING}")
    expected = pylomrf.marginals(model.ground(feed, **CALCULUS))
    assert steps[-1].probabilities == pytest.approx({atom: expected[atom] for atom in steps[-1].probabilities})
    assert len(steps) == 3001 and state.stat().st_size < 1000


def test_a_belief_too_small_for_a_float_comes_back():
    theory = "P(time)\nUp(time)\nDown(time)\nP(t) <=> P(t++).\n400 Up(t) => P(t)\n400.5 Down(t) => !P(t)"
    feed = [f"Down({t})" for t in range(4)] + [f"Up({t})" for t in range(4, 8)]
    assert streamed(theory, feed, 8, query="P")[-1].probabilities["P(7)"] == pytest.approx(1 / (1 + math.exp(2)))


def test_background_facts_wait_for_their_time():
    feed = ["Happens(Tick, 1)", "Happens(Stop, 5)"]
    steps = streamed(HARD, feed, 2, ["Happens(Go, 2)", "Happens(Go, 40)"], query="HoldsAt")
    assert_matches(steps, HARD, [*feed, "Happens(Go, 2)"], 5, 0, **CALCULUS)


def test_time_starts_with_the_first_fact_if_nothing_else_names_one():
    stream = pylomrf.Stream(pylomrf.Model.parse("P(tick)\nE(tick)\n2 E(t) => P(t++)"), query="P")
    assert stream.time is None and stream.push("E(1700000000)") == []
    assert stream.close(1700000001) == [
        (1700000000, {"P(1700000000)": 0.5}),
        (1700000001, {"P(1700000001)": pytest.approx(1 / (1 + math.exp(-2)))}),
    ]
    assert stream.finish() == []

"""What `infer` says of each prefix of a feed, and seeded random theories that can be streamed."""

import re
from itertools import product

import pytest

import pylomrf

DOMAINS = {"p": ["A", "B"], "time": None}
PREDICATES = {"H": ("p", "time"), "G": ("time",), "K": ("p", "time"), "S": ("p",), "E": ("p", "time"), "F": ("time",)}
PREDICATES |= {"W": ("p",), "Next": ("time", "time")}
OPTIONS = {"query": ["H", "G", "S"], "owa": ["K"], "cwa": ["E", "F", "W", "Next"]}
DECLARATIONS = "p = {A, B}\n" + "".join(f"{name}({', '.join(kinds)})\n" for name, kinds in PREDICATES.items())


def time_of(text):
    return max(map(int, re.findall(r"[(, ](\d+)(?=[,)])", text)), default=None)


def inferred(theory, facts, last, time, **options):
    """The atoms of one time point and those without a time, with the evidence and the domain ending at `last`."""
    model = pylomrf.Model.parse(f"time = {{0,...,{last}}}\n{theory}")
    evidence = model.parse_evidence("\n".join(fact for fact in facts if (time_of(fact) or 0) <= last))
    result = pylomrf.marginals(model.ground(evidence, **options), engine="exact")
    return {atom: p for atom, p in result.items() if time_of(atom) in (time, None)}


def assert_matches(steps, theory, facts, last, lag, **options):
    assert [step.time for step in steps] == list(range(last + 1))
    for time, probabilities in steps:
        expected = inferred(theory, facts, min(time + lag, last), time, **options)
        assert list(probabilities) == list(expected)
        assert probabilities == pytest.approx(expected, abs=1e-9)


def _atom(rng, times, names="HHHGKSEEFW"):
    name = rng.choice(names)
    terms = (rng.choice(times if kind == "time" else ["x", "x", "y", "A", "B"]) for kind in PREDICATES[name])
    return f"{name}({', '.join(terms)})"


def _formula(rng, times, depth):
    if depth == 0 or rng.random() < 0.1:
        return "!" * (rng.random() < 0.45) + _atom(rng, times)
    body = rng.choice([" v ", " v ", " ^ ", " ^ ", " => ", " <=> "]).join(_formula(rng, times, depth - 1) for _ in "ab")
    return f"(Exist y ({body}))" if "y" in body and "Exist" not in body and rng.random() < 0.4 else f"({body})"


def _sentence(rng):
    hard, roll = rng.random() < 0.3, rng.random()
    times = rng.choice([["t"], ["t", "t++"], ["t", "t - 1"], ["t - 1", "t", "t + 1"], ["t", "t - 2"]])
    if roll < 0.2:
        body = " ^ ".join(_formula(rng, times, 0) for _ in range(rng.randint(1, 3)))
        text = f"{rng.choice(['K(x, t)', 'K(A, t)', 'G(t)'])} :- {body}"
    elif roll < 0.3:
        text = f"{rng.choice(['Next(u, t)', 'Next(t, u) ^ t > 1'])} => {_formula(rng, ['t', 'u'], 2)}"
    elif roll < 0.36:
        text = _formula(rng, ["0"], 1)
    else:
        text = _formula(rng, times, rng.randint(1, 3 if hard else 2))
        text = f"{_atom(rng, times, 'HGK')} v {text}" if hard else text
    if re.search(r"\bt\b", text) and not re.search(r"\bt\)", text):  # it needs one plain use, for its type
        return _sentence(rng)
    return f"{text}." if hard else f"{rng.uniform(-2, 3):.4f} {text}"


def random_case(rng, last):
    """A theory without its time domain, background facts, and a feed."""
    theory = DECLARATIONS + "\n".join(_sentence(rng) for _ in range(rng.randint(2, 6)))
    feed = []
    for time in range(last + 1):
        feed += [f"Next({time}, {time - 1})"] * (time > 0)
        for name, place in product("HKEF", "AB"):
            text, roll = f"F({time})" if name == "F" else f"{name}({place}, {time})", rng.random()
            if (name, place) != ("F", "B") and roll < (0.4 if name in "EF" else 0.06):
                feed.append(rng.choice([text] * 6 + [f"!{text}", f"?{text}", f"{text} 0.3"]))
    return theory, rng.choice([["W(A)"], ["W(B)", "S(A) 0.8"], []]), feed

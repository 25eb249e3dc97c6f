"""Random theories keep their marginals through each dialect, and pracmln's are read as brute force has them."""

import csv
import json
import math
import random
import re
from itertools import product
from pathlib import Path

import pytest

import pylomrf
from tests.formats.cases import answers, random_case
from tests.random_theories import CLOSED, OPEN

pytestmark = pytest.mark.filterwarnings("ignore::pylomrf.PylomrfWarning")

DIALECTS = ["lomrf", "alchemy", "tuffy", "pracmln"]
LITERAL = r"!?\w+\(\w+(?:, \w+)*\)"
TUFFY_LINE = (
    rf"|//.*|\*?{LITERAL}|(?:\S+ )?(?:EXIST \w+(?:, \w+)* )?{LITERAL}(?: v {LITERAL})*(?: v \w+ [!<>=]+ \w+)*\.?"
)


def written(folder, dialect):
    """The problem in a folder, under the assumptions that its args make."""
    text = Path(folder, "args").read_text()
    if dialect == "pracmln":
        lists = {"query": json.loads(text)["queries"], "cwa": json.loads(text)["cw_preds"]}
    else:
        flags = dict(re.findall(r"-(q|c|o)\w* (\S+)", text))
        lists = {"query": flags["q"], "cwa": flags.get("c", ()), "owa": flags.get("o", ())}
    return pylomrf.Problem.load(f"{folder}/theory.mln", f"{folder}/evidence.db", dialect=dialect, **lists)


def with_old_names(found, folder):
    names = Path(folder, "names.csv")
    rows = list(csv.reader(names.read_text().splitlines()))[1:] if names.exists() else []
    old = {new.partition("/")[0]: original.partition("/")[0] for _, original, new in rows}
    spelt = (re.sub(r'"[^"]*"|[^(),]+', lambda word: old.get(word[0], word[0]), atom) for atom in found)
    return {atom.replace("(Unit)", "()"): value for atom, value in zip(spelt, found.values(), strict=True)}


def check_round_trip(seed):
    case = random_case(seed)
    if not (expected := answers(case.ground)):
        return
    case.model.save("t.mln")
    Path("e.db").write_text(pylomrf.evidence_text(case.evidence))
    problem = pylomrf.Problem.load("t.mln", "e.db", dialect="lomrf", query=OPEN, cwa=CLOSED)
    for dialect in DIALECTS:
        pylomrf.convert(problem, dialect, dialect)
        there = written(dialect, dialect)
        assert with_old_names(answers(there.ground), dialect) == pytest.approx(expected, abs=1e-9), dialect
        onward = DIALECTS[seed % 4]
        pylomrf.convert(there, onward, "onward")
        back = with_old_names(answers(written("onward", onward).ground), "onward")
        assert with_old_names(back, dialect) == pytest.approx(expected, abs=1e-9), (dialect, onward)
    assert all(re.fullmatch(TUFFY_LINE, line) for line in Path("tuffy/theory.mln").read_text().splitlines())


@pytest.mark.parametrize("seed", range(24))
def test_marginals_survive_each_dialect(seed, files):
    check_round_trip(seed)


def random_formula(rng, depth, bound=""):
    """The text of a formula in StandardGrammar, with as few brackets as its precedence allows, and its meaning."""
    kind = rng.choice(["!", "v", "^", "=>", "<=>", "EXIST", "atom"] if depth else ["atom"])
    if kind == "atom" or (kind == "EXIST" and bound):
        name, term = rng.choice("pqr"), rng.choice("xxyA" + bound * 4)
        return f"{name}({term})", 9, lambda world, values: world[name, values.get(term, term)]
    text, binding, first = random_formula(rng, depth - 1, "z" if kind == "EXIST" else bound)
    if kind == "EXIST" and "z" not in text:
        return text, binding, first
    if kind == "EXIST":
        return f"EXIST z ({text})", 9, lambda world, values: any(first(world, {**values, "z": c}) for c in "AB")
    if kind == "!":
        return f"!({text})", 9, lambda world, values: not first(world, values)
    own, join = {"v": (3, max), "^": (2, min), "=>": (1, int.__le__), "<=>": (0, int.__eq__)}[kind]
    other, other_binding, second = random_formula(rng, depth - 1, bound)
    sides = (side if tightness > own else f"({side})" for side, tightness in [(text, binding), (other, other_binding)])
    return f" {kind} ".join(sides), own, lambda world, values: join(first(world, values), second(world, values))


def check_whole_weights(seed):
    rng = random.Random(seed)
    formulas = [(round(rng.uniform(-2, 2), 2), *random_formula(rng, 3)) for _ in range(3)]
    lines = "".join(f"{weight} {text}\n" for weight, text, _, _ in formulas)
    Path("t.mln").write_text(f"// StandardGrammar\nt = {{A, B}}\np(t)\nq(t)\nr(t)\n{lines}")
    atoms, scores = list(product("pqr", "AB")), {}
    for bits in product([False, True], repeat=6):
        world, total = dict(zip(atoms, bits, strict=True)), 0
        for weight, text, _, holds in formulas:
            names = [name for name in "xy" if name in text]
            cases = (dict(zip(names, values, strict=True)) for values in product("AB", repeat=len(names)))
            total += weight * sum(holds(world, case) for case in cases)
        scores[bits] = math.exp(total)
    expected = {
        f"{name}({constant})": sum(score for bits, score in scores.items() if bits[place]) / sum(scores.values())
        for place, (name, constant) in enumerate(atoms)
    }
    problem = pylomrf.Problem.load("t.mln", dialect="pracmln", query="p,q,r")
    assert answers(problem.ground) == pytest.approx(expected, abs=1e-9)
    pylomrf.convert(problem, dialect := DIALECTS[seed % 4], "out")
    assert with_old_names(answers(written("out", dialect).ground), "out") == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seed", range(30))
def test_pracmln_weighs_whole_formulas(seed, files):
    check_whole_weights(seed)

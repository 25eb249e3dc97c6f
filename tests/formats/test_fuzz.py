"""Every reader meets mutated and randomly assembled text with an answer, or with an error that names the place."""

import random
import re
from pathlib import Path

import pytest

import pylomrf
from pylomrf.converting.listings import converted_evidence, is_result
from pylomrf.files import read_source
from pylomrf.formats.dialects import DIALECTS
from tests import random_theories

pytestmark = pytest.mark.filterwarnings("ignore::pylomrf.PylomrfWarning")

THEORIES = {
    "lomrf": "n = {0,...,2}\nt = {A, B}\nP(t)\nQ(t, n)\nn f(t)\nZ()\n1.5 P(+x) ^ Z() => (Exist i Q(x, i++) v Q(A, i))\n"
    "Q(x, f(x)) <=> !P(x) v x = A. /* c */\n-2 P(x) :- Q(x, i) ^ i * 2 > 1 // d\n",
    "alchemy": "n = {0,...,2}\nP(t)\nQ(t, n!)\nn f(t)\n1e-1 *P(+x') ^ P(\"a b\") => exist i Q(x', succ(i)) v Q(A, i)\n"
    "[Q(x, f(x)) <=> P(x)] v x = A.\n-2 FORALL i Q(x, i) ^ i <= 1 v substr(A, x)\n",
    "tuffy": 'P(t)\n*Q(t who, n!)\n@1.5 Q(x, i), P(x), [i < 2 AND i <> 0] => P("a b")\n'
    "EXIST i !P(x) v +Q(x, i).\ni: !Q(x, i) v P(x) v x = A\n",
    "pracmln": "t = {A, b}\nP(t)\nR(t)\nQ(t, n?)\n$w = logx(0.5)\n#unique{+?x, +?y}\n"
    "$w*2 P(+?x) ^ *P(+?y) ^ ?x =/= ?y\n"
    'P|R(?x) <=> EXIST ?i (Q(?x, ?i) ^ P("a b")).\n#fixweight\n-log(2) P(?x) <=> (R(?x) v Q(?x, 1))\n',
}
EVIDENCE = {
    "lomrf": "Q(A, 1)\n!Q(B, 0).\n?Q(B, 2)\nP(B) 0.25\n1 = f(A)\nZ\n",
    "alchemy": 'Q(A, 1)\n!Q("a b", 0)\n?Q("a b", 2)\n1 = f(A)\n',
    "tuffy": 'Q(A, 1)\nQ("a b", 2)\n0.25 P(A)\n!Q(A, 0)\n',
    "pracmln": "Q(A, 1)\n1.0 R(A)\nn = {2, 3}\n!Q(b, 2)\n",
}
LISTINGS = {
    "lomrf": 'P(A,1) 0.25\nRain() 1\n0.5\tQ("a b")\n',
    "csv": 'predicate,arg1,arg2,value,standard_error,result\nP,A,"1",0.25,0.1,\nRain,,,true,,\n',
    "json": '[\n{"predicate": "P", "arg1": "A", "arg2": 1, "value": 0.25},\n{"predicate": "Q", "value": true}\n]\n',
}
NETWORKS = {
    "ground_cnf": "// c\n1.5 !P(A) v Q(A,1)\n-2 Q(A,1)\nP(A) v Z().\n",
    "wcnf": "c scale 10\nc query 1 P(A)\nc hidden 2 P(B)\nh 1 2 0\n15 -1 3 0\n",
    "dimacs": "p wcnf 2 3 11\n11 1 0\n7 -1 2 0\n3 -2 0\n",
    "uai": "MARKOV\n2\n2 2\n2\n2 0 1\n1 0\n\n4\n2 2 1 2.5\n2\n0 1\n",
}
ODD = [
    *"()[]{},.!?*+-/\\^v=<>:;#$@|\"' \t\n\0é²٣",
    "=>",
    "<=>",
    ":-",
    "...",
    "/*",
    "//",
    "---",
    "0",
    "-1",
    "1e999",
    "nan",
]
ODD += ["9" * 30, "9" * 5000, "(" * 200, "!" * 2000, "x", "?x", "P(x)", "EXIST x ", "Forall y ", "null", "\\ud800"]


def garbled(rng, text):
    """The text with a few tokens changed, or with one line assembled at random from the tokens of its grammar."""
    tokens = re.findall(r"\w+|<?=>|\s+|.", text)
    if rng.random() < 0.2:
        return text + "".join(rng.choices(tokens, k=rng.randint(1, 12)))
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at, start = rng.randrange(len(tokens)), rng.randrange(len(tokens))
        pieces = rng.choice([[], [rng.choice(ODD)], [tokens[start]], tokens[start : start + 6]])
        tokens[at : at + rng.choice([0, 1, 1, 3])] = pieces
    return "".join(tokens)


def model(rng, dialect):
    """What is read also converts, and what is written reads back."""
    theory, evidence = THEORIES[dialect], EVIDENCE[dialect]
    if rng.random() < 0.3:
        evidence = garbled(rng, evidence)
    elif dialect == "lomrf" and rng.random() < 0.3:
        theory = f"{random_theories.DECLARATIONS}\nP(p)\n{garbled(rng, random_theories.sentence(rng))}"
        evidence = ""
    else:
        theory = garbled(rng, theory)
    Path("sample.mln").write_text(theory, encoding="utf-8")
    Path("sample.db").write_text(evidence, encoding="utf-8")
    problem = pylomrf.Problem.load("sample.mln", "sample.db", dialect=dialect)
    written = pylomrf.convert(problem, target := rng.choice(DIALECTS), "out")
    try:
        pylomrf.Problem.load(written[0], written[1], dialect=target)
    except pylomrf.PylomrfError as error:
        pytest.fail(f"{error}")
    if ("P", 1) in problem.model.theory.predicates and len(problem.databases) == 1:
        pylomrf.Problem.load("sample.mln", "sample.db", dialect=dialect, query="P/1", owa="P/1").ground()


def listing(rng, kind):
    Path("sample").write_text(garbled(rng, LISTINGS[kind]), encoding="utf-8")
    is_result(source := read_source("sample"), kind)
    if kind != "lomrf" and rng.random() < 0.5:
        converted_evidence([source], kind, rng.choice([*DIALECTS, "csv", "json"])).encode()
    else:
        pylomrf.read_result("sample").text(rng.choice(list(LISTINGS))).encode()


def network(rng, kind):
    Path("sample").write_text(garbled(rng, NETWORKS[kind]), encoding="utf-8")
    pylomrf.marginals(pylomrf.read_network("sample")).text("csv")


READERS = [(model, kind) for kind in THEORIES] + [(listing, k) for k in LISTINGS] + [(network, k) for k in NETWORKS]


def is_answered(reader, kind, seed):
    try:
        reader(random.Random(seed), kind)
    except pylomrf.PylomrfError as error:
        assert error.where or "sample" in error.message, error
        return False
    return True


@pytest.mark.parametrize(("reader", "kind"), READERS)
def test_an_answer_or_a_located_error(reader, kind, files):
    assert {is_answered(reader, kind, seed) for seed in range(60)} == {True, False}

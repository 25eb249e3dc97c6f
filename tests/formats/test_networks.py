import math
import random
import re
import shutil
import subprocess
from pathlib import Path

import networkx
import numpy as np
import pytest
from scipy import sparse

import pylomrf
from pylomrf.formats.networks import export, read_network
from tests.formats.cases import answers, mutated, random_case, run
from tests.random_networks import brute_force, network_of, random_clauses

pytestmark = pytest.mark.filterwarnings("ignore::pylomrf.PylomrfWarning")
needs_toulbar2 = pytest.mark.skipif(not shutil.which("toulbar2"), reason="toulbar2 is not installed")

READABLE = ["GROUND_CNF", "DIMACS", "WCNF", "UAI"]
THEORY = "p = {A, B}\nP(p)\n1.5 P(A) => P(B)\n-0.25 P(B)\nP(A)."


def exported(kind, theory=THEORY):
    Path("t.mln").write_text(theory)
    assert run(f"export -i t.mln -q P -o out -f {kind}") == 0
    return Path("out")


def test_the_text_formats(files):
    assert exported("ground_cnf").read_text() == "// weighted ground clauses\n\n1.5 !P(A) v P(B)\n-0.25 P(B)\nP(A).\n"
    comments = "c\nc weighted ground clauses\nc\nc scale 100\nc query 1 P(A)\nc query 2 P(B)\n"
    assert exported("DIMACS").read_text() == comments + "p wcnf 2 3 176\n150 -1 2 0\n25 -2 0\n176 1 0\n"
    assert exported("WCNF").read_text() == comments + "150 -1 2 0\n25 -2 0\nh 1 0\n"
    high, low = math.exp(1.5), math.exp(-0.25)
    expected = [2, 2, 2, 3, 2, 0, 1, 1, 1, 1, 0, 4, high, high, 1, high, 2, 1, low, 2, 0, 1]
    assert list(map(float, exported("UAI").read_text().split()[1:])) == expected
    assert Path("out.description").read_text() == "# Ground atoms:\n0 P(A)\n1 P(B)\n"


@pytest.mark.parametrize("seed", range(5))
def test_a_factor_graph_holds_real_potentials(seed, files):
    clauses = random_clauses(seed, atoms=6, count=14)
    export(network_of(clauses), "out", "FACTOR_GRAPH")
    words = iter(re.sub("#.*", "", Path("out").read_text()).split())
    worlds, chances = (np.arange(64)[:, None] >> np.arange(6)) & 1, np.ones(64)
    for _ in range(int(next(words))):
        scope = [int(next(words)) for _ in range(int(next(words)))]
        table = np.zeros(math.prod(int(next(words)) for _ in scope))
        for _ in range(int(next(words))):
            row = int(next(words))
            table[row] = float(next(words))
        chances *= table[worlds[:, scope] @ 2 ** np.arange(len(scope))]
    assert chances @ worlds / chances.sum() == pytest.approx(brute_force(clauses).atoms)


def test_networkx_and_scipy_read_their_formats(files):
    graph = networkx.read_graphml(exported("GRAPHML"))
    found = {
        (
            node["weight"],
            node["hard"],
            *sorted("!" * e["negated"] + graph.nodes[a]["name"] for a, e in graph[c].items()),
        )
        for c, node in graph.nodes.items()
        if node["kind"] == "clause"
    }
    assert found == {(1.5, False, "!P(A)", "P(B)"), (-0.25, False, "P(B)"), (0, True, "P(A)")}
    assert sparse.load_npz(exported("NPZ")).toarray().tolist() == [[-1, 1], [0, 1], [1, 0]]
    with np.load("out") as arrays:
        assert [arrays[key].tolist() for key in ("atoms", "weights")] == [["P(A)", "P(B)"], [1.5, -0.25, 0]]


@pytest.mark.parametrize("seed", range(40))
def test_marginals_survive_each_readable_format(seed, files):
    case = random_case(seed)
    if not (expected := answers(case.ground)) or not len(case.ground().clauses):
        return
    for kind in READABLE:
        export(case.ground(), kind, kind)
        found = answers(lambda: read_network(kind))  # noqa: B023
        if kind == "GROUND_CNF":  # it names only the atoms that are in a clause, hidden ones too
            found = {atom: found.get(atom, 0.5) for atom in expected}
        assert found == pytest.approx(expected, abs=1e-7), kind


@pytest.mark.parametrize("kind", READABLE)
def test_long_and_heavy_clauses_survive(kind, files):
    model = pylomrf.Model.parse("n = {1,...,40}\nP(n)\n-3 Exist x P(x)\n-2 P(x)\n900 P(1)\n899 !P(1) v P(2)\n-895 P(2)")
    network = model.ground(query="P")
    export(network, "out", kind)
    assert answers(lambda: read_network("out")) == pytest.approx(answers(lambda: network), abs=1e-8)


@needs_toulbar2
@pytest.mark.parametrize("seed", range(6))
def test_toulbar2_agrees(seed, files):
    clauses = random_clauses(seed)
    truth, network = brute_force(clauses), network_of(clauses)
    for name, kind in ("n.wcnf", "DIMACS"), ("n.uai", "UAI"):
        export(network, name, kind)
        subprocess.run(["toulbar2", name, "-w=solution"], check=True, capture_output=True)
        world = np.array(Path("solution").read_text().split()[:12], dtype=int) > 0
        assert clauses.costs(world).sum() == pytest.approx(truth.lowest_cost, abs=1e-5)
    log = subprocess.run(["toulbar2", "n.uai", "-logz"], check=True, capture_output=True, text=True).stdout
    assert float(re.search(r"(\S+) <= Log\(Z\)", log)[1]) == pytest.approx(truth.log_partition, abs=2e-3)


def test_other_peoples_networks(files, capsys):
    files(b_uai="BAYES\n2\n2 2\n2\n1 0\n2 0 1\n2 0.8 0.2\n4 0.9 0.1 0.4 0.6\n", b_uai_evid="1 1 1\n")
    assert run("infer --network b.uai") == 0
    assert capsys.readouterr().out == "X(0) 0.6\n"  # 0.2 * 0.6 against 0.8 * 0.1
    files(m_wcnf="c old form\np wcnf 2 3 11\n11 1 0\n7 -1 2 0\n3 -2 0\n")
    assert run("infer --network m.wcnf -inferType map") == 0
    assert capsys.readouterr().out == "X(1) 1\nX(2) 1\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p wcnf 2 1\n1.5 -2 1\n", "2:1: WCNF holds whole numbers only; LoMRF's DIMACS is not valid"),
        ("p wcnf 2 2 9\n1 -2 0\n", "promises 2 clauses"),
        ("p wcnf 2\n1 -2 0\n", "1:1: expected one header"),
        ("h 1 2 0\n3 -1", "2:1: this clause has no closing 0"),
        ("MARKOV\n2\n2 3\n0", "3:3: variable 1 has 3 values"),
        ("MARKOV\n1\n2\n1\n1 0\n2 1", "ends too early"),
        ("P(person)\n1 P(x)", "1:1: .* a theory is read with -i"),
    ],
)
def test_mistakes_in_a_network(text, message, files):
    files(n=text)
    with pytest.raises(pylomrf.InputError, match=message):
        read_network("n")


@pytest.mark.parametrize("kind", READABLE)
def test_a_mutated_network_gives_an_answer_or_a_message(kind, files):
    rng, text, outcomes = random.Random(0), exported(kind).read_text(), set()
    for _ in range(120):
        files(out=mutated(rng, text, [*"-0129 \n.hcp(!é", "1e999", "9" * 30, "nan"]))
        try:
            outcomes.add(bool(pylomrf.marginals(read_network("out")).exact))
        except pylomrf.PylomrfError:
            outcomes.add(False)
    assert outcomes == {True, False}


def test_an_export_never_inherits_earlier_evidence(files, capsys):
    files(t_mln=THEORY, out="earlier", out_evid="1 1 0")
    assert run("export -i t.mln -q P -o out -f UAI") == 1
    assert "out.evid" in capsys.readouterr().err
    assert (Path("out").read_text(), Path("out.evid").read_text()) == ("earlier", "1 1 0")


@pytest.mark.parametrize("text", ["c--- title\nh 1 0", "c===\np cnf 1 1\n1 0", "ccc\nh 1 0", "cat(A)."])
def test_a_comment_needs_no_space_after_its_c(text, files):
    files(n=text)
    assert list(answers(lambda: read_network("n")).values()) == [1]

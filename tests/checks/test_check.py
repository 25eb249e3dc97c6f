"""The report of `check`, and the command."""

import json
import random
from pathlib import Path

import pytest

import pylomrf
from pylomrf.checking.plan import plan
from pylomrf.checking.report import check
from tests import random_theories
from tests.random_networks import network_of, random_clauses
from tests.test_random_theories import random_model

ROOT = Path(__file__).parents[2]
THEORY = """person = {Ada, Ben, Cy}
Knows(person, person)
Smokes(person)
Ill(person)
Tall(person)
1.5 Knows(x, y) => (Smokes(x) <=> Smokes(y))
2 Ill(x) :- Smokes(x)
"""
FILES = {"t_mln": THEORY, "e_db": "Knows(Ada, Ben)\nKnows(Ben, Cy)\n"}
CHECK = "check -i t.mln -e e.db -q Ill/1 -owa Smokes/1"


def test_the_report_counts_what_grounding_gives(run):
    status, out, err = run(f"{CHECK} --json", **FILES)
    report = json.loads(out)
    assert (status, err, report["version"], report["slips"], report["error"]) == (0, "", 1, [], None)
    assert [tuple(row.values())[2:] for row in report["predicates"]] == [
        ("evidence", "closed", 0, 2, 0),
        ("hidden", "open", 0, 0, 3),
        ("query", "open", 1, 0, 3),
        ("unused", "open by default", 0, 0, 0),
    ]
    assert report["domains"] == [{"type": "person", "size": 3, "sample": "Ada, Ben, Cy"}]
    assert [(row["where"], row["clauses"]) for row in report["formulas"]] == [
        ("t.mln:6:1", 4),
        ("t.mln:7:1", 3),
        ("t.mln:7:1", 3),
    ]
    assert report["network"] == {"atoms": 6, "queried": 3, "clauses": 10, "hard": 3}
    assert (report["plan"]["width"], report["plan"]["engines"]) == (1, {"elimination": 6})


def test_the_text_has_every_part_and_nothing_is_written(run):
    status, out, _ = run(f"{CHECK} -r out.result -inferType map -mapType ilp -mapOutput positive -samples 9", **FILES)
    rows = [" ".join(line.split()) for line in out.splitlines()]
    assert status == 0 and not Path("out.result").exists()
    assert {"Knows(person, person) evidence closed 0 2 0", "person 3 Ada, Ben, Cy"} <= set(rows)
    assert {"3 t.mln:7 2 Ill(x) :- Smokes(x)", "Width: 1", "Engine: 6 atoms by ILP", "Slips: none found"} <= set(rows)


def test_strict_fails_on_likely_slips_alone(run):
    assert run(f"{CHECK} --strict", t_mln=THEORY + "1 Knows(x, x) => Ill(x)", e_db=FILES["e_db"])[0] == 0
    files = {"t_mln": THEORY, "e_db": FILES["e_db"] + "Knows(ADA, Cy)"}
    assert run(CHECK, **files)[0] == 0
    status, out, _ = run(f"{CHECK} --strict")
    assert status == 1 and "likely slip [misspelling] e.db:3:1: ADA and Ada" in out


@pytest.mark.parametrize(
    ("addition", "flags", "message"),
    [
        ("Ill(x) => Tall(x)", "", "t.mln:8:1: this sentence needs a weight"),
        ("Ill(Ada).\n!Smokes(Ada).", "", "cannot all hold"),
        ("", "--engine mws -inferType marginal", "cannot do marginal inference"),
    ],
)
def test_an_error_still_leaves_a_report(run, addition, flags, message):
    status, out, err = run(f"{CHECK} {flags}", t_mln=THEORY + addition, e_db="Knows(ADA, Cy)")
    assert status == 1 and message in err
    assert "Knows(person, person)" in out and "[misspelling]" in out


def test_the_plan_is_what_inference_does():
    network = network_of(random_clauses(3, hard_share=0.4))
    planned, result = plan(network), pylomrf.marginals(network)
    assert list(planned.engines.values()) == [method.atom_count for method in result.methods]
    assert planned.exact and f"width {planned.width}" in result.summary()


def test_the_plan_for_a_dense_network():
    network = pylomrf.Model.parse("n = {1,...,60}\nP(n)\n1 P(x) => P(y)").ground(query="P")
    assert plan(network) == (60, 3540, 1, 60, 0, 60, {"MC-SAT": 60}, False)
    assert "Engine: 60 atoms by ILP, then MaxWalkSAT" in plan(network, "map").lines()
    with pytest.raises(pylomrf.TooLargeError):
        plan(network, engine="exact")


def test_the_graph_links_predicates_that_share_a_sentence():
    graph = check(pylomrf.Model.parse(THEORY), ["Knows(Ada, Ben)"], query="Ill").graph()
    assert sorted(map(sorted, graph.edges)) == [["Ill/1", "Smokes/1"], ["Knows/2", "Smokes/1"]]
    assert graph.nodes["Tall/1"]["role"] == "unused"


@pytest.mark.parametrize(("name", "query"), [("smokers", "Smokes,Cancer"), ("greenhouse", "HoldsAt")])
def test_our_examples_have_no_slip(name, query):
    model = pylomrf.Model.load(ROOT / f"kb/{name}.mln")
    assert check(model, model.read_evidence(ROOT / f"evidence/{name}.db"), query=query).slips == []


@pytest.mark.filterwarnings("ignore::pylomrf.PylomrfWarning")
@pytest.mark.parametrize("seed", range(50))
def test_random_theories_are_reported_as_they_ground(seed):
    rng = random.Random(seed)
    model = random_model(rng)
    evidence = model.parse_evidence(random_theories.evidence(rng))
    flags = {"query": rng.sample(random_theories.OPEN, 2), "cwa": random_theories.CLOSED, "owa": random_theories.OPEN}
    report = check(model, evidence, **flags)
    assert json.loads(json.dumps(report.as_dict()))["version"] == 1 and "Slips:" in report.text()
    if report.error:
        with pytest.raises(type(report.error)):
            pylomrf.marginals(model.ground(evidence, **flags))
    else:
        assert str(report.network) == str(model.ground(evidence, **flags))

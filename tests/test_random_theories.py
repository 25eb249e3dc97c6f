"""From text to answers, against a naive grounder and brute force."""

import random
import re

import pytest

import pylomrf
from pylomrf.grounding import families, search
from tests import random_theories
from tests.naive import Oracle
from tests.random_theories import CLOSED, DECLARATIONS, DOMAINS, OPEN

pytestmark = pytest.mark.filterwarnings("ignore::pylomrf.PylomrfWarning")


def relatives(rng, text):
    """The sentence, and copies with other constants and weights."""
    text = re.sub(r"(?<=\()[xi](?=,)", lambda found: "A" if found[0] == "x" else "0", text)

    def other(found):
        return rng.choice(next(names for names in DOMAINS.values() if found[0] in names))

    copies = [re.sub(r"(?<![.\d])\b[AB012]\b(?=[,)])", other, text) for _ in range(3)]
    return [text, *(re.sub(r"^-?\d\.\d\d ", f"{rng.uniform(-2, 2):.2f} ", copy) for copy in copies)]


def random_model(rng, copied=False):
    sentences, wanted = [], rng.randint(1, 4)
    while len(sentences) < wanted:
        text = random_theories.sentence(rng)
        try:
            text = "\n".join(relatives(rng, text)) if copied else text
            pylomrf.Model.parse(f"{DECLARATIONS}\n{text}")
            sentences.append(text)
        except pylomrf.InputError as error:
            assert "has no type" in str(error) or "binds nothing" in str(error)
    return pylomrf.Model.parse("\n".join([DECLARATIONS, *sentences]))


def check(seed, rewrites=None, copied=False):
    rng = random.Random(seed)
    model = random_model(rng, copied)
    evidence = model.parse_evidence(random_theories.evidence(rng))
    query = rng.sample(OPEN, rng.randint(1, 4))
    oracle = Oracle(model.theory, list(evidence), CLOSED)

    def ground():
        return model.ground(evidence, query=query, cwa=CLOSED, owa=OPEN, rewrites=rewrites or pylomrf.Rewrites())

    if not oracle.possible:
        for solve in pylomrf.marginals, pylomrf.most_probable:
            with pytest.raises(pylomrf.UnsatisfiableError):
                solve(ground())
        return
    network = ground()
    expected = {atom: p for atom, p in oracle.marginals().items() if atom[0] in query}
    result = pylomrf.marginals(network)
    assert result.exact
    assert dict(result) == pytest.approx(expected, abs=1e-9), str(model)
    assert oracle.best_score(pylomrf.most_probable(network)) == pytest.approx(oracle.best_score(), abs=1e-9)


@pytest.mark.parametrize("seed", range(300))
def test_answers_match_brute_force(seed):
    check(seed)


@pytest.mark.parametrize("seed", range(300, 360))
def test_slicing_the_joins_changes_nothing(seed, monkeypatch):
    monkeypatch.setattr(search, "SLICE_ROWS", 2)
    check(seed)


@pytest.mark.parametrize("seed", range(360, 400))
def test_flipping_negated_units_changes_nothing(seed):
    check(seed, pylomrf.Rewrites(no_negated_units=True))


@pytest.mark.parametrize("seed", range(400, 480))
def test_grounding_similar_formulas_together_changes_nothing(seed, monkeypatch):
    monkeypatch.setattr(families, "FEWEST_MEMBERS", 2)
    monkeypatch.setattr(search, "SLICE_ROWS", 2 if seed % 2 else search.SLICE_ROWS)
    check(seed, pylomrf.Rewrites(no_negated_units=seed % 4 == 0), copied=True)


@pytest.mark.parametrize("seed", range(100))
def test_what_we_write_we_read_back(seed):
    rng = random.Random(seed)
    model = random_model(rng)
    evidence = model.parse_evidence(random_theories.evidence(rng))
    assert pylomrf.Model.parse(str(model)).theory == model.theory
    assert model.parse_evidence(pylomrf.evidence_text(evidence)) == evidence

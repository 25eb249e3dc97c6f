"""Random problems, and a way to run commands, for the tests of the formats."""

import random
from typing import NamedTuple

import pylomrf
from pylomrf.cli.main import main
from tests import random_theories
from tests.random_theories import CLOSED, OPEN
from tests.test_random_theories import random_model


class Case(NamedTuple):
    model: pylomrf.Model
    evidence: pylomrf.Evidence

    def ground(self, **options):
        return self.model.ground(self.evidence, query=OPEN, cwa=CLOSED, **options)


def random_case(seed):
    rng = random.Random(seed)
    model = random_model(rng)
    return Case(model, model.parse_evidence(random_theories.evidence(rng)))


def answers(ground):
    """The exact marginals of the network that `ground` builds, or {} if no world is possible."""
    try:
        result = pylomrf.marginals(ground(), "exact")
        return dict(zip(result.atoms, result.array.tolist(), strict=True))
    except pylomrf.UnsatisfiableError:
        return {}


def run(command):
    return main(command.split())


def mutated(rng, text, pieces):
    at = rng.randrange(len(text))
    return text[:at] + rng.choice(["", *pieces]) + text[at + rng.randrange(3) :]

"""Finds the slips that silently change answers, and warns of the likely ones."""

from collections.abc import Iterable, Iterator

from pylomrf.checking import openness
from pylomrf.checking.heads import Heads
from pylomrf.checking.spelling import spelling_slips
from pylomrf.checking.survey import Loose, Slip, Survey
from pylomrf.checking.timelines import Timelines
from pylomrf.errors import warn
from pylomrf.grounding.assumptions import Predicates
from pylomrf.grounding.grounder import Rewrites
from pylomrf.model import EvidenceLike, Model
from pylomrf.network.core import Network

MOST_WARNINGS = 4  # before grounding, and again after it


class Finder:
    """Unless it is `thorough`, it spares the work that can find only slips that are not likely."""

    def __init__(self, survey: Survey, thorough: bool):
        self._survey, self._thorough, self._timelines = survey, thorough, Timelines(survey)
        self._open_inputs = openness.open_inputs(survey, self._timelines)
        self._empty_queries = list(openness.empty_queries(survey))

    def before_grounding(self) -> Iterator[Slip]:
        yield from self._empty_queries
        yield from self._open_inputs.values()
        yield from openness.closed_heads(self._survey, self._timelines)
        yield from spelling_slips(self._survey, self._timelines.steps, self._thorough)
        yield from self._timelines.gaps()

    def in_network(self, network: Network) -> Iterator[Slip]:
        loose = Loose(self._survey.db, network)
        heads = Heads(self._survey, self._timelines, loose)
        yield from heads.slips(self._open_inputs, self._thorough)
        yield from self._timelines.missing_states(loose)
        if self._thorough and not self._empty_queries:  # else every formula would be listed, for that one cause
            from pylomrf.checking.unused import Unused

            yield from heads.unmapped()
            yield from Unused(self._survey).slips(network)


def ground_with_warnings(
    model: Model,
    evidence: EvidenceLike = None,
    *,
    query: Predicates,
    cwa: Predicates = (),
    owa: Predicates = (),
    rewrites: Rewrites = Rewrites(),  # noqa: B008 (frozen)
) -> Network:
    """`model.ground`, with a PylomrfWarning for each slip that is cheap to see and rarely intended."""
    database = model.database(evidence, query, cwa, owa)
    finder = Finder(Survey(model.sentences, database), thorough=False)
    _warn_of(finder.before_grounding())  # one of these may be why grounding fails
    network = model.ground_from(database, rewrites)
    _warn_of(finder.in_network(network))
    return network


def _warn_of(slips: Iterable[Slip]) -> None:
    for count, slip in enumerate(slip for slip in slips if slip.likely):
        if count == MOST_WARNINGS:
            warn("there are more likely slips; pylomrf check lists them")
            return
        warn(str(slip))

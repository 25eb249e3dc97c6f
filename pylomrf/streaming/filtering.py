"""The answers of many prefixes of a feed from one grounding: each is a belief and the few slices after it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pylomrf.arrays import Floats, Ints, joined, ranges
from pylomrf.errors import UnsatisfiableError
from pylomrf.grounding.database import Database
from pylomrf.inference.conflict import contradiction
from pylomrf.inference.solve import is_impossible
from pylomrf.network.reduce import ContradictionError, reduce
from pylomrf.streaming.beliefs import Tables, as_clauses, forward, plan_exactly, separated
from pylomrf.streaming.plan import Plan
from pylomrf.streaming.slices import FOREVER, Slices, copies, ground_slices, stacked

CLAUSES_AT_ONCE = 1 << 16


class Step(NamedTuple):
    """The probability of each query atom of one time point, and of each that has no time."""

    time: int
    probabilities: dict[str, float]


class Joint(NamedTuple):
    """Log probabilities, up to a constant, in which atoms[j] is bit j of the index."""

    atoms: list[str]
    logs: list[float]


class Belief(NamedTuple):
    """All that the slices before the cut imply for the rest."""

    cut: int
    joints: list[Joint]


class Questions(NamedTuple):
    """Each asks for the time points from `first` up to `stop`, given the feed up to and including `horizon`."""

    horizons: Ints
    firsts: Ints
    stops: Ints


class Filter:
    """The slices from a belief's cut to the end of a window."""

    def __init__(self, plan: Plan, window: Database, belief: Belief, checked: int):
        self._cut = belief.cut
        slices = ground_slices(plan, window, belief.cut, checked)
        atoms = slices.network.atoms
        near = (slices.times >= belief.cut) & (slices.times <= belief.cut + plan.reach.span)
        candidates = np.flatnonzero(near | (slices.times == FOREVER))
        numbers = dict(zip(atoms.names(candidates), candidates.tolist(), strict=True))
        # An atom without a time may be in the belief, although no clause of this window has it.
        self._absent = [name for joint in belief.joints for name in joint.atoms if name not in numbers]
        numbers.update((name, len(atoms) + place) for place, name in enumerate(self._absent))
        times = np.append(slices.times, np.full(len(self._absent), FOREVER))
        self._slices = Slices(slices.network, slices.slices, slices.steps, times)
        self._belief = _tables(belief, numbers)

    def run(self, questions: Questions, cut: int) -> tuple[list[Step], Belief]:
        """The answers, and the belief at a later cut."""
        slices, query = self._slices, self._slices.network.query
        timed = slices.slices < FOREVER
        delay = int((slices.steps[timed] - slices.slices[timed]).max(initial=0))
        tails = np.maximum(np.minimum(questions.horizons - delay + 1, questions.firsts), self._cut)
        ordered = query[np.argsort(slices.times[query], kind="stable")]
        steps: list[Step] = []
        try:
            for cuts, tables in forward(slices, self._belief, self._cut, max(cut, int(tails.max())), self._names):
                if cut in cuts:
                    kept = separated([some.at(cut) for some in tables])
                for chosen in self._batches(
                    np.flatnonzero((tails >= cuts.start) & (tails < cuts.stop)), tails, questions
                ):
                    asked = Questions(*(column[chosen] for column in questions))
                    steps += self._answers(asked, tails[chosen], tables, ordered)
        except ContradictionError:
            raise self._contradiction() from None
        joints = [
            Joint(self._names(atoms), logs.tolist())
            for tables_kept in kept
            for atoms, logs in zip(tables_kept.atoms, tables_kept.logs, strict=True)
        ]
        return steps, Belief(cut, joints)

    def _batches(self, chosen: Ints, tails: Ints, questions: Questions) -> Iterator[Ints]:
        slices = self._slices.slices
        sizes = np.searchsorted(slices, questions.horizons[chosen] + 1) - np.searchsorted(slices, tails[chosen])
        batches = np.cumsum(sizes + len(slices) - np.searchsorted(slices, FOREVER)) // CLAUSES_AT_ONCE
        return (chosen[batches == batch] for batch in np.unique(batches))

    def _answers(self, asked: Questions, tails: Ints, tables: Sequence[Tables], ordered: Ints) -> list[Step]:
        slices, count = self._slices, len(tails)
        groups, rows = slices.between(tails, asked.horizons + 1)
        begun = slices.steps[rows] <= asked.horizons[groups]
        everywhere, lasting = slices.between(np.full(count, FOREVER), np.full(count, FOREVER + 1))
        beliefs, cuts = as_clauses(tables, len(slices.times))
        order = np.argsort(cuts, kind="stable")
        starts, stops = (np.searchsorted(cuts[order], tails + shift) for shift in (0, 1))
        believers, believed = ranges(starts, stops - starts)
        clauses = stacked([slices.clauses.rows(np.append(rows[begun], lasting)), beliefs.rows(order[believed])])

        # Each time point that is asked for has its own query atoms, and all that have no time.
        askers, points = ranges(asked.firsts, asked.stops - asked.firsts)
        times = slices.times[ordered]
        starts, stops = (np.searchsorted(times, points + shift) for shift in (0, 1))
        own = ranges(starts, stops - starts)
        timeless = int(np.searchsorted(times, FOREVER))
        shared = ranges(np.full(len(points), timeless), np.full(len(points), len(times) - timeless))
        slots, atoms = np.append(own[0], shared[0]), ordered[np.append(own[1], shared[1])]
        order = np.lexsort((atoms, slots))
        slots, atoms = slots[order], atoms[order]

        clauses, numbers = copies(clauses, joined([groups[begun], everywhere, believers]), askers[slots], atoms)
        reduction = reduce(clauses)
        values: Floats = np.empty(0)
        if reduction.clauses.atom_count:
            values = plan_exactly(reduction.clauses, int(beliefs.lengths.max(initial=0))).sums().atoms
        pairs = list(zip(self._names(atoms), reduction.restore(values)[numbers].tolist(), strict=True))
        edges = np.searchsorted(slots, np.arange(len(points) + 1)).tolist()
        return [Step(time, dict(pairs[edges[i] : edges[i + 1]])) for i, time in enumerate(points.tolist())]

    def _names(self, atoms: Ints) -> list[str]:
        known = self._slices.network.atoms
        names = known.names(np.minimum(atoms, len(known) - 1)) if len(known) else [""] * len(atoms)
        for place in np.flatnonzero(atoms >= len(known)).tolist():
            names[place] = self._absent[atoms[place] - len(known)]
        return names

    def _contradiction(self) -> UnsatisfiableError:
        """As `infer` would put it, with the belief in the place of the earlier time points."""
        network = self._slices.network
        beliefs, _ = as_clauses(self._belief, len(self._slices.times))
        strangers = np.bincount(beliefs.owners[beliefs.atoms >= len(network.atoms)], minlength=len(beliefs))
        ruled_out = beliefs.rows(np.flatnonzero(beliefs.hard & (strangers == 0)))
        network = network.requiring(ruled_out.owners, ruled_out.literals, "what the earlier time points imply")
        if is_impossible(network.clauses.rows(network.hard)):
            return contradiction(network, int(network.clauses.first_atoms[-1]), is_impossible)
        return UnsatisfiableError("the hard formulas cannot all hold, given the earlier time points")


def _tables(belief: Belief, numbers: dict[str, int]) -> list[Tables]:
    found = []
    for size in sorted({len(joint.atoms) for joint in belief.joints}):
        joints = [joint for joint in belief.joints if len(joint.atoms) == size]
        atoms = np.array([[numbers[name] for name in joint.atoms] for joint in joints])
        found.append(Tables(np.full(len(joints), belief.cut), atoms, np.array([joint.logs for joint in joints])))
    return found

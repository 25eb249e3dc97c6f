"""Fluents, which are predicates carried from one time point to the next, and the slips in their time."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

import numpy as np

from pylomrf.arrays import Ints
from pylomrf.checking.survey import Loose, Reading, Slip, Survey
from pylomrf.constants import FIRST_SYMBOL
from pylomrf.errors import listing, plural
from pylomrf.grounding.database import Database, State
from pylomrf.logic.syntax import Atom, Constant, Function, Signature, Term, Variable
from pylomrf.logic.typecheck import uses

LINK_NAMES = ("Next", "Succ", "Prev")
TIME_TYPES = ("time", "timepoint", "timestamp", "frame", "tick", "step")


class Transition(NamedTuple):
    """A sentence that has one predicate at two times: t and t++, or two that a predicate such as Next links."""

    number: int
    fluent: Signature
    position: int  # of the time among its arguments
    link: Signature | None


class Timelines:
    def __init__(self, survey: Survey):
        self._survey, self._db = survey, survey.db
        self._successors: dict[Signature, Ints | None] = {}
        self.transitions = list(dict.fromkeys(t for pair in survey.written() for t in self._transitions(*pair)))
        self.fluents = {transition.fluent for transition in self.transitions}
        conditions = (atom for t in self.transitions for atom in survey.readings[t.number].conditions)
        self.effects = {atom.signature for atom in conditions} - self.fluents  # such as InitiatedAt
        # For each type, the terms that step through it, with their sentences' numbers.
        self.steps: dict[str, list[tuple[int, Function, int]]] = defaultdict(list)
        for number, reading in survey.written():
            for term, type_name, _ in (use for atom in reading.atoms for use in uses(atom, self._db.theory)):
                if isinstance(term, Function) and (step := _offset(term)) and step[0].type == type_name:
                    self.steps[step[0].type].append((number, term, step[1]))

    def gaps(self) -> Iterator[Slip]:
        """Steps that land between two time points, and time that is unevenly spaced."""
        carrying = {transition.number for transition in self.transitions}
        for type_name, domain in self._db.domains.items():
            points = domain.codes[domain.codes < FIRST_SYMBOL]
            if len(points) < 2 or points[-1] - points[0] < len(points):
                continue
            remedy = f"Declare every time point, as in {type_name} = {{{points[0]},...,{points[-1]}}}."
            steps = sorted(self.steps.get(type_name, ()), key=lambda step: step[0] not in carrying)
            for number, term, size in steps:
                reached = points[(points + size > points[0]) & (points + size < points[-1])] + size
                if len(lost := reached[domain.positions(reached) < 0]):
                    problem = (
                        f"the type {type_name} has gaps, so {term} has no value at {plural(len(lost), 'point')} "
                        f"and those clauses are dropped: it lacks {_some(lost)}"
                    )
                    yield Slip("time-gap", number in carrying, problem, remedy, term.where)
                    break
            spaces = np.diff(points)
            linked = any(t.link and type_name in self._db.theory.predicates[t.link] for t in self.transitions)
            if type_name in TIME_TYPES and not steps and not linked and (spaces > spaces.min()).any():
                lost = points[:-1][spaces > spaces.min()] + spaces.min()
                problem = f"the type {type_name} has {plural(len(lost), 'gap')}, at {_some(lost)}"
                yield Slip("time-gap", False, f"{problem}; the result has no atoms there", remedy)

    def missing_states(self, loose: Loose) -> Iterator[Slip]:
        """Fluents that nothing settles at a time with none before it."""
        readings, groups = self._survey.readings, defaultdict(list)
        for transition in self.transitions:
            groups[transition[1:]].append(transition.number)
        written = {number for number, _ in self._survey.written()}
        for (fluent, position, link), numbers in groups.items():
            if not len(atoms := loose.atoms_of(fluent)):
                continue
            times = loose.columns(fluent, atoms)[position]
            atoms = atoms[~np.isin(times, self._linked_to(link)) if link else times == 0]  # type: ignore[arg-type]
            carrying = {transition.number for transition in self.transitions if transition.fluent == fluent}
            atoms = loose.among(fluent, atoms, (self._survey.concluding[fluent] & written) - carrying)
            if not len(atoms):
                continue
            # Hard inertia keeps a doubt for ever. A chain without events is a smoother, which needs no start.
            likely = any(
                readings[number].sentence.hard
                and {atom.signature for atom in readings[number].atoms} & self._db.facts.keys() - {fluent, link}
                for number in numbers
            )
            where, times = readings[numbers[0]].sentence.where, loose.columns(fluent, atoms)[position]
            if len(first := atoms[times == 0]):
                example = loose.names(first[:1])
                problem = f"{fluent.name} has no initial state: nothing says whether {loose.names(first)} hold"
                remedy = f"State it, as in !{example}. If it is unknown, put ?{example} in the evidence."
                yield Slip("no-initial-state", likely, problem + "s" * (len(first) == 1), remedy, where)
            if link and len(later := atoms[times > 0]):
                domain = self._db.domains[self._db.theory.predicates[fluent][position]]
                points = listing(self._db.symbols.names(domain.codes[np.unique(times[times > 0])]), 3)
                problem = f"no {link.name} fact leads to {points}, so {loose.names(later)} start from an unknown state"
                remedy = f"Give the missing {link.name} facts, or a state for that time."
                yield Slip("time-gap", likely, problem, remedy, where)

    def _transitions(self, number: int, reading: Reading) -> Iterator[Transition]:
        atoms, db = reading.atoms, self._db
        links = {atom.args: atom.signature for atom in atoms if len(atom.args) == 2 and atom.signature in db.facts}
        alike: dict[tuple[Atom, int], set[Term]] = defaultdict(set)
        for atom in atoms:
            for position in range(len(atom.args)) if not db.is_known(atom.signature) else ():
                rest = Atom(atom.name, (*atom.args[:position], Constant(""), *atom.args[position + 1 :]))
                alike[rest, position].add(atom.args[position])
        for (rest, position), times in alike.items():
            offsets = {offset for offset in map(_offset, times) if offset}
            if len({variable for variable, _ in offsets}) < len(offsets):
                yield Transition(number, rest.signature, position, None)
            elif len(offsets) == 2:
                for pair in permutations(sorted(variable for variable, _ in offsets)):
                    if pair in links and self._linked_to(links[pair]) is not None:
                        yield Transition(number, rest.signature, position, links[pair])

    def _linked_to(self, link: Signature) -> Ints | None:
        if link not in self._successors:
            self._successors[link] = _later_points(link, self._db)
        return self._successors[link]


def _later_points(link: Signature, db: Database) -> Ints | None:
    """The time points that a link leads to; None unless its facts form chains that all run one way."""
    first_type, second_type = db.theory.predicates[link]
    timelike = link.name.startswith(LINK_NAMES) or db.domains[first_type].all_integers
    if first_type != second_type or not db.is_known(link) or not timelike:
        return None
    facts = db.facts[link]
    left, right = (column[facts.states[:-1] == State.TRUE] for column in facts.columns)
    if not len(left) or max(np.bincount(left).max(), np.bincount(right).max()) > 1:
        return None
    return left if (left > right).all() else right if (right > left).all() else None


def _offset(term: Term) -> tuple[Variable, int] | None:
    """A term such as t, t++ or t - 2, as its variable and what it adds."""
    match term:
        case Variable():
            return term, 0
        case Function("++" | "--", (Variable() as variable,)):
            return variable, 1 if term.name == "++" else -1
        case Function("+" | "-", (Variable() as variable, Constant(size))) | Function(
            "+", (Constant(size), Variable() as variable)
        ) if re.fullmatch(r"-?[0-9]{1,18}", size):
            return variable, int(size) if term.name == "+" else -int(size)
    return None


def _some(points: Ints, most: int = 4) -> str:
    return listing(points[:most].tolist()) + f" and {len(points) - most:,} more" * (len(points) > most)

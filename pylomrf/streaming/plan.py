"""Everything about a stream that is fixed at its start."""

import hashlib
from collections import defaultdict
from copy import copy
from functools import cached_property
from math import prod

import numpy as np

from pylomrf.checking.openness import closed_effects
from pylomrf.checking.survey import Survey
from pylomrf.checking.timelines import Timelines
from pylomrf.constants import FIRST_SYMBOL, Domain
from pylomrf.errors import InputError, warn
from pylomrf.evidence import Evidence, Fact
from pylomrf.formats.db import entry_text
from pylomrf.grounding import terms
from pylomrf.grounding.assumptions import Assumptions, Predicates, assumptions
from pylomrf.grounding.database import Database
from pylomrf.grounding.grounder import Rewrites, check_weights, ground_parts
from pylomrf.grounding.parts import is_known
from pylomrf.logic.completion import rules_by_predicate
from pylomrf.logic.syntax import Or, Signature, atoms_in
from pylomrf.model import Model
from pylomrf.streaming.reach import Reach, refusal, time_type
from pylomrf.streaming.triggers import Triggers


class Window(Database):
    """A database whose time domain is a few time points, with their facts. All else is shared with `base`."""

    def __init__(self, base: Database, time: str, points: range, facts: Evidence):
        self.theory, self.assumptions, self.symbols = base.theory, base.assumptions, base.symbols
        self.evidence, self.functions = facts, base.functions
        self._codes = self.symbols.codes(facts.constants)
        self.domains = {**base.domains, time: Domain(np.arange(points.start, points.stop), self.symbols)}
        kinds = self.theory.predicates.items()
        self.facts = {name: self._facts(name) if time in types else base.facts[name] for name, types in kinds}


class Plan:
    """The world assumptions, the domains other than time, the marked clauses, and the background evidence."""

    def __init__(
        self,
        model: Model,
        background: Evidence,
        assumed: tuple[Predicates, Predicates, Predicates],
        time: str | None,
        rewrites: Rewrites,
    ):
        check_weights(model.sentences)
        self.theory, self.rewrites, self._sentences = model.theory, rewrites, model.sentences
        # Unlike in `infer`, the evidence has no say, since most of it is still to come.
        named = assumptions(model.theory, Evidence(), *assumed)
        closed = named.closed | named.open_by_default.difference(rules_by_predicate(model.sentences))
        self._base = Database(model.theory, model.sentences, background, Assumptions(named.query, closed))
        self.time = time_type(model.sentences, self._base, time)
        self.start = self._first_time_point()
        empty = self.window(range(1), Evidence())
        for atom in (atom for sentence in model.sentences for atom in atoms_in(sentence.formula)):
            terms.check_arithmetic(empty, atom)
        self.reach = Reach(model.sentences, empty, self._undecided(), self.time, rewrites)
        # What the background alone decides is checked here, once.
        settled = [part for part in self.reach.parts if not part.marks and is_known(Or(part.clause), empty)]
        ground_parts(settled, empty, rewrites)
        parts = [part for part in self.reach.parts if part.marks or not is_known(Or(part.clause), empty)]
        self.triggers = Triggers(parts, empty, self.reach)
        self.constants = {name: frozenset(domain.names) for name, domain in empty.domains.items()}
        for signature in sorted(empty.assumptions.query):
            if lacking := [kind for kind in self.theory.predicates[signature] if not self.constants[kind]]:
                raise InputError(
                    f"{signature} has no atoms, since the type {lacking[0]} has no constants. Domains are fixed at "
                    "the start: declare it, or give the mappings and facts that name its constants with -e"
                )
        survey = Survey(model.sentences, self._base)
        for slip in closed_effects(survey, Timelines(survey), named.closed):
            warn(str(slip))
        self.background = list(background)
        self.scheduled: dict[int, list[Fact]] = defaultdict(list)
        for entry in self.background:
            if isinstance(entry, Fact) and (places := self.reach.places[Signature(entry.predicate, len(entry.args))]):
                times = [int(entry.args[place]) for place in places]
                if problem := link_problem(entry, times):
                    raise refusal(problem)
                self.scheduled[max(times)].append(entry)
        unknown = [kinds for name, kinds in self.theory.predicates.items() if not empty.is_known(name)]
        self.atoms_per_step = sum(prod(len(empty.domains[kind]) for kind in kinds) for kinds in unknown)

    @property
    def closed(self) -> frozenset[Signature]:
        return self._base.assumptions.closed

    @cached_property
    def fingerprint(self) -> str:
        """Differs between plans that could give different answers."""
        domains = {name: sorted(names) for name, names in sorted(self.constants.items())}
        predicates = sorted(self.theory.predicates.items()), sorted(self._base.assumptions.query), sorted(self.closed)
        texts = sorted(map(str, self._sentences)), sorted(map(entry_text, self.background))
        return hashlib.sha256(
            repr((self.time, self.start, domains, predicates, texts, self.rewrites)).encode()
        ).hexdigest()

    def window(self, points: range, facts: Evidence) -> Window:
        return Window(self._base, self.time, points, facts)

    def within(self, points: range, facts: list[Fact]) -> Evidence:
        """The facts of these time points as evidence, less those that link the first to the one before."""
        links = {name for (name, _), places in self.reach.places.items() if len(places) > 1}

        def is_inside(fact: Fact) -> bool:
            places = self.reach.places[Signature(fact.predicate, len(fact.args))]
            return all(int(fact.args[place]) >= points.start for place in places)

        return Evidence.of(fact for fact in facts if fact.predicate not in links or is_inside(fact))

    def _undecided(self) -> Window:
        """One time point at which every atom is unknown, as a feed can make any of them."""
        base = copy(self._base)
        base.assumptions = Assumptions(base.assumptions.query, frozenset())
        return Window(base, self.time, range(1), Evidence())

    def _first_time_point(self) -> int | None:
        domain = self._base.domains[self.time]
        if not domain.all_integers:
            odd = self._base.symbols.names(domain.codes[domain.codes >= FIRST_SYMBOL][:1])[0]
            raise refusal(f"time points are counted in plain integers, but the type {self.time} has {odd}")
        spans = [
            m if isinstance(m, range) else range(int(m), int(m) + 1) for m in self.theory.domains.get(self.time, ())
        ]
        spans.sort(key=lambda span: span.start)
        end = spans[0].stop if spans else 0
        for span in spans:
            if span.start > end:
                raise refusal(f"time points follow one another, but the declared {self.time} skips {end}")
            end = max(end, span.stop)
        return int(domain.codes[0]) if len(domain) else None


def link_problem(fact: Fact, times: list[int]) -> str | None:
    """What is wrong with a fact that has several times, if anything."""
    if len(times) > 1 and (fact.value not in (0, 1) or (fact.value and max(times) - min(times) > 1)):
        return f"a fact with several times must be certain and link neighbouring ones, unlike {entry_text(fact)}"
    return None

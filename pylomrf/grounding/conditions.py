"""Two-valued questions about the evidence, such as "might this formula be false?".

Under the evidence a formula is false, unknown or true. A literal with an undefined term is true,
whatever its sign: that is LoMRF's rule of dropping the clause, in a form that composes.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from pylomrf.grounding import terms
from pylomrf.grounding.database import Database, State
from pylomrf.grounding.relation import Relation
from pylomrf.logic.rewrite import is_literal, split_literal
from pylomrf.logic.syntax import IS, And, Atom, Exist, Formula, Junction, Quantified, Term, Variable, variables_in


@dataclass(frozen=True, eq=False)
class Test:
    """The atom is in one of these states."""

    atom: Atom
    accepted: State

    @cached_property
    def variables(self) -> dict[Variable, None]:
        return dict.fromkeys(variables_in(self.atom.args))


@dataclass(frozen=True, eq=False)
class Undefined:
    """The term has no value of this type."""

    term: Term
    type: str

    @cached_property
    def variables(self) -> dict[Variable, None]:
        return dict.fromkeys(variables_in([self.term]))


@dataclass(frozen=True, eq=False)
class Group:
    """All of the parts hold, or any of them."""

    needs_all: bool
    parts: tuple[Condition, ...]

    @cached_property
    def variables(self) -> dict[Variable, None]:
        return {variable: None for part in self.parts for variable in part.variables}


@dataclass(frozen=True, eq=False)
class Witness:
    """Some binding of the hidden variables meets the condition, or none does."""

    wanted: bool
    hidden: tuple[Variable, ...]
    condition: Condition

    @cached_property
    def variables(self) -> dict[Variable, None]:
        return {variable: None for variable in self.condition.variables if variable not in self.hidden}


Condition = Test | Undefined | Group | Witness  # `variables` is an ordered set, so that plans never vary

ALWAYS, NEVER = Group(True, ()), Group(False, ())


def group(needs_all: bool, parts: Iterable[Condition]) -> Condition:
    flat: list[Condition] = []
    for part in parts:
        if part is (NEVER if needs_all else ALWAYS):
            return part
        flat += part.parts if isinstance(part, Group) and part.needs_all == needs_all else [part]
    if not flat:
        return ALWAYS if needs_all else NEVER
    return flat[0] if len(flat) == 1 else Group(needs_all, tuple(flat))


def conjuncts(condition: Condition) -> list[Condition]:
    return list(condition.parts) if isinstance(condition, Group) and condition.needs_all else [condition]


class Questions:
    """Turns formulas in normal form into conditions, leaving out what the evidence decides for all bindings."""

    def __init__(self, db: Database):
        self.db = db
        self._partial: dict[tuple[Term, str], bool] = {}

    def can_be(self, value: bool, formula: Formula) -> Condition:
        """The formula has this value or is unknown."""
        return self._reaches(formula, value, surely=False)

    def test(self, atom: Atom, accepted: State) -> Condition:
        if not variables_in(atom.args):
            return ALWAYS if terms.states(self.db, atom, Relation.unit())[0] & accepted else NEVER
        if atom.signature not in self.db.facts:
            return NEVER if accepted == State.UNKNOWN else Test(atom, accepted)
        facts = self.db.facts[atom.signature]
        typed = zip(atom.args, self.db.theory.predicates[atom.signature], strict=True)
        gaps = [Undefined(term, type_name) for term, type_name in typed if self._is_partial(term, type_name)]
        possible = facts.possible | (State.UNDEFINED if gaps else 0)
        if possible in accepted:
            return ALWAYS
        if facts.default in accepted:
            return Test(atom, accepted)
        # Only listed atoms pass, so the test can be a join; undefined terms get branches of their own.
        listed = Test(atom, accepted & ~State.UNDEFINED) if accepted & facts.possible else NEVER
        return group(False, [listed, *(gaps if State.UNDEFINED in accepted else ())])

    def mostly_holds(self, condition: Condition) -> bool:
        """Whether this is a test that fails only for listed atoms or for equal terms."""
        if not isinstance(condition, Test):
            return False
        if facts := self.db.facts.get(condition.atom.signature):
            return facts.default in condition.accepted
        usual = {"=": State.FALSE, IS: State.FALSE, "!=": State.TRUE}.get(condition.atom.name)
        return usual is not None and usual in condition.accepted

    def opposite(self, test: Condition) -> Condition:
        assert isinstance(test, Test)
        return self.test(test.atom, ~test.accepted)

    def _reaches(self, formula: Formula, value: bool, surely: bool) -> Condition:
        if is_literal(formula):
            atom, negated = split_literal(formula)
            accepted = State.TRUE if value != negated else State.FALSE
            return self.test(atom, accepted | (0 if surely else State.UNKNOWN) | (State.UNDEFINED if value else 0))
        if isinstance(formula, Junction):
            parts = (self._reaches(part, value, surely) for part in formula.parts)
            return group(isinstance(formula, And) == value, parts)
        assert isinstance(formula, Quantified)
        wanted = isinstance(formula, Exist) == value  # else every binding must do, so look for one that does not
        inner = self._reaches(formula.body, value == wanted, surely == wanted)
        if inner is NEVER or not terms.size(self.db, formula.variables):
            return NEVER if wanted else ALWAYS
        if inner is ALWAYS:
            return ALWAYS if wanted else NEVER
        return Witness(wanted, formula.variables, inner)

    def _is_partial(self, term: Term, type_name: str) -> bool:
        if isinstance(term, Variable):
            return False
        if (term, type_name) not in self._partial:
            variables = variables_in([term])
            if variables:
                graph = terms.graph_of(self.db, term, Variable("#value", type_name))
                partial = graph is None or len(graph) < terms.size(self.db, variables)
            else:
                partial = bool(terms.positions(self.db, term, type_name, Relation.unit())[0] < 0)
            self._partial[term, type_name] = partial
        return self._partial[term, type_name]

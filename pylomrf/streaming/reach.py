"""How far each clause reaches through time, and whether a theory can be streamed at all."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from math import inf
from typing import NamedTuple

from pylomrf.errors import InputError, Location, listing, suggestion
from pylomrf.grounding.builder import MARK
from pylomrf.grounding.database import Database
from pylomrf.grounding.grounder import Part, Rewrites
from pylomrf.grounding.parts import disjunctions, is_known
from pylomrf.logic.cnf import Clause, checked_normal_form
from pylomrf.logic.rewrite import folded, is_literal, map_children, split_literal
from pylomrf.logic.syntax import (
    TRUE,
    And,
    Atom,
    Constant,
    Exist,
    Formula,
    Function,
    Junction,
    Or,
    Quantified,
    Sentence,
    Signature,
    Term,
    Variable,
    atoms_in,
    children,
    free_variables,
)

Offsets = dict[Variable | None, set[int]]  # what is added to each time variable; under None, the fixed time points


class Shift(NamedTuple):
    """A variable plus a number, or just the number."""

    variable: Variable | None
    offset: int


def refusal(reason: str, where: Location | None = None) -> InputError:
    return InputError(f"this theory cannot be streamed: {reason}", where)


def time_type(sentences: Sequence[Sentence], db: Database, named: str | None) -> str:
    """The type that is named, or called time, or else the only one that the theory counts with."""
    theory = db.theory
    if named is not None:
        if named not in theory.types:
            raise InputError(f"the theory has no type {named}{suggestion(named, theory.types)}")
        return named
    atoms = [atom for s in sentences for atom in atoms_in(s.formula) if atom.signature in theory.predicates]
    placed = [pair for atom in atoms for pair in zip(atom.args, theory.predicates[atom.signature], strict=True)]
    queried = {kind for signature in db.assumptions.query for kind in theory.predicates[signature]}
    for found in (
        {kind for kind in theory.types if kind.casefold() == "time"},
        {kind for term, kind in placed if isinstance(term, Function) and _shift(term)},
        {kind for kind in queried if len(db.domains[kind]) and db.domains[kind].all_integers},
    ):
        if len(found) == 1:
            return found.pop()
        if found:
            raise refusal(f"time could be any of the types {listing(sorted(found))}; say which with --time-type")
    raise refusal(
        "it has no time, as no type is called so or counts in integers; if one does, name it with --time-type"
    )


class Reach:
    """A theory's clauses, each marked with its time variables.

    A ground clause takes effect at its step: the first time point by which all its terms are defined. That is the
    greatest sum of a mark's argument and its entry in `ahead`, or the entry alone for a mark without arguments.
    No clause links time points that are more than `span` apart.
    """

    def __init__(self, sentences: Sequence[Sentence], db: Database, undecided: Database, time: str, rewrites: Rewrites):
        self._db, self.time = db, time
        predicates = db.theory.predicates.items()
        self.places = {name: [i for i, kind in enumerate(kinds) if kind == time] for name, kinds in predicates}
        self._check_declarations()
        self.span = 0
        self.parts: list[Part] = []
        self.ahead: dict[Signature, tuple[int, ...]] = {}
        for sentence in sentences:
            self._check_quantifiers(checked_normal_form(sentence), Exist, sentence)
            # Facts may break a formula of closed predicates, whose other clauses then still bind its unknown atoms.
            splitting = undecided if is_known(sentence.formula, db) else db
            for clause, share in disjunctions(sentence, splitting, rewrites.need_literals(sentence)):
                self._check_quantifiers(Or(clause), Quantified, sentence)
                self.span = max(self.span, self._span(clause, sentence))
                for stage in self._stages(clause, sentence) if sentence.hard else [clause]:
                    self.parts.append(self._marked(sentence, stage, share))

    def _check_declarations(self) -> None:
        for signature, function in self._db.theory.functions.items():
            if self.time in (function.result, *function.arguments):
                raise refusal(f"the function {signature} takes or gives a time, so its mappings would never end")
        for signature, places in self.places.items():
            if len(places) > 1 and signature not in self._db.assumptions.closed:
                raise refusal(f"{signature} has several time arguments and is open, so its atoms link all time points")
        if not any(self.places[signature] for signature in self.places):
            raise refusal(f"no predicate has an argument of the type {self.time}")

    def _check_quantifiers(self, formula: Formula, kind: type[Quantified], sentence: Sentence) -> None:
        if isinstance(formula, kind) and (bound := [v for v in formula.variables if v.type == self.time]):
            reason = f"{sentence.note or 'this formula'} looks at every time point {bound[0]} at once"
            raise refusal(f"{reason}\nName nearby time points with one variable, as in t - 1 or t++.", sentence.where)
        for child in children(formula):
            self._check_quantifiers(child, kind, sentence)

    def _shifts(self, atom: Atom, sentence: Sentence) -> Iterator[Shift]:
        for place in self.places.get(atom.signature, ()):
            shift = _shift(term := atom.args[place])
            if shift is None or (shift.variable and shift.variable.type != self.time):
                reason = f"the time {term} in {atom.name} is not a time variable plus or minus a fixed number"
                raise refusal(reason, atom.where or sentence.where)
            yield shift

    def _offsets(self, clause: Clause, sentence: Sentence) -> Offsets:
        offsets: Offsets = defaultdict(set, {v: {0} for v in free_variables(Or(clause)) if v.type == self.time})
        for atom in atoms_in(Or(clause)):
            for variable, offset in self._shifts(atom, sentence):
                offsets[variable].add(offset)
        return offsets

    def _span(self, clause: Clause, sentence: Sentence) -> int:
        offsets = self._offsets(clause, sentence)
        apart = {(one, other): 0 if one == other else inf for one, other in product(offsets, repeat=2)}
        for one, other, slack in self._ties(Or(clause), sentence):
            if (pair := (one.variable, other.variable)) in apart:
                apart[pair] = apart[pair[::-1]] = min(apart[pair], abs(one.offset - other.offset) + slack)
        for middle, left, right in product(offsets, repeat=3):
            apart[left, right] = min(apart[left, right], apart[left, middle] + apart[middle, right])
        for pair, distance in apart.items():
            if distance == inf:
                names = " and ".join(str(variable or min(offsets[None])) for variable in pair)
                reason = f"{sentence.note or 'this formula'} links the times {names}, which can be any distance apart"
                raise refusal(f"{reason}\nName nearby time points with one variable, as in t - 1.", sentence.where)
        return int(max((d + max(offsets[a]) - min(offsets[b]) for (a, b), d in apart.items()), default=0))

    def _ties(self, formula: Formula, sentence: Sentence) -> Iterator[tuple[Shift, Shift, int]]:
        """Pairs of times, and how far apart they can be unless the disjunction is true anyway."""
        if isinstance(formula, Or):
            for part in formula.parts:
                yield from self._ties(part, sentence)
        elif is_literal(formula):
            atom, negated = split_literal(formula)
            if atom.name == ("=" if negated else "!="):
                left, right = map(_shift, atom.args)
                if left and right and left.variable and right.variable:
                    yield left, right, 0
            elif negated:  # a fact such as Next(5, 4) is taken only if its times are neighbours
                yield from ((one, other, 1) for one, other in product(self._shifts(atom, sentence), repeat=2))

    def _stages(self, clause: Clause, sentence: Sentence) -> list[Clause]:
        """What a hard clause demands while some of its time points are still to come, and in the end."""
        offsets = self._offsets(clause, sentence)
        choices = [sorted({max(n, 0) for n in found}) if v else [-inf, *sorted(found)] for v, found in offsets.items()]

        def cut(formula: Formula, limits: dict[Variable | None, float]) -> Formula:
            if not is_literal(formula):
                return map_children(formula, lambda child: cut(child, limits))
            shifts = self._shifts(split_literal(formula)[0], sentence)
            return TRUE if any(offset > limits[variable] for variable, offset in shifts) else formula

        *early, _ = (dict(zip(offsets, limits, strict=True)) for limits in product(*choices))
        stages = (tuple(folded(cut(member, limits)) for member in clause) for limits in early)
        return [*dict.fromkeys(stage for stage in stages if TRUE not in stage), clause]

    def _marked(self, sentence: Sentence, clause: Clause, share: float) -> Part:
        if not (offsets := self._offsets(clause, sentence)):
            return Part(sentence, clause, share, ())
        ahead, variables = tuple(map(max, offsets.values())), tuple(filter(None, offsets))
        mark = Atom(f"{MARK}{ahead}", variables)
        self.ahead[mark.signature] = ahead
        return Part(sentence, tuple(self._pinned(member, variables) for member in clause), share, (mark,))

    def _pinned(self, formula: Formula, variables: tuple[Variable, ...]) -> Formula:
        """With every time variable in each junction, so that no auxiliary atom serves several time points."""
        timed = any(self.places.get(atom.signature) for atom in atoms_in(formula))
        if is_literal(formula) or (is_known(formula, self._db) and not timed):
            return formula
        formula = map_children(formula, lambda child: self._pinned(child, variables))
        if not (missing := [variable for variable in variables if variable not in free_variables(formula)]):
            return formula
        if isinstance(formula, Junction):
            neutral = (Atom("=" if isinstance(formula, And) else "!=", (v, v)) for v in missing)
            return type(formula)((*formula.parts, *neutral))
        return map_children(formula, lambda body: self._pinned(And((body, *(Atom("=", (v, v)) for v in missing))), ()))


def _shift(term: Term) -> Shift | None:
    if isinstance(term, Variable):
        return Shift(term, 0)
    if isinstance(term, Constant):
        return Shift(None, int(term.name)) if term.name.removeprefix("-").isdecimal() else None
    if term.name not in ("++", "--", "+", "-"):
        return None
    left, right = _shift(term.args[0]), _shift(term.args[1]) if term.args[1:] else Shift(None, 1)
    if not left or not right or (right.variable and (left.variable or term.name == "-")):
        return None
    return Shift(left.variable or right.variable, left.offset + (right.offset if "+" in term.name else -right.offset))

"""Conjunctive normal form, with LoMRF's division of a formula's weight among its clauses."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from pylomrf.errors import TooLargeError
from pylomrf.logic.rewrite import (
    Binding,
    Names,
    negate_literal,
    normal_form,
    normal_form_size,
    substitute_atom,
)
from pylomrf.logic.syntax import (
    And,
    Atom,
    Constant,
    Exist,
    Forall,
    Formula,
    Not,
    Or,
    Sentence,
    Variable,
    free_variables,
)

MAX_CLAUSES = 100_000  # from one formula
MAX_LITERALS = 2_000_000

Clause = tuple[Formula, ...]  # a disjunction
ConstantsOf = Callable[[str], Sequence[str]]


class WeightedClause(NamedTuple):
    """A clause and its signed share of the formula's weight."""

    literals: Clause
    share: float


def weighted_clauses(sentence: Sentence, constants_of: ConstantsOf, subsumed: bool = False) -> list[WeightedClause]:
    """The clauses of a typed sentence, with Exist spelt out. Hard clauses all have the share 1.

    With `subsumed`, a hard clause stays even if it contains another, as in LoMRF.
    """
    formula = checked_normal_form(sentence)
    clauses = _Expansion(sentence, constants_of, Names(free_variables(formula))).clauses(formula, {})
    if sentence.hard:
        return [WeightedClause(clause, 1.0) for clause in (clauses if subsumed else without_subsumed(clauses))]
    longer = [clause for clause in clauses if len(clause) > 1]
    units = [clause[0] for clause in clauses if len(clause) == 1]
    share = 1 / max(len(longer) + bool(units), 1)
    weighted = [WeightedClause(clause, share) for clause in longer]
    if len(units) == 1:
        weighted.append(WeightedClause((units[0],), share))
    elif units:  # rewarding their conjunction is penalising its negation, which is a clause
        weighted.append(WeightedClause(tuple(map(negate_literal, units)), -share))
    return weighted


def checked_normal_form(sentence: Sentence) -> Formula:
    if (size := normal_form_size(sentence.formula)) > MAX_LITERALS // 20:
        raise TooLargeError(
            f"this formula has {size:,} literals once each <=> is written out, and the limit is "
            f"{MAX_LITERALS // 20:,}; name its parts with predicates of their own",
            sentence.where,
        )
    return normal_form(sentence.formula)


def distributed(alternatives: Iterable[Sequence[Clause]]) -> list[Clause]:
    """The clauses of a disjunction of clause sets, without tautologies or repeats."""
    unions = (dict.fromkeys(literal for clause in choice for literal in clause) for choice in product(*alternatives))
    return without_repeats(
        tuple(union) for union in unions if not any(isinstance(item, Not) and item.part in union for item in union)
    )


def without_repeats(clauses: Iterable[Clause]) -> list[Clause]:
    return list({frozenset(clause): clause for clause in clauses}.values())


def without_subsumed(clauses: Sequence[Clause]) -> list[Clause]:
    """Drop each clause that contains another. This keeps the distribution only if they are hard."""
    if () in clauses:
        return [()]
    kept: list[Clause] = []
    by_first_literal: dict[Formula, list[frozenset[Formula]]] = defaultdict(list)
    for clause in sorted(clauses, key=len):
        literals = frozenset(clause)
        if not any(other <= literals for literal in clause for other in by_first_literal.get(literal, ())):
            kept.append(clause)
            by_first_literal[min(clause, key=lambda literal: len(by_first_literal.get(literal, ())))].append(literals)
    return kept


class _Expansion(NamedTuple):
    sentence: Sentence
    constants_of: ConstantsOf
    names: Names

    def clauses(self, formula: Formula, binding: Binding) -> list[Clause]:
        match formula:
            case Atom():
                return [(substitute_atom(formula, binding),)]
            case Not(Atom() as atom):
                return [(Not(substitute_atom(atom, binding)),)]
            case And(parts):
                return without_repeats(clause for part in parts for clause in self.clauses(part, binding))
            case Or(parts):
                return self._either([self.clauses(part, binding) for part in parts])
            case Forall(variables, body):  # fresh each time, since under Exist every disjunct has its own
                return self.clauses(body, {**binding, **{v: self.names.fresh(v) for v in variables}})
            case Exist(variables, body):
                return self._either([self.clauses(body, {**binding, **case}) for case in self._cases(variables)])
        raise TypeError(f"{formula} is not in normal form")

    def _cases(self, variables: tuple[Variable, ...]) -> list[Binding]:
        domains = [self.constants_of(variable.type) for variable in variables]
        self._check(1, prod(map(len, domains)))
        return [dict(zip(variables, map(Constant, names), strict=True)) for names in product(*domains)]

    def _either(self, alternatives: list[list[Clause]]) -> list[Clause]:
        if not all(alternatives):
            return []
        # Taking one choice at a time lets tautologies and repeats go before they multiply.
        clauses = distributed(choices for choices in alternatives if len(choices) == 1)
        pending = [choices for choices in alternatives if len(choices) > 1]
        for done, choices in enumerate(pending):
            if len(clauses) * len(choices) > MAX_CLAUSES // 50:
                rest = pending[done:]
                longest = max(map(len, clauses)) + sum(max(map(len, later)) for later in rest)
                self._check(len(clauses) * prod(map(len, rest)), longest)
            clauses = distributed([clauses, choices])
        return clauses

    def _check(self, clause_count: int, length: int) -> None:
        if clause_count > MAX_CLAUSES or clause_count * length > MAX_LITERALS:
            amount = f"{clause_count:,}" if clause_count < 10**12 else f"10^{int(clause_count.bit_length() * 0.30103)}"
            raise TooLargeError(
                f"the clausal form of this formula is too large: about {amount} clauses of up to {length:,} literals, "
                f"against limits of {MAX_CLAUSES:,} clauses and {MAX_LITERALS:,} literals. "
                "Define the part under Exist or v by a hard rule (:-), which has no such limit",
                self.sentence.where,
            )

"""Rewrites sentences into those that a dialect can state, and reads as LoMRF reads the originals.

What a dialect lacks is reached through clauses, since all the tools agree on the weight of a single clause. A
member of such a clause is a literal, or a literal under Exist.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import prod

from pylomrf.converting.standins import StandIns
from pylomrf.errors import InputError
from pylomrf.formats.dialects import Dialect
from pylomrf.logic.cnf import Clause, checked_normal_form, distributed, weighted_clauses
from pylomrf.logic.instances import assignments, is_writable
from pylomrf.logic.rewrite import (
    Names,
    all_variables,
    instance,
    is_literal,
    is_one_clause,
    is_quantified,
    is_undivided,
    junction,
    map_atoms,
    map_children,
    negate_literal,
    quantified,
    split_literal,
    unmarked,
)
from pylomrf.logic.syntax import (
    COMPARISONS,
    IS,
    And,
    Atom,
    Exist,
    Forall,
    Formula,
    Function,
    Junction,
    Not,
    Or,
    Quantified,
    Sentence,
    Term,
    Variable,
    atoms_in,
    free_variables,
    subterms,
    variables_in,
)
from pylomrf.logic.typecheck import placed_variables

MAX_DISTRIBUTED = 16  # past this many clauses, the parts of a hard formula get predicates of their own


class Restater:
    """`domains` are those of the theory and the evidence, which is `given` or not."""

    def __init__(self, target: Dialect, stand_ins: StandIns, domains: Mapping[str, Sequence[str]], given: bool):
        self._target, self._stand_ins, self._domains, self._given = target, stand_ins, domains, given
        self._has_terms = target in ("lomrf", "alchemy")
        self._definitions: list[Sentence] = []

    def restated(self, sentence: Sentence) -> list[Sentence]:
        """Sentences that mean together what this typed sentence, which is no rule, means."""
        self._sentence, self._definitions = sentence, []
        self._names = Names(all_variables(checked_normal_form(sentence)))
        stated = [done for copy in self._copies(sentence) for done in self._stated(copy)]
        return [*self._definitions, *stated]

    def _copies(self, sentence: Sentence) -> list[Sentence]:
        """+x stays only where it leaves the distribution alone. Tuffy learns from a copy for each constant instead."""
        marked = [variable for variable in free_variables(sentence.formula) if variable.per_constant]
        if not marked or self._target == "lomrf":
            return [sentence]
        if sentence.hard or sentence.weight:
            harmless = not sentence.hard and self._target != "tuffy" and is_undivided(checked_normal_form(sentence))
            return [sentence if harmless else replace(sentence, content=unmarked(sentence.formula))]
        if self._target != "tuffy":
            return [sentence]
        cases = assignments(marked, self._constants, sentence.where)
        return [replace(sentence, content=instance(sentence.formula, case)) for case in cases]

    def _stated(self, sentence: Sentence) -> Iterator[Sentence]:
        formula = checked_normal_form(sentence)
        if self._stays(sentence, formula):
            yield sentence
        elif sentence.hard or is_one_clause(formula):
            yield from (replace(sentence, content=clause) for clause in self._finished(formula))
        else:
            for literals, share in weighted_clauses(sentence, self._constants):
                for clause in self._finished(Or(literals)) if literals else ():
                    yield replace(sentence, content=clause, weight=sentence.weight and sentence.weight * share)

    def _stays(self, sentence: Sentence, formula: Formula) -> bool:
        atoms = list(atoms_in(formula))
        if self._target == "tuffy" or not all(map(self.can_state, atoms)):
            return False
        if not is_writable(sentence, self._stand_ins.theory):
            return False
        if self._target == "pracmln":
            return not is_quantified(formula) and (sentence.hard or is_undivided(formula))
        if sentence.hard and _joins_a_literal(formula):  # LoMRF and Alchemy turn a hard conjunction into its opposite
            return False
        plain_clause = is_one_clause(formula) and not is_quantified(formula)
        return self._target == "lomrf" or plain_clause or not any(map(_has_functions, atoms))

    def can_state(self, atom: Atom) -> bool:
        """Built-ins that work on text never stay, since the constants may be renamed."""
        theory = self._stand_ins.theory
        comparisons = ("=", "!=") if self._target == "pracmln" else COMPARISONS
        known = atom.signature in theory.predicates or atom.name in comparisons
        return known and all(map(self._can_state_term, atom.args))

    def _can_state_term(self, term: Term) -> bool:
        functions = (inner for inner in subterms([term]) if isinstance(inner, Function))
        builtins = (self._stand_ins.theory.builtin(function.signature) for function in functions)
        return all(self._has_terms and (builtin is None or builtin.takes != "text") for builtin in builtins)

    def _constants(self, type_name: str) -> Sequence[str]:
        if not self._domains[type_name] and not self._given:
            message = f"{self._target} needs this formula spelt out for each {type_name}, so give the evidence (-e)"
            raise InputError(message, self._sentence.where)
        return self._domains[type_name]

    def _finished(self, formula: Formula) -> list[Formula]:
        return [self._finished_clause(clause) for clause in self._clauses(self._two_valued(formula))]

    def _two_valued(self, formula: Formula) -> Formula:
        """A formula in normal form whose built-in literals are plain comparisons, and so never undefined."""
        if not is_literal(formula):
            return map_children(formula, self._two_valued)
        atom, negated = split_literal(formula)
        if atom.name == IS and not _has_functions(atom):
            atom = replace(atom, name="=")
        if self._is_declared(atom) or (self.can_state(atom) and not _has_functions(atom)):
            return Not(atom) if negated else atom
        return self._stand_ins.literal(formula)

    def _clauses(self, formula: Formula) -> list[Clause]:
        match formula:
            case And(parts):
                return [clause for part in parts for clause in self._clauses(part)]
            case Forall(_, body):
                return self._clauses(body)
            case Exist(variables, body):
                return [tuple(self._members(variables, body))]
            case Or(parts):
                choices = list(map(self._clauses, parts))
                sizes = [len(clauses) for clauses in choices]
                if prod(sizes) > max([MAX_DISTRIBUTED, *sizes]):
                    pairs = zip(parts, choices, strict=True)
                    choices = [[(self._named(part),)] if len(clauses) > 1 else clauses for part, clauses in pairs]
                return distributed(choices)
        return [(formula,)]

    def _members(self, variables: tuple[Variable, ...], body: Formula) -> Iterator[Formula]:
        """The members of a clause that says what `Exist variables body` says."""
        if isinstance(body, Exist):
            yield from self._members((*variables, *body.variables), body.body)
        elif isinstance(body, Or):
            self._check_inhabited(variables)
            yield from (member for part in body.parts for member in self._members(variables, part))
        elif not is_literal(body):
            yield quantified(Exist, variables, self._named(body))
        else:
            atom = split_literal(body)[0]
            if not self._is_declared(atom):
                body = self._stand_ins.literal(body)
            elif _has_functions(atom):
                body = self._named(body)
            yield quantified(Exist, variables, body)

    def _named(self, part: Formula) -> Atom:
        """A new open atom, which hard clauses make equal to the part. It leaves the distribution as it is."""
        variables, plain = free_variables(part), unmarked(part)
        self._check_inhabited(all_variables(part))
        atom = self._stand_ins.declare("Part", free_variables(plain), str(plain))
        for formula in Or((Not(atom), plain)), Or((atom, self._opposite(plain))):
            for clause in self._clauses(formula):
                self._definitions.append(Sentence(self._finished_clause(clause), None, True, self._sentence.where))
        return Atom(atom.name, tuple(variables))

    def _opposite(self, formula: Formula) -> Formula:
        """The negation in normal form. A literal with an undefined term is true, so its opposite needs values."""
        match formula:
            case Junction(parts):
                return (Or if isinstance(formula, And) else And)(tuple(map(self._opposite, parts)))
            case Quantified(variables, body):
                return (Forall if isinstance(formula, Exist) else Exist)(variables, self._opposite(body))
        atom, conditions = split_literal(formula)[0], [negate_literal(formula)]
        for term, type_name in zip(atom.args, self._stand_ins.theory.predicates.get(atom.signature, ()), strict=False):
            if isinstance(term, Function):
                value = self._names.fresh(Variable("value", type_name))
                conditions.append(Exist((value,), self._stand_ins.value(term, value)))
        return junction(And, conditions)

    def _finished_clause(self, clause: Clause) -> Formula:
        """The clause without the terms and comparisons that the dialect cannot state in it; comparisons last."""
        theory, names = self._stand_ins.theory, Names(all_variables(Or(clause)))
        typed, values = placed_variables(Or(clause), theory), dict[tuple[Function, str], Variable]()

        def flat_term(term: Term, type_name: str) -> Term:
            if not isinstance(term, Function):
                return term
            if self._can_state_term(term) and typed.issuperset(variable.name for variable in variables_in([term])):
                return term
            if (term, type_name) not in values:
                values[term, type_name] = names.fresh(Variable("value", type_name))
            return values[term, type_name]

        def flat(atom: Atom) -> Atom:
            return Atom(atom.name, tuple(map(flat_term, atom.args, theory.predicates[atom.signature])), atom.where)

        compared = [member for member in clause if not all(map(self._is_declared, atoms_in(member)))]
        members = [map_atoms(member, flat) for member in clause if member not in compared]
        members += [Not(self._stand_ins.value(term, value)) for (term, _), value in values.items()]
        placed = placed_variables(Or(tuple(members)), theory)
        loose = [c for c in compared if not (own := {v.name for v in free_variables(c)}) or not own <= placed]
        return junction(Or, [*members, *map(self._stand_ins.literal, loose), *(c for c in compared if c not in loose)])

    def _is_declared(self, atom: Atom) -> bool:
        return atom.signature in self._stand_ins.theory.predicates

    def _check_inhabited(self, variables: Sequence[Variable]) -> None:
        """Over an empty domain, moving a quantifier changes the meaning."""
        for variable in variables if self._given else ():
            if not self._domains[variable.type]:
                message = f"this formula has no counterpart in {self._target} while the type {variable.type} is empty"
                raise InputError(f"{message}; declare its constants, or remove the formula", self._sentence.where)


def _has_functions(atom: Atom) -> bool:
    return any(isinstance(term, Function) for term in atom.args)


def _joins_a_literal(formula: Formula) -> bool:
    if isinstance(formula, Forall):
        return _joins_a_literal(formula.body)
    return isinstance(formula, And) and any(isinstance(part, Atom | Not | Quantified) for part in formula.parts)

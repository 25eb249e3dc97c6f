"""Atoms that a rule or an implication should decide, but that nothing constrains."""

from collections.abc import Collection, Iterator
from contextlib import suppress

import numpy as np

from pylomrf.arrays import Bools, Ints
from pylomrf.checking.survey import Loose, Slip, Survey, is_completion
from pylomrf.checking.timelines import Timelines
from pylomrf.grounding import terms
from pylomrf.grounding.conditions import ALWAYS, Condition, Undefined, Witness, group
from pylomrf.grounding.database import State
from pylomrf.grounding.relation import Relation
from pylomrf.grounding.search import Search, TooManyRowsError
from pylomrf.logic.rewrite import is_literal, normal_form, split_literal, substitute_term
from pylomrf.logic.syntax import (
    And,
    Atom,
    Constant,
    Function,
    Rule,
    Signature,
    Variable,
    atoms_in,
    free_variables,
    subterms,
    variables_in,
)
from pylomrf.logic.typecheck import uses

MOST_ROWS = 1e7  # an example is not worth more memory


class Heads:
    def __init__(self, survey: Survey, timelines: Timelines, loose: Loose):
        self._survey, self._timelines, self._loose = survey, timelines, loose
        self._db, self._search = survey.db, Search(survey.db)

    def slips(self, explained: Collection[Signature], thorough: bool) -> Iterator[Slip]:
        """`explained` are the predicates that have a slip already."""
        survey, timelines = self._survey, self._timelines
        implied = survey.implying.keys() - timelines.fluents if thorough else set()
        for signature in sorted({*survey.rules, *timelines.effects, *implied} - set(explained)):
            if len(atoms := self._loose.atoms_of(signature)):
                # A definition must also say when its atom is false. Of other predicates, any mention will do.
                sign = -1 if signature in survey.rules or signature in timelines.effects else 0
                free = self._loose.among(signature, atoms, survey.defining(signature), sign)
                yield from self._free(signature, free)
                if signature in survey.rules:
                    yield from self._overruled(signature)
                    yield from self._at_risk(signature, np.setdiff1d(atoms, free, True)) if thorough else ()

    def unmapped(self) -> Iterator[Slip]:
        """Rules whose body can hold where their head has no mapping, one for each function."""
        db, search, reported = self._db, self._search, set()
        for _, reading in self._survey.written():
            if not isinstance(rule := reading.sentence.content, Rule):
                continue
            for term in subterms(rule.head.args):
                if not isinstance(term, Function) or term.signature not in db.functions or term.signature in reported:
                    continue
                variables = variables_in([term])
                condition = group(
                    True, [Undefined(term, db.theory.functions[term.signature].result), self._fires(rule)]
                )
                with suppress(TooManyRowsError):
                    if len(rows := search.bindings(condition, variables, Relation.unit(), MOST_ROWS)):
                        reported.add(term.signature)
                        problem = f"{substitute_term(term, self._values(variables, rows))} has no mapping"
                        problem += ", so this rule is dropped there although its body can hold"
                        yield Slip("unmapped-head", False, problem, "Give the mapping in the evidence.", term.where)

    def _fires(self, rule: Rule) -> Condition:
        """The body might be true, and not just because one of its literals has a term without a value."""
        questions, body, tests = self._search.questions, normal_form(rule.body), []
        for part in body.parts if isinstance(body, And) else [body]:
            if is_literal(part):
                atom, negated = split_literal(part)
                tests.append(questions.test(atom, State.UNKNOWN | (State.FALSE if negated else State.TRUE)))
            else:
                tests.append(questions.can_be(True, part))
        return group(True, tests)

    def _values(self, variables: list[Variable], rows: Relation) -> dict[Variable, Constant]:
        """The first row."""
        return {v: Constant(self._db.domains[v.type].names[rows.columns[v][0]]) for v in variables}

    def _free(self, signature: Signature, atoms: Ints) -> Iterator[Slip]:
        """Say why each of these atoms is free."""
        survey, names = self._survey, self._loose.names
        for rule, term, type_name in self._partial_terms(signature):
            if len(atoms) and (found := self._dropped(rule, term, type_name, atoms, now=True)):
                dropped, cause = found
                example = names(atoms[dropped][:1])
                remedy = "Give the mapping in the evidence" if term.signature in self._db.functions else "Settle it"
                problem = f"nothing constrains {names(atoms[dropped])}: {cause}, so the rule is dropped there"
                remedy += "." if term.signature in self._db.functions else f" with a hard formula, as in !{example}."
                yield Slip("free-head", True, problem, remedy, term.where)
                atoms = atoms[~dropped]
        is_effect = signature in self._timelines.effects
        for number, atom in survey.implying.get(signature, ()):
            if len(atoms) and (matched := self._marked(self._matching(atom, atoms), atoms)).any():
                yield Slip(
                    "implication",
                    is_effect,
                    f"=> leaves {signature.name} free where its conditions are false: nothing constrains "
                    f"{names(atoms[matched])}",
                    f"To make it false there, write a rule: {atom} :- ...",
                    survey.readings[number].sentence.where,
                )
                atoms = atoms[~matched]
        if len(atoms) and (is_effect or signature in survey.rules):
            numbers = survey.rules.get(signature) or sorted(survey.concluding.get(signature, ()))
            yield Slip(
                "free-head",
                is_effect and (signature in survey.rules or signature not in self._db.assumptions.query),
                f"nothing constrains {names(atoms)}: no rule defines {'it' if len(atoms) == 1 else 'them'}",
                f"Add a rule (:-), or a hard formula such as !{names(atoms[:1])}.",
                survey.readings[numbers[0]].sentence.where if numbers else None,
            )

    def _overruled(self, signature: Signature) -> Iterator[Slip]:
        """Implications for atoms that the completion of the rules makes false."""
        survey, loose = self._survey, self._loose
        if signature not in survey.implying:
            return
        atoms = loose.atoms_of(signature)
        atoms = atoms[loose.in_clause_of(self._completions(signature), sign=-1, units=True)[atoms]]
        for number, atom in survey.implying[signature]:
            reading = survey.readings[number]
            if len(denied := atoms[loose.in_clause_of([number], sign=1)[atoms]]):
                yield Slip(
                    "implication",
                    all(self._db.is_known(condition.signature) for condition in reading.conditions),
                    f"=> cannot make {loose.names(denied)} true: {signature.name} has rules, and holds only where "
                    "one of those fires",
                    f"Write this as a rule too: {atom} :- ...",
                    reading.sentence.where,
                )

    def _at_risk(self, signature: Signature, atoms: Ints) -> Iterator[Slip]:
        """Heads whose rule lacks a step such as t - 1, and that only the present evidence keeps false."""
        stepping = [found for found in self._partial_terms(signature) if found[1].signature not in self._db.functions]
        if not stepping:
            return
        own = self._completions(signature) | set(self._survey.rules[signature])
        atoms = atoms[~self._loose.in_clause_of(self._survey.concluding[signature] - own)[atoms]]
        atoms = atoms[self._loose.in_clause_of(own, sign=-1, units=True)[atoms]]
        for rule, term, type_name in stepping:
            if len(atoms) and (found := self._dropped(rule, term, type_name, atoms, now=False)):
                names = self._loose.names(atoms[found[0]])
                problem = f"other evidence could leave {names} unconstrained: {found[1]}"
                remedy = f"Settle it with a hard formula, as in !{self._loose.names(atoms[found[0]][:1])}."
                yield Slip("free-head", False, problem, remedy, term.where)
                atoms = atoms[~found[0]]

    def _completions(self, signature: Signature) -> set[int]:
        readings = self._survey.readings
        return {number for number in self._survey.concluding[signature] if is_completion(readings[number].sentence)}

    def _partial_terms(self, signature: Signature) -> Iterator[tuple[Rule, Function, str]]:
        """The terms in the rules' bodies that may have no value, inner ones first, with their types."""
        theory = self._db.theory
        for number in self._survey.rules.get(signature, ()):
            rule = self._survey.readings[number].sentence.content
            assert isinstance(rule, Rule)
            for atom in atoms_in(rule.body):
                for term, type_name, _ in reversed(list(uses(atom, theory))):
                    if isinstance(term, Function):
                        wanted = theory.functions[term.signature].result if term.signature in theory.functions else None
                        if wanted := wanted or type_name:
                            yield rule, term, wanted

    def _dropped(self, rule: Rule, term: Function, type_name: str, atoms: Ints, now: bool) -> tuple[Bools, str] | None:
        """Which of the atoms have a grounding of the rule in which the term has no value, and the cause for the first.

        With `now`, the rest of the body must not be false.
        """
        db, search, variables = self._db, self._search, variables_in([term])
        if not set(variables) <= {*free_variables(rule.body), *free_variables(rule.head)}:
            return None
        if not len(rows := self._matching(rule.head, atoms)):
            return None
        body = search.questions.can_be(True, normal_form(rule.body)) if now else ALWAYS
        condition = group(True, [Undefined(term, type_name), body])
        hidden = tuple(variable for variable in condition.variables if variable not in rows.columns)
        try:
            if not len(rows := rows.take(search.holds(Witness(True, hidden, condition), rows))):
                return None
            row = search.bindings(condition, variables, rows.take(np.argsort(rows.origins)[:1]).restarted(), np.inf)
        except TooManyRowsError:
            return None
        values = self._values(variables, row)
        if term.signature in db.functions:
            return self._marked(rows, atoms), f"{substitute_term(term, values)} has no mapping"
        case = ", ".join(f"{variable} = {value}" for variable, value in values.items())
        return self._marked(rows, atoms), f"{term} is not in the type {type_name}" + f" for {case}" * bool(case)

    def _matching(self, pattern: Atom, atoms: Ints) -> Relation:
        types, columns = self._db.theory.predicates[pattern.signature], self._loose.columns(pattern.signature, atoms)
        return terms.matching(self._db, pattern.args, types, columns, len(atoms))

    @staticmethod
    def _marked(rows: Relation, atoms: Ints) -> Bools:
        return np.bincount(rows.origins, minlength=len(atoms)) > 0

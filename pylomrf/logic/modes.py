"""The three ways in which `compile` turns rules into formulas."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from pylomrf.errors import TooLargeError
from pylomrf.logic.cnf import ConstantsOf
from pylomrf.logic.completion import coverage, definitions, derivations, rules_by_predicate
from pylomrf.logic.instances import assignments
from pylomrf.logic.rewrite import (
    Names,
    all_variables,
    folded,
    instance,
    is_conjunction,
    junction,
    map_children,
    normal_form,
)
from pylomrf.logic.syntax import (
    FALSE,
    IS,
    TRUE,
    And,
    Atom,
    Constant,
    Formula,
    Function,
    Iff,
    Implies,
    Not,
    Rule,
    Sentence,
    Signature,
    Term,
    Variable,
    atoms_in,
    free_variables,
)
from pylomrf.logic.theory import Theory
from pylomrf.logic.typecheck import constants_in

Mode = Literal["simplification", "standard", "decomposed"]
Rules = Mapping[Signature, Sequence[Sentence]]

MAX_ATOMS = 20_000  # in one formula, once bodies stand in the place of heads


class Completed(NamedTuple):
    sentences: list[Sentence]  # without rules
    eliminated: frozenset[Signature] = frozenset()  # head predicates that occur no more


def complete(sentences: Sequence[Sentence], theory: Theory, mode: Mode, constants_of: ConstantsOf) -> Completed:
    """Replace the rules among typed sentences by formulas."""
    rules = rules_by_predicate(sentences)
    if mode == "decomposed":
        implications = [replace(sentence, content=sentence.formula) for sentence in sentences]
        converses = _defining(Implies, rules, theory)
        return Completed([*implications, *converses, *_uncovered(rules, theory, constants_of)])
    formulas = [sentence for sentence in sentences if not isinstance(sentence.content, Rule)]
    if mode == "standard":
        return Completed([*formulas, *_defining(Iff, rules, theory)])
    recursive = {signature: own for signature, own in rules.items() if _is_recursive(signature, rules)}
    formulas += [*_defining(Iff, recursive, theory), *_uncovered(recursive, theory, None)]
    replaced = {signature: own for signature, own in rules.items() if signature not in recursive}
    simplifier = _Simplifier(replaced, theory, list(dict.fromkeys(constants_in(sentences, theory))))
    return Completed([copy for formula in formulas for copy in simplifier.copies(formula)], frozenset(replaced))


def _defining(arrow: type[Implies] | type[Iff], rules: Rules, theory: Theory) -> list[Sentence]:
    found = (definition for own in rules.values() for definition in definitions(own, theory))
    return [Sentence(arrow(definition.head, definition.body), None, True, definition.where) for definition in found]


def _uncovered(rules: Rules, theory: Theory, constants_of: ConstantsOf | None) -> Iterator[Sentence]:
    """What makes the atoms false that match no head: as in LoMRF, a line for each constant of a declared domain."""
    for own in rules.values():
        for formula in coverage(own, theory):
            cases = [formula]
            if constants_of:
                compared = {a.args[0] for a in atoms_in(formula) if a.name == IS and isinstance(a.args[1], Constant)}
                listed = [v for v in free_variables(formula) if v in compared and v.type in theory.domains]
                cases = [instance(formula, case) for case in assignments(listed, constants_of, own[0].where)]
            yield from (Sentence(case, None, True, own[0].where) for case in map(folded, cases) if case != TRUE)


def _is_recursive(signature: Signature, rules: Rules) -> bool:
    reached, pending = set[Signature](), [signature]
    while pending:
        bodies = (s.content.body for s in rules.get(pending.pop(), ()) if isinstance(s.content, Rule))
        new = {atom.signature for body in bodies for atom in atoms_in(body)} - reached
        reached |= new
        pending += new
    return signature in reached


class _Simplifier(NamedTuple):
    """Copies a formula for each kind of head that it can meet, and puts the bodies in the heads' places."""

    rules: Rules
    theory: Theory
    named: list[tuple[str, str]]  # the type and name of each constant in the sentences

    def copies(self, sentence: Sentence) -> Iterator[Sentence]:
        if not any(atom.signature in self.rules for atom in atoms_in(sentence.formula)):
            yield sentence
            return
        pending: list[tuple[Formula, dict[Variable, list[Term]]]] = [(sentence.formula, {})]
        while pending:
            formula, excluded = pending.pop()
            atoms = list(atoms_in(formula))
            if len(atoms) > MAX_ATOMS:
                message = f"this formula passes {MAX_ATOMS:,} atoms with the rules' bodies put in; use -pcm decomposed"
                raise TooLargeError(message, sentence.where)
            if not (heads := [atom for atom in atoms if atom.signature in self.rules]):
                formula = _guarded(formula, excluded, sentence.hard)
                if formula != TRUE and (sentence.hard or formula != FALSE):
                    yield replace(sentence, content=formula)
            elif cases := self._cases(formula, heads, excluded):
                pending += reversed(cases)
            else:
                pending.append((folded(self._with_bodies(formula, excluded)), excluded))

    def _cases(
        self, formula: Formula, heads: list[Atom], excluded: dict[Variable, list[Term]]
    ) -> list[tuple[Formula, dict[Variable, list[Term]]]]:
        """Split on the first free variable that stands where a rule's head has a constant or a function."""
        pairs = [pair for atom in heads for rule in self.rules[atom.signature] for pair in self._meetings(atom, rule)]
        for variable in free_variables(formula):
            patterns = [term for own, term in pairs if own == variable and term not in excluded.get(variable, ())]
            if not patterns:
                continue
            if not any(isinstance(term, Function) for term in patterns):
                constants = list(dict.fromkeys(patterns))
                rest = formula, {**excluded, variable: [*excluded.get(variable, ()), *constants]}
                others = {other: terms for other, terms in excluded.items() if other != variable}
                return [*((instance(formula, {variable: constant}), others) for constant in constants), rest]
            values = self._values(variable, patterns, Names(all_variables(formula)))
            others = {other: terms for other, terms in excluded.items() if other != variable}
            barred = excluded.get(variable, ())
            return [(instance(formula, {variable: value}), others) for value in values if value not in barred]
        return []

    def _values(self, variable: Variable, patterns: list[Term], names: Names) -> Iterator[Term]:
        """The forms that a value of a type with functions can take."""
        yield from (Constant(name) for type_name, name in self.named if type_name == variable.type)
        for signature, (result, types) in self.theory.functions.items():
            if result == variable.type:
                like = next((t.args for t in patterns if isinstance(t, Function) and t.signature == signature), types)
                pairs = zip(like, types, strict=True)
                arguments = (Variable(t.name if isinstance(t, Variable) else "x", kind) for t, kind in pairs)
                yield Function(signature.name, tuple(map(names.fresh, arguments)))

    def _meetings(self, atom: Atom, rule: Sentence) -> Iterator[tuple[Variable, Term]]:
        """Each variable of the atom that faces a constant or a declared function in the rule's head."""
        assert isinstance(rule.content, Rule)
        if derivations(atom, [rule], self.theory) == FALSE:
            return
        pairs = list(zip(atom.args, rule.content.head.args, strict=True))
        for own, other in pairs:
            declared = isinstance(other, Function) and other.signature in self.theory.functions
            if isinstance(own, Variable) and (declared or isinstance(other, Constant)):
                yield own, other
            elif isinstance(own, Function) and isinstance(other, Function) and own.signature == other.signature:
                pairs += zip(own.args, other.args, strict=True) if declared else ()

    def _with_bodies(self, formula: Formula, excluded: dict[Variable, list[Term]]) -> Formula:
        if not isinstance(formula, Atom) or formula.signature not in self.rules:
            bound = getattr(formula, "variables", ())
            outer = {variable: terms for variable, terms in excluded.items() if variable not in bound}
            return map_children(formula, lambda child: self._with_bodies(child, outer))
        rules = [
            rule
            for rule in self.rules[formula.signature]
            if not any(term in excluded.get(own, ()) for own, term in self._meetings(formula, rule))
        ]
        return derivations(formula, rules, self.theory)


def _guarded(formula: Formula, excluded: dict[Variable, list[Term]], hard: bool) -> Formula:
    """Limit a formula to the constants that have no copy of their own, including those that evidence will bring."""
    guard = junction(And, (Not(Atom("=", (v, term))) for v, terms in excluded.items() for term in terms))
    if guard == TRUE or formula == TRUE or (formula == FALSE and not hard):
        return formula
    if not hard and is_conjunction(normal_form(formula)):  # an implication would divide its weight
        return junction(And, [guard, formula])
    if isinstance(formula, Implies):
        return Implies(junction(And, [guard, formula.left]), formula.right)
    return folded(Implies(guard, formula))

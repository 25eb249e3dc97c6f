"""Decides which weights there are to learn: one for each formula as written, or one for each clause as in LoMRF."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod

from pylomrf.errors import InputError, TooLargeError, warn
from pylomrf.logic.cnf import checked_normal_form, weighted_clauses
from pylomrf.logic.completion import completion, rules_by_predicate
from pylomrf.logic.rewrite import Names, all_variables, junction, substitute, substitute_atom
from pylomrf.logic.syntax import (
    IS,
    Atom,
    Constant,
    Exist,
    Formula,
    Function,
    Or,
    Rule,
    Sentence,
    Term,
    Variable,
    atoms_in,
    children,
    free_variables,
)
from pylomrf.logic.theory import Theory
from pylomrf.logic.typecheck import typed

MAX_COPIES = 100_000  # of one formula with +variables
MAX_HARD_CLAUSES = 256  # a hard formula with more stays whole, which means the same


def plus_variables(sentence: Sentence, theory: Theory) -> list[Variable]:
    """The typed variables of a soft sentence that have a + somewhere."""
    marked = {variable.name for variable in all_variables(sentence.formula) if variable.per_constant}
    if sentence.hard or not marked:
        return []
    free = [variable for variable in free_variables(typed(sentence, theory).formula) if variable.name in marked]
    if bound := sorted(marked - {variable.name for variable in free}):
        raise InputError(f"{bound[0]} is quantified, so it cannot have a weight for each constant", sentence.where)
    return free


def copies(sentence: Sentence, theory: Theory, constants: Mapping[str, Sequence[str]]) -> list[Sentence]:
    """A copy of the sentence for each choice of constants for its +variables."""
    if not (variables := plus_variables(sentence, theory)):
        return [sentence]
    domains = [constants[variable.type] for variable in variables]
    if (count := prod(map(len, domains))) > MAX_COPIES:
        raise TooLargeError(f"the +variables give {count:,} weights, and the limit is {MAX_COPIES:,}", sentence.where)
    if not count:
        warn("the training data has no constants for this formula's +variables, so it is left out", sentence.where)

    def copy(names: tuple[str, ...]) -> Sentence:
        binding: dict[Variable, Term] = {
            Variable(variable.name, "", marked): Constant(name)
            for variable, name in zip(variables, names, strict=True)
            for marked in (False, True)
        }
        if isinstance(content := sentence.content, Rule):
            rule = Rule(substitute_atom(content.head, binding), substitute(content.body, binding, Names()))
            return replace(sentence, content=rule)
        return replace(sentence, content=substitute(content, binding, Names()))

    return [copy(names) for names in product(*domains)]


def unit_sentences(theory: Theory) -> list[Sentence]:
    """LoMRF's -addUnitClauses: `P(v0,v1)` for every predicate."""
    return [
        Sentence(Atom(name, tuple(Variable(f"v{number}") for number in range(arity))))
        for name, arity in theory.predicates
    ]


def as_clauses(theory: Theory) -> Theory:
    """The theory as LoMRF learns it: completed and in clauses, each soft one with a weight of its own.

    What has no clausal form apart from the data stays whole: formulas with Exist, and the rules of a predicate
    whose completion needs it. A clause's weight is its share of the written one, which is 1 if none was written.
    """
    sentences = [typed(sentence, theory) for sentence in theory.sentences if sentence.weight != 0]
    sentences = [s if s.hard or s.weight is not None else replace(s, weight=1.0) for s in sentences]
    completed, whole = [], set()
    for signature, rules in rules_by_predicate(sentences).items():
        added = completion(rules, theory)
        if all(map(_has_clauses, added)):
            completed += added
        else:
            whole.add(signature)
    distinct: dict[object, Sentence] = {}
    for sentence in sentences + completed:
        is_whole = isinstance(sentence.content, Rule) and sentence.content.head.signature in whole
        for part in [sentence] if is_whole else _clauses(sentence):
            key = frozenset(part.content.parts) if isinstance(part.content, Or) else part.content
            distinct.setdefault((key, part.hard), part)
    return replace(theory, sentences=tuple(distinct.values()))


def existential_types(formula: Formula) -> Iterator[str]:
    """The types over which a typed formula in normal form has an Exist."""
    if isinstance(formula, Exist):
        yield from (variable.type for variable in formula.variables)
    for child in children(formula):
        yield from existential_types(child)


def _clauses(sentence: Sentence) -> list[Sentence]:
    if not _has_clauses(sentence):
        return [replace(sentence, content=sentence.formula)]
    return [
        replace(sentence, content=junction(Or, literals), weight=sentence.weight and sentence.weight * share)
        for literals, share in weighted_clauses(sentence, lambda type_name: ())
    ]


def _has_clauses(sentence: Sentence) -> bool:
    formula = checked_normal_form(sentence)
    # A file has no way to write the equality that completion uses for terms which may be undefined.
    strict = any(a.name == IS and any(isinstance(term, Function) for term in a.args) for a in atoms_in(formula))
    too_many = sentence.hard and _clause_count(formula) > MAX_HARD_CLAUSES
    return not (strict or too_many or any(existential_types(formula)))


def _clause_count(formula: Formula) -> int:
    counts = [_clause_count(child) for child in children(formula)]
    return prod(counts) if isinstance(formula, Or) else max(sum(counts), 1)

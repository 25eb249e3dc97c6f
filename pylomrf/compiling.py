"""`compile` and `diff`: a theory without rules or as clauses, and the clauses in which two theories differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import isclose
from typing import Literal, NamedTuple, get_args

from pylomrf.errors import InputError, Location, listing, plural, warn
from pylomrf.formats.compiled import declarations, formula_text, sentence_text
from pylomrf.formats.lexical import is_predicate
from pylomrf.logic import functions as function_forms
from pylomrf.logic.cnf import Clause, ConstantsOf, weighted_clauses
from pylomrf.logic.equivalence import ClauseNumbers
from pylomrf.logic.instances import is_writable, writable
from pylomrf.logic.modes import Mode, complete
from pylomrf.logic.rewrite import junction, negate_literal
from pylomrf.logic.syntax import (
    FALSE,
    IS,
    TRUE,
    And,
    Function,
    Or,
    Rule,
    Sentence,
    atoms_in,
    number_text,
    subterms,
)
from pylomrf.logic.theory import Theory
from pylomrf.logic.typecheck import typed_with_marks
from pylomrf.model import EvidenceLike, Model

Weights = Literal["keep", "remove_soft", "remove_all"]
Functions = Literal["keep", "eliminate", "introduce"]


class _Clause(NamedTuple):
    literals: Clause
    weight: float | None
    hard: bool
    opposed: bool  # it stands for a conjunction, with the opposite of that one's weight


def compile_theory(
    model: Model,
    *,
    completion: Mode = "simplification",
    cnf: bool = False,
    weights: Weights = "keep",
    functions: Functions = "keep",
    prefix: str = "AUX",
    declare_domains: bool = False,
    declare_predicates: bool = True,
    declare_functions: bool = True,
) -> str:
    """The text of a theory without rules, in LoMRF's layout. A change of `functions` implies `cnf`."""
    for value, kind in (completion, Mode), (weights, Weights), (functions, Functions):
        if value not in get_args(kind):
            raise InputError(f"{value!r} is not one of {listing(get_args(kind))}")
    if not is_predicate(prefix):
        raise InputError(f"the prefix {prefix!r} must start with a capital, and hold only letters, digits and _")
    theory, domains = model.theory, model.domains()
    sentences, eliminated = _completed(model, completion, domains)
    _report_losses(model, completion, sentences)
    converted = function_forms.predicate_functions(theory, prefix) if functions == "introduce" else {}

    sections = []
    if declare_domains:
        sections.append(["// Domains", *(f"{k} = {{ {','.join(names)} }}" for k, names in domains.items() if names)])
    if declare_predicates:
        kept = {s: types for s, types in theory.predicates.items() if s not in eliminated and s not in converted}
        sections.append(["// Predicate definitions", *declarations(kept)])
    if functions == "eliminate":
        lines = declarations(function_forms.function_predicates(theory, prefix))
        sections.append(["// Function definitions as predicates", *lines] if lines else [])
    elif declare_functions:
        declared = {**theory.functions, **dict(converted.values())}
        lines = [f"{result} {name}({','.join(types)})" for (name, _), (result, types) in declared.items()]
        sections.append(["// Function definitions", *lines] if lines else [])

    as_clauses = cnf or functions != "keep"
    body = []
    for sentence in sentences:
        constants_of = _named(domains, theory, sentence.where)
        if not as_clauses and is_writable(sentence, theory):
            body += [_line(sentence, weights)] * (sentence.formula != TRUE)
            continue
        if not as_clauses and sentence.hard:  # spelling out a soft formula would divide its weight otherwise
            formulas = writable(sentence.formula, theory, constants_of, sentence.where)
            body += [_line(replace(sentence, content=formula), weights) for formula in formulas if formula != TRUE]
            continue
        body.append(f"// Source formula: {_source_text(sentence)}")
        for clause in _clauses(sentence, theory, constants_of):
            literals = function_forms.with_functions(clause.literals, converted)
            if functions == "eliminate":
                literals = function_forms.without_functions(literals, theory, prefix)
            body.append(_line(_as_sentence(clause._replace(literals=literals), weights), weights))
    head = "".join("".join(f"{line}\n" for line in section) + "\n" for section in sections)
    return head + ("// Clauses\n" if as_clauses else "// Formulas\n") + "".join(f"{line}\n\n" for line in body)


@dataclass(frozen=True)
class Difference:
    """The clauses, as text, that only one of two theories has. It is false if there are none."""

    only_first: list[str]
    only_second: list[str]

    def __bool__(self) -> bool:
        return bool(self.only_first or self.only_second)

    def text(self, first: str = "first", second: str = "second") -> str:
        """The report in LoMRF's layout, given the names of the theories."""
        sides = (1, first, self.only_second), (2, second, self.only_first)
        return "".join(
            f"\nKB {number} ({name}) does not contain the following clauses:\n\n" + "".join(f"{c}\n" for c in clauses)
            for number, name, clauses in sides
            if clauses
        )


def diff(
    first: Model, second: Model, first_evidence: EvidenceLike = None, second_evidence: EvidenceLike = None
) -> Difference:
    """Compare the clauses of two theories, whatever their variables are called. Evidence only adds constants."""
    numbers = ClauseNumbers()
    these, those = _merged(first, first_evidence, numbers), _merged(second, second_evidence, numbers)

    def only(own: dict[int, _Clause], others: dict[int, _Clause]) -> list[str]:
        missing = (clause for number, clause in own.items() if not _same_weight(clause, others.get(number)))
        return [sentence_text(_as_sentence(clause, "keep")) for clause in missing]

    return Difference(only(these, those), only(those, these))


def _merged(model: Model, evidence: EvidenceLike, numbers: ClauseNumbers) -> dict[int, _Clause]:
    """The theory's clauses by number. The weights of equal clauses add, and a hard one wins."""
    domains, merged = model.domains(evidence), dict[int, _Clause]()
    for sentence in _completed(model, "decomposed", domains)[0]:
        for clause in _clauses(sentence, model.theory, _named(domains, model.theory, sentence.where, quiet=True)):
            if earlier := merged.get(number := numbers.number(clause.literals)):
                weight = (
                    None if None in (earlier.weight, clause.weight) else (earlier.weight or 0) + (clause.weight or 0)
                )
                clause = earlier._replace(weight=weight, hard=earlier.hard or clause.hard)
            merged[number] = clause
    return {number: clause for number, clause in merged.items() if clause.weight != 0}


def _same_weight(this: _Clause, that: _Clause | None) -> bool:
    if that is None or this.weight is None or that.weight is None:
        return that is not None and (this.weight, this.hard) == (that.weight, that.hard)
    return isclose(this.weight, that.weight, rel_tol=1e-12, abs_tol=1e-11)  # compile writes 12 decimals


def _completed(model: Model, mode: Mode, domains: dict[str, Sequence[str]]) -> tuple[list[Sentence], frozenset[object]]:
    marked = [typed_with_marks(sentence, model.theory) for sentence in model.theory.sentences if sentence.weight != 0]
    return complete(marked, model.theory, mode, domains.__getitem__)


def _report_losses(model: Model, mode: Mode, sentences: list[Sentence]) -> None:
    soft = [s for s in model.theory.sentences if isinstance(s.content, Rule) and not s.hard and s.weight != 0]
    if soft and mode != "decomposed":
        message = f"the {mode} mode makes {plural(len(soft), 'soft rule')} hard and drops the weights"
        warn(f"{message}; -pcm decomposed keeps them", soft[0].where)
    for sentence in sentences:
        compared = subterms(term for atom in atoms_in(sentence.formula) if atom.name == IS for term in atom.args)
        if partial := {t.name for t in compared if isinstance(t, Function) and t.signature in model.theory.functions}:
            message = f"the compiled form of this needs a mapping of {listing(sorted(partial))} for all arguments"
            warn(f"{message}; where one is missing, it constrains nothing", sentence.where)


def _named(
    domains: dict[str, Sequence[str]], theory: Theory, where: Location | None, quiet: bool = False
) -> ConstantsOf:
    def constants_of(name: str) -> Sequence[str]:
        if not domains[name]:
            message = f"this formula must be spelt out over the type {name}, which has no constants"
            raise InputError(f"{message}; declare them in the theory, as in {name} = {{A, B}}", where)
        if name not in theory.domains and not quiet:
            message = f"this formula is spelt out over {listing(domains[name])} alone, whatever the evidence adds"
            warn(f"{message}; declare all the constants of {name} in the theory", where)
        return domains[name]

    return constants_of


def _clauses(sentence: Sentence, theory: Theory, constants_of: ConstantsOf) -> Iterator[_Clause]:
    for literals, share in weighted_clauses(sentence, constants_of, subsumed=True):
        for copy in writable(Or(literals), theory, constants_of, sentence.where):
            if copy == TRUE or (copy == FALSE and not sentence.hard):
                continue
            parts = copy.parts if isinstance(copy, Or) else (copy,)
            weight = None if sentence.weight is None else sentence.weight * share
            if len(parts) == 1 and (share if weight is None else weight) < 0:
                yield _Clause((negate_literal(parts[0]),), weight and -weight, False, False)
            else:
                yield _Clause(parts, weight, sentence.hard, share < 0)


def _as_sentence(clause: _Clause, weights: Weights) -> Sentence:
    if clause.opposed and (weights != "keep" or clause.weight is None):  # with no weight, the sign must stay here
        return Sentence(junction(And, map(negate_literal, clause.literals)))
    return Sentence(junction(Or, clause.literals), clause.weight, clause.hard)


def _line(sentence: Sentence, weights: Weights) -> str:
    if weights != "keep":
        sentence = replace(sentence, weight=None, hard=sentence.hard and weights == "remove_soft")
    return sentence_text(sentence)


def _source_text(sentence: Sentence) -> str:
    if sentence.weight is None:
        return sentence_text(sentence)
    number = number_text(sentence.weight)
    return f"{number}{'' if '.' in number else '.0'} {formula_text(sentence.formula)}"

"""Turns the statements of another dialect into a theory that has the same distribution by LoMRF's rules."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations, islice, product
from math import comb, prod

from pylomrf.errors import InputError, Location, TooLargeError
from pylomrf.formats.dialects.notations import tuffy_constant
from pylomrf.formats.dialects.theories import Draft, Exclusive, Template
from pylomrf.formats.lexical import NUMBER
from pylomrf.formats.mln import check_weight
from pylomrf.logic.builtins import ALIASES, Builtin
from pylomrf.logic.cnf import Clause, ConstantsOf, checked_normal_form
from pylomrf.logic.instances import MAX_COPIES, assignments, is_writable
from pylomrf.logic.rewrite import (
    folded,
    instance,
    is_one_clause,
    is_quantified,
    is_undivided,
    junction,
    map_atoms,
    map_children,
    normal_form,
    quantified,
    unmarked,
)
from pylomrf.logic.syntax import (
    COMPARISONS,
    FALSE,
    TRUE,
    And,
    Atom,
    Constant,
    Exist,
    Formula,
    Function,
    Iff,
    Implies,
    Not,
    Or,
    Sentence,
    Signature,
    Term,
    Variable,
    atoms_in,
    free_variables,
)
from pylomrf.logic.theory import Declarer, Theory, undeclared
from pylomrf.logic.typecheck import constants_in, typed_with_marks

MAX_VARIANTS = 4096  # of one template, by * and |
MAX_CASES = 12  # of clauses that may stand for one formula; past that, a predicate does

_BUILT_IN = {Signature(name[0].lower() + name[1:], arity): symbol for (name, arity), symbol in ALIASES.items()}
_BUILT_IN[Signature("substr", 2)] = "Substr"

# The quotes around a constant are no part of its text.
TEXT_BUILTINS = {
    Signature("Substr", 2): Builtin("text", lambda part, whole: part.strip('"') in whole.strip('"')),
    Signature("concat", 2): Builtin("text", lambda *parts: _joined(parts)),
}


def expanded(draft: Draft, builtins: Mapping[Signature, Builtin]) -> tuple[Theory, list[Template]]:
    """The templates with * and | spelt out and their variables typed, and a theory of just those."""
    theory = Theory({}, draft.predicates, draft.functions, (), builtins, tuple(draft.files))
    templates = []
    for template in draft.templates:
        for formula in _variants(template.sentence.formula, template.sentence.where):
            sentence = replace(template.sentence, content=_in_our_words(formula, draft, builtins))
            templates.append(template._replace(sentence=typed_with_marks(sentence, theory)))
    sentences = tuple(template.sentence for template in templates)
    domains = {name: dict(listed) for name, listed in draft.domains.items()}
    for type_name, name in constants_in((s for s in sentences if s.weight == 0), theory):  # LoMRF would lose them
        domains.setdefault(type_name, {})[name] = None
    return replace(theory, domains={k: tuple(v) for k, v in domains.items()}, sentences=sentences), templates


def translated(draft: Draft, theory: Theory, templates: list[Template], constants_of: ConstantsOf) -> Theory:
    """The theory in which each weight is where LoMRF's rules put it, and each marked argument is a hard formula."""
    declarer, sentences = Declarer(theory), list[Sentence]()
    theory = declarer.theory
    for signature, exclusive in draft.exclusive.items():
        sentences += exclusions(signature, theory.predicates[signature], exclusive)
    for template in templates:
        for sentence in _copies(template, constants_of):
            if draft.dialect == "tuffy" and isinstance(sentence.content, Exist):
                sentence = _narrowed(sentence, theory)
            if sentence.hard:
                sentences.append(sentence)
            elif draft.dialect == "alchemy":
                sentences += _per_constant(sentence, constants_of)
            else:
                sentences += _undivided(sentence, declarer)
    return replace(theory, sentences=tuple(sentences))


def exclusions(signature: Signature, types: tuple[str, ...], exclusive: Exclusive) -> list[Sentence]:
    these = tuple(Variable(f"x{number + 1}", name) for number, name in enumerate(types))
    those = tuple(v._replace(name=f"y{i + 1}") if i in exclusive.positions else v for i, v in enumerate(these))
    atom, other = Atom(signature.name, these), Atom(signature.name, those)
    formulas: list[Formula] = [
        Implies(And((atom, other)), Atom("=", (these[i], those[i]))) for i in exclusive.positions
    ]
    formulas += [Exist(tuple(these[i] for i in exclusive.positions), atom)] * exclusive.exact
    note = f"the rule that {signature.name} has {'exactly' if exclusive.exact else 'at most'} one value"
    return [Sentence(formula, None, True, exclusive.where, note) for formula in formulas]


def _joined(constants: tuple[str, ...]) -> str:
    text = "".join(constant.strip('"') for constant in constants)
    return f'"{text}"' if any(constant.startswith('"') for constant in constants) else text


def _in_our_words(formula: Formula, draft: Draft, builtins: Mapping[Signature, Builtin]) -> Formula:
    def name(owner: Atom | Function) -> str:
        """Letter case does not tell a predicate from a function here, so the place must."""
        is_atom, signature = isinstance(owner, Atom), owner.signature
        own, others = (draft.predicates, draft.functions) if is_atom else (draft.functions, draft.predicates)
        if signature in own or not owner.name[0].isalpha():
            return owner.name
        symbol = _BUILT_IN.get(signature, owner.name) if draft.dialect == "alchemy" else owner.name
        is_test = symbol in COMPARISONS or symbol[0].isupper()
        if signature in others or is_test != is_atom or Signature(symbol, signature.arity) not in builtins:
            raise InputError(undeclared("predicate" if is_atom else "function", signature, own), owner.where)
        return symbol

    def term(old: Term) -> Term:
        if isinstance(old, Function):
            return Function(name(old), tuple(map(term, old.args)), old.where)
        return Constant(tuffy_constant(old.name)) if isinstance(old, Constant) and draft.dialect == "tuffy" else old

    return map_atoms(formula, lambda atom: Atom(name(atom), tuple(map(term, atom.args)), atom.where))


def _variants(formula: Formula, where: Location | None) -> list[Formula]:
    """A copy for each sign of each *p, and for each name of each p|q."""

    def choices(atom: Atom) -> list[Formula]:
        named = [Atom(name.strip(), atom.args, atom.where) for name in atom.name.removeprefix("*").split("|")]
        return [*named, *map(Not, named)] if atom.name.startswith("*") else [*named]

    options = list(map(choices, atoms_in(formula)))
    if (number := prod(map(len, options))) > MAX_VARIANTS:
        raise TooLargeError(f"this template stands for {number:,} formulas, and the limit is {MAX_VARIANTS:,}", where)

    def filled(choice: Iterator[Formula]) -> Formula:
        return map_atoms(formula, lambda atom: next(choice))

    return [filled(iter(choice)) for choice in product(*options)]


def _copies(template: Template, constants_of: ConstantsOf) -> Iterator[Sentence]:
    """Spell out the variables of #unique, and the one that gives a Tuffy clause its weight."""
    sentence, where = template.sentence, template.sentence.where
    free = {variable.name: variable for variable in free_variables(sentence.formula)}
    for name in template.unique or filter(None, [template.weighted_by]):
        if name not in free:
            raise InputError(f"{name} is no free variable of this formula", where)
        _check_constants(free[name], constants_of, where)
    if template.weighted_by:
        for case in assignments([variable := free[template.weighted_by]], constants_of, where):
            if not re.fullmatch(NUMBER, number := case[variable].name):
                raise InputError(f"{variable} gives this clause its weight, but can be {number}", where)
            check_weight(float(number), False, where)
            yield replace(sentence, content=instance(sentence.formula, case), weight=float(number))
        return
    groups: dict[str, list[Variable]] = {}
    for name in dict.fromkeys(template.unique):
        groups.setdefault(free[name].type, []).append(free[name])
    if (size := prod(comb(len(constants_of(kind)), len(group)) for kind, group in groups.items())) > MAX_COPIES:
        raise TooLargeError(f"#unique makes {size:,} copies of this formula, and the limit is {MAX_COPIES:,}", where)
    variables = [variable for group in groups.values() for variable in group]
    for choice in product(*(combinations(constants_of(kind), len(group)) for kind, group in groups.items())):
        binding = dict(zip(variables, (Constant(name) for names in choice for name in names), strict=True))
        yield replace(sentence, content=instance(sentence.formula, binding)) if binding else sentence


def _per_constant(sentence: Sentence, constants_of: ConstantsOf) -> list[Sentence]:
    """Alchemy divides the weight of each copy that +x makes, so a clause without x counts once for each copy."""
    marked = [variable for variable in free_variables(sentence.formula) if variable.per_constant]
    if not (marked and sentence.weight) or is_undivided(checked_normal_form(sentence)):
        return [sentence]
    for variable in marked:
        _check_constants(variable, constants_of, sentence.where)
    cases = assignments(marked, constants_of, sentence.where)
    return [replace(sentence, content=instance(sentence.formula, case)) for case in cases]


def _check_constants(variable: Variable, constants_of: ConstantsOf, where: Location | None) -> None:
    if not constants_of(variable.type):
        raise InputError(f"this formula needs a copy for each {variable.type}, so give the evidence (-e)", where)


def _narrowed(sentence: Sentence, theory: Theory) -> Sentence:
    """Tuffy's EXIST stands first, but covers only the literals with its variables: that matters if it has no values."""
    formula = checked_normal_form(sentence)
    if not isinstance(formula, Exist) or not isinstance(formula.body, Or):
        return sentence
    parts = (quantified(Exist, formula.variables, part) for part in formula.body.parts)
    narrow = replace(sentence, content=junction(Or, parts))
    return narrow if is_writable(narrow, theory) else sentence


def _undivided(sentence: Sentence, declarer: Declarer) -> list[Sentence]:
    """Sentences that give a world the weight once for each grounding of the whole formula that it makes true."""
    formula = checked_normal_form(sentence)
    if is_undivided(formula):
        return [sentence]
    variables = free_variables(sentence.formula)
    # A theory that waits for learning must keep one weight for each formula.
    if sentence.weight and not any(variable.per_constant for variable in variables):
        negation = normal_form(Not(formula))
        if is_one_clause(negation):
            return [replace(sentence, content=negation, weight=-sentence.weight)]
        cases = [] if is_quantified(formula) else list(islice(_exclusive_clauses(formula), MAX_CASES + 1))
        copies = [replace(sentence, content=junction(Or, clause)) for clause in cases]
        complete = (
            len(free_variables(s.formula)) == len(variables) and is_writable(s, declarer.theory) for s in copies
        )
        if 0 < len(cases) <= MAX_CASES and all(cases) and all(complete):
            return copies
    atom = Atom(declarer.declare("Formula", (variable.type for variable in variables)).name, tuple(variables))
    definition = unmarked(Iff(atom, sentence.formula))
    return [
        Sentence(definition, None, True, sentence.where, f"the definition of {atom.name}"),
        replace(sentence, content=atom),
    ]


def _exclusive_clauses(formula: Formula) -> Iterator[Clause]:
    """Clauses of which one is false where the formula is, and never two: the paths to false in a decision tree."""
    if len(set(atoms_in(formula))) > MAX_CASES:
        return
    pending: list[tuple[Formula, Clause]] = [(folded(formula), ())]
    while pending:
        rest, clause = pending.pop()
        if rest == FALSE:
            yield clause
        elif rest != TRUE:
            atom = next(atoms_in(rest))
            pending += [(folded(_with(rest, atom, FALSE)), (*clause, atom))]
            pending += [(folded(_with(rest, atom, TRUE)), (*clause, Not(atom)))]


def _with(formula: Formula, atom: Atom, value: Formula) -> Formula:
    return value if formula == atom else map_children(formula, lambda child: _with(child, atom, value))

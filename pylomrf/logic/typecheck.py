"""Checks sentences against the declarations, and gives each variable its type."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from pylomrf.errors import InputError
from pylomrf.logic.builtins import ALIASES
from pylomrf.logic.rewrite import map_children, substitute_atom
from pylomrf.logic.syntax import (
    Application,
    Atom,
    Constant,
    Formula,
    Function,
    Implies,
    Quantified,
    Rule,
    Sentence,
    Term,
    Variable,
    atoms_in,
    children,
    free_variables,
    variables_in,
)
from pylomrf.logic.theory import Theory, undeclared

Use = tuple[Term, str | None, Application]  # a term, the type that its place demands, and what it is an argument of


def typed(sentence: Sentence, theory: Theory) -> Sentence:
    """The sentence with typed variables, no + marks, and one spelling for each built-in."""
    scope = _variables(sentence.formula, {}, sentence, theory)
    formula = _retyped(sentence.formula, scope, sentence, theory)
    if not isinstance(sentence.content, Rule):
        return replace(sentence, content=formula)
    assert isinstance(formula, Implies) and isinstance(formula.right, Atom)
    if formula.right.signature not in theory.predicates:
        raise InputError("the head of a rule must be a declared predicate", sentence.where)
    return replace(sentence, content=Rule(formula.right, formula.left))


def typed_with_marks(sentence: Sentence, theory: Theory) -> Sentence:
    """As `typed`, but a variable that has a + anywhere has it everywhere."""
    plain = typed(sentence, theory)
    marked = {v.name for atom in atoms_in(sentence.formula) for v in variables_in(atom.args) if v.per_constant}
    binding = {v: v._replace(per_constant=True) for v in free_variables(plain.formula) if v.name in marked}

    def mark(formula: Formula) -> Formula:
        if isinstance(formula, Quantified):
            return type(formula)(tuple(binding.get(v, v) for v in formula.variables), mark(formula.body))
        return substitute_atom(formula, binding) if isinstance(formula, Atom) else map_children(formula, mark)

    if isinstance(plain.content, Rule):
        return replace(plain, content=Rule(substitute_atom(plain.content.head, binding), mark(plain.content.body)))
    return replace(plain, content=mark(plain.content))


def placed_variables(formula: Formula, theory: Theory) -> set[str]:
    """The names of the free variables that stand somewhere with a type, and not only in built-ins."""
    return {name for name, type_name, _ in _free_uses(formula, theory) if type_name}


def constants_in(sentences: Iterable[Sentence], theory: Theory) -> Iterator[tuple[str, str]]:
    """The type and name of each constant that the sentences add to a domain."""
    for sentence in sentences:
        for atom in atoms_in(sentence.formula):
            for term, type_name, _ in uses(atom, theory):
                if isinstance(term, Constant) and type_name:
                    yield type_name, term.name


def uses(owner: Application, theory: Theory) -> Iterator[Use]:
    """Every term inside an atom or function term. The arguments of a built-in have no type."""
    for term, type_name in zip(owner.args, _argument_types(owner, theory), strict=True):
        yield term, type_name, owner
        if isinstance(term, Function):
            declared = theory.functions.get(term.signature)
            if declared and type_name and declared.result != type_name:
                message = f"{term.name} gives a constant of type {declared.result}, but {owner.name} needs {type_name}"
                raise InputError(message, term.where)
            yield from uses(term, theory)


def _argument_types(owner: Application, theory: Theory) -> tuple[str | None, ...]:
    signature = owner.signature
    if signature in theory.predicates:
        return theory.predicates[signature]
    if signature in theory.functions:
        return theory.functions[signature].arguments
    if signature in theory.builtins or signature in ALIASES:
        return (None,) * signature.arity
    is_atom = isinstance(owner, Atom)
    known = [*theory.predicates, *theory.functions, *theory.builtins, *ALIASES]
    alike = (other for other in known if other.name[0].isupper() == is_atom)
    raise InputError(undeclared("predicate" if is_atom else "function", signature, alike), owner.where)


def _free_uses(formula: Formula, theory: Theory) -> Iterator[tuple[str, str | None, Application]]:
    if isinstance(formula, Atom):
        yield from ((t.name, kind, owner) for t, kind, owner in uses(formula, theory) if isinstance(t, Variable))
    bound = {variable.name for variable in formula.variables} if isinstance(formula, Quantified) else ()
    for child in children(formula):
        yield from (use for use in _free_uses(child, theory) if use[0] not in bound)


def _variables(body: Formula, outer: dict[str, Variable], sentence: Sentence, theory: Theory) -> dict[str, Variable]:
    """The typed free variables of a sentence or of a quantifier's body."""
    first: dict[str, tuple[str, Application]] = {}
    untyped: dict[str, Application] = {}
    for name, type_name, owner in _free_uses(body, theory):
        if type_name is None:
            untyped.setdefault(name, owner)
        elif (seen := first.setdefault(name, (type_name, owner)))[0] != type_name:
            raise InputError(
                f"the variable {name} has type {seen[0]} in {seen[1].name} but type {type_name} in {owner.name}; "
                "use two variables",
                owner.where or sentence.where,
            )
    found = {name: Variable(name, type_name) for name, (type_name, _) in first.items()}
    for name, owner in untyped.items():
        if name not in found and name not in outer:
            message = f"the variable {name} has no type: it must also be an argument of something declared"
            raise InputError(message, owner.where or sentence.where)
        found.setdefault(name, outer.get(name, Variable(name)))
    return found


def _retyped(formula: Formula, scope: dict[str, Variable], sentence: Sentence, theory: Theory) -> Formula:
    if isinstance(formula, Atom):
        return Atom(_name(formula, theory), _retyped_terms(formula.args, scope, theory), formula.where)
    if not isinstance(formula, Quantified):
        return map_children(formula, lambda child: _retyped(child, scope, sentence, theory))
    inner = _variables(formula.body, scope, sentence, theory)
    for variable in formula.variables:
        if variable.name not in inner:
            raise InputError(f"{type(formula).__name__} {variable.name} binds nothing in its formula", sentence.where)
    own = {variable.name: inner[variable.name] for variable in formula.variables}
    return type(formula)(tuple(own.values()), _retyped(formula.body, scope | own, sentence, theory))


def _retyped_terms(terms: tuple[Term, ...], scope: dict[str, Variable], theory: Theory) -> tuple[Term, ...]:
    def retyped(term: Term) -> Term:
        if isinstance(term, Function):
            return Function(_name(term, theory), _retyped_terms(term.args, scope, theory), term.where)
        return scope[term.name] if isinstance(term, Variable) else term

    return tuple(map(retyped, terms))


def _name(owner: Application, theory: Theory) -> str:
    signature = owner.signature
    taken = signature in theory.predicates or signature in theory.functions or signature in theory.builtins
    return owner.name if taken else ALIASES[signature]

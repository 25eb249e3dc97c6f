"""Substitution and negation normal form."""

from collections.abc import Callable, Iterable, Mapping

from pylomrf.logic.syntax import (
    FALSE,
    IS,
    TRUE,
    And,
    Arrow,
    Atom,
    Constant,
    Exist,
    Forall,
    Formula,
    Function,
    Iff,
    Implies,
    Junction,
    Not,
    Or,
    Quantified,
    Term,
    Variable,
    atoms_in,
    children,
    free_variables,
    variables_in,
)

Binding = Mapping[Variable, Term]


def map_children(formula: Formula, change: Callable[[Formula], Formula]) -> Formula:
    match formula:
        case Not(part):
            return Not(change(part))
        case Junction(parts):
            return type(formula)(tuple(map(change, parts)))
        case Arrow(left, right):
            return type(formula)(change(left), change(right))
        case Quantified(variables, body):
            return type(formula)(variables, change(body))
    return formula


def map_atoms(formula: Formula, change: Callable[[Atom], Formula]) -> Formula:
    if isinstance(formula, Atom):
        return change(formula)
    return map_children(formula, lambda child: map_atoms(child, change))


def junction(kind: type[Junction], parts: Iterable[Formula]) -> Formula:
    """A flat And or Or without repeats, in which TRUE and FALSE have had their effect."""
    flat = dict.fromkeys(inner for part in parts for inner in (part.parts if isinstance(part, kind) else (part,)))
    decisive = FALSE if kind is And else TRUE
    if decisive in flat:
        return decisive
    return next(iter(flat)) if len(flat) == 1 else kind(tuple(flat))


def quantified(kind: type[Quantified], variables: Iterable[Variable], body: Formula) -> Formula:
    """Quantify over those of the variables that occur in the body."""
    free = free_variables(body)
    used = tuple(variable for variable in variables if variable in free)
    return kind(used, body) if used else body


def substitute_term(term: Term, binding: Binding) -> Term:
    if isinstance(term, Function):
        return Function(term.name, tuple(substitute_term(arg, binding) for arg in term.args), term.where)
    return binding.get(term, term) if isinstance(term, Variable) else term


def substitute_atom(atom: Atom, binding: Binding) -> Atom:
    return Atom(atom.name, tuple(substitute_term(arg, binding) for arg in atom.args), atom.where) if binding else atom


class Names:
    """Hands out variables whose names are not yet in use."""

    def __init__(self, taken: Iterable[Variable] = ()):
        self._taken = {variable.name for variable in taken}
        self._suffixes: dict[str, int] = {}

    def fresh(self, like: Variable) -> Variable:
        name = like.name
        while name in self._taken:
            self._suffixes[like.name] = self._suffixes.get(like.name, 0) + 1
            name = f"{like.name}_{self._suffixes[like.name]}"
        self._taken.add(name)
        return Variable(name, like.type)


def substitute(formula: Formula, binding: Binding, names: Names) -> Formula:
    """Replace free variables, and give each quantified variable a fresh name so that nothing is captured."""
    if isinstance(formula, Atom):
        return substitute_atom(formula, binding)
    if isinstance(formula, Quantified):
        renamed = {variable: names.fresh(variable) for variable in formula.variables}
        return type(formula)(tuple(renamed.values()), substitute(formula.body, {**binding, **renamed}, names))
    return map_children(formula, lambda child: substitute(child, binding, names))


def instance(formula: Formula, binding: Binding) -> Formula:
    """Replace free variables by terms."""
    taken = [*free_variables(formula), *variables_in(binding.values())]
    return substitute(formula, binding, Names(taken))


def unmarked(formula: Formula) -> Formula:
    """The formula with plain x for each +x."""

    def plain(atom: Atom) -> Atom:
        return substitute_atom(atom, {v: v._replace(per_constant=False) for v in variables_in(atom.args)})

    return map_atoms(formula, plain)


def folded(formula: Formula) -> Formula:
    """The formula once TRUE, FALSE and equalities between constants have had their effect."""
    match formula := map_children(formula, folded):
        case Atom(name, (Constant() as left, Constant() as right)) if name in ("=", "!=", IS):
            return TRUE if (left == right) != (name == "!=") else FALSE
        case Junction(parts):
            return junction(type(formula), parts)
        case Not(part) | Implies(part, Or(())) | Iff(part, Or(())) | Iff(Or(()), part):
            return FALSE if part == TRUE else TRUE if part == FALSE else negate_literal(part)
        case Implies(Or(()), _) | Implies(_, And(())):
            return TRUE
        case Implies(And(()), part) | Iff(And(()), part) | Iff(part, And(())):
            return part
        case Quantified(variables, body):
            return quantified(type(formula), variables, body)
    return formula


def is_one_clause(formula: Formula) -> bool:
    """Whether a formula in normal form is a single clause over any domains."""
    return is_literal(formula) or (isinstance(formula, Or | Exist) and all(map(is_one_clause, children(formula))))


def is_conjunction(formula: Formula) -> bool:
    """Whether a formula in normal form is a conjunction of literals."""
    return isinstance(formula, And) and all(map(is_literal, formula.parts))


def is_undivided(formula: Formula) -> bool:
    """Whether a formula in normal form keeps its weight in one clause."""
    return is_one_clause(formula) or is_conjunction(formula)


def is_quantified(formula: Formula) -> bool:
    return isinstance(formula, Quantified) or any(map(is_quantified, children(formula)))


def all_variables(formula: Formula) -> list[Variable]:
    return variables_in(term for atom in atoms_in(formula) for term in atom.args)


def normal_form(formula: Formula) -> Formula:
    """Negation normal form, in which every quantifier has variables of its own."""
    return substitute(_negations_inward(formula, negated=False), {}, Names(free_variables(formula)))


def normal_form_size(formula: Formula) -> int:
    """How many literals the normal form has at most: each <=> doubles its two sides."""
    if isinstance(formula, Atom):
        return 1
    return sum(map(normal_form_size, children(formula))) * (2 if isinstance(formula, Iff) else 1)


def _negations_inward(formula: Formula, negated: bool) -> Formula:
    match formula:
        case Not(part):
            return _negations_inward(part, not negated)
        case Implies(left, right):
            return _negations_inward(Or((Not(left), right)), negated)
        case Iff(left, right):
            return _negations_inward(And((Or((Not(left), right)), Or((left, Not(right))))), negated)
        case Junction(parts):
            kind = And if isinstance(formula, And) != negated else Or
            flipped = (_negations_inward(part, negated) for part in parts)
            # Repeats stay: two copies of a quantified formula give two clauses, each with a share of the weight.
            return kind(tuple(inner for part in flipped for inner in (part.parts if type(part) is kind else (part,))))
        case Quantified(variables, body):
            quantifier = Exist if isinstance(formula, Exist) != negated else Forall
            return quantifier(variables, _negations_inward(body, negated))
    return Not(formula) if negated else formula


def negate_literal(literal: Formula) -> Formula:
    return literal.part if isinstance(literal, Not) else Not(literal)


def split_literal(literal: Formula) -> tuple[Atom, bool]:
    """A literal's atom, and whether it is negated."""
    atom = literal.part if isinstance(literal, Not) else literal
    assert isinstance(atom, Atom)
    return atom, isinstance(literal, Not)


def is_literal(formula: Formula) -> bool:
    """Whether a formula in normal form is an atom or a negated one."""
    return isinstance(formula, Atom | Not)

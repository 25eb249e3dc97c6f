"""Copies of a formula with constants in the place of some variables."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

from pylomrf.errors import InputError, Location, TooLargeError, listing
from pylomrf.logic.cnf import ConstantsOf
from pylomrf.logic.rewrite import all_variables, folded, instance, junction, map_children, quantified
from pylomrf.logic.syntax import And, Constant, Exist, Formula, Or, Quantified, Sentence, Variable, free_variables
from pylomrf.logic.theory import Theory
from pylomrf.logic.typecheck import placed_variables, typed

MAX_COPIES = 200_000


def assignments(
    variables: Sequence[Variable], constants_of: ConstantsOf, where: Location | None
) -> Iterator[dict[Variable, Constant]]:
    domains = [constants_of(variable.type) for variable in variables]
    if (count := prod(map(len, domains))) > MAX_COPIES:
        message = f"this formula needs a copy for each value of {listing(variables)}"
        raise TooLargeError(f"{message}: that is {count:,}, and the limit is {MAX_COPIES:,}", where)
    return (dict(zip(variables, map(Constant, names), strict=True)) for names in product(*domains))


def is_writable(sentence: Sentence, theory: Theory) -> bool:
    """Whether reading the text of a typed sentence would give each variable its type again."""
    try:
        again = typed(sentence, theory)
    except InputError:
        return False
    these, those = ({(v.name, v.type) for v in all_variables(s.formula)} for s in (sentence, again))
    return these == those


def writable(formula: Formula, theory: Theory, constants_of: ConstantsOf, where: Location | None) -> list[Formula]:
    """Copies in which no variable stands in built-ins alone, where a theory file could not give it a type."""

    def loose(variables: Sequence[Variable], body: Formula) -> list[Variable]:
        placed = placed_variables(body, theory)
        return [variable for variable in variables if variable.name not in placed]

    def copies(variables: Sequence[Variable], body: Formula) -> list[Formula]:
        return [folded(instance(body, case)) for case in assignments(variables, constants_of, where)]

    def inner(part: Formula) -> Formula:
        part = map_children(part, inner)
        if not isinstance(part, Quantified) or not (variables := loose(part.variables, part.body)):
            return part
        spelt = junction(Or if isinstance(part, Exist) else And, copies(variables, part.body))
        return inner(quantified(type(part), part.variables, spelt))

    formula = inner(formula)
    if not (free := loose(free_variables(formula), formula)):
        return [formula]
    # Folding a copy can take away the one typed place of another variable.
    return [done for copy in copies(free, formula) for done in writable(copy, theory, constants_of, where)]

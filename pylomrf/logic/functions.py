"""Functions as predicates, and back: `P(f(x))` says what `P(v) v !AUXf(v, x)` says."""

from collections.abc import Mapping
from dataclasses import replace

from pylomrf.errors import InputError
from pylomrf.logic.cnf import Clause
from pylomrf.logic.rewrite import Names, all_variables, instance, split_literal
from pylomrf.logic.syntax import Atom, Function, Not, Or, Signature, Term, Variable, variables_in
from pylomrf.logic.theory import FunctionType, Theory


def function_predicates(theory: Theory, prefix: str) -> dict[Signature, tuple[str, ...]]:
    """The predicate that stands for each declared function, with the result first."""
    predicates = {}
    for (name, arity), (result, types) in theory.functions.items():
        if (signature := Signature(prefix + name, arity + 1)) in theory.predicates:
            raise InputError(f"the predicate {signature} already exists; choose another -functionsPrefix")
        predicates[signature] = (result, *types)
    return predicates


def without_functions(clause: Clause, theory: Theory, prefix: str) -> Clause:
    names, results = Names(all_variables(Or(clause))), dict[Function, Variable]()

    def flat(term: Term) -> Term:
        if not isinstance(term, Function):
            return term
        term = Function(term.name, tuple(map(flat, term.args)))
        if (declared := theory.functions.get(term.signature)) and term not in results:
            results[term] = names.fresh(Variable(f"funcRetVar{len(results)}", declared.result))
        return results.get(term, term)

    atoms = [(replace(atom, args=tuple(map(flat, atom.args))), sign) for atom, sign in map(split_literal, clause)]
    lookups = (Not(Atom(prefix + term.name, (result, *term.args))) for term, result in results.items())
    return (*(Not(atom) if negated else atom for atom, negated in atoms), *lookups)


def predicate_functions(theory: Theory, prefix: str) -> dict[Signature, tuple[Signature, FunctionType]]:
    """The function that each predicate with the prefix stands for."""
    functions = {}
    for signature, types in theory.predicates.items():
        name = signature.name.removeprefix(prefix)
        if types and "a" <= name[:1] <= "z":
            if (function := Signature(name, len(types) - 1)) in theory.functions:
                raise InputError(f"{signature} cannot become a function, since {function} already exists")
            functions[signature] = function, FunctionType(types[0], types[1:])
    return functions


def with_functions(clause: Clause, functions: Mapping[Signature, tuple[Signature, FunctionType]]) -> Clause:
    for position, (atom, negated) in enumerate(map(split_literal, clause)):
        if atom.signature not in functions:
            continue
        if not negated:
            raise InputError(f"{atom} is positive in its clause, so it cannot become a function", atom.where)
        result, term = atom.args[0], Function(functions[atom.signature][0].name, atom.args[1:])
        rest = clause[:position] + clause[position + 1 :]
        if not isinstance(result, Variable) or result in variables_in(term.args):
            rest += (Not(Atom("=", (result, term))),)
        elif result in all_variables(Or(rest)):
            rest = tuple(instance(literal, {result: term}) for literal in rest)
        else:  # the clause still applies only where the function has a value
            rest += (Not(Atom("=", (term, term))),)
        return with_functions(rest, functions)
    return clause

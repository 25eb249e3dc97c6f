"""A slow, literal reading of the language's meaning: ground over every combination, then list every world.

It shares the parser and the type checker with the product, and nothing after them.
"""

import math
from itertools import count, product

import numpy as np

from pylomrf.logic.syntax import (
    And,
    Atom,
    Constant,
    Exist,
    Forall,
    Function,
    Iff,
    Implies,
    Not,
    Or,
    Rule,
    Variable,
    atoms_in,
    free_variables,
)
from pylomrf.logic.typecheck import typed

ARITHMETIC = {
    "++": lambda a: a + 1,
    "--": lambda a: a - 1,
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "/": lambda a, b: int(a / b) if b else None,
    "%": lambda a, b: int(math.fmod(a, b)) if b else None,
}
COMPARISONS = {
    "=": lambda a, b: a == b,
    "!=": lambda a, b: a != b,
    "<": lambda a, b: int(a) < int(b),
    ">": lambda a, b: int(a) > int(b),
    "=<": lambda a, b: int(a) <= int(b),
    ">=": lambda a, b: int(a) >= int(b),
}


class Oracle:
    """Every world of a theory whose declared domains are complete, with its log weight."""

    def __init__(self, theory, evidence, closed):
        self.theory, self.fresh = theory, count()
        self.domains = {
            name: [str(c) for member in members for c in (member if isinstance(member, range) else [member])]
            for name, members in theory.domains.items()
        }
        self.mappings = {(e.function, e.args): e.result for e in evidence if hasattr(e, "function")}
        given = {(e.predicate, e.args): e.value for e in evidence if hasattr(e, "predicate")}
        self.values, unknown = {}, []
        for (name, _), types in theory.predicates.items():
            for args in product(*(self.domains[t] for t in types)):
                value = given.get((name, args), 0 if name in closed else None)
                if value in (0, 1):
                    self.values[name, args] = np.bool_(value)
                else:
                    unknown.append((name, args))
        self.unknown = [f"{name}({','.join(args)})" for name, args in unknown]
        worlds = np.arange(2 ** len(unknown))
        self.scores = np.zeros(len(worlds))
        for bit, atom in enumerate(unknown):
            self.values[atom] = worlds >> bit & 1 == 1
            if given.get(atom) is not None:
                self.scores += np.where(self.values[atom], math.log(given[atom]), math.log(1 - given[atom]))
        self.columns = dict(zip(self.unknown, (self.values[atom] for atom in unknown), strict=True))

        sentences = [typed(s, theory) for s in theory.sentences if s.weight != 0]
        for sentence in sentences:
            formula = nnf(sentence.formula)
            if not sentence.hard:
                self.add_soft(formula, sentence.weight)
            elif any(a.signature in theory.predicates and a.name not in closed for a in atoms_in(formula)):
                self.require(formula)
            else:
                self.require(formula, tolerant=True)
        self.complete([s.content for s in sentences if isinstance(s.content, Rule)])

    @property
    def possible(self):
        return np.isfinite(self.scores).any()

    def marginals(self):
        chances = np.exp(self.scores - self.scores.max())
        return {atom: chances[true].sum() / chances.sum() for atom, true in self.columns.items()}

    def best_score(self, fixed=None):
        agrees = np.ones(len(self.scores), dtype=bool)
        for atom, value in (fixed or {}).items():
            agrees &= self.columns[atom] == bool(value)
        return self.scores[agrees].max()

    def bindings(self, variables, outer=None):
        for names in product(*(self.domains[v.type] for v in variables)):
            yield {**(outer or {}), **dict(zip(variables, names, strict=True))}

    def value(self, term, binding):
        if isinstance(term, Constant):
            return term.name
        if isinstance(term, Variable):
            return binding[term]
        args = tuple(self.value(arg, binding) for arg in term.args)
        if None in args:
            return None
        if term.name not in ARITHMETIC:
            return self.mappings.get((term.name, args))
        result = ARITHMETIC[term.name](*map(int, args))
        return None if result is None else str(result)

    def truth(self, formula, binding):
        """The value in every world of a formula in normal form."""
        match formula:
            case And(parts) | Or(parts):
                values = [self.truth(part, binding) for part in parts]
            case Exist(variables, body) | Forall(variables, body):
                values = [self.truth(body, inner) for inner in self.bindings(variables, binding)]
            case _:
                negated = isinstance(formula, Not)
                atom = formula.part if negated else formula
                args = tuple(self.value(arg, binding) for arg in atom.args)
                if atom.name in COMPARISONS:
                    return np.bool_(None in args or COMPARISONS[atom.name](*args) != negated)
                return self.values[atom.name, args] ^ negated if (atom.name, args) in self.values else np.True_
        result = np.bool_(isinstance(formula, And | Forall))
        for value in values:
            result = result & value if isinstance(formula, And | Forall) else result | value
        return result

    def require(self, formula, tolerant=False):
        for binding in self.bindings(free_variables(formula)):
            holds = self.truth(formula, binding)
            if not tolerant or holds.any():
                self.scores += np.where(holds, 0, -np.inf)

    def add_soft(self, formula, weight):
        clauses = {c for c in self.cnf(formula, {}) if not any(Not(literal) in c for literal in c)}
        longer, units = [c for c in clauses if len(c) > 1], [min(c, key=str) for c in clauses if len(c) == 1]
        share = weight / max(len(longer) + bool(units), 1)
        weighted = [(c, share) for c in longer]
        if units:
            weighted.append((units, share) if len(units) == 1 else ([nnf(Not(unit)) for unit in units], -share))
        for literals, clause_weight in weighted:
            clause = Or(tuple(literals))
            for binding in self.bindings(free_variables(clause)):
                self.scores += clause_weight * self.truth(clause, binding)

    def cnf(self, formula, renaming):
        match formula:
            case And(parts):
                return {clause for part in parts for clause in self.cnf(part, renaming)}
            case Forall(variables, body):
                fresh = {v: Variable(f"fresh{next(self.fresh)}", v.type) for v in variables}
                return self.cnf(body, renaming | fresh)
            case Or(parts):
                choices = [self.cnf(part, renaming) for part in parts]
            case Exist(variables, body):
                cases = ({v: Constant(name) for v, name in case.items()} for case in self.bindings(variables))
                choices = [self.cnf(body, renaming | case) for case in cases]
            case Not(atom):
                return {frozenset([Not(renamed(atom, renaming))])}
            case _:
                return {frozenset([renamed(formula, renaming)])}
        clauses = {frozenset()}
        for choice in choices:
            clauses = {a | b for a in clauses for b in choice}
        return clauses

    def complete(self, rules):
        """For heads without functions: an atom is true only if some grounding of some rule gives it."""
        for signature in {rule.head.signature for rule in rules}:
            for args in product(*(self.domains[t] for t in self.theory.predicates[signature])):
                supported = ~self.values[signature.name, args]
                for rule in (rule for rule in rules if rule.head.signature == signature):
                    for binding in self.bindings(free_variables(Implies(rule.body, rule.head))):
                        if tuple(self.value(term, binding) for term in rule.head.args) == args:
                            supported = supported | self.truth(nnf(rule.body), binding)
                self.scores += np.where(supported, 0, -np.inf)


def renamed(node, renaming):
    if isinstance(node, Atom | Function):
        return type(node)(node.name, tuple(renamed(arg, renaming) for arg in node.args))
    return renaming.get(node, node)


def nnf(formula, negated=False):
    match formula:
        case Not(part):
            return nnf(part, not negated)
        case Implies(left, right):
            return nnf(Or((Not(left), right)), negated)
        case Iff(left, right):
            return nnf(And((Implies(left, right), Implies(right, left))), negated)
        case And(parts) | Or(parts):
            return (And if isinstance(formula, And) != negated else Or)(tuple(nnf(p, negated) for p in parts))
        case Exist(variables, body) | Forall(variables, body):
            return (Exist if isinstance(formula, Exist) != negated else Forall)(variables, nnf(body, negated))
    return Not(formula) if negated else formula

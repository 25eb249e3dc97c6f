"""Predicate completion in LoMRF's decomposed mode: a head holds only if one of its bodies does."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from pylomrf.errors import Location
from pylomrf.logic.rewrite import Names, junction, quantified, substitute, substitute_atom, substitute_term
from pylomrf.logic.syntax import (
    IS,
    POSTFIX,
    And,
    Atom,
    Constant,
    Exist,
    Formula,
    Function,
    Implies,
    Or,
    Rule,
    Sentence,
    Signature,
    Term,
    Variable,
    free_variables,
    subterms,
    variables_in,
)
from pylomrf.logic.theory import Theory


@dataclass(frozen=True)
class Definition:
    """A head, and the disjunction of the bodies of all the rules that can give it."""

    head: Atom
    body: Formula
    where: Location | None


def completion(sentences: Iterable[Sentence], theory: Theory) -> list[Sentence]:
    """The hard sentences that the rules among these typed sentences imply."""
    added = []
    for signature, rules in rules_by_predicate(sentences).items():
        for definition in definitions(rules, theory):
            note = f"the completion of the rules for {definition.head}"
            added.append(Sentence(Implies(definition.head, definition.body), None, True, definition.where, note))
        note = f"an atom of {signature.name} that matches no rule's head is false"
        added += [Sentence(formula, None, True, rules[0].where, note) for formula in coverage(rules, theory)]
    return added


def rules_by_predicate(sentences: Iterable[Sentence]) -> dict[Signature, list[Sentence]]:
    rules = defaultdict(list)
    for sentence in sentences:
        if isinstance(sentence.content, Rule):
            rules[sentence.content.head.signature].append(sentence)
    return rules


def definitions(rules: Sequence[Sentence], theory: Theory) -> Iterator[Definition]:
    """One definition for each head of one predicate's rules that no other head covers."""
    groups: dict[Atom, list[Sentence]] = defaultdict(list)
    for sentence in rules:
        groups[_canonical(_rule(sentence).head)].append(sentence)
    # Heads of one shape differ in a constant, so only heads of other shapes can overlap with them.
    shapes = {head: _shape(head, theory) for head in groups}
    by_shape: dict[Atom, list[Atom]] = defaultdict(list)
    for head, shape in shapes.items():
        by_shape[shape].append(head)

    for key, own in groups.items():
        rivals = (other for shape, heads in by_shape.items() if shape != shapes[key] for other in heads)
        if any(isinstance(term, Function) and theory.builtin(term.signature) for term in subterms(key.args)):
            rivals = (other for other in groups if other != key)  # t + 1 and t + 2 share a shape, and values too
        overlapping = [other for other in rivals if _may_overlap(key.args, other.args, theory)]
        if any(_covers(other, key) for other in overlapping):
            continue
        head = _rule(own[0]).head
        sources = [*own, *(sentence for other in overlapping for sentence in groups[other])]
        yield Definition(head, junction(Or, (_body_for(head, _rule(s), theory) for s in sources)), own[0].where)


def coverage(rules: Sequence[Sentence], theory: Theory) -> Iterator[Formula]:
    """Formulas which say that an atom shaped like a head with constants is false unless some head matches it."""
    heads = list({_canonical(_rule(sentence).head): _rule(sentence).head for sentence in rules}.values())
    if any(isinstance(term, Function) for head in heads for term in head.args):
        shapes = [shape for head in heads if (shape := _shape(head, theory)) != head]
    else:
        names, types = Names(), theory.predicates[heads[0].signature]
        likes = (t if isinstance(t, Variable) else Variable("x", k) for t, k in zip(heads[0].args, types, strict=True))
        shapes = [Atom(heads[0].name, tuple(map(names.fresh, likes)))]
    for shape in {_canonical(shape): shape for shape in shapes}.values():
        if not any(_covers(head, shape) for head in heads):
            matching = (head for head in heads if _may_overlap(shape.args, head.args, theory))
            yield Implies(shape, junction(Or, (_body_for(shape, Rule(head, And(())), theory) for head in matching)))


def derivations(atom: Atom, rules: Iterable[Sentence], theory: Theory) -> Formula:
    """The condition, in the atom's own terms, under which one of its predicate's rules gives it."""
    fitting = (rule for rule in map(_rule, rules) if _may_overlap(atom.args, rule.head.args, theory))
    return junction(Or, (_body_for(atom, rule, theory) for rule in fitting))


def _rule(sentence: Sentence) -> Rule:
    assert isinstance(sentence.content, Rule)
    return sentence.content


def _canonical(head: Atom) -> Atom:
    """The same value for all heads that differ only in the names of their variables."""
    return substitute_atom(head, {v: Variable(f"#{i}", v.type) for i, v in enumerate(variables_in(head.args))})


def _shape(head: Atom, theory: Theory) -> Atom:
    """The head with a new variable for each constant, those inside built-ins apart."""
    names, numbers = Names(variables_in(head.args)), count()

    def opened(term: Term, type_name: str) -> Term:
        if isinstance(term, Constant):
            return names.fresh(Variable(f"c{next(numbers)}", type_name))
        if isinstance(term, Function) and term.signature in theory.functions:
            return Function(term.name, tuple(map(opened, term.args, theory.functions[term.signature].arguments)))
        return term

    return Atom(head.name, tuple(map(opened, head.args, theory.predicates[head.signature])))


def _may_overlap(these: Sequence[Term], those: Sequence[Term], theory: Theory) -> bool:
    """As in LoMRF, different declared functions and constants never stand for the same thing."""

    def is_open(term: Term) -> bool:
        return isinstance(term, Variable) or (isinstance(term, Function) and term.signature not in theory.functions)

    def fits(this: Term, that: Term) -> bool:
        if is_open(this) or is_open(that):
            return True
        if isinstance(this, Function) and isinstance(that, Function):
            return this.signature == that.signature and _may_overlap(this.args, that.args, theory)
        return this == that

    return all(map(fits, these, those))


def _covers(general: Atom, special: Atom) -> bool:
    """Whether some substitution turns the first head into the second."""
    binding: dict[Variable, Term] = {}
    return not _match(general.args, special.args, binding, lambda function: True)


def _match(
    patterns: Sequence[Term], terms: Sequence[Term], binding: dict[Variable, Term], opens: Callable[[Function], bool]
) -> list[tuple[Term, Term]]:
    """Bind the patterns' variables to the terms, and return the (term, pattern) pairs that must still be equal."""
    unmatched: list[tuple[Term, Term]] = []
    for pattern, term in zip(patterns, terms, strict=True):
        if isinstance(pattern, Variable):
            if binding.setdefault(pattern, term) != term:
                unmatched.append((term, pattern))
        elif isinstance(pattern, Function):
            if isinstance(term, Function) and term.signature == pattern.signature and opens(pattern):
                unmatched += _match(pattern.args, term.args, binding, opens)
            else:
                unmatched.append((term, pattern))
        elif pattern != term:
            unmatched.append((term, pattern))
    return unmatched


def _body_for(head: Atom, rule: Rule, theory: Theory) -> Formula:
    """The condition, in the variables of `head`, under which the rule gives that head."""
    binding: dict[Variable, Term] = {}
    # Other built-ins can give one value for several arguments, so they are compared by value.
    unmatched = _match(
        rule.head.args, head.args, binding, lambda f: f.signature in theory.functions or f.name in POSTFIX
    )
    names = Names(variables_in(head.args))
    own = {v: names.fresh(v) for v in free_variables(Implies(rule.body, rule.head)) if v not in binding}
    binding |= own
    equalities = [Atom(IS, (term, substitute_term(pattern, binding))) for term, pattern in unmatched]
    return quantified(Exist, own.values(), junction(And, [*equalities, substitute(rule.body, binding, names)]))

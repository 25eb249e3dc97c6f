"""Terms, formulas and sentences as plain values. str() gives the text that a theory file holds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from pylomrf.errors import Location

# A built-in is named by its operator, which no declaration can shadow. Each also has a spelt name.
POSTFIX = {"++": "succ", "--": "prec"}
ARITHMETIC = {"+": "plus", "-": "minus", "*": "times", "/": "dividedBy", "%": "mod"}
COMPARISONS = {
    "=": "Equals",
    "!=": "NotEquals",
    "<": "LessThan",
    ">": "GreaterThan",
    "=<": "LessThanEq",
    ">=": "GreaterThanEq",
}
IS = "=="  # equality that is false, not true, where a term is undefined; only completion makes it


class Signature(NamedTuple):
    """What identifies a predicate or a function."""

    name: str
    arity: int

    def __str__(self) -> str:
        return f"{self.name}/{self.arity}"


class Variable(NamedTuple):
    """`type` is empty until the sentence has been checked; `per_constant` is the + of `+x`."""

    name: str
    type: str = ""
    per_constant: bool = False

    def __str__(self) -> str:
        return "+" * self.per_constant + self.name


class Constant(NamedTuple):
    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Application:
    """A name applied to terms: what atoms and function terms have in common."""

    name: str
    args: tuple[Term, ...] = ()
    where: Location | None = field(default=None, compare=False, repr=False)

    @property
    def signature(self) -> Signature:
        return Signature(self.name, len(self.args))

    def _call_text(self, name: str) -> str:
        return f"{name}({', '.join(map(str, self.args))})"


class Function(Application):
    __slots__ = ()

    def __str__(self) -> str:
        if self.name not in POSTFIX and self.name not in ARITHMETIC:
            return self._call_text(self.name)
        binding = term_binding(self)
        if term_binding(self.args[0]) < binding or any(term_binding(arg) <= binding for arg in self.args[1:]):
            return self._call_text((POSTFIX | ARITHMETIC)[self.name])  # terms have no brackets
        return f"{self.args[0]}{self.name}" if self.name in POSTFIX else f"{self.args[0]} {self.name} {self.args[1]}"


class Atom(Application):
    __slots__ = ()

    @property
    def is_comparison(self) -> bool:
        return self.name in COMPARISONS or self.name == IS

    def __str__(self) -> str:
        if self.is_comparison:
            return f"{self.args[0]} {'=' if self.name == IS else self.name} {self.args[1]}"
        return self._call_text(self.name)


@dataclass(frozen=True, slots=True)
class Not:
    part: Formula

    def __str__(self) -> str:
        bare = isinstance(self.part, Atom) and not self.part.is_comparison
        return f"!{self.part}" if bare else f"!({self.part})"


@dataclass(frozen=True, slots=True)
class Junction:
    parts: tuple[Formula, ...]

    def _text(self, connective: str) -> str:
        return connective.join(_bracketed(part, _binding(self)) for part in self.parts)


class And(Junction):
    __slots__ = ()

    def __str__(self) -> str:
        return self._text(" ^ ") or "0 = 0"


class Or(Junction):
    __slots__ = ()

    def __str__(self) -> str:
        return self._text(" v ") or "0 != 0"


@dataclass(frozen=True, slots=True)
class Arrow:
    left: Formula
    right: Formula

    def __str__(self) -> str:
        arrow = "=>" if isinstance(self, Implies) else "<=>"
        return f"{_bracketed(self.left, 0)} {arrow} {_bracketed(self.right, 0)}"


class Implies(Arrow):
    __slots__ = ()


class Iff(Arrow):
    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Quantified:
    variables: tuple[Variable, ...]
    body: Formula

    def __str__(self) -> str:
        return f"{type(self).__name__} {', '.join(variable.name for variable in self.variables)} {self.body}"


class Exist(Quantified):
    __slots__ = ()


class Forall(Quantified):
    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Rule:
    """A definite clause, `head :- body`."""

    head: Atom
    body: Formula

    def __str__(self) -> str:
        return f"{self.head} :- {self.body}"


Term = Variable | Constant | Function
Formula = Atom | Not | Junction | Arrow | Quantified

TRUE: Formula = And(())
FALSE: Formula = Or(())


@dataclass(frozen=True, slots=True)
class Sentence:
    """A formula or rule that is hard, or has a weight, or has neither and waits for learning."""

    content: Formula | Rule
    weight: float | None = None
    hard: bool = False
    where: Location | None = field(default=None, compare=False, repr=False)
    note: str = field(default="", compare=False)  # what a sentence that nobody wrote stands for

    @property
    def formula(self) -> Formula:
        """The content, with a rule read as an implication."""
        content = self.content
        return Implies(content.body, content.head) if isinstance(content, Rule) else content

    def describe(self) -> str:
        """A short name for messages."""
        text = self.note or str(self)
        return text if len(text) <= 160 else f"{text[:157]}..."

    def __str__(self) -> str:
        if self.hard:
            return f"{self.content}."
        return str(self.content) if self.weight is None else f"{number_text(self.weight)} {self.content}"


def number_text(number: float) -> str:
    """The shortest decimal that reads back as this number. LoMRF takes no exponent."""
    return f"{Decimal(repr(float(number))):f}".removesuffix(".0")


def term_binding(term: Term) -> int:
    """How tightly a term's outermost operator holds its operands."""
    if isinstance(term, Function) and term.name in ARITHMETIC:
        return 0 if term.name in "+-" else 1
    return 2 if isinstance(term, Function) and term.name in POSTFIX else 3


def _binding(formula: Formula) -> int:
    match formula:
        case Arrow() | Quantified():
            return 0
        case Or():
            return 1
        case And():
            return 2
    return 3


def _bracketed(formula: Formula, outer_binding: int) -> str:
    return str(formula) if _binding(formula) > outer_binding else f"({formula})"


def children(formula: Formula) -> tuple[Formula, ...]:
    match formula:
        case Not(part) | Quantified(_, part):
            return (part,)
        case Junction(parts):
            return parts
        case Arrow(left, right):
            return left, right
    return ()


def atoms_in(formula: Formula) -> Iterator[Atom]:
    if isinstance(formula, Atom):
        yield formula
    for child in children(formula):
        yield from atoms_in(child)


def subterms(terms: Iterable[Term]) -> Iterator[Term]:
    for term in terms:
        yield term
        if isinstance(term, Function):
            yield from subterms(term.args)


def variables_in(terms: Iterable[Term]) -> list[Variable]:
    """The distinct variables, in order of appearance."""
    return list(dict.fromkeys(term for term in subterms(terms) if isinstance(term, Variable)))


def free_variables(formula: Formula) -> list[Variable]:
    """The distinct variables that no quantifier binds, in order of appearance."""
    if isinstance(formula, Atom):
        return variables_in(formula.args)
    bound = formula.variables if isinstance(formula, Quantified) else ()
    return list(dict.fromkeys(v for child in children(formula) for v in free_variables(child) if v not in bound))

"""A theory: declarations and sentences."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pylomrf.errors import plural, suggestion
from pylomrf.logic.builtins import STANDARD, Builtin
from pylomrf.logic.syntax import Sentence, Signature


class FunctionType(NamedTuple):
    result: str
    arguments: tuple[str, ...]


@dataclass(frozen=True)
class Theory:
    """What a theory file and its includes say. A domain lists constants and ranges of integers."""

    domains: Mapping[str, tuple[str | range, ...]] = field(default_factory=dict)
    predicates: Mapping[Signature, tuple[str, ...]] = field(default_factory=dict)
    functions: Mapping[Signature, FunctionType] = field(default_factory=dict)
    sentences: tuple[Sentence, ...] = ()
    builtins: Mapping[Signature, Builtin] = field(default_factory=STANDARD.copy, compare=False, repr=False)
    files: tuple[str, ...] = field(default=(), compare=False)

    @property
    def types(self) -> list[str]:
        """Every type that a declaration names."""
        rows = [self.domains, *self.predicates.values(), *((f.result, *f.arguments) for f in self.functions.values())]
        return list(dict.fromkeys(name for row in rows for name in row))

    def builtin(self, signature: Signature) -> Builtin | None:
        """The built-in of this signature, unless a declaration takes its name."""
        declared = signature in self.predicates or signature in self.functions
        return None if declared else self.builtins.get(signature)


class Declarer:
    """Adds predicates to `theory`, which is a copy of the one given."""

    def __init__(self, theory: Theory):
        self._predicates = dict(theory.predicates)
        self._taken = {signature.name.casefold() for signature in theory.predicates}
        self._counts = Counter[str]()
        self.theory = replace(theory, predicates=self._predicates)

    def declare(self, stem: str, types: Iterable[str]) -> Signature:
        """A predicate named by the stem and, if that is taken in any letter case, a number."""
        name, types = stem, tuple(types)
        while name.casefold() in self._taken:
            self._counts[stem] += 1
            name = f"{stem}{self._counts[stem] + 1}"
        self._taken.add(name.casefold())
        self._predicates[signature := Signature(name, len(types))] = types
        return signature


def undeclared(kind: str, signature: Signature, declared: Iterable[Signature]) -> str:
    """The message for a predicate or function that is not among the declared ones."""
    known = [other for other in declared if other.name[0].isalpha()]
    if arities := sorted(other.arity for other in known if other.name == signature.name):
        counts = " or ".join([*map(str, arities[:-1]), plural(arities[-1], "argument")])
        return f"{signature.name} takes {counts}, not {signature.arity}"
    hint = suggestion(signature.name, (other.name for other in known))
    return f"the {kind} {signature.name} is not declared in the theory{hint}"

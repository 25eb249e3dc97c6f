"""Queries as the other tools take them: predicates, or atoms with variables such as Friends(x, Anna)."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pylomrf.arrays import Bools
from pylomrf.formats.dialects import Dialect
from pylomrf.formats.dialects.notations import NAME, tuffy_constant
from pylomrf.formats.lexical import QUOTED
from pylomrf.logic.syntax import Constant, Signature, Variable
from pylomrf.network.atoms import split_atom

_ATOM = re.compile(rf'{NAME}\s*\((?:{QUOTED}|[^()"])*+\)')

Pattern = tuple[str, tuple[Variable | Constant, ...]]


class Query(NamedTuple):
    whole: list[str]  # as Name or Name/arity
    patterns: list[Pattern]  # atoms that stand for only a part of their predicate

    @staticmethod
    def of(query: str | Iterable[str | Signature], dialect: Dialect, question_marks: bool) -> Query:
        """With `question_marks`, as in PRACGrammar, only ?x is a variable."""
        text = query if isinstance(query, str) else ",".join(map(str, query))
        whole, patterns = re.sub(r"\s*/\s*", "/", _ATOM.sub(",", text)).replace(",", " ").split(), list[Pattern]()
        for name, words in map(split_atom, _ATOM.findall(text)):
            terms = tuple(_term(word, dialect, question_marks or "?" in text) for word in words)
            if len({term for term in terms if isinstance(term, Variable)}) == len(terms):
                whole.append(f"{name}/{len(terms)}")
            else:
                patterns.append((name, terms))
        return Query(whole, patterns)

    @property
    def predicates(self) -> list[str]:
        return [*self.whole, *(f"{name}/{len(terms)}" for name, terms in self.patterns)]

    def selects(self, atoms: Sequence[str]) -> Bools:
        """Which of these atoms of the query predicates are asked for."""
        whole = set(self.whole)

        def selected(name: str, arguments: list[str]) -> bool:
            own = (terms for other, terms in self.patterns if other == name and len(terms) == len(arguments))
            return name in whole or f"{name}/{len(arguments)}" in whole or any(_fits(t, arguments) for t in own)

        return np.array([selected(*split_atom(atom)) for atom in atoms], dtype=bool)


def _term(word: str, dialect: Dialect, question_marks: bool) -> Variable | Constant:
    if word[0] == "?" or (word[0].islower() and not question_marks):
        return Variable(word)
    return Constant(tuffy_constant(word) if dialect == "tuffy" else word)


def _fits(terms: Sequence[Variable | Constant], arguments: list[str]) -> bool:
    values: dict[str, str] = {}
    return all(
        (values.setdefault(term.name, name) if isinstance(term, Variable) else term.name) == name
        for term, name in zip(terms, arguments, strict=True)
    )

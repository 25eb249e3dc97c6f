"""Constants that are probably another constant, spelt differently."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from os.path import commonprefix

import numpy as np

from pylomrf.checking.survey import Slip, Survey
from pylomrf.constants import FIRST_SYMBOL
from pylomrf.errors import Location, listing
from pylomrf.logic.syntax import Constant
from pylomrf.logic.typecheck import uses

SHORTEST_WORD = 4  # in shorter words, one letter is usually all the difference there is: RoomA and RoomB
MOST_PAIRS = 5  # reported for one type
MOST_STRANGERS = 1000  # a type with more names that the theory does not know is open-ended, like people's names
MOST_RIVALS = 5

IN_EVIDENCE, IN_SENTENCE, DECLARED = range(3)  # how far a spelling can be trusted; a mapping declares its result


class Spellings:
    """The constants of one type that are not plain integers."""

    def __init__(self, survey: Survey, type_name: str, in_sentences: dict[str, Location | None]):
        self._db, self._type, self._in_sentences = survey.db, type_name, in_sentences
        db, self._domain = survey.db, survey.db.domains[type_name]
        self._integer_count = int((self._domain.codes < FIRST_SYMBOL).sum())
        self._names = db.symbols.names(self._domain.codes[self._integer_count :])
        self._trust: dict[str, int] = dict.fromkeys(in_sentences, IN_SENTENCE)
        self._trust |= {name: DECLARED for name in db.theory.domains.get(type_name, ()) if isinstance(name, str)}
        for signature, table in db.evidence.mappings.items():
            if db.theory.functions[signature].result == type_name:
                self._trust |= {db.evidence.constants[cell]: DECLARED for cell in table.cells[:, -1].tolist()}

    def numbers(self, stepped: bool) -> Iterator[Slip]:
        """01 beside 1, or where t++ cannot reach it; and a name among numbers."""
        padded = [name for name in self._names if name[0] in "0-" and re.fullmatch(r"-?0[0-9]{0,18}", name)]
        spellings = defaultdict(list)
        for name in padded:
            spellings[int(name)].append(name)
        plain = self._domain.positions(np.array(list(spellings), dtype=np.int64)) >= 0
        twins = [
            (names[0], str(value) if is_plain else names[1])
            for (value, names), is_plain in zip(spellings.items(), plain.tolist(), strict=True)
            if is_plain or len(names) > 1
        ]
        remedy = "Write numbers without leading zeros."
        if twins:
            pairs = listing((f"{odd} beside {other}" for odd, other in twins), 3)
            problem = f"the type {self._type} has {pairs}, and these are different constants"
            likely = stepped or any(self._trust.get(odd) != DECLARED for odd, _ in twins)
            yield Slip("number-spelling", likely, problem, remedy, self._place(twins[0][0]))
        elif padded and stepped:
            problem = f"arithmetic never gives {listing(padded, 3)}, so the clauses that step there are dropped"
            yield Slip("number-spelling", True, problem, remedy, self._place(padded[0]))
        ranged = any(isinstance(member, range) for member in self._db.theory.domains.get(self._type, ()))
        if ranged or self._integer_count >= 3 * len(self._names):
            numeric = set(padded)
            if strays := [name for name in self._names if name not in self._trust and name not in numeric]:
                problem = f"the type {self._type} holds integers, but also {listing(strays, 3)}"
                remedy = "Check the spelling and the order of the arguments, or declare the constant."
                yield Slip("misspelling", ranged, problem, remedy, self._place(strays[0]))

    def misspellings(self, thorough: bool) -> Iterator[Slip]:
        open_ended = len(self._names) - len(self._trust) > MOST_STRANGERS
        if not thorough and (open_ended or not self._trust):
            return
        if all(self._trust.get(name) == DECLARED for name in self._names):
            return
        found: dict[str, tuple[bool, str]] = {}
        for group in _alike(self._names):
            ranked = sorted(group, key=self._standing, reverse=True)
            for rank, name in enumerate(ranked):
                trust = self._trust.get(name, IN_EVIDENCE)
                for other in ranked[: min(rank, MOST_RIVALS)] if trust != DECLARED else ():
                    if (typical := _slip_between(name, other)) is not None:
                        likely = typical and not open_ended and self._trust.get(other, IN_EVIDENCE) > trust
                        found[name] = max(found.get(name, (False, "")), (likely, other))
        pairs = sorted(found.items(), key=lambda item: (not item[1][0], -self._standing(item[1][1])[1], item[0]))
        for rank, (name, (likely, other)) in enumerate(pairs[:MOST_PAIRS], 1):
            problem = f"{name} and {other} are different constants of the type {self._type}, but look alike"
            problem += f"; so do {len(pairs) - rank:,} more pairs" * (rank == MOST_PAIRS < len(pairs))
            remedy = f"Correct one, or declare both if both are meant: {self._type} = {{{other}, {name}}}"
            yield Slip("misspelling", likely, problem, remedy, self._place(name))

    def _standing(self, name: str) -> tuple[int, int]:
        return self._trust.get(name, IN_EVIDENCE), self._counts[name]

    @cached_property
    def _counts(self) -> dict[str, int]:
        """How many facts have each name."""
        counts = np.zeros(len(self._domain), dtype=int)
        for signature, facts in self._db.facts.items():
            for type_name, column in zip(self._db.theory.predicates[signature], facts.columns, strict=True):
                counts += np.bincount(column, minlength=len(counts)) if type_name == self._type else 0
        return dict(zip(self._names, counts[self._integer_count :].tolist(), strict=True))

    def _place(self, name: str) -> Location | None:
        """Where a constant is first used."""
        evidence, theory = self._db.evidence, self._db.theory
        if name in self._in_sentences or name not in evidence.constants:
            return self._in_sentences.get(name)
        cell, entries = evidence.constants.index(name), []
        for signature, table in (*evidence.facts.items(), *evidence.mappings.items()):
            declared = theory.functions.get(signature)
            types = (*declared.arguments, declared.result) if declared else theory.predicates[signature]
            own = np.array([type_name == self._type for type_name in types], dtype=bool)
            entries += table.entries[(table.cells[:, own] == cell).any(axis=1)][:1].tolist()
        return evidence.locate(min(entries)) if entries else None


def spelling_slips(survey: Survey, stepped: Collection[str], thorough: bool) -> Iterator[Slip]:
    """`stepped` are the types that terms such as t++ step through."""
    in_sentences: dict[str | None, dict[str, Location | None]] = defaultdict(dict)
    for _, reading in survey.written():
        for term, type_name, owner in (use for atom in reading.atoms for use in uses(atom, survey.db.theory)):
            if isinstance(term, Constant):
                in_sentences[type_name].setdefault(term.name, owner.where)
    for type_name, domain in survey.db.domains.items():
        if not domain.all_integers:
            spellings = Spellings(survey, type_name, in_sentences[type_name])
            yield from spellings.numbers(type_name in stepped)
            yield from spellings.misspellings(thorough)


def _alike(names: Iterable[str]) -> Iterator[list[str]]:
    """Groups that hold every pair of names with the same digits and at most one letter's difference.

    Two such names become equal when a letter at most is taken from each, so no pair need be tried.
    """
    by_digits, find_digits = defaultdict(list), re.compile(r"[0-9]+").findall
    for name in names:
        by_digits[tuple(find_digits(name))].append(name)
    for candidates in (group for group in by_digits.values() if len(group) > 1):
        groups = defaultdict(list)
        for name in candidates:
            folded = _folded(name)
            cuts = range(len(folded) + 1) if len(folded) < 100 else [len(folded)]
            for key in dict.fromkeys(folded[:cut] + folded[cut + 1 :] for cut in cuts):
                groups[key].append(name)
        yield from (group for group in groups.values() if len(group) > 1)


def _folded(name: str) -> str:
    return name.casefold().replace("_", "")


def _slip_between(name: str, other: str) -> bool | None:
    """None if no slip of the hand turns one into the other; False if one does, but at the start of a word.

    Walking and Talking are both words far more often than one is a slip.
    """
    if _folded(name) == _folded(other):
        return True
    words = [re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\WA-Z\d_]*|[0-9]+", text) for text in (name, other)]
    pairs = [(a.casefold(), b.casefold()) for a, b in zip(*words, strict=False) if a.casefold() != b.casefold()]
    if len(words[0]) != len(words[1]) or len(pairs) != 1:
        return None
    start = len(commonprefix(pairs[0]))  # noqa: RUF071 (these are words, not paths)
    this, that = (word[start:] for word in pairs[0])
    if this[:2] == that[1::-1] and this[2:] == that[2:] and max(map(len, pairs[0])) >= SHORTEST_WORD - 1:
        return True
    edited = this[1:] in (that, that[1:]) or this == that[1:]
    return start > 0 if edited and max(map(len, pairs[0])) >= SHORTEST_WORD else None

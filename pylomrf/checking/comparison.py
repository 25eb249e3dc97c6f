"""How far two results are apart, atom by atom."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice
from typing import Any, Literal, NamedTuple

import numpy as np

from pylomrf.arrays import Floats, Ints
from pylomrf.checking.costs import Costs
from pylomrf.checking.layout import table
from pylomrf.errors import InputError, listing, plural, warn
from pylomrf.files import StrPath
from pylomrf.formats.results import Answers, read_result
from pylomrf.network.atoms import split_atom

Missing = Literal["fail", "zero", "ignore"]
ResultLike = StrPath | Answers | Mapping[str, float]

DEFAULT_TOLERANCE = 0.05
DEFAULT_THRESHOLD = 0.5
DEFAULT_SHOWN = 10
JSON_VERSION = 1
_DECIMALS = 12  # so that 0.55 - 0.5 is within 0.05


class Pair(NamedTuple):
    """What the two results say of one atom."""

    atom: str
    first: float
    second: float


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Two results side by side. `first` and `second` hold their values for `atoms`, which both answer for."""

    names: tuple[str, str]
    atoms: Sequence[str]
    first: Floats
    second: Floats
    errors: Floats  # the standard error of each difference, as far as the results give any
    only_in_first: Sequence[str]
    only_in_second: Sequence[str]
    binary: bool  # both are MAP results
    tolerance: float = DEFAULT_TOLERANCE
    threshold: float = DEFAULT_THRESHOLD
    missing: Missing = "fail"
    notes: tuple[str, ...] = ()
    costs: Costs | None = None  # of a MAP result that was compared with its model

    @property
    def differences(self) -> Floats:
        """The absolute difference for each atom."""
        return np.abs(self.first - self.second).round(_DECIMALS)

    @property
    def mean(self) -> float:
        return float(self.differences.mean()) if self.atoms else 0.0

    @property
    def largest(self) -> float:
        return float(self.differences.max(initial=0))

    @property
    def beyond(self) -> int:
        """How many atoms differ by more than the tolerance."""
        return int((self.differences > self.tolerance).sum())

    def worst(self, count: int = DEFAULT_SHOWN) -> list[Pair]:
        """The atoms that differ most, the worst first."""
        return self._pairs(self._worst_rows(count))

    def flips(self) -> list[Pair]:
        """The atoms that are above the threshold in just one of the results, the worst first."""
        rows = np.flatnonzero((self.first > self.threshold) != (self.second > self.threshold))
        return self._pairs(rows[np.argsort(-self.differences[rows], kind="stable")])

    @property
    def faults(self) -> list[str]:
        """Why the results do not agree. Optima tie, so costs decide in place of atoms where they are known."""
        faults = []
        if self.costs:
            faults += self.costs.faults(self.tolerance)
        elif self.beyond and self.binary:
            faults.append(f"the two worlds are not the same in {plural(self.beyond, 'atom')}")
        elif self.beyond:
            faults.append(f"the largest difference, {self.largest:.4g}, is beyond the tolerance of {self.tolerance:g}")
        if (unmatched := len(self.only_in_first) + len(self.only_in_second)) and not self.atoms:
            faults.append("the results have no atom in common")
        elif unmatched and self.missing == "fail":
            faults.append(f"just one of the results has {plural(unmatched, 'atom')}")
        return faults

    @property
    def agree(self) -> bool:
        return not self.faults

    @property
    def verdict(self) -> str:
        if faults := self.faults:
            return f"The results differ: {'; '.join(faults)}."
        if self.costs:
            return f"The results agree: A breaks no hard clause, and costs at most {self.tolerance:g} more than B."
        return f"The results agree within {self.tolerance:g}."

    def text(self, shown: int = DEFAULT_SHOWN) -> str:
        """A report that lists `shown` entries of each kind at most."""
        lines = [f"A: {self.names[0]}", f"B: {self.names[1]}", *self.notes, ""]
        lines.append(f"Compared: {plural(len(self.atoms), 'atom')}")
        for side, atoms in ("A", self.only_in_first), ("B", self.only_in_second):
            lines += [f"Only in {side}: {_counted(atoms, shown)}"] * bool(atoms)
        flips = [pair.atom for pair in self.flips()]
        if self.binary:
            lines.append(f"Different: {_counted(flips, shown)}")
        else:
            lines.append(f"Difference: mean {self.mean:.4f}, largest {self.largest:.4f}")
            lines.append(f"Beyond {self.tolerance:g}: {plural(self.beyond, 'atom')}")
            lines.append(f"Decisions that flip at {self.threshold:g}: {_counted(flips, shown)}")
            lines += self._worst_table(shown)
        if self.costs:
            lines += ["", *self.costs.lines(shown)]
        return "\n".join([*lines, "", self.verdict, ""])

    def as_dict(self, shown: int = DEFAULT_SHOWN) -> dict[str, Any]:
        """The report as plain values for JSON. Only the list `worst` is cut to `shown`."""
        return {
            "version": JSON_VERSION,
            "first": self.names[0],
            "second": self.names[1],
            "agree": self.agree,
            "faults": self.faults,
            "notes": list(self.notes),
            "tolerance": self.tolerance,
            "threshold": self.threshold,
            "compared": len(self.atoms),
            "only_in_first": list(self.only_in_first),
            "only_in_second": list(self.only_in_second),
            "mean": self.mean,
            "largest": self.largest,
            "beyond": self.beyond,
            "worst": [pair._asdict() for pair in self.worst(shown)],
            "flips": [pair._asdict() for pair in self.flips()],
            "costs": self.costs.as_dict() if self.costs else None,
        }

    def _worst_rows(self, count: int) -> Ints:
        differences = self.differences
        return np.argsort(-differences, kind="stable")[: min(count, int(np.count_nonzero(differences)))]

    def _pairs(self, rows: Ints) -> list[Pair]:
        atoms = map(self.atoms.__getitem__, rows.tolist())
        return list(map(Pair, atoms, self.first[rows].tolist(), self.second[rows].tolist()))

    def _worst_table(self, shown: int) -> list[str]:
        rows, differences = self._worst_rows(shown), self.differences
        columns = {"A": self.first, "B": self.second, "difference": differences}
        if self.errors[rows].any():
            columns["standard error"] = self.errors
        rows = rows[differences[rows] >= 0.00005]  # the rest would show as 0.0000
        cells = [[self.atoms[row], *(f"{column[row]:.4f}" for column in columns.values())] for row in rows.tolist()]
        return ["", *table(["Worst atoms", *columns], cells, "<" + ">" * len(columns))] if cells else []

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        verdict = "agree" if self.agree else "different"
        return f"<Comparison: {plural(len(self.atoms), 'atom')}, largest difference {self.largest:.4g}, {verdict}>"


def compare(
    first: ResultLike,
    second: ResultLike,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    threshold: float = DEFAULT_THRESHOLD,
    missing: Missing = "fail",
) -> Comparison:
    """Compare two results, each a file's path, a Result, or a mapping from atoms to values.

    An atom that one side lacks is a disagreement, unless `missing` says to take it for `zero` or to `ignore` it.
    A MAP file that lists true atoms alone lacks none: the others are false.
    """
    check_options(tolerance, threshold, missing)
    sides = as_answers(first), as_answers(second)
    if not sides[0].atoms and not sides[1].atoms:
        warn("neither result has any atom")
    second_rows = dict(zip(sides[1].atoms, range(len(sides[1].atoms)), strict=True))
    first_atoms = _respelt(sides[0].atoms, second_rows)
    partners = np.array([second_rows.pop(atom, -1) for atom in first_atoms], dtype=int)
    # A row for each atom of either side, which holds its place in each result, or -1.
    atoms = [*first_atoms, *second_rows]
    places = np.full((2, len(atoms)), -1)
    places[0, : len(partners)], places[1] = np.arange(len(partners)), [*partners.tolist(), *second_rows.values()]

    lacking = places < 0
    notes = _spelling_notes(list(compress(atoms, lacking[1].tolist())), second_rows)
    for side, letter in enumerate("AB"):
        true_only = _lists_true_atoms_alone(sides[side], sides[1 - side])
        if lacking[side].any() and (true_only or missing == "zero"):
            reason = "lists true atoms alone" if true_only else "lacks some atoms"
            notes.append(f"{letter} {reason}, so 0 is taken for {plural(int(lacking[side].sum()), 'atom')}.")
            lacking[side] = False
    if sides[0].binary != sides[1].binary and sides[0].atoms and sides[1].atoms:
        notes.append(f"{'A' if sides[0].binary else 'B'} is a MAP result, but the other holds probabilities.")
    both = ~(lacking[0] | lacking[1])
    values = [np.append(side.values, 0.0)[rows[both]] for side, rows in zip(sides, places, strict=True)]
    errors = [np.append(side.errors, 0.0)[rows[both]] for side, rows in zip(sides, places, strict=True)]
    return Comparison(
        (_name(sides[0], "the first result"), _name(sides[1], "the second result")),
        list(compress(atoms, both.tolist())),
        values[0],
        values[1],
        np.hypot(*np.nan_to_num(errors)),
        list(compress(atoms, lacking[1].tolist())),
        list(compress(atoms, lacking[0].tolist())),
        sides[0].binary and sides[1].binary,
        tolerance,
        threshold,
        missing,
        tuple(notes),
    )


def check_options(tolerance: float, threshold: float, missing: Missing) -> None:
    if not tolerance >= 0:
        raise InputError(f"tolerance must not be negative, but is {tolerance}")
    if not 0 <= threshold <= 1:
        raise InputError(f"threshold must be from 0 to 1, but is {threshold}")
    if missing not in ("fail", "zero", "ignore"):
        raise InputError(f"missing must be fail, zero or ignore, but is {missing}")


def as_answers(result: ResultLike) -> Answers:
    if isinstance(result, Answers):
        return result
    if isinstance(result, str | os.PathLike):
        return read_result(result)
    from pylomrf.inference.results import Result  # two files need neither the engines nor scipy

    if isinstance(result, Result):
        return result.answers
    given = {f"{name}({','.join(args)})": value for atom, value in result.items() for name, args in [split_atom(atom)]}
    if odd := [atom for atom, value in given.items() if not 0 <= value <= 1]:
        raise InputError(f"expected a number from 0 to 1 for {listing(odd)}")
    values = np.array(list(given.values()), dtype=float)
    binary = all(isinstance(value, int | np.integer | np.bool_) for value in given.values())
    return Answers(list(given), values, np.full(len(values), np.nan), binary)


def _respelt(atoms: Sequence[str], others: Collection[str]) -> Sequence[str]:
    """Give the others' spelling to atoms that differ from them in quotes alone: Tuffy writes P("A") for P(A)."""
    if not any('"' in atom for atom in chain(atoms, others)):
        return atoms
    own = set(atoms)
    spare = {other.replace('"', ""): other for other in others if other not in own}
    return [atom if atom in others else spare.pop(atom.replace('"', ""), atom) for atom in atoms]


def _spelling_notes(only_in_first: Collection[str], only_in_second: Collection[str]) -> list[str]:
    def bare(atom: str) -> str:
        return re.sub(r"[^\w,(-]|_", "", unicodedata.normalize("NFKC", atom).casefold())

    others = {bare(atom): atom for atom in only_in_second} if only_in_first else {}
    pairs = ((atom, others[key]) for atom in only_in_first if others and (key := bare(atom)) in others)
    return [
        f"{atom} in A and {other} in B are spelt differently, so they are not compared."
        for atom, other in islice(pairs, 1)
    ]


def _name(answers: Answers, otherwise: str) -> str:
    return answers.source.name if answers.source else otherwise


def _lists_true_atoms_alone(answers: Answers, other: Answers) -> bool:
    """Only a file does. Beside probabilities, an empty one is a failed run and not a world with nothing true."""
    all_true = answers.source is not None and answers.binary and bool(answers.values.all())
    return all_true and (other.binary or len(answers.atoms) > 0)


def _counted(atoms: Sequence[str], shown: int) -> str:
    return plural(len(atoms), "atom") + (f" ({listing(atoms, min(shown, 4))})" if atoms and shown else "")

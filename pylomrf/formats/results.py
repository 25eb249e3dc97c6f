"""Result files: LoMRF's and Alchemy's atom and value on each line, Tuffy's value and atom, and tables."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from pylomrf.arrays import Floats, starts_of
from pylomrf.errors import InputError, Location, Source, listing
from pylomrf.files import StrPath, read_source
from pylomrf.formats.lexical import NUMBER, QUOTED, without_comments
from pylomrf.network.atoms import split_atom

ResultFormat = Literal["lomrf", "csv", "json"]

_VALUE = rf"(?:[0-9]+,[0-9]+(?:[eE][-+]?[0-9]+)?|{NUMBER})"
_NAME = r"[^\W\d][\w'-]*+"
_CELL = rf'{QUOTED}|(?:(?!/[/*])[^\s,()"])++'
_ATOM = rf'{_NAME}(?:[ \t]*\((?:{QUOTED}|[^()"\n])*+\))?'
_LINE = rf"(?m)^[ \t]*+(?:(?:({_VALUE})[ \t]+)?({_ATOM})(?:[ \t]*+({_VALUE}))?[ \t]*$|\S)"
_PLAIN_FILE = r"(?:[A-Za-z]\w*+\([\w,-]*+\) [0-9](?:\.[0-9]++)?+(?:e-[0-9]++)?+\n)++"

_Line = tuple[str, str, str, int]  # an atom, its value and standard error as written, and its offset


@dataclass(frozen=True, eq=False)
class Answers:
    """What a result file says. Atoms are spelt as in `Friends(Anna,Bob)` and `Rain()`, in the file's order."""

    atoms: Sequence[str]
    values: Floats
    errors: Floats  # standard errors; NaN where the file gives none
    binary: bool  # every value is written 1 or 0, or left out: a MAP result
    source: Source | None = None
    offsets: Sequence[int] = ()

    def where(self, row: int) -> Location | None:
        return Location(self.source, self.offsets[row]) if self.source else None

    def as_dict(self) -> dict[str, float]:
        return dict(zip(self.atoms, self.values.tolist(), strict=True))

    def text(self, kind: ResultFormat = "lomrf", true_only: bool = False) -> str:
        """The text of a result file. `true_only` leaves out the false atoms of a MAP result."""
        rows = np.flatnonzero(self.values > 0.5) if true_only and self.binary else np.arange(len(self.atoms))
        atoms = self.atoms if len(rows) == len(self.atoms) else [self.atoms[row] for row in rows.tolist()]
        if kind not in get_args(ResultFormat):
            raise InputError(f"{kind!r} is not one of {listing(get_args(ResultFormat))}")
        if kind == "lomrf":
            return result_text(atoms, self.values[rows], self.binary)
        from pylomrf.formats.tables import table_text

        values = self.values[rows].astype(int) if self.binary else self.values[rows].round(7) + 0.0
        errors = np.where(np.isnan(self.errors[rows]), None, self.errors[rows].round(7))  # type: ignore[call-overload]
        columns = {"value": values.tolist(), "standard_error": errors.tolist()}
        return table_text(list(map(split_atom, atoms)), columns, kind)


def read_result(path: StrPath) -> Answers:
    """Read a result of LoMRF, Alchemy, Tuffy or pylomrf. The format is told from the content."""
    return parse_result(read_source(path))


def parse_result(source: Source) -> Answers:
    from pylomrf.formats.tables import probability, table_format

    if plain := _plain_answers(source):
        return plain
    found: dict[str, tuple[float, float, int]] = {}
    binary = True
    for atom, written, error, offset in _rows(source) if table_format(source) else _lines(source):
        binary, where = binary and written in ("0", "1"), Location(source, offset)
        value = probability(written, where)
        earlier = found.setdefault(atom, (value, probability(error, where) if error else np.nan, offset))
        if earlier[0] != value:
            message = f"{atom} already has the value {earlier[0]:g}, on line {Location(source, earlier[2]).line}"
            raise InputError(message, where)
    values, errors, offsets = np.array(list(found.values())).reshape(-1, 3).T
    return Answers(list(found), values, errors, binary, source, offsets.astype(int).tolist())


def _rows(source: Source) -> Iterator[_Line]:
    from pylomrf.formats.tables import table_rows

    for row in table_rows(source):
        if not row.value:
            raise InputError("this row has no value", row.where)
        if not re.fullmatch(_NAME, row.predicate):
            raise InputError(f"{row.predicate[:30]!r} is not the name of a predicate", row.where)
        if odd := [cell for cell in row.arguments if not cell.isalnum() and not re.fullmatch(_CELL, cell)]:
            raise InputError(f"{odd[0][:30]!r} is not one constant; spaces, commas and brackets need quotes", row.where)
        yield f"{row.predicate}({','.join(row.arguments)})", row.value, row.error or "", row.where.offset


def _plain_answers(source: Source) -> Answers | None:
    """A file just as LoMRF writes it, read in bulk. Any other, and any with a mistake, is read line by line."""
    if not re.fullmatch(_PLAIN_FILE, source.text):
        return None
    words = source.text.split()
    atoms, written = words[::2], words[1::2]
    values = np.array(written, dtype=float)
    if values.max() > 1 or len(set(atoms)) < len(atoms):
        return None
    offsets = starts_of(np.fromiter(map(len, words), dtype=np.int64) + 1)[:-1:2]
    return Answers(atoms, values, np.full(len(atoms), np.nan), set(written) <= {"0", "1"}, source, offsets.tolist())


def _lines(source: Source) -> Iterator[_Line]:
    for line in re.finditer(_LINE, without_comments(source)):
        before, atom, after = line.groups()
        if atom is None or (before and after) or not (before or after or "(" in atom):
            message = "expected an atom and its value, such as Smokes(Anna) 0.73"
            raise InputError(message, Location(source, line.start()))
        if " " in atom or "\t" in atom or '"' in atom or "(" not in atom:
            name, arguments = split_atom(atom)
            if before:  # Tuffy quotes every constant
                arguments = [text[1:-1] if re.fullmatch(r'"[\w.-]+"', text) else text for text in arguments]
            atom = f"{name}({','.join(arguments)})"
        yield atom, before or after or "1", "", line.start()


def result_text(atoms: Sequence[str], values: Floats, binary: bool) -> str:
    distinct, inverse = np.unique(values.round(7), return_inverse=True)
    endings = np.array([f" {int(v) if binary else probability_text(v)}\n" for v in distinct.tolist()], dtype=object)
    pieces = np.empty((len(atoms), 2), dtype=object)
    pieces[:, 0], pieces[:, 1] = atoms, endings[inverse]
    return "".join(pieces.ravel().tolist())


def probability_text(value: float) -> str:
    """One to seven decimals, and never an exponent."""
    text = f"{value + 0.0:.7f}".rstrip("0")
    return text + "0" if text.endswith(".") else text

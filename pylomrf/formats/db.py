"""LoMRF's evidence files (.db). These can be huge, so one regular expression reads them, not pyparsing."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from operator import itemgetter, methodcaller

import numpy as np

from pylomrf.arrays import Floats, Ints, runs, starts_of
from pylomrf.errors import InputError, Location, Source
from pylomrf.evidence import Entry, Evidence, Fact, FunctionValue, Interner, Table
from pylomrf.files import StrPath, read_source
from pylomrf.formats.lexical import (
    CONSTANT,
    LOWER_NAME,
    NUMBER,
    PREDICATE,
    constant_advice,
    is_constant,
    without_comments,
)
from pylomrf.logic.syntax import Signature, number_text

_ARGUMENTS = rf"\(\s*+((?:{CONSTANT}\s*+(?:,\s*+{CONSTANT}\s*+)*+)?+)\)"
# A number is no probability if it starts a mapping, or starts a line that goes on with an atom.
_PROBABILITY = rf"(?:(?:[ \t]*+|\s*+(?!{NUMBER}[ \t]*[!?\w]))({NUMBER})(?!\w*+\s*+=|,[0-9]))?+"
_ENTRY = re.compile(
    rf"(?:({CONSTANT})\s*+=\s*+(?={LOWER_NAME}\s*\()|([!?]?+)\s*+(?={PREDICATE}))"
    rf"(\w++)(?:\s*+{_ARGUMENTS}|(?!\s*+[(=])){_PROBABILITY}(?:\s*+\.(?![0-9]))?+\s*+"
    r"|(\S)[\s\S]*"
)
_RESULT, _SIGN, _NAME, _ARGS, _NUMBER, _JUNK = range(6)
BLOCK_ENTRIES = 1 << 13

EvidenceValue = bool | float | str | int | None


def read_evidence(*paths: StrPath) -> Evidence:
    """Read evidence files as one."""
    return Evidence.join([parse_evidence(read_source(path)) for path in paths])


def parse_evidence(source: Source) -> Evidence:
    constants, names = Interner(), Interner()
    blocks = [_numbered(found, first, source, constants, names) for first, found in _blocks(source)]
    if not blocks:
        return Evidence()
    values, numbers, arities, cells, results = map(np.concatenate, zip(*blocks, strict=True))
    blocks.clear()
    starts, kinds = starts_of(arities), numbers * (arities.max() + 1) + arities
    order, spelt = np.argsort(kinds, kind="stable"), names.constants
    facts, mappings = {}, {}
    for entries in np.split(order, runs(kinds[order])[1:-1]):
        signature = Signature(spelt[numbers[entries[0]]], int(arities[entries[0]]))
        rows = cells[starts[entries, None] + np.arange(signature.arity)]
        if results[entries[0]] >= 0:
            mappings[signature] = Table(np.column_stack([rows, results[entries]]), values[entries], entries)
        else:
            facts[signature] = Table(rows, values[entries], entries)
    return Evidence(constants.constants, facts, mappings, ((0, partial(_locate, source)),))


def evidence_from_values(values: Mapping[str, EvidenceValue] | Iterable[str | Sequence[str | int]]) -> Evidence:
    """Evidence from `{"Smokes(Ann)": True, "fatherOf(Ann)": "Bob"}` or from `["!Smokes(Bob)", ("Age", "Bob", 7)]`."""
    if isinstance(values, Mapping):
        lines = [_keyed_line(atom, value) for atom, value in values.items()]
    else:
        lines = [item if isinstance(item, str) else _tuple_line(item) for item in values]
    source = Source("<evidence>", "\n".join(lines))
    evidence = parse_evidence(source)
    if len(evidence) != len(lines):
        odd = next((line for line in lines if len(parse_evidence(Source(source.name, line))) != 1), lines[0])
        raise InputError(f"{odd!r} is not exactly one fact or mapping")
    return evidence


def evidence_text(entries: Iterable[Entry]) -> str:
    """The text of an evidence file that reads back as these entries."""
    if not isinstance(entries, Evidence):
        return "".join(f"{entry_text(entry)}\n" for entry in entries)
    return bulk_text(entries, _valued)


def bulk_text(evidence: Evidence, valued: Callable[[str, float | None], str]) -> str:
    """A line for each entry. `valued` gives that of an atom which is not plainly true."""
    names, lines = np.array(evidence.constants, dtype=object), np.empty(len(evidence), dtype=object)
    for (name, _), table in evidence.facts.items():
        rows = zip(*names[table.cells.T].tolist(), strict=True) if table.cells.size else [()] * len(table.entries)
        atoms = [f"{name}({arguments})" for arguments in map(", ".join, rows)]
        for row in np.flatnonzero(table.values != 1).tolist():
            atoms[row] = valued(atoms[row], None if math.isnan(value := float(table.values[row])) else value)
        lines[table.entries] = atoms
    for (name, _), table in evidence.mappings.items():
        mapped = (FunctionValue(row[-1], name, row[:-1]) for row in names[table.cells].tolist())
        lines[table.entries] = list(map(entry_text, mapped))
    return "\n".join([*lines.tolist(), ""])


def entry_text(entry: Entry) -> str:
    arguments = ", ".join(entry.args)
    if not isinstance(entry, Fact):
        return f"{entry.result} = {entry.function}({arguments})"
    return _valued(f"{entry.predicate}({arguments})", entry.value)


def _valued(atom: str, value: float | None) -> str:
    if value is None or value in (0, 1):
        return {None: "?", 0: "!", 1: ""}[None if value is None else int(value)] + atom
    return f"{atom} {number_text(value)}"


def _keyed_line(atom: str, value: EvidenceValue) -> str:
    if atom[:1].islower():
        return f"{_checked(value)} = {atom}"
    if isinstance(value, str) or not (value is None or 0 <= value <= 1):
        raise InputError(f"the value of {atom} must be True, False, None or a probability, not {value!r}")
    return _valued(atom, value)


def _tuple_line(item: Sequence[str | int]) -> str:
    if not item or not re.fullmatch(rf"[!?]?{PREDICATE}", str(item[0])):
        raise InputError(f"{item!r} does not start with the name of a predicate")
    return f"{item[0]}({', '.join(map(_checked, item[1:]))})"


def _checked(constant: object) -> str:
    if not is_constant(text := str(constant)):
        raise InputError(constant_advice(text))
    return text


def _matches(text: str) -> Iterator[re.Match[str]]:
    return _ENTRY.finditer(text, len(text) - len(text.lstrip()))


def _blocks(source: Source) -> Iterator[tuple[int, list[tuple[str, ...]]]]:
    """The entries' groups, with the number of the first. In blocks, since as strings they take ten times the room."""
    text = without_comments(source)
    groups, first = map(methodcaller("groups", ""), _matches(text)), 0
    while found := list(islice(groups, BLOCK_ENTRIES)):
        if found[-1][_JUNK]:
            from pylomrf.formats.hints import hinted

            raise hinted(_diagnosis(text, _locate(source, first + len(found) - 1)), evidence=True)
        yield first, found
        first += len(found)


def _numbered(
    found: list[tuple[str, ...]], first: int, source: Source, constants: Interner, names: Interner
) -> tuple[Floats, Ints, Ints, Ints, Ints]:
    """The entries' values, names and arities, all their arguments in a row, and their results or -1."""
    values, results = np.ones(len(found)), np.full(len(found), -1, dtype=np.int32)
    for row in [row for row, groups in enumerate(found) if groups[_SIGN] or groups[_NUMBER]]:
        sign, number = found[row][_SIGN], found[row][_NUMBER]
        value = float(number or 1)
        if number and (sign == "?" or found[row][_RESULT]):
            raise InputError("only a true or a false atom can have a probability", _locate(source, first + row))
        if not 0 <= value <= 1:
            message = f"a probability lies between 0 and 1, and {number} does not"
            raise InputError(message, _locate(source, first + row))
        values[row] = np.nan if sign == "?" else 1 - value if sign else value
    written = list(map(itemgetter(_ARGS), found))
    arities = np.fromiter((args.count(",") + 1 if args else 0 for args in written), dtype=np.int64, count=len(found))
    cells = constants.positions(" ".join(written).replace(",", " ").split())
    mapped = [row for row, groups in enumerate(found) if groups[_RESULT]]
    results[mapped] = constants.positions([found[row][_RESULT] for row in mapped])
    return values, names.positions(list(map(itemgetter(_NAME), found))), arities, cells, results


def _locate(source: Source, entry: int) -> Location:
    return Location(source, next(islice(_matches(without_comments(source)), entry, None)).start())


def _diagnosis(text: str, where: Location) -> InputError:
    """Say what is wrong with the entry that starts here."""
    line = text[where.offset : where.offset + 10_000].partition("\n")[0].rstrip()
    call = re.match(r"(?:[!?]\s*|(-?\w+)\s*=\s*)?(\w+)\s*\(([^)]*)(\)?)", line)
    if re.match(NUMBER + r",[0-9]", line):
        return InputError("write a probability with a decimal point, not a comma", where)
    if re.match(NUMBER + r"\s+[!?]?\w+", line):
        return InputError("a probability stands after its atom, as in Smokes(Anna) 0.8", where)
    if re.match(r"\w+\s*=\s*\{", line):
        return InputError("domains are declared in the theory, not in the evidence", where)
    if call is None:
        message = "expected a fact such as Friends(Anna, Bob) or a mapping such as Bob = fatherOf(Anna)"
        return InputError(f"{message}, but found {line[:30]!r}", where)
    if call[1] and not is_constant(call[1]):
        return InputError(constant_advice(call[1]), where)
    if not re.fullmatch(LOWER_NAME if call[1] else PREDICATE, call[2]):
        rule = "a function starts with a small letter" if call[1] else "a predicate starts with a capital"
        return InputError(f"the name of {rule}, and {call[2]} does not", where)
    if not call[4]:
        return InputError("this bracket is never closed", Location(where.source, where.offset + call.start(3) - 1))
    offset = where.offset + call.start(3)
    for argument in call[3].split(","):
        place = Location(where.source, offset + len(argument) - len(argument.lstrip()))
        if "(" in argument:
            return InputError("facts take constants only: name the term by a mapping such as B = f(A)", place)
        if not is_constant(argument.strip()):
            return InputError(
                constant_advice(argument.strip()) if argument.strip() else "an argument is missing", place
            )
        offset += len(argument) + 1
    return InputError("this is neither a fact nor a mapping", where)

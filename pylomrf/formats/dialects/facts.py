"""The evidence files of Alchemy, Tuffy and pracmln."""

import re
from typing import NamedTuple

from pylomrf.errors import InputError, Location, Source
from pylomrf.evidence import Entry, Evidence, Fact, FunctionValue
from pylomrf.formats import db
from pylomrf.formats.dialects import Dialect
from pylomrf.formats.dialects.notations import NAME, WORD, tuffy_constant
from pylomrf.formats.dialects.theories import DOMAIN, members
from pylomrf.formats.lexical import NUMBER, without_comments
from pylomrf.logic.syntax import number_text

_CALL = rf"({NAME})[ \t]*+\(\s*+((?:{WORD}\s*+(?:,\s*+{WORD}\s*+)*+)?+)\)"
_ENTRY = re.compile(
    rf"(?:({WORD})[ \t]*+=[ \t]*+|({NUMBER})[ \t]++)?+([!?]?+)[ \t]*+{_CALL}"
    rf"(?:[ \t]*+({NUMBER})[ \t]*+$|[ \t]*+\.(?![0-9]))?+\s*+",
    re.MULTILINE,
)
_DOMAIN = re.compile(DOMAIN.pattern + r"\s*+")


class Database(NamedTuple):
    """Evidence, and the constants that pracmln's domain declarations among it add to each type."""

    evidence: Evidence
    domains: dict[str, list[str | range]]


def parse_databases(source: Source, dialect: Dialect) -> list[Database]:
    """The databases in a file. Only pracmln has several, between lines of three dashes."""
    text = without_comments(source)
    cuts = [found.span() for found in re.finditer(r"(?m)^[ \t]*---+[ \t]*$", text)] if dialect == "pracmln" else []
    edges = [0, *(edge for cut in cuts for edge in cut), len(text)]
    found = [_database(source, text, start, stop, dialect) for start, stop in zip(edges[::2], edges[1::2], strict=True)]
    return [database for database in found if len(database.evidence) or database.domains] or found[:1]


def _database(source: Source, text: str, start: int, stop: int, dialect: Dialect) -> Database:
    entries, offsets, domains = list[Entry](), list[int](), dict[str, list[str | range]]()
    words = re.compile(WORD).findall
    start = stop - len(text[start:stop].lstrip())
    while start < stop:
        if found := _ENTRY.match(text, start, stop):
            result, before, sign, name, written, after = found.groups()
            arguments = tuple(words(written))
            if dialect == "tuffy" and '"' in written:
                arguments = tuple(map(tuffy_constant, arguments))
            if result or before or after or sign == "?":
                entries.append(_unusual(found, arguments, dialect, Location(source, start)))
            else:
                entries.append(Fact(name, arguments, 0.0 if sign else 1.0))
            offsets.append(start)
        elif dialect == "pracmln" and (found := _DOMAIN.match(text, start, stop)):
            domains.setdefault(found[1], []).extend(members(found, Location(source, 0)))
        else:
            line = text[start : start + 30].partition("\n")[0]
            comma = "; write a decimal point, not a comma" if re.match(r"[0-9]+,[0-9]", line) else ""
            raise InputError(
                f"expected a fact such as Friends(Anna, Bob), but found {line!r}{comma}", Location(source, start)
            )
        start = found.end()
    return Database(Evidence.of(entries, lambda entry: Location(source, offsets[entry])), domains)


def _unusual(found: re.Match[str], arguments: tuple[str, ...], dialect: Dialect, where: Location) -> Entry:
    result, before, sign, name, _, after = found.groups()
    if dialect == "alchemy" and not before:
        if after:
            message = "a value after an atom belongs to a hybrid model, which has no counterpart in the other dialects"
            raise InputError(message, where)
        if not (result and sign):
            return FunctionValue(result, name, arguments) if result else Fact(name, arguments, None)
    if dialect == "alchemy" or result or after or sign == "?":
        forms = "P(A), !P(A), ?P(A) and B = f(A)" if dialect == "alchemy" else "P(A), !P(A) and 0.2 P(A)"
        raise InputError(f"the evidence of {dialect} has only the forms {forms}", where)
    if not 0 <= (value := float(before)) <= 1:
        raise InputError(f"a probability lies between 0 and 1, and {before} does not", where)
    if dialect == "pracmln" and 0 < value < 1:
        message = f"fuzzy or soft evidence ({before} for {name}) has no counterpart in the other dialects"
        raise InputError(f"{message}: it is a degree of truth or a target, not a prior", where)
    return Fact(name, arguments, 1 - value if sign else value)


def facts_text(evidence: Evidence, dialect: Dialect) -> str:
    """The text of evidence that the dialect can state, with names that it allows."""
    if dialect != "tuffy":
        return db.evidence_text(evidence)
    return db.bulk_text(evidence, lambda atom, value: f"{number_text(value)} {atom}" if value else f"!{atom}")

"""Evidence and results, between a dialect's text and the tables CSV and JSON."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse

import numpy as np

from pylomrf.errors import InputError, Source
from pylomrf.evidence import Entry, Evidence, Fact, FunctionValue
from pylomrf.formats import db
from pylomrf.formats.dialects import Dialect
from pylomrf.formats.dialects.facts import facts_text, parse_databases
from pylomrf.formats.dialects.notations import ALCHEMY, NAME, PRAC, WORD
from pylomrf.formats.dialects.spelling import SPELLINGS
from pylomrf.formats.lexical import LOWER_NAME, PREDICATE, constant_advice, is_constant, without_comments
from pylomrf.formats.results import parse_result
from pylomrf.formats.tables import Cell, Row, TableFormat, probability, table_rows, table_text

Format = Dialect | TableFormat

_RESULT = r"\w.*\)[ \t]++[0-9.,eE+-]++\s*+"
_TUFFY_RESULT = rf"[0-9.]++\t.*|{_RESULT}"


def converted_evidence(sources: Sequence[Source], source_format: Format, target: Format) -> str:
    """Names stay as they are, since they must match a theory. One that the target does not allow is refused."""
    evidence = Evidence.join([_evidence(source, source_format) for source in sources])
    if target == "csv" or target == "json":
        return _table(list(evidence), target)
    return facts_text(_stated(evidence, target), target)


def converted_result(source: Source, source_format: Format, target: Format) -> str:
    if source_format in ("csv", "json"):
        next(table_rows(source), None)  # which refuses what is no table, such as an empty file
    return parse_result(source).text(target if target == "csv" or target == "json" else "lomrf")


def is_result(source: Source, source_format: Format) -> bool:
    """A table with standard errors is a result, and so is a text with a number after every atom."""
    if source_format in ("csv", "json"):
        return any(row.error is not None for row in table_rows(source))
    lines = without_comments(source).strip().split("\n")
    valued = re.compile(rf"\s*+(?:{_TUFFY_RESULT if source_format == 'tuffy' else _RESULT})?")
    return bool(lines[0]) and all(map(valued.fullmatch, lines))


def _evidence(source: Source, source_format: Format) -> Evidence:
    if source_format == "csv" or source_format == "json":
        rows = list(table_rows(source))
        if any(row.value is not None for row in rows):  # else the table is a plain list of true facts
            rows = [row._replace(value=row.value or "") for row in rows]
        return Evidence.of(map(_entry, rows), lambda number: rows[number].where)
    if source_format == "lomrf":
        return db.parse_evidence(source)
    first, *others = parse_databases(source, source_format)
    if others or first.domains:
        extra = "several databases" if others else "domains"
        raise InputError(f"{source.name} holds {extra}, which a table cannot; convert it with its theory first")
    return first.evidence


def _entry(row: Row) -> Entry:
    if row.result:
        return FunctionValue(row.result, row.predicate, tuple(row.arguments))
    if row.value == "":
        raise InputError("this row has no value: write 1, 0, a probability, or ? for unknown", row.where)
    unknown = row.value is not None and row.value.lower() in ("?", "unknown")
    return Fact(row.predicate, tuple(row.arguments), None if unknown else _value(row))


def _value(row: Row) -> float:
    return 1.0 if row.value is None or row.value == "1" else probability(row.value, row.where)


def _table(entries: list[Entry], kind: TableFormat) -> str:
    def value(fact: Fact) -> Cell:
        return "?" if fact.value is None else int(fact.value) if fact.value in (0, 1) else fact.value

    columns: dict[str, list[Cell]] = {"value": [value(e) if isinstance(e, Fact) else None for e in entries]}
    if any(isinstance(entry, FunctionValue) for entry in entries):
        columns["result"] = [None if isinstance(entry, Fact) else entry.result for entry in entries]
    return table_text([(e.predicate if isinstance(e, Fact) else e.function, e.args) for e in entries], columns, kind)


def _stated(evidence: Evidence, dialect: Dialect) -> Evidence:
    """The evidence with quotes around the constants that need them."""
    for (name, _), table in evidence.facts.items():
        for row in np.unique(table.values, return_index=True)[1].tolist():
            value = None if math.isnan(table.values[row]) else float(table.values[row])
            if problem := _problem(Fact(name, (), value), dialect):
                raise InputError(problem, evidence.locate(table.entries[row]))
    for (name, _), table in evidence.mappings.items():
        if problem := _problem(FunctionValue("", name, ()), dialect):
            raise InputError(problem, evidence.locate(table.entries[0]))
    if dialect != "lomrf":
        return replace(evidence, constants=[_spelt(name, dialect) for name in evidence.constants])
    for name in filterfalse(is_constant, evidence.constants):
        holding = (
            n for n, e in enumerate(evidence) if name in (e.args if isinstance(e, Fact) else (e.result, *e.args))
        )
        raise InputError(constant_advice(name), evidence.locate(next(holding)))
    return evidence


def _spelt(constant: str, dialect: Dialect) -> str:
    """Except in Tuffy, quotes make another constant, so one that a theory can name without them gets none."""
    style = SPELLINGS[dialect].constant
    if style.allows(constant):
        return constant
    bare = (PRAC if dialect == "pracmln" else ALCHEMY).constant
    stays = dialect != "tuffy" and re.fullmatch(bare, constant) and re.fullmatch(WORD, constant)
    return constant if stays and "//" not in constant else style.repair(constant, "")


def _problem(entry: Entry, dialect: Dialect) -> str:
    """Why the dialect's evidence cannot hold an entry, if it cannot."""
    if isinstance(entry, FunctionValue):
        if not re.fullmatch(LOWER_NAME if dialect == "lomrf" else NAME, entry.function):
            return f"{entry.function[:30]!r} is not the name of a function in {dialect}"
        return f"{dialect} has no functions" * (dialect in ("tuffy", "pracmln"))
    if not re.fullmatch(PREDICATE if dialect == "lomrf" else NAME, entry.predicate):
        return f"{entry.predicate[:30]!r} is not the name of a predicate in {dialect}"
    if entry.value is None:
        return f"the evidence of {dialect} has no unknown atoms" * (dialect in ("tuffy", "pracmln"))
    return f"the evidence of {dialect} has no priors" * (0 < entry.value < 1 and dialect in ("alchemy", "pracmln"))

"""Ground atoms as CSV or JSON: a row for each, with the columns predicate, arg1, arg2, ... and value."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from pylomrf.errors import InputError, Location, Source
from pylomrf.formats.lexical import NUMBER

TableFormat = Literal["csv", "json"]
Cell = str | float | None

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_HEADER = re.compile(r'(?im)^(?=.*\bvalue\b)(?:.*[,;\t|])?[ "]*predicate[ "]*(?:[,;\t|].*)?$')
_ARGUMENT = re.compile(r"arg_?([0-9]+)")


class Row(NamedTuple):
    predicate: str
    arguments: list[str]
    value: str
    error: str
    where: Location


def safe_cell(text: str) -> str:
    """Text that a spreadsheet will not take for a formula: all but numbers get an apostrophe before = + - or @."""
    return f"'{text}" if text.lstrip("' ").startswith(_FORMULA_STARTS) and not re.fullmatch(NUMBER, text) else text


def plain_cell(text: str) -> str:
    """The inverse of `safe_cell`."""
    return text[1:] if text.startswith("'") and text.lstrip("' ").startswith(_FORMULA_STARTS) else text


def table_text(
    atoms: Sequence[tuple[str, Sequence[str]]], columns: Mapping[str, Sequence[Cell]], kind: TableFormat
) -> str:
    """A row for each predicate and arguments, followed by the given columns."""
    keys = [f"arg{number + 1}" for number in range(max((len(arguments) for _, arguments in atoms), default=0))]
    rows = zip(atoms, zip(*columns.values(), strict=True), strict=True)
    if kind == "json":
        encode = json.JSONEncoder(ensure_ascii=False).encode
        records = (
            encode({"predicate": name, **dict(zip(keys, args, strict=False)), **dict(zip(columns, rest, strict=True))})
            for (name, args), rest in rows
        )
        return "[\n" + ",\n".join(records) + "\n]\n"
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(["predicate", *keys, *columns])
    writer.writerows(
        [
            safe_cell(cell) if isinstance(cell, str) and not cell[:1].isalnum() else cell
            for cell in (name, *args, *[""] * (len(keys) - len(args)), *rest)
        ]
        for (name, args), rest in rows
    )
    return out.getvalue()


def table_format(source: Source) -> TableFormat | None:
    """Which kind of table a text is, if any."""
    if re.match(r"\s*[\[{]", source.text):
        return "json"
    return "csv" if _HEADER.search(source.text[:5000]) else None


def table_rows(source: Source) -> Iterator[Row]:
    records = _json_records(source) if table_format(source) == "json" else _csv_records(source)
    layouts: dict[tuple[str, ...], list[str]] = {}
    for record, where in records:
        if (keys := tuple(record)) not in layouts:
            numbered = ((int(found[1]), key) for key in keys if (found := _ARGUMENT.fullmatch(key)))
            layouts[keys] = [key for _, key in sorted(numbered)]
        arguments = [record[key] for key in layouts[keys]]
        while arguments and not arguments[-1]:
            arguments.pop()
        if not all(arguments):
            raise InputError(f"{layouts[keys][arguments.index('')]} is empty, but a later argument is not", where)
        for key in "predicate", "value":
            if not record.get(key):
                raise InputError(f"this row has no {key}", where)
        yield Row(record["predicate"], arguments, record["value"], record.get("standard_error", ""), where)


def _csv_records(source: Source) -> Iterator[tuple[dict[str, str], Location]]:
    header = _HEADER.search(source.text[:5000])
    if header is None:
        raise InputError("a table needs a header such as predicate,arg1,arg2,value", Location(source, 0))
    offset = done = header.start()

    def lines() -> Iterator[str]:
        nonlocal done
        for line in io.StringIO(source.text[done:]):
            done += len(line)
            yield line

    reader = csv.reader(lines(), delimiter=max(",;\t|", key=header[0].count), skipinitialspace=True)
    try:
        keys = [_key(cell) for cell in next(reader)]
        offset = done
        for cells in reader:
            where, offset = Location(source, offset), done
            if any(cell.strip() for cell in cells[len(keys) :]):
                raise InputError(f"this row has {len(cells)} cells, but the header has {len(keys)}", where)
            if any(cells := [plain_cell(cell.strip()) for cell in cells]) and list(map(str.lower, cells)) != keys:
                yield dict(zip(keys, cells, strict=False)), where
    except csv.Error as error:
        raise InputError(f"this is not valid CSV: {error}", Location(source, offset)) from None


def _json_records(source: Source) -> Iterator[tuple[dict[str, str], Location]]:
    text, decoder = source.text, json.JSONDecoder(parse_float=str, parse_int=str)
    between = re.compile(r"[\s,\[\]]*")
    offset = between.match(text).end()  # type: ignore[union-attr]
    while offset < len(text):
        where = Location(source, offset)
        try:
            record, end = decoder.raw_decode(text, offset)
        except json.JSONDecodeError as error:
            raise InputError(f"this is not valid JSON: {error.msg}", Location(source, error.pos)) from None
        except RecursionError:
            record = None
        if not isinstance(record, dict) or any(isinstance(cell, list | dict) for cell in record.values()):
            raise InputError('expected a row such as {"predicate": "Smokes", "arg1": "Ann", "value": 1}', where)
        yield {_key(key): "" if cell is None else str(cell).strip() for key, cell in record.items()}, where
        offset = between.match(text, end).end()  # type: ignore[union-attr]
    if text.lstrip().startswith("[") and not text.rstrip().endswith("]"):
        raise InputError("the file ends before its closing ]", Location(source, len(text.rstrip())))


def _key(heading: str) -> str:
    return "_".join(heading.lower().split())

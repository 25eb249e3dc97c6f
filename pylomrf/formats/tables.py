"""Ground atoms as CSV or JSON: a row for each, with the columns predicate, arg1, arg2, ... and value."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

from pylomrf.errors import InputError, Location, Source, listing
from pylomrf.formats.lexical import NUMBER

TableFormat = Literal["csv", "json"]
Cell = str | float | None

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_HEADER = re.compile(r'(?im)^(?:.*[,;\t|])?[ "]*predicate[ "]*(?:[,;\t|].*)?$')
_ARGUMENT = re.compile(r"arg(?:ument)?_?([0-9]{1,4})")
_COLUMNS = ("predicate", "value", "standard_error", "result")
_TRUTH = {"true": "1", "false": "0", "yes": "1", "no": "0"}


class Row(NamedTuple):
    """`value` is None if the table has no such column. `result` is that of a function's mapping."""

    predicate: str
    arguments: list[str]
    value: str | None
    error: str | None
    result: str
    where: Location


def safe_cell(text: str) -> str:
    """Text that a spreadsheet will not take for a formula: all but numbers get an apostrophe before = + - or @."""
    return f"'{text}" if text.lstrip("' ").startswith(_FORMULA_STARTS) and not re.fullmatch(NUMBER, text) else text


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(out := io.StringIO(), lineterminator="\n").writerows(rows)
    return out.getvalue()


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
            layouts[keys] = _argument_columns(keys, where)
        arguments = [record[key] for key in layouts[keys]]
        while arguments and not arguments[-1]:
            arguments.pop()
        if not all(arguments):
            raise InputError(f"{layouts[keys][arguments.index('')]} is empty, but a later argument is not", where)
        if not record.get("predicate"):
            raise InputError("this row has no predicate", where)
        value = _TRUTH.get(record["value"].lower(), record["value"]) if "value" in record else None
        yield Row(record["predicate"], arguments, value, record.get("standard_error"), record.get("result", ""), where)


def probability(text: str, where: Location) -> float:
    """A number from 0 to 1, with a decimal point or comma, or a percentage."""
    found = re.fullmatch(rf"({NUMBER}) ?(%?)", text.replace(",", "."))
    if found and 0 <= (value := float(found[1]) / (100 if found[2] else 1)) <= 1:
        return value
    raise InputError(f"expected a number from 0 to 1, but found {text[:30]!r}", where)


def _argument_columns(keys: Sequence[str], where: Location) -> list[str]:
    """Other columns are ignored, unless they might be the arguments or the value under another name."""
    numbered = sorted((int(found[1]), key) for key in keys if (found := _ARGUMENT.fullmatch(key)))
    first = min([1, *(number for number, _ in numbered)])
    if [number for number, _ in numbered] != list(range(first, first + len(numbered))):
        raise InputError(f"the columns {listing(key for _, key in numbered)} are not numbered 1, 2, 3, ...", where)
    others = [key for key in keys if key and key not in _COLUMNS and not _ARGUMENT.fullmatch(key)]
    if others and not (numbered and "value" in keys):
        message = f"the column {others[0]} has no meaning here; name the columns predicate, arg1, arg2, ... and value"
        raise InputError(message, where)
    return [key for _, key in numbered]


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
        if repeated := [key for key in keys if key and keys.count(key) > 1]:
            raise InputError(f"the header has the column {repeated[0]} twice", Location(source, offset))
        offset = done
        start = keys.index("predicate") if "predicate" in keys else 0  # row numbers may stand before it
        unnamed = [place for place in range(start, len(keys)) if not keys[place]]
        for cells in reader:
            where, offset = Location(source, offset), done
            if any(cell.strip() for cell in cells[len(keys) :]):
                raise InputError(f"this row has {len(cells)} cells, but the header has {len(keys)}", where)
            if lost := [place for place in unnamed if place < len(cells) and cells[place].strip()]:
                raise InputError(f"column {lost[0] + 1} has a cell here, but no name in the header", where)
            if any(cells := [plain_cell(cell.strip()) for cell in cells]) and list(map(_key, cells)) != keys:
                yield dict(zip_longest(keys, cells[: len(keys)], fillvalue="")), where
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
        if "\\u" in text[offset:end] and re.search("[\ud800-\udfff]", json.dumps(record, ensure_ascii=False)):
            raise InputError("this row has a \\u escape that stands for no character", where)
        yield {_key(key): "" if cell is None else str(cell).strip() for key, cell in record.items()}, where
        offset = between.match(text, end).end()  # type: ignore[union-attr]
    if text.lstrip().startswith("[") and not text.rstrip().endswith("]"):
        raise InputError("the file ends before its closing ]", Location(source, len(text.rstrip())))


def _key(heading: str) -> str:
    return "_".join(heading.lower().split())

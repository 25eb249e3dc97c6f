"""The table in a logger's CSV file: its separator, its header below any titles, and its rows."""

import csv
import io
import re
import warnings
from itertools import islice

import pandas as pd

from pylomrf.errors import InputError, Source
from pylomrf.sensing.cells import MISSING, NUMBER, decimal_mark
from pylomrf.sensing.stamps import CLOCK, DATE, TIME_NAME

SAMPLE_LINES = 200
MAX_COLUMNS = 2000

_OPEN_CELL = re.compile(r'(?:^|[\t;|,]) *"(?:[^"]|"")*+\Z')


def read_table(source: Source, decimal: str | None, usual_decimal: str | None) -> tuple[pd.DataFrame, str | None]:
    """The rows, indexed by line number, and the decimal mark: the one given, or else proven, or else usual."""
    if "\0" in source.text:
        line = source.text.count("\n", 0, source.text.index("\0")) + 1
        raise InputError(f"{source.name}:{line}: this is not text, as it has a NUL; save the file as CSV in UTF-8")
    lines = _records(list(islice(io.StringIO(source.text[:2_000_000]), SAMPLE_LINES)))
    above = 0  # lines, up to the header's last
    try:
        separator, rows = _split(lines)
        header = _header(rows, source.name)
        above = sum(line.count("\n") for line in lines[: header + 1])
        names, body = rows[header], [row for row in rows[header + 1 :] if any(row)]
        if not body:
            raise InputError(f"{source.name}: there are no readings below the header")
        if (width := max(len(names), *map(len, body))) > MAX_COLUMNS:
            raise InputError(f"{source.name}: the table has {width:,} columns, and the limit is {MAX_COLUMNS:,}")
        if _has_row_names(names, body):
            names = ["", *names]
        decimal = decimal or decimal_mark([cell for row in body for cell in row]) or usual_decimal
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):  # it would drop cells
            frame = pd.read_csv(
                io.BytesIO(source.text[sum(map(len, lines[: header + 1])) :].encode()),
                sep=separator,
                names=range(max(width, len(names)) + 1),
                index_col=False,
                decimal="," if decimal == "," else ".",
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
            )
    except pd.errors.ParserWarning:
        raise _too_wide(source, above + 1) from None
    except (csv.Error, pd.errors.ParserError) as error:
        if found := re.search(r"in line (\d+), saw", str(error)):
            raise _too_wide(source, int(found[1]) + above) from None
        if found := re.search(r"inside string starting at row (\d+)", str(error)):
            raise InputError(
                f"{source.name}:{int(found[1]) + above + 1}: a quote opens here and never closes"
            ) from None
        raise InputError(f"{source.name}: this is not a CSV table: {str(error).strip()}") from None
    frame.index += above + 1
    while not names[-1] and all(not any(row[len(names) - 1 :]) for row in body):
        names = names[:-1]
    if (extra := frame.iloc[:, len(names) :].notna().any(axis=1)).any():
        raise _too_wide(source, extra.idxmax())
    return frame.iloc[:, : len(names)].set_axis(distinct_names(names), axis=1), decimal


def distinct_names(names: list[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        candidate, count = name, 1
        while candidate in taken:
            count += 1
            candidate = f"{name} {count}" if name else f"Unnamed: {count}"
        taken[candidate] = None
    return list(taken)


def _records(lines: list[str]) -> list[str]:
    """The lines, joined where a quoted cell runs over several, as a spreadsheet's wrapped heading does."""
    records, start = [], 0
    while start < len(lines):
        stop = start + 1
        if lines[start].count('"') % 2 and _OPEN_CELL.search(lines[start]):
            stop = next((end + 1 for end in range(stop, len(lines)) if lines[end].count('"') % 2), stop)
        records.append("".join(lines[start:stop]))
        start = stop
    return records


def _split(lines: list[str]) -> tuple[str, list[list[str]]]:
    """The separator, and the cells of each line. The comma comes last, since it also marks decimals."""
    lines = [line.rstrip("\n").replace("\n", " ") for line in lines]
    for separator in "\t;|,":
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]
        filled = [row for row in rows if any(row)]
        if any(sum(len(row) > 1 for row in part) > len(part) / 2 for part in (filled, filled[SAMPLE_LINES // 2 :])):
            break
    return separator, [[cell.strip() for cell in row] for row in rows]


def _header(rows: list[list[str]], name: str) -> int:
    """The row that looks most like names for the columns, below any titles and notes."""
    ranks, used = {}, [row for row in rows if any(row)]
    later = used[len(used) // 2 :]  # readings; a block of settings above them may be wider than their header
    width, room = max((sum(map(bool, row)) for row in later), default=0), max(map(len, later), default=0)
    for index, row in enumerate(rows):
        filled = [cell for cell in row if cell]
        words = [cell for cell in filled if not NUMBER.fullmatch(cell) and cell.casefold() not in MISSING]
        stamped = any(DATE.match(cell) or CLOCK.match(cell) for cell in filled)
        if words and not stamped:
            timed, size = any(TIME_NAME.search(cell) for cell in words), len(set(filled))
            ranks[index] = (
                timed and size > width / 2,
                min(size, width),
                timed,
                len(row) <= room,
                len(set(words)),
                -index,
            )
    if not ranks:
        raise InputError(f"{name}: found no header; the table needs a row that names its columns")
    return max(ranks, key=ranks.__getitem__)


def _has_row_names(names: list[str], body: list[list[str]]) -> bool:
    """R writes a number before each row and no header for it, so each name stands one column too far left."""
    numbered = [row for row in body if len(row) > len(names) and re.fullmatch(r"\d+(\.0)?", row[0])]
    if len(numbered) <= len(body) / 2 or not names[0]:
        return False
    if timed := [place for place, name in enumerate(names) if TIME_NAME.search(name) and name != "T"]:
        here, right = numbered[0][timed[0] : timed[0] + 2]
        return _is_stamp(right) and not _is_stamp(here)
    counts = [float(row[0]) for row in numbered]
    return counts == sorted(set(counts)) and len(counts) > 2 and all(row[-1] for row in numbered)


def _is_stamp(cell: str) -> bool:
    """A date, a time of day, or a spreadsheet's day number with its fraction."""
    return bool(DATE.search(cell) or CLOCK.match(cell) or re.fullmatch(r"[3-5]\d{4}[.,]\d{4,}", cell))


def _too_wide(source: Source, line: int) -> InputError:
    return InputError(f"{source.name}:{line}: this row has more cells than the header has names")

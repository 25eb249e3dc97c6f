"""Sensor readings with their times, from a logger's CSV file, a data frame or arrays."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from pylomrf.arrays import Floats
from pylomrf.errors import InputError, Source, listing, plural, suggestion, warn
from pylomrf.files import StrPath, read_source
from pylomrf.sensing import cells

SAMPLE_LINES = 200
MAX_SENSORS = 2000

_TIME_NAME = re.compile(r"(?i)(?<![a-z])(time|date|stamp|epoch|zeit|datum)|^(t|ts|step|seconds?|minutes?|hours?)$")
_VALUE_NAME = re.compile(r"(?i)_?(value|val|reading|state|wert)")
_COUNTER_NAME = re.compile(r"(?i)#|no\.?|nr\.?|index|row|id|unnamed: \d+|")
_SUMMARY = re.compile(r"(?i)\W*(total|sum|mean|average|avg|min|max|count)")


@dataclass(frozen=True)
class Layout:
    """How to read a table. Whatever is left unsaid is worked out from the table."""

    time: str | None = None  # the column of time stamps
    date_order: str | None = None  # dmy, mdy or ymd
    decimal: str | None = None  # "." or ","
    keys: tuple[str, ...] = ()  # in long format, the columns that say which sensor a row is from
    ignore: tuple[str, ...] = ()
    usual: Layout | None = None  # how an earlier table from this source was read; it settles what this leaves open

    def __post_init__(self) -> None:
        if self.date_order not in (None, "dmy", "mdy", "ymd") or self.decimal not in (None, ".", ","):
            raise InputError("date_order must be dmy, mdy or ymd, and decimal a point or a comma")


@dataclass(frozen=True, eq=False)
class Series:
    """Rows in time order. A missing reading is NaN."""

    times: Floats  # seconds since 1970 if `dated`, else the table's own numbers
    columns: Mapping[str, Floats]
    dated: bool = False
    offsets: Floats | None = None  # from UTC, in seconds
    layout: Layout = Layout()
    skipped: tuple[str, ...] = ()  # columns that hold no readings

    def __len__(self) -> int:
        return len(self.times)

    def name(self, wanted: str) -> str:
        return find_column(wanted, list(self.columns))

    def stamps(self, times: Floats | None = None) -> list[str]:
        """The rows' times, or these times, as text: ISO 8601 for dates."""
        times = self.times if times is None else times
        if not self.dated:
            return [f"{time:.15g}" for time in times.tolist()]
        offsets: Floats = np.zeros(len(times))
        if self.offsets is not None:
            offsets = self.offsets[np.maximum(np.searchsorted(self.times, times, side="right") - 1, 0)]
        local = ((times + offsets) * 1e6).round().astype("datetime64[us]")
        texts = [
            text.replace("T", " ") for text in np.datetime_as_string(local, "us" if (times % 1).any() else "s").tolist()
        ]
        if self.offsets is None:
            return texts
        zones = {
            x: f"{'-' if x < 0 else '+'}{abs(x) // 3600:02.0f}:{abs(x) // 60 % 60:02.0f}" for x in set(offsets.tolist())
        }
        return [text + zones[offset] for text, offset in zip(texts, offsets.tolist(), strict=True)]

    def index(self, times: Floats | None = None) -> pd.Index:
        """The rows' times, or these times, for a data frame: in UTC if the table gave offsets."""
        times = self.times if times is None else times
        if not self.dated:
            return pd.Index(times if (times % 1).any() else times.astype(np.int64), name="time")
        stamps = (times * 1e6).round().astype("datetime64[us]")
        return pd.DatetimeIndex(stamps, tz=None if self.offsets is None else "UTC", name="time")

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(dict(self.columns), index=self.index())


def find_column(wanted: str, names: list[str]) -> str:
    """The column with this name in any letter case, or the only one whose name starts so."""
    key = cells.tidy(wanted).casefold()
    for found in (
        [name for name in names if name == wanted],
        [name for name in names if cells.tidy(name).casefold() == key],
        [name for name in names if re.match(rf"{re.escape(key)}\s*[,(\[]", name.casefold())],
    ):
        if len(found) == 1:
            return found[0]
    raise InputError(f"there is no column {wanted}{suggestion(wanted, names) or f'; there are {listing(names, 12)}'}")


def as_series(data: Any, layout: Layout | None = None) -> Series:
    """Readings from a path, a data frame, a mapping of names to arrays, or one array."""
    if isinstance(data, Series):
        return data
    if isinstance(data, str | os.PathLike):
        return read_series(data, layout)
    frame = pd.DataFrame(data)
    if isinstance(frame.index, pd.DatetimeIndex) or _TIME_NAME.search(str(frame.index.name)):
        frame = frame.reset_index(names="time" if frame.index.name is None else None, allow_duplicates=True)
    names = _distinct([f"Sensor{name}" if isinstance(name, int) else str(name) for name in frame.columns])
    return _series(frame.set_axis(names, axis=1).reset_index(drop=True), layout or Layout(), "the table", 0)


def read_series(path: StrPath, layout: Layout | None = None) -> Series:
    return parse_series(read_source(path), layout)


def parse_series(source: Source, layout: Layout | None = None) -> Series:
    layout = layout or Layout()
    if "\0" in source.text:
        raise InputError(f"{source.name}: this is not UTF-8 text; save the file as CSV in UTF-8")
    lines = list(islice(io.StringIO(source.text[:2_000_000]), SAMPLE_LINES))
    try:
        separator, rows = _split(lines)
        header = _header(rows, source.name)
        names, body = rows[header], [row for row in rows[header + 1 :] if any(row)]
        if not body:
            raise InputError(f"{source.name}: there are no readings below the header")
        width = max(len(names), *map(len, body))
        if all(len(row) == len(names) + 1 and row[-1] for row in body):  # R writes row names without a header
            if not all(row[0].isdigit() for row in body) or (
                _TIME_NAME.search(names[0]) and not cells.DATE.search(body[0][1])
            ):
                raise InputError(f"{source.name}:{header + 2}: the rows have more cells than the header has names")
            names = ["", *names]
        decimal = layout.decimal or cells.decimal_mark([cell for row in body for cell in row])
        decimal = decimal or (layout.usual.decimal if layout.usual else None)
        frame = pd.read_csv(
            io.BytesIO(source.text[sum(map(len, lines[: header + 1])) :].encode()),
            sep=separator,
            names=range(width + 1),
            index_col=False,
            decimal="," if decimal == "," else ".",
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        if found := re.search(r"in line (\d+), saw", str(error)):
            line = int(found[1]) + header + 1
            raise InputError(f"{source.name}:{line}: this row has more cells than the header has names") from None
        raise InputError(f"{source.name}: this is not a CSV table: {str(error).strip()}") from None
    frame.index += header + 2
    if (extra := frame.iloc[:, len(names) :].notna().any(axis=1)).any():
        raise InputError(f"{source.name}:{extra.idxmax()}: this row has more cells than the header has names")
    frame = frame.iloc[:, : len(names)].set_axis(_distinct(names), axis=1)
    return _series(frame, replace(layout, decimal=decimal), source.name, header + 1)


def _split(lines: list[str]) -> tuple[str, list[list[str]]]:
    """The separator, and the cells of each line. The comma comes last, since it also marks decimals."""
    for separator in "\t;|,":
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]
        filled = [row for row in rows if any(row)]
        if sum(len(row) > 1 for row in filled) > len(filled) / 2:
            break
    return separator, [[cell.strip() for cell in row] for row in rows]


def _header(rows: list[list[str]], name: str) -> int:
    """The row that looks most like names for the columns, below any titles and notes."""
    ranks = {}
    for index, row in enumerate(rows):
        filled = [cell for cell in row if cell]
        words = [cell for cell in filled if not cells.NUMBER.fullmatch(cell) and cell.casefold() not in cells.MISSING]
        stamped = any(cells.DATE.match(cell) or cells.CLOCK.match(cell) for cell in filled)
        if words and not stamped:
            timed = any(_TIME_NAME.search(cell) for cell in words)
            ranks[index] = (len(filled), timed, len(words), -index)
    if not ranks:
        raise InputError(f"{name}: found no header; the table needs a row that names its columns")
    return max(ranks, key=ranks.__getitem__)


def _distinct(names: list[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        candidate, count = name, 1
        while candidate in taken:
            count += 1
            candidate = f"{name} {count}" if name else f"Unnamed: {count}"
        taken[candidate] = None
    return list(taken)


def _time_column(frame: pd.DataFrame, layout: Layout) -> tuple[list[str], pd.Series]:
    """The columns that hold the time, and their contents as one."""
    if layout.time:
        name = find_column(layout.time, list(frame))
        return [name], frame[name]

    def holding(test: Any) -> list[str]:
        return [n for n in frame if sum(bool(test(cells.tidy(c))) for c in samples[n]) > len(samples[n]) / 2]

    samples = {name: frame[name].head(SAMPLE_LINES).dropna().head(20).tolist() for name in frame}
    dates, clocks = holding(cells.DATE.search), holding(cells.CLOCK.match)
    if dates and clocks and dates[0] not in holding(cells.CLOCK.search):
        return [dates[0], clocks[0]], frame[dates[0]].astype(str) + " " + frame[clocks[0]].astype(str)
    if found := dates or clocks or [name for name in frame if _TIME_NAME.search(name) and name != "T"]:
        return found[:1], frame[found[0]]
    return [], pd.Series(np.arange(len(frame)), index=frame.index)


def _series(frame: pd.DataFrame, layout: Layout, source: str, header_line: int) -> Series:
    """The frame's index holds line numbers; `header_line` is 0 if there is no file."""

    def mistake(row: int, message: str) -> InputError:
        return InputError(f"{source}{':' if header_line else ', row '}{frame.index[row]}: {message}")

    if frame.shape[1] > 1 and (header_line or any(_TIME_NAME.search(name) for name in frame)):
        frame = frame.dropna(how="all")
    if frame.empty:
        raise InputError(f"{source}: there are no readings")
    usual = layout.usual or Layout()
    layout = replace(
        layout,
        time=layout.time or (usual.time if usual.time in frame else None),
        keys=layout.keys or tuple(name for name in usual.keys if name in frame),
        ignore=(*layout.ignore, *(name for name in usual.ignore if name in frame)),
    )
    time_names, stamps = _time_column(frame, layout)
    time = cells.times(stamps, layout.date_order, mistake, usual.date_order)
    timed = np.isfinite(time.seconds)
    for row in np.flatnonzero(~timed).tolist():  # units, repeated headers, notes and totals are no readings
        stamp = "" if pd.isna(stamps.iloc[row]) else cells.tidy(stamps.iloc[row])
        others = [cells.tidy(cell) for cell in frame.iloc[row].drop(time_names).dropna()]
        summary = any(map(_SUMMARY.match, [stamp, *others[:1]]))
        if not timed.any() or (any(map(cells.NUMBER.fullmatch, others)) and not summary):
            problem = f"cannot read {stamp!r} as a time" if stamp else "this row has readings but no time"
            raise mistake(row, f"{problem}; check it, or --time and --date-order")
    frame, seconds = frame[timed], time.seconds[timed]
    offsets = None if time.offsets is None else time.offsets[timed]
    if time.dated and offsets is None and (zone := re.search(r"(?:GMT|UTC) ?([-+])(\d\d?):?(\d\d)?", time_names[0])):
        offsets = np.full(len(seconds), float(cells.offset_seconds(*zone.groups())))
        seconds = seconds - offsets

    keys = [find_column(name, list(frame)) for name in layout.keys]
    ignored = [find_column(name, list(frame)) for name in layout.ignore]
    candidates = [name for name in frame if name not in (*time_names, *keys, *ignored)]
    read = {
        n: None if _COUNTER_NAME.fullmatch(n) else cells.numbers(frame[n], layout.decimal, mistake) for n in candidates
    }
    columns = {name: values for name, values in read.items() if values is not None and np.isfinite(values).any()}
    if not columns:
        raise InputError(f"{source}: no column holds readings; the columns are {listing(frame, 12)}")
    skipped = [name for name in candidates if name not in columns]
    distinct, first, position = np.unique(seconds, return_index=True, return_inverse=True)
    repeats = len(seconds) - len(distinct)
    if not keys and (repeats > len(seconds) / 4 or (any(map(_VALUE_NAME.fullmatch, columns)) and len(columns) == 1)):
        named = [name for name in skipped if not re.match(r"(?i)units?\b|unit_", name)]
        keys = [name for name in named if frame[name].nunique() < len(frame)]
        keys = [name for name in keys if frame[name].nunique() > 1] or keys[-1:]
    if keys:
        order, columns = first, _widened(frame[keys], columns, position, len(distinct))
    else:
        order = np.argsort(seconds, kind="stable")
        columns = {name: values[order] for name, values in columns.items()}
        if repeats > len(seconds) / 4 and (ids := [name for name in frame if name.casefold() == "id"]):
            return _series(frame, replace(layout, keys=tuple(ids)), source, header_line)
        if repeats:
            advice = "if they are from several sensors, name the columns that tell them apart with --keys"
            warn(f"{source}: the time stamp of {plural(repeats, 'row')} repeats, so readings are averaged; {advice}")
    layout = replace(layout, date_order=time.date_order, keys=tuple(keys), ignore=tuple(ignored))
    skipped = [name for name in skipped if name not in keys and not _COUNTER_NAME.fullmatch(name)]
    offsets = None if offsets is None else offsets[order]
    return Series(seconds[order], columns, time.dated, offsets, layout, tuple(skipped))


def _widened(keys: pd.DataFrame, columns: dict[str, Floats], position: Any, length: int) -> dict[str, Floats]:
    """A column for each sensor of a table in long format."""
    groups = keys.astype(object).fillna("").map(cells.tidy).groupby(list(keys)).indices
    values = [name for name in columns if _VALUE_NAME.fullmatch(name)] or list(columns)
    if len(groups) * len(values) > MAX_SENSORS:
        raise InputError(f"{listing(keys)} name more than {MAX_SENSORS:,} sensors; choose other columns with --keys")
    wide = {}
    for key, rows in sorted(groups.items()):
        for name in values:
            parts = [*(key if isinstance(key, tuple) else [key]), *([] if _VALUE_NAME.fullmatch(name) else [name])]
            means = pd.Series(columns[name][rows]).groupby(position[rows]).mean().reindex(range(length))
            if means.notna().any():
                wide[" ".join(parts)] = means.to_numpy()
    return wide

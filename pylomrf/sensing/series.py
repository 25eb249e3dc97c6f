"""Sensor readings with their times, from a logger's CSV file, a data frame or arrays."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pylomrf.arrays import Bools, Floats
from pylomrf.errors import InputError, Source, listing, suggestion, warn
from pylomrf.files import StrPath, read_source
from pylomrf.sensing import cells, stamps
from pylomrf.sensing.long_format import earliest_rows, find_keys, widened
from pylomrf.sensing.sheets import distinct_names, read_table
from pylomrf.sensing.stamps import TIME_NAME
from pylomrf.sensing.time_columns import check_clock, check_repeats, check_single, time_column

_COUNTER_NAME = re.compile(r"(?i)#|no\.?|nr\.?|index|row|id|record|entry_id|unnamed: \d+|")
_SUMMARY = re.compile(r"(?i)\W*(total|sum|mean|average|avg|median|min|max|count|std|standard|readings|samples)")
_UNSIGNED_ZONE = re.compile(r"(?i)(?:GMT|UTC)[ _]?\d\d?:\d\d")


@dataclass(frozen=True)
class Layout:
    """How to read a table. Whatever is left unsaid is worked out from the table."""

    time: str | None = None  # the column of time stamps
    date_order: str | None = None  # dmy, mdy or ymd
    decimal: str | None = None  # "." or ","
    keys: tuple[str, ...] = ()  # in long format, the columns that say which sensor a row is from
    ignore: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()  # further cells that stand for no reading, such as ERR or -127
    timezone: str | None = None  # of local times, such as Europe/Berlin
    usual: Layout | None = None  # how an earlier table from this source was read; it settles what this leaves open

    def __post_init__(self) -> None:
        if self.date_order not in (None, "dmy", "mdy", "ymd") or self.decimal not in (None, ".", ","):
            raise InputError("date_order must be dmy, mdy or ymd, and decimal a point or a comma")
        if any(isinstance(names, str) for names in (self.keys, self.ignore, self.missing)):
            raise InputError('keys, ignore and missing take several names, as in ignore=("pressure",)')


@dataclass(frozen=True, eq=False)
class Series:
    """Rows in time order. A missing reading is NaN."""

    times: Floats  # seconds since 1970 if `dated`, else the table's own numbers
    columns: Mapping[str, Floats]
    dated: bool = False
    offsets: Floats | None = None  # from UTC, in seconds
    layout: Layout = Layout()
    skipped: tuple[str, ...] = ()  # columns that hold no readings
    clock: bool = False  # the times are seconds since midnight
    numbered: bool = False  # the table has no times, so these are its rows' numbers

    def __len__(self) -> int:
        return len(self.times)

    def name(self, wanted: str) -> str:
        return find_column(wanted, list(self.columns))

    def stamps(self, times: Floats | None = None) -> list[str]:
        """The rows' times, or these times, as text: ISO 8601 for dates."""
        times = self.times if times is None else times
        if not self.dated and not (self.clock and (times >= 0).all() and (times < stamps.DAY).all()):
            return [f"{time:.15g}" if time % 1 else str(int(time)) for time in times.tolist()]
        offsets: Floats = np.zeros(len(times))
        if self.offsets is not None:
            offsets = self.offsets[np.maximum(np.searchsorted(self.times, times, side="right") - 1, 0)]
        local = ((times + offsets) * 1e6).round().astype("datetime64[us]")
        unit: Any = next(unit for unit in ("s", "ms", "us") if (local.astype(f"datetime64[{unit}]") == local).all())
        texts = [
            text[11:] if self.clock else text.replace("T", " ") for text in np.datetime_as_string(local, unit).tolist()
        ]
        if self.offsets is None:
            return texts
        zones = {
            x: f"{'-' if x < 0 else '+'}{abs(x) // 3600:02.0f}:{abs(x) // 60 % 60:02.0f}" for x in set(offsets.tolist())
        }
        return [text + zones[offset] for text, offset in zip(texts, offsets.tolist(), strict=True)]

    def duration(self, length: float | str) -> float:
        """A length of time, such as 300 or "5min", in the unit of `times`."""
        return stamps.duration(length, self.dated or self.clock)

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
    try:
        frame = pd.DataFrame(data)
    except (TypeError, ValueError) as error:
        raise InputError(f"readings must be a path, a data frame, or arrays of one length: {error}") from None
    if not pd.api.types.is_numeric_dtype(frame.index) or TIME_NAME.search(str(frame.index.name)):
        timed = isinstance(frame.index, pd.DatetimeIndex | pd.TimedeltaIndex) and frame.index.name is None
        frame = frame.reset_index(names="time" if timed else None, allow_duplicates=True)
    names = distinct_names([f"Sensor{name}" if isinstance(name, int) else str(name) for name in frame.columns])
    # Row numbers are kept, so that an answer lines up with the slice of a frame that it was given.
    index = frame.index
    if not (pd.api.types.is_numeric_dtype(index) and index.is_monotonic_increasing and index.is_unique):
        frame = frame.reset_index(drop=True)
    return _series(frame.set_axis(names, axis=1), layout or Layout(), None)


def read_series(path: StrPath, layout: Layout | None = None) -> Series:
    """Read a CSV file in wide or long format."""
    return parse_series(read_source(path), layout)


def parse_series(source: Source, layout: Layout | None = None) -> Series:
    layout = layout or Layout()
    frame, decimal = read_table(source, layout.decimal, layout.usual.decimal if layout.usual else None)
    return _series(frame, replace(layout, decimal=decimal), source.name)


def _series(frame: pd.DataFrame, layout: Layout, file: str | None) -> Series:
    """The frame's index holds the file's line numbers."""
    source = file or "the table"

    def mistake(row: int, message: str) -> InputError:
        return InputError(f"{source}{':' if file else ', row '}{frame.index[row]}: {message}")

    if frame.shape[1] > 1 and (file or any(map(TIME_NAME.search, frame))):
        frame = frame.dropna(how="all")
    if frame.empty:
        raise InputError(f"{source}: there are no readings")
    layout = _completed(layout, frame)
    time_names, time = row_times(frame, layout, mistake)
    if not (time_names or file):
        time = stamps.Times(frame.index.to_numpy(dtype=float), None, False)
    if time_names and not layout.time:
        check_single(frame.drop(columns=list(layout.ignore)), time_names[-1], mistake)
    timed = np.isfinite(time.seconds)
    frame, seconds = frame[timed].drop(columns=[*time_names, *layout.ignore], errors="ignore"), time.seconds[timed]
    time = time._replace(seconds=seconds, offsets=None if time.offsets is None else time.offsets[timed])
    check_clock(time, mistake)

    # Each text is hashed once here, and not each time that its column is looked at.
    frame = frame.astype({name: "category" for name in frame if frame[name].dtype == "str"})
    readable = [name for name in frame if name not in layout.keys and not _is_counter(frame[name])]
    read = {name: cells.readings(frame[name], layout.decimal, layout.missing, mistake) for name in readable}
    columns = {name: values for name, values in read.items() if values is not None and np.isfinite(values).any()}
    _, first, position = np.unique(seconds, return_index=True, return_inverse=True)
    keys = list(layout.keys) or find_keys(
        frame[[n for n in frame if n in read or n.lower() == "id"]], columns, position
    )
    columns = {name: values for name, values in columns.items() if name not in keys}
    if not columns:
        raise InputError(f"{source}: no column holds readings; the columns are {listing([*time_names, *frame], 12)}")
    skipped = tuple(name for name in readable if name not in columns and name not in keys)
    check_repeats(columns, earliest_rows(frame, keys, position, mistake) if keys else first[position], time, mistake)
    if keys:
        order, columns = first, widened(frame[keys], columns, position)
    else:
        order = np.argsort(seconds, kind="stable")
        columns = {name: values[order] for name, values in columns.items()}
    layout = replace(layout, date_order=time.date_order, keys=tuple(keys))
    offsets = None if time.offsets is None else time.offsets[order]
    return Series(seconds[order], columns, time.dated, offsets, layout, skipped, time.clock, not time_names)


def _is_counter(column: pd.Series) -> bool:
    """Row numbers and identifiers. NO may also be a gas, and a column without a name may hold readings."""
    if not _COUNTER_NAME.fullmatch(column.name):
        return False
    values = pd.to_numeric(column, errors="coerce").dropna()
    return column.name.lower() in ("id", "#") or bool(values.is_unique and (values % 1 == 0).all())


def _completed(layout: Layout, frame: pd.DataFrame) -> Layout:
    """With the columns' full names, and with what the usual layout says of this table."""
    usual, names = layout.usual or Layout(), list(frame)
    time = find_column(layout.time, names) if layout.time else usual.time if usual.time in names else None
    keys = [find_column(name, names) for name in layout.keys] or [name for name in usual.keys if name in names]
    ignore = [find_column(name, names) for name in layout.ignore] + [name for name in usual.ignore if name in names]
    if len({time, *keys, *set(ignore)}) <= len(keys) + len(set(ignore)):
        raise InputError("a column can be only one of the time, a key, and ignored")
    rest: dict[str, Any] = {"timezone": layout.timezone or usual.timezone, "missing": layout.missing or usual.missing}
    return replace(layout, time=time, keys=tuple(keys), ignore=tuple(dict.fromkeys(ignore)), **rest)


def row_times(frame: pd.DataFrame, layout: Layout, mistake: cells.Mistake) -> tuple[list[str], stamps.Times]:
    """The columns that hold the time, and each row's time. A row has none only if it holds no readings."""
    names, column = time_column(frame.drop(columns=[*layout.keys, *layout.ignore]), layout.time)
    time = stamps.times(column, layout.date_order, mistake, layout.usual.date_order if layout.usual else None)
    _check_untimed(
        frame[[n for n in frame if n not in names and not _COUNTER_NAME.fullmatch(n)]],
        column,
        np.isnan(time.seconds),
        mistake,
    )
    if (
        time.dated
        and time.offsets is None
        and (zone := re.search(r"(?i)(?:GMT|UTC) ?([-+])(\d\d?):?(\d\d)?", names[0]))
    ):
        offset = stamps.offset_seconds(*zone.groups())
        time = time._replace(seconds=time.seconds - offset, offsets=np.full(len(frame), float(offset)))
    elif time.dated and time.offsets is None and not layout.timezone and _UNSIGNED_ZONE.search(names[0]):
        warn(f"the offset in {names[0]!r} has no sign, so the times are taken as local; add one, or give --timezone")
    return names, stamps.in_zone(time, layout.timezone, mistake) if layout.timezone else time


def _check_untimed(others: pd.DataFrame, column: pd.Series, untimed: Bools, mistake: cells.Mistake) -> None:
    """Units, repeated headers, notes and totals are passed over, but readings without a time are not."""
    rows = np.flatnonzero(untimed)
    for row, written, rest in zip(rows.tolist(), column.iloc[rows], others.iloc[rows].to_numpy(object), strict=True):
        stamp = "" if pd.isna(written) else cells.tidy(written)
        filled = [cells.tidy(cell) for cell in rest if not pd.isna(cell)]
        numbered = any(match and not match[2] for match in map(cells.NUMBER.fullmatch, filled))
        if len(rows) == len(untimed) or (
            (numbered or (filled and stamp[:1].isdigit())) and not any(map(_SUMMARY.match, [stamp, *filled[:1]]))
        ):
            problem = f"cannot read {stamp[:60]!r} as a time" if stamp else "this row has readings but no time"
            raise mistake(row, f"{problem}; check it, or --time and --date-order")

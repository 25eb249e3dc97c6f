"""Columns of a logger's table as numbers and as times."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pylomrf.arrays import Floats
from pylomrf.errors import InputError, warn

Mistake = Callable[[int, str], InputError]  # the error for a row of the table

DATE = re.compile(
    r"\d{1,4}([-/.]) ?\d{1,2}\1 ?\d{2,4}|\d{1,2}[-. ]+[A-Za-z]{3,9}[-., ]+\d\d|[A-Za-z]{3,9}\.? \d+,? \d{4}"
)
CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([AaPp])\.?[Mm]\.?)?")
NUMBER = re.compile(r"([-+]?(?:\d[\d.,' ]*|[.,]\d+)(?:[eE][-+]?\d+)?)\s*(?:%|°\s?[CF]?|ppm|ppb|hPa|dB|lux|lx)?")
OFFSET = r"(?:Z|(?:UTC|GMT)?\s*(?:([-+])(\d\d?):?(\d\d)?)?)"
MISSING = {"", "-", "--", "---", "–", "—", "?", "na", "n/a", "nan", "null", "none", "#n/a", "unknown", "unavailable"}  # noqa: RUF001
STATES = dict.fromkeys(["true", "on", "yes", "y", "open", "opened", "high", "occupied", "detected"], 1.0)
STATES |= dict.fromkeys(["false", "off", "no", "n", "closed", "shut", "low", "vacant", "unoccupied", "clear"], 0.0)
DAY = 86_400

_STAMP = re.compile(r"(.*?)[T ,_]*((?<!\d)\d{1,2}:\d\d.*)?", re.DOTALL)
_CLOCK_AND_OFFSET = re.compile(rf"{CLOCK.pattern}\s*({OFFSET})")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+") for mark in ",."}


class Times(NamedTuple):
    seconds: Floats  # since 1970 if `dated`, in UTC if there are offsets; NaN where the cell is no time
    offsets: Floats | None  # from UTC, in seconds
    dated: bool
    date_order: str | None = None


def tidy(cell: Any) -> str:
    return " ".join(str(cell).split()).replace("\u2212", "-").lstrip("'")


def decimal_mark(cells: list[str]) -> str | None:
    """The decimal mark that these cells prove, if any: 1,5 does and 1,500 does not."""
    votes = dict.fromkeys(".,", 0)
    for match in filter(None, map(NUMBER.fullmatch, cells)):
        digits = match[1].strip()
        if (marks := re.findall("[.,]", digits)) and not _GROUPED[marks[-1]].fullmatch(digits):
            votes[marks[-1]] += marks.count(marks[-1]) == 1
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def numbers(column: pd.Series, decimal: str | None, mistake: Mistake) -> Floats | None:
    """The readings, with NaN where one is missing; or None for a column of text."""
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        return np.where(np.isfinite(values), values, np.nan)
    codes, distinct = pd.factorize(column)
    cells = [tidy(cell) for cell in distinct.tolist()]
    decimal = decimal_mark(cells) or decimal
    values, wrong = np.full(len(cells) + 1, np.nan), np.zeros(len(cells) + 1, dtype=bool)
    for index, cell in enumerate(cells):
        if match := NUMBER.fullmatch(cell):
            digits = re.sub("[' ]", "", match[1])
            if decimal is None and _GROUPED[","].fullmatch(digits):
                advice = "its comma could mark decimals or thousands; say which with --decimal comma or --decimal point"
                raise mistake(int(np.argmax(codes == index)), f"cannot read {cell} in {column.name}: {advice}")
            grouping = "." if decimal == "," else ","
            if _GROUPED[grouping].fullmatch(digits.partition(decimal or ".")[0]):
                digits = digits.replace(grouping, "")
            try:
                values[index] = float(digits.replace(",", "."))
            except ValueError:
                wrong[index] = True
        elif cell.casefold() not in MISSING:
            values[index] = STATES.get(cell.casefold(), np.nan)
            wrong[index] = np.isnan(values[index])
    values[np.isinf(values)] = np.nan
    if wrong[codes].sum() > np.isfinite(values[codes]).sum():
        return None
    if wrong.any():
        row = int(np.argmax(wrong[codes]))
        advice = "correct it, empty the cell, or leave the column out with --ignore"
        raise mistake(row, f"{cells[codes[row]]!r} in {column.name} is not a number; {advice}")
    return values[codes]


def times(column: pd.Series, date_order: str | None, mistake: Mistake, usual_order: str | None = None) -> Times:
    """Dates, times of day and plain numbers all become numbers. `usual_order` is for dates that fit either order."""
    if pd.api.types.is_datetime64_any_dtype(column):
        local = _seconds(column.dt.tz_localize(None))
        return Times(local, None, True) if column.dt.tz is None else Times(s := _seconds(column), local - s, True)
    sample = [tidy(cell) for cell in column.dropna().head(20).tolist()]
    if not any(DATE.search(cell) or CLOCK.search(cell) for cell in sample):
        values = numbers(column, None, mistake)
        return Times(np.full(len(column), np.nan) if values is None else values, None, False)
    if re.fullmatch(r"\d{4}-\d\d-\d\d([T ]\d\d:[\d:.]+)?", sample[0]):
        try:
            parsed = pd.to_datetime(column, format="ISO8601")
            if pd.api.types.is_datetime64_dtype(parsed):
                return Times(_seconds(parsed), None, True, date_order)
        except ValueError:
            pass  # the general way below finds the row
    return _spelt_times(column, date_order, mistake, usual_order)


def offset_seconds(sign: str | None, hours: str | None, minutes: str | None) -> float:
    return (-1 if sign == "-" else 1) * (int(hours or 0) * 3600 + int(minutes or 0) * 60)


def _seconds(stamps: pd.Series) -> Floats:
    return (stamps - pd.Timestamp(0, tz=stamps.dt.tz)).dt.total_seconds().to_numpy(dtype=float)


def _spelt_times(column: pd.Series, order: str | None, mistake: Mistake, usual_order: str | None) -> Times:
    # A long recording has few distinct days and few distinct times of day, so each is read once.
    parts = [_STAMP.fullmatch(str(cell).strip()).groups("") for cell in column.fillna("").tolist()]  # type: ignore[union-attr]
    day_codes, days = pd.factorize(np.array([day for day, _ in parts], dtype=object))
    clock_codes, clocks = pd.factorize(np.array([clock for _, clock in parts], dtype=object))
    clock, offsets = np.array([_clock(tidy(text)) for text in clocks])[clock_codes].T
    if not any(DATE.search(day) for day in days):
        clock[(clocks == "")[clock_codes]] = np.nan
        if (back := np.diff(clock) < -DAY / 2).any():
            raise mistake(int(back.argmax()) + 1, "the time of day starts again here, so the file needs dates")
        return Times(clock, None, False)
    readings = {
        name: np.array([_day(tidy(day), name) for day in days])[day_codes] + clock
        for name in ([order] if order else {"dmy", "mdy", usual_order or "dmy"})
    }
    if not order and usual_order and _failures(readings[usual_order]) == min(map(_failures, readings.values())):
        order = usual_order
    order = order or _date_order(readings, column, mistake)
    local = readings[order or "dmy"]
    if np.isnan(offsets).all():
        return Times(local, None, True, order)
    if (bare := np.isnan(offsets) & np.isfinite(local)).any():
        raise mistake(int(bare.argmax()), "this time has no UTC offset, although others have one")
    return Times(local - offsets, offsets, True, order)


def _clock(text: str) -> tuple[float, float]:
    match = _CLOCK_AND_OFFSET.fullmatch(text or "0:00")
    if not match:
        return np.nan, np.nan
    hour, minute, second = int(match[1]), int(match[2]), float((match[3] or "0").replace(",", "."))
    if match[4] and hour <= 12:
        hour = hour % 12 + 12 * (match[4] in "Pp")
    clock = hour * 3600 + minute * 60 + second
    valid = clock <= DAY and minute < 60 and second < 61
    return clock if valid else np.nan, offset_seconds(*match.groups()[5:]) if match[5] else np.nan


def _day(text: str, order: str) -> float:
    try:
        if match := re.fullmatch(r"(\d{1,4})[-/.] ?(\d{1,2})[-/.] ?(\d{1,4})\.?", text):
            fields = dict(zip("ymd" if len(match[1]) == 4 else order, map(int, match.groups()), strict=True))
            year = fields["y"] + (0 if fields["y"] > 99 else 2000 if fields["y"] < 70 else 1900)
            return pd.Timestamp(year, fields["m"], fields["d"]).timestamp()
        if DATE.search(text) and re.search("[A-Za-z]{3}", text):
            return pd.Timestamp(text).timestamp()
    except (ValueError, OverflowError):
        pass
    return np.nan


def _failures(seconds: Floats) -> int:
    return int(np.isnan(seconds).sum())


def _date_order(readings: dict[str, Floats], column: pd.Series, mistake: Mistake) -> str | None:
    """The one order that fits the dates, or None if it makes no difference."""
    day_first, month_first = readings["dmy"], readings["mdy"]
    if np.array_equal(day_first, month_first, equal_nan=True):
        return None
    failures = {name: _failures(seconds) for name, seconds in readings.items()}
    if failures["dmy"] != failures["mdy"]:
        return min(failures, key=failures.__getitem__)
    row = int(np.argmax(np.abs(day_first - month_first) > 0))
    doubt = f"{tidy(column.iloc[row])} could have the day or the month first"
    # Readings that run on through midnight show which field counts the days.
    gaps = {name: np.diff(np.unique(seconds[np.isfinite(seconds)])) for name, seconds in readings.items()}
    unbroken = [name for name, gap in gaps.items() if len(gap) and gap.max() <= min(3 * np.median(gap), DAY / 2)]
    if len(unbroken) != 1:
        raise mistake(row, f"{doubt}; say which with --date-order dmy or --date-order mdy")
    warn(f"{doubt}; the readings run on through midnight only with --date-order {unbroken[0]}, so that is used")
    return unbroken[0]

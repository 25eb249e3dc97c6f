"""Columns of a logger's table as times."""

import re
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from pylomrf.arrays import Floats
from pylomrf.errors import InputError, warn
from pylomrf.sensing.cells import Mistake, numbers, tidy

DATE = re.compile(
    r"\d{1,4}([-/.]) ?\d{1,2}\1 ?\d{2,4}|\d{1,2}[-./ ]*[A-Za-z]{3,9}[-.,/ ]*\d\d(?!:)|[A-Za-z]{3,9}\.? +\d+,? \d{4}"
)
CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([AaPp])\.?[Mm]\.?)?")
OFFSET = r"(?:Z|(?:UTC|GMT)?\s*(?:([-+])(\d\d?):?(\d\d)?)?)"
TIME_NAME = re.compile(
    r"(?i)(?<![a-z])(time|date|stamp|epoch|unix|elapsed|zeit|datum)|^(t|ts|step|millis|seconds?|minutes?|hours?)$"
    r"|^(created|updated|recorded|logged|measured|received)[ _]?at$"
)
DAY = 86_400
UNITS = {"ms": 0.001, "min": 60, "s": 1, "h": 3600, "d": DAY}
MAX_SECONDS = 9e9  # from 1970: as far as pandas counts
SERIAL_1970 = 25_569  # spreadsheets count days from the end of 1899

_CLOCK_START = re.compile(r"(?<!\d)\d\d?:\d\d|\Z")
_CLOCK_AND_OFFSET = re.compile(rf"{CLOCK.pattern}\s*({OFFSET})")
_RESPELLINGS = [  # rarer spellings, and how each becomes a day followed by a clock with colons
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"""^\s*(?:="|['\[])(.*)['"\]]\s*$""", r"\1"),
        (r"^\s*(\d{4})[:年](\d\d?)[:月](\d\d?)日? ?", r"\1-\2-\3 "),
        (r"^\s*((?:19|20)\d\d)([01]\d)([0-3]\d)[T _-](?=\d\d?\D?\d\d)", r"\1-\2-\3 "),
        (r"^\s*(\d+[-/.]\d+[-/.]\d+)[T _-]+(\d\d?)[-.h]?(\d\d)(?![\d:.-])", r"\1 \2:\3"),
        (r"^\s*(\d+[-/.]\d+[-/.]\d+)[T _-]+(\d\d?)[-.]?(\d\d)[-.]?(\d\d)", r"\1 \2:\3:\4"),
        (r"^\s*(\d\d?:\d\d[\d:.]*(?: ?[AaPp][Mm])?),? +(\d+[-/.]\d+[-/.]\d+)", r"\2 \1"),
        (r"^(.*[A-Za-z] +\d\d?) (\d\d?:\d\d.*) (\d{4})\s*$", r"\1 \3 \2"),
        (r"(:\d\d:\d\d):(\d{3})\b", r"\1.\2"),
        (r"(:\d\d.*?) ?(?:\[[\w/]+\]|\([\w ]+\)|Uhr|(?<= )(?!GMT)[A-Z]{2,4}T)\s*$", r"\1"),  # a zone's name
    )
]


class Times(NamedTuple):
    seconds: Floats  # since 1970 if `dated`, in UTC if there are offsets; NaN where the cell is no time
    offsets: Floats | None  # from UTC, in seconds
    dated: bool
    date_order: str | None = None
    clock: bool = False  # times of day, without dates


def times(column: pd.Series, date_order: str | None, mistake: Mistake, usual_order: str | None = None) -> Times:
    """Dates, times of day and plain numbers all become numbers. `usual_order` is for dates that fit either order."""
    if pd.api.types.is_datetime64_any_dtype(column):
        local = _seconds(column.dt.tz_localize(None))
        return Times(local, None, True) if column.dt.tz is None else Times(s := _seconds(column), local - s, True)
    if pd.api.types.is_timedelta64_dtype(column):
        return Times(column.dt.total_seconds().to_numpy(dtype=float), None, False, clock=True)
    if pd.api.types.is_numeric_dtype(column):
        return _numbered_times(column.to_numpy(dtype=float, na_value=np.nan), str(column.name))
    # In long format each time comes once for every sensor.
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    texts = respelt(pd.Series(distinct, dtype=object).fillna("").tolist())
    if not any(DATE.search(text) or CLOCK.search(text) for text in texts[:20]):
        values = numbers(column, None, mistake)
        return _numbered_times(np.full(len(column), np.nan) if values is None else values, str(column.name))
    time = _iso_times(texts, date_order) or _spelt_times(
        texts, date_order, lambda row, message: mistake(int(np.argmax(codes == row)), message), usual_order
    )
    return time._replace(seconds=time.seconds[codes], offsets=None if time.offsets is None else time.offsets[codes])


def respelt(cells: list[object]) -> list[str]:
    """The cells as text, in a spelling that DATE and CLOCK know. The first few show which respellings are needed."""
    texts = list(map(str, cells))
    for pattern, plain in _RESPELLINGS:
        if any(map(pattern.search, texts[:20])):
            texts = [pattern.sub(plain, text) for text in texts]
    return texts


def in_zone(time: Times, zone: str, mistake: Mistake) -> Times:
    """Local times, in the table's order, with the offsets that a time zone gives them."""
    try:
        rules = ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        raise InputError(f"{zone} is not a time zone, such as Europe/Berlin") from None
    if not time.dated or time.offsets is not None:
        return time
    local = pd.Series(pd.to_datetime(time.seconds, unit="s"))
    known = time.seconds[np.isfinite(time.seconds)]
    summer, winter = (
        _seconds(local.dt.tz_localize(rules, ambiguous=np.full(len(local), dst), nonexistent="NaT"))
        for dst in (True, False)
    )
    if (skipped := np.isnan(summer) & np.isfinite(time.seconds)).any():
        raise mistake(int(skipped.argmax()), f"the clocks of {zone} skip this time")
    # In the hour that repeats, the second pass begins where the clock runs against the table's order.
    direction, seconds = 1 if known[-1] >= known[0] else -1, np.minimum(summer, winter)
    twice = np.flatnonzero(np.abs(summer - winter) > 0)[::direction]
    for rows in np.split(twice, np.flatnonzero(np.abs(np.diff(time.seconds[twice])) > DAY) + 1):
        gaps = np.diff(time.seconds[rows])
        second = rows[1:][np.cumsum(gaps < 0 if (gaps < 0).any() else gaps == 0) > 0]
        seconds[second] = np.maximum(summer, winter)[second]
    return time._replace(seconds=seconds, offsets=(time.seconds - seconds).round())


def duration(length: float | str, in_seconds: bool = True) -> float:
    """A positive number, or one with a unit such as 5min, which only times that are `in_seconds` can take."""
    unit = next((unit for unit in UNITS if str(length).endswith(unit)), "")
    try:
        value = float(str(length).removesuffix(unit)) * UNITS.get(unit, 1)
    except ValueError:
        value = np.nan
    if not 0 < value < np.inf:
        raise InputError(f"{length} is not a length of time, such as 30s, 5min or 1h")
    if unit and not in_seconds:
        raise InputError(f"the times are plain numbers, so give a number in their unit and not {length}")
    return value


def offset_seconds(sign: str | None, hours: str | None, minutes: str | None) -> float:
    return (-1 if sign == "-" else 1) * (int(hours or 0) * 3600 + int(minutes or 0) * 60)


def _seconds(stamps: pd.Series) -> Floats:
    moments = (stamps if stamps.dt.tz is None else stamps.dt.tz_convert(None)).to_numpy(dtype="datetime64[us]")
    seconds = (moments - np.datetime64(0, "us")) / np.timedelta64(1, "s")
    return np.where(np.abs(seconds) < MAX_SECONDS, seconds, np.nan)


def _numbered_times(values: Floats, name: str) -> Times:
    """Numbers stay numbers, unless they can only be dates: 20240315130000, or a spreadsheet's 45366.5416667."""
    values = np.where(np.abs(values) < 2.0**63, values, np.nan)
    if not len(known := values[np.isfinite(values)]):
        return Times(values, None, False)
    low, high, says_date = known.min(), known.max(), "date" in name.casefold()
    for digits, form in (8, "%Y%m%d"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S"):
        if 19.7 <= low / 10 ** (digits - 2) <= high / 10 ** (digits - 2) < 21 and (digits > 8 or says_date):
            dates = _seconds(pd.to_datetime(pd.Series(values).map("{:.0f}".format), format=form, errors="coerce"))
            if np.isfinite(dates).sum() == len(known):
                return Times(dates, None, True)
    if SERIAL_1970 <= low <= high < 3 * SERIAL_1970:
        seconds = (known - SERIAL_1970) * DAY
        whole_seconds = np.abs(seconds - seconds.round()).max() < 0.05
        if says_date or (whole_seconds and np.abs(known - known.round(4)).max() > 1e-6):
            return Times(((values - SERIAL_1970) * DAY).round(0 if whole_seconds else 3), None, True)
    return Times(values, None, False)


def _iso_times(texts: list[str], order: str | None) -> Times | None:
    """The quick way, for ISO 8601 without offsets."""
    if not re.fullmatch(r"\d{4}-\d\d-\d\d([T ]\d\d:[\d:.]+)?", texts[0]):
        return None
    try:
        parsed = pd.to_datetime(pd.Series(texts, dtype=object), format="ISO8601")
    except ValueError:
        return None  # the general way finds the row
    return Times(_seconds(parsed), None, True, order) if pd.api.types.is_datetime64_dtype(parsed) else None


def _spelt_times(texts: list[str], order: str | None, mistake: Mistake, usual_order: str | None) -> Times:
    # A long recording has few distinct days and few distinct times of day, so each is read once.
    cuts = [_CLOCK_START.search(text).start() for text in texts]  # type: ignore[union-attr]
    day_codes, days = pd.factorize(np.array([text[:cut] for text, cut in zip(texts, cuts, strict=True)], dtype=object))
    clock_codes, clocks = pd.factorize(
        np.array([text[cut:] for text, cut in zip(texts, cuts, strict=True)], dtype=object)
    )
    days = [tidy(day).rstrip("-T ,_:") for day in days]
    clock, offsets = np.array([_clock(tidy(text)) for text in clocks])[clock_codes].T
    if not any(DATE.search(day) for day in days):
        clock[(clocks == "")[clock_codes]] = np.nan
        if (
            len(rows := np.flatnonzero(np.isfinite(clock)))
            and (other := np.array(days)[day_codes[rows]] != days[day_codes[rows[0]]]).any()
        ):
            row = int(rows[other.argmax()])
            raise mistake(row, f"cannot read the day in {texts[row][:60]!r}; write dates like 2024-03-15")
        if (back := np.diff(clock) < -DAY / 2).any():
            raise mistake(int(back.argmax()) + 1, "the time of day starts again here, so the file needs dates")
        return Times(clock, None, False, clock=True)
    clock[clock > DAY] = np.nan  # only elapsed times run past 24:00
    readings = {
        name: np.array([_day(day, name) for day in days])[day_codes] + clock
        for name in ([order] if order else ("dmy", "mdy", "ymd"))
    }
    if not order and usual_order and _failures(readings[usual_order]) == min(map(_failures, readings.values())):
        order = usual_order
    order = order or _date_order(dict(readings), texts, mistake)
    local = readings[order or "dmy"]
    local[np.abs(local) >= MAX_SECONDS] = np.nan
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
    valid = minute < 60 and second < 61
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


def _days(seconds: Floats) -> float:
    """The usual number of days from one date to the next."""
    gaps = np.diff(np.unique(seconds[np.isfinite(seconds)] // DAY))
    return float(np.median(gaps)) if len(gaps) else 1.0


def _date_order(readings: dict[str, Floats], texts: list[str], mistake: Mistake) -> str | None:
    """The one order that fits the dates, or None if it makes no difference."""
    year_first, day_first, month_first = readings.pop("ymd"), readings["dmy"], readings["mdy"]
    failures = {name: _failures(seconds) for name, seconds in readings.items()}
    # 21/03/15 has the year first only if the other orders make years of the days.
    if _failures(year_first) <= min(failures.values()) and 30 * _days(year_first) < _days(day_first):
        return "ymd"
    if np.array_equal(day_first, month_first, equal_nan=True):
        return None
    if failures["dmy"] != failures["mdy"]:
        return min(failures, key=failures.__getitem__)
    row = int(np.argmax(np.abs(day_first - month_first) > 0))
    doubt = f"{tidy(texts[row])} could have the day or the month first"
    # Readings that run on through midnight show which field counts the days.
    gaps = {name: np.diff(np.unique(seconds[np.isfinite(seconds)])) for name, seconds in readings.items()}
    unbroken = [name for name, gap in gaps.items() if len(gap) and gap.max() <= min(3 * np.median(gap), DAY / 2)]
    if len(unbroken) != 1:
        raise mistake(row, f"{doubt}; say which with --date-order dmy or --date-order mdy")
    warn(f"{doubt}; the readings run on through midnight only with --date-order {unbroken[0]}, so that is used")
    return unbroken[0]

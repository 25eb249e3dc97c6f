"""Which columns of a logger's table hold the time, and whether the times make sense for the rows."""

import re
from collections.abc import Callable
from itertools import takewhile

import numpy as np
import pandas as pd

from pylomrf.arrays import Floats, Ints
from pylomrf.errors import plural, warn
from pylomrf.sensing.cells import Mistake, tidy
from pylomrf.sensing.sheets import SAMPLE_LINES
from pylomrf.sensing.stamps import CLOCK, DATE, DAY, TIME_NAME, Times, respelt

_CALENDAR = ("year", "month", "day", "hour", "minute", "second")
_COMPACT_DAY = re.compile(r"(19|20)\d\d[01]\d[0-3]\d(\.0)?")
_HALF_DAY = re.compile(r"(?i)[ap]\.?m\.?")


def time_column(frame: pd.DataFrame, chosen: str | None) -> tuple[list[str], pd.Series]:
    """The columns that hold the time, and their contents as one."""
    if chosen:
        return [chosen], frame[chosen]

    def holding(test: Callable[[str], object]) -> list[str]:
        return [name for name, cells in samples.items() if sum(map(bool, map(test, cells))) > len(cells) / 2]

    def fitness(name: str) -> tuple[bool, bool, bool]:
        """A file may also give the day alone, the start of the recording, or a version such as 1.2.10."""
        if name not in stamped:
            return bool(clocks and TIME_NAME.search(name)), bool(clocks), bool(TIME_NAME.search(name))
        return len(set(samples[name])) > 1, True, bool(TIME_NAME.search(name))

    heads = {name: frame[name].head(SAMPLE_LINES).dropna().head(20).tolist() for name in frame}
    samples = {name: respelt(list(map(tidy, cells))) for name, cells in heads.items()}
    clocks, stamped = holding(CLOCK.fullmatch), holding(lambda cell: CLOCK.search(cell.removesuffix("00:00:00")))
    named = [name for name in frame if TIME_NAME.search(name) and name != "T"]
    dates = holding(DATE.search) or [name for name in holding(_COMPACT_DAY.fullmatch) if clocks and name in named]
    dates = sorted(dates, key=fitness, reverse=True)[:1]
    clocks = clocks or [name for name in holding(CLOCK.match) if name not in dates]
    if dates and clocks and dates[0] not in stamped:
        names = [*dates, clocks[0], *holding(_HALF_DAY.fullmatch)[:1]]
        days, *rest = (frame[name].astype(str) for name in names)
        return names, days.str.removesuffix("00:00:00").str.removesuffix(".0").str.cat(rest, sep=" ")
    fields = {name: name.lower() for name in frame if name.lower() in _CALENDAR}
    if dates and dates[0] not in stamped and (hours := _clock_fields(fields)):
        days = frame[dates[0]].astype(str).str.removesuffix("00:00:00")
        first, *rest = (frame[name].astype(str).str.removesuffix(".0").str.zfill(2) for name in hours)
        return [*dates, *hours], days + " " + (first.str.cat(rest, sep=":") if rest else first + ":00")
    if not dates and set(_CALENDAR[:3]) <= set(fields.values()) and len(set(fields.values())) == len(fields):
        parts = frame[list(fields)].rename(columns=fields).apply(pd.to_numeric, errors="coerce")
        return list(fields), pd.to_datetime(parts, errors="coerce")
    if found := dates or clocks or named:
        return found[:1], frame[found[0]]
    return [], pd.Series(np.arange(len(frame)), index=frame.index)


def check_clock(time: Times, mistake: Mistake) -> None:
    """Refuse clocks that would pass for other times: 12 hours without AM and PM, and 0859 before 0900."""
    seconds = time.seconds
    if time.dated or time.clock:
        noon = np.flatnonzero(np.abs(np.diff(seconds) + DAY / 2) <= 3600)
        if len(noon) and (hours := seconds % DAY // 3600).min() >= 1 and hours.max() == hours[noon[0]] == 12:
            raise mistake(int(noon[0]) + 1, "the clock goes from 12 back to 1 here; add AM and PM, or use 24 hours")
    elif len(seconds) > 2 and (seconds >= 0).all() and (seconds < 240_000).all() and (seconds % 100 < 60).all():
        decoded = seconds // 10_000 * 3600 + seconds // 100 % 100 * 60 + seconds % 100
        plain, read = (np.diff(np.unique(values)) for values in (seconds, decoded))
        if len(plain) > 20 and (seconds % 10_000 < 6000).all() and np.ptp(read) == 0 < np.ptp(plain):
            raise mistake(0, "these times look like hours and minutes run together; write them like 08:59")


def check_single(frame: pd.DataFrame, name: str, mistake: Mistake) -> None:
    """Refuse tables that stand side by side, each with times of its own."""
    for other in frame:
        if other != name and _stem(other) == _stem(name) and TIME_NAME.search(name):
            differ = (frame[other].notna() & (frame[other] != frame[name])).to_numpy()
            if differ.any():
                advice = "put each table in a file of its own, or choose one with --time and --ignore"
                raise mistake(int(differ.argmax()), f"{name} and {other} hold different times; {advice}")


def _clock_fields(fields: dict[str, str]) -> list[str]:
    """The columns of the hour, the minute and the second, as far as they go."""
    names = {field: name for name, field in fields.items()}
    return [names[field] for field in takewhile(names.__contains__, _CALENDAR[3:])]


def _stem(name: str) -> str:
    return re.sub(r"[ ._]?\d+$", "", name)


def check_repeats(columns: dict[str, Floats], earliest: Ints, time: Times, mistake: Mistake) -> None:
    """`earliest` is the first row with each row's time. Neighbours may share one, as when seconds are not shown."""
    repeats = np.flatnonzero(earliest != np.arange(len(earliest)))
    differ = np.any([np.abs(values[repeats] - values[earliest[repeats]]) > 0 for values in columns.values()], axis=0)
    if not len(clashes := repeats[differ]):
        return
    keys = "if the rows are from several sensors, name the columns that tell them apart with --keys"
    if len(distant := clashes[earliest[clashes - 1] != earliest[clashes]]) > len(earliest) / 4:
        raise mistake(distant[0], f"this time came earlier, with other readings; check --time, or {keys}")
    if time.dated and len(clashes) > len(earliest) / 4 and not (time.seconds % DAY).any():
        advice = "give one column with both, like 2024-03-15 08:59, with --time"
        raise mistake(clashes[0], f"the rows have dates but no time of day; {advice}; {keys}")
    advice = f"if the clocks went back, give --timezone; {keys}"
    warn(
        str(
            mistake(clashes[0], f"a time repeats, in {plural(len(clashes), 'row')}, so readings are averaged; {advice}")
        )
    )

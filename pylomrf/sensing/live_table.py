"""A CSV table that is still being written: its header, and then its rows as they come. A bad row is left out."""

import math
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pylomrf.arrays import Floats
from pylomrf.errors import InputError, Source
from pylomrf.sensing import cells, stamps
from pylomrf.sensing.calibration import Calibration
from pylomrf.sensing.long_format import widened
from pylomrf.sensing.series import Layout, Series, find_column, parse_series, row_times
from pylomrf.sensing.sheets import read_table
from pylomrf.streaming.lines import Line

CONTEXT_ROWS = 20  # earlier rows that new ones are read with, since one row does not show what its columns hold


@dataclass
class Position:
    """What must be remembered of a table to read on in it."""

    preamble: list[str]  # the lines up to and including the header
    layout: dict[str, Any]
    clock: bool
    numbered: bool  # there are no times, so rows are counted
    start: float | None = None  # the time of the first reading
    latest: float | None = None  # of any row
    context: list[str] = field(default_factory=list)
    clock_change: list[str] = field(default_factory=list)  # the rows on both sides of the last change of UTC offset
    offset: float | None = None


def opening(lines: Sequence[Line], layout: Layout, name: str) -> tuple[Series, Position]:
    """The first lines as a series, without the rows that cannot be read."""
    texts, first_error = [text for _, text in lines], None
    for _ in range(len(texts) // 4 + 2):
        source = Source(name, "\n".join(texts) + "\n")
        try:
            series = parse_series(source, layout)
        except InputError as error:
            first_error = first_error or error
            if not (place := re.match(rf"{re.escape(name)}:(\d+): ", error.message)) or int(place[1]) > len(texts):
                break
            texts[int(place[1]) - 1] = ""
            continue
        header = read_table(source, series.layout.decimal, None)[0].index[0] - 1
        usual = layout.usual.date_order if layout.usual else None
        settled = replace(series.layout, date_order=series.layout.date_order or usual, usual=None)
        return series, Position(texts[:header], asdict(settled), series.clock, series.numbered)
    raise first_error or InputError(f"{name}: there are no readings")


class LiveTable:
    """Rows come out as columns of numbers: the time, its UTC offset, and a reading for each calibrated sensor."""

    def __init__(self, position: Position, calibration: Calibration, max_jump: int):
        self.position, self._calibration, self._max_jump = position, calibration, max_jump
        self.skipped: deque[tuple[Line, str]] = deque()  # each with its reason
        self._layout = Layout(**position.layout)
        self.restart()
        self.repeats = 0  # rows that came again after a restart

    def restart(self) -> None:
        """From here until a new row comes, the feed may be starting over."""
        self.catching_up = self.position.latest is not None and not self.position.numbered

    def points(self, times: Floats) -> Floats:
        """The time point of each time."""
        if self.position.start is None:
            return np.zeros_like(times)
        return np.maximum(np.floor((times - self.position.start) / self._calibration.step + 0.5), 0)

    def rows(self, lines: Sequence[Line]) -> Floats:
        """The rows that can be read, and that are neither late nor too far ahead."""
        known = {*self.position.preamble}
        filled = [line for line in lines if line[1].lstrip("\ufeff") not in known and re.search(r"\w", line[1])]
        return np.concatenate([np.empty((0, 2 + len(self._calibration.sensors))), *self._taken(filled)])

    def is_row(self, text: str) -> bool:
        try:
            return bool(np.isfinite(self._parsed([text])[0, 0]))
        except InputError:
            return False

    def _taken(self, lines: Sequence[Line]) -> Iterator[Floats]:
        if not lines:
            return
        try:
            rows = self._parsed([text for _, text in lines])
        except InputError as error:
            if len(lines) == 1:
                self.skipped.append((lines[0], re.sub(r"^(:\d+)?: ", "", error.message)))
            else:
                yield from self._taken(lines[: len(lines) // 2])
                yield from self._taken(lines[len(lines) // 2 :])
            return
        yield rows[[self._take(line, row) for line, row in zip(lines, rows.tolist(), strict=True)]]

    def _take(self, line: Line, row: list[float]) -> bool:
        position, (time, offset, *readings) = self.position, row
        if math.isnan(time):
            if position.latest is not None:  # above the first row, it is a note or the units
                self.skipped.append((line, "this is no row of readings"))
            return False
        if position.latest is not None:
            if self.catching_up and (time < position.latest or line[1] in position.context):
                self.repeats += 1
                return False
            before, point = self.points(np.array([position.latest, time])).tolist()
            if point < before or point - before > self._max_jump:
                ahead = f"this is more than {self._max_jump:,} steps ahead; if that is right, raise --max-jump"
                self.skipped.append((line, "this comes late: its time point has closed" if point < before else ahead))
                return False
        self.catching_up = False
        if position.start is None and not all(map(math.isnan, readings)):
            position.start = time
        if not math.isnan(offset) and offset != position.offset:
            position.clock_change, position.offset = [*position.context[-1:], line[1]], offset
        position.latest = time if position.latest is None else max(time, position.latest)
        position.context.append(line[1])
        # All the rows of the latest time stay, so that a feed that starts over is recognised in long format too.
        del position.context[: -CONTEXT_ROWS - len(readings)]
        return True

    def _parsed(self, texts: list[str]) -> Floats:
        position, layout = self.position, self._layout
        earlier = [*(text for text in position.clock_change if text not in position.context), *position.context]
        source = Source("", "\n".join([position.preamble[-1], *earlier, *texts]) + "\n")
        frame, decimal = read_table(source, layout.decimal, None)
        if len(frame) != len(earlier) + len(texts):
            raise InputError("this is no row of readings")
        rows = np.full((len(frame), 2 + len(self._calibration.sensors)), np.nan)
        if position.numbered:
            rows[:, 0] = np.arange(len(frame)) - len(earlier) + (0 if position.latest is None else position.latest + 1)
            times: list[str] = []
        else:
            times, time = row_times(frame, replace(layout, timezone=None), _mistake)
            if not times or time.dated != self._calibration.dated:
                raise InputError("this row has no time like those of the others")
            time = self._in_zone(time, layout.timezone) if layout.timezone else time
            rows[:, 0], rows[:, 1] = time.seconds, np.nan if time.offsets is None else time.offsets
        timed = np.isfinite(rows[:, 0])
        columns = self._columns(frame[timed].drop(columns=[*times, *layout.ignore]), decimal)
        for place, sensor in enumerate(self._calibration.sensors, 2):
            if (name := _named(sensor.column, list(columns))) is not None:
                rows[timed, place] = columns[name]
        return rows[len(earlier) :]

    def _in_zone(self, time: stamps.Times, zone: str) -> stamps.Times:
        """Rows that share a time stamp count as one, or they would pass for the clocks going back."""
        if time.offsets is not None or (self._calibration.step >= 3600 and not self._layout.keys):
            return stamps.in_zone(time, zone, _mistake)
        fresh = np.diff(time.seconds, prepend=np.nan) != 0
        found, owners = stamps.in_zone(time._replace(seconds=time.seconds[fresh]), zone, _mistake), fresh.cumsum() - 1
        return found._replace(
            seconds=found.seconds[owners], offsets=None if found.offsets is None else found.offsets[owners]
        )

    def _columns(self, frame: pd.DataFrame, decimal: str | None) -> dict[str, Floats]:
        layout, names = self._layout, [name for name in frame if name not in self._layout.keys]
        sensors = [sensor.column for sensor in self._calibration.sensors]
        if not layout.keys:
            names = list(filter(None, (_named(sensor, names) for sensor in sensors)))
        else:  # a sensor's name ends in that of its column, unless there is just a column of values
            ends = tuple(f" {sensor.partition('@')[0]}" for sensor in sensors)
            named = [name for name in names if any(end.endswith(f" {name}") for end in ends)]
            names = [name for name in names if cells.VALUE_NAME.fullmatch(name)] or named
        columns = {}
        for name in names:
            if (values := cells.readings(frame[name], decimal, layout.missing, _mistake)) is None:
                raise InputError(f"{name} does not hold a number")
            columns[name] = values
        return widened(frame[list(layout.keys)], columns, np.arange(len(frame))) if layout.keys else columns


def _mistake(row: int, message: str) -> InputError:
    return InputError(message)


def _named(wanted: str, names: list[str]) -> str | None:
    """In long format, a sensor has no column until it reports."""
    try:
        return find_column(wanted, names)
    except InputError:
        return None

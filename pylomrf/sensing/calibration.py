"""What extraction must know about a recording: estimated once, then applied to any readings."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pylomrf.arrays import Floats
from pylomrf.errors import InputError, Source
from pylomrf.files import StrPath, read_source, write_text
from pylomrf.formats.lexical import constant_advice, is_constant
from pylomrf.sensing.levels import MAX_LEVELS, cut_points, level_words
from pylomrf.sensing.naming import ALWAYS_NUMERICAL, Role, sensor_roles
from pylomrf.sensing.series import Layout, Series, as_series
from pylomrf.sensing.shapeoids import BINARY_SHAPES, NUMERICAL_SHAPES, Pattern, Shape, noise_floor
from pylomrf.sensing.trends import Trend

FORMAT, VERSION = "pylomrf-calibration", 1
DEFAULT_LOCATION = "LocationA"
MAX_TIME_POINTS = 20_000_000
LATENESS = 1.25  # a reading is overdue after so many of its sensor's intervals


@dataclass(frozen=True)
class Sensor:
    column: str
    type: str
    location: str
    binary: bool
    floor: float  # numerical: the largest negligible change; binary: the level between off and on
    interval: float | None  # between its readings; None if it reports changes only
    levels: tuple[float, ...] = ()  # rising cut points for level events
    trends: tuple[Trend, ...] = ()

    def __post_init__(self) -> None:
        if not (isinstance(self.column, str) and re.fullmatch(r"[A-Z][A-Za-z0-9]*", self.type)):
            raise InputError(f"a sensor's type is a capital and then letters and digits, unlike {self.type!r}")
        if not is_constant(self.location):
            raise InputError(f"the location {constant_advice(self.location)}")
        if not (
            (self.binary or self.floor >= 0) and math.isfinite(self.floor) and 0 <= (self.interval or 0) < math.inf
        ):
            raise InputError(f"the noise floor and the interval of {self.column} must not be negative")
        if list(self.levels) != sorted(set(filter(math.isfinite, self.levels))):
            raise InputError(f"the levels of {self.column} must rise")

    @property
    def shapes(self) -> tuple[Shape, ...]:
        return BINARY_SHAPES if self.binary else NUMERICAL_SHAPES

    @property
    def words(self) -> list[str]:
        """How the name of each of its events begins: Flat, UpwardAngle, Above1, Rise1Over8."""
        trends = [word for trend in self.trends for word in trend.limits]
        return [*(shape.word for shape in self.shapes), *level_words(self.levels), *trends]


@dataclass(frozen=True)
class Calibration:
    """Everything that extraction estimates from data. Under a given one, no event depends on a later reading."""

    step: float  # between time points: in seconds, or in the unit of a numerical time column
    sensors: tuple[Sensor, ...]
    pattern: Pattern
    layout: Layout  # how the recording was read
    dated: bool

    def __post_init__(self) -> None:
        if not 0 < self.step < math.inf:
            raise InputError("the step must be positive")
        if not self.sensors:
            raise InputError("no column is left to take shapes from")
        if len({(sensor.type, sensor.location) for sensor in self.sensors}) < len(self.sensors):
            raise InputError("two sensors have the same type and location")

    @property
    def history(self) -> int:
        """How many time points, up to and including its own, an event can depend on."""
        return max([self.pattern.history, *(trend.span + 1 for sensor in self.sensors for trend in sensor.trends)])

    def text(self) -> str:
        """As JSON, with a format name and a version."""
        fields = asdict(self)
        del fields["layout"]["usual"]
        return json.dumps({"format": FORMAT, "version": VERSION, **fields}, indent=2, ensure_ascii=False) + "\n"

    def save(self, path: StrPath) -> None:
        write_text(path, self.text())

    @staticmethod
    def load(path: StrPath) -> Calibration:
        return Calibration.parse(read_source(path))

    @staticmethod
    def parse(source: Source) -> Calibration:
        path = source.name
        try:
            fields = json.loads(source.text)
            if fields.pop("format") != FORMAT:
                raise InputError("this is not a calibration file")
            if (version := fields.pop("version")) != VERSION:
                raise InputError(f"this calibration has version {version!r}, and this pylomrf reads version {VERSION}")
            sensors = tuple(map(_sensor, fields.pop("sensors")))
            pattern, layout = Pattern(**fields.pop("pattern")), Layout(**_frozen(fields.pop("layout")))
            return Calibration(sensors=sensors, pattern=pattern, layout=layout, **fields)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}:{error.lineno}: this is not a calibration file: {error.msg}") from None
        except InputError as error:
            raise InputError(f"{path}: {error.message}") from None
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"{path}: an entry of this calibration is missing or wrong: {error}") from None


def calibration_path(theory: StrPath) -> Path:
    """Where a theory's calibration is kept: model.mln.calibration.json beside model.mln."""
    return Path(f"{theory}.calibration.json")


def calibrate(
    data: Any,
    *,
    sensors: Mapping[str, str] | None = None,
    location: str = DEFAULT_LOCATION,
    step: float | str | None = None,
    max_gap: float | str | None = None,
    window: int = Pattern.window,
    segments: int | None = None,
    alphabet: int = Pattern.alphabet,
    floor: float | Mapping[str, float] | None = None,
    levels: int = 0,
    exclude: Iterable[str] = (),
    types: Iterable[str] = (),
) -> Calibration:
    """Estimate the time step and each sensor's kind and noise floor.

    `sensors` maps a column to `TYPE[@LOCATION][:binary|:numerical]`; other columns are described by their name,
    with the type spelt as in `types` if it is there. `step` and `max_gap` are numbers, or texts such as "5min".
    `floor` is in the sensors' units: one for all, or one for each column named. `exclude` names columns to leave out.
    `levels` is the number of cut points for level events, which are set at each numerical sensor's quantiles.
    """
    if not 0 <= levels <= MAX_LEVELS:
        raise InputError(f"a sensor takes 0 to {MAX_LEVELS} levels, not {levels}")
    series = as_series(data)
    pattern = Pattern(window, min(Pattern.segments, window) if segments is None else segments, alphabet)
    excluded = {series.name(name) for name in ([exclude] if isinstance(exclude, str) else exclude)}
    columns = {name: values for name, values in series.columns.items() if name not in excluded}
    described = {series.name(name): role for name, role in (sensors or {}).items()}
    roles = sensor_roles(list(columns), described, location, {kind.casefold(): kind for kind in types})
    given = floor if isinstance(floor, Mapping) else {} if floor is None else dict.fromkeys(columns, floor)
    floors = {series.name(name): value for name, value in given.items()}
    if not all(0 <= value < math.inf for value in floors.values()):
        raise InputError("a noise floor must not be negative")

    binary = {name: _is_binary(values, roles[name]) for name, values in columns.items()}
    reported = {name: series.times[np.isfinite(values)] for name, values in columns.items()}
    regular = [name for name in columns if not (binary[name] and _changes_only(series.times, columns[name]))]
    if step is None:
        step = min(filter(None, (_usual_gap(reported[name]) for name in regular)), default=None)
        step = step or min(_gaps(series.times).tolist(), default=1.0)
    step = series.duration(step)
    intervals: dict[str, float | None] = dict.fromkeys(columns)
    for name in regular:
        intervals[name] = _interval(reported[name]) if max_gap is None else series.duration(max_gap) / LATENESS
    found = []
    for name, values in columns.items():
        if binary[name]:
            low, high = float(np.nanmin(values)), float(np.nanmax(values))
            level = (low + high) / 2 if low < high else 0.5
        elif (level := floors.get(name, -1)) < 0:
            level = noise_floor(on_grid(series, values, series.times[0], step, intervals[name]), pattern)
        cuts = cut_points(values, levels) if not binary[name] else (level,) * bool(levels)
        found.append(Sensor(name, roles[name].type, roles[name].location, binary[name], level, intervals[name], cuts))
    return Calibration(step, tuple(found), pattern, replace(series.layout, usual=None), series.dated)


def time_points(times: Floats, start: float, step: float) -> Any:
    """The nearest time point to each time."""
    points = np.floor((times - start) / step + 0.5)
    if len(points) and points[-1] >= MAX_TIME_POINTS:
        raise InputError(
            f"the readings span {points[-1]:,.0f} steps of {step:g}, and the limit is {MAX_TIME_POINTS:,}; "
            "look for a stray time stamp, or give a longer --step"
        )
    return points.astype(np.int64)


def on_grid(
    series: Series, values: Floats, start: float, step: float, interval: float | None, latest: bool = False
) -> Floats:
    """The mean, or latest, reading of each time point. A reading stands until the next is overdue; then comes NaN."""
    points = time_points(series.times, start, step)
    length = max(int(points[-1]) + 1, 0)
    known = np.isfinite(values) & (points >= 0)
    points, values, times = points[known], values[known], series.times[known]
    if not len(points):
        return np.full(length, np.nan)
    last = np.searchsorted(points, np.arange(length), side="right") - 1
    if not latest:
        values = np.bincount(points, values)[points] / np.bincount(points)[points]
    age = start + step * np.arange(length) - times[last]
    patience = math.inf if interval is None else LATENESS * max(interval, step) - step / 2
    return np.where((last >= 0) & (age < patience), values[last], np.nan)


def schedule(times: Floats) -> float:
    """The interval that these times keep to, or 0 if they keep to none."""
    return _usual_gap(times) if _steady(_gaps(times)) else 0.0


def _sensor(fields: Mapping[str, Any]) -> Sensor:
    trends = [Trend(**_frozen(trend)) for trend in fields.get("trends", ())]
    return Sensor(**_frozen({**fields, "trends": trends}))


def _frozen(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}


def _is_binary(values: Floats, role: Role) -> bool:
    """Off and on, as 0/1, 0/3.3, -1/1 or 1/2, or any two levels far apart that keep alternating."""
    if role.kind or role.type in ALWAYS_NUMERICAL:
        return role.kind == "binary"
    known = values[np.isfinite(values)]
    low, high = known.min(), known.max()
    if ((known > low) & (known < high)).any():
        return False
    alternating = high - low >= max(abs(low), abs(high)) / 2 and np.count_nonzero(np.diff(known)) >= 4
    return bool(low == 0 or (low, high) in ((-1, 1), (1, 1), (1, 2)) or alternating)


def _changes_only(times: Floats, values: Floats) -> bool:
    """Whether a binary sensor reports when it switches, and not at set times."""
    known = np.isfinite(values)
    unscheduled = known.sum() < len(values) / 2 or not _steady(_gaps(times[known]))
    return bool(unscheduled and np.count_nonzero(np.diff(values[known])) >= 0.8 * (known.sum() - 1))


def _interval(times: Floats) -> float:
    """How long a sensor usually stays silent. One without a schedule is allowed nearly its longest silence."""
    gaps, usual = _gaps(times), _usual_gap(times)
    return usual if _steady(gaps) else float(f"{min(np.quantile(gaps, 0.99), 10 * usual):.3g}")


def _gaps(times: Floats) -> Floats:
    gaps = np.diff(times)
    return gaps[gaps > 0]


def _on_schedule(gaps: Floats) -> Floats:
    middle = np.quantile(gaps, 0.5, method="lower")
    return gaps[np.abs(gaps - middle) <= middle / 2]


def _steady(gaps: Floats) -> bool:
    return not len(gaps) or len(_on_schedule(gaps)) >= 0.7 * len(gaps)


def _usual_gap(times: Floats) -> float:
    if not len(gaps := _gaps(times)):
        return 0.0
    mean = _on_schedule(gaps).mean()  # jitter cancels out in the mean
    return float(f"{mean:.2g}" if abs(float(f"{mean:.2g}") / mean - 1) < 1e-3 else f"{mean:.6g}")

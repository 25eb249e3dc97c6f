"""What extraction must know about a recording: estimated once, then applied to any readings."""

from __future__ import annotations

import json
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pylomrf.arrays import Floats
from pylomrf.errors import InputError
from pylomrf.files import StrPath, read_source, write_text
from pylomrf.formats.lexical import constant_advice, is_constant
from pylomrf.sensing.levels import MAX_LEVELS, cut_points, level_words
from pylomrf.sensing.series import Layout, Series, as_series
from pylomrf.sensing.shapeoids import BINARY_SHAPES, NUMERICAL_SHAPES, Pattern, Shape, noise_floor
from pylomrf.sensing.trends import Trend

FORMAT, VERSION = "pylomrf-calibration", 1
DEFAULT_LOCATION = "LocationA"
TYPE_SPELLINGS = {
    "Temp": "temp|temperature",
    "Humidity": "humidity|hum|rh|relativehumidity|relhumidity",
    "Pressure": "pressure|airpressure",
    "AirQuality": "airquality|iaq",
    "Mic": "mic|microphone|sound|noise",
    "CO2": "co2",
}

_ROLE = re.compile(r"([^@:]*)(?:@([^:]+))?(?::(binary|numerical))?")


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
        source = read_source(path)
        try:
            fields = json.loads(source.text)
            if fields.pop("format") != FORMAT:
                raise InputError("this is not a calibration file")
            if (version := fields.pop("version")) != VERSION:
                raise InputError(f"this calibration has version {version}, and this pylomrf reads version {VERSION}")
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
    """Where a theory's calibration is kept: model.calibration.json beside model.mln."""
    return Path(theory).with_suffix(".calibration.json")


def calibrate(
    data: Any,
    *,
    sensors: Mapping[str, str] | None = None,
    location: str = DEFAULT_LOCATION,
    step: float | None = None,
    window: int = Pattern.window,
    segments: int | None = None,
    alphabet: int = Pattern.alphabet,
    floor: float | Mapping[str, float] | None = None,
    levels: int = 0,
    exclude: Iterable[str] = (),
) -> Calibration:
    """Estimate the time step and each sensor's kind and noise floor.

    `sensors` maps a column to `TYPE[@LOCATION][:binary|:numerical]`; other columns take their type from their name.
    `floor` is in the sensors' units: one for all, or one for each column named. `exclude` names columns to leave out.
    `levels` is the number of cut points for level events, which are set at each numerical sensor's quantiles.
    """
    if not 0 <= levels <= MAX_LEVELS:
        raise InputError(f"a sensor takes 0 to {MAX_LEVELS} levels, not {levels}")
    series = as_series(data)
    pattern = Pattern(window, min(Pattern.segments, window) if segments is None else segments, alphabet)
    excluded = {series.name(name) for name in exclude}
    columns = {name: values for name, values in series.columns.items() if name not in excluded}
    roles = _roles(list(columns), {series.name(name): role for name, role in (sensors or {}).items()}, location)
    given = floor if isinstance(floor, Mapping) else {} if floor is None else dict.fromkeys(columns, floor)
    floors = {series.name(name): value for name, value in given.items()}
    if not all(0 <= value < math.inf for value in floors.values()) or not (step is None or 0 < step < math.inf):
        raise InputError("the step must be positive, and a noise floor must not be negative")

    binary = {name: roles[name][2] == "binary" if roles[name][2] else _two_valued(columns[name]) for name in columns}
    intervals = {name: _interval(series.times, values, binary[name]) for name, values in columns.items()}
    step = step or min(filter(None, intervals.values()), default=None) or _usual_gap(series.times) or 1.0
    found = []
    for name, values in columns.items():
        if binary[name]:
            low, high = float(np.nanmin(values)), float(np.nanmax(values))
            level = (low + high) / 2 if low < high else 0.5
        elif (level := floors.get(name, -1)) < 0:
            level = noise_floor(on_grid(series, values, series.times[0], step, intervals[name]), pattern)
        cuts = cut_points(values, levels) if not binary[name] else (level,) * bool(levels)
        found.append(Sensor(name, roles[name][0], roles[name][1], binary[name], level, intervals[name], cuts))
    return Calibration(step, tuple(found), pattern, replace(series.layout, usual=None), series.dated)


MAX_TIME_POINTS = 20_000_000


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
    patience = math.inf if interval is None else 1.25 * max(interval, step) - step / 2
    return np.where((last >= 0) & (age < patience), values[last], np.nan)


def type_name(column: str) -> str:
    """A column's name as part of an event's: letters and digits only, without its unit."""
    bare = re.split(r"[,(\[]|__", column)[0] if re.match(r"\W*\w", column) and column[0] not in ",([" else column
    plain = unicodedata.normalize("NFKD", bare).encode("ascii", "ignore").decode()
    name = "".join(word[0].upper() + word[1:] for word in re.findall(r"[A-Za-z0-9]+", plain))[:60]
    usual = (kind for kind, spellings in TYPE_SPELLINGS.items() if re.fullmatch(f"(?:{spellings})[cf]?", name.lower()))
    return next(usual, name if name[:1].isalpha() else f"Sensor{name}")


def _sensor(fields: Mapping[str, Any]) -> Sensor:
    trends = [Trend(**_frozen(trend)) for trend in fields.get("trends", ())]
    return Sensor(**_frozen({**fields, "trends": trends}))


def _frozen(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}


def _roles(columns: list[str], given: Mapping[str, str], location: str) -> dict[str, tuple[str, str, str | None]]:
    """Each column's type, location and stated kind. No two share both type and location."""
    roles: dict[str, tuple[str, str, str | None]] = {}
    owners: dict[tuple[str, str], str] = {}
    for column in sorted(columns, key=lambda name: (name not in given, name)):
        match = _ROLE.fullmatch(given.get(column, ""))
        if not match or not re.fullmatch(r"([A-Za-z][A-Za-z0-9]*)?", match[1]):
            wanted = "TYPE[@LOCATION][:binary|:numerical], where the type is a letter and then letters and digits"
            raise InputError(f"{given[column]!r} does not describe a sensor; write {wanted}")
        kind = base = match[1][:1].upper() + match[1][1:] or type_name(column)
        if not is_constant(place := match[2] or location):
            raise InputError(f"the location {constant_advice(place)}")
        count = 1
        while other := owners.get((kind, place)):
            if match[1]:
                raise InputError(f"{other} and {column} are both {kind}@{place}; give each its own location")
            count += 1
            kind = f"{base}{count}"
        owners[kind, place], roles[column] = column, (kind, place, match[3])
    return roles


def _two_valued(values: Floats) -> bool:
    """Off and on, as 0/1, 0/255, -1/1 or 1/2; a thermometer that shows only 20 and 21 is still numerical."""
    low, high = np.nanmin(values), np.nanmax(values)
    return bool(low in (-1, 0, 1) and high % 1 == 0 and not ((values > low) & (values < high)).any())


def _interval(times: Floats, values: Floats, binary: bool) -> float | None:
    known = np.isfinite(values)
    if binary and known.sum() < len(values) / 2 and np.count_nonzero(np.diff(values[known])) >= 0.8 * (known.sum() - 1):
        return None
    return _usual_gap(times[known]) or (None if binary else 0.0)


def _usual_gap(times: Floats) -> float:
    gaps = np.diff(times)
    if not len(gaps := gaps[gaps > 0]):
        return 0.0
    middle = np.quantile(gaps, 0.5, method="lower")
    mean = gaps[np.abs(gaps - middle) <= middle / 2].mean()  # jitter cancels out in the mean
    return float(f"{mean:.2g}" if abs(float(f"{mean:.2g}") / mean - 1) < 1e-3 else f"{mean:.6g}")

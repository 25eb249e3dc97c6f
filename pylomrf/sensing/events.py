"""Shapeoids as evidence, in the paper's naming."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pylomrf.arrays import Bools, Floats, Ints, joined
from pylomrf.errors import InputError, listing, plural, warn
from pylomrf.evidence import Evidence, FunctionValue, Table
from pylomrf.files import StrPath, write_text
from pylomrf.formats.db import evidence_text
from pylomrf.logic.syntax import Signature, Variable, atoms_in
from pylomrf.model import Model
from pylomrf.sensing.calibration import Calibration, Sensor, calibrate, on_grid, time_points
from pylomrf.sensing.levels import LEVEL_WORD, level_marks
from pylomrf.sensing.scores import runs
from pylomrf.sensing.series import Layout, Series, as_series
from pylomrf.sensing.shapeoids import Shape, Shapes, binary_shapes, numerical_shapes, onsets, without_idle_flats
from pylomrf.sensing.trends import TREND_WORD, trend_marks

HAPPENS, HOLDS_AT = Signature("Happens", 2), Signature("HoldsAt", 2)

Wanted = Callable[[str, str], bool]  # whether to keep the events of a word and a sensor type

_SHAPES = {shape.word: shape for shape in Shape if shape}
_EVENT_NAME = re.compile(rf"({'|'.join(_SHAPES)}|{LEVEL_WORD}|{TREND_WORD})_?([A-Z][A-Za-z0-9]*)(_.*)?")


@dataclass(frozen=True, eq=False)
class Events:
    """The shapeoids of a recording. Time point t stands for `start + t * calibration.step`."""

    series: Series
    calibration: Calibration
    start: float
    values: tuple[Floats, ...]  # for each sensor, its reading at each time point; NaN in a gap
    shapes: tuple[Shapes, ...]  # for each sensor, its Shape at each time point

    @property
    def times(self) -> Floats:
        """The time of each time point."""
        return self.start + self.calibration.step * np.arange(len(self.shapes[0]))

    @property
    def stamps(self) -> Floats:
        """When each time point's events can be known: at its time, or at its last reading if that comes later."""
        stamps = self.times
        np.maximum.at(stamps, self.points, self.series.times)
        return stamps

    @property
    def points(self) -> Ints:
        """The time point of each row of the series."""
        return np.maximum(time_points(self.series.times, self.start, self.calibration.step), 0)

    @property
    def locations(self) -> list[str]:
        return list(dict.fromkeys(sensor.location for sensor in self.calibration.sensors))

    def __len__(self) -> int:
        return sum(len(points) for _, points in self.occurrences())

    def onsets(self) -> Events:
        """Only the start of each change, and the FLAT before it."""
        return replace(self, shapes=tuple(map(onsets, self.shapes)))

    def without_idle_flats(self) -> Events:
        """Every change, but a FLAT only just before one."""
        return replace(self, shapes=tuple(map(without_idle_flats, self.shapes)))

    def name(self, sensor: Sensor, word: Shape | str) -> str:
        """The constant for an event, such as DownwardAngle_Temp or Above1_Temp."""
        return self._mapping(word if isinstance(word, str) else word.word, sensor.type, sensor.location).result

    def occurrences(self, wanted: Wanted | None = None) -> Iterator[tuple[str, Ints]]:
        """Each event that can happen, with the time points at which it does."""
        for sensor, values, shapes in zip(self.calibration.sensors, self.values, self.shapes, strict=True):
            for word in sensor.words:
                if wanted is None or wanted(word, sensor.type):
                    yield self.name(sensor, word), np.flatnonzero(_marks(sensor, values, shapes, word))

    def frame(self) -> pd.DataFrame:
        """A row for each event: its time point, time and name."""
        names, events, points = self._rows()
        times = self.series.index(self.stamps[points])
        return pd.DataFrame({"point": points, "time": times, "event": np.array(names)[events]})

    def evidence(
        self,
        model: Model | None = None,
        background: Evidence | None = None,
        fluents: Iterable[str] = (),
        lean: bool = False,
    ) -> Evidence:
        """Function mappings, any `background`, and the `Happens` facts.

        With a model, the mappings are those of its event and fluent functions. Without, they cover every sensor
        type at every location, and the functions named in `fluents`. Level events that the model has no use
        for are left out; if `lean`, so are such shapes.
        """
        names, events, points, true = self._facts(wanted_by(model, lean) if model else None)
        cells = np.stack([events, len(names) + points], axis=1, dtype=np.int32)
        table = Table(cells, true.astype(float), np.arange(len(cells)))
        facts = Evidence([*names, *map(str, range(len(self.shapes[0])))], {HAPPENS: table})
        return Evidence.join([self.preamble(model, background, fluents), facts])

    def text(self, model: Model | None = None, background: Evidence | None = None, fluents: Iterable[str] = ()) -> str:
        """An evidence file, whose first line relates time points to time stamps."""
        unit = " s" if self.series.dated or self.series.clock else ""
        heading = f"// Time point t is {self.series.stamps(self.times[:1])[0]} + t * {self.calibration.step:g}{unit}.\n"
        # Straight from the columns: a year has millions of facts, too many to make an object of each.
        names, events, points, true = self._facts(wanted_by(model, lean=False) if model else None)
        starts = np.array([[f"{sign}{HAPPENS.name}({name}, " for name in names] for sign in ("!", "")], dtype=object)
        ends = np.array([f"{point})\n" for point in range(len(self.shapes[0]))], dtype=object)
        pieces = np.stack([starts[true.astype(int), events], ends[points]], axis=1)
        return heading + evidence_text(self.preamble(model, background, fluents)) + "".join(pieces.flat)

    def save(self, path: StrPath, model: Model | None = None) -> None:
        write_text(path, self.text(model))

    def summary(self) -> str:
        step = f"{self.calibration.step:g}{' s' * (self.series.dated or self.series.clock)}"
        lines = [f"{plural(len(self), 'event')} at {plural(len(self.shapes[0]), 'time point')}, {step} apart"]
        for sensor, shapes in zip(self.calibration.sensors, self.shapes, strict=True):
            kind = "binary" if sensor.binary else f"noise floor {sensor.floor:.3g}"
            changes = plural(int((onsets(shapes) > Shape.FLAT).sum()), "change")
            lines.append(f"  {sensor.column!r} is {sensor.type}@{sensor.location}: {kind}, {changes}")
        if self.series.skipped:
            lines.append(f"  no readings in {listing(map(repr, self.series.skipped))}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Events: {plural(len(self), 'event')} of {plural(len(self.shapes), 'sensor')}>"

    def _rows(self, wanted: Wanted | None = None) -> tuple[list[str], Ints, Ints]:
        """The events' names; and in time order, each occurrence's event and time point."""
        occurrences = dict(sorted(self.occurrences(wanted), key=lambda pair: pair[0]))
        names, found = list(occurrences), list(occurrences.values())
        points = joined(found)
        order = np.argsort(points, kind="stable")
        return names, np.repeat(np.arange(len(names)), list(map(len, found)))[order], points[order]

    def _facts(self, wanted: Wanted | None) -> tuple[list[str], Ints, Ints, Bools]:
        """As `_rows`, with whether each is true.

        The time domain is made of the points that facts mention, so a point without events gets a false fact.
        """
        names, events, points = self._rows(wanted)
        silent = np.flatnonzero(np.bincount(points, minlength=len(self.shapes[0])) == 0)
        places = np.searchsorted(points, silent)
        true = np.insert(np.ones(len(points), dtype=bool), places, False)
        names = names or [self.name(self.calibration.sensors[0], Shape.FLAT)]
        return names, np.insert(events, places, 0), np.insert(points, places, silent), true

    def preamble(self, model: Model | None, background: Evidence | None, fluents: Iterable[str]) -> Evidence:
        background = background or Evidence()
        mappings = self._all_mappings(fluents) if model is None else self._model_mappings(model, background)
        return Evidence.join([Evidence.of(mappings), background])

    def _mapping(self, word: str, kind: str, location: str) -> FunctionValue:
        suffix = "" if self.locations == [location] else f"_{location}"
        return FunctionValue(f"{word}_{kind}{suffix}", f"{word[0].lower()}{word[1:]}{kind}", (location,))

    def _all_mappings(self, fluents: Iterable[str]) -> list[FunctionValue]:
        kinds = sorted({(sensor.type, word) for sensor in self.calibration.sensors for word in sensor.words})
        mappings = [self._mapping(word, kind, place) for place in self.locations for kind, word in kinds]
        for function in fluents:
            if not re.fullmatch(r"[a-z][A-Za-z0-9_]*", function):
                raise InputError(f"{function!r} is not the name of a function, such as openedWindow")
            mappings += [_fluent_mapping(function, (place,)) for place in self.locations]
        return mappings

    def _model_mappings(self, model: Model, background: Evidence) -> list[FunctionValue]:
        """Absent sensors are mapped too, since a term without a value would leave its rule's head unconstrained."""
        theory = model.theory
        if missing := [signature for signature in (HAPPENS, HOLDS_AT) if signature not in theory.predicates]:
            raise InputError(f"the theory does not declare {listing(missing)}; see kb/event-calculus.mln")
        event_type, fluent_type = theory.predicates[HAPPENS][0], theory.predicates[HOLDS_AT][0]
        present = [m for m in self._all_mappings(()) if Signature(m.function, 1) in theory.functions]
        seen = Evidence.join([Evidence.of(present), background])
        domains = model.database(seen, [str(HOLDS_AT)]).domains
        mappings = []
        for signature, function in theory.functions.items():
            if signature in background.mappings:
                continue
            shapeoid = event_kind(signature.name)
            for places in product(*(domains[name].names or self.locations for name in function.arguments)):
                if function.result == event_type and shapeoid and len(places) == 1:
                    mappings.append(self._mapping(*shapeoid, places[0]))
                elif function.result == fluent_type:
                    mappings.append(_fluent_mapping(signature.name, places))
        return mappings


def extract(data: Any, calibration: Calibration | None = None, start: float | None = None, **settings: Any) -> Events:
    """The shapeoids of a CSV file, data frame or arrays. Without a calibration, `settings` go to `calibrate`.

    `start` is the time of time point 0, by default that of the first reading.
    """
    if calibration and settings:
        raise InputError(f"a calibration already fixes {listing(settings)}")
    series = as_series(data, Layout(usual=calibration.layout) if calibration else None)
    calibration = calibration or calibrate(series, **settings)
    if series.dated != calibration.dated:
        sides = ["the calibration's recording", "this series"][:: 1 if calibration.dated else -1]
        raise InputError(f"{sides[0]} has dates and {sides[1]} has none, so their steps cannot be compared")
    columns = [_readings(series, sensor) for sensor in calibration.sensors]
    if start is None:
        start = float(series.times[np.isfinite(columns).any(axis=0).argmax()])
    values, shapes = [], []
    for sensor, column in zip(calibration.sensors, columns, strict=True):
        grid = on_grid(series, column, start, calibration.step, sensor.interval, latest=sensor.binary)
        values.append(grid)
        if sensor.binary:
            shapes.append(binary_shapes(np.where(np.isnan(grid), np.nan, grid > sensor.floor)))
        else:
            shapes.append(numerical_shapes(grid, calibration.pattern, sensor.floor))
    _warn_of_gaps(calibration, values, shapes)
    return Events(series, calibration, start, tuple(values), tuple(shapes))


def event_kind(name: str) -> tuple[str, str] | None:
    """The word and the sensor type in an event's constant or function: ("Flat", "Temp") for flatTemp."""
    match = _EVENT_NAME.fullmatch(name[:1].upper() + name[1:])
    return (match[1], match[2]) if match else None


def events_in(model: Model) -> set[tuple[str, str] | None]:
    """The kinds of event that the sentences speak of. None stands for a variable, or a name of the user's own."""
    atoms = (atom for sentence in model.theory.sentences for atom in atoms_in(sentence.formula))
    terms = [atom.args[0] for atom in atoms if atom.signature == HAPPENS]
    return {None if isinstance(term, Variable) else event_kind(term.name) for term in terms}


def types_in(model: Model) -> set[str]:
    """The sensor types that the sentences speak of."""
    return {kind for _, kind in filter(None, events_in(model))}


def _warn_of_gaps(calibration: Calibration, values: list[Floats], shapes: list[Shapes]) -> None:
    """One missed reading costs a whole window, so a few of them can hide most shapes."""
    window, blank, patchy = calibration.pattern.window, [], []
    for sensor, grid, found in zip(calibration.sensors, values, shapes, strict=True):
        lengths = np.diff(runs(np.isfinite(grid))).ravel()
        if not found.any():
            blank.append(sensor.column)
        elif not sensor.binary and np.minimum(lengths[1:], window - 1).sum() > max(lengths.sum() / 4, 2 * window):
            patchy.append(sensor.column)
    need = f"{window} time points in a row without a gap; try a shorter --window, or a longer --step or --max-gap"
    if blank:
        warn(f"no shape was found in {listing(blank)}: that takes {need}")
    if patchy:
        warn(f"gaps leave over a quarter of {listing(patchy)} without a shape: that takes {need}")


def _marks(sensor: Sensor, values: Floats, shapes: Shapes, word: str) -> Bools:
    if word in _SHAPES:
        return shapes == _SHAPES[word]
    if re.fullmatch(TREND_WORD, word):
        return trend_marks(values, sensor.trends, word)
    return level_marks(values, sensor.levels, word)


def wanted_by(model: Model, lean: bool) -> Wanted:
    used = events_in(model)
    return lambda word, kind: None in used or (word, kind) in used or (word in _SHAPES and not lean)


def _readings(series: Series, sensor: Sensor) -> Floats:
    if sensor.column in series.skipped:  # it has not reported yet
        return np.full(len(series), np.nan)
    return series.columns[series.name(sensor.column)]


def _fluent_mapping(function: str, places: tuple[str, ...]) -> FunctionValue:
    return FunctionValue("_".join([function[0].upper() + function[1:], *places]), function, places)

"""The whole pipeline: readings, shapeoids, Event Calculus, and a probability for each row."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pylomrf.arrays import Floats
from pylomrf.errors import InputError, listing, warn
from pylomrf.evidence import Evidence
from pylomrf.files import StrPath, write_text
from pylomrf.formats.results import probability_text
from pylomrf.formats.tables import safe_cell
from pylomrf.inference.results import Result
from pylomrf.inference.solve import marginals
from pylomrf.model import Model
from pylomrf.sensing.calibration import Calibration, calibration_path
from pylomrf.sensing.events import HAPPENS, HOLDS_AT, Events, events_in, extract, types_in
from pylomrf.sensing.levels import LEVEL_WORD
from pylomrf.sensing.trends import TREND_WORD


@dataclass(frozen=True, eq=False)
class Detection:
    events: Events
    result: Result
    probabilities: dict[str, Floats]  # for each fluent, at each row of the series

    def frame(self) -> pd.DataFrame:
        """A row for each time stamp and a column for each fluent."""
        return pd.DataFrame(self.probabilities, index=self.events.series.index())

    def text(self) -> str:
        """The same as CSV."""
        out = io.StringIO()
        writer = csv.writer(out, lineterminator="\n")
        writer.writerow(["time", *map(safe_cell, self.probabilities)])
        writer.writerows(zip(self.events.series.stamps(), *map(_cells, self.probabilities.values()), strict=True))
        return out.getvalue()

    def save(self, path: StrPath) -> None:
        write_text(path, self.text())


def detect(
    model: Model | StrPath,
    data: Any,
    calibration: Calibration | None = None,
    background: Evidence | None = None,
    **engine: Any,
) -> Detection:
    """The probability of each fluent at each row of `data`: a CSV file, a data frame, arrays, or extracted Events.

    Without a `calibration`, the one saved beside the theory is used, or else one is estimated from `data`.
    `background` is further evidence, such as where the sensors are. `engine` goes to `marginals`.
    """
    model = model if isinstance(model, Model) else Model.load(model)
    if isinstance(data, Events):
        events = data
    elif calibration := calibration or saved_calibration(model):
        events = extract(data, calibration)
    else:
        events = extract(data, types=types_in(model))
    evidence = events.evidence(model, background, lean=True)
    check_sensors(model, events)
    result = marginals(model.ground(evidence, query=[str(HOLDS_AT)], cwa=[str(HAPPENS)]), **engine)
    values, (fluents, times) = result.grid(str(HOLDS_AT))
    if not fluents:
        raise InputError("the theory has no fluent: declare one, or a function such as fluent openedWindow(location)")
    values = values[:, times.index("0") + events.points]
    probabilities = dict(zip(fluents, values, strict=True))
    if background and (given := background.facts.get(HOLDS_AT)):
        for (fluent, time), value in zip(given.cells.tolist(), given.values.tolist(), strict=True):
            if value in (0, 1) and background.constants[time].isdigit():
                probabilities[background.constants[fluent]][events.points == int(background.constants[time])] = value
    return Detection(events, result, probabilities)


def calibration_file(model: Model) -> Path | None:
    """The calibration file beside the model's own file, if there is one."""
    return next((path for path in map(calibration_path, model.theory.files[:1]) if path.is_file()), None)


def saved_calibration(model: Model) -> Calibration | None:
    return Calibration.load(path) if (path := calibration_file(model)) else None


def check_sensors(model: Model, events: Events) -> None:
    """Object when the rules speak of sensor types that no column has."""
    used = sorted(filter(None, events_in(model)))
    wanted = types_in(model)
    present = {sensor.type for sensor in events.calibration.sensors}
    if missing := sorted(wanted - present):
        advice = f"the columns give {listing(sorted(present), 12)}; name a type with --sensor COLUMN={missing[0]}"
        if not wanted & present:
            raise InputError(f"the rules need sensors of type {listing(missing)}, but {advice}")
        warn(f"the rules on {listing(missing)} cannot fire: {advice}")
    possible = {(word, sensor.type) for sensor in events.calibration.sensors for word in sensor.words}
    absent = [(word, kind) for word, kind in used if kind in present and (word, kind) not in possible]
    if trends := [f"{word}_{kind}" for word, kind in absent if re.fullmatch(TREND_WORD, word)]:
        advice = "keep the .calibration.json file that fit wrote beside the theory, or name it with --calibration"
        raise InputError(f"the rules need the trend events {listing(trends)}; {advice}")
    if levels := [f"{word}_{kind}" for word, kind in absent if re.fullmatch(LEVEL_WORD, word)]:
        advice = "give the calibration that was saved with the theory, with --calibration, or set --levels"
        raise InputError(f"the rules need the level events {listing(levels)}; {advice}")
    if absent:
        names = listing(f"{word}_{kind}" for word, kind in absent)
        advice = "say which a column is with --sensor COLUMN=:binary or COLUMN=:numerical"
        warn(f"{names} cannot happen: binary sensors have hops, and numerical ones angles and horns; {advice}")


def _cells(values: Floats) -> list[str]:
    distinct, inverse = np.unique(values.round(7), return_inverse=True)
    return np.array([probability_text(value) for value in distinct.tolist()], dtype=object)[inverse].tolist()

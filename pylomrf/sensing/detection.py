"""The whole pipeline: readings, shapeoids, Event Calculus, and a probability for each row."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pylomrf.arrays import Floats
from pylomrf.checking.slips import ground_with_warnings
from pylomrf.errors import InputError
from pylomrf.evidence import Evidence
from pylomrf.files import StrPath, write_text
from pylomrf.formats.results import probability_text
from pylomrf.formats.tables import csv_text, safe_cell
from pylomrf.inference.results import Result
from pylomrf.inference.settings import Engine
from pylomrf.inference.solve import marginals
from pylomrf.model import EvidenceLike, Model, as_evidence
from pylomrf.sensing.calibration import Calibration, calibration_path
from pylomrf.sensing.events import HAPPENS, HOLDS_AT, Events, extract, types_in
from pylomrf.sensing.needs import check_background, check_sensors, flats_only_precede_changes

NO_FLUENT = "the theory has no fluent: declare one, or a function such as fluent openedWindow(location)"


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
        rows = zip(self.events.series.stamps(), *map(_cells, self.probabilities.values()), strict=True)
        return heading(self.probabilities) + "\n".join(map(",".join, rows)) + "\n"  # times and numbers need no quotes

    def save(self, path: StrPath) -> None:
        write_text(path, self.text())


def detect(
    model: Model | StrPath,
    data: Any,
    calibration: Calibration | None = None,
    background: EvidenceLike | StrPath = None,
    *,
    engine: Engine = "auto",
    seed: int = 0,
    samples: int | None = None,
    **settings: Any,
) -> Detection:
    """The probability of each fluent at each row of `data`: a CSV file, a data frame, arrays, or extracted Events.

    Without a `calibration`, the one saved beside the theory is used, or else `calibrate` estimates one from `data`
    with `settings`. `background` is further evidence, such as where the sensors are.
    """
    model, background = loaded(model, background)
    if isinstance(data, Events):
        if calibration or settings:
            raise InputError("these events are already extracted, so they take no calibration and no settings")
        events = data
    elif calibration := calibration or saved_calibration(model):
        events = extract(data, calibration, **settings)
    else:
        events = extract(data, **{"types": types_in(model), **settings})
    # Most events are flats, and the paper's kind of rule reads very few of them.
    sparse = HAPPENS not in background.facts and flats_only_precede_changes(model)
    evidence = (events.without_idle_flats() if sparse else events).evidence(model, background, lean=True)
    check_sensors(model, events)
    check_background(model, events, background)
    network = ground_with_warnings(model, evidence, query=[str(HOLDS_AT)], cwa=[str(HAPPENS)])
    result = marginals(network, engine, seed=seed, samples=samples)
    values, (fluents, times) = result.grid(str(HOLDS_AT))
    if not fluents:
        raise InputError(NO_FLUENT)
    values = values[:, times.index("0") + events.points]
    probabilities = dict(zip(fluents, values, strict=True))
    if given := background.facts.get(HOLDS_AT):
        for (fluent, time), value in zip(given.cells.tolist(), given.values.tolist(), strict=True):
            if value in (0, 1) and background.constants[time].isdigit():
                probabilities[background.constants[fluent]][events.points == int(background.constants[time])] = value
    return Detection(events, result, probabilities)


def loaded(model: Model | StrPath, background: EvidenceLike | StrPath) -> tuple[Model, Evidence]:
    model = model if isinstance(model, Model) else Model.load(model)
    return model, model.read_evidence(background) if isinstance(background, str | PathLike) else as_evidence(background)


def heading(fluents: Iterable[str]) -> str:
    """The first line of the CSV of probabilities."""
    return csv_text([["time", *map(safe_cell, fluents)]])


def calibration_file(model: Model) -> Path | None:
    """The calibration file beside the model's own file, if there is one."""
    return next((path for path in map(calibration_path, model.theory.files[:1]) if path.is_file()), None)


def saved_calibration(model: Model) -> Calibration | None:
    return Calibration.load(path) if (path := calibration_file(model)) else None


def _cells(values: Floats) -> list[str]:
    distinct, inverse = np.unique(values.round(7), return_inverse=True)
    return np.array([probability_text(value) for value in distinct.tolist()], dtype=object)[inverse].tolist()

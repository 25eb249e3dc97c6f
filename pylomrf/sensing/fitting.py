"""From a labelled series to Event Calculus rules with learned weights.

fitted = pylomrf.fit("train.csv", "Occupancy", ignore=["Light"])
fitted.save("model.mln")
detection = fitted.detect("test.csv")
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from typing import Any

import numpy as np

from pylomrf.arrays import Bools, Floats
from pylomrf.errors import InputError, plural, warn
from pylomrf.files import StrPath, replacing
from pylomrf.formats.lexical import constant_advice, is_constant
from pylomrf.learning.threads import one_blas_thread
from pylomrf.model import Model
from pylomrf.sensing.calibration import (
    DEFAULT_LOCATION,
    Calibration,
    Sensor,
    calibrate,
    calibration_path,
    on_grid,
    time_points,
)
from pylomrf.sensing.detection import Detection, detect
from pylomrf.sensing.events import Events, extract
from pylomrf.sensing.levels import MAX_LEVELS, cut_points
from pylomrf.sensing.naming import sensor_roles
from pylomrf.sensing.rulebook import EFFECTS, FittedRule, meaning, rulebook
from pylomrf.sensing.scores import Confusion, Evaluation, Track
from pylomrf.sensing.series import Layout, Series, as_series, find_column
from pylomrf.sensing.transitions import FOLDS, Firings, Transitions, cross_validate, penalties
from pylomrf.sensing.trends import MAX_SPAN, Trend

LEVELS = 5
LEVEL_COST = 4.0  # levels drift with the season and the sensor, so their rules must earn more than others
SPANS = (1, 4, 16, 64)
FEW_CHANGES = 6
LOGGED_CHANGES = 0.75  # labels are a log of changes if so many of them differ from the one before
FEWEST_LABELS = 4 * FOLDS


@dataclass(frozen=True, eq=False)
class Fitted:
    """A theory, and the calibration that gives its events their meaning. str() gives the theory's text."""

    text: str = field(repr=False)
    calibration: Calibration = field(repr=False)
    fluent: str
    rules: tuple[FittedRule, ...] = field(repr=False)
    proposed: int
    penalty: float
    held_out: Confusion  # at threshold 0.5, each fold being predicted from the others

    @cached_property
    def model(self) -> Model:
        return Model.parse(self.text)

    def detect(self, data: Any) -> Detection:
        return detect(self.model, data, self.calibration)

    def save(self, path: StrPath, calibration: StrPath | None = None) -> None:
        """Write the theory, and the calibration: by default beside it, where `detect` looks."""
        with replacing(calibration or calibration_path(path)) as second:
            second.write(self.calibration.text())
            second.flush()  # neither file is replaced unless both can be written
            with replacing(path) as first:
                first.write(self.text)

    def summary(self) -> str:
        scores = self.held_out
        return (
            f"{self.fluent}: kept {len(self.rules)} of {plural(self.proposed, 'rule')} at penalty {self.penalty:g}\n"
            f"on held-out stretches of the training data: F1 {scores.f1:.2f}, precision {scores.precision:.2f}, "
            f"recall {scores.recall:.2f} at threshold 0.5"
        )

    def __str__(self) -> str:
        return self.text


@one_blas_thread()
def fit(
    data: Any,
    label: str,
    *,
    ignore: Iterable[str] = (),
    fluent: str | None = None,
    calibration: Calibration | None = None,
    levels: int | None = None,
    spans: Sequence[int] | None = None,
    penalty: float | None = None,
) -> Fitted:
    """Learn rules that tell from the other columns of a CSV file, data frame or arrays when `label` is 0.5 or more.

    A `calibration` from `calibrate` sets the step, the sensors and their shapes. `levels` is the number of cut points
    for level events, and `spans` the time points over which trends are taken. A higher `penalty` keeps fewer rules;
    by default cross-validation picks it.
    """
    if not (penalty is None or 0 < penalty < inf) or not 0 <= (levels or 0) <= MAX_LEVELS:
        raise InputError(f"the penalty must be positive, and a sensor takes 0 to {MAX_LEVELS} levels")
    ignored = (ignore,) if isinstance(ignore, str) else tuple(ignore)
    series = as_series(data, Layout(ignore=ignored))
    column = label_column(series, label)
    if not is_constant(fluent := fluent or sensor_roles([column], {}, DEFAULT_LOCATION, {})[column].type):
        raise InputError(f"the fluent {constant_advice(fluent)}")
    left_out = {column, *(series.name(name) for name in ignored if series is data)}
    calibration = calibration or calibrate(series, exclude=left_out)
    sensors = tuple(sensor for sensor in calibration.sensors if sensor.column not in {*left_out, *series.layout.ignore})
    events = extract(series, replace(calibration, sensors=sensors))
    truth, labelled = _labels(events, column)
    spans = _spans(truth[labelled]) if spans is None else sorted(set(map(int, spans)))
    events = _with_levels_and_trends(events, LEVELS if levels is None else levels, spans)

    proposals = [(sensor, word) for sensor in events.calibration.sensors for word in sensor.words]
    firings = Firings.of(_tables(events))
    shares = firings.totals(labelled.astype(float)) / labelled.sum()
    costs = np.where((shares > 0) & (shares < 1), [_cost(*proposal) for proposal in proposals], inf)
    task = Transitions(firings, truth, labelled, costs)
    trial = cross_validate(task, penalties(task) if penalty is None else [penalty])
    weights = task.pruned(trial.penalty)

    rules = []
    for (event, effect), worth in zip(np.argwhere(weights[1:] > 0).tolist(), task.worths(weights), strict=True):
        sensor, word = proposals[event]
        name, words = events.name(sensor, word), meaning(sensor, word, events.calibration)
        weight = round(float(weights[1 + event, effect]), 3)
        rules.append(FittedRule(EFFECTS[effect], name, weight, words, float(shares[event]), worth / task.changes))
    rules.sort(key=lambda rule: (rule.effect, -rule.worth))
    times = np.flatnonzero(np.isfinite(trial.probabilities))
    held_out = Evaluation((Track(fluent, range(len(times)), trial.probabilities[times], truth[times]),), 0.5).confusion
    _warn_if_weak(task, trial.error, column)
    text = rulebook(fluent, column, rules, weights[0], task.prior, events.calibration)
    proposed = len(EFFECTS) * int(np.isfinite(costs).sum())
    return Fitted(text, events.calibration, fluent, tuple(rules), proposed, trial.penalty, held_out)


def label_column(series: Series, label: str) -> str:
    column = find_column(label, [*series.columns, *series.skipped, *series.layout.ignore])
    if column in series.layout.ignore:
        raise InputError(f"{column} is the label, so it cannot be ignored")
    if column in series.skipped:
        raise InputError(f"{column} holds no labels; write them as 0 and 1, false and true, or off and on")
    return column


def _labels(events: Events, column: str) -> tuple[Bools, Bools]:
    """The truth at each time point, and where it is known.

    A label stands for as long as a binary reading would. An empty cell ends it, unless the labels are a log of changes.
    """
    series, step = events.series, events.calibration.step
    values = series.columns[column]
    if (outside := (values < 0) | (values > 1)).any():
        row = int(outside.argmax())
        found = f"{column} is {values[row]:g} at {series.stamps(series.times[[row]])[0]}"
        raise InputError(f"labels must lie from 0 to 1, but {found}")
    values = np.where(np.isnan(values), np.nan, values >= 0.5)
    (source,) = calibrate(replace(series, columns={column: values}), step=step).sensors
    grid = on_grid(series, values, events.start, step, source.interval, latest=True)
    truth, labelled = grid == 1, np.isfinite(grid)
    given = np.isfinite(values)
    if not series.layout.keys and np.count_nonzero(np.diff(values[given])) < LOGGED_CHANGES * (given.sum() - 1):
        filled = on_grid(series, given.astype(float), events.start, step, None, latest=True) == 1
        labelled &= filled | np.isin(np.arange(len(grid)), time_points(series.times[given], events.start, step))
    if labelled.sum() < FEWEST_LABELS:
        raise InputError(f"{column} labels {plural(int(labelled.sum()), 'time point')}; fitting needs {FEWEST_LABELS}")
    if truth[labelled].all() or not truth.any():
        hint = "; an empty cell is unknown, not false" * bool(truth.any() and np.isnan(values).any())
        raise InputError(f"{column} is {'always' if truth.any() else 'never'} true, so there is nothing to learn{hint}")
    return truth, labelled


def _spans(truth: Bools) -> list[int]:
    """Longer spans join the usual ones where readings come very fast for how slowly the label changes."""
    spans, stretch = list(SPANS), len(truth) / (1 + np.count_nonzero(np.diff(truth)))
    while 4 * spans[-1] <= min(stretch / 8, MAX_SPAN):
        spans.append(4 * spans[-1])
    return spans


def _with_levels_and_trends(events: Events, levels: int, spans: Sequence[int]) -> Events:
    def extended(sensor: Sensor, values: Floats) -> Sensor:
        trends = tuple(trend for span in spans if (trend := Trend.of(values, span)).cuts)
        return replace(sensor, levels=(sensor.floor,) if sensor.binary else cut_points(values, levels), trends=trends)

    sensors = tuple(map(extended, events.calibration.sensors, events.values))
    return replace(events, calibration=replace(events.calibration, sensors=sensors))


def _cost(sensor: Sensor, word: str) -> float:
    if word.startswith("Level"):  # a band is what an Above and a Below rule say together
        return inf
    return LEVEL_COST if word.startswith(("Above", "Below")) and not sensor.binary else 1.0


def _tables(events: Events) -> Iterator[Bools]:
    """For each sensor, which of its events happen at each time point."""
    occurrences = events.occurrences()
    for sensor, values in zip(events.calibration.sensors, events.values, strict=True):
        table = np.zeros((len(values), len(sensor.words)), dtype=bool)
        for marks in table.T:
            marks[next(occurrences)[1]] = True
        yield table


def _warn_if_weak(task: Transitions, error: float, column: str) -> None:
    if task.changes < FEW_CHANGES:
        warn(f"{column} changes only {plural(task.changes, 'time')}: too few to trust the rules or their score")
    elif error >= task.prior * (1 - task.prior):
        warn(f"on held-out stretches the rules predict {column} no better than a constant does")

"""Lines up a result with the truth, whichever forms the two come in."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pylomrf import progress
from pylomrf.arrays import Floats
from pylomrf.errors import InputError, listing, plural, suggestion, warn
from pylomrf.evidence import Evidence, Fact
from pylomrf.files import StrPath, read_source
from pylomrf.formats.db import parse_evidence
from pylomrf.formats.lexical import without_comments
from pylomrf.formats.results import Answers, parse_result
from pylomrf.formats.tables import table_format
from pylomrf.inference.results import Result
from pylomrf.network.atoms import split_atom
from pylomrf.sensing.calibration import calibrate, schedule, time_points
from pylomrf.sensing.detection import Detection
from pylomrf.sensing.events import HOLDS_AT
from pylomrf.sensing.scores import DEFAULT_THRESHOLD, Evaluation, Track
from pylomrf.sensing.series import Layout, Series, as_series, parse_series

_ATOM_LINE = re.compile(r"\s*(?:[-+.,0-9eE]+\s+|\w+\s*=\s*|[!?]\s*)?\w+\s*\([^()\n]*\)[ \t]*[-+.,0-9eE]*[ \t]*(?:\n|$)")
_END_NAME = re.compile(r"(?i)(end|stop|finish|until|to|duration)([ _]?(time|date|at|[(\[].*))?$")


class Timelines(dict[tuple[str, str], dict[int, float]]):
    """For a predicate and a fluent, the value at each time point."""


def evaluate(
    result: Any,
    truth: Any,
    threshold: float = DEFAULT_THRESHOLD,
    tolerance: int = 0,
    *,
    fluent: str | None = None,
    label: str | None = None,
    layout: Layout | None = None,
    step: float | str | None = None,
) -> Evaluation:
    """Score a result, a detection, a file, a data frame or an array against the truth.

    The truth is ground atoms, of which those not listed are false, or a series whose column `label` is at least 0.5
    where the fluent holds. `layout` is how to read that series, and `step` the time between its time points.
    """
    found, wanted = (
        _loaded(result, layout and Layout(usual=replace(layout, time=None)), is_truth=False),
        _loaded(truth, layout, is_truth=True),
    )
    if isinstance(found, Series) and isinstance(wanted, Timelines) and not (found.dated or (found.times % 1).any()):
        points = found.times.astype(int).tolist()
        lines = {name: dict(zip(points, values.tolist(), strict=True)) for name, values in found.columns.items()}
        found = Timelines({(HOLDS_AT.name, name): line for name, line in lines.items()})
    if isinstance(found, Timelines) and isinstance(wanted, Timelines):
        return Evaluation(_atom_tracks(found, wanted, fluent), threshold, tolerance)
    if not isinstance(wanted, Series):
        raise InputError("a result by time stamps needs the truth as a table, with a time column and a label column")
    return Evaluation(tuple(_table_tracks(found, wanted, fluent, label, step)), threshold, tolerance)


def load_truth(path: StrPath) -> Timelines | Series:
    """Read the truth once, to evaluate several results against it."""
    return _loaded(path, None, is_truth=True)


def _loaded(data: Any, layout: Layout | None, is_truth: bool) -> Timelines | Series:
    if isinstance(data, Timelines):
        return data
    if isinstance(data, str | os.PathLike):
        source = read_source(data)
        if table_format(source):
            data = parse_result(source)
        elif _ATOM_LINE.match(without_comments(source)) or str(data).endswith((".db", ".result")):
            data = parse_evidence(source) if is_truth and not str(data).endswith(".result") else parse_result(source)
        else:
            return parse_series(source, layout)
    if isinstance(data, Detection):
        series = data.events.series
        return Series(series.times, data.probabilities, series.dated, series.offsets, clock=series.clock)
    if isinstance(data, Result):
        data = data.answers
    if isinstance(data, Answers):
        return _timelines(Fact(*split_atom(atom), value) for atom, value in data.as_dict().items())  # type: ignore[arg-type]
    if isinstance(data, Evidence):
        return _timelines(entry for entry in data if isinstance(entry, Fact))
    return as_series(data, layout)


def _timelines(facts: Iterable[Fact]) -> Timelines:
    """The last argument is the time if it is an integer. The others name the fluent."""
    lines: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
    for predicate, arguments, value in facts:
        timed = bool(arguments) and arguments[-1].removeprefix("-").isdecimal()
        name = ",".join(arguments[:-1] if timed else arguments) or predicate
        lines[predicate, name][int(arguments[-1]) if timed else 0] = math.nan if value is None else value
    return Timelines(lines)


def _arrays(points: Mapping[int, float]) -> tuple[Floats, Floats]:
    times, values = np.array(sorted(points.items()), dtype=float).T
    return times, values


def _chosen(names: list[str], fluent: str | None) -> list[str]:
    if not names:
        raise InputError("the result is empty")
    if fluent is not None and fluent not in names:
        raise InputError(f"the result has no fluent {fluent}{suggestion(fluent, names) or f', only {listing(names)}'}")
    return names if fluent is None else [fluent]


def _track(fluent: str, times: Any, values: Floats, labels: Floats) -> Track:
    if values.any() and not (values % 1).any() and (labels % 1).any():
        warn("the result has only 0 and 1, and the truth has fractions; check that the result comes first")
    return Track(fluent, times, values, labels >= 0.5)


def _atom_tracks(found: Timelines, wanted: Timelines, fluent: str | None) -> tuple[Track, ...]:
    names = _chosen([name for _, name in found], fluent)
    if wanted and not found.keys() & wanted.keys():
        sides = [listing(f"{predicate}({name})" for predicate, name in side) for side in (found, wanted)]
        raise InputError(f"the result is about {sides[0]}, but the truth is about {sides[1]}")
    shared = {predicate for predicate, _ in found} & {predicate for predicate, _ in wanted or found}
    if unscored := sorted({predicate for predicate, _ in found} - shared):
        progress.notice(f"The truth says nothing of {listing(unscored)}, so those atoms are not scored")
    if not wanted:
        warn("the truth has no atoms, so every atom counts as false")
    tracks, absent = [], 0
    for key in found | wanted:
        if key[0] not in shared or (fluent and key[1] not in names):
            continue
        answers, labels = found.get(key, {}), wanted.get(key, {})
        times = sorted(answers.keys() | {time for time, value in labels.items() if value >= 0.5})
        times = [time for time in times if not math.isnan(labels.get(time, 0))]
        absent += sum(time not in answers for time in times)
        values, truth = (np.array([side.get(time, 0.0) for time in times]) for side in (answers, labels))
        tracks.append(_track(key[1], times, values, truth))
    if absent:
        warn(f"the result lacks {plural(absent, 'true atom')}, which count as missed")
    return tuple(tracks)


def _table_tracks(
    found: Timelines | Series, truth: Series, fluent: str | None, label: str | None, step: float | str | None
) -> Iterator[Track]:
    if isinstance(found, Timelines):
        holds = {name: _arrays(points) for (predicate, name), points in found.items() if predicate == HOLDS_AT.name}
        columns = holds or {f"{predicate}({name})": _arrays(points) for (predicate, name), points in found.items()}
    elif truth.numbered and not np.array_equal(found.times, truth.times):
        rows = f"{plural(len(truth), 'label')} from row {truth.stamps()[0]}"
        raise InputError(
            f"the truth has no times, so its {rows} cannot be matched with "
            f"{plural(len(found), 'result')} from {found.stamps()[0]}; give it the result's times"
        )
    elif found.dated != truth.dated or (found.offsets is None) != (truth.offsets is None):
        kind = "dates" if found.dated != truth.dated else "UTC offsets (see --timezone)"
        raise InputError(f"only one of the result and the truth gives {kind}, so their times cannot be matched")
    else:
        columns = {name: (found.times, values) for name, values in found.columns.items()}
    for name, column in _pairs(_chosen(list(columns), fluent), truth, label):
        times, values = columns[name]
        if ((values < 0) | (values > 1)).any():
            raise InputError(f"{name} holds no probabilities; give the result first and the truth second")
        label_times, labels = truth.times, truth.columns[column]
        _check_labels(truth, column)
        if isinstance(found, Timelines):
            label_times = _as_time_points(truth, times, step)
        labels = _labels_at(times, label_times, labels)
        kept = np.isfinite(labels) & np.isfinite(values)
        if not kept.any():
            raise InputError("the result and the truth have no time in common")
        if not kept.all():
            warn(f"{name} is not scored in {plural(int((~kept).sum()), 'row')} without a label or a probability")
        stamps: Any = found.stamps(times[kept]) if isinstance(found, Series) else times[kept].astype(int)
        yield _track(name, stamps, values[kept], labels[kept])


def _check_labels(truth: Series, column: str) -> None:
    labels = truth.columns[column]
    if ((labels < 0) | (labels > 1)).any():
        raise InputError(f"the labels in {column} must lie from 0 to 1; choose the column with --label")
    if ends := list(filter(_END_NAME.match, [*truth.skipped, *truth.columns])):
        advice = "give a row for each change instead, with its time and the new label"
        raise InputError(f"the truth seems to list episodes, as it has the column {ends[0]}; {advice}")
    if np.isnan(labels).any() and not (labels < 0.5).any():
        raise InputError(
            f"{column} is never false: an empty cell is unknown, so write 0 where the fluent does not hold"
        )


def _as_time_points(truth: Series, wanted: Floats, step: float | str | None) -> Floats:
    """The rows' time points as `shapeoids` numbers them, unless the truth's times are time points themselves."""
    start = truth.times[np.isfinite(list(truth.columns.values())).any(axis=0).argmax()]
    points = time_points(truth.times, start, calibrate(truth, step=step).step)
    fits = wanted[0] == 0 and points[-1] == wanted[-1]
    if not (fits or truth.dated or truth.clock or step):
        return truth.times
    if not fits:
        advice = "give the --step that shapeoids used, or score the CSV of detect"
        raise InputError(
            f"the result has time points {wanted[0]:.0f} to {wanted[-1]:.0f}, the truth 0 to {points[-1]}; {advice}"
        )
    if start:
        progress.notice(f"Time point 0 is taken to be {truth.stamps(np.array([start]))[0]}")
    return points.astype(float)


def _pairs(fluents: list[str], truth: Series, label: str | None) -> list[tuple[str, str]]:
    """Each fluent to score, with its column of labels."""
    if label is None and (same := [(name, name) for name in fluents if name in truth.columns]):
        return same
    if len(fluents) > 1:
        raise InputError(f"the result has several fluents ({listing(fluents)}); choose one with --fluent")
    if label is not None:
        return [(fluents[0], truth.name(label))]
    candidates = [name for name, values in truth.columns.items() if _could_be_labels(values)] or list(truth.columns)
    if len(candidates) > 1:
        raise InputError(f"the labels could be in any of {listing(candidates, 12)}; choose the column with --label")
    if len(truth.columns) > 1:
        progress.notice(f"The labels are taken from {candidates[0]}")
    return [(fluents[0], candidates[0])]


def _could_be_labels(values: Floats) -> bool:
    return bool(np.nanmin(values) >= 0 and (0.5 <= np.nanmax(values) <= 1 or np.nanmax(values) == 0))


def _labels_at(times: Floats, label_times: Floats, labels: Floats) -> Floats:
    """A label stands until the truth's next row. Labels on a schedule leave out their gaps and what follows them."""
    known = np.isfinite(labels)
    logs_changes = 1 < known.sum() < len(times) / 2 and np.diff(labels[known]).astype(bool).mean() >= 0.5
    if logs_changes:
        label_times, labels = label_times[known], labels[known]
    elif len(times) == len(label_times) and np.allclose(times, label_times, rtol=0, atol=1e-6):
        return labels
    row = np.searchsorted(label_times, times + 1e-6, side="right") - 1
    valid = row >= 0
    if not logs_changes:
        valid &= times <= label_times[-1] + 1e-6
        if interval := schedule(label_times):
            on_time = np.diff(label_times, append=math.inf) <= 1.5 * interval
            valid &= on_time[row] | (times - label_times[row] < interval - 1e-6)
    return np.where(valid, labels[row], np.nan)

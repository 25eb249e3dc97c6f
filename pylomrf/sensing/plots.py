"""Figures of readings, shapeoids and probabilities. Each function returns a matplotlib Figure."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from pylomrf.arrays import Floats
from pylomrf.errors import warn
from pylomrf.figures import COLOURS
from pylomrf.sensing.calibration import Sensor
from pylomrf.sensing.detection import Detection
from pylomrf.sensing.events import Events
from pylomrf.sensing.scores import THRESHOLDS, Evaluation, runs
from pylomrf.sensing.series import Series
from pylomrf.sensing.shapeoids import Shape, Shapes, onsets

LINES = ("-", "--", "-.", ":")
MOST_SENSORS = 12
MOST_STRIPED = 3000  # time points; beyond this a shape is narrower than a pixel
FLAT_COLOUR = "0.85"
_MARKS = {
    Shape.UPWARD_ANGLE: ("^", COLOURS[1]),
    Shape.DOWNWARD_ANGLE: ("v", COLOURS[0]),
    Shape.UPWARD_HORN: ("D", COLOURS[4]),
    Shape.DOWNWARD_HORN: ("s", COLOURS[2]),
    Shape.UPWARD_HOP: ("P", COLOURS[3]),
    Shape.DOWNWARD_HOP: ("X", COLOURS[5]),
}


def plot_shapeoids(events: Events, title: str = "") -> Figure:
    """Each sensor's readings, with a marker where a change is first stamped, above a strip of the shapes."""
    figure, axes = _panels(_shown(events), title)
    _draw_sensors(figure, axes, events)
    return figure


def plot_detection(detection: Detection, title: str = "") -> Figure:
    """The readings and their shapeoids, above each fluent's probability."""
    figure, axes = _panels(_shown(detection.events) + 1, title)
    _draw_sensors(figure, axes, detection.events)
    times = _axis_times(detection.events.series, detection.events.series.times)
    for number, (fluent, values) in enumerate(detection.probabilities.items()):
        axes[-1].plot(times, values, drawstyle="steps-post", label=_literal(fluent), **_style(number))
    axes[-1].set(ylim=(-0.05, 1.05), yticks=(0, 0.5, 1), ylabel="Probability")
    axes[-1].legend(frameon=False, fontsize=9, ncols=2, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    return figure


def plot_f1(
    evaluations: Mapping[str, Evaluation], title: str = "", samples: Mapping[str, Sequence[Evaluation]] | None = None
) -> Figure:
    """F1 against the threshold. `samples` adds the mean and deviation of several runs of MC-SAT under each name."""
    figure, (axis,) = _panels(1, title, width=6.4, height=3.1)
    for number, (name, evaluation) in enumerate(evaluations.items()):
        style = _style(number)
        axis.plot(THRESHOLDS, [table.f1 for table in evaluation.sweep().values()], label=_literal(name), **style)
        if group := (samples or {}).get(name):
            scores = np.array([[table.f1 for table in run.sweep(THRESHOLDS[::5]).values()] for run in group])
            spread = scores.std(axis=0, ddof=1) if len(group) > 1 else None
            marks = {"fmt": "os^D"[number % 4], "ms": 4, "mfc": "white", "color": style["color"], "lw": 1}
            axis.errorbar(THRESHOLDS[::5], scores.mean(axis=0), spread, label=f"{_literal(name)}, MC-SAT", **marks)
    axis.axhline(evaluation.always_positive.f1, color="0.6", lw=0.8, label="Always yes", zorder=0)
    axis.axvline(evaluation.threshold, color="0.3", lw=0.8, ls=":", label=f"Threshold {evaluation.threshold:g}")
    axis.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1), xlabel="Threshold", ylabel="F1")
    figure.legend(frameon=False, fontsize=9, ncols=3, loc="outside lower center")
    return figure


def plot_probabilities(evaluations: Mapping[str, Evaluation], title: str = "", points: int | None = None) -> Figure:
    """A panel for each evaluation's first fluent: its probability over the first `points`, against the truth."""
    figure, axes = _panels(len(evaluations), title, height=1.6)
    for number, (axis, (name, evaluation)) in enumerate(zip(axes, evaluations.items(), strict=True)):
        track = evaluation.tracks[0]
        for count, (start, stop) in enumerate(runs(track.truth[:points])):
            axis.axvspan(start, stop, color="0.87", lw=0, label=None if count else "Truly holds")
        axis.plot(track.probabilities[:points], drawstyle="steps-post", color=_style(number)["color"], lw=1.2)
        axis.axhline(evaluation.threshold, color="0.3", lw=0.8, ls=":", label=f"Threshold {evaluation.threshold:g}")
        axis.set(ylim=(-0.05, 1.05), ylabel=f"{_literal(name)}\nProbability")
    axes[-1].set_xlabel("Time point")
    figure.legend(*axes[0].get_legend_handles_labels(), frameon=False, ncols=2, loc="outside lower center")
    return figure


def _shown(events: Events) -> int:
    if len(events.shapes) > MOST_SENSORS:
        warn(f"the figure shows only the first {MOST_SENSORS} of {len(events.shapes):,} sensors")
    return min(len(events.shapes), MOST_SENSORS)


def _panels(count: int, title: str, width: float = 8, height: float = 1.0) -> tuple[Figure, Any]:
    figure = Figure(figsize=(width, 0.9 + height * count), layout="constrained")
    axes = figure.subplots(count, sharex=True, squeeze=False)[:, 0]
    for axis in axes:
        axis.spines[["top", "right"]].set_visible(False)
        axis.margins(x=0)
    if title:
        figure.suptitle(_literal(title), fontsize=11)
    figure.align_ylabels()
    return figure, axes


def _draw_sensors(figure: Figure, axes: Any, events: Events) -> None:
    times = _axis_times(events.series, events.times)
    striped = 1 < len(times) <= MOST_STRIPED
    size, shown = 6 if striped else 2.5, set()
    for axis, sensor, values, shapes in zip(
        axes, events.calibration.sensors[:MOST_SENSORS], events.values, events.shapes, strict=False
    ):
        axis.plot(times, values, color="0.25", lw=0.8, drawstyle="steps-post" if sensor.binary else "default")
        axis.set_title(_caption(sensor), loc="left", fontsize=9, pad=2)
        axis.ticklabel_format(axis="y", useOffset=False)
        if sensor.binary and np.isfinite(values).any():
            axis.set_yticks([np.nanmin(values), np.nanmax(values)] if np.nanstd(values) else [np.nanmin(values)])
        if striped:
            _draw_strip(axis, times, shapes)
        starts = onsets(shapes)
        for shape, (marker, colour) in _MARKS.items():
            if (marked := starts == shape).any():
                axis.plot(times[marked], values[marked], marker, color=colour, ms=size)
                shown.add(shape)
    if events.series.dated or events.series.clock:
        axes[-1].xaxis.set_major_locator(locator := AutoDateLocator())
        axes[-1].xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=events.series.dated))
    axes[-1].set_xlabel("Time" if events.series.offsets is None else "Time (UTC)")
    keys: list[Any] = [
        Line2D([], [], marker=marker, color=colour, ls="", label=shape.name.replace("_", " ").capitalize())
        for shape, (marker, colour) in _MARKS.items()
        if shape in shown
    ]
    if striped:
        keys.append(Patch(color=FLAT_COLOUR, label="Flat"))
    if keys:
        figure.legend(handles=keys, frameon=False, ncols=min(len(keys), 4), loc="outside lower center", fontsize=9)


def _caption(sensor: Sensor) -> str:
    """The column's name, which often has the unit; or its type, if the default font lacks the name's script."""
    drawable = all(" " <= letter < "\u0530" for letter in sensor.column)
    return _literal(sensor.column[:90]) if drawable else f"{sensor.type}@{sensor.location}"


def _axis_times(series: Series, times: Floats) -> Floats:
    return date2num((times * 1e6).astype("datetime64[us]")) if series.dated or series.clock else times


def _draw_strip(axis: Any, times: Floats, shapes: Shapes) -> None:
    low, high = axis.get_ylim()
    axis.set_ylim(low - 0.2 * (high - low), high + 0.05 * (high - low))
    edges = np.append(times, times[-1])
    for shape, colour in [(Shape.FLAT, FLAT_COLOUR), *((shape, mark[1]) for shape, mark in _MARKS.items())]:
        spans = [(edges[start], edges[stop] - edges[start]) for start, stop in runs(shapes == shape)]
        axis.broken_barh(spans, (0.02, 0.09), color=colour, lw=0, transform=axis.get_xaxis_transform())


def _style(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "ls": LINES[number % len(LINES)], "lw": 1.4}


def _literal(text: str) -> str:
    """Keeps matplotlib from reading a name as mathematics."""
    return text.replace("$", r"\$")

"""Figures of readings, shapeoids and probabilities. Each function returns a matplotlib Figure."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pylomrf.figures import COLOURS
from pylomrf.sensing.detection import Detection
from pylomrf.sensing.events import Events
from pylomrf.sensing.scores import Evaluation, runs
from pylomrf.sensing.shapeoids import Shape, onsets

LINES = ("-", "--", "-.", ":")
MOST_SENSORS = 12
_MARKS = {
    Shape.UPWARD_ANGLE: ("^", COLOURS[1]),
    Shape.DOWNWARD_ANGLE: ("v", COLOURS[0]),
    Shape.UPWARD_HORN: ("D", COLOURS[4]),
    Shape.DOWNWARD_HORN: ("s", COLOURS[2]),
    Shape.UPWARD_HOP: ("P", COLOURS[3]),
    Shape.DOWNWARD_HOP: ("X", COLOURS[5]),
}


def plot_shapeoids(events: Events, title: str = "") -> Figure:
    """Each sensor's readings, with a marker where a change is first stamped."""
    figure, axes = _panels(min(len(events.shapes), MOST_SENSORS), title)
    _draw_sensors(figure, axes, events)
    return figure


def plot_detection(detection: Detection, title: str = "") -> Figure:
    """The readings and their shapeoids, above each fluent's probability."""
    figure, axes = _panels(min(len(detection.events.shapes), MOST_SENSORS) + 1, title)
    _draw_sensors(figure, axes, detection.events)
    times = detection.events.series.index().to_numpy(dtype="datetime64[us]" if detection.events.series.dated else float)
    for number, (fluent, values) in enumerate(detection.probabilities.items()):
        axes[-1].plot(times, values, drawstyle="steps-post", label=fluent, **_style(number))
    axes[-1].set(ylim=(-0.05, 1.05), ylabel="Probability")
    axes[-1].legend(frameon=False, fontsize=8, ncols=3, loc="lower left", bbox_to_anchor=(0, 0.95))
    return figure


def plot_f1(evaluations: Mapping[str, Sequence[Evaluation]], title: str = "") -> Figure:
    """F1 against the threshold. Several runs under one name give their mean and a band of one deviation."""
    figure, (axis,) = _panels(1, title, width=6, height=3.2)
    for number, (name, group) in enumerate(evaluations.items()):
        sweeps = [evaluation.sweep() for evaluation in group]
        scores = np.array([[table.f1 for table in sweep.values()] for sweep in sweeps])
        mean, style = scores.mean(axis=0), _style(number)
        axis.plot(list(sweeps[0]), mean, label=_literal(name), **style)
        if len(group) > 1:
            spread = scores.std(axis=0, ddof=1)
            axis.fill_between(list(sweeps[0]), mean - spread, mean + spread, color=style["color"], alpha=0.2, lw=0)
    axis.axvline(group[0].threshold, color="0.5", lw=0.8, ls=":")
    axis.set(xlim=(0, 1), ylim=(0, 1), xlabel="Threshold", ylabel="F1")
    axis.legend(frameon=False, fontsize=9, ncols=2, loc="lower left")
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


def _panels(count: int, title: str, width: float = 8, height: float = 1.15) -> tuple[Figure, Any]:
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
    dated = events.series.dated
    times = events.series.index(events.times).to_numpy(dtype="datetime64[us]" if dated else float)
    size, shown = 6 if len(times) < 2000 else 3, set()
    for axis, sensor, values, shapes in zip(
        axes, events.calibration.sensors[:MOST_SENSORS], events.values, events.shapes, strict=False
    ):
        axis.plot(times, values, color="0.25", lw=0.8, drawstyle="steps-post" if sensor.binary else "default")
        axis.set_ylabel(sensor.type[:20] + f"\n{sensor.location}" * (len(events.locations) > 1), fontsize=9)
        axis.ticklabel_format(axis="y", useOffset=False)
        starts = onsets(shapes)
        for shape, (marker, colour) in _MARKS.items():
            if (marked := starts == shape).any():
                axis.plot(times[marked], values[marked], marker, color=colour, ms=size)
                shown.add(shape)
    if dated:
        axes[-1].xaxis.set_major_formatter(ConciseDateFormatter(axes[-1].xaxis.get_major_locator()))
    axes[-1].set_xlabel("Time" if events.series.offsets is None else "Time (UTC)")
    keys = [
        Line2D([], [], marker=marker, color=colour, ls="", label=shape.name.replace("_", " ").capitalize())
        for shape, (marker, colour) in _MARKS.items()
        if shape in shown
    ]
    if keys:
        figure.legend(handles=keys, frameon=False, ncols=min(len(keys), 4), loc="outside lower center", fontsize=9)


def _style(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "ls": LINES[number % len(LINES)], "lw": 1.4}


def _literal(text: str) -> str:
    """Keeps matplotlib from reading a name as mathematics."""
    return text.replace("$", r"\$")

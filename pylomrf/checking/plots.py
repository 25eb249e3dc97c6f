"""The figure of a comparison."""

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from pylomrf.arrays import Floats
from pylomrf.checking.comparison import Comparison
from pylomrf.constants import natural_key
from pylomrf.figures import COLOURS

FEW_ATOMS = 60  # more are drawn as lines, and into a bitmap where the format has vectors
MOST_STEPS = 20_000


def plot_comparison(comparison: Comparison) -> Figure:
    """Both results and their difference along the atoms in natural order; for marginals, one against the other too."""
    keys = list(map(natural_key, comparison.atoms))
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=int)
    first, second = comparison.first[order], comparison.second[order]
    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False, "font.size": 9}):
        figure = Figure(figsize=(11, 4.6), layout="constrained")
        beside = [] if comparison.binary else ["scatter"]
        axes: dict[str, Axes] = figure.subplot_mosaic(
            [["values", *beside], ["gaps", *beside]],
            width_ratios=[2, 1][: 1 + len(beside)],
            height_ratios=[3, 2],
        )
        values, gaps = axes["values"], axes["gaps"]
        _draw(values, first, COLOURS[1], f"A: {_shortened(comparison.names[0])}", size=2.0)
        _draw(values, second, COLOURS[0], f"B: {_shortened(comparison.names[1])}", size=1.0)
        values.set(ylim=(-0.05, 1.05), ylabel="Truth value" if comparison.binary else "Probability")
        values.legend(frameon=False, ncols=2, loc="lower left", bbox_to_anchor=(0, 1))
        values.sharex(gaps)
        values.tick_params(labelbottom=False)

        _draw(gaps, first - second, "0.15", "", size=1.0)
        reach = 1.15 * max(comparison.largest, min(comparison.tolerance, 1), 1e-4)
        gaps.set(ylim=(-reach, reach), ylabel="A - B")
        _name_atoms(gaps, [comparison.atoms[row] for row in order.tolist()])
        if comparison.binary:
            values.set_yticks([0, 1])
            gaps.set_yticks([-1, 0, 1])
        else:
            gaps.axhspan(-comparison.tolerance, comparison.tolerance, color="0.88", zorder=0)
            _draw_scatter(axes["scatter"], comparison)
        figure.suptitle(comparison.verdict, x=0.01, horizontalalignment="left")
    return figure


def _draw(axis: Axes, values: Floats, colour: str, label: str, size: float) -> None:
    places = np.arange(len(values))
    if len(values) <= FEW_ATOMS:
        axis.plot(places, values, "o", color=colour, label=label, markersize=4 * size)
        return
    if len(values) > MOST_STEPS:  # a stretch narrower than a pixel shows only its extremes
        starts = np.linspace(0, len(values), MOST_STEPS // 2, endpoint=False).astype(int)
        extremes = [np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)]
        places, values = starts.repeat(2), np.column_stack(extremes).ravel()
    axis.plot(places, values, drawstyle="steps-mid", color=colour, label=label, linewidth=0.8 * size, rasterized=True)


def _name_atoms(axis: Axes, atoms: list[str]) -> None:
    def name(place: float, _: int) -> str:
        return _shortened(atoms[int(place)], 36) if 0 <= place < len(atoms) else ""

    axis.xaxis.set_major_locator(MaxNLocator(12, integer=True, min_n_ticks=1))
    axis.xaxis.set_major_formatter(FuncFormatter(name))
    axis.set_xticks([place for place in axis.get_xticks() if 0 <= place < len(atoms)])
    for label in axis.get_xticklabels():
        label.set(rotation=20, horizontalalignment="right", rotation_mode="anchor", fontsize=7)


def _draw_scatter(axis: Axes, comparison: Comparison) -> None:
    ends, tolerance = np.array([-0.1, 1.1]), comparison.tolerance
    axis.fill_between(ends, ends - tolerance, ends + tolerance, color="0.88", label=f"within {tolerance:g}")
    axis.axhline(comparison.threshold, color="0.5", linewidth=0.7, linestyle=":", label="threshold")
    axis.axvline(comparison.threshold, color="0.5", linewidth=0.7, linestyle=":")
    points = np.unique(comparison.second.round(3) + 1j * comparison.first.round(3))
    many = len(points) > FEW_ATOMS
    axis.plot(points.real, points.imag, "o", color="0.15", markersize=1.5 if many else 4, rasterized=many)
    axis.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xlabel="B", ylabel="A", aspect="equal")
    axis.legend(frameon=False, ncols=2, loc="lower left", bbox_to_anchor=(0, 1))


def _shortened(text: str, most: int = 45) -> str:
    return text if len(text) <= most else f"...{text[3 - most :]}"

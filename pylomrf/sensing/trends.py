"""Trend events: how far a reading has moved over the last few time points. They are our addition to the paper.

A shape says what kind of change took place, and is known half a window later. A trend says how large, and at once.
"""

import math
from dataclasses import dataclass

import numpy as np

from pylomrf.arrays import Bools, Floats
from pylomrf.errors import InputError

TREND_WORD = r"(?:Rise|Fall)\d+Over\d+"
SHARES = (0.5, 0.8, 0.95)  # of a recording's changes that stay within each cut point
MAX_SPAN = 10_000


@dataclass(frozen=True)
class Trend:
    """Rise2Over8 happens where a reading exceeds the one 8 time points earlier by more than the second cut point."""

    span: int
    cuts: tuple[float, ...]

    def __post_init__(self) -> None:
        if not (isinstance(self.span, int) and 1 <= self.span <= MAX_SPAN):
            raise InputError(f"a trend spans 1 to {MAX_SPAN:,} time points, not {self.span}")
        if list(self.cuts) != sorted({cut for cut in self.cuts if 0 <= cut < math.inf}):
            raise InputError("the cut points of a trend must rise, and must not be negative")

    @staticmethod
    def of(values: Floats, span: int) -> "Trend":
        """Cut points at quantiles of the sizes of the changes in evenly spaced readings."""
        sizes = np.abs(Trend(span, ()).changes(values))
        if not len(sizes := np.sort(sizes[np.isfinite(sizes)])):
            return Trend(span, ())
        # A sensor moves in ticks. A cut point on a tick would leave its events to rounding errors.
        blur = 1e-9 * np.nanmax(np.abs(values))
        lows = np.quantile(sizes, SHARES, method="lower") + blur
        places = np.unique(np.searchsorted(sizes, lows, side="right"))
        cuts = (_plain_between(sizes[at - 1] + blur / 4, sizes[at] - blur / 4) for at in places[places < len(sizes)])
        return Trend(span, tuple(sorted(set(cuts))))

    @property
    def limits(self) -> dict[str, float]:
        """Each event's word, and the change that must be passed: negative for a fall."""
        sides = ("Rise", 1), ("Fall", -1)
        return {f"{side}{n}Over{self.span}": sign * cut for side, sign in sides for n, cut in enumerate(self.cuts, 1)}

    def changes(self, values: Floats) -> Floats:
        """NaN where either reading is missing."""
        changes = np.full(len(values), np.nan)
        changes[self.span :] = values[self.span :] - values[: -self.span]
        return changes


def trend_marks(values: Floats, trends: tuple[Trend, ...], word: str) -> Bools:
    """Where the event happens."""
    trend = next(trend for trend in trends if word in trend.limits)
    changes, limit = trend.changes(values), trend.limits[word]
    return changes > limit if word.startswith("Rise") else changes < limit


def _plain_between(low: float, high: float) -> float:
    """A number with few digits strictly between two others."""
    middle = (low + high) / 2
    return next((x for digits in range(1, 17) if low < (x := float(f"{middle:.{digits}g}")) < high), float(middle))

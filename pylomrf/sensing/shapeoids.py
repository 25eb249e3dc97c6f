"""Shapes in evenly spaced readings. The shape at a time point depends on no later reading.

A rise is known to be an ANGLE only once it has failed to come back as a HORN. So the shape of a window is that of
its middle, judged with the help of its newer half, and is stamped at the window's end.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from pylomrf.arrays import Floats
from pylomrf.errors import InputError
from pylomrf.sensing.sax import letter_heights, paa, sax

Shapes = NDArray[np.int8]

NOISE_MARGIN = 7.0  # ten means of pure noise span this many deviations in about one window of 30,000
FADING = 0.25  # of the noise floor: between the halves of a window, about three deviations of pure noise
BLOCK_VALUES = 1 << 16
MAX_WINDOW = 10_000


class Shape(IntEnum):
    NONE = 0
    FLAT = 1
    UPWARD_ANGLE = 2
    DOWNWARD_ANGLE = 3
    UPWARD_HORN = 4
    DOWNWARD_HORN = 5
    UPWARD_HOP = 6
    DOWNWARD_HOP = 7

    @property
    def word(self) -> str:
        """As in an event's name: UpwardAngle."""
        return self.name.title().replace("_", "")


NUMERICAL_SHAPES = (Shape.FLAT, Shape.UPWARD_ANGLE, Shape.DOWNWARD_ANGLE, Shape.UPWARD_HORN, Shape.DOWNWARD_HORN)
BINARY_SHAPES = (Shape.FLAT, Shape.UPWARD_HOP, Shape.DOWNWARD_HOP)


@dataclass(frozen=True)
class Pattern:
    """How a window of time points becomes a SAX word."""

    window: int = 20
    segments: int = 10
    alphabet: int = 10

    def __post_init__(self) -> None:
        if not all(isinstance(size, int | np.integer) for size in (self.window, self.segments, self.alphabet)):
            raise InputError("the window, the segments and the alphabet are whole numbers")
        if not 6 <= self.window <= MAX_WINDOW:
            raise InputError(f"the window needs 6 to {MAX_WINDOW:,} time points, not {self.window}")
        if not 6 <= self.segments <= min(self.window, 100):
            raise InputError(f"this window needs 6 to {min(self.window, 100)} segments, not {self.segments}")
        if not 3 <= self.alphabet <= 26:
            raise InputError(f"the alphabet needs 3 to 26 letters, not {self.alphabet}")

    @property
    def history(self) -> int:
        """How many time points, up to and including its own, a shape can depend on."""
        return 3 * self.window


def noise_floor(values: ArrayLike, pattern: Pattern) -> float:
    """The largest change between segment means that noise or the sensor's resolution explains."""
    array = np.asarray(values, dtype=float)
    known = array[np.isfinite(array)]
    length = pattern.window // pattern.segments
    if len(known) <= 3 * length:
        return 0.0
    means = sliding_window_view(known, length).mean(axis=1)
    # Second differences ignore a steady trend, and their median ignores the shapes.
    bends = np.abs(means[2 * length :] - 2 * means[length:-length] + means[: -2 * length])
    live = bends[bends > 1e-9 * np.abs(known).max()]
    if len(live) > max(len(bends) / 4, 100):  # a light meter that reads 0 all night shows its noise by day
        bends = live
    deviation = float(np.median(bends)) / 0.6745 / np.sqrt(6)
    steps = np.abs(np.diff(known))
    ticks = steps[steps > 0]
    if not len(ticks):
        return 0.0
    # A few changes do not show the resolution; the last printed digit does.
    tick = ticks.min() if len(ticks) >= 10 else min(1.0, 10 ** np.floor(np.log10(ticks.min()) + 1e-9))
    return float(f"{max(NOISE_MARGIN * deviation, 1.01 * tick):.6g}")


def numerical_shapes(values: ArrayLike, pattern: Pattern | None = None, floor: float | None = None) -> Shapes:
    """The Shape at each time point. A window that holds a NaN has none."""
    array, pattern = np.asarray(values, dtype=float), pattern or Pattern()
    shapes = np.zeros(len(array), dtype=np.int8)
    if len(array) < pattern.window:
        return shapes
    floor = noise_floor(array, pattern) if floor is None else floor
    windows, stamped = sliding_window_view(array, pattern.window), shapes[pattern.window - 1 :]
    size = BLOCK_VALUES // pattern.window
    for start in range(0, len(windows), size):
        stamped[start : start + size] = _window_shapes(windows[start : start + size], pattern, floor)
    _prolong_horns(shapes, array, pattern.window)
    _prolong_angles(shapes, array, pattern.window, floor)
    return shapes


def binary_shapes(values: ArrayLike) -> Shapes:
    """A HOP where the level differs from the time point before, and FLAT where it is the same."""
    change = np.diff(np.asarray(values, dtype=float), prepend=np.nan)
    shapes = np.select([change > 0, change < 0, change == 0], [Shape.UPWARD_HOP, Shape.DOWNWARD_HOP, Shape.FLAT])
    return shapes.astype(np.int8)


def onsets(shapes: Shapes) -> Shapes:
    """Only the first time point of each change, and the FLAT just before it: all that the paper's rules look at."""
    begins = (shapes > Shape.FLAT) & (np.diff(shapes, prepend=Shape.NONE) != 0)
    return np.where(begins | (np.append(begins[1:], False) & (shapes == Shape.FLAT)), shapes, 0).astype(np.int8)


def without_idle_flats(shapes: Shapes) -> Shapes:
    changing = shapes > Shape.FLAT
    return np.where(changing | np.append(changing[1:], False), shapes, 0).astype(np.int8)


def _prolong_horns(shapes: Shapes, values: Floats, window: int) -> None:
    """A HORN lasts while its peak is in the window, or a faint one would flicker and a tail would count as an ANGLE.

    One whose first flank was slow enough to be an ANGLE keeps its second, too.
    """
    starts = np.flatnonzero((shapes[1:] >= Shape.UPWARD_HORN) & (shapes[:-1] <= Shape.FLAT)) + 1
    horns = shapes[starts]
    upward = horns == Shape.UPWARD_HORN
    seen = sliding_window_view(values, window)[starts - window + 1]
    lives = np.where(upward, seen.argmax(axis=1), seen.argmin(axis=1))
    tails = np.where(upward, Shape.DOWNWARD_ANGLE, Shape.UPWARD_ANGLE)
    found, going = shapes.copy(), np.arange(len(starts))
    for age in range(1, window):
        going = going[(age <= lives[going]) & (starts[going] + age < len(shapes))]
        here = found[points := starts[going] + age]
        free = (here <= Shape.FLAT) | (here == horns[going]) | (here == tails[going])
        going = going[free & np.isfinite(values[points])]
        shapes[starts[going] + age] = horns[going]


def _prolong_angles(shapes: Shapes, values: Floats, window: int, floor: float) -> None:
    """An ANGLE lasts for up to a further window while its trend does, or it would flicker as it fades into noise."""
    changes = np.flatnonzero(shapes > Shape.FLAT)
    ends = changes[np.diff(changes, append=len(shapes)) > 1]
    ends = ends[shapes[ends] <= Shape.DOWNWARD_ANGLE]
    angles, windows, half = shapes[ends], sliding_window_view(values, window), window // 2
    for _ in range(window):
        ends, angles = ends[ends + 1 < len(shapes)] + 1, angles[ends + 1 < len(shapes)]
        latest = windows[ends - window + 1]
        trend = (latest[:, half:].mean(axis=1) - latest[:, :half].mean(axis=1)) * (
            1 - 2 * (angles - Shape.UPWARD_ANGLE)
        )
        going = (trend > FADING * floor) & (shapes[ends] <= Shape.FLAT)
        ends, angles = ends[going], angles[going]
        shapes[ends] = angles


def _window_shapes(windows: Floats, pattern: Pattern, floor: float) -> Shapes:
    windows = windows - windows[:, :1]  # a constant window becomes exactly zero
    means = np.ascontiguousarray(paa(windows, pattern.segments).T)
    span = np.ptp(means, axis=0)
    calm = np.ptp(means[: pattern.segments // 2 - 1], axis=0) <= floor
    shapes = np.where(calm & np.isfinite(span), Shape.FLAT, Shape.NONE).astype(np.int8)
    moving = np.flatnonzero(span > floor)
    # With a contiguous row for each segment, the reductions below run several times faster.
    heights = letter_heights(pattern.alphabet).take(sax(windows[moving], pattern.segments, pattern.alphabet).T)
    levels = means.take(moving, axis=1) / span[moving]
    for sign, angle, horn in (
        (1, Shape.UPWARD_ANGLE, Shape.UPWARD_HORN),
        (-1, Shape.DOWNWARD_ANGLE, Shape.DOWNWARD_HORN),
    ):
        shapes[moving[_rises(sign * heights, sign * levels, floor / span[moving])]] = angle
        shapes[moving[_peaks(sign * heights, sign * levels)]] = horn
    return shapes


# Both tests take a column per window. The word gives the outline. Its outer letters have no bound, so the segment
# means, scaled to a span of 1, settle how far the ends are apart.


def _rises(word: Floats, levels: Floats, floor: Floats) -> NDArray[np.bool_]:
    """The word climbs without falling back, and the climb is under way in its middle."""
    middle, span = len(word) // 2, np.ptp(word, axis=0)
    unbroken = (np.maximum.accumulate(word) - word).max(axis=0) <= 0.4 * span
    begun, unfinished = levels[middle] - levels[: middle - 1].mean(axis=0), levels[-1] - levels[middle - 1]
    # Near the noise floor, the flank of a HORN and some luck would pass for a climb.
    clear = (begun >= np.maximum(0.25, 0.45 * floor)) & (unfinished >= np.maximum(0.35, 0.55 * floor))
    return unbroken & (span > 0) & (levels[-1] - levels[0] >= 0.7) & clear


def _peaks(word: Floats, levels: Floats) -> NDArray[np.bool_]:
    """The word's highest letter is near its middle, and both ends lie well below it."""
    near = slice(len(word) // 2 - 1, len(word) - 2)
    central = word[near].max(axis=0) == word.max(axis=0)
    ends = np.maximum(levels[:2].mean(axis=0), levels[-2:].mean(axis=0))
    return central & (np.ptp(word, axis=0) > 0) & (levels[near].max(axis=0) - ends >= 0.6)

"""Probabilities over time, scored against the truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pylomrf.arrays import Bools, Floats
from pylomrf.errors import InputError

DEFAULT_THRESHOLD = 0.6
THRESHOLDS = tuple(step / 100 for step in range(101))
SCORE_NAMES = ("TP", "TN", "FP", "FN", "precision", "recall", "F1")


class Confusion(NamedTuple):
    """A ratio whose denominator is zero counts as 0."""

    tp: int
    tn: int
    fp: int
    fn: int

    @property
    def precision(self) -> float:
        return self.tp / max(self.tp + self.fp, 1)

    @property
    def recall(self) -> float:
        return self.tp / max(self.tp + self.fn, 1)

    @property
    def f1(self) -> float:
        return 2 * self.tp / max(2 * self.tp + self.fp + self.fn, 1)

    def row(self) -> dict[str, float]:
        return dict(zip(SCORE_NAMES, (*self, self.precision, self.recall, self.f1), strict=True))


class Episode(NamedTuple):
    """A stretch in which a fluent truly holds. The delay counts time points, and is None if it was missed."""

    fluent: str
    start: str
    length: int
    delay: int | None


@dataclass(frozen=True, eq=False)
class Track:
    """One fluent's probability and truth at successive time points."""

    fluent: str
    times: Sequence[object]
    probabilities: Floats
    truth: Bools


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A time point is positive if its probability is above the threshold.

    With a tolerance, an answer is also right if it was true at most so many time points earlier.
    """

    tracks: tuple[Track, ...]
    threshold: float = DEFAULT_THRESHOLD
    tolerance: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.threshold <= 1 or self.tolerance < 0:
            raise InputError("the threshold must lie from 0 to 1, and the tolerance must not be negative")

    @property
    def confusion(self) -> Confusion:
        return self.sweep([self.threshold])[self.threshold]

    @property
    def always_positive(self) -> Confusion:
        """The table of a detector that always says yes: the score to beat."""
        return self.sweep([-1])[-1]

    def sweep(self, thresholds: Sequence[float] = THRESHOLDS) -> dict[float, Confusion]:
        """The confusion table at each threshold, summed over the fluents."""
        counts = np.zeros((4, len(thresholds)), dtype=int)
        for track in self.tracks:
            was_true, was_false = self._lately(track.truth), self._lately(~track.truth)
            for row, (chosen, positive) in enumerate(
                [(was_true, True), (was_false, False), (~was_true, True), (~was_false, False)]
            ):
                values = np.sort(track.probabilities[chosen].round(7))  # as a result file has them
                negatives = np.searchsorted(values, thresholds, side="right")
                counts[row] += len(values) - negatives if positive else negatives
        return {threshold: Confusion(*row) for threshold, row in zip(thresholds, counts.T.tolist(), strict=True)}

    def episodes(self) -> list[Episode]:
        """Each true stretch, with the wait until the first positive in it, or within the tolerance after it."""
        found = []
        for track in self.tracks:
            positives = np.append(np.flatnonzero(track.probabilities.round(7) > self.threshold), 2**62)
            for start, stop in runs(track.truth):
                first = int(positives[np.searchsorted(positives, start)])
                delay = first - start if first < min(stop + self.tolerance, len(track.truth)) else None
                found.append(Episode(track.fluent, str(track.times[start]), stop - start, delay))
        return found

    def summary(self) -> str:
        row = self.confusion.row()
        best, table = max(self.sweep().items(), key=lambda item: item[1].f1)
        episodes = self.episodes()
        delays = [episode.delay for episode in episodes if episode.delay is not None]
        waits = f"; delay in time points: median {np.median(delays):g}, longest {max(delays)}" if delays else ""
        return "\n".join(
            [
                f"threshold  {self.threshold:g}",
                f"tolerance  {self.tolerance}",
                *(f"{name:<11}{value:{'d' if name in SCORE_NAMES[:4] else '.4f'}}" for name, value in row.items()),
                f"best F1    {table.f1:.4f} at threshold {best:g}",
                f"always yes {self.always_positive.f1:.4f}",
                f"episodes   {len(delays)} of {len(episodes)} detected{waits}\n",
            ]
        )

    def _lately(self, marks: Bools) -> Bools:
        latest = np.maximum.accumulate(np.where(marks, np.arange(len(marks)), -1))
        return (latest >= 0) & (np.arange(len(marks)) - latest <= self.tolerance)


def runs(marks: Bools) -> list[list[int]]:
    """The start and stop of each unbroken stretch of marks."""
    return np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2).tolist()

"""Level events: where a reading stands among fixed cut points. They are our addition to the paper's shapes."""

import numpy as np
from numpy.typing import NDArray

from pylomrf.arrays import Floats

MAX_LEVELS = 50
LEVEL_WORD = r"(?:Above|Below|Level)\d+"


def cut_points(values: Floats, count: int) -> tuple[float, ...]:
    """Up to `count` evenly spaced quantiles, each of which has readings on both sides."""
    if not count or not len(known := values[np.isfinite(values)]):
        return ()
    cuts = {float(f"{cut:.6g}") for cut in np.quantile(known, np.arange(1, count + 1) / (count + 1))}
    return tuple(sorted(cut for cut in cuts if known.min() <= cut < known.max()))


def level_words(cuts: tuple[float, ...]) -> list[str]:
    """Above1 and Below1 split at the first cut point. Level0 is the band below it, and Level1 the next band."""
    sides = [f"{side}{number}" for side in ("Above", "Below") for number in range(1, len(cuts) + 1)]
    return [*sides, *(f"Level{band}" for band in range(len(cuts) + 1))] if cuts else []


def level_marks(values: Floats, cuts: tuple[float, ...], word: str) -> NDArray[np.bool_]:
    """Where the event happens. A reading on a cut point is below it, and a gap has no level."""
    edges, kind, number = (-np.inf, *cuts, np.inf), word[:5], int(word[5:])
    low = -np.inf if kind == "Below" else edges[number]
    high = np.inf if kind == "Above" else edges[number + (kind == "Level")]
    return (values > low) & (values <= high)

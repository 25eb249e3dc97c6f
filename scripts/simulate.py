"""Write the synthetic files in evidence/: `python scripts/simulate.py [FOLDER]`.

A room is read once a minute. The window acts on each sensor after a delay, and so do things that are not the window.
The constants are guesses at a heated room in cool weather. None was adjusted to the scores of the theories.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from pylomrf.evidence import Evidence, Fact, FunctionValue
from pylomrf.formats.db import evidence_text
from pylomrf.model import Model
from pylomrf.sensing.events import Events, extract
from pylomrf.sensing.paper import shipped
from pylomrf.sensing.shapeoids import Shape

SEED = 2021
DAYS, EVENTS, CHANGES = 12, 4393, 87  # as in the paper
DAY = 1440


def lagged(target: np.ndarray, minutes: float, delay: int) -> np.ndarray:
    """A first-order response that starts `delay` minutes late."""
    late = np.concatenate([np.zeros(delay), target])[: len(target)]
    return lfilter([1 / minutes], [1, 1 / minutes - 1], late)


def spells(random: np.random.Generator, length: int, per_day: float, shortest: int, longest: int) -> np.ndarray:
    """Stretches at random times, each of its own strength around 1."""
    level = np.zeros(length)
    for start in random.integers(length, size=round(per_day * length / DAY)):
        level[start : start + random.integers(shortest, longest + 1)] = random.uniform(0.6, 1.4)
    return level


def contact(random: np.random.Generator, length: int, changes: int) -> np.ndarray:
    """Closed at first; on average, closed twice as long as open."""
    stays = random.uniform(0.3, 1.7, changes + 1) * np.resize([2, 1], changes + 1)
    return np.searchsorted(np.cumsum(stays)[:-1] / stays.sum() * length, np.arange(length), side="right") % 2


def room(random: np.random.Generator, opened: np.ndarray, busy: float = 1.0) -> pd.DataFrame:
    """Five sensors near a window. `busy` scales how often the distractors come."""
    length = len(opened)
    moves = np.diff(opened, prepend=0)
    episode = np.cumsum(moves > 0)

    def effect(absent: float) -> np.ndarray:  # in mild or still weather an opening leaves no trace
        count = episode[-1] + 1
        return opened * (random.uniform(0.6, 1.4, count) * (random.random(count) >= absent * busy))[episode]

    def other(per_day: float, shortest: int, longest: int) -> np.ndarray:
        return spells(random, length, per_day * busy, shortest, longest)

    def pulse(at: np.ndarray) -> np.ndarray:
        return lfilter([0.5, 1, 0.8, 0.3], [1], at)

    def noise(deviation: float) -> np.ndarray:
        return random.normal(0, deviation, length)

    daily = np.sin(2 * np.pi * np.arange(length) / DAY)
    door, heating, cooking, visitors = other(3, 5, 20), other(3, 20, 60), other(3, 10, 40), other(2, 20, 60)
    heard = np.abs(moves) * (random.random(length) >= 0.15 * busy)
    swings = np.sign(np.diff(door, prepend=0))
    readings = {
        "temperature": 21 + 0.5 * daily + lagged(heating - 3 * effect(0.25) - door, 15, 3) + noise(0.04),
        "humidity": 45 - 2 * daily + lagged(6 * cooking - 8 * effect(0.3), 12, 4) + noise(0.25),
        "pressure": 1013 + 0.4 * daily - 0.3 * pulse(moves + swings) + 0.3 * pulse(other(20, 1, 1)) + noise(0.025),
        "air quality": 60 + lagged(25 * effect(0.05) - 12 * cooking - 8 * visitors, 10, 2) + noise(0.5),
        "microphone": 35 + 18 * pulse(heard + np.abs(swings) + other(15, 1, 1)) + 4 * visitors + noise(1.2),
    }
    times = pd.date_range("2021-03-01 08:00", periods=length, freq="min", name="time")
    return pd.DataFrame(readings, index=times).round(2)


def narrative(events: Events) -> list[tuple[int, str]]:
    """The paper's number of events, in order, each with its minute.

    Each change comes after the FLAT that preceded it. Evenly spread FLATs, of each sensor in turn, make up the rest.
    """
    sensors, shapes = events.calibration.sensors, np.column_stack(events.shapes)
    starts = np.column_stack(events.onsets().shapes)
    told = []
    for minute, sensor in np.argwhere(starts > Shape.FLAT).tolist():
        told += [(minute, sensor, Shape(shape)) for shape in starts[minute - 1 : minute + 1, sensor] if shape]
    calm = np.flatnonzero((shapes == Shape.FLAT).any(axis=1))
    for turn, minute in enumerate(calm[np.linspace(0, len(calm) - 1, EVENTS - len(told)).astype(int)].tolist()):
        flat = np.flatnonzero(shapes[minute] == Shape.FLAT)
        told.append((minute, flat[turn % len(flat)], Shape.FLAT))
    told.sort(key=lambda event: event[0])
    return [(minute, events.name(sensors[sensor], shape)) for minute, sensor, shape in told]


def stretch(length: int, start: int, stop: int) -> np.ndarray:
    return ((np.arange(length) >= start) & (np.arange(length) < stop)).astype(int)


def rooms() -> pd.DataFrame:
    """The kitchen's window opens, and later the study's door. Only the sensors next to each notice."""
    random = np.random.default_rng(SEED)
    spots = {"kitchen sill": (60, 140), "kitchen shelf": (0, 0), "study sill": (0, 0), "study shelf": (200, 280)}
    frames = {spot: room(random, stretch(360, *span), busy=0) for spot, span in spots.items()}
    return pd.DataFrame({f"temperature@{spot}": frame["temperature"] for spot, frame in frames.items()})


def main(folder: Path) -> None:
    random = np.random.default_rng(SEED)
    opened = contact(random, DAYS * DAY, CHANGES)
    events = extract(room(random, opened))
    minutes, names = zip(*narrative(events), strict=True)
    mappings = [e for e in events.evidence(Model.load(shipped("kb/five-sensors.mln"))) if isinstance(e, FunctionValue)]
    facts = [Fact("Happens", (name, str(point))) for point, name in enumerate(names)]
    truth = [Fact("HoldsAt", ("OpenedWindow_LocationA", str(point))) for point in np.flatnonzero(opened[list(minutes)])]
    for name, note, entries in (
        ("narrative.db", f"{DAYS} days of five sensors. Each event has a time point of its own.", mappings + facts),
        ("narrative-truth.db", "At all other time points the window is closed.", truth),
    ):
        label = "// Synthetic, not the authors' data: written by scripts/simulate.py."
        (folder / name).write_text(f"{label}\n// {note}\n{evidence_text(Evidence.of(entries))}")
    opening = room(np.random.default_rng(SEED), stretch(240, 60, 150), busy=0).assign(contact=stretch(240, 60, 150))
    for name, frame in ("opening.csv", opening), ("rooms.csv", rooms()):
        (folder / name).write_text("Synthetic readings written by scripts/simulate.py\n" + frame.to_csv())


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else shipped("evidence"))

"""A fitted theory as text, with each rule explained in the sensor's own terms."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pylomrf.arrays import Floats
from pylomrf.logic.syntax import number_text
from pylomrf.sensing.calibration import Calibration, Sensor
from pylomrf.sensing.cells import tidy

EFFECTS = ("InitiatedAt", "TerminatedAt")

_SHAPES = {
    "Flat": "is steady",
    "UpwardAngle": "climbs",
    "DownwardAngle": "sinks",
    "UpwardHorn": "has peaked and come back",
    "DownwardHorn": "has dipped and come back",
    "UpwardHop": "switches on",
    "DownwardHop": "switches off",
}
_UNITS = {"d": 86_400, "h": 3600, "min": 60, "s": 1}

_OPENING = """\
// Rules for {fluent}, fitted by pylomrf to the column "{column}".
// Keep the .calibration.json file beside this one: it defines the events.
//
// A step{step} initiates the fluent, terminates it or leaves it alone, at odds of e^a : e^b : 1,
// where a and b add up the weights of the InitiatedAt and the TerminatedAt rules that fire.
// The step from t to t++ looks at the readings up to t++, and at none after that.

fluent = {{{fluent}}}

Happens(event, time)
HoldsAt(fluent, time)
InitiatedAt(fluent, time)
TerminatedAt(fluent, time)
"""
_AXIOMS = """\
// The Event Calculus: effects, and inertia.
InitiatedAt(f, t) => HoldsAt(f, t++).
TerminatedAt(f, t) => !HoldsAt(f, t++).
HoldsAt(f, t) ^ !TerminatedAt(f, t) => HoldsAt(f, t++).
!HoldsAt(f, t) ^ !InitiatedAt(f, t) => !HoldsAt(f, t++).
"""


class FittedRule(NamedTuple):
    effect: str  # InitiatedAt or TerminatedAt
    event: str
    weight: float
    meaning: str
    share: float  # of the labelled time points at which it fires
    worth: float  # how much the mean log loss on the training data grows without it


def meaning(sensor: Sensor, word: str, calibration: Calibration) -> str:
    """What an event says about its column, such as "CO2 rose by over 30 in 8 min"."""
    column = tidy(sensor.column)  # a line break would end the comment
    if word in _SHAPES:
        return f"{column} {_SHAPES[word]}"
    for trend in sensor.trends:
        if word in trend.limits:
            size = "" if sensor.binary else f" by over {abs(trend.limits[word]):g}"
            verb = "rose" if word.startswith("Rise") else "fell"
            return f"{column} {verb}{size} in {_duration(trend.span, calibration)}"
    above, cut = word.startswith("Above"), sensor.levels[int(word[len("Above") :]) - 1]
    if sensor.binary:
        return f"{column} is {'on' if above else 'off'}"
    return f"{column} is {'above' if above else 'at most'} {cut:g}"


def rulebook(
    fluent: str, column: str, rules: Sequence[FittedRule], bases: Floats, prior: float, calibration: Calibration
) -> str:
    """The whole theory. It includes no other file, so that it runs wherever it is put."""
    step = f" of {_duration(1, calibration)}" if calibration.dated else ""
    sections = [_OPENING.format(fluent=fluent, column=tidy(column), step=step)]
    for effect, verb, base in zip(EFFECTS, ("starts", "ends"), bases.tolist(), strict=True):
        head = f"{effect}({fluent}, t) :-"
        lines = {
            f"{rule.weight:.3f} {head} Happens({rule.event}, t++)": f"{rule.meaning} ({_percent(rule.share)})"
            for rule in rules
            if rule.effect == effect
        }
        lines[f"{_weight(base)} {head} t >= 0"] = "the base rate, at every step"
        width = max(map(len, lines))
        heading = f"// What {verb} {fluent}: the most useful rule first, and in brackets how often each fired.\n"
        sections.append(heading + "".join(f"{line:<{width}}  // {note}\n" for line, note in lines.items()))
    start = f"{_weight(math.log(prior / (1 - prior)))} HoldsAt({fluent}, 0)"
    sections.append(f"// Before any reading, it is as likely as it was in training ({_percent(prior)}).\n{start}\n")
    return "\n".join([*sections, _AXIOMS])


def _weight(value: float) -> str:
    """Never 0, which would take a rule out of the theory."""
    return number_text(round(value, 3) or 0.001)


def _percent(share: float) -> str:
    return f"{100 * share:.2g}%" if share < 0.995 else "100%"


def _duration(points: int, calibration: Calibration) -> str:
    if not calibration.dated:
        return f"{points} step{'s' * (points > 1)}"
    seconds = points * calibration.step
    unit = next((unit for unit, size in _UNITS.items() if seconds >= 2 * size or seconds == size), "s")
    return f"{seconds / _UNITS[unit]:.3g} {unit}"

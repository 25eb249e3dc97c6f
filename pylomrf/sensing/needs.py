"""What a theory needs from the sensors and the background evidence, and whether it gets it."""

import re

from pylomrf.checking.openness import open_inputs
from pylomrf.checking.survey import Survey
from pylomrf.checking.timelines import LINK_NAMES, Timelines
from pylomrf.errors import InputError, listing, warn
from pylomrf.evidence import Evidence
from pylomrf.logic.syntax import And, Atom, Constant, Function, Implies, atoms_in
from pylomrf.model import Model
from pylomrf.sensing.events import HAPPENS, HOLDS_AT, Events, event_kind, events_in, types_in
from pylomrf.sensing.levels import LEVEL_WORD
from pylomrf.sensing.shapeoids import Shape
from pylomrf.sensing.trends import TREND_WORD

_CHANGES = {shape.word for shape in Shape if shape > Shape.FLAT}


def check_sensors(model: Model, events: Events) -> None:
    """Object when the rules speak of sensor types that no column has."""
    used = sorted(filter(None, events_in(model)))
    wanted = types_in(model)
    present = {sensor.type for sensor in events.calibration.sensors}
    if missing := sorted(wanted - present):
        advice = f"the columns give {listing(sorted(present), 12)}; name a type with --sensor COLUMN={missing[0]}"
        if not wanted & present:
            raise InputError(f"the rules need sensors of type {listing(missing)}, but {advice}")
        warn(f"the rules on {listing(missing)} cannot fire: {advice}")
    possible = {(word, sensor.type) for sensor in events.calibration.sensors for word in sensor.words}
    absent = [(word, kind) for word, kind in used if kind in present and (word, kind) not in possible]
    if trends := [f"{word}_{kind}" for word, kind in absent if re.fullmatch(TREND_WORD, word)]:
        advice = "keep the .calibration.json file that fit wrote beside the theory, or name it with --calibration"
        raise InputError(f"the rules need the trend events {listing(trends)}; {advice}")
    if levels := [f"{word}_{kind}" for word, kind in absent if re.fullmatch(LEVEL_WORD, word)]:
        advice = "give the calibration that was saved with the theory, with --calibration, or set --levels"
        raise InputError(f"the rules need the level events {listing(levels)}; {advice}")
    if absent:
        names = listing(f"{word}_{kind}" for word, kind in absent)
        advice = "say which a column is with --sensor COLUMN=:binary or COLUMN=:numerical"
        warn(f"{names} cannot happen: binary sensors have hops, and numerical ones angles and horns; {advice}")


def check_background(model: Model, events: Events, background: Evidence | None) -> None:
    """Object when the rules read facts that nobody gave, or know none of the sensors' locations."""
    database = model.database(background, [str(HOLDS_AT)], cwa=[str(HAPPENS)])
    survey = Survey(model.sentences, database)
    for signature, slip in open_inputs(survey, Timelines(survey)).items():
        if slip.likely:
            other = ", or write t++ for the next time point" * signature.name.startswith(LINK_NAMES)
            raise InputError(f"the rules need facts for {signature}; give them with -e{other}", slip.where)
    functions = model.theory.functions
    for kind in sorted({name for s in functions if event_kind(s.name) for name in functions[s].arguments}):
        if (places := database.domains[kind].names) and set(places).isdisjoint(events.locations):
            found = f"the sensors are at {listing(events.locations)}"
            warn(f"{found}, but the rules know {listing(places)}; place a column with --sensor COLUMN=@{places[0]}")


def flats_only_precede_changes(model: Model) -> bool:
    """Whether each FLAT stands in the paper's idiom: a condition at t - 1, beside a change of its sensor at t."""
    if None in events_in(model):
        return False
    for sentence in model.theory.sentences:
        formula = sentence.formula
        joint = formula.left.parts if isinstance(formula, Implies) and isinstance(formula.left, And) else ()
        conditions = [part for part in joint if isinstance(part, Atom) and part.signature == HAPPENS]
        allowed = {_flat_before(atom) for atom in conditions}
        flats = [atom for atom in atoms_in(formula) if atom.signature == HAPPENS and _word(atom) == Shape.FLAT.word]
        if len(flats) > sum(atom in allowed for atom in conditions):
            return False
    return True


def _word(happens: Atom) -> str:
    return (event_kind(happens.args[0].name) or ("", ""))[0]


def _flat_before(happens: Atom) -> Atom | None:
    event, time = happens.args
    if not isinstance(event, Function) or (word := _word(happens)) not in _CHANGES:
        return None
    flat = Function(f"flat{event.name[len(word) :]}", event.args)
    return Atom(happens.name, (flat, Function("-", (time, Constant("1")))))

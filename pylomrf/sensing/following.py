"""`detect` over a live feed: rows of readings go in, and each row's probabilities come out as its time point closes."""

import io
import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pylomrf import progress
from pylomrf.arrays import Floats
from pylomrf.errors import InputError, PylomrfWarning, Source, plural, warn
from pylomrf.evidence import Evidence, Fact
from pylomrf.files import StrPath
from pylomrf.model import EvidenceLike, Model
from pylomrf.sensing.calibration import LATENESS, MAX_TIME_POINTS, Calibration, calibrate
from pylomrf.sensing.detection import NO_FLUENT, loaded, saved_calibration
from pylomrf.sensing.events import HAPPENS, HOLDS_AT, Events, extract, types_in, wanted_by
from pylomrf.sensing.live_table import LiveTable, Position, opening
from pylomrf.sensing.needs import check_background, check_sensors
from pylomrf.sensing.series import Layout, Series
from pylomrf.streaming.filtering import Step
from pylomrf.streaming.inbox import MAX_JUMP
from pylomrf.streaming.lines import Line, Lines, pieces, skip_message
from pylomrf.streaming.state import State
from pylomrf.streaming.stream import Stream

WARM_UP = 200  # lines that a calibration is estimated from
HEADER_PATIENCE = 40  # lines within which a calibrated feed must show its header and a reading


class Moment(NamedTuple):
    """The probability of each fluent at one row's time stamp."""

    time: str
    probabilities: dict[str, float]


def follow(
    model: Model | StrPath,
    feed: Iterable[str] | io.BufferedIOBase,
    calibration: Calibration | None = None,
    background: EvidenceLike | StrPath = None,
    *,
    layout: Layout | None = None,
    lag: int = 0,
    state: StrPath | None = None,
    warm_up: int = WARM_UP,
    max_jump: int = MAX_JUMP,
    on_skip: Callable[[str], None] = warn,
    **settings: Any,
) -> Iterator[Moment]:
    """As `detect`, for the lines of a CSV table as they come. `lag`, `state` and the rest are those of `Stream`.

    Without a `calibration` here or beside the theory, `calibrate` estimates one from the first `warm_up` lines.
    """
    model, background = loaded(model, background)
    if (calibration := calibration or saved_calibration(model)) and settings:
        raise InputError(f"a calibration already fixes {', '.join(settings)}")
    source = calibration or partial(calibrate, **{"types": types_in(model), **settings})
    follower = Follower(model, source, background, layout or Layout(), warm_up, "<feed>", lag, state, max_jump, on_skip)
    return (moment for moments in follower.blocks(pieces(feed)) for moment in moments)


class Follower:
    """Waits for the header and a calibration, and then hands the rows to a `_Detector`."""

    def __init__(
        self,
        model: Model,
        calibration: Calibration | Callable[[Series], Calibration],
        background: Evidence,
        layout: Layout,
        warm_up: int,
        name: str,
        lag: int,
        state: StrPath | None,
        max_jump: int,
        on_skip: Callable[[str], None],
    ):
        self._model, self._calibrate, self._background, self._layout = model, calibration, background, layout
        self._warm_up, self._name, self._lag, self._path = warm_up, name, lag, state
        self._max_jump, self._on_skip = max_jump, on_skip
        self._heard: set[str] = set()
        self.skipped = 0
        self.detector: _Detector | None = None
        saved = State.load(state) if state is not None else None
        self._source: dict[str, Any] = saved.source if saved else {}
        self._lines = Lines(self._skip, self._source.get("torn", ""), self._is_row)
        self._waiting: list[Line] = [(number, text) for number, text in self._source.get("waiting", [])]
        if saved and "position" in self._source:
            kept = Calibration.parse(Source(str(state), self._source["calibration"]))
            if isinstance(calibration, Calibration) and calibration != kept:
                raise InputError(f"{state} belongs to a feed with another calibration; delete it to start afresh")
            self._begin(kept, Position(**self._source["position"]))
        elif saved and "waiting" not in self._source:
            raise InputError(f"{state} belongs to a stream of facts; name another file")
        self._replayed = {text for _, text in self._waiting}

    def blocks(self, texts: Iterable[str]) -> Iterator[list[Moment]]:
        """Lists of moments, which count as delivered once the next is asked for."""
        if self.detector:
            yield from self.detector.answers()
        if unread := self._source.get("unread"):
            yield from self._read(unread)
            self._lines.restart()
            self._replayed = {text for _, text in self._waiting}
            if self.detector:
                self.detector.table.restart()
        for text in texts:
            yield from self._read(text)
        yield from self._read("\n" * bool(self._lines.torn), ended=True)
        if self.detector:
            yield from self.detector.last_answers()

    def save(self) -> None:
        if self.detector:
            self.detector.stream.save()
        elif self._path is not None:
            State("", self._lag, source=self._source | {"waiting": self._waiting}).save(self._path)

    def _is_row(self, text: str) -> bool:
        return self.detector is None or self.detector.table.is_row(text)

    def _read(self, text: str, ended: bool = False) -> Iterator[list[Moment]]:
        self._source["unread"] = text
        self.save()  # at once, since a pipe does not give it twice
        lines = self._lines.of(text)
        # The readers warn of the same thing with each new row.
        with warnings.catch_warnings(record=True, action="always", category=PylomrfWarning) as caught:
            lines = lines if self.detector else self._started(lines, ended)
            self._source.update(torn=self._lines.unfinished, unread="")
            if self.detector:
                self.detector.take(self.detector.table.rows(lines))
        for warning in caught:
            if (kind := "".join(filter(str.isalpha, str(warning.message)))) not in self._heard:
                self._heard.add(kind)
                warnings.warn(warning.message, stacklevel=2)
        if self.detector:
            table = self.detector.table
            while table.skipped:
                self._skip(*table.skipped.popleft())
            if table.repeats and (ended or not table.catching_up):
                progress.notice(f"Passed over {plural(table.repeats, 'row')} that {self._path} covers")
                table.repeats = 0
            yield from self.detector.answers()

    def _started(self, lines: list[Line], ended: bool) -> list[Line]:
        """Begin if enough has come, and then return all the lines so far."""
        self._waiting += [line for line in lines if line[1] not in self._replayed]
        given = self._calibrate if isinstance(self._calibrate, Calibration) else None
        enough = HEADER_PATIENCE if given else self._warm_up
        overdue = ended or len(self._waiting) >= enough
        if overdue and not self._waiting and self._path is not None:
            return []
        if given or overdue:
            try:
                layout = replace(self._layout, usual=given.layout if given else None)
                series, position = opening(self._waiting[:enough], layout, self._name)
                calibration = self._calibrate if isinstance(self._calibrate, Calibration) else self._calibrate(series)
                if not series.layout.keys:
                    _quietly_extracted(series, calibration)  # it names a column that is missing
            except InputError:
                if overdue:
                    raise
            else:
                if not given:
                    progress.notice(f"Calibrated on the first {plural(len(series), 'time stamp')}")
                self._begin(calibration, position)
                return self._waiting
        return []

    def _begin(self, calibration: Calibration, position: Position) -> None:
        table = LiveTable(position, calibration, self._max_jump)
        options = {"lag": self._lag, "state": self._path, "max_jump": MAX_TIME_POINTS, "on_skip": self._report}
        self.detector = _Detector(self._model, calibration, self._background, table, options)
        self._source = self.detector.stream.source

    def _skip(self, line: Line, reason: str) -> None:
        self._report(skip_message(self._name, line, reason))

    def _report(self, message: str) -> None:
        self.skipped += 1
        self._on_skip(message)


class _Detector:
    """Keeps the recent rows, makes the events of each time point that closes, and matches answers with rows."""

    def __init__(
        self, model: Model, calibration: Calibration, background: Evidence, table: LiveTable, options: dict[str, Any]
    ):
        self.calibration, self.table, self._wanted = calibration, table, wanted_by(model, True)
        self._lag, self._saving = options["lag"], options["state"] is not None
        blank = self._events(np.zeros((1, 2 + len(calibration.sensors))), 0.0)
        fixed = blank.preamble(model, background, ())
        check_sensors(model, blank)
        check_background(model, blank, background)
        theory = model.theory
        (event, _), (fluent, time) = theory.predicates[HAPPENS], theory.predicates[HOLDS_AT]
        events = *theory.domains.get(event, ()), *(name for name, _ in blank.occurrences(self._wanted))
        model = Model(replace(theory, domains={**theory.domains, event: events}))
        self.fluents = list(model.domains(fixed)[fluent])
        if not self.fluents:
            raise InputError(NO_FLUENT)
        # The same predicates are closed as when the whole series is read at once.
        closed = {HAPPENS, *background.facts} - {HOLDS_AT}
        opened = theory.predicates.keys() - closed
        self.stream = Stream(model, fixed, query=[HOLDS_AT], cwa=closed, owa=opened, time_type=time, start=0, **options)
        facts = (entry for entry in background if isinstance(entry, Fact) and entry.predicate == HOLDS_AT.name)
        self._given = {fact.args: fact.value for fact in facts}
        self._source = self.stream.source
        self._source.pop("waiting", None)
        self._source.setdefault("previewed", -1)
        self._source["calibration"] = calibration.text()
        self._rows = np.array(self._source.get("rows", []), dtype=float).reshape(-1, 2 + len(calibration.sensors))

    @property
    def has_answered(self) -> bool:
        return bool(self._source.get("answered"))

    def take(self, rows: Floats) -> None:
        if len(rows):
            first = int(self.table.points(rows[:, 0]).min())
            self._source["previewed"] = min(self._source["previewed"], first - 1)
            rows = np.concatenate([self._recent(), rows])
            self._rows = rows[np.argsort(rows[:, 0], kind="stable")]
        if self._saving:
            rows = np.where(np.isnan(self._rows), None, self._rows).tolist()  # type: ignore[call-overload]
            self._source.update(position=asdict(self.table.position), rows=rows)
        if (closing := self._last_point() - 1) >= (self.stream.time or 0):
            self.stream.add(self._facts(closing), closing)

    def answers(self) -> Iterator[list[Moment]]:
        return map(self._moments, self.stream.answers())

    def last_answers(self) -> Iterator[list[Moment]]:
        """The rows that still wait, as if no more would come. The state keeps their time point open."""
        if (last := self._last_point()) > self._source["previewed"]:
            moments = self._moments(self.stream.preview(self._facts(last), last))
            self._source["previewed"] = last
            yield moments
            self.stream.save()

    def _last_point(self) -> int:
        return int(self.table.points(self._rows[-1:, 0]).max(initial=-1))

    def _recent(self) -> Floats:
        """The rows that still wait for an answer or can shape an event, and the standing readings of the others."""
        calibration, start = self.calibration, self.table.position.start
        overdue = math.ceil(LATENESS * max(1, *((s.interval or 0) / calibration.step for s in calibration.sensors)))
        first = (self.stream.time or 0) - max(calibration.history + overdue + 1, self._lag)
        old = self.table.points(self._rows[:, 0]) < first
        if start is None or not old.any():
            return self._rows
        standing = np.full(self._rows.shape[1], np.nan)
        standing[:2] = start + (first - 1) * calibration.step, self._rows[old][-1, 1]
        for place, sensor in enumerate(calibration.sensors, 2):
            if sensor.interval is None and len(known := np.flatnonzero(old & np.isfinite(self._rows[:, place]))):
                standing[place] = self._rows[known[-1], place]
        return np.vstack([standing, self._rows[~old]])

    def _facts(self, last: int) -> list[Fact]:
        """The events from the open time point up to this one, in time order."""
        if (start := self.table.position.start) is None:
            return []
        first, base = self.stream.time or 0, int(self.table.points(self._rows[:1, 0])[0])
        events = self._events(self._rows, start + base * self.calibration.step)
        found = sorted(
            (point, name)
            for name, points in events.occurrences(self._wanted)
            for point in (points[(points >= first - base) & (points <= last - base)] + base).tolist()
        )
        return [Fact(HAPPENS.name, (name, str(point))) for point, name in found]

    def _series(self, rows: Floats) -> Series:
        columns = {sensor.column: rows[:, place] for place, sensor in enumerate(self.calibration.sensors, 2)}
        offsets = rows[:, 1] if np.isfinite(rows[:, 1]).all() else None
        return Series(rows[:, 0], columns, self.calibration.dated, offsets, clock=self.table.position.clock)

    def _events(self, rows: Floats, start: float) -> Events:
        return _quietly_extracted(self._series(rows), self.calibration, start)

    def _moments(self, steps: list[Step]) -> list[Moment]:
        steps = [step for step in steps if step.time + self._lag > self._source["previewed"]]
        if not steps:
            return []
        points = self.table.points(self._rows[:, 0])
        chosen = (points >= steps[0].time) & (points <= steps[-1].time)
        if self.table.position.layout["keys"]:  # in long format, one answer serves all the rows of a time stamp
            chosen &= np.diff(self._rows[:, 0], prepend=-np.inf) > 0
        stamps: dict[int, list[str]] = defaultdict(list)
        for point, stamp in zip(points[chosen].tolist(), self._series(self._rows[chosen]).stamps(), strict=True):
            stamps[int(point)].append(stamp)
        self._source["answered"] = True
        return [Moment(stamp, self._by_fluent(step)) for step in steps for stamp in stamps.get(step.time, ())]

    def _by_fluent(self, step: Step) -> dict[str, float]:
        names = {fluent: f"{HOLDS_AT.name}({fluent},{step.time})" for fluent in self.fluents}
        return {
            fluent: step.probabilities[name]
            if name in step.probabilities
            else self._given[fluent, str(step.time)] or 0.0
            for fluent, name in names.items()
        }


def _quietly_extracted(series: Series, calibration: Calibration, start: float | None = None) -> Events:
    """A few rows show no shape, and that is no cause for a warning."""
    with warnings.catch_warnings(action="ignore", category=PylomrfWarning):
        return extract(series, calibration, start)

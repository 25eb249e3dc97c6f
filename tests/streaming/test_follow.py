"""A live feed of readings against `detect` on the whole series."""

import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pylomrf
from pylomrf.cli.main import main

ROOT = Path(__file__).parents[2]
KB, OPENING = ROOT / "kb/scenario2.mln", ROOT / "evidence/opening.csv"
LINES = OPENING.read_text().splitlines()
DOOR = """#include "event-calculus.mln"
fluent = {Open}
2 InitiatedAt(Open, t) :- Happens(UpwardHop_Contact, t)
1 TerminatedAt(Open, t) :- Happens(DownwardHop_Contact, t) ^ Happens(Flat_Temp, t)
!HoldsAt(f, 0).
""".replace("event-calculus.mln", str(ROOT / "kb/event-calculus.mln"))


def assert_same(moments, detection):
    assert [moment.time for moment in moments] == detection.events.series.stamps()
    for fluent, expected in detection.probabilities.items():
        assert [moment.probabilities[fluent] for moment in moments] == pytest.approx(expected, abs=1e-9)
        assert np.ptp(expected) > 0.3


def in_pieces(lines, size):
    """A feed of which only so many lines have come at a time."""
    return ("\n".join(lines[first : first + size]) for first in range(0, len(lines), size))


@pytest.fixture(scope="module")
def detection():
    return pylomrf.detect(KB, OPENING)


def test_bad_rows_are_skipped_and_the_rest_agree_with_detect(detection):
    late, stray = LINES[5], "2031" + LINES[130][4:]
    bad = [late, "garbage", LINES[130] + ",1,2,3", LINES[130].replace(",", ",oops", 1), stray, '"' + LINES[130]]
    heard = []
    feed = in_pieces([*LINES[:130], *bad, LINES[1], *LINES[130:]], 35)
    assert_same(list(pylomrf.follow(KB, feed, detection.events.calibration, on_skip=heard.append)), detection)
    assert [message.split(":")[1] for message in heard] == ["131", "132", "133", "134", "135", "136"]


def test_a_sensor_that_reports_only_changes_stands_for_long(tmp_path):
    minutes = pd.date_range("2024-10-27 00:00", periods=400, freq="min", tz="Europe/Berlin")
    rows = [(time, "temperature", 20 + number % 2 / 10) for number, time in enumerate(minutes)]
    rows += [(minutes[minute], "contact", number % 2) for number, minute in enumerate([0, 30, 170, 200, 390])]
    lines = ["time;sensor;value", *(f"{t:%d.%m.%Y %H:%M};{name};{value}" for t, name, value in sorted(rows))]
    (path := tmp_path / "long.csv").write_text("\n".join(lines))
    model, layout = pylomrf.Model.parse(DOOR), pylomrf.Layout(timezone="Europe/Berlin")
    whole = pylomrf.detect(model, pylomrf.read_series(path, layout))
    assert_same(list(pylomrf.follow(model, in_pieces(lines, 45), whole.events.calibration)), whole)


def test_a_fitted_model_with_a_lag(tmp_path):
    with pytest.warns(pylomrf.PylomrfWarning, match="too few"):
        pylomrf.fit(OPENING, "contact").save(kb := tmp_path / "model.mln")
    moments = list(pylomrf.follow(kb, in_pieces(LINES, 100), lag=500))
    assert_same(moments, pylomrf.detect(kb, OPENING))


def test_the_command_calibrates_on_its_first_lines_and_resumes(tmp_path, monkeypatch, capsys):
    def run(lines, *flags):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join([*lines, ""]).encode())))
        assert main(["detect", str(KB), "-", "--follow", "--warm-up", "60", *flags]) == 0
        return capsys.readouterr().out

    state = "--state", str(tmp_path / "state")
    whole = run(LINES)
    assert len(whole.splitlines()) == 241
    assert run(LINES[:90], *state) + run(LINES[90:150], *state) + run(LINES, *state) == whole


def test_a_kill_in_mid_row_loses_nothing(detection, tmp_path):
    class Kill(Exception):
        pass

    class Pipe(io.BytesIO):
        def read1(self, size):
            if not (piece := super().read1(2500)):
                raise Kill
            return piece

    text, moments = OPENING.read_bytes(), []
    options = {"calibration": detection.events.calibration, "state": tmp_path / "state"}
    for piece in text[:30], text[30:4321], text[4321:4325]:
        with pytest.raises(Kill):
            for moment in pylomrf.follow(KB, Pipe(piece), **options):
                moments.append(moment)
    assert_same([*moments, *pylomrf.follow(KB, io.BytesIO(text[4325:]), **options)], detection)


def test_a_feed_without_a_calibrated_column_is_refused(detection):
    with pytest.raises(pylomrf.InputError, match="no column temperature"):
        list(pylomrf.follow(KB, [line.replace("temperature", "x") for line in LINES], detection.events.calibration))


def test_flags_that_need_a_feed(capsys):
    assert main(["detect", str(KB), str(OPENING), "--lag", "3"]) == 2
    assert "--lag needs --follow" in capsys.readouterr().err


@pytest.mark.parametrize("size", [1, 50])
def test_a_bad_first_row_does_not_spoil_the_later_ones(detection, size):
    heard, lines = [], [*LINES[:2], LINES[2].replace(",21.06", ",oops"), *LINES[3:8]]
    moments = pylomrf.follow(KB, in_pieces(lines, size), detection.events.calibration, on_skip=heard.append)
    assert [moment.time for moment in moments] == detection.events.series.stamps()[1:6]
    assert len(heard) == 1 and "temperature" in heard[0]

import runpy
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from pylomrf.cli.main import main
from pylomrf.errors import InputError, PylomrfWarning
from pylomrf.evidence import Fact
from pylomrf.formats.results import read_result
from pylomrf.inference.solve import marginals
from pylomrf.model import Model
from pylomrf.sensing.detection import detect
from pylomrf.sensing.events import extract
from pylomrf.sensing.needs import flats_only_precede_changes
from pylomrf.sensing.paper import OUTPUTS, reproduce, shipped

KB, OPENING = str(shipped("kb/five-sensors.mln")), str(shipped("evidence/opening.csv"))


def test_detect_equals_shapeoids_then_infer(tmp_path):
    db, result, table, picture = (str(tmp_path / name) for name in ("e.db", "r.result", "p.csv", "p.svg"))
    assert main(["shapeoids", OPENING, "--kb", KB, "--onsets", "-o", db]) == 0
    assert main(["infer", "-i", KB, "-e", db, "-q", "HoldsAt/2", "-r", result]) == 0
    assert main(["detect", KB, OPENING, "-o", table, "--plot", picture]) == 0
    rows = pd.read_csv(table)
    assert list(rows) == ["time", "OpenedWindow_LocationA"]
    assert rows.time.tolist() == pd.read_csv(OPENING, skiprows=1).time.tolist()
    values = rows.OpenedWindow_LocationA
    assert values.tolist() == pytest.approx(read_result(result).values, abs=1e-6)
    assert values[:60].max() == 0 and values[80:150].min() > 0.9 and values[170:].max() < 0.1
    assert "<svg" in (tmp_path / "p.svg").read_text()


def test_one_rule_gives_its_logistic_and_absent_sensors_stay_silent():
    temperature = np.interp(np.arange(120), [40, 50], [21, 18])
    with pytest.warns(PylomrfWarning, match="cannot fire"):
        values = detect(KB, {"temperature": temperature}).frame().iloc[:, 0]
    assert values[:41].max() == 0
    assert values.iloc[-1] == pytest.approx(1 / (1 + np.exp(-2)))
    with pytest.raises(InputError, match="--sensor"):
        detect(KB, {"voltage": temperature})


def test_rules_on_levels_need_their_cut_points():
    model = Model.parse(
        "Happens(event, time)\nHoldsAt(fluent, time)\nevent above1Temp(location)\nfluent warm(location)\n"
        "2 Happens(above1Temp(r), t) => HoldsAt(warm(r), t)\n"
    )
    readings = {"temperature": np.arange(40.0)}
    values = detect(model, extract(readings, levels=1)).frame().Warm_LocationA
    assert values.tolist() == pytest.approx([0.5] * 20 + [1 / (1 + np.exp(-2))] * 20)
    with pytest.raises(InputError, match="--calibration"):
        detect(model, readings)


def test_location_tells_door_from_window():
    model = Model.load(shipped("kb/rooms.mln"))
    events = extract(shipped("evidence/rooms.csv"))
    with pytest.warns(PylomrfWarning, match="AirQuality"):
        frame = detect(model, events, background=model.read_evidence(shipped("evidence/rooms.db"))).frame()
    assert list(frame.columns[frame.iloc[120] > 0.6]) == ["OpenedWindow_Kitchen"]
    assert list(frame.columns[frame.iloc[260] > 0.6]) == ["OpenedDoor_Study"]


def test_a_forgotten_floor_plan_is_refused_and_a_foreign_one_noticed():
    theory, readings = shipped("kb/rooms.mln"), pd.read_csv(OPENING, skiprows=1)
    with pytest.raises(InputError, match=r"(?s)rooms.mln.*need facts for NearDoor/2; give them with -e"):
        detect(theory, readings)
    with pytest.warns(PylomrfWarning, match="the sensors are at LocationA, but the rules know KitchenShelf"):
        detect(theory, readings, background=shipped("evidence/rooms.db"))
    frame = detect(theory, readings, background=shipped("evidence/rooms.db"), location="StudySill").frame()
    assert frame.iloc[120].idxmax() == "OpenedWindow_Study"


def test_a_successor_predicate_without_facts_is_refused():
    axiom = "Next(time, time)\nNext(u, t) ^ InitiatedAt(f, t) => HoldsAt(f, u).\n"
    with pytest.raises(InputError, match=r"Next/2.*t\+\+"):
        detect(Model.parse(f'#include "{KB}"\n{axiom}'), OPENING)


@pytest.mark.filterwarnings("ignore::pylomrf.errors.PylomrfWarning")
@pytest.mark.parametrize(
    ("rule", "sparse"),
    [
        ("1 Happens(flatMic(r), t - 1) ^ Happens(upwardHornMic(r), t) => HoldsAt(openedWindow(r), t)", True),
        ("1 Happens(flatMic(r), t - 3) ^ Happens(upwardHornMic(r), t) => HoldsAt(openedWindow(r), t)", False),
        ("1 Happens(flatTemp(r), t - 1) ^ Happens(upwardHornMic(r), t) => HoldsAt(openedWindow(r), t)", False),
        ("1 Happens(flatMic(r), t - 1) ^ !Happens(upwardHornMic(r), t) => HoldsAt(openedWindow(r), t)", False),
        ("0.01 Happens(Flat_Mic, t) => HoldsAt(openedWindow(r), t)", False),
        ("0.01 Happens(e, t) => HoldsAt(openedWindow(r), t)", False),
    ],
)
def test_leaving_out_idle_flats_changes_no_answer(rule, sparse):
    model, events = Model.parse(f'#include "{KB}"\n{rule}\n'), extract(OPENING)
    assert flats_only_precede_changes(model) == sparse
    whole = marginals(model.ground(events.evidence(model), query="HoldsAt/2"))
    assert detect(model, events).frame().iloc[:, 0].tolist() == pytest.approx(whole.array)


def test_two_columns_that_fit_one_rule_need_a_choice():
    falling = np.interp(np.arange(120), [40, 50], [21, 18])
    readings = {"Temp (indoor)": np.full(120, 21.0), "Temp (sill)": falling}
    with pytest.raises(InputError, match=r"Temp \(indoor\) and Temp \(sill\) both fit"):
        detect(KB, readings)
    with pytest.warns(PylomrfWarning, match="cannot fire"):
        assert detect(KB, readings, sensors={"Temp (sill)": "Temp"}).frame().iloc[-1].item() > 0.8


def test_the_answer_lines_up_with_a_slice_of_a_frame():
    part = pd.read_csv(OPENING, skiprows=1).drop(columns="time")[30:]
    assert detect(KB, part).frame().index.equals(part.index)


def test_the_shipped_evidence_is_what_the_simulator_writes(tmp_path):
    runpy.run_path(str(shipped("scripts/simulate.py")))["main"](tmp_path)
    written = list(tmp_path.iterdir())
    assert len(written) == 4
    assert all(path.read_text() == shipped(f"evidence/{path.name}").read_text() for path in written)


def test_an_input_is_never_overwritten(tmp_path):
    series = tmp_path / "s.csv"
    series.write_text("time,x\n0,1\n")
    assert main(["shapeoids", str(series), "-o", str(series)]) == 1
    assert series.read_text() == "time,x\n0,1\n"


def test_reproduce_at_the_papers_size(tmp_path):
    reproduction = reproduce(runs=2)
    reproduction.save(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(OUTPUTS)
    assert "| 4,393 | 4,393 |" in reproduction.report() and "| 87 | 87 |" in reproduction.report()
    assert [finding.holds for finding in reproduction.findings] == [True] * 3
    exact = [line for line in reproduction.report().splitlines() if "| exact |" in line]
    assert len(exact) == 2 and set(exact) < set(shipped("docs/paper.md").read_text(encoding="utf-8").splitlines())
    scores = reproduction.table().F1.to_numpy()
    assert scores[1::2] == pytest.approx(scores[::2], abs=0.05)


def test_reproduce_on_other_files(tmp_path, capsys):
    (tmp_path / "truth.db").write_text("".join(f"HoldsAt(OpenedWindow_LocationA, {t})\n" for t in range(60, 150)))
    extract(OPENING).save(tmp_path / "e.db", Model.load(KB))
    files = ["--kb", KB, "--evidence", str(tmp_path / "e.db"), "--truth", str(tmp_path / "truth.db")]
    assert main(["reproduce", "-o", str(tmp_path / "out"), "--runs", "1", *files]) == 0
    assert "| Contact changes | 87 | 2 |" in capsys.readouterr().out


def test_the_evidence_file_reads_back_and_is_in_time_order():
    model, events = Model.load(KB), extract(OPENING).onsets()
    assert model.parse_evidence(events.text(model)) == events.evidence(model)
    points = [int(fact.args[1]) for fact in events.evidence(model) if isinstance(fact, Fact)]
    assert points == sorted(points) and set(points) == set(range(240))


def test_a_file_on_standard_input_is_not_overwritten(tmp_path):
    (log := tmp_path / "log.csv").write_text("time,x\n0,1\n")
    with log.open() as feed:
        command = [sys.executable, "-m", "pylomrf", "shapeoids", "-", "-o", str(log)]
        done = subprocess.run(command, stdin=feed, capture_output=True, text=True)
    assert "also an input" in done.stderr and log.read_text() == "time,x\n0,1\n"

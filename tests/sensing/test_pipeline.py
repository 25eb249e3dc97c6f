import numpy as np
import pandas as pd
import pytest

from pylomrf.cli.main import main
from pylomrf.errors import InputError, PylomrfWarning
from pylomrf.formats.results import read_result
from pylomrf.model import Model
from pylomrf.sensing.detection import detect
from pylomrf.sensing.events import extract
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
    scores = reproduction.table().F1.to_numpy()
    assert scores[1::2] == pytest.approx(scores[::2], abs=0.05)


def test_reproduce_on_other_files(tmp_path, capsys):
    (tmp_path / "truth.db").write_text("".join(f"HoldsAt(OpenedWindow_LocationA, {t})\n" for t in range(60, 150)))
    extract(OPENING).save(tmp_path / "e.db", Model.load(KB))
    files = ["--kb", KB, "--evidence", str(tmp_path / "e.db"), "--truth", str(tmp_path / "truth.db")]
    assert main(["reproduce", "-o", str(tmp_path / "out"), "--runs", "1", *files]) == 0
    assert "| Contact changes | 87 | 2 |" in capsys.readouterr().out

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from pylomrf.cli.main import main
from pylomrf.errors import InputError, Source
from pylomrf.sensing.calibration import Calibration, calibrate, calibration_path
from pylomrf.sensing.detection import detect
from pylomrf.sensing.events import extract
from pylomrf.sensing.paper import shipped
from pylomrf.sensing.series import Layout, parse_series, read_series

OPENING = str(shipped("evidence/opening.csv"))


def test_a_calibration_survives_saving(tmp_path):
    calibration = calibrate(read_series(OPENING, Layout(ignore=("pressure",))), window=12, floor={"humidity": 2})
    calibration.save(tmp_path / "c.json")
    assert Calibration.load(tmp_path / "c.json") == calibration


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "version 2"),
        ('"step"', '"stride"', "missing or wrong"),
        ('"Temp"', '"Temp(A)"', "letters and digits"),
        ('"window": 20', '"window": 20.5', "whole numbers"),
        ('"format"', "format", "c.json:2"),
    ],
)
def test_a_damaged_calibration_is_refused(old, new, message, tmp_path):
    (tmp_path / "c.json").write_text(calibrate(OPENING).text().replace(old, new))
    with pytest.raises(InputError, match=message):
        Calibration.load(tmp_path / "c.json")


def test_detect_reuses_the_calibration_beside_the_theory(tmp_path, capsys):
    theory = shutil.copytree(shipped("kb"), tmp_path / "kb") / "scenario2.mln"
    deaf = ["--noise-floor", "1000", "--save-calibration", str(calibration_path(theory))]
    assert main(["shapeoids", OPENING, *deaf]) == 0
    assert json.loads(calibration_path(theory).read_text())["version"] == 1
    assert main(["detect", str(theory), OPENING, "-o", str(tmp_path / "p.csv")]) == 0
    assert pd.read_csv(tmp_path / "p.csv").iloc[:, 1].max() == 0 == detect(theory, OPENING).frame().max().item()
    assert main(["detect", str(theory), OPENING, "--window", "10"]) == 1
    assert "already fixes" in capsys.readouterr().err


def test_the_usual_layout_settles_only_what_is_in_doubt():
    usual = Layout(usual=Layout(date_order="dmy", decimal=",", ignore=("light",)))
    doubtful = parse_series(Source("a", "time;x\n01/02/2024;1,500\n"), usual)
    plain = parse_series(Source("a", "time;x\n01/22/2024;1.5\n"), usual)
    assert [*doubtful.stamps(), *plain.stamps()] == ["2024-02-01 00:00:00", "2024-01-22 00:00:00"]
    assert doubtful.columns["x"] == plain.columns["x"] == 1.5


@pytest.mark.filterwarnings("ignore:no shape")
@pytest.mark.parametrize("step", [None, 3.0])
def test_no_event_depends_on_a_reading_after_its_stamp(step):
    random = np.random.default_rng(0)
    walk = np.cumsum(random.normal(0, 1, 400) * (random.random(400) < 0.05)) + random.normal(0, 0.02, 400)
    frame = pd.DataFrame(
        {"time": np.arange(400) + random.uniform(-0.2, 0.2, 400), "x": walk, "door": walk > walk.mean()}
    )
    frame = frame.drop(range(200, 210))
    calibration = calibrate(frame, step=step)
    whole = extract(frame, calibration).frame()
    assert whole.event.nunique() >= 5
    for stamp in whole.time.unique()[::9]:
        part = extract(frame[frame.time <= stamp], calibration).frame()
        assert part.event.tolist() == whole.event[whole.point <= part.point.max()].tolist()
